"""What the numpy algorithms share: a convolution as lists of array calls over blocks of output.

Arrays here are indexed (image, row, column, channel) whatever their order in memory. numpy follows
the strides, and hands BLAS a transposed operand as it lies, so each algorithm is written once.
"""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import product
from time import perf_counter
from typing import ClassVar, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from kbench.arithmetic import ceil_div, even_block, round_up
from kbench.impls.base import Case, Convolution, Implementation, KnobValue, Params
from kbench.impls.knobs import one_of
from kbench.layouts import LAYOUTS, PACKED, Array, weights_to_oihw
from kbench.target import Target

Step = tuple[str, Callable[[], object]]  #: a stage's name, and one call of it
#: The work that pays for waking a Python thread. It grows with the threads that queue for the GIL.
_FLOPS_TO_WAKE = 2e7
_CLIP = {"relu": np.inf, "relu6": 6.0}


class Box(NamedTuple):
    """A block of output pixels: whole images, whole rows of one image, or part of a row."""

    images: range
    rows: range
    columns: range

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.images), len(self.rows), len(self.columns)

    def of(self, tensor: Array) -> Array:
        return tensor[tuple(slice(span.start, span.stop) for span in self)]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _run_steps(steps: Sequence[Step]) -> None:
    for _, call in steps:
        call()


class Blocked(Convolution):
    """A subclass packs its weights, and gives the steps that compute one box."""

    #: The outputs along each axis that a box is a multiple of.
    granule = (1, 1)

    def __init__(self, case: Case, params: Params, w: Array, bias: Array | None) -> None:
        self.case, self.params, self.problem = case, params, case.problem
        p = self.problem
        self.planar = case.layout == "nchw"  #: whether scratch keeps each channel together
        self.w = weights_to_oihw(w, case.layout).reshape(p.groups, -1, *p.weights_shape[1:])
        self.bias = None if bias is None else bias.astype(np.float32)
        self.x = np.zeros(case.input_shape, case.dtype)
        self.y = np.zeros(case.output_shape, case.dtype)
        self.executed_flops = p.flops
        self._scratch: dict[tuple[object, ...], Array] = {}
        self._lanes: list[list[Step]] = []
        self._pool: ThreadPoolExecutor | None = None

    @abstractmethod
    def steps(self, box: Box) -> Iterator[Step]: ...

    def plan(self) -> Blocked:
        """Allocate the scratch and list the calls, in one lane for each thread."""
        boxes = list(self._boxes(int(self.params["block_pixels"])))
        threads = self.case.target.threads if self.params["threading"] == "blocks" else 1
        lanes = min(threads, len(boxes))
        for lane in range(lanes):
            self._lanes.append([])
            for box in boxes[lane * len(boxes) // lanes : (lane + 1) * len(boxes) // lanes]:
                self._lanes[-1] += self.steps(box)
        if lanes > 1:
            self._pool = ThreadPoolExecutor(lanes - 1)
        self.workspace_bytes = sum(array.nbytes for array in self._scratch.values())
        return self

    def _boxes(self, pixels: int) -> Iterator[Box]:
        p, (high, wide) = self.problem, self.granule
        rows, columns = ceil_div(p.out_height, high), ceil_div(p.out_width, wide)
        granules = pixels // (high * wide)
        extents = p.batch, p.out_height, p.out_width
        sizes = (
            even_block(p.batch, granules // (rows * columns)),
            even_block(rows, granules // columns) * high,
            even_block(columns, granules) * wide,
        )
        spans = (
            [range(start, min(start + size, extent)) for start in range(0, extent, size)]
            for extent, size in zip(extents, sizes, strict=True)
        )
        return (Box(*box) for box in product(*spans))

    def scratch(self, name: str, shape: Sequence[int], order: Sequence[int] = ()) -> Array:
        """The current lane's buffer of this name. `order` lists the axes from slowest in memory."""
        order = order or range(len(shape))
        key = name, len(self._lanes), *shape
        if key not in self._scratch:
            self._scratch[key] = np.empty([shape[axis] for axis in order], np.float32)
        return self._scratch[key].transpose(np.argsort(order))

    def pixel_scratch(self, name: str, shape: Sequence[int]) -> Array:
        return self.scratch(name, shape, (3, 0, 1, 2) if self.planar else ())

    def _indexed(self, tensor: Array) -> Array:
        """The input or output indexed as NHWC, with a packed layout's channels on two axes."""
        return tensor if self.case.layout == "nhwc" else np.moveaxis(tensor, 1, 3)

    @property
    def _is_plain(self) -> bool:
        """Whether the input and output look just like scratch, so that they can stand in for it."""
        return self.case.dtype == "float32" and self.case.layout == (
            "nchw" if self.planar else "nhwc"
        )

    def window(self, box: Box, height: int, width: int) -> tuple[Array, list[Step]]:
        """The padded input from the box's first tap on, and the steps that fill it."""
        p = self.problem
        top = box.rows.start * p.stride_h - p.pad_top
        left = box.columns.start * p.stride_w - p.pad_left
        rows = range(max(top, 0), max(0, min(top + height, p.height)))
        columns = range(max(left, 0), max(0, min(left + width, p.width)))
        source = Box(box.images, rows, columns).of(self._indexed(self.x))
        if self._is_plain and (len(rows), len(columns)) == (height, width):
            return source, []
        channels = round_up(p.in_channels, PACKED.get(self.case.layout, 1))
        window = self.pixel_scratch("window", (len(box.images), height, width, channels))
        down, across = rows.start - top, columns.start - left
        below, right = down + len(rows), across + len(columns)
        borders = window[:, :down], window[:, below:], window[:, :, :across], window[:, :, right:]
        steps: list[Step] = [("pad", partial(edge.fill, 0)) for edge in borders if edge.size]
        inner = window[:, down:below, across:right].reshape(source.shape)
        return window[..., : p.in_channels], [*steps, ("pad", partial(np.copyto, inner, source))]

    def sums(self, box: Box) -> Array:
        """Where a box's sums go: straight into the output if that is a matrix, or else scratch."""
        if self._is_plain and not (self.planar and len(box.images) > 1):
            return box.of(self._indexed(self.y))
        return self.pixel_scratch("sums", (*box.shape, self.problem.out_channels))

    def by_group(self, pixels: Array) -> Array:
        """A view of evenly spaced pixels as one matrix for each group: (group, pixel, channel)."""
        groups = self.problem.groups
        return pixels.reshape(-1, groups, pixels.shape[-1] // groups, copy=False).transpose(1, 0, 2)

    def multiply(self, a: Array, b: Array, out: Array) -> Step:
        """The GEMM core, over any leading axes. At depth 1 there is nothing for BLAS to do."""
        return "gemm", partial(np.multiply if b.shape[-2] == 1 else np.matmul, a, b, out=out)

    def finish(self, box: Box, sums: Array) -> Iterator[Step]:
        """Apply the bias and the activation, and store the box if it is not in place already."""
        if self.bias is not None:
            yield "epilogue", partial(np.add, sums, self.bias, out=sums)
        if self.problem.activation in _CLIP:
            bounds = np.float32(0), np.float32(_CLIP[self.problem.activation])
            yield "epilogue", partial(sums.clip, *bounds, out=sums)
        target = box.of(self._indexed(self.y))
        if self.case.layout in PACKED:
            whole, rest = divmod(self.problem.out_channels, size := PACKED[self.case.layout])
            blocks = sums[..., : whole * size].reshape(*box.shape, whole, size)
            yield "epilogue", partial(np.copyto, target[..., :whole, :], blocks)
            if rest:
                yield "epilogue", partial(target[..., whole, :].fill, 0)
                yield "epilogue", partial(np.copyto, target[..., whole, :rest], sums[..., -rest:])
        elif not np.may_share_memory(sums, self.y):
            yield "epilogue", partial(np.copyto, target, sums)

    def set_input(self, x: Array) -> None:
        np.copyto(self.x, x)

    def run(self) -> None:
        if self._pool is None:
            return _run_steps(self._lanes[0])
        with _blas().limit(limits=1):
            others = [self._pool.submit(_run_steps, lane) for lane in self._lanes[1:]]
            _run_steps(self._lanes[0])
            for other in others:
                other.result()

    def stage_ms(self) -> dict[str, float]:
        """The stages of one lane, run alone."""
        totals: Counter[str] = Counter()
        with _blas().limit(limits=1 if self._pool else None):
            for stage, call in self._lanes[0]:
                started = perf_counter()
                call()
                totals.update({stage: 1e3 * (perf_counter() - started)})
        return dict(totals)

    def output(self) -> Array:
        return self.y.copy()

    def poison(self) -> None:
        for array in (self.y, *self._scratch.values()):
            array.fill(np.nan)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()


class NumpyImplementation(Implementation):
    layouts = LAYOUTS
    precisions = ("fp32", "fp16")
    knobs: ClassVar[Mapping[str, str]] = {
        "block_pixels": "output pixels computed at a time, which bounds the scratch",
        "threading": "blas: BLAS's own threads; blocks: a thread for each share of the blocks",
    }
    convolution: ClassVar[type[Blocked]]

    @abstractmethod
    def defaults(self, case: Case, pinned: Params) -> Params: ...

    def configure(self, case: Case, pinned: Params) -> Params:
        one_of(pinned, "block_pixels", range(1, 2**24))
        one_of(pinned, "threading", ("blas", "blocks"))
        return {**self.defaults(case, pinned), **pinned}

    def candidates(self, case: Case) -> Mapping[str, Sequence[KnobValue]]:
        sizes = [4**power for power in range(3, 9) if 4 ** (power - 1) < case.problem.out_pixels]
        return {"block_pixels": sizes or [64], "threading": ("blas", "blocks")}

    def prepare(self, case: Case, params: Params, w: Array, bias: Array | None) -> Convolution:
        return self.convolution(case, params, w, bias).plan()

    def driver(self, target: Target) -> str:
        libraries = (f"{lib['internal_api']} {lib['version']}" for lib in _blas().info())
        return ", ".join((f"numpy {np.__version__}", *list(libraries)[:1]))


def blocking(case: Case, floats_per_pixel: float, least: int, most: int = 2**14) -> Params:
    """Blocks of pixels whose scratch stays in cache, unless that would starve the GEMM of rows."""
    pixels = max(least, min(int(2**19 / floats_per_pixel), most))
    p, threads = case.problem, case.target.threads
    share = ceil_div(p.batch * p.out_height, threads) * p.out_width
    # BLAS's threads would have to fetch what one core has gathered, and that core their sums.
    if share >= 64 and p.flops > _FLOPS_TO_WAKE * threads**2:
        pixels = min(pixels, share)
    shared_out = p.out_pixels > (threads - 0.5) * pixels
    return {"block_pixels": pixels, "threading": "blocks" if shared_out else "blas"}
