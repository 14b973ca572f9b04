"""Work on a large tensor, cut into bounded blocks and spread over the cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import TypeVar

from kbench import host

Block = tuple[slice, ...]
Result = TypeVar("Result")


def block_elements() -> int:
    """With more threads, blocks must be larger, or the threads only queue for the GIL."""
    return host.default_threads() << 17


def cut(shape: Sequence[int], most: int) -> list[Block]:
    """Blocks of at most `most` elements (or one) that cover `shape`, last axes kept whole first."""
    axes: list[list[slice]] = []
    for size in reversed(shape):
        step = max(1, min(size, most))
        axes.insert(0, [slice(start, min(size, start + step)) for start in range(0, size, step)])
        most //= size
    return list(product(*axes))


def spread(work: Callable[[Block], Result], blocks: Sequence[Block]) -> list[Result]:
    """Each block's result, in order. numpy releases the GIL, so threads are enough."""
    if len(blocks) == 1:
        return [work(blocks[0])]
    with ThreadPoolExecutor(host.default_threads()) as pool:
        return list(pool.map(work, blocks))
