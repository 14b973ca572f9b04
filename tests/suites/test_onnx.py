import pytest

from kbench.errors import InputError
from kbench.problem import Problem

onnx = pytest.importorskip("onnx")
helper = onnx.helper
node = helper.make_node


def model(nodes, shape=(1, 4, 8, 8), weights=(4, 4, 3, 3), outputs=("y",)):
    """The weights `w` are external data that does not exist."""
    absent = onnx.TensorProto(name="w", dims=weights, data_type=1, data_location=1)
    absent.external_data.add(key="location", value="absent.bin")
    bounds = [helper.make_tensor(name, 1, [], [int(name)]) for name in "056"]
    graph = helper.make_graph(
        nodes,
        "net",
        [helper.make_tensor_value_info("x", 1, shape)],
        [helper.make_tensor_value_info(name, 1, None) for name in outputs],
        [absent, *bounds, helper.make_tensor("b", 1, [4], [1] * 4)],
    )
    return helper.make_model(graph).SerializeToString()


def conv(source="x", result="y", **attributes):
    return node("Conv", [source, "w"], [result], **attributes)


@pytest.mark.parametrize(
    ("after", "activation", "bias"),
    [
        ([node("Relu", ["c"], ["y"])], "relu", False),
        ([node("Clip", ["c", "0", "6"], ["y"])], "relu6", False),
        ([node("Clip", ["c", "0", "5"], ["y"])], "none", False),
        ([node("Relu", ["c"], ["r"]), node("Add", ["c", "r"], ["y"])], "none", False),
        ([node("BatchNormalization", [*"cbbbb"], ["n"]), node("Relu", ["n"], ["y"])], "relu", True),
    ],
)
def test_folding(reading, after, activation, bias):
    (layer,) = reading(model([conv(result="c"), *after])).layers
    assert (layer.problem.activation, layer.problem.bias) == (activation, bias)


def test_identical_layers_merge_and_others_are_counted(reading):
    nodes = [conv("x", "a", pads=[1] * 4), conv("a", "c", auto_pad="SAME_LOWER")]
    found = reading(model([*nodes, node("ConvTranspose", ["c", "w"], ["y"])]))
    assert [layer.count for layer in found.layers] == [2]
    assert found.skipped == {"transposed convolution": 1}


def test_one_dimension_runs_at_height_one(reading):
    content = model([conv(pads=[2, 1], strides=[2])], ("N", 4, "T"), (6, 4, 5))
    assert reading(content, input_size=20).layers[0].problem == Problem.create(
        in_channels=4,
        out_channels=6,
        size=(1, 20),
        kernel=(1, 5),
        stride=(1, 2),
        padding=(0, 2, 0, 1),
        bias=False,
    )


def test_symbolic_batch_and_size(reading):
    content = model([conv("x", "a"), conv("a")], ("N", 4, "H", "W"))
    with pytest.raises(InputError, match=r"'x' has a symbolic size.*--input-size"):
        reading(content)
    assert reading(content, input_size=9).layers[1].problem.input_shape == (1, 4, 7, 7)
    assert reading(content, input_size="9x12", batch=3).layers[1].problem.input_shape == (
        3,
        4,
        7,
        10,
    )


def test_input_size_replaces_a_fixed_size_with_channels_last(reading):
    content = model([node("Transpose", ["x"], ["t"], perm=[0, 3, 1, 2]), conv("t")], (1, 8, 8, 4))
    assert reading(content, input_size=(5, 6)).layers[0].problem.input_shape == (1, 4, 5, 6)


def test_a_damaged_model_is_an_input_error(reading):
    with pytest.raises(InputError, match="not a readable ONNX model"):
        reading(model([conv()])[:60])
