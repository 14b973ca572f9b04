"""The plan for direct convolution on Hopper's tensor cores: kernels/mma/direct.cl."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

from kbench.arithmetic import ceil_div, even_block, round_up
from kbench.impls.base import Case, Params
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.gpu_pipeline import Product, each_item, merged, piece_channels, product_of
from kbench.impls.opencl.mma_plan import LOCAL_BYTES, TERMS, register_limit
from kbench.opencl.plan import Buffer, Launch, Plan, Program
from kbench.winograd.choice import Tiles
from kbench.winograd.tiling import Tiling

#: Local memory for weights that stream, or that stay. The rest is cache, which the input needs.
_STREAM_BYTES, _KEPT_BYTES = 96 * 1024, 160 * 1024
#: The instructions whose weights come together, and a loader's registers that hold no input.
_STEP_LENGTH, _LOADER_OVERHEAD = 6, 64
#: The depth, in tf32 instructions, after which truncated sums move into float32 totals.
_FLUSH_LENGTH = 72
#: The most outputs that one instruction takes, and the most instructions that are unrolled.
MOST_COLUMNS, _LONGEST_CHUNK = 256, 256
#: The output channels that one instruction takes.
SET_CHANNELS = 64


@dataclass(frozen=True)
class Shape:
    """How direct.cl cuts a layer, given the knobs."""

    case: Case
    tile_rows: int
    tile_columns: int
    tiles: int
    tile_n: int
    chunk_pieces: int

    @classmethod
    def of(cls, case: Case, params: Params) -> "Shape":
        return cls(merged(case, params), *(int(params[field.name]) for field in fields(cls)[1:]))

    @cached_property
    def product(self) -> Product:
        return product_of(self.case, {})

    @cached_property
    def units(self) -> Tiles:
        p = self.case.problem
        return Tiles(Tiling(p.rows, self.tile_rows), Tiling(p.columns, self.tile_columns))

    @cached_property
    def halo_rows(self) -> int:
        return ceil_div(self.units.rows.inputs, self.units.rows.stride)

    @cached_property
    def pitch(self) -> int:
        return round_up(ceil_div(self.units.columns.inputs, self.units.columns.stride), 2)

    @cached_property
    def run_pitch(self) -> int:
        """A narrow tile's runs are its rows. A wider one's run on through the halo's margin."""
        return self.pitch if self.tile_columns <= 8 else 8

    @cached_property
    def columns(self) -> int:
        if self.tile_columns <= 8:
            return 8 * self.tile_rows
        return round_up((self.tile_rows - 1) * self.pitch + self.tile_columns, 8)

    @cached_property
    def plane(self) -> int:
        """Padded so that the pieces of one pixel fall into different banks."""
        down, across = (min(each.stride, each.axis.kernel) for each in self.units)
        return round_up(down * across * self.halo_rows * self.pitch, 8) + 8 // self.chunk_pieces % 8

    @cached_property
    def terms(self) -> int:
        return 2 if self.case.precision == "fp32" else 1

    @cached_property
    def piece_channels(self) -> int:
        return piece_channels(self.case)

    @cached_property
    def chunk_channels(self) -> int:
        return self.chunk_pieces * self.piece_channels

    @cached_property
    def chunks(self) -> int:
        return ceil_div(self.case.problem.group_in, self.chunk_channels)

    @cached_property
    def chunk_length(self) -> int:
        """In instructions."""
        return ceil_div(self.case.problem.taps * self.chunk_pieces, 2) * self.terms

    @cached_property
    def flush_chunks(self) -> int:
        if self.terms == 1:
            return self.chunks
        return max(1, 2 * _FLUSH_LENGTH // self.chunk_length)

    @cached_property
    def step_length(self) -> int:
        return even_block(self.chunk_length, _STEP_LENGTH)

    @cached_property
    def chunk_steps(self) -> int:
        return ceil_div(self.chunk_length, self.step_length)

    @cached_property
    def share_steps(self) -> int:
        return self.chunks * self.chunk_steps

    @cached_property
    def step_bytes(self) -> int:
        return self.step_length * self.tile_n * 32

    @cached_property
    def halo_bytes(self) -> int:
        return 16 * self.terms * self.chunk_pieces * self.plane

    @cached_property
    def sets(self) -> int:
        """Of four warps, that multiply."""
        return self.tiles * self.tile_n // SET_CHANNELS

    @cached_property
    def registers(self) -> int:
        return register_limit(4 * self.sets + 4, 1)

    @cached_property
    def load_registers(self) -> int:
        return self.registers - _LOADER_OVERHEAD

    @cached_property
    def panels(self) -> int:
        return self.product.panels(self.tile_n)

    @cached_property
    def shares(self) -> int:
        return self.panels * ceil_div(self.case.problem.batch * self.units.per_image, self.tiles)

    @cached_property
    def work_groups(self) -> int:
        """Where it adds no round, so many that each keeps to one panel."""
        most = min(self.shares, device_of(self.case).compute_units)
        even = most // self.panels * self.panels
        return even if even * ceil_div(self.shares, most) >= self.shares else most

    @cached_property
    def halos(self) -> int:
        room = (LOCAL_BYTES - 3 * self.step_bytes) // (self.tiles * self.halo_bytes)
        return self.tiles * min(room, 2)

    def _steps_within(self, most_bytes: int) -> int:
        """Those whose weights fit beside the halos."""
        return min(LOCAL_BYTES - self.halos * self.halo_bytes, most_bytes) // self.step_bytes

    @cached_property
    def keeps_weights(self) -> bool:
        fit = self.share_steps <= self._steps_within(_KEPT_BYTES)
        return fit and self.work_groups % self.panels == 0

    @cached_property
    def stages(self) -> int:
        if self.keeps_weights:
            return self.share_steps
        return max(3, min(self._steps_within(_STREAM_BYTES), 16))

    @cached_property
    def local_bytes(self) -> int:
        return self.halos * self.halo_bytes + self.stages * self.step_bytes

    @cached_property
    def fits(self) -> bool:
        if self.sets > 4 or self.columns > MOST_COLUMNS or self.chunk_length > _LONGEST_CHUNK:
            return False
        sums = self.columns // 2 * (2 if self.chunks > self.flush_chunks else 1)
        return sums + 32 <= self.registers and self.halos > 0


def plan(case: Case, params: Params) -> Plan:
    shape, p = Shape.of(case, params), case.problem
    product, depth = product_of(case, params), shape.chunks * shape.chunk_channels
    packing = replace(
        product.packing(shape.tile_n, 1), slice_pitch=depth, panel_pitch=p.taps * depth
    )
    known = {
        **product.defines(packing, shape.units),
        "TERMS": TERMS[case.precision].code,
        "LOAD_WORDS": product.load_words,
        "TILE_M": shape.tiles,
        "TILE_K": shape.chunk_channels,
        "SPLIT": 1,
        "SHARES": shape.shares,
        "WORK_GROUPS": shape.work_groups,
        "TAP_STRIDE_H": shape.units.rows.stride,
        "TAP_STRIDE_W": shape.units.columns.stride,
        "HALO_ROWS": shape.halo_rows,
        "PITCH": shape.pitch,
        "RUN_PITCH": shape.run_pitch,
        "PLANE": shape.plane,
        "COLUMNS": shape.columns,
        "CHUNKS": shape.chunks,
        "CHUNK_PIECES": shape.chunk_pieces,
        "FLUSH_CHUNKS": shape.flush_chunks,
        "STEP_LENGTH": shape.step_length,
        "HALOS": shape.halos,
        "STAGES": shape.stages,
        "KEEPS_WEIGHTS": shape.keeps_weights,
        "LOAD_REGISTERS": shape.load_registers,
        "DEPTH_OVERHANGS": False,
        "WRITES_PARTS": False,
    }
    program = Program("mma/direct.cl", known, True, shape.registers)
    steps = packing.panels * shape.share_steps
    buffers = {"packed": packing.buffer, "split": Buffer(steps * shape.step_bytes, "weights")}
    words = steps * shape.step_bytes // 4
    split = each_item(case, "weights", program, "split_weights", words, "packed", "split")
    arguments, size = ("input", "split", "bias", "output"), 128 * (shape.sets + 1)
    launch = Launch("fused", program, "convolve", arguments, (shape.work_groups,), size)
    unit = f"tensor {case.precision}"
    return Plan(buffers, (packing.launch(4, None), split), (launch,), p.flops, unit)
