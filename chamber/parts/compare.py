"""Equality of state."""

import numpy as np


def same(a: object, b: object, within: tuple[int, ...] = ()) -> bool:
    """Through any objects, and with NaN equal to itself. A part may point back to its owner."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key], within) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(same(*pair, within) for pair in zip(a, b, strict=True))
    if isinstance(a, float | np.ndarray):
        return np.array_equal(a, b, equal_nan=True)  # type: ignore[arg-type]
    if a is b or id(a) in within:
        return True
    if hasattr(a, "__dict__"):
        return same(vars(a), vars(b), (*within, id(a)))
    return type(a).__eq__ is object.__eq__ or a == b  # a random generator has no equality
