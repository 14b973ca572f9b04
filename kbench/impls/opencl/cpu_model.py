"""A model of the time that the CPU's GEMM-based kernels take, for choosing their default knobs.

Times are in cycles of a core that starts two vector multiplications a cycle. The constants are
fitted to timings on Zen 5; sizes of vectors and caches come from the device.
"""

from typing import NamedTuple

from kbench.arithmetic import ceil_div, round_up, soft_max
from kbench.impls.base import Case
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.cpu_plan import is_lanewise, kernel_for
from kbench.winograd.choice import Tiles

#: Bytes a cycle that one core gets from its own cache, from the shared one, and from memory.
_OWN, _SHARED, _MEMORY = 55, 18, 14


class Cut(NamedTuple):
    register_rows: int
    register_vectors: int
    block_rows: int


def _missing(size: float, cache: float) -> float:
    """The share of so many bytes, read over and over, that a cache does not keep."""
    return max(0, 1 - cache / size)


class Model:
    def __init__(self, kernel: str, case: Case, tiles: Tiles, width: int, depth_block: int) -> None:
        p, device = case.problem, device_of(case)
        self.width, self.threads, self.winograd = width, case.target.threads, tiles.is_winograd
        self.head_start = (self.threads > 1) * (3_000 if device.has_team else 30_000)
        self.units = p.batch * tiles.per_image
        self.groups = 1 if is_lanewise(p, width) else p.groups
        self.channels = p.out_channels // self.groups
        self.slices, self.depth = (tiles.products, p.group_in) if self.winograd else (1, p.depth)
        self.passes = ceil_div(self.depth, depth_block)
        self.segments = p.taps if kernel == "direct" else 0

        pixels = tiles.products if kernel != "direct" else min(p.taps, p.stride_h * p.stride_w)
        copies = case.layout != "nhwc" or kernel == "im2col"
        self.unit_bytes = 4 * pixels * p.in_channels
        self.staging = pixels * ceil_div(p.in_channels, width) * (4.3 * self.winograd + 3 * copies)
        self.finishing = 7 * self.winograd * self.slices * p.out_channels / width
        self.tensor_bytes = 4 * (p.elements - p.depth * p.out_channels)
        # PoCL gives a core's own cache as the local memory. About half of a cache counts.
        self.own_cache = 0.45 * min(max(device.local_bytes, 2**18), 2**21)
        self.shared_cache = 0.55 * max(device.cache_bytes, 2**21)

    def _tile(self, rows: int, vectors: int) -> float:
        """One register tile through the whole depth."""
        limits = rows * vectors / 2, 0.58 * (rows + vectors), 4, 4 * vectors * self.width / _OWN
        step = sum(limit**6 for limit in limits) ** (1 / 6)
        return float(
            self.depth * step + 1.6 * self.passes * rows * vectors + self.segments * rows / 2
        )

    def cycles(self, cut: Cut) -> float:
        tile_m, vectors, block = cut
        threads, panel = self.threads, vectors * self.width
        panels, blocks = self.groups * ceil_div(self.channels, panel), ceil_div(self.units, block)
        whole, rest = divmod(self.units, tile_m)
        tiles = whole * self._tile(tile_m, vectors) + (rest and self._tile(rest, vectors))

        rows = min(block, self.units)
        weights = 4 * panels * panel * self.slices * self.depth
        inputs, sums = rows * self.unit_bytes, 4 * rows * panel * self.slices
        own = _missing(weights / (threads if blocks == 1 else 1) + inputs + sums, self.own_cache)
        shared = _missing(weights + self.tensor_bytes / 2, self.shared_cache)
        streaming = blocks * weights * (own / _SHARED + shared / _MEMORY)
        spilled = _missing(inputs + sums + weights / panels / 2, self.own_cache)
        rereading = blocks * panels * spilled * (0.07 * inputs + 0.27 * sums * self.winograd)

        # Threads that share a block's panels each stage the block.
        shared_blocks = (panels > 1) * (1 if blocks % threads else 0.5) * (threads - 1)
        staged = self.units + rows * shared_blocks
        total = soft_max(panels * self.slices * tiles, streaming) + rereading / _SHARED
        total += staged * self.staging + self.units * self.finishing

        tasks = blocks * panels
        task = total / tasks + 100
        longest = task * rows * blocks / self.units
        # Threads start at different times, which only short tasks even out.
        tail = longest * (0.2 if tasks % threads else 0.06) + min(longest, self.head_start) / 3
        return max(tasks * task / threads, longest) + tail


def rough_direct_cycles(case: Case, width: int) -> float:
    """Whichever kernel and knobs run it. It is good enough to hold against `cpu_planar`."""
    p, lanewise = case.problem, is_lanewise(case.problem, width)
    if lanewise:
        lanes = round_up(p.out_channels, width) * (1.5 if p.group_in * p.group_out == 1 else 2.5)
    elif kernel_for("direct", p, width) == "sliding":
        lanes = 1.5 * p.out_channels
    else:
        lanes = p.groups * round_up(p.group_out, width) * (1.1 if p.group_out > width else 1.5)
    vectors = p.batch * p.height * p.width * ceil_div(p.in_channels, width)
    vectors += p.out_pixels * ceil_div(p.out_channels, width)
    transposing = (9 if lanewise else 6) * max(1, width / 8) ** 2
    moving = vectors * (transposing if case.layout == "nchw" else 1.5)
    return (p.out_pixels * lanes * p.depth / (2 * width) + moving) / case.target.threads
