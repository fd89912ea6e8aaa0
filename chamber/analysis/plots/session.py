"""One session's events against time."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.lines import Line2D

from chamber.analysis import frames
from chamber.analysis.frames import Seconds
from chamber.analysis.plots.axes import GREEN, GREY, INK, canvas, colours, legend, only_one, plain
from chamber.analysis.responses import with_earners
from chamber.analysis.stream import Stream
from chamber.config.errors import InputError

_PIP = [(0, 0), (1, -1)]
_LIGHTS = {"white": "#fdf3c4", "unlit": "#eef1f4", "amber": "#ffbf00"}


def cumulative_record(
    events: pd.DataFrame, ax: Axes | None = None, reset: int = 500, every_peck: bool = False
) -> Axes:
    """Draw one session's cumulative record, with a pen for each key.

    A pen steps up at each peck, and drops back after `reset`. Pips are rewards.
    """
    only_one(events, *frames.SESSION)
    if not reset >= 1:
        raise InputError(f"the pen resets after 1 peck or more, not {reset}")
    stream = Stream(with_earners(events), "peck", "reward")
    pecks, minutes = stream.pecks(every_peck), stream.time / 60
    end = events["time"].to_numpy().max(initial=0) / 60
    keys = np.unique(stream.key[pecks])
    # A free reward has no pen of its own, and is drawn on the one that last moved.
    rewards = np.flatnonzero(stream.of("reward"))
    latest = stream.latest(pecks, rewards)
    last_moved = np.where(latest >= 0, stream.key[latest], [*keys, -1][0])
    pen = np.where(np.isin(stream.key[rewards], keys), stream.key[rewards], last_moved)

    ax = canvas(ax, "Minutes", "Pecks")
    names, entries = stream.named(keys), []
    for key, name in zip(keys, names, strict=True) if len(keys) else [(-1, "no pecks")]:
        own, colour = pecks & (stream.key == key), colours(names).get(name, INK)
        total = np.cumsum(own)
        x, y = minutes[own], (total[own] - 1) % reset + 1
        top = np.flatnonzero(y == reset)
        x, y = np.insert(x, top + 1, x[top]), np.insert(y, top + 1, 0)
        x, y = np.r_[0, x, end], np.r_[0, y, y[-1] if len(y) else 0]
        entries.append((ax.plot(x, y, drawstyle="steps-post", color=colour, lw=0.9)[0], name))
        fed = rewards[pen == key]
        ax.plot(minutes[fed], total[fed] % reset, ls="", marker=_PIP, ms=9, mew=0.8, color=INK)
    highest = min(reset, max(ax.get_ylim()[1], 10))
    ax.set(xlim=(0, 1.01 * end or 1), ylim=(-0.04 * highest, 1.02 * highest))
    legend(ax, entries)
    return ax


def timeline(
    events: pd.DataFrame, ax: Axes | None = None, start: Seconds = 0.0, end: Seconds = 60.0
) -> Axes:
    """Draw one session's lights, pecks and food between two times."""
    start, end = frames.seconds("start", start), frames.seconds("end", end)
    only_one(events, *frames.SESSION)
    if not start < end < np.inf:
        raise InputError(f"the window should have start < end, not {start} to {end}")
    stream = Stream(events, "peck", "light_on", "light_off", "reward", "reward_end", "trial_start")
    time, inside = stream.time, (stream.time >= start) & (stream.time <= end)
    switched = stream.of("light_on", "light_off")
    pecks, effective = stream.of("peck"), stream.pecks()
    ports = [port for port in np.unique(stream.key[switched | pecks]) if port >= 0]
    names = [stream.keys.categories[port] for port in ports]

    ax = canvas(ax, "Seconds", "")
    for row, port in enumerate(ports):
        own = stream.key == port
        on = np.flatnonzero(stream.of("light_on") & own)
        off = np.append(time, events["time"].max())[stream.following(switched & own, on)]
        seen = (off >= start) & (time[on] <= end)
        fills = [_fill(colour) for colour in stream.at(on[seen], "detail")["detail"]]
        spans = list(zip(time[on[seen]], (off - time[on])[seen], strict=True))
        ax.broken_barh(spans, (row - 0.3, 0.6), facecolors=fills, edgecolors=GREY, lw=0.4)
        ax.vlines(time[effective & own & inside], row - 0.42, row + 0.42, color=INK, lw=0.9)
        idle = time[pecks & ~effective & own & inside]
        ax.plot(idle, np.full(len(idle), row), "x", color=GREY, ms=4, mew=0.8)
    began, ended = stream.food()
    ended = np.where(ended >= 0, ended, began)
    seen = (time[ended] >= start) & (time[began] <= end)
    meals = list(zip(time[began[seen]], (time[ended] - time[began])[seen], strict=True))
    ax.broken_barh(meals, (len(ports) - 0.3, 0.6), color=GREEN, lw=1.5)
    trials = time[stream.of("trial_start") & inside]
    ax.plot(trials, np.full(len(trials), -0.65), "v", color=GREY, ms=3, mew=0)
    ax.set_yticks(range(len(ports) + 1), [*map(plain, names), "food"])
    ax.set(xlim=(start, end), ylim=(len(ports) + 0.6, -0.8))
    marks = [
        ("v", GREY, 4, "trial start", stream.of("trial_start")),
        ("|", INK, 9, "peck", effective),
        ("x", GREY, 4, "peck with no effect", pecks & ~effective),
    ]
    entries = [
        (Line2D([], [], ls="", marker=marker, color=colour, ms=size), name)
        for marker, colour, size, name, rows in marks
        if np.any(rows & inside)
    ]
    legend(ax, entries)
    return ax


def _fill(colour: object) -> str | tuple[str, float]:
    if colour in _LIGHTS or not (isinstance(colour, str) and is_color_like(colour)):
        return _LIGHTS.get(str(colour), _LIGHTS["white"])
    return colour, 0.55
