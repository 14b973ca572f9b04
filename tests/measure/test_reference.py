import random

import numpy as np
import pytest
from scipy.signal import correlate

from kbench.impls.base import Case
from kbench.layouts import LAYOUTS, from_nchw, to_nchw
from kbench.measure import reference as module
from kbench.measure.data import draw, draw_nchw
from kbench.measure.reference import reference
from kbench.measure.verify import Wrong, errors, verify
from kbench.problem import Problem
from kbench.target import Target


def by_scipy(p, x, w, bias):
    sides = ((0, 0), (0, 0), (p.pad_top, p.pad_bottom), (p.pad_left, p.pad_right))
    padded = np.pad(x.astype(float), sides)
    dilated = np.zeros((*w.shape[:2], p.rows.span, p.columns.span))
    dilated[..., :: p.dilation_h, :: p.dilation_w] = w
    groups = np.split(padded, p.groups, axis=1)
    planes = [
        correlate(groups[index // p.group_out], kernel[None], "valid", "direct")
        for index, kernel in enumerate(dilated)
    ]
    y = np.concatenate(planes, axis=1)[..., :: p.stride_h, :: p.stride_w]
    y = y + (0 if bias is None else bias[:, None, None])
    return {"none": y, "relu": y.clip(0), "relu6": y.clip(0, 6)}[p.activation]


@pytest.mark.parametrize("seed", range(40))
def test_the_reference_agrees_with_scipy(seed, monkeypatch):
    pick = random.Random(seed)
    monkeypatch.setattr(module, "SCRATCH_ELEMENTS", pick.choice([100, 1000, 10**6]))
    groups = pick.randint(1, 3)
    problem = Problem.create(
        batch=pick.randint(1, 3),
        groups=groups,
        in_channels=groups * pick.randint(1, 3),
        out_channels=groups * pick.randint(1, 2),
        size=pick.choices(range(7, 12), k=2),
        kernel=pick.choices(range(1, 5), k=2),
        stride=pick.choices(range(1, 4), k=2),
        dilation=pick.choices(range(1, 3), k=2),
        padding=pick.choices(range(6), k=4),
        bias=pick.random() < 0.5,
        activation=pick.choice(["none", "relu", "relu6"]),
    )
    tensors = draw_nchw(problem, "float32", seed, scale=5)
    np.testing.assert_allclose(
        reference(problem, *tensors), by_scipy(problem, *tensors), atol=1e-12
    )


def test_the_reference_gives_the_answers_of_onnx(samples):
    onnx = pytest.importorskip("onnx")
    folders = sorted((samples / "onnx").iterdir())
    assert folders
    for folder in folders:
        graph = onnx.load(folder / "model.onnx").graph
        files = sorted(folder.glob("test_data_set_0/*.pb"))
        *inputs, expected = (onnx.numpy_helper.to_array(onnx.load_tensor(str(f))) for f in files)
        x, w, bias, *_ = (*inputs, *map(onnx.numpy_helper.to_array, graph.initializer), None)
        keys = {a.name: onnx.helper.get_attribute_value(a) for a in graph.node[0].attribute}
        problem = Problem.create(
            batch=len(x),
            in_channels=x.shape[1],
            out_channels=len(w),
            size=x.shape[2:],
            kernel=w.shape[2:],
            stride=keys.get("strides", 1),
            dilation=keys.get("dilations", 1),
            groups=keys.get("group", 1),
            padding="SAME_LOWER" if "auto_pad" in keys else keys["pads"],
        )
        np.testing.assert_allclose(reference(problem, x, w, bias), expected, atol=1e-5)


def case(layout="nchw", **keys):
    problem = Problem.create(batch=2, in_channels=30, out_channels=5, size=100, kernel=3)
    return Case(problem, layout, "fp32", Target(None, 1), **keys)


@pytest.fixture(scope="module")
def expected():
    return reference(case().problem, *draw(case()))


def test_outputs_are_of_order_one(expected):
    assert 0.8 < expected.std() < 1.5


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gets_the_same_data(layout, expected):
    x = draw(case(layout)).x
    assert x.shape == case(layout).input_shape
    assert x.flags.c_contiguous
    np.testing.assert_array_equal(to_nchw(x, layout, 30), draw(case()).x)
    assert verify(case(layout), from_nchw(expected.astype("float32"), layout), expected) < 1e-7


def test_the_errors_are_the_norms_of_the_definition():
    expected, noise = np.random.default_rng(0).normal(size=(2, 3, 40, 70, 70))
    assert errors(expected + noise / 100, expected) == pytest.approx(
        [
            np.linalg.norm(noise.ravel(), n) / 100 / np.linalg.norm(expected.ravel(), n)
            for n in (2, np.inf)
        ]
    )


def test_one_bad_element_is_caught_by_the_max_norm(expected):
    y = expected.astype("float32")
    y[-1, -1, -1, -1] += 1e-3
    with pytest.raises(Wrong, match="largest error"):
        verify(case(), y, expected)
    assert verify(case(tolerance=1e-4), y, expected) < 1e-5


@pytest.mark.parametrize("filling", [1e-30, np.nan])
def test_the_filling_must_be_zero(expected, filling):
    y = from_nchw(expected.astype("float32"), "nchw4")
    y[0, -1, 0, 0, -1] = filling
    with pytest.raises(Wrong, match="filling"):
        verify(case("nchw4"), y, expected)


def test_the_shape_and_type_must_be_the_cases(expected):
    for y in (expected, expected[:1].astype("float32")):
        with pytest.raises(Wrong, match="not float32"):
            verify(case(), y, expected)


def test_errors_against_all_zeros_are_absolute():
    zeros = np.zeros((1, 2, 2, 2))
    assert errors(zeros, zeros) == (0, 0)
    assert errors(zeros + 0.5, zeros) == (0.5, 0.5)
