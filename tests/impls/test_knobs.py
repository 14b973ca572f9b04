"""Which values knobs take."""

import numpy as np
import pytest

from kbench.errors import InputError, Unsupported
from kbench.impls import registry
from kbench.impls.base import Case
from tests.impls.checks import NUMPY, PORTABLE, layer


@pytest.mark.parametrize("name", NUMPY + PORTABLE)
@pytest.mark.parametrize("value", ["abc", -1, 4.0, None, [2]])
def test_a_wrong_value_gives_a_message_that_names_the_knob(target, name, value):
    case = Case(layer(), "nchw", "fp32", target)
    for knob in registry.load(name).knobs:
        with pytest.raises((InputError, Unsupported), match=knob):
            registry.configure(name, case, {knob: value})


def test_a_word_for_a_number_is_bad_input_and_a_number_out_of_range_is_unsupported(target):
    case = Case(layer(), "nchw", "fp32", target)
    with pytest.raises(InputError, match="tile must be from 2 to 8, not abc"):
        registry.configure("numpy.winograd", case, {"tile": "abc"})
    with pytest.raises(Unsupported, match="tile must be from 2 to 8, not 9"):
        registry.configure("numpy.winograd", case, {"tile": 9})


def test_numpy_integers_become_plain_ones(target):
    case = Case(layer(), "nchw", "fp32", target)
    params = registry.configure("numpy.direct", case, {"block_pixels": np.int64(16)})
    assert repr(params["block_pixels"]) == "16"


@pytest.mark.parametrize("name", NUMPY + PORTABLE)
def test_the_defaults_of_a_tall_thin_layer_can_be_pinned(target, name):
    case = Case(layer(2, 2, [10**5, 1], [3, 1], groups=2), "nhwc", "fp32", target)
    params = registry.configure(name, case, {})
    assert registry.configure(name, case, params) == params
