import pytest

from kbench.errors import InputError
from kbench.problem import Problem

tflite = pytest.importorskip("tflite")
flatbuffers = pytest.importorskip("flatbuffers")


def model(signature):
    """A 3x3 convolution at stride 2, a RELU6, and a depthwise convolution with a fused RELU."""
    builder = flatbuffers.Builder()

    def table(kind, **fields):
        getattr(tflite, f"{kind}Start")(builder)
        for name, value in fields.items():
            getattr(tflite, f"{kind}Add{name}")(builder, value)
        return getattr(tflite, f"{kind}End")(builder)

    def vector(items, prepend=builder.PrependInt32):
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            prepend(item)
        return builder.EndVector()

    def tables(items):
        return vector(items, builder.PrependUOffsetTRelative)

    def tensor(shape, symbolic=()):
        return table("Tensor", Shape=vector(shape), ShapeSignature=vector(symbolic), Type=9)

    def operator(code, inputs, output, options=0):
        wiring = {"Inputs": vector(inputs), "Outputs": vector([output])}
        return table("Operator", OpcodeIndex=code, BuiltinOptions=options, **wiring)

    tensors = [tensor([1, 8, 8, 3], signature), tensor([4, 3, 3, 3])]
    tensors += [tensor([1, 4, 4, 4], signature) for _ in range(2)]
    tensors += [tensor([1, 3, 3, 8]), tensor([8]), tensor([1, 2, 2, 8], signature)]
    depthwise = {"StrideH": 1, "StrideW": 1, "Padding": 1, "FusedActivationFunction": 1}
    operators = [
        operator(0, [0, 1, -1], 2, table("Conv2DOptions", StrideH=2, StrideW=2)),
        operator(1, [2], 3),
        operator(2, [3, 4, 5], 6, table("DepthwiseConv2DOptions", **depthwise)),
    ]
    graph = table(
        "SubGraph",
        Tensors=tables(tensors),
        Operators=tables(operators),
        Inputs=vector([0]),
        Outputs=vector([6]),
    )
    kinds = [getattr(tflite.BuiltinOperator, k) for k in ("CONV_2D", "RELU6", "DEPTHWISE_CONV_2D")]
    codes = tables([table("OperatorCode", DeprecatedBuiltinCode=kind) for kind in kinds])
    builder.Finish(table("Model", OperatorCodes=codes, Subgraphs=tables([graph])), b"TFL3")
    return bytes(builder.Output())


def test_layers_activations_and_precision(reading):
    found = reading(model([-1, 8, 8, 3]))
    first = {"in_channels": 3, "out_channels": 4, "size": 8, "stride": 2, "bias": False}
    second = {"in_channels": 4, "out_channels": 8, "size": 4, "groups": 4, "padding": 0}
    assert [layer.problem for layer in found.layers] == [
        Problem.create(kernel=3, activation="relu6", **first),
        Problem.create(kernel=3, activation="relu", **second),
    ]
    assert "has int8 layers; they will be timed in fp32" in found.messages()[-1]


def test_a_symbolic_size_is_asked_for_and_followed(reading):
    content = model([1, -1, -1, 3])
    with pytest.raises(InputError, match="--input-size"):
        reading(content)
    assert reading(content, input_size="21x30").layers[1].problem.input_shape == (1, 4, 11, 15)


def test_a_cut_model_is_an_input_error(reading):
    with pytest.raises(InputError, match="damaged"):
        reading(model([])[:100])
