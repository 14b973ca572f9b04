"""Running a convolution as the product does, and judging it by SciPy.

Layouts and error limits are written out again here, so that a fault in kbench's own cannot hide.
"""

import random
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import correlate

from kbench import suites
from kbench.errors import Unsupported
from kbench.impls import registry
from kbench.impls.base import Case
from kbench.problem import Problem, ProblemError

LAYOUTS = ("nchw", "nhwc", "nchw4", "nchw8")
ALGORITHMS = ("direct", "im2col", "winograd")
NUMPY = [f"numpy.{algorithm}" for algorithm in ALGORITHMS]
PORTABLE = [f"opencl.{algorithm}" for algorithm in ALGORITHMS]
MMA = ["opencl.im2col-mma", "opencl.winograd-mma"]
HOPPER = "opencl.direct-mma"
EDGE_CASES = {layer.name: layer.problem for layer in suites.load("edge_cases")}
#: The edge cases in which neighbouring outputs share no inputs.
NO_WINOGRAD = {"pointwise", "pointwise_strided", "pointwise_padded", "stride_above_kernel"}
LIMITS = {"fp32": 1e-5, "tf32": 1e-3, "fp16": 2e-3}


def layer(in_channels=8, out_channels=8, size=9, kernel=3, **keys):
    return Problem.create(
        in_channels=in_channels, out_channels=out_channels, size=size, kernel=kernel, **keys
    )


def by_scipy(p, x, w, bias):
    x = np.pad(x.astype(float), [(0, 0), (0, 0), p.padding[::2], p.padding[1::2]])
    spans = (p.kernel_h - 1) * p.dilation_h + 1, (p.kernel_w - 1) * p.dilation_w + 1
    dilated = np.zeros((*w.shape[:2], *spans))
    dilated[:, :, :: p.dilation_h, :: p.dilation_w] = w
    planes = [
        correlate(inputs, kernel[None], "valid")[:, 0, :: p.stride_h, :: p.stride_w]
        for inputs, kernels in zip(
            np.split(x, p.groups, axis=1), np.split(dilated, p.groups), strict=True
        )
        for kernel in kernels
    ]
    y = np.stack(planes, axis=1) + (0 if bias is None else bias.astype(float)[:, None, None])
    return {"none": y, "relu": y.clip(0), "relu6": y.clip(0, 6)}[p.activation]


def in_layout(x, layout):
    if layout in ("nchw", "nhwc"):
        return np.einsum(f"nchw->{layout}", x).copy()
    size = int(layout[-1])
    packed = np.zeros((len(x), -(-x.shape[1] // size), *x.shape[2:], size), x.dtype)
    for channel in range(x.shape[1]):
        packed[:, channel // size, :, :, channel % size] = x[:, channel]
    return packed


def normal(case, seed=0, scale=3.0):
    """NCHW data. At the default scale some outputs pass ReLU6's ceiling."""
    p, draw = case.problem, np.random.default_rng(seed).standard_normal
    x, w = scale * draw(p.input_shape), draw(p.weights_shape) / p.depth**0.5
    bias = (scale / 2 * draw(p.out_channels)).astype(case.dtype)
    return x.astype(case.dtype), w.astype(case.dtype), bias if p.bias else None


def small_integers(case):
    p, draw = case.problem, np.random.default_rng(0).integers
    shapes = p.input_shape, p.weights_shape, p.out_channels
    return [draw(-3, 4, shape).astype(case.dtype) for shape in shapes]


def prepare(name, case, pinned, x, w, bias):
    weights = in_layout(w, "nhwc" if case.layout == "nhwc" else "nchw")
    return registry.prepare(name, case, pinned, in_layout(x, case.layout), weights, bias)


def run(conv):
    conv.poison()
    conv.run()
    assert conv.overrun() is None
    return conv.output()


def assert_close(case, y, expected_nchw, limit=None):
    limit = (case.tolerance or LIMITS[case.precision]) if limit is None else limit
    expected = in_layout(expected_nchw, case.layout)
    assert (y.shape, y.dtype) == (expected.shape, case.dtype)
    error = y.astype(float) - expected
    assert np.linalg.norm(error) <= limit * np.linalg.norm(expected)
    assert np.abs(error).max() <= 10 * limit * np.abs(expected).max()
    assert not y[in_layout(np.ones_like(expected_nchw), case.layout) == 0].any()


def check(name, case, pinned=None, *, data=None, expected=None, limit=None):
    """Hold the output against SciPy's, and again after a new input. Gives the knobs used."""
    pinned = pinned or {}
    x, w, bias = data or normal(case)
    conv, params, _ = prepare(name, case, pinned, x, w, bias)
    print(name, case.problem, case.layout, case.precision, params)
    with conv:
        expected = by_scipy(case.problem, x, w, bias) if expected is None else expected
        assert_close(case, run(conv), expected, limit)
        other = np.random.default_rng(1).permutation(x.ravel()).reshape(x.shape)
        conv.set_input(in_layout(other, case.layout))
        assert_close(case, run(conv), by_scipy(case.problem, other, w, bias), limit)
    assert pinned.items() <= params.items()
    assert registry.configure(name, case, params) == params
    return params


def check_edge_case(name, edge, layout, precision, target, pinned=None):
    case = Case(EDGE_CASES[edge], layout, precision, target)
    if "winograd" in name and edge in NO_WINOGRAD:
        with pytest.raises(Unsupported, match="no multiplications to save"):
            registry.configure(name, case, pinned or {})
    else:
        check(name, case, pinned)


def random_problem(rng, channels=40):
    def pair(*values):
        return [rng.choice(values), rng.choice(values)]

    groups = rng.choice([1, 1, 1, 1, 2, 3, 17])
    widest = 2 if groups == 17 else channels // groups
    try:
        problem = layer(
            groups * rng.randint(1, widest),
            groups * rng.randint(1, widest),
            pair(*range(1, 24)),
            pair(1, 2, 3, 3, 3, 4, 5, 7),
            batch=rng.choice([1, 1, 2, 3]),
            stride=pair(1, 1, 1, 2, 2, 3),
            dilation=pair(1, 1, 1, 2, 3),
            groups=groups,
            padding=rng.choice(["SAME", "SAME_LOWER", "VALID", pair(0, 1, 5) + pair(0, 2, 4)]),
            bias=rng.random() < 0.7,
            activation=rng.choice(["none", "relu", "relu6"]),
        )
    except ProblemError:  # the output is empty
        return random_problem(rng, channels)
    # The relative error of a handful of outputs is a matter of luck.
    enough = problem.out_pixels * problem.out_channels >= 50
    return problem if enough else random_problem(rng, channels)


def random_knobs(rng, name, case, pinned):
    """`pinned`, and as many more of the candidates as fit together, each drawn at random."""
    offered_to = case
    if pinned.get("family") == "gpu":
        device = replace(case.target.device, kind="gpu")
        offered_to = replace(case, target=replace(case.target, device=device))
    candidates = list(registry.load(name).candidates(offered_to).items())
    for knob, values in rng.sample(candidates, len(candidates)):
        wider = {knob: rng.choice(values)} | pinned if values else pinned
        pinned = wider if takes(name, case, wider) else pinned
    return pinned


def takes(name, case, pinned):
    try:
        registry.configure(name, case, pinned)
    except Unsupported:
        return False
    return True


def random_case(name, layout, precision, target, seed, pinned=None, channels=40):
    """A case and its knobs: the defaults for an even seed, and others for an odd one.

    Only Winograd and the peers may turn a problem down.
    """
    pinned = pinned or {}
    rng = random.Random(f"{name} {layout} {precision} {seed} {pinned}")
    for _ in range(100 if "winograd" in name or name.startswith("peer.") else 1):
        case = Case(random_problem(rng, channels), layout, precision, target)
        if takes(name, case, pinned):
            break
    registry.configure(name, case, pinned)
    return case, random_knobs(rng, name, case, pinned) if seed % 2 else pinned


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def in_turn(values, *indices):
    """One of the values, so that a list of cases covers them all without multiplying by them."""
    return values[sum(indices) % len(values)]
