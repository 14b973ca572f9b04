"""The matrices, in exact fractions."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from kbench.winograd.cook_toom import POINTS, factor_pairs, product_count, transforms

FORMS = [
    (outputs, taps, stride)
    for outputs, taps, stride in product(range(1, 9), range(1, 8), (1, 2, 3))
    if outputs + -(-taps // stride) - 1 <= max(POINTS)
]


def exact(matrix):
    assert all(isinstance(entry, Fraction) for row in matrix for entry in row)
    return np.array(matrix, dtype=object)


@pytest.mark.parametrize("stride", [1, 2, 3])
def test_each_output_is_exactly_its_correlation(stride):
    for outputs, taps, _ in (form for form in FORMS if form[2] == stride):
        to_input, to_weights, to_output = map(exact, transforms(outputs, taps, stride))
        assert len(to_input) == product_count(outputs, taps, stride)
        for output, row in enumerate(to_output):
            # The coefficient of each tap times each input.
            found = (to_weights.T * row) @ to_input
            wanted = np.eye(taps, (outputs - 1) * stride + taps, output * stride, dtype=int)
            assert (found == wanted).all(), (outputs, taps, output)


@pytest.mark.parametrize(
    ("form", "products"),
    [
        ((2, 3, 1), 4),
        ((4, 3, 1), 6),
        ((6, 3, 1), 8),
        ((4, 5, 1), 8),
        ((2, 7, 1), 8),
        ((4, 3, 2), 9),
    ],
)
def test_the_number_of_multiplications(form, products):
    assert len(transforms(*form).weights) == products


@pytest.mark.parametrize("form", [(2, 3, 1), (5, 3, 1), (6, 3, 1), (4, 5, 1), (4, 7, 2)])
def test_factors_multiply_back(form):
    for matrix in transforms(*form):
        pairs, terms = map(exact, factor_pairs(matrix))
        assert (pairs @ terms == exact(matrix)).all()
