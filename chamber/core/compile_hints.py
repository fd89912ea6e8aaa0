"""Marks that tell the compiled engine about our own code. Python ignores them."""

from collections.abc import Callable
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object])
C = TypeVar("C", bound=type)


def python_only(function: F) -> F:
    """A rare path. Compiled code that reaches it gives up, and the work is done again."""
    function.__dict__["python_only"] = True
    return function


def seldom(function: F) -> F:
    """Keep this out of line. All else is inlined, which runs fast but is slow to compile."""
    function.__dict__["seldom"] = True
    return function


def one_per_bird(cls: C) -> C:
    """A bird's run has one instance of this class, which can therefore lie at a fixed place."""
    type.__setattr__(cls, "one_per_bird", True)
    return cls
