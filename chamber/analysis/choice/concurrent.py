"""Choice in a free operant: where the time goes, and what each reward does to preference."""

import numpy as np
import pandas as pd

from chamber.analysis import frames
from chamber.analysis.choice.matching import matching_fit, matching_ratios
from chamber.analysis.choice.pecks import shown_options
from chamber.analysis.estimates import Z, around, with_intervals
from chamber.analysis.frames import CONDITION, MOST_BINS, SESSION, By, Keys
from chamber.analysis.responding.stimuli import is_lit, period_rows
from chamber.analysis.responses import counts
from chamber.analysis.stream import DIGITS
from chamber.config.errors import InputError
from chamber.io.run import Run


def time_allocation(run: Run) -> pd.DataFrame:
    """Return each session's `seconds` on each option, their share, and the `changeovers` to it.

    An option has the time from a peck on it until a peck on another. With a changeover key, it has
    the time that its stimulus was on. Only time with a choice on offer counts, and so not food or a
    terminal link. `changeovers_per_min` is of all the options together, over that time. As in
    `stay_switch`, a change of key is no changeover if forced pecks came between.
    """
    periods, shown = run.periods, shown_options(run)
    if shown is not None:
        is_open, options = shown.notna().to_numpy(), list(shown.cat.categories)
        moves = periods.assign(choice=shown, period=periods.index, after_forced=False)
        moves = moves[is_open].rename(columns={"start": "time"})
    else:
        moves = _moves(run.responses)
        keys, used = list(moves["choice"].cat.categories), {*moves["choice"].unique()}
        options = [key for key in keys if key in used.union(frames.sides_of(moves) or ())]
        lit = sum(is_lit(periods, keys.index(key)).astype(int) for key in options)
        is_open = (lit > 1) & ~periods["during_food"].to_numpy()
    words = moves["choice"].cat.set_categories(options).array
    labels, session = frames.groups(moves, SESSION)
    changed = (np.diff(words.codes, prepend=-1) != 0) | (np.diff(session, prepend=-1) != 0)
    moves, session, option = moves[changed], session[changed], words.codes[changed]

    # A clock that runs only while a choice is on offer.
    open_for = periods["seconds"].where(is_open, 0.0)
    row = frames.session_rows(periods, labels)
    began = open_for.fillna(0).groupby(row).cumsum() - open_for.fillna(0)
    at = period_rows(moves, periods)
    since = (moves["time"].to_numpy() - periods["start"].to_numpy()[at]) * is_open[at]
    clock = began.to_numpy()[at] + since
    ends = np.bincount(row + 1, open_for, len(labels) + 1)[1:]
    is_last = np.diff(session, append=-1) != 0
    stays = np.where(is_last, ends[session], np.roll(clock, -1)) - clock

    kinds = len(words.categories)
    cells, size = session * kinds + option, len(labels) * kinds
    seconds = np.bincount(cells, stays, size).round(DIGITS)
    is_changeover = ~(np.roll(is_last, 1) | moves["after_forced"].to_numpy())
    changeovers = np.bincount(cells[is_changeover], minlength=size)
    whole, switches = (
        np.repeat(each.reshape(len(labels), kinds).sum(axis=1), kinds)
        for each in (seconds, changeovers)
    )
    return frames.repeated(labels, kinds).assign(
        choice=np.tile(words.categories, len(labels)),
        seconds=seconds,
        share_of_time=frames.ratio(seconds, whole),
        changeovers=changeovers,
        changeovers_per_min=frames.ratio(60 * switches, whole),
    )


def _moves(responses: pd.DataFrame) -> pd.DataFrame:
    """Return each free visit's first peck, and whether it came `after_forced` ones."""
    counted = (counts(responses) & ~responses["during_food"]).to_numpy()
    firsts = counted.copy()
    key, period = responses["key"].cat.codes.to_numpy(), responses["period"].to_numpy()
    key, period = key[counted], period[counted]
    firsts[counted] = (key != np.roll(key, 1)) | (np.diff(period, prepend=np.int32(-1)) != 0)
    moves = responses.loc[firsts, [*SESSION, "time", "key", "period", "forced"]]
    moves["after_forced"] = moves["forced"].shift(fill_value=False)
    return moves[~moves["forced"]].rename(columns={"key": "choice"})


def preference_pulses(
    choices: pd.DataFrame, sessions: pd.DataFrame, pecks: int = 30, by: By = CONDITION
) -> pd.DataFrame:
    """Return preference for the option that was just rewarded, at each of the next `pecks`.

    `log_ratio` is log10 of the pecks on that option (`same`) over those on any `other`, with a 95%
    interval. It is given `after` a reward on each option.
    """
    if not (isinstance(pecks, int | np.integer) and 1 <= pecks <= MOST_BINS):
        raise InputError(f"pecks is a whole number from 1 to {MOST_BINS:,}, not {pecks!r}")
    frames.check_choices(choices)
    table, session = frames.by_session(
        frames.labelled(choices[frames.is_free(choices)], sessions, by)
    )
    words, rows = pd.Categorical(table["choice"]).remove_unused_categories(), np.arange(len(table))
    paid = np.where(frames.rewarded(table) == 1, rows, -1)
    paid = np.maximum.accumulate(np.append(-1, paid))[:-1]  # the last such row before each
    counted = (paid >= 0) & (session[paid] == session) & (rows - paid <= pecks)
    labels, group = frames.groups(table, by)
    kinds, after = len(words.categories), words.codes[paid]
    cells = ((group * kinds + after) * pecks + rows - paid - 1) * 2 + (words.codes != after)
    made = np.bincount(cells[counted], minlength=2 * len(labels) * kinds * pecks).reshape(-1, 2)
    pulses = frames.repeated(labels, kinds * pecks).assign(
        after=np.tile(np.repeat(words.categories, pecks), len(labels)),
        peck=np.tile(np.arange(1, pecks + 1), len(labels) * kinds),
        same=made[:, 0],
        other=made[:, 1],
    )
    same, other = np.where(made > 0, made, np.nan).T
    value, reach = np.log10(same / other), Z * np.sqrt(1 / same + 1 / other) / np.log(10)
    pulses[with_intervals("log_ratio")] = np.transpose(around(value, reach))
    return pulses[pulses["same"] + pulses["other"] > 0].reset_index(drop=True)


def sensitivity_by_reward(
    choices: pd.DataFrame,
    sessions: pd.DataFrame,
    component: str,
    by: By = CONDITION,
    keys: Keys | None = None,
    arranged: str | None = None,
) -> pd.DataFrame:
    """Fit the matching law to the pecks after each successive reward (Davison & Baum, 2000).

    Each trial is one component, of the kind that the column `component` names. Pecks are pooled
    over the trials of a kind, and set against its obtained reward ratio, or the column `arranged`.
    """
    frames.check_choices(choices)
    frames.require(choices, "trial", component)
    keys, by = frames.two_keys(choices, keys), frames.listed(by)
    table = frames.labelled(frames.free_choices(choices, keys), sessions, by).dropna(
        subset=component
    )
    second, paid = (table["choice"] == keys[1]).to_numpy(), frames.rewarded(table)
    trial = frames.groups(table, [*SESSION, "trial"])[1]
    before = pd.Series(paid == 1).groupby(trial).cumsum().to_numpy() - (paid == 1)
    kind = frames.groups(table, [*by, component])[1]
    points, point = frames.groups(
        table.assign(after_rewards=before), [*by, "after_rewards", component]
    )
    kind_of = np.zeros(len(points), np.intp)
    kind_of[point] = kind
    for name, own in zip(keys, (~second, second), strict=True):
        points[f"responses_{name}"] = np.bincount(point, own, len(points))
        points[f"rewards_{name}"] = np.bincount(kind, own * paid)[kind_of]
    ratios = matching_ratios(
        points, *((f"{n}_{keys[0]}", f"{n}_{keys[1]}") for n in ("responses", "rewards"))
    )
    if arranged is not None:
        given = pd.Series(frames.numbers_in(table, arranged, lowest=0)).groupby(point).first()
        ratios["log_reward_ratio"] = np.log10(given.where(given > 0))
    return matching_fit(ratios, [*by, "after_rewards"])
