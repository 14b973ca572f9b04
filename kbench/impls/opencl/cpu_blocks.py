"""How the CPU kernels cut the grid of units into blocks, and the window that a block reads."""

from dataclasses import dataclass
from math import gcd

from kbench.arithmetic import ceil_div, even_block, round_up
from kbench.impls.base import Case
from kbench.opencl.plan import Defines
from kbench.winograd.choice import Tiles
from kbench.winograd.tiling import Tiling


def _step(tiling: Tiling, several_units: bool) -> int:
    """The spacing of the inputs that the units along an axis read."""
    axis = tiling.axis
    return gcd(axis.stride * several_units, axis.dilation * (tiling.inputs > 1)) or 1


def _reach(tiling: Tiling, units: int) -> int:
    """The most that the inputs of so many neighbouring units extend."""
    starts = range(tiling.interleave)
    outputs = max(tiling.first_output(i + units - 1) - tiling.first_output(i) for i in starts)
    return min(outputs * tiling.axis.stride + tiling.span, tiling.extent)


@dataclass(frozen=True)
class Blocks:
    """The cut of tasks.cl, and the frame of frame.cl that goes with it."""

    strip_units: int
    block_units: int
    image_rows: int
    row_step: int
    column_step: int
    rows: int
    columns: int

    @classmethod
    def within_rows(cls, tiles: Tiles, units: int, multiple: int) -> "Blocks":
        down, across = tiles
        units = round_up(even_block(across.count, units), multiple)
        steps = _step(down, several_units=False), _step(across, several_units=True)
        columns = ceil_div(_reach(across, units), steps[1])
        return cls(across.count, units, down.extent, *steps, down.inputs, columns)

    @classmethod
    def across_rows(cls, tiles: Tiles, units: int, batch: int) -> "Blocks":
        down, across = tiles
        steps = _step(down, several_units=True), _step(across, several_units=True)
        image_rows = round_up(down.extent, steps[0])
        grid_rows = min(batch * down.count, ceil_div(units - 1, across.count) + 1)

        def row_number(grid_row: int) -> int:
            image, index = divmod(grid_row, down.count)
            return image * image_rows + down.first_output(index) * down.axis.stride

        # Blocks that start higher up stay within the image, and repeat one of these.
        starts = range(max(0, down.count - grid_rows - down.interleave), down.count)
        reach = max(row_number(i + grid_rows - 1) - row_number(i) for i in starts)
        rows = ceil_div(min(reach + down.span, batch * image_rows), steps[0])
        columns = ceil_div(across.extent, steps[1])
        return cls(batch * tiles.per_image, units, image_rows, *steps, rows, columns)

    @property
    def defines(self) -> Defines:
        return {
            "STRIP_UNITS": self.strip_units,
            "BLOCK_UNITS": self.block_units,
            "IMAGE_ROWS": self.image_rows,
            "ROW_STEP": self.row_step,
            "COLUMN_STEP": self.column_step,
            "WINDOW_COLUMNS": self.columns,
        }

    @property
    def pixels_per_unit(self) -> float:
        return self.rows * self.columns / min(self.block_units, self.strip_units)


def blocks_of(case: Case, tiles: Tiles, units: int, multiple: int, in_place: bool) -> Blocks:
    """Blocks run on across rows, unless the rows are so long that this would copy more."""
    batch, row_units = case.problem.batch, tiles.columns.count
    units = min(round_up(units, multiple), round_up(batch * tiles.per_image, multiple))
    within = Blocks.within_rows(tiles, units, multiple)
    if batch * tiles.rows.count == 1:
        return within
    across = Blocks.across_rows(tiles, units, batch)
    if in_place or 4 * row_units < 3 * units or across.pixels_per_unit < within.pixels_per_unit:
        return across
    return within
