"""Tensor layouts, and conversion between each of them and NCHW."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

from kbench.arithmetic import ceil_div

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]
else:
    Array = Any

#: Channels in a block of the packed layouts, [N, C/b, H, W, b]. The last block is zero-filled.
PACKED = {"nchw4": 4, "nchw8": 8}
LAYOUTS = ("nchw", "nhwc", *PACKED)
DEFAULT_LAYOUTS = ("nchw", "nhwc")


def shape_in(layout: str, nchw: tuple[int, ...]) -> tuple[int, ...]:
    """The shape in `layout` of a tensor whose NCHW shape is given."""
    n, c, h, w = nchw
    if layout in PACKED:
        return n, ceil_div(c, PACKED[layout]), h, w, PACKED[layout]
    return (n, h, w, c) if layout == "nhwc" else nchw


def from_nchw(x: Array, layout: str) -> Array:
    """A C-contiguous tensor in `layout`."""
    import numpy as np  # late: the command line reads this module's constants at start-up

    if layout in PACKED:
        n, blocks, h, w, size = shape_in(layout, x.shape)
        filled = np.pad(x, ((0, 0), (0, blocks * size - x.shape[1]), (0, 0), (0, 0)))
        return np.ascontiguousarray(np.moveaxis(filled.reshape(n, blocks, size, h, w), 2, -1))
    return np.ascontiguousarray(x.transpose(0, 2, 3, 1) if layout == "nhwc" else x)


def to_nchw(x: Array, layout: str, channels: int) -> Array:
    """The tensor indexed as NCHW, without a packed layout's filling. It may be a view."""
    if layout in PACKED:
        n, _, h, w, _ = x.shape
        return x.transpose(0, 1, 4, 2, 3).reshape(n, -1, h, w)[:, :channels]
    return x.transpose(0, 3, 1, 2) if layout == "nhwc" else x


def filling_is_zero(x: Array, layout: str, channels: int) -> bool:
    """Whether a packed layout's last block has only zeros after the channels."""
    used = channels % PACKED.get(layout, 1)
    return not (used and x[:, -1, :, :, used:].any())


def weights_from_oihw(w: Array, layout: str) -> Array:
    """C-contiguous weights as `layout` takes them: OHWI for `nhwc`, and otherwise OIHW."""
    return from_nchw(w, "nhwc" if layout == "nhwc" else "nchw")


def weights_to_oihw(w: Array, layout: str) -> Array:
    """A view of the weights of `layout`, indexed as OIHW."""
    return w.transpose(0, 3, 1, 2) if layout == "nhwc" else w
