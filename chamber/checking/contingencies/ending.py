"""What ends a session."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from chamber.checking import phrases
from chamber.checking.contingencies.contingency import UNCLEAR, Contingency, Measure, spread
from chamber.checking.contingencies.timeline import FOOD, STRIDE, Mask, Timeline, Times, latest
from chamber.core.tape import Floats

TIME, REWARDS, RESPONSES, IDLE = "time", "rewards", "responses", "idle"
_TIMES = {TIME: "{}", IDLE: "{} with no response", "no food": "{} with no food"}
"""The limits that are times, and their wording. The others are counts."""
_LATE = 5
"""Seconds. Sessions that differ by more are not known to end by the clock."""


def endings(timeline: Timeline) -> Iterator[Contingency]:
    """Yield each limit that some sessions ended on reaching, and that none went past."""
    reasons = np.array([log.end_reason for log in timeline.logs])
    reached, ended = progress(timeline), timeline.ended
    for wait, count in (IDLE, RESPONSES), ("no food", REWARDS):  # it may run only from the first
        longest = reached[wait][(reached[count] > 0) | (reasons == wait)].max(initial=0)
        reached[wait] *= reached[wait] <= longest + 2
    left = ended & (reasons != "choices")  # which only the protocol counts
    while left.any():
        limits = {name: _at_limit(name, values, reasons, ended) for name, values in reached.items()}
        scores = {name: np.sum(e & left) * _trust(timeline, name, e) for name, e in limits.items()}
        name = max(scores, key=scores.__getitem__)
        if not scores[name]:
            break
        yield _limit(timeline, name, reached[name][limits[name]], limits[name])
        left &= ~limits[name]
    if left.any():
        seconds = reached[TIME][left]
        span = " to ".join(dict.fromkeys(map(phrases.time, (seconds.min(), seconds.max()))))
        why = (
            ", by a rule that is unclear"
            if reached[RESPONSES][left].any()
            else " if no response ever comes"
        )
        text = f"ends after {span}{why}"
        measures = {"value": Measure(seconds.mean(), seconds.std() + 0.1 * seconds.mean())}
        yield Contingency("session", "", "", UNCLEAR, UNCLEAR, text, int(left.sum()), measures)
    if not ended.any():
        text = f"did not end in {phrases.time(reached[TIME].max())}"
        yield Contingency("session", "", "", "endless", "endless", text, len(reasons))


def progress(timeline: Timeline) -> dict[str, Floats]:
    """Return, for each thing that a session might end by, how far each session got."""
    starts, ends = timeline.starts, timeline.ends

    def counts(times: Times) -> Floats:
        return np.bincount(times // STRIDE, minlength=len(starts)).astype(float)

    def since(times: Times) -> Floats:
        return np.asarray(ends - np.maximum(latest(times, ends, True), starts)) / 1000

    found = {TIME: (ends - starts) / 1000, REWARDS: counts(timeline.food)}
    found |= {RESPONSES: counts(timeline.all_pecks), "trials": counts(timeline.trials)}
    found |= {IDLE: since(timeline.all_pecks), "no food": since(timeline.food)}
    for name, spells in timeline.spells.items():
        if name != FOOD:
            found[f"turns of {name}"] = counts(spells[:, 0])
    return found


def _at_limit(name: str, values: Floats, reasons: NDArray[np.str_], ended: Mask) -> Mask:
    """Mark the sessions that ended at this limit: by their log's word, or because several did."""
    is_told = np.isin(reasons, (TIME, REWARDS, IDLE, "trials", "choices"))
    most = values.max()
    if name == TIME and len(values) > 4 and np.sum(values >= 0.98 * most) == 1:
        most = np.sort(values)[-2]  # a program may wait for one bird to finish
        values = np.where(values > most, 0, values)
    at_most = values >= (min(0.98 * most, most - 2) if name in _TIMES else most - (most > 50))
    at_most &= ended & ~is_told
    return np.asarray((reasons == name) | (at_most & (at_most.sum() >= 2 and most > 2)))


def _trust(timeline: Timeline, name: str, sessions: Mask) -> float:
    """Weigh a limit: the usual ones come first, and a count whose last event ends the session."""
    usual = 1.0 if name in (TIME, REWARDS) else 0.77
    counted: dict[str, Times | None]
    counted = {f"turns of {output}": spells for output, spells in timeline.spells.items()}
    counted |= {REWARDS: timeline.spells.get(FOOD), RESPONSES: timeline.all_pecks[:, None]}
    if (spells := counted.get(name)) is None or not sessions.any():
        return usual
    ends = timeline.ends[sessions]
    if any(np.ptp(ends - latest(edge, ends, True)) <= 1000 for edge in spells.T):
        return usual
    return usual / 2 if name in (REWARDS, RESPONSES) else 0


def _limit(timeline: Timeline, name: str, values: Floats, sessions: Mask) -> Contingency:
    value = values.min()
    said = _TIMES[name].format(_clock(value)) if name in _TIMES else f"{value:,.0f} {name}"
    measures = {"value": Measure(value)}
    if (
        name == TIME
        and np.ptp(values) > _LATE
        and not any(e.end_reason == TIME for e in timeline.logs)
    ):
        said += f" or up to {phrases.number(np.ptp(values))} s later"
    if name == REWARDS:
        ends = timeline.ends[sessions]
        lags = (ends - latest(timeline.food, ends, True)) / 1000
        measures["delay"] = Measure(lags.mean(), lags.std())
        said += f" ({spread(lags)[0]} after the last begins)"
    made = {
        key: np.bincount(e // STRIDE, minlength=len(sessions))[sessions]
        for key, e in timeline.pecks.items()
    }
    if name == RESPONSES and len(made) > 1 and not any(map(np.ptp, made.values())):
        said += f" ({phrases.listed(f'{counts[0]:,} on {key}' for key, counts in made.items())})"
    text = f"ends after {said}"
    return Contingency("session", "", "", name, name, text, int(sessions.sum()), measures)


def _clock(seconds: float) -> str:
    return f"{seconds / 60:.3g} min" if seconds >= 120 else f"{phrases.number(seconds)} s"
