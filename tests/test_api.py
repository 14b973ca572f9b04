import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import correlate

import kbench
from kbench import api, layouts

RNG = np.random.default_rng(0)
X, W, BIAS = (RNG.standard_normal(shape) for shape in [(2, 6, 7, 9), (5, 6, 3, 3), 5])


def expected(x):
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    y = np.array([[correlate(image, filters, "valid")[0] for filters in W] for image in padded])
    return y + BIAS[:, None, None]


def prepare(x=X, w=W, bias=BIAS, **keywords):
    return kbench.prepare(x, w, bias, **{"impl": "numpy.direct", "layout": "nchw"} | keywords)


@pytest.mark.parametrize(
    ("impl", "layout"),
    [*(("numpy.im2col", layout) for layout in layouts.LAYOUTS), ("opencl.direct", "nhwc")],
)
def test_float64_arrays_in_any_order_give_the_right_output(impl, layout):
    x = np.asfortranarray(layouts.from_nchw(X, layout))
    with prepare(x, layouts.weights_from_oihw(W, layout), impl=impl, layout=layout) as conv:
        conv.run()
        first = conv.output()
        conv.set_input(-x)
        conv.run()
        for y, source in [(first, X), (conv.output(), -X)]:
            assert y.dtype == np.float32
            np.testing.assert_allclose(y, layouts.from_nchw(expected(source), layout), atol=1e-4)


def test_the_callers_arrays_are_neither_kept_nor_changed():
    arrays = [array.astype(np.float32) for array in (X, W, BIAS)]
    with prepare(*arrays) as conv:
        for array, original in zip(arrays, (X, W, BIAS), strict=True):
            np.testing.assert_array_equal(array, original.astype(np.float32))
            array.fill(np.nan)
        conv.run()
        np.testing.assert_allclose(conv.output(), expected(X), atol=1e-4)


def test_params_are_complete_and_repeatable():
    with prepare(impl="numpy.winograd", params={"tile": np.int64(2)}) as conv:
        assert conv.params["tile"] == 2
    with prepare(impl="numpy.winograd", params=conv.params) as again:
        assert again.params == conv.params


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"x": X[0]}, r"x: must be \[N, C, H, W\]"),
        ({"x": X[:0]}, "no empty axis"),
        ({"x": X + 1j}, "real numbers"),
        ({"x": None}, "real numbers"),
        ({"x": X * 1e6, "precision": "fp16"}, "too large for float16"),
        ({"w": W[0]}, r"w: must be \[O, I, H, W\]"),
        ({"w": W[:, :3]}, "x has 6 channels .* w takes 3"),
        ({"layout": "nhwc"}, "OHWI"),
        ({"layout": "nchw4"}, "C/4"),
        ({"layout": "nchw4", "x": np.ones((1, 2, 5, 5, 4))}, "must end in zeros"),
        ({"bias": BIAS[:1]}, r"shape \(5,\)"),
        ({"groups": 0}, "groups"),
        ({"groups": "2"}, "groups"),
        ({"stride": 1.5}, "stride"),
        ({"dilation": 5, "padding": "VALID"}, "output is empty"),
        ({"activation": "gelu"}, "activation"),
        ({"impl": "nope"}, "numpy.direct"),
        ({"layout": "chwn"}, "layout"),
        ({"precision": "int8"}, "precision"),
        ({"params": {"nope": 1}}, "no knob"),
        ({"params": "tile=4"}, "params"),
        ({"tolerance": -1}, "tolerance"),
        ({"threads": 0}, "threads"),
        ({"device": "abacus"}, "no OpenCL device matches"),
    ],
)
def test_malformed_arguments(keywords, message):
    with pytest.raises(ValueError, match=message):
        prepare(**keywords)


def test_a_valid_problem_can_be_unsupported():
    with pytest.raises(kbench.Unsupported):
        prepare(w=W[:, :, :1, :1], impl="numpy.winograd")


def test_misuse_is_an_error():
    with prepare() as conv:
        run = conv.run
        with pytest.raises(ValueError, match="call run"):
            conv.output()
        with pytest.raises(ValueError, match="must have the shape"):
            conv.set_input(X[:1])
    conv.close()
    for call in (run, conv.output, lambda: conv.set_input(X)):
        with pytest.raises(ValueError, match="closed"):
            call()


def test_imports_are_lazy_and_numpy_needs_no_probe():
    code = """
import sys, kbench
assert "numpy" not in sys.modules
import kbench.opencl.discovery
del kbench.opencl.discovery.survey
kbench.prepare([[[[1]]]], [[[[2]]]], impl="numpy.direct", layout="nchw").run()
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_public_name_resolves():
    assert all(callable(getattr(kbench, name)) for name in kbench.__all__)
    assert "numpy.direct" in kbench.implementations()
    assert len(kbench.load_suite("resnet")) == 23


def test_the_unprobed_target_acts_as_the_default_one(target):
    assert api._DefaultTarget.unprobed(None).device == target.device
    assert replace(api._DefaultTarget.unprobed(None), device=None).device is None
