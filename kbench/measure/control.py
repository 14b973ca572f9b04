"""A fixed piece of work, timed between the rivals, that shows how fast the machine is just then.

Clocks change with heat, and a virtual machine's cores are moved nearer or further apart, which
changes times by tens of percent from one second to the next. The work feels both. With the
control's time in each row, `kbench compare` can tell that from a change in the code.
"""

from functools import cache
from statistics import median
from time import perf_counter

import numpy as np

from kbench.layouts import Array
from kbench.measure.placement import apart, helpers_of
from kbench.measure.sampling import BLOCK_S, REWARM_S, repeat_for

#: Rows, depth and columns of a float32 matrix product. Changing them changes what CSVs mean.
_SHAPE = 512, 128, 256


@cache
def _matrices() -> tuple[Array, Array, Array]:
    rows, depth, columns = _SHAPE
    random = np.random.default_rng(0)
    a, b = (
        random.standard_normal(shape, np.float32) for shape in ((rows, depth), (depth, columns))
    )
    return a, b, np.empty((rows, columns), np.float32)


def _sample_ms() -> float:
    a, b, out = _matrices()
    started = perf_counter()
    np.matmul(a, b, out=out)
    np.negative(out, out=out)  # one core takes over what all have written
    return 1e3 * (perf_counter() - started)


def block_ms() -> float:
    """The median of one short block, on all of BLAS's threads."""
    with apart(helpers_of(lambda: repeat_for(REWARM_S, _sample_ms))):
        return median(repeat_for(BLOCK_S / 2, _sample_ms))
