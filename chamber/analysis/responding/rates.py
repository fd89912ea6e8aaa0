"""Rates, each over a stated stretch of time."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chamber.analysis import frames
from chamber.analysis.frames import CONDITION, MOST_BINS, By, Mask, Seconds
from chamber.analysis.responding.stimuli import rates_by
from chamber.analysis.responses import accounts_of, with_earners
from chamber.analysis.steady import select
from chamber.analysis.stream import DIGITS, Stream, streams
from chamber.config.errors import InputError
from chamber.core.tape import Floats
from chamber.io.run import Run

Ticks = NDArray[np.int64]


def rates(
    events: pd.DataFrame | Run,
    sessions: pd.DataFrame | None = None,
    start: Seconds = 0.0,
    end: Seconds = np.inf,
    exclude_food: bool = False,
    every_peck: bool = False,
    by: By = (),
) -> pd.DataFrame:
    """Count pecks and rewards on each key in each session, from `start` up to `end`.

    Give a run, or its events and sessions. `seconds` is the part of the window that the session
    lasted, and is NaN if its end is unknown. `exclude_food` takes out the time at the hopper and
    the pecks in it, and needs `reward_end` events. Food that no response earned has no key.

    `by` is "stimulus", "stage", "trial" or a variable, or a list of them. Each value then has the
    time that it was on and every peck made in it, with or without effect. Food is a stimulus and a
    stage of its own. By a variable or trial alone, a key has only the time that it was lit.
    """
    start, end = frames.seconds("start", start), frames.seconds("end", end)
    if not 0 <= start < end:
        raise InputError(f"the window should have 0 <= start < end, not {start} to {end}")
    run = None
    if isinstance(events, Run):
        run = select(events, events.sessions if sessions is None else sessions)
        events, sessions = run.events, run.sessions
    elif sessions is None:
        raise InputError("give run.sessions after run.events, or give the run itself")
    else:
        events = frames.labelled(events, sessions, [])
    if not frames.listed(by):
        events = run.credited_events if run else with_earners(events)
        return rates_as_logged(events, sessions, start, end, exclude_food, every_peck)
    responses, periods = (run.responses, run.periods) if run else accounts_of(events)
    if exclude_food:
        responses, periods = (each[~each["during_food"]] for each in (responses, periods))
    return rates_by(responses, periods, events, sessions, frames.listed(by), (start, end))


def rates_as_logged(
    events: pd.DataFrame,
    sessions: pd.DataFrame,
    start: float = 0.0,
    end: float = np.inf,
    exclude_food: bool = False,
    every_peck: bool = False,
) -> pd.DataFrame:
    """Work out `rates`, with each reward on the key that the log gives it."""
    parts = []
    for stream in streams(frames.labelled(events, sessions, []), "peck", "reward", "reward_end"):
        known = frames.labelled(stream.labels, sessions, ["duration", "pecks", "rewards"])
        seconds = np.clip(known["duration"].to_numpy(float), start, end) - start
        pecks, rewards = stream.pecks(every_peck), stream.of("reward")
        keys = np.arange(-1, len(stream.keys.categories))
        table = frames.repeated(stream.labels, len(keys))
        table["key"] = stream.named(np.tile(keys, len(seconds)))
        table["used"] = _counts(stream, pecks | rewards) > 0
        if exclude_food:
            seconds -= _time_at_hopper(stream, start, end)
            pecks &= ~stream.feeding()
        table["seconds"] = np.repeat(seconds.round(DIGITS), len(keys))
        inside = (stream.time >= start) & (stream.time < end)
        for name, counted in {"pecks": pecks & inside, "rewards": rewards & inside}.items():
            unrecorded = np.repeat(known[name].isna().to_numpy(), len(keys))
            table[name] = pd.Series(_counts(stream, counted)).mask(unrecorded)
        parts.append(table)

    table = pd.concat(parts, ignore_index=True)
    used = table.pop("used").groupby(table["key"], dropna=False).transform("any")
    table = table[used].reset_index(drop=True)
    for name in "pecks", "rewards":
        table[f"{name}_per_min"] = frames.ratio(60 * table[name], table["seconds"])
    return table


def _counts(stream: Stream, counted: Mask) -> NDArray[np.intp]:
    """Count each session's `counted` events: those with no key, and then those on each key."""
    width = len(stream.keys.categories) + 1
    cells = stream.session[counted] * width + stream.key[counted] + 1
    return np.bincount(cells, minlength=len(stream.labels) * width)


def _time_at_hopper(stream: Stream, start: float, end: float) -> Floats:
    began, ended = stream.food()
    clipped = np.clip(stream.time, start, end)
    meals = np.where(ended >= 0, clipped[ended] - clipped[began], np.nan)
    return np.asarray(np.bincount(stream.session[began], meals, len(stream.labels)), float)


def aligned_rates(
    events: pd.DataFrame,
    sessions: pd.DataFrame,
    to: str = "reward",
    key: str | None = None,
    before: Seconds = 10.0,
    after: Seconds = 20.0,
    width: Seconds = 1.0,
    by: By = CONDITION,
) -> pd.DataFrame:
    """Return the rate of pecks around each event `to` (on `key`, if given).

    Every peck counts, with or without effect.

    A bin runs from just after `start` to `end`, so the peck that caused the event falls before it.
    Its `seconds` are summed over the events, and leave out time beyond a session's ends.
    A session with no logged end is taken to stop at its last peck or event `to`.
    """
    edges = _edges(
        *map(frames.seconds, ("before", "after", "width"), (before, after, width), strict=True)
    )
    events = frames.labelled(events, sessions, [])
    logged = frames.labelled(frames.split(events, frames.SESSION)[0], sessions, by)
    labels, groups = frames.groups(logged, by)
    logged = frames.labelled(logged[frames.SESSION].assign(group=groups), sessions, "duration")

    # For each group and edge: the time, and each key's pecks, up to that edge.
    elapsed = np.zeros((len(labels), len(edges)))
    counted: dict[int, Floats] = {}
    for stream in streams(events, "peck", to):
        own = frames.labelled(stream.labels, logged, ["group", "duration"])
        clock, firsts, lasts = _end_to_end(stream, own["duration"].to_numpy(float))
        marked = stream.marks(to, key)
        session, marks = stream.session[marked], clock[marked]
        first, last, group = firsts[session], lasts[session], own["group"].to_numpy()[session]
        pecks = stream.pecks(every_peck=True)
        times = {each: clock[pecks & (stream.key == each)] for each in np.unique(stream.key[pecks])}
        counted |= {each: np.zeros_like(elapsed) for each in times.keys() - counted.keys()}
        for index, edge in enumerate(_ticks(edges)):
            at = np.clip(marks + edge, first - 1, last)
            elapsed[:, index] += np.bincount(group, np.maximum(at, first) - marks, len(labels))
            for each, pecked in times.items():
                so_far = np.searchsorted(pecked, at, side="right")
                counted[each][:, index] += np.bincount(group, so_far, len(labels))

    keys, bins = np.array(sorted(counted), int), len(edges) - 1
    table = frames.repeated(labels, len(keys) * bins)
    table["key"] = stream.named(np.tile(np.repeat(keys, bins), len(labels)))
    table["start"] = np.resize(edges[:-1], len(table))
    table["end"] = np.resize(edges[1:], len(table))
    table["seconds"] = np.tile(np.diff(elapsed), len(keys)).ravel() / 10**DIGITS
    pecks_by_key = np.reshape(
        [np.diff(counted[each]) for each in keys], (len(keys), len(labels), bins)
    )
    table["pecks"] = pecks_by_key.swapaxes(0, 1).ravel().astype(np.int64)
    table["pecks_per_min"] = frames.ratio(60 * table["pecks"], table["seconds"])
    return table


def _end_to_end(stream: Stream, durations: Floats) -> tuple[Ticks, Ticks, Ticks]:
    """Lay the sessions end to end on one clock. Return each row's time, and each session's ends."""
    last_seen = np.zeros(len(durations))
    np.maximum.at(last_seen, stream.session, stream.time)
    lengths = _ticks(np.fmax(durations, last_seen))
    firsts = np.cumsum(lengths + 1) - lengths
    return firsts[stream.session] + _ticks(stream.time), firsts, firsts + lengths


def _edges(before: float, after: float, width: float) -> Floats:
    """Return the edges of bins of equal width, with one edge at the event."""
    if not (before >= 0 and after >= 0 and before + after > 0 and 10**-DIGITS <= width < np.inf):
        raise InputError("before and after are seconds from 0 up, and width is above 0")
    if not (before + after) / width <= MOST_BINS:
        raise InputError(f"that makes more than {MOST_BINS:,} bins; widen them")
    early, late = np.ceil(np.round(np.array([before, after]) / width, DIGITS))
    return np.asarray(np.round(np.arange(-int(early), int(late) + 1) * width, DIGITS), float)


def _ticks(seconds: Floats) -> Ticks:
    """Round seconds to whole microseconds, so that a peck on a bin's edge is exact."""
    return np.asarray(np.rint(seconds * 10**DIGITS), np.int64)
