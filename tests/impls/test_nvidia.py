"""On the card: `pytest -m nvidia --slow`. Each test compiles once, so they spread over workers."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from kbench.impls import registry
from kbench.impls.base import Case
from tests.impls.checks import (
    EDGE_CASES,
    HOPPER,
    LAYOUTS,
    MMA,
    PORTABLE,
    assert_close,
    check,
    check_edge_case,
    in_turn,
    layer,
    normal,
    prepare,
    random_case,
    run,
    small_integers,
    takes,
)

pytestmark = [pytest.mark.nvidia, pytest.mark.slow]

PRECISIONS = ("fp32", "tf32", "fp16")
#: Each implementation with its `instruction`, if it has that knob.
TENSOR_CORES = [*product(MMA, ("mma", "wgmma")), (HOPPER, "wgmma")]
KERNELS = [*TENSOR_CORES, *((name, None) for name in PORTABLE)]
#: Here Winograd on tensor cores may need a tolerance.
NEAR_THE_LIMIT = {edge for edge, p in EDGE_CASES.items() if max(p.kernel_h, p.kernel_w) > 3}
NEAR_THE_LIMIT.add("no_padding_one_output")
#: Large enough for many work-groups, a long pipeline or a split depth.
LARGE = {
    "many_tiles": layer(64, 96, 57, batch=4, activation="relu"),
    "deep": layer(512, 40, 7),
    "wide": layer(48, 300, 15, stride=2, batch=3),
}


def pin(name, instruction, nvidia):
    if instruction is None:
        return {}
    if instruction == "wgmma" and nvidia.device.compute_capability != 90:
        pytest.skip("only Hopper has wgmma")
    return {} if name == HOPPER else {"instruction": instruction}


def edge_cases():
    for (i, edge), (j, kernel) in product(enumerate(EDGE_CASES), enumerate(KERNELS)):
        precision = in_turn(PRECISIONS if kernel[1] else ("fp32", "fp32", "fp16"), i, j)
        yield *kernel, edge, in_turn(LAYOUTS, i, j), precision


def forms():
    """Every kernel in each layout and precision."""
    for kernel, layout, precision in product(KERNELS, LAYOUTS, PRECISIONS):
        if kernel[1] or precision != "tf32":
            yield *kernel, layout, precision


@pytest.mark.parametrize(("name", "instruction", "edge", "layout", "precision"), list(edge_cases()))
def test_edge_cases(nvidia, name, instruction, edge, layout, precision):
    pinned, case = pin(name, instruction, nvidia), Case(EDGE_CASES[edge], layout, precision, nvidia)
    if name == "opencl.winograd-mma" and edge in NEAR_THE_LIMIT and not takes(name, case, pinned):
        check(name, replace(case, tolerance=20 * case.error_limit), pinned)
    else:
        check_edge_case(name, edge, layout, precision, nvidia, pinned)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(("name", "instruction", "layout", "precision"), list(forms()))
def test_random_problems(nvidia, name, instruction, layout, precision, seed):
    pinned = pin(name, instruction, nvidia)
    check(name, *random_case(name, layout, precision, nvidia, seed, pinned, channels=100))


@pytest.mark.parametrize("seed", range(3, 19, 2))
@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_tiles_of_any_shape(nvidia, layout, precision, seed):
    pinned = pin(HOPPER, "wgmma", nvidia)
    check(HOPPER, *random_case(HOPPER, layout, precision, nvidia, seed, pinned, channels=200))


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("tiles", [1, 3])
def test_a_work_group_takes_many_tiles_in_turn(nvidia, tiles, precision):
    small = {"tile_rows": 2, "tile_columns": 8, "tiles": tiles, "chunk_pieces": 2}
    case = Case(layer(40, 72, 45, batch=4), "nhwc", precision, nvidia)
    check(HOPPER, case, pin(HOPPER, "wgmma", nvidia) | small)


#: Layers, each with the knobs that lead to one path of the GEMM.
PATHS = {
    "odd_channels": (layer(57, 75, 19, 1, batch=3), {"bands": 2}),
    "even_channels": (layer(58, 34, 23, batch=2), {"split": 2}),
    "channels_in_fours": (layer(116, 116, 14, 1), {"bands": 1}),
    "copies": (layer(200, 72, 75, 1, batch=4), {"copies": 1, "warps": 4, "resident": 1}),
    "copies_with_taps": (layer(72, 41, 21, stride=2), {"copies": 1, "bands": 2, "split": 2}),
    "merged": (layer(96, 48, 17, groups=24, batch=2), {"merge": 8}),
    "merged_odd": (layer(18, 30, 11, groups=6), {"merge": 3}),
}


def paths():
    for (i, path), (j, kernel) in product(enumerate(PATHS), enumerate(TENSOR_CORES)):
        knobs = PATHS[path][1]
        if "copies" in knobs and kernel[1] == "mma":
            continue
        if "merge" in knobs:
            yield *kernel, path, in_turn(LAYOUTS, i, j), in_turn(PRECISIONS, i, j)
        elif kernel[0] == "opencl.im2col-mma":
            yield from ((*kernel, path, "nhwc", precision) for precision in PRECISIONS)


@pytest.mark.parametrize(("name", "instruction", "path", "layout", "precision"), list(paths()))
def test_paths(nvidia, name, instruction, path, layout, precision):
    problem, knobs = PATHS[path]
    check(name, Case(problem, layout, precision, nvidia), pin(name, instruction, nvidia) | knobs)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layer_that_memory_limits(nvidia, layout, precision):
    """Its default is `copies` wherever the layout allows."""
    case = Case(layer(256, 64, 56, 1, batch=32), layout, precision, nvidia)
    x, w, bias = normal(case)
    expected = np.einsum("nchw,kc->nkhw", x.astype(float), w[..., 0, 0], optimize=True)
    with prepare("opencl.im2col-mma", case, {}, x, w, bias).conv as conv:
        assert_close(case, run(conv), expected + bias[:, None, None])


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("size", LARGE)
@pytest.mark.parametrize(("name", "instruction"), KERNELS)
def test_large_layers(nvidia, name, instruction, size, layout):
    check(name, Case(LARGE[size], layout, "fp32", nvidia), pin(name, instruction, nvidia))


@pytest.mark.parametrize("precision", ["fp32", "tf32"])
@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize(("name", "instruction"), TENSOR_CORES)
def test_scaled_inputs_keep_the_limit(nvidia, name, instruction, layout, precision):
    case = Case(layer(72, 40, 13), layout, precision, nvidia)
    for scale in (1e-15, 1e15):
        check(name, case, pin(name, instruction, nvidia), data=normal(case, scale=scale))


@pytest.mark.parametrize("name", PORTABLE)
def test_portable_kernels_keep_the_limit_on_scaled_inputs(nvidia, name):
    case = Case(layer(72, 40, 13), "nhwc", "fp32", nvidia)
    for scale in (1e-15, 1e15):
        check(name, case, data=normal(case, scale=scale))


@pytest.mark.parametrize(("name", "instruction"), [k for k in KERNELS if "winograd" not in k[0]])
def test_small_integers_are_exact(nvidia, name, instruction):
    case = Case(layer(72, 40, 13), "nhwc", "fp32", nvidia)
    check(name, case, pin(name, instruction, nvidia), data=small_integers(case), limit=1e-12)


@pytest.mark.parametrize(
    ("name", "layout", "precision"),
    [*product(["peer.torch"], ["nchw", "nhwc"], PRECISIONS), ("peer.clblast", "nchw", "fp32")],
)
def test_peers(nvidia, name, layout, precision):
    if reason := registry.load(name).absence(nvidia):
        pytest.skip(reason)
    edges = "plain_3x3", "batch_3", "stride_and_dilation", "no_bias", "relu6"
    for edge in (*edges, "depthwise", "uneven_padding"):
        case = Case(EDGE_CASES[edge], layout, precision, nvidia)
        if edge in edges or takes(name, case, {}):
            check(name, case)
