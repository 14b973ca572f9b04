"""Plans for devices that are not here keep within those devices' limits."""

from dataclasses import replace

import pytest

from kbench import suites
from kbench.errors import InputError, Unsupported
from kbench.impls import registry
from kbench.impls.base import Case
from kbench.impls.opencl import gpu_plan
from kbench.target import Device, Target
from tests.impls.checks import (
    EDGE_CASES,
    HOPPER,
    LAYOUTS,
    MMA,
    PORTABLE,
    in_turn,
    layer,
    slow,
    takes,
)

KIB, MIB, GIB = 2**10, 2**20, 2**30


def gpu(name, units, group, local, memory, capability=0):
    sizes = units, 1, group, local, MIB, memory, memory // 4
    device = Device(name, "gpu", "invented", "invented", 0, *sizes, capability)
    return Target(replace(device, wgmma=capability == 90), 2)


TARGETS = {
    "mali": gpu("Mali", 4, 64, 16 * KIB, 2 * GIB),
    "turing": gpu("T4", 40, 1024, 48 * KIB, 16 * GIB, 75),
    "a100": gpu("A100", 108, 1024, 48 * KIB, 40 * GIB, 80),
    "h100": gpu("H100", 132, 1024, 48 * KIB, 80 * GIB, 90),
}
PAIRS = [(device, name) for device in ("mali", "a100", "h100") for name in PORTABLE]
PAIRS += [(device, name) for device in ("a100", "h100") for name in MMA]
PAIRS += [("h100", HOPPER)]


def problems(suite):
    if suite == "few":
        return [EDGE_CASES["plain_3x3"], EDGE_CASES["depthwise"], layer(256, 256, 14, batch=32)]
    return [one.problem for one in suites.load(suite)]


@pytest.mark.parametrize("suite", ["few", slow("edge_cases"), slow("resnet")])
@pytest.mark.parametrize(("device", "name"), PAIRS)
def test_plans_keep_the_limits(device, name, suite):
    target = TARGETS[device]
    for index, problem in enumerate(problems(suite)):
        if "winograd" in name and (problem.taps == 1 or problem.stride_h >= problem.kernel_h > 1):
            continue
        tolerance = 1e-4 if problem.taps >= 25 else None  # for Winograd on tensor cores
        case = Case(problem, in_turn(LAYOUTS, index), "fp32", target, tolerance)
        params = registry.configure(name, case, {})
        assert registry.configure(name, case, params) == params
        plan = registry.load(name).plan(case, params)
        for launch in (*plan.weight_launches, *plan.launches):
            assert (launch.group_size or 1) <= target.device.max_work_group
            assert min(launch.groups) >= 1
            assert (launch.group_size or 1) * launch.program.max_registers <= 2**16
            assert launch.program.hopper <= (device == "h100")
        assert max(plan.sizes(case).values()) <= target.device.max_buffer_bytes
        assert plan.executed_flops > 0
        estimate = registry.load(name).estimate(case, params)
        assert estimate is None if params.get("mapping") == "narrow" else estimate > 0


@pytest.mark.parametrize("name", PORTABLE)
def test_less_local_memory_gives_a_smaller_tile(name):
    problem = layer(256, 256, 56, batch=32)

    def local_bytes(target):
        params = registry.configure(name, Case(problem, "nhwc", "fp32", target), {})
        sliding = gpu_plan.slides(name.removeprefix("opencl."), problem)
        sizes = (params[knob] for knob in ("items_m", "items_n", "item_m", "item_n", "tile_k"))
        return gpu_plan.Shape(problem, sliding, *sizes).local_bytes

    roomy = TARGETS["a100"]
    limit = local_bytes(roomy) // 2
    assert local_bytes(replace(roomy, device=replace(roomy.device, local_bytes=limit))) <= limit


@pytest.mark.parametrize(
    ("problem", "pinned", "reason"),
    [
        (layer(64, 64, 1024, batch=4), {}, "buffer needs"),
        (layer(64, 64, 1024, batch=32), {}, "32-bit indices"),
        (layer(), {"items_m": 32, "items_n": 16}, "work-groups of 64"),
        (layer(), {"family": "fpga"}, "family must be one of cpu, gpu"),
        (layer(), {"vector_width": 8}, "no knob of the gpu kernels"),
    ],
)
def test_what_does_not_fit_is_refused(problem, pinned, reason):
    with pytest.raises(Unsupported, match=reason):
        registry.configure("opencl.im2col", Case(problem, "nchw", "fp32", TARGETS["mali"]), pinned)


@pytest.mark.parametrize(
    ("layout", "precision", "channels", "words"),
    [
        ("nhwc", "fp16", 256, 4),
        ("nchw8", "fp16", 256, 4),
        ("nchw4", "fp32", 256, 4),
        ("nchw4", "fp16", 256, 2),
        ("nhwc", "tf32", 250, 2),
        ("nhwc", "fp16", 250, 1),
        ("nhwc", "fp16", 255, 0),
        ("nchw", "fp32", 256, 0),
    ],
)
def test_loads_are_no_wider_than_neighbouring_channels(layout, precision, channels, words):
    case = Case(layer(channels, 64, 56, 1, batch=32), layout, precision, TARGETS["h100"])
    params = registry.configure(MMA[0], case, {})
    (launch,) = registry.load(MMA[0]).plan(case, params).launches
    assert launch.program.defines["LOAD_WORDS"] == words
    assert takes(MMA[0], case, {"copies": 1}) == (words == 4) >= params["copies"]


@pytest.mark.parametrize(
    ("name", "device", "problem", "pinned", "expected"),
    [
        (
            HOPPER,
            "h100",
            layer(128, 128, 56, groups=32),
            {"tile_rows": 14, "tile_columns": 14, "tiles": 2, "tile_n": 64, "chunk_pieces": 1},
            {"merge": 1},
        ),
        ("opencl.winograd", "h100", layer(64, 3, 28), {}, {"mapping": "tiled"}),
        ("opencl.winograd", "h100", layer(64, 3, 28), {"item_m": 2}, {"mapping": "narrow"}),
        (MMA[0], "a100", layer(64, 75, 28), {"tile_n": 64, "resident": 3}, {"resident": 3}),
        ("opencl.direct", "h100", layer(4, 4, [1, 4000], [1, 31]), {}, {"line": "row"}),
        ("opencl.direct", "h100", layer(4, 4, [1, 4000], [1, 1000]), {}, {"line": "column"}),
    ],
)
def test_defaults_make_way_for_pins_and_sizes(name, device, problem, pinned, expected):
    params = registry.configure(name, Case(problem, "nhwc", "fp32", TARGETS[device]), pinned)
    assert expected.items() <= params.items()


def test_an_unknown_knob_is_bad_input():
    case = Case(layer(), "nchw", "fp32", TARGETS["mali"])
    with pytest.raises(InputError, match="has no knob 'tile'"):
        registry.configure("opencl.direct", case, {"tile": 4})


@pytest.mark.parametrize("name", MMA)
def test_tensor_cores_say_why_on_other_devices(target, name):
    for other in (target, TARGETS["mali"], TARGETS["turing"], Target(None, 1)):
        with pytest.raises(Unsupported, match="NVIDIA GPU from Ampere on"):
            registry.configure(name, Case(layer(), "nhwc", "fp32", other), {})
    with pytest.raises(Unsupported, match="instruction must be"):
        registry.configure(
            name, Case(layer(), "nhwc", "fp32", TARGETS["a100"]), {"instruction": "wgmma"}
        )


def test_direct_on_tensor_cores_says_what_it_cannot_take():
    for device, problem, pinned, reason in [
        ("a100", layer(), {}, "Hopper"),
        ("h100", layer(size=64), {"tile_rows": 33, "tile_columns": 8}, "does not fit"),
        ("h100", layer(size=64, kernel=31), {}, "does not fit"),
        ("h100", layer(), {"warps": 4}, "warps is no knob"),
        ("h100", layer(kernel=1), {"tiles": 2}, "tiles is no knob"),
    ]:
        with pytest.raises(Unsupported, match=reason):
            registry.configure(HOPPER, Case(problem, "nhwc", "fp32", TARGETS[device]), pinned)


@pytest.mark.parametrize("name", PORTABLE)
def test_without_a_device_the_reason_points_to_the_cure(name):
    with pytest.raises(Unsupported, match="kbench devices"):
        registry.configure(name, Case(layer(), "nhwc", "fp32", Target(None, 1)), {})
