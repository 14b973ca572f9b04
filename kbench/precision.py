"""What each precision stores, and how far from float64 its results may be."""

from typing import NamedTuple


class Precision(NamedTuple):
    dtype: str  #: of the input, weights, bias and output
    item_bytes: int
    rel_error: float  #: the limit on ‖y − ref‖₂ / ‖ref‖₂
    max_error: float  #: the limit on ‖y − ref‖∞ / ‖ref‖∞


PRECISIONS = {
    "fp32": Precision("float32", 4, 1e-5, 1e-4),
    "tf32": Precision("float32", 4, 1e-3, 1e-2),
    "fp16": Precision("float16", 2, 2e-3, 2e-2),
}
