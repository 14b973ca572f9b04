import numpy as np
import pytest

from kbench import layouts

#: Five channels of one row of two pixels. A value's tens are its channel and its units its pixel.
X = np.array([[[[11, 12]], [[21, 22]], [[31, 32]], [[41, 42]], [[51, 52]]]])


@pytest.mark.parametrize(
    ("layout", "shape", "memory"),
    [
        ("nchw", (1, 5, 1, 2), [11, 12, 21, 22, 31, 32, 41, 42, 51, 52]),
        ("nhwc", (1, 1, 2, 5), [11, 21, 31, 41, 51, 12, 22, 32, 42, 52]),
        ("nchw4", (1, 2, 1, 2, 4), [11, 21, 31, 41, 12, 22, 32, 42, 51, 0, 0, 0, 52, 0, 0, 0]),
        ("nchw8", (1, 1, 1, 2, 8), [11, 21, 31, 41, 51, 0, 0, 0, 12, 22, 32, 42, 52, 0, 0, 0]),
    ],
)
def test_the_order_in_memory(layout, shape, memory):
    arranged = layouts.from_nchw(X, layout)
    assert arranged.shape == layouts.shape_in(layout, X.shape) == shape
    assert arranged.ravel("K").tolist() == memory


@pytest.mark.parametrize("channels", [1, 4, 8, 11])
@pytest.mark.parametrize("layout", layouts.LAYOUTS)
def test_there_and_back(layout, channels):
    x = np.arange(30 * channels).reshape(2, channels, 3, 5)
    assert np.array_equal(layouts.to_nchw(layouts.from_nchw(x, layout), layout, channels), x)
    weights = layouts.weights_from_oihw(x, layout)
    assert weights.shape == ((2, 3, 5, channels) if layout == "nhwc" else x.shape)
    assert np.array_equal(layouts.weights_to_oihw(weights, layout), x)
