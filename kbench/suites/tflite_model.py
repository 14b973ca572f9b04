"""TFLite models. Data is NHWC, and weights are OHWI or, depthwise, [1, h, w, out_channels]."""

import struct

import tflite

from kbench.errors import InputError
from kbench.suites.collector import (
    OTHER_OPERATOR,
    THREE_D,
    TRANSPOSED,
    UNKNOWN_SHAPE,
    Collector,
    Skip,
    tflite_channels,
)
from kbench.suites.suite import Reading, Source
from kbench.suites.tflite_graph import Graph, Operator

_CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D")
_NOT_RUN = {"TRANSPOSE_CONV": TRANSPOSED, "CONV_3D_TRANSPOSE": TRANSPOSED, "CONV_3D": THREE_D}
_FUSED = {
    code: name for name, code in vars(tflite.ActivationFunctionType).items() if name.isupper()
}


def read(source: Source) -> Reading:
    if source.data[4:8] != b"TFL3":
        raise InputError(f"{source.path}: not a TFLite model")
    try:
        return _read(source)
    except InputError:
        raise
    except (struct.error, IndexError, TypeError, ValueError, AttributeError, ArithmeticError):
        raise InputError(f"{source.path}: the TFLite model is damaged or cut short") from None


def _read(source: Source) -> Reading:
    model = tflite.Model.GetRootAs(source.data, 0)
    graph = Graph(model, 0)
    if source.input_size:
        graph.resize(source.input_size)
    collector = Collector(source.name, source.batch)
    for number, operator in enumerate(graph.operators):
        with collector.record(f"operator {number}"):
            _add(collector, graph, operator, number)
    for index in range(1, model.SubgraphsLength()):
        for operator in Graph(model, index).operators:
            if operator.kind in _CONVOLUTIONS:
                collector.skip("convolution outside the main subgraph")
    reading = collector.reading()
    unsized = [graph.name(tensor) for tensor in graph.inputs if graph.has_symbolic_size(tensor)]
    if unsized and not source.input_size and reading.skipped[UNKNOWN_SHAPE]:
        raise source.needs_input_size(unsized[0])
    return reading


def _add(collector: Collector, graph: Graph, operator: Operator, number: int) -> None:
    if operator.kind not in _CONVOLUTIONS:
        raise Skip(_NOT_RUN.get(operator.kind, OTHER_OPERATOR))
    data, weights, *bias = operator.inputs
    if (size := graph.size(data)) is None:
        raise Skip(UNKNOWN_SHAPE)
    batch, _, _, channels = graph.shape(data)
    rows, columns = graph.axes(operator, size)
    depthwise = operator.kind == "DEPTHWISE_CONV_2D"
    depths = tflite_channels(channels, graph.shape(weights), depthwise=depthwise)
    if (producer := graph.producers.get(weights)) and producer.kind == "DEQUANTIZE":
        weights = producer.inputs[0]
    collector.add(
        name=f"{'depthwise' if depthwise else 'conv'}{number}",
        batch=batch,
        **depths,
        size=size,
        kernel=(rows.kernel, columns.kernel),
        stride=(rows.stride, columns.stride),
        dilation=(rows.dilation, columns.dilation),
        padding=(rows.pad_before, columns.pad_before, rows.pad_after, columns.pad_after),
        bias=any(tensor >= 0 for tensor in bias),
        activation=collector.activation(_activation(graph, operator)),
        dtype=graph.dtype(weights),
    )


def _activation(graph: Graph, operator: Operator) -> str:
    fused = _FUSED[operator.options.FusedActivationFunction()]
    followers = [follower.kind for follower in graph.consumers[operator.output]]
    foldable = followers in (["RELU"], ["RELU6"]) and operator.output not in graph.outputs
    return followers[0] if fused == "NONE" and foldable else fused
