"""Horner & Staddon's (1987) moving choice proportion, s."""

import operator
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.frames import CONDITION, By, Keys
from chamber.config.errors import InputError
from chamber.core.tape import Floats
from chamber.protocols.protocol import ProtocolLike, protocol as load_protocol

LONGEST_WINDOW = 1_000_000


def moving_proportion(
    trials: pd.DataFrame, window: int = 32, keys: Keys | None = None
) -> pd.DataFrame:
    """Return each free choice, with its `number` in the session and the moving proportion `s`.

    `s` is the second key's share of the `window` choices before this one. It is NaN until the
    session has had that many.
    """
    frames.check_choices(trials)
    _check(window)
    keys = frames.two_keys(trials, keys)
    parts = [_moving(piece, window, keys) for piece in frames.pieces(trials)]
    return pd.concat(parts, ignore_index=True)


def _check(window: int) -> None:
    if not (isinstance(window, int | np.integer) and 1 <= window <= LONGEST_WINDOW):
        limits = f"from 1 to {LONGEST_WINDOW:,}"
        raise InputError(f"the window is a whole number of choices, {limits}, not {window!r}")


def _moving(trials: pd.DataFrame, window: int, keys: Keys) -> pd.DataFrame:
    first, second = frames.freely_chose(trials, keys)
    kept = [name for name in (*frames.SESSION, "trial", "choice", "rewarded") if name in trials]
    choices, sessions = frames.by_session(trials.loc[first | second, kept])
    before, totals = frames.places(sessions), np.cumsum(second[first | second])
    s = np.full(len(choices), np.nan)
    s[window:] = (totals[window - 1 : -1] - np.append(0, totals)[: len(s[window:])]) / window
    return choices.assign(number=before + 1, s=np.where(before >= window, s, np.nan))


def proportion_distribution(
    trials: pd.DataFrame,
    sessions: pd.DataFrame,
    window: int = 32,
    keys: Keys | None = None,
    by: By = CONDITION,
) -> pd.DataFrame:
    """Count the `choices` made at each `s` from 0 to 1, and give their `percent` of the whole."""
    frames.check_choices(trials)
    _check(window)
    keys = frames.two_keys(trials, keys)
    parts = [
        _counts(frames.labelled(_moving(piece, window, keys), sessions, by), window, by)
        for piece in frames.pieces(trials)
    ]
    labels, numbers = frames.groups(pd.concat([part[0] for part in parts]), by)
    counts = np.zeros((len(labels), window + 1), np.int64)
    np.add.at(counts, numbers, np.concatenate([part[1] for part in parts]))
    table = frames.repeated(labels, window + 1)
    table["s"] = np.tile(np.arange(window + 1) / window, len(labels))
    table["choices"] = counts.ravel()
    table["percent"] = 100 * table["choices"] / np.repeat(counts.sum(axis=1), window + 1)
    return table


def _counts(moving: pd.DataFrame, window: int, by: By) -> tuple[pd.DataFrame, np.ndarray]:
    """Return each group's labels, and its count of choices at each s."""
    labels, numbers = frames.groups(moving, by)
    full, bins = moving["s"].notna().to_numpy(), window + 1
    cells = numbers[full] * bins + np.rint(moving["s"].to_numpy()[full] * window).astype(np.intp)
    return labels, np.bincount(cells, minlength=len(labels) * bins).reshape(-1, bins)


def modes(distribution: pd.DataFrame, prominence: float = 0.1) -> pd.DataFrame:
    """Find the peaks of a `proportion_distribution`, exclusive choice included.

    A peak counts if it rises above the dip between it and any taller peak by at least
    `prominence` times the tallest. A flat top is one mode, at its middle.
    """
    frames.require(distribution, "s", "choices", "percent")
    by = [name for name in distribution.columns if name not in ("s", "choices", "percent")]
    labels, groups = frames.split(distribution, by)
    s, percent = distribution["s"].to_numpy(), distribution["percent"].fillna(0).to_numpy()
    found = [
        (group, *peak)
        for group, rows in enumerate(groups)
        for peak in _peaks(s[rows], percent[rows])
        if peak[-1] >= prominence
    ]
    table = pd.DataFrame(found, columns=["group", "s", "percent", "prominence"], dtype=float)
    return labels.iloc[table.pop("group").astype(int)].reset_index(drop=True).join(table)


def _peaks(s: Floats, percent: Floats) -> Iterator[tuple[float, float, float]]:
    """Yield each peak's middle, height and prominence.

    Of two equal peaks, the first counts as the taller.

    Importing `scipy.signal` for this would take as long as all the rest of a short report.
    """
    starts = np.flatnonzero(np.diff(percent, prepend=np.nan))  # of each level stretch
    stops, heights = np.append(starts[1:], len(s)), percent[starts]
    left, right = _dips(heights, operator.lt), _dips(heights[::-1], operator.le)[::-1]
    rises, tallest = heights - np.maximum(left, right), heights.max(initial=0)
    for at in np.flatnonzero(rises > 0):
        yield (s[starts[at]] + s[stops[at] - 1]) / 2, heights[at], rises[at] / tallest


def _dips(heights: Floats, is_lower: Callable[[float, float], bool]) -> list[float]:
    """Return the lowest point between each height and a taller one before it, or 0 if none is."""
    dips: list[float] = []
    taller: list[tuple[float, float]] = []  # those still in sight, each with its own dip
    for height in heights.tolist():
        dip = height
        while taller and is_lower(taller[-1][0], height):
            dip = min(dip, taller.pop()[1])
        dips.append(dip if taller else 0.0)
        taller.append((height, dips[-1]))
    return dips


def implied_w(modes: pd.DataFrame, protocol: ProtocolLike) -> pd.DataFrame:
    """Add `w`, the effect ratio that makes each mode an equilibrium of ratio invariance.

    It is NaN at s = 0, 0.5 and 1, where many do. Outside 0 to 1, no bird of that theory has it.
    """
    from chamber.theory import w_from_mode  # it brings SciPy, which is slow to import

    frames.require(modes, "s")
    loaded = load_protocol(protocol)
    named = "phase" in modes and len(loaded.phases) > 1
    phases = modes["phase"].astype(str) if named else [None] * len(modes)
    w = [w_from_mode(loaded, s, phase) for s, phase in zip(modes["s"], phases, strict=True)]
    return modes.assign(w=np.array(w, float))
