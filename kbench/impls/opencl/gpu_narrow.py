"""The GPU's kernel for narrow groups, kernels/gpu/narrow.cl: its defaults and its plan."""

from collections.abc import Mapping, Sequence

from kbench.arithmetic import even_block
from kbench.impls.base import Case, KnobValue, Params
from kbench.impls.knobs import one_of
from kbench.impls.opencl import defines
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.gpu_pipeline import Product, each_item
from kbench.impls.opencl.packing import Packing
from kbench.opencl.plan import Plan, Program
from kbench.winograd.choice import Tiles
from kbench.winograd.tiling import Tiling

#: Groups of this many channels or more are not narrow.
WIDE = 8
_LINES = "column", "row"
#: The taps along a line are unrolled, and their inputs held in registers.
_LONGEST_ROW = 64


def suits(algorithm: str, case: Case, pinned: Params) -> bool:
    """Few outputs from many inputs do better in a tile, unless the pinned knobs are a line's."""
    p = case.problem
    if p.group_out >= WIDE or (algorithm == "im2col" and p.groups == 1):
        return False
    sizes = set(pinned) & {"line", "item_m", "items_m", "items_n", "tile_k", "split"}
    return p.group_in < WIDE or (bool(sizes) and sizes <= {"line", "item_m"})


def _widths(case: Case) -> list[int]:
    """A work-item's channels are of one group, or else each of its own and side by side."""
    p = case.problem
    side_by_side = p.group_in == p.group_out == 1 and case.layout != "nchw"
    channels = p.out_channels if side_by_side else p.group_out
    return [width for width in (1, 2, 4) if channels % width == 0]


def choose(case: Case, pinned: Params) -> Params:
    p, widths, planar = case.problem, _widths(case), case.layout == "nchw"
    one_of(pinned, "line", _LINES)
    one_of(pinned, "item_m", range(1, 17))
    one_of(pinned, "item_n", widths)
    # In NCHW, lines along rows set neighbouring work-items' addresses apart.
    wide = p.kernel_h * (4 if planar else 1) < p.kernel_w <= _LONGEST_ROW
    line = pinned.get("line", "row" if wide else "column")
    width = int(pinned.get("item_n", widths[-1] if p.group_out > 1 else max(widths[:2])))
    axis = p.columns if line == "row" else p.rows
    busy = p.out_pixels * p.out_channels // (512 * width * device_of(case).compute_units)
    reuse = 2 * axis.kernel + 1 if axis.stride == 1 else max(2, axis.kernel - 1)
    length = even_block(axis.out, min(busy, reuse, 4 if planar and line == "row" else 14))
    return {"line": line, "item_m": pinned.get("item_m", length), "item_n": width}


def candidates(case: Case) -> Mapping[str, Sequence[KnobValue]]:
    return {"line": _LINES, "item_m": (1, 2, 4, 7, 14), "item_n": _widths(case)}


def plan(product: Product, params: Params) -> Plan:
    case, p, layer = product.case, product.case.problem, product.layer.problem
    length, width, across = int(params["item_m"]), int(params["item_n"]), params["line"] == "row"
    rows, columns = (1, length) if across else (length, 1)
    units = Tiles(Tiling(p.rows, rows), Tiling(p.columns, columns))
    panel_pitch = product.tiles.products * layer.group_in
    packing = Packing(product.layer, product.tiles, 1, p.out_channels, layer.group_in, panel_pitch)
    line = {"ACROSS": across, "TAP_STRIDE": (units.columns if across else units.rows).stride}
    program = Program("gpu/narrow.cl", {**defines.grid(case, units, width), **line})
    items = p.batch * units.per_image * p.out_channels // width
    arguments = product.input, "packed", "bias", product.output
    launch = each_item(case, "gemm", program, "convolve", items, *arguments)
    launch = launch._replace(groups=(*launch.groups, product.slices))
    flops = product.tiles.flops(layer)
    return Plan({"packed": packing.buffer}, (packing.launch(1, None),), (launch,), flops)
