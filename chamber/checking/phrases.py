"""Numbers and lists, as a lab would say them."""

from collections.abc import Iterable


def number(value: float) -> str:
    """Write a number to three figures, or whole if it has more."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def about(value: float, error: float) -> str:
    """Write an estimate, with two standard errors if they show in it: "58 ± 4"."""
    if value < 10:
        return f"{value:.2g} ± {2 * error:.1g}" if 2 * error >= 0.1 else f"{value:.2g}"
    return f"{value:,.0f} ± {2 * error:,.0f}" if 2 * error >= 1 else f"{value:,.0f}"


def time(seconds: float) -> str:
    """Write a measured time, rounded."""
    if seconds >= 2.5 * 3600:
        return f"{seconds / 3600:,.1f} h".replace(".0 ", " ")
    return f"{seconds / 60:.0f} min" if seconds >= 300 else f"{number(seconds)} s"


def exact_time(seconds: float) -> str:
    """Write a setting's time, unrounded."""
    for unit, size in ("h", 3600), ("min", 60):
        if seconds >= 2 * size and not seconds % size:
            return f"{seconds / size:g} {unit}"
    return f"{seconds * 1000:g} ms" if 0 < seconds < 0.1 else f"{seconds:g} s"


def counted(count: float, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,.0f} {noun}s"


def listed(items: Iterable[str], joiner: str = "and") -> str:
    *others, last = dict.fromkeys(items)
    return f"{', '.join(others)} {joiner} {last}" if others else last


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
