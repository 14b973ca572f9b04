"""Which tile a Winograd implementation uses: the cheapest that keeps within the error limit."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from math import hypot, sqrt
from typing import NamedTuple

from kbench.errors import Unsupported
from kbench.impls.base import Case, Params
from kbench.impls.knobs import one_of
from kbench.problem import Axis, Problem
from kbench.winograd.tiling import Tiling

KNOBS = {
    "tile": "outputs of a Winograd tile along each axis: F(tile, kernel)",
    "tile_w": "the same along the width, where it differs",
}
TILES = range(2, 9)

#: The share of the error limit that the expected error may take. A default leaves more room, for
#: data less kind than normal noise.
_PINNED_SHARE, _DEFAULT_SHARE = 0.92, 0.7
#: The relative error of rounding to 11 significant bits, as float16 and tf32 do.
HALF_ROUNDING = 2.1e-4


class Tiles(NamedTuple):
    rows: Tiling
    columns: Tiling

    @property
    def is_winograd(self) -> bool:
        return self.rows.tile * self.columns.tile > 1

    @property
    def products(self) -> int:
        return self.rows.products * self.columns.products

    @property
    def per_image(self) -> int:
        return self.rows.count * self.columns.count

    def flops(self, problem: Problem) -> int:
        """Of the multiplications between the transforms."""
        tiles = problem.batch * self.per_image
        return 2 * self.products * tiles * problem.group_in * problem.out_channels


def tiles_of(problem: Problem, params: Params) -> Tiles:
    """The tiles that the knobs give. With no `tile`, each is one pixel, as in the definition."""
    tile, tile_w = int(params.get("tile", 1)), int(params.get("tile_w", 1))
    return Tiles(_tiling(problem.rows, tile), _tiling(problem.columns, tile_w))


@lru_cache(maxsize=1024)
def _tiling(axis: Axis, tile: int) -> Tiling:
    """An axis on which tiles save nothing, such as a kernel's side of 1, is left untiled."""
    return Tiling(axis, tile) if Tiling(axis, 2).saves else Tiling(axis, 1)


def float32_error(depth: int, block: int | None = None) -> float:
    """The relative error of a float32 sum of `depth` transformed products, added block by block."""
    run = min(depth, block or depth)
    return 1.8e-8 * sqrt(run + depth / run + 15)


def candidates(problem: Problem) -> Mapping[str, Sequence[int]]:
    axes = {"tile": problem.rows, "tile_w": problem.columns}
    return {
        knob: [tile for tile in TILES if _tiling(axis, tile).exists] for knob, axis in axes.items()
    }


def choose(
    case: Case, pinned: Params, cost: Callable[[Tiles], float], product_error: float
) -> dict[str, int]:
    """The values of KNOBS, or Unsupported. `product_error` is that of one sum over channels."""
    problem = case.problem
    if not any(Tiling(axis, 2).saves for axis in (problem.rows, problem.columns)):
        raise Unsupported(
            "a 1×1 kernel has no multiplications to save"
            if problem.taps == 1
            else "neighbouring outputs share no inputs, so there are no multiplications to save"
        )
    for knob in KNOBS:
        one_of(pinned, knob, TILES)

    heights = [int(pinned["tile"])] if "tile" in pinned else TILES
    width = pinned.get("tile_w", pinned.get("tile"))
    options = {}
    for tile, tile_w in product(heights, [int(width)] if width else TILES):
        tiles = tiles_of(problem, {"tile": tile, "tile_w": tile_w})
        idle_axis = 1 in (tiles.rows.tile, tiles.columns.tile)
        if (
            tiles.rows.exists
            and tiles.columns.exists
            and (tile == tile_w or width or not idle_axis)
        ):
            options[tile, tile_w] = tiles
    if not options:
        raise Unsupported(f"a {problem.kernel_h}×{problem.kernel_w} kernel needs too large a tile")

    def error(tiles: Tiles) -> float:
        amplified = product_error * tiles.rows.amplification * tiles.columns.amplification
        expected = hypot(amplified, HALF_ROUNDING if case.precision == "fp16" else 0)
        # The fewer the outputs, the further their error strays from its mean.
        return expected * (1 + 3 / sqrt(problem.out_pixels * problem.out_channels))

    by_cost = sorted(options, key=lambda sizes: cost(options[sizes]))
    for share in (_DEFAULT_SHARE, _PINNED_SHARE):
        for sizes in by_cost:
            if error(options[sizes]) <= share * case.error_limit:
                return dict(zip(KNOBS, sizes, strict=True))
    raise Unsupported(
        f"rounding is expected to give an error of {min(map(error, options.values())):.1e}, too "
        f"near or over the limit of {case.error_limit:.0e}; --tolerance raises the limit"
    )
