"""Exact Cook-Toom matrices for a 1-D correlation: y = output · ((weights · g) ⊙ (input · d))."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import prod
from typing import NamedTuple

Matrix = tuple[tuple[Fraction, ...], ...]

#: The finite interpolation points by the number of products, which includes one at infinity.
#: They minimise `Tiling.amplification` among multiples of 1/8.
#: Opposite points are neighbours, so that the kernels can share their even and odd parts.
POINTS = {
    3: "5/8 -5/8",
    4: "1 -1 0",
    5: "3/8 -3/8 5/4 -5/4",
    6: "5/8 -5/8 3/2 -3/2 0",
    7: "1/4 -1/4 7/8 -7/8 7/4 -7/4",
    8: "1/2 -1/2 1 -1 2 -2 0",
    9: "1/4 -1/4 5/8 -5/8 9/8 -9/8 9/4 -9/4",
    10: "3/8 -3/8 7/8 -7/8 5/4 -5/4 5/2 -5/2 0",
}


class Transforms(NamedTuple):
    input: Matrix  #: products × inputs
    weights: Matrix  #: products × taps
    output: Matrix  #: outputs × products


def product_count(outputs: int, taps: int, stride: int) -> int:
    """The multiplications of `transforms`; the definition needs outputs × taps."""
    return taps + min(stride, taps) * (outputs - 1)


@cache
def transforms(outputs: int, taps: int, stride: int = 1) -> Transforms:
    """F(outputs, taps). With a stride, it is the sum of one unstrided transform for each phase."""
    inputs = (outputs - 1) * stride + taps
    phases = [
        (phase, _unstrided(outputs, len(range(phase, taps, stride))))
        for phase in range(min(stride, taps))
    ]

    def spread(row: Sequence[Fraction], phase: int, length: int) -> tuple[Fraction, ...]:
        placed = dict(zip(range(phase, length, stride), row, strict=True))
        return tuple(placed.get(i, Fraction(0)) for i in range(length))

    return Transforms(
        tuple(spread(row, phase, inputs) for phase, part in phases for row in part.input),
        tuple(spread(row, phase, taps) for phase, part in phases for row in part.weights),
        tuple(sum((part.output[i] for _, part in phases), ()) for i in range(outputs)),
    )


def _unstrided(outputs: int, taps: int) -> Transforms:
    products = outputs + taps - 1
    if 1 in (outputs, taps):  # nothing to save: each product is one of the definition's
        same = tuple(tuple(Fraction(i == j) for j in range(products)) for i in range(products))
        if taps == 1:
            return Transforms(same, ((Fraction(1),),) * products, same)
        return Transforms(same, same, ((Fraction(1),) * products,))

    points = [Fraction(point) for point in POINTS[products].split()]
    others = [[q for q in points if q != p] for p in points]
    scales = [prod(p - q for q in rest) for p, rest in zip(points, others, strict=True)]

    def evaluation(length: int, divisors: Sequence[Fraction | int]) -> Matrix:
        finite = (
            tuple(p**i / divisor for i in range(length))
            for p, divisor in zip(points, divisors, strict=True)
        )
        return *finite, tuple(Fraction(i == length - 1) for i in range(length))

    return Transforms(
        (*((*_polynomial(rest), Fraction(0)) for rest in others), _polynomial(points)),
        evaluation(taps, scales),
        transposed(evaluation(outputs, [1] * len(points))),
    )


def _polynomial(roots: Sequence[Fraction]) -> tuple[Fraction, ...]:
    """The coefficients of ∏(x − root), lowest power first."""
    terms = [Fraction(1)]
    for root in roots:
        raised, kept = [Fraction(0), *terms], [*terms, Fraction(0)]
        terms = [up - root * same for up, same in zip(raised, kept, strict=True)]
    return tuple(terms)


def factor_pairs(matrix: Matrix) -> tuple[Matrix, Matrix]:
    """(pairs, terms) whose product is the matrix, and which together have fewer entries.

    Neighbouring rows that differ only in signs are the sum and the difference of two terms.
    """
    size = len(matrix)
    pairs = [[Fraction(i == j) for j in range(size)] for i in range(size)]
    terms = list(matrix)
    i = 0
    while i + 1 < size:
        both = list(zip(matrix[i], matrix[i + 1], strict=True))
        if all(abs(a) == abs(b) for a, b in both) and matrix[i] != matrix[i + 1]:
            terms[i] = tuple((a + b) / 2 for a, b in both)
            terms[i + 1] = tuple((a - b) / 2 for a, b in both)
            pairs[i][i + 1], pairs[i + 1][i], pairs[i + 1][i + 1] = map(Fraction, (1, 1, -1))
            i += 1
        i += 1
    return tuple(map(tuple, pairs)), tuple(terms)


def transposed(matrix: Matrix) -> Matrix:
    return tuple(zip(*matrix, strict=True))
