"""A subject's sessions beside those of the bird that was fitted to it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from chamber.analysis import frames
from chamber.analysis.plots.axes import BLUE, INK, PALE, canvas, legend, plain, whole_numbers
from chamber.core.tape import Floats
from chamber.fitting.fitted_bird import FittedBird, Twins
from chamber.fitting.history.history import History
from chamber.fitting.history.rows import KEY
from chamber.fitting.timing.waits import waits_in

WINDOW = 32


def picture(fitted: FittedBird, titration: pd.DataFrame | None, twins: Twins) -> Figure:
    """Draw the subject's choices and pauses beside those of its simulated `twins`.

    For a `titration`, whose table of sessions that is, it draws the adjusting value too.
    """
    real, simulated, key = fitted.history, twins.histories, fitted.history.shown
    figure = Figure((10, 6 if fitted.choices else 3.4))
    figure.suptitle(plain(f"{fitted.subject}, and the {fitted.model.label} fitted to it"))
    layout = {"left": 0.08, "right": 0.98, "hspace": 0.4, "bottom": 0.5 / figure.get_figheight()}
    layout["top"] = 1 - 0.65 / figure.get_figheight()
    axes = figure.subplots(2 if fitted.choices else 1, 2, squeeze=False, gridspec_kw=layout)
    if fitted.choices:
        _track(axes[0, 0], real, key, INK, fitted.subject)
        _track(axes[0, 1], simulated[0], key, BLUE, "One simulated bird")

    if titration is not None and all("mean_adjusting" in t for t in (titration, twins.sessions)):
        own = titration[titration["subject"] == fitted.subject].sort_values("session")
        means = twins.sessions["mean_adjusting"].to_numpy().reshape(len(simulated), -1)
        label, lines = "Mean adjusting value", [own["mean_adjusting"].to_numpy(), *means]
    elif fitted.choices:
        label, lines = f"Share of {key}", [_shares(each, key) for each in (real, *simulated)]
    else:
        label, lines = "Pecks", [each.pecks.astype(float) for each in (real, *simulated)]
    _course(canvas(axes[-1, 0], "Session", label), fitted.subject, *lines)

    if real.has_latencies:
        _pauses(axes[-1, 1], real, simulated)
    else:
        axes[-1, 1].remove()
    return figure


def _chose(history: History, key: str) -> np.ndarray:
    return np.asarray(history.rows[history.free, KEY] == history.bit_of(key))


def _shares(history: History, key: str) -> Floats:
    return frames.ratio(history.per_session(history.free[_chose(history, key)]), history.choices)


def _track(ax: Axes, history: History, key: str, colour: str, title: str) -> None:
    chose = pd.Series(_chose(history, key), dtype=float)
    window = max(WINDOW, len(chose) // 100)
    canvas(ax, "Free choices", f"Share of {key}, in {window:,}").set_ylim(-0.02, 1.02)
    if len(history.choices) <= 50:  # more would be a grey wash
        ax.vlines(np.cumsum(history.choices)[:-1], 0, 1, color=PALE, lw=0.8)
    ax.plot(chose.rolling(window, center=True).mean()[:: 1 + window // 32], color=colour, lw=0.9)
    ax.set_title(plain(title), loc="left", fontsize="medium", y=1)


def _course(ax: Axes, subject: str, real: Floats, *simulated: Floats) -> None:
    days, size = np.arange(len(real)) + 1, 4 if len(real) <= 50 else 0
    ours = ax.plot(days, np.transpose(simulated), "o-", color=BLUE, alpha=0.4, lw=0.8, ms=size / 2)
    theirs = ax.plot(days, real, "o-", color=INK, lw=1.2, ms=size)
    whole_numbers(ax)
    legend(ax, [(theirs[0], subject), (ours[0], f"{len(simulated)} simulated bird(s)")])


def _pauses(ax: Axes, real: History, simulated: list[History]) -> None:
    each = [waits.seconds[waits.pecked] for waits in map(waits_in, (real, *simulated))]
    canvas(ax, "Pause before a peck (s)", "Share that are shorter").set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    shares = np.linspace(0.002, 0.998, 250)
    for seconds, colour in (np.concatenate(each[1:]), BLUE), (each[0], INK):
        if len(seconds):
            ax.plot(np.maximum(np.quantile(seconds, shares), 1e-3), shares, color=colour)
