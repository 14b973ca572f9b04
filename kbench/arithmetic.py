"""Small helpers for cutting work into blocks, and for modelling its time."""


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def round_up(a: int, multiple: int) -> int:
    return ceil_div(a, multiple) * multiple


def even_block(total: int, most: int) -> int:
    """The smallest block size that cuts `total` into as few blocks as `most` does."""
    return ceil_div(total, ceil_div(total, max(1, most)))


def largest_divisor(number: int, most: int) -> int:
    return max(d for d in range(1, max(1, min(number, most)) + 1) if number % d == 0)


def soft_max(*times: float) -> float:
    """The time of activities that overlap, but not perfectly: a little over the longest."""
    return float(sum(time**3 for time in times) ** (1 / 3))
