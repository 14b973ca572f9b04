"""The operators and tensor shapes of a TFLite model, which can be followed for another size."""

import struct
from collections import defaultdict
from typing import Any, NamedTuple

import tflite

from kbench.problem import Axis

_OPERATORS = {code: name for name, code in vars(tflite.BuiltinOperator).items() if name.isupper()}
_TYPES = {code: name for name, code in vars(tflite.TensorType).items() if name.isupper()}
_OPTIONS = {
    "CONV_2D": tflite.Conv2DOptions,
    "DEPTHWISE_CONV_2D": tflite.DepthwiseConv2DOptions,
    "AVERAGE_POOL_2D": tflite.Pool2DOptions,
    "MAX_POOL_2D": tflite.Pool2DOptions,
}
#: Operators whose output is as high and wide as their largest input.
_SIZE_KEEPING = {"ADD", "SUB", "MUL", "DIV", "MAXIMUM", "MINIMUM", "CONCATENATION", "CAST"}
_SIZE_KEEPING |= {"RELU", "RELU6", "PRELU", "LEAKY_RELU", "HARD_SWISH", "LOGISTIC", "TANH", "GELU"}
_SIZE_KEEPING |= {"QUANTIZE", "DEQUANTIZE"}


class Operator(NamedTuple):
    kind: str
    inputs: list[int]
    output: int
    options: Any


class Graph:
    """One subgraph. Tensors are known by their index."""

    def __init__(self, model: Any, index: int) -> None:
        self._model, self._graph = model, model.Subgraphs(index)
        graph = self._graph
        self.inputs = [graph.Inputs(i) for i in range(graph.InputsLength())]
        self.outputs = {graph.Outputs(i) for i in range(graph.OutputsLength())}
        self.operators = [
            self._operator(graph.Operators(i)) for i in range(graph.OperatorsLength())
        ]
        self.producers = {operator.output: operator for operator in self.operators}
        self.consumers = defaultdict(list)
        for operator in self.operators:
            for tensor in operator.inputs:
                self.consumers[tensor].append(operator)
        self._resized: dict[int, tuple[int, ...]] | None = None

    def _operator(self, operator: Any) -> Operator:
        code = self._model.OperatorCodes(operator.OpcodeIndex())
        kind = _OPERATORS.get(max(code.BuiltinCode(), code.DeprecatedBuiltinCode()), "")
        options = None
        if kind in _OPTIONS and (table := operator.BuiltinOptions()):
            options = _OPTIONS[kind]()
            options.Init(table.Bytes, table.Pos)
        inputs = [operator.Inputs(i) for i in range(operator.InputsLength())]
        return Operator(kind, inputs, operator.Outputs(0), options)

    def name(self, tensor: int) -> str:
        return str((self._graph.Tensors(tensor).Name() or b"").decode(errors="replace"))

    def dtype(self, tensor: int) -> str:
        return str(_TYPES.get(self._graph.Tensors(tensor).Type(), ""))

    def shape(self, tensor: int) -> list[int]:
        """As stored: a symbolic dimension reads 1."""
        stored = self._graph.Tensors(tensor)
        return [stored.Shape(i) for i in range(stored.ShapeLength())]

    def has_symbolic_size(self, tensor: int) -> bool:
        stored = self._graph.Tensors(tensor)
        return any(stored.ShapeSignature(i) < 0 for i in range(1, stored.ShapeSignatureLength()))

    def size(self, tensor: int) -> tuple[int, ...] | None:
        """Height and width, if they are known."""
        if self._resized is not None:
            return self._resized.get(tensor)
        return None if self.has_symbolic_size(tensor) else tuple(self.shape(tensor)[1:3])

    def axes(self, operator: Operator, size: tuple[int, ...]) -> list[Axis]:
        """The rows and columns of a convolution or a pooling, padded."""
        options = operator.options
        if operator.kind.endswith("POOL_2D"):
            kernel, dilation = [options.FilterHeight(), options.FilterWidth()], [1, 1]
        else:
            kernel = self.shape(operator.inputs[1])[1:3]
            dilation = [options.DilationHFactor(), options.DilationWFactor()]
        stride = [options.StrideH(), options.StrideW()]
        mode = "SAME" if options.Padding() == tflite.Padding.SAME else "VALID"
        bare = map(Axis, size, kernel, stride, dilation)
        return [Axis(*axis[:4], *axis.padding(mode)) for axis in bare]

    def resize(self, size: tuple[int, int]) -> None:
        """Follow another input size through the graph, as the format has no shape inference."""
        sizes: dict[int, tuple[int, ...]] = {t: size for t in self.inputs if self._is_image(t)}
        for operator in self.operators:
            if self._is_image(operator.output) and (result := self._follow(operator, sizes)):
                sizes[operator.output] = result
        self._resized = sizes

    def _is_image(self, tensor: int) -> bool:
        return len(self.shape(tensor)) == 4

    def _follow(
        self, operator: Operator, sizes: dict[int, tuple[int, ...]]
    ) -> tuple[int, ...] | None:
        size = sizes.get(operator.inputs[0]) if operator.inputs else None
        if operator.kind in _SIZE_KEEPING:
            images = (t for t in operator.inputs if t in self.producers and self._is_image(t))
            known = [sizes[tensor] for tensor in operator.inputs if tensor in sizes]
            return max(known, default=None) if all(t in sizes for t in images) else None
        if size and operator.kind in _OPTIONS:
            return tuple(axis.out for axis in self.axes(operator, size))
        if size and operator.kind in ("PAD", "PADV2", "MIRROR_PAD"):
            pads = self._integers(operator.inputs[1], 8)
            return pads and (size[0] + pads[2] + pads[3], size[1] + pads[4] + pads[5])
        if operator.kind.startswith("RESIZE_"):
            return self._integers(operator.inputs[1], 2)
        pooled = self.shape(operator.output)[1:3] == [1, 1]
        return (1, 1) if pooled and not self.has_symbolic_size(operator.output) else None

    def _integers(self, tensor: int, count: int) -> tuple[int, ...] | None:
        buffer = self._model.Buffers(self._graph.Tensors(tensor).Buffer())
        if buffer.DataLength() != 4 * count:
            return None
        return struct.unpack(f"<{count}i", buffer.DataAsNumpy().tobytes())
