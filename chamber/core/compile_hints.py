"""Marks that tell the compiled engine about our own code. Python ignores them."""

from collections.abc import Callable


def python_only[F: Callable[..., object]](function: F) -> F:
    """Mark a rare path. Compiled code that reaches it gives up, and Python does the work."""
    function.__dict__["python_only"] = True
    return function


def seldom[F: Callable[..., object]](function: F) -> F:
    """Keep this out of line. All else is inlined, which runs fast but is slow to compile."""
    function.__dict__["seldom"] = True
    return function


def one_per_bird[C: type](cls: C) -> C:
    """Mark a class of which a bird has one instance, which can so lie at a fixed place."""
    type.__setattr__(cls, "one_per_bird", True)
    return cls
