"""ONNX models. Only shapes are read, so weights may be absent."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import onnx
import onnx.inliner
from onnx import helper, numpy_helper, shape_inference

from kbench.errors import InputError
from kbench.suites.collector import (
    OTHER_OPERATOR,
    THREE_D,
    TRANSPOSED,
    UNKNOWN_SHAPE,
    Collector,
    Skip,
    planar,
)
from kbench.suites.suite import Reading, Source

#: Which inputs of each convolution operator are its weights and its bias.
_CONVOLUTIONS = {"Conv": (1, 2), "ConvInteger": (1, None), "QLinearConv": (3, 8)}
_AUTO_PADS = {"SAME_UPPER": "SAME", "SAME_LOWER": "SAME_LOWER", "VALID": "VALID"}
#: Shape inference reads the values of small tensors only, such as a Reshape's target.
_SMALL_ELEMENTS = 1024


def read(source: Source) -> Reading:
    try:
        model = onnx.load_model_from_string(source.data)
        _drop_weights(model.graph)
        if model.functions:
            model = onnx.inliner.inline_local_functions(model)
        unsized = _size_inputs(model.graph, source.input_size)
        for node in model.graph.node:
            if node.op_type == "FusedConv":  # ONNX Runtime's; shape inference knows it as Conv
                node.op_type, node.domain = "Conv", ""
        graph = _Graph(shape_inference.infer_shapes(model, data_prop=True).graph)
    except Exception as error:  # protobuf and onnx's C++ raise unrelated types
        raise InputError(f"{source.path}: not a readable ONNX model: {error}") from None
    collector = Collector(source.name, source.batch)
    for number, node in enumerate(graph.nodes):
        with collector.record(f"node {node.name or number}"):
            collector.add(**graph.layer(node))
        for inner in _nested(node):
            if inner.op_type in _CONVOLUTIONS:
                collector.skip("convolution inside a loop or a branch")
    reading = collector.reading()
    if unsized and reading.skipped[UNKNOWN_SHAPE]:
        raise source.needs_input_size(unsized[0])
    return reading


def _drop_weights(graph: Any) -> None:
    for tensor in graph.initializer:
        if math.prod(tensor.dims) > _SMALL_ELEMENTS:
            for field in ("raw_data", "float_data", "int32_data"):
                tensor.ClearField(field)


def _size_inputs(graph: Any, size: tuple[int, int] | None) -> list[str]:
    """Give the inputs' symbolic dimensions values. Returns the inputs that still lack some."""
    weights = {tensor.name for tensor in graph.initializer}
    weights.update(name for n in graph.node if n.op_type in _CONVOLUTIONS for name in n.input[1:])
    inputs = {i.name: i.type.tensor_type.shape.dim for i in graph.input if i.name not in weights}
    changed = False
    for dims in inputs.values():
        if dims and dims[0].dim_value < 1:
            dims[0].dim_value, changed = 1, True
    unsized = [name for name, dims in inputs.items() if any(d.dim_value < 1 for d in dims)]
    if size:
        for name in unsized or [name for name, dims in inputs.items() if len(dims) > 2][:1]:
            for dim, extent in zip(reversed(_spatial(inputs[name])), reversed(size), strict=False):
                dim.dim_value, changed = extent, True
    if changed:  # shapes stored for other sizes would win over inferred ones
        stale = graph.output if not size else [*graph.output, *graph.value_info]
        for value in stale:
            value.type.tensor_type.ClearField("shape")
        for value in graph.value_info:
            for dim in value.type.tensor_type.shape.dim:
                if dim.dim_value < 1:
                    dim.Clear()
    return [] if size else unsized


def _spatial(dims: Any) -> list[Any]:
    """The dimensions of an input that are its size, whether channels come first or last."""
    symbolic = [dim for dim in dims[1:] if dim.dim_value < 1]
    if len(dims) < 4 and symbolic:
        return symbolic[-1:]
    channels_last = 1 <= dims[-1].dim_value <= 4 and not 1 <= dims[1].dim_value <= 4
    return list(dims[1:-1] if channels_last else dims[2:])


def _nested(node: Any) -> Iterator[Any]:
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield inner
            yield from _nested(inner)


def _attributes(node: Any) -> dict[str, Any]:
    return {a.name: helper.get_attribute_value(a) for a in node.attribute}


class _Graph:
    def __init__(self, graph: Any) -> None:
        self.nodes = graph.node
        self.shapes: dict[str, list[int]] = {}
        self.types: dict[str, int] = {}
        for value in (*graph.input, *graph.value_info, *graph.output):
            self.shapes[value.name] = [dim.dim_value for dim in value.type.tensor_type.shape.dim]
            self.types[value.name] = value.type.tensor_type.elem_type
        self.constants = {tensor.name: tensor for tensor in graph.initializer}
        for name, tensor in self.constants.items():
            self.shapes[name], self.types[name] = list(tensor.dims), tensor.data_type
        self.outputs = {value.name for value in graph.output}
        self.producers = {name: node for node in self.nodes for name in node.output}
        self.consumers = defaultdict(list)
        for node in self.nodes:
            for name in node.input:
                self.consumers[name].append(node)

    def layer(self, node: Any) -> dict[str, Any]:
        """The keys for `Collector.add`, or Skip."""
        if node.op_type not in _CONVOLUTIONS:
            raise Skip(TRANSPOSED if node.op_type == "ConvTranspose" else OTHER_OPERATOR)
        weights_at, bias_at = _CONVOLUTIONS[node.op_type]
        data, weights = (self.shapes.get(node.input[at], []) for at in (0, weights_at))
        if len(weights) > 4:
            raise Skip(THREE_D)
        if not data or not weights or min(data[2:] + weights) < 1:
            raise Skip(UNKNOWN_SHAPE)
        attributes = _attributes(node)
        groups, axes = attributes.get("group", 1), len(weights) - 2
        if data[1] > 0 and data[1] != weights[1] * groups:
            raise ValueError(f"the weights {weights} do not fit {data[1]} channels")
        pads = attributes.get("pads", [0, 0] * axes)
        auto_pad = _AUTO_PADS.get(attributes.get("auto_pad", b"").decode())
        follower = self.only_consumer(node)
        normalised = follower is not None and follower.op_type == "BatchNormalization"
        return {
            "name": node.name,
            "batch": max(1, data[0]),
            "in_channels": weights[1] * groups,
            "out_channels": weights[0],
            "groups": groups,
            "size": planar(data[2:]),
            "kernel": planar(weights[2:]),
            "stride": planar(attributes.get("strides", [1, 1])),
            "dilation": planar(attributes.get("dilations", [1, 1])),
            "padding": auto_pad or planar(pads[:axes], 0) + planar(pads[axes:], 0),
            "bias": normalised or bool(bias_at and any(node.input[bias_at : bias_at + 1])),
            "activation": _fused(attributes)
            or self.activation(self.only_consumer(follower) if normalised else follower),
            "dtype": self.dtype(node.input[weights_at]),
        }

    def only_consumer(self, node: Any) -> Any:
        consumers = self.consumers[node.output[0]]
        return consumers[0] if len(consumers) == 1 and node.output[0] not in self.outputs else None

    def activation(self, node: Any) -> str:
        if node is None or node.op_type not in ("Relu", "Clip"):
            return "none"
        attributes = _attributes(node)
        bounds = [attributes.get("min", -math.inf), attributes.get("max", math.inf)]
        for at, name in enumerate(node.input[1:]):
            if name:
                bounds[at] = self.scalar(name)
        return _activation(node.op_type, bounds)

    def scalar(self, name: str) -> float | None:
        value = self.constants.get(name)
        if (producer := self.producers.get(name)) and producer.op_type == "Constant":
            value = helper.get_attribute_value(producer.attribute[0])
        if isinstance(value, onnx.TensorProto) and not value.external_data:
            return float(numpy_helper.to_array(value).item())
        return value if isinstance(value, float) else None

    def dtype(self, weights: str) -> str:
        if (producer := self.producers.get(weights)) and producer.op_type == "DequantizeLinear":
            weights = producer.input[0]
        return str(onnx.TensorProto.DataType.Name(self.types.get(weights) or 1))


def _fused(attributes: dict[str, Any]) -> str | None:
    if "activation" not in attributes:
        return None
    return _activation(attributes["activation"].decode(), attributes.get("activation_params", []))


def _activation(operator: str, bounds: list[Any]) -> str:
    if operator == "Relu" or (operator, bounds) == ("Clip", [0, math.inf]):
        return "relu"
    return "relu6" if (operator, bounds) == ("Clip", [0, 6]) else "none"
