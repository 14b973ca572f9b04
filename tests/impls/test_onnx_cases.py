"""ONNX's own Conv cases, against their stored outputs."""

import pytest

from kbench import suites
from kbench.impls import registry
from kbench.impls.base import Case
from tests.impls.checks import NUMPY, PORTABLE, check, in_turn, slow, takes

onnx = pytest.importorskip("onnx")


def stored(folder):
    """The problem, its input, weights and bias, and the output."""
    graph = onnx.load(folder / "model.onnx").graph
    values = {tensor.name: tensor for tensor in graph.initializer}
    fed = [value.name for value in graph.input if value.name not in values]
    values |= zip(fed, map(onnx.load_tensor, sorted(folder.rglob("input_*.pb"))), strict=True)
    x, w, *bias = (onnx.numpy_helper.to_array(values[name]).copy() for name in graph.node[0].input)
    (output,) = map(onnx.load_tensor, folder.rglob("output_0.pb"))
    (layer,) = suites.load(folder / "model.onnx")
    return layer.problem, (x, w, bias[0] if bias else None), onnx.numpy_helper.to_array(output)


@pytest.mark.parametrize(
    "name", [*NUMPY, *map(slow, [*PORTABLE, "peer.torch", "peer.onnxruntime", "peer.clblast"])]
)
def test_stored_outputs(samples, target, name):
    if name.startswith("peer.") and (reason := registry.load(name).absence(target)):
        pytest.skip(reason)
    folders = sorted(model.parent for model in (samples / "onnx").glob("*/model.onnx"))
    checked = 0
    for index, folder in enumerate(folders):
        problem, data, output = stored(folder)
        case = Case(problem, in_turn(registry.load(name).layouts, index), "fp32", target)
        if name.endswith(("winograd", "clblast")) and not takes(name, case, {}):
            continue
        check(name, case, data=data, expected=output.astype(float))
        checked += 1
    assert checked > len(folders) / 2
