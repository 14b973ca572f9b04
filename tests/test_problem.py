import pytest

from kbench.problem import Problem, ProblemError

PLAIN = {"in_channels": 4, "out_channels": 6, "size": 8, "kernel": 3}


@pytest.mark.parametrize(
    ("keys", "padding", "output"),
    [
        ({}, (1, 1, 1, 1), (8, 8)),
        ({"padding": "valid"}, (0, 0, 0, 0), (6, 6)),
        ({"stride": 2}, (0, 0, 1, 1), (4, 4)),
        ({"stride": 2, "padding": "SAME_LOWER"}, (1, 1, 0, 0), (4, 4)),
        ({"stride": 2, "size": 7}, (1, 1, 1, 1), (4, 4)),
        ({"stride": 2, "size": 224, "kernel": 7}, (2, 2, 3, 3), (112, 112)),
        ({"stride": 2, "size": 224, "kernel": 7, "padding": 3}, (3, 3, 3, 3), (112, 112)),
        ({"stride": 4, "size": 227, "kernel": 11, "padding": "VALID"}, (0, 0, 0, 0), (55, 55)),
        ({"stride": 4, "kernel": 1}, (0, 0, 0, 0), (2, 2)),
        ({"kernel": [2, 4]}, (0, 1, 1, 2), (8, 8)),
        ({"kernel": [2, 4], "padding": "SAME_LOWER"}, (1, 2, 0, 1), (8, 8)),
        ({"kernel": [1, 7]}, (0, 3, 0, 3), (8, 8)),
        ({"dilation": [2, 3]}, (2, 3, 2, 3), (8, 8)),
        ({"dilation": 2, "stride": 2}, (1, 1, 2, 2), (4, 4)),
        ({"size": [2, 3], "kernel": 5}, (2, 2, 2, 2), (2, 3)),
        ({"padding": [4, 5]}, (4, 5, 4, 5), (14, 16)),
        ({"padding": [0, 2, 1, 3]}, (0, 2, 1, 3), (7, 11)),
    ],
)
def test_padding_and_output_size(keys, padding, output):
    problem = Problem.create(**PLAIN | keys)
    assert (problem.pad_top, problem.pad_left, problem.pad_bottom, problem.pad_right) == padding
    assert (problem.out_height, problem.out_width) == output


def test_shapes_and_flops():
    problem = Problem.create(**PLAIN | {"size": [8, 10], "kernel": [3, 5], "batch": 3, "groups": 2})
    assert problem.input_shape == (3, 4, 8, 10)
    assert problem.weights_shape == (6, 2, 3, 5)
    assert problem.output_shape == (3, 6, 8, 10)
    assert problem.flops == 86_400
    assert problem.elements == 2580


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"batch": 0}, "batch: must be at least 1"),
        ({"in_channels": 4.0}, "in_channels: must be a whole number"),
        ({"out_channels": True}, "out_channels: must be a whole number"),
        ({"size": [1, 2, 3]}, "size: takes one number or"),
        ({"stride": 0}, "stride: must be at least 1"),
        ({"groups": 4}, "groups: 4 does not divide out_channels"),
        ({"groups": 3}, "groups: 3 does not divide in_channels"),
        ({"padding": -1}, "padding: must be at least 0"),
        ({"padding": "FULL"}, "padding: must be SAME"),
        ({"padding": [1, 1, 1]}, "padding: must be SAME"),
        ({"padding": "VALID", "dilation": 4}, "kernel: the output is empty"),
        ({"bias": "yes"}, "bias: must be true or false"),
        ({"activation": "gelu"}, "activation: must be one of"),
    ],
)
def test_a_malformed_problem_names_its_key(keys, message):
    with pytest.raises(ProblemError, match=f"^{message}"):
        Problem.create(**PLAIN | keys)
