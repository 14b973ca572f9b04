"""The CPU kernels' special paths. Each test first shows, from the plan, that its path is taken."""

import random
from dataclasses import replace
from itertools import product

import pytest

from kbench.impls import registry
from kbench.impls.base import Case
from tests.impls.checks import LAYOUTS, PORTABLE, check, in_turn, layer, random_problem, slow

FOLDED = {
    "stem": layer(3, 20, [19, 22], 7, stride=2, padding=[3, 0, 1, 4], batch=2),
    "one_axis": layer(2, 9, [9, 30], [3, 5], stride=[1, 2]),
    "kernel_within_stride": layer(3, 9, [14, 21], [2, 7], stride=[3, 2]),
    "several_vectors": layer(3, 16, 33, 11, stride=4, padding=2),
}
SLIDING = {
    "width_9": layer(19, 19, [5, 33], [3, 9], groups=19),
    "width_31": layer(5, 5, [4, 40], [2, 31], groups=5, batch=2),
    "narrow_groups": layer(22, 22, [9, 31], 3, groups=11, dilation=[2, 3], stride=[1, 2]),
    "large_stride": layer(16, 16, [9, 70], 3, groups=16, stride=9, padding=4),
    "few_outputs": layer(32, 2, [7, 29], [3, 9], dilation=[1, 2]),
}
PLANAR = {
    "depthwise": layer(19, 19, [17, 13], groups=19, batch=2, activation="relu6"),
    "stem": layer(3, 13, [19, 70], 7, stride=2, padding=[3, 0, 1, 4], activation="relu"),
    "pointwise": layer(21, 14, [9, 31], 1, batch=3),
    "one_channel": layer(1, 1, [23, 41], [11, 4], stride=[1, 2], bias=False),
    "dilated_groups": layer(12, 8, [29, 31], 3, groups=4, dilation=[4, 3], stride=[2, 3], batch=2),
    "stride_above_kernel": layer(2, 5, [9, 90], 2, stride=5, padding=20),
    "long_rows": layer(17, 2, [2, 1501], [1, 3], dilation=[1, 9], batch=2),
}


def check_path(name, case, pinned, file, **expected):
    lanes = {"lanes": "pixels" if file == "planar" else "channels"} if "direct" in name else {}
    pinned = {"family": "cpu", **lanes, **pinned}
    (launch,) = registry.load(name).plan(case, registry.configure(name, case, pinned)).launches
    assert launch.program.file == f"cpu/{file}.cl"
    assert {key: launch.program.defines[key] for key in expected} == expected
    check(name, case, pinned)
    return launch.program.defines


def variants(problems):
    """Every problem in every layout, with the precisions and vector widths in turn."""
    for i, problem in enumerate(problems):
        for j, layout in enumerate(LAYOUTS):
            precision = in_turn(("fp32", "fp32", "fp16"), i, j)
            values = problem, layout, precision, in_turn((4, 8, 16), 2 * i, j)
            yield slow(*values) if i or j else values


@pytest.mark.parametrize(("problem", "layout", "precision", "width"), list(variants(FOLDED)))
def test_fold(target, problem, layout, precision, width):
    case = Case(FOLDED[problem], layout, precision, target)
    pinned = {"fold": 1, "vector_width": width}
    check_path("opencl.winograd", case, pinned, "winograd", FOLD_W=case.problem.stride_w)


@pytest.mark.parametrize(("problem", "layout", "precision", "width"), list(variants(SLIDING)))
def test_sliding(target, problem, layout, precision, width):
    case = Case(SLIDING[problem], layout, precision, target)
    lanewise = case.problem.groups > 1
    check_path("opencl.direct", case, {"vector_width": width}, "sliding", LANEWISE=lanewise)


def planar_cases():
    for (i, problem), (j, layout) in product(enumerate(PLANAR), enumerate(["nchw", "nhwc"])):
        values = (
            problem,
            layout,
            in_turn(("fp32", "fp32", "fp16"), i, j),
            in_turn((8, 4, 16), i, 2 * j),
        )
        yield slow(*values) if i > 1 or j else values


@pytest.mark.parametrize(("problem", "layout", "precision", "width"), list(planar_cases()))
def test_planar(target, problem, layout, precision, width):
    case = Case(PLANAR[problem], layout, precision, target)
    check_path("opencl.direct", case, {"vector_width": width}, "planar")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(16))
def test_planar_tiles_of_any_shape(target, seed):
    rng = random.Random(seed)
    case = Case(random_problem(rng, 12), in_turn(("nchw", "nhwc"), seed), "fp32", target)
    sizes = "register_rows", "register_vectors", "register_channels"
    pinned = {knob: rng.randint(1, 3) for knob in sizes} | {"block_rows": rng.choice([1, 3, 50])}
    check_path("opencl.direct", case, pinned, "planar")


@pytest.mark.parametrize(
    ("problem", "layout", "pinned", "lanes"),
    [
        (layer(96, 96, 56, groups=96), "nchw", {}, "pixels"),
        (layer(96, 96, 56, groups=96), "nhwc", {}, "channels"),
        (layer(96, 96, 56, groups=96), "nchw8", {}, "channels"),
        (layer(96, 96, 56, groups=96), "nchw", {"register_rows": 6}, "channels"),
        (layer(960, 960, 7, groups=960), "nchw", {"vector_width": 16}, "pixels"),
        (layer(1, 1, 256, 11), "nhwc", {}, "pixels"),
        (layer(512, 512, 7, 1), "nchw", {}, "channels"),
        (layer(512, 512, 7, 1), "nchw", {"register_channels": 4}, "pixels"),
    ],
)
def test_what_vectors_hold_by_default(target, problem, layout, pinned, lanes):
    case = Case(problem, layout, "fp32", target)
    assert registry.configure("opencl.direct", case, pinned)["lanes"] == lanes


def test_a_large_depthwise_kernel_reads_a_copy_if_its_pixels_would_crowd_the_cache(target):
    case = Case(layer(128, 128, [23, 17], 5, groups=128, batch=2), "nhwc", "fp32", target)
    check_path("opencl.direct", case, {"vector_width": 8}, "sliding", IN_PLACE=False)


def narrow_groups():
    """Channels of a group, in and out; the vector's width; the vectors of inputs that it reads."""
    shapes = [(1, 3, 8, 1), (1, 2, 4, 1), (2, 1, 8, 2), (3, 3, 8, 2), (2, 5, 16, 1), (5, 5, 16, 2)]
    for i, shape in enumerate(shapes):
        for j, name in enumerate(PORTABLE):
            values = name, in_turn(LAYOUTS, i + 1, j), *shape
            yield slow(*values) if i or j else values


@pytest.mark.parametrize(
    ("name", "layout", "group_in", "group_out", "width", "vectors"), list(narrow_groups())
)
def test_narrow_groups_share_vectors(target, name, layout, group_in, group_out, width, vectors):
    case = Case(layer(23 * group_in, 23 * group_out, [7, 13], groups=23), layout, "fp32", target)
    file = name.removeprefix("opencl.").replace("direct", "sliding")
    check_path(name, case, {"vector_width": width}, file, LANEWISE=vectors)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "groups", "file"),
    [*((name, 1, name) for name in ("direct", "im2col", "winograd")), ("direct", 48, "sliding")],
)
def test_output_streams_past_a_small_cache(target, algorithm, groups, file):
    small = replace(target, device=replace(target.device, cache_bytes=1024))
    case = Case(layer(48, 48, [9, 11], groups=groups), "nhwc", "fp32", small)
    check_path(f"opencl.{algorithm}", case, {"vector_width": 16}, file, STREAMS_OUTPUT=True)
    check_path(f"opencl.{algorithm}", case, {"vector_width": 8}, file, STREAMS_OUTPUT=False)


@pytest.mark.slow
def test_winograd_fetches_ahead_in_a_large_layer(target):
    case = Case(layer(2, 3, [900, 1001]), "nhwc", "fp32", target)
    check_path("opencl.winograd", case, {}, "winograd", FETCHES_AHEAD=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", PORTABLE)
def test_more_workers_than_tasks(target, name):
    case = Case(layer(5, 3, 2, batch=4), "nchw", "fp32", target)
    pinned = {"workers": target.threads, "block_rows": 64, "vector_width": 8}
    file = name.removeprefix("opencl.")
    known = check_path(name, case, pinned, file, WORKERS=target.threads)
    assert known["BLOCK_UNITS"] >= known["STRIP_UNITS"] == 4 * known["GRID_H"] * known["GRID_W"]


@pytest.mark.slow
def test_taps_in_the_padding_are_skipped(target):
    case = Case(layer(17, 9, 5, padding=20), "nhwc", "fp32", target)
    check_path("opencl.direct", case, {}, "direct", IN_PLACE=True, PADDED=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", PORTABLE)
def test_a_wide_image_has_windows_within_a_row(target, name):
    case = Case(layer(5, 9, [10, 701], dilation=[1, 2]), "nchw", "fp32", target)
    known = check_path(name, case, {"block_rows": 12}, name.removeprefix("opencl."))
    assert known["STRIP_UNITS"] == known["GRID_W"]
    assert known["WINDOW_COLUMNS"] < 701


@pytest.mark.slow
@pytest.mark.parametrize("name", PORTABLE)
def test_windows_span_the_images_of_a_dilated_batch(target, name):
    case = Case(layer(5, 9, [61, 3], dilation=[3, 1], batch=3), "nchw", "fp32", target)
    known = check_path(name, case, {"block_rows": 12}, name.removeprefix("opencl."))
    assert known["STRIP_UNITS"] == 3 * known["GRID_H"] * known["GRID_W"]
