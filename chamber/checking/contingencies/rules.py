"""Under each stimulus: what each response brings, and what time alone does."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from chamber.checking import phrases
from chamber.checking.contingencies.causes import ENTRY, PROMPT, Steps, credit_delayed, steps_of
from chamber.checking.contingencies.contingency import (
    AGREE,
    FEWEST,
    JITTER,
    UNCLEAR,
    Contingency,
    Measure,
    spread,
)
from chamber.checking.contingencies.schedules import Fit, identify, likelihood
from chamber.checking.contingencies.timeline import (
    FOOD,
    OVER,
    STRIDE,
    Mask,
    Timeline,
    Times,
    among,
    merged,
)
from chamber.checking.contingencies.timers import RUNS_ON, Timer, fixed_timer, varying_timer
from chamber.checking.contingencies.tries import FROM_LEAVING, stays
from chamber.checking.contingencies.varying import DECISIVE
from chamber.checking.findings import SURE
from chamber.io.rig.wiring import MAGAZINE

IN_VAIN = 100
"""Responses that must have brought nothing, for that to be called extinction."""
_TO_POOL = 100
"""Rewards. With fewer, two variable schedules may well look like one."""
_VARIES = "a chance that varies"


@dataclass(frozen=True)
class Rule(Contingency):
    """What a key brings, with what `audit` needs to hold another session to it."""

    fit: Fit = Fit()  # noqa: RUF009
    lag: int = 0
    """Milliseconds of unsignalled delay."""
    resets: bool = False
    """Whether each response starts that delay afresh."""


def rules(timeline: Timeline, apart: bool = True) -> list[Contingency]:
    """Return the rules under each stimulus, in the order in which those first come."""
    steps, found = steps_of(timeline, apart), list[Contingency]()
    names = [name for name in dict.fromkeys(steps.names) if name not in (FOOD, OVER)]
    timed = {name: list(_timed(steps, name)) for name in names}  # it also credits delayed outcomes
    for name in names:
        own = [rule for key in timeline.pecks for rule in _of_a_key(steps, name, key, timed[name])]
        found += [*_shared(steps, name, own), *_of_entries(steps, name), *timed[name]]
    return _pooled(steps, found)


def _timed(steps: Steps, name: str) -> Iterator[Contingency]:
    within = steps.names == name
    exits = np.flatnonzero(within & steps.is_exit & (steps.keys == ""))
    resumes = np.roll(steps.names, -2) == name
    is_free_food = (steps.following[exits] == FOOD) & _is_usual(steps, exits, resumes)
    for aspect, rows in ("food", exits[is_free_food]), ("change", exits[~is_free_food]):
        for turn in range(3):
            if not (timer := fixed_timer(steps.timeline, within, steps.ends[rows])):
                break
            if aspect == "change" and _is_only_the_longest(steps, timer, rows):
                break
            yield _of_time(steps, name, aspect, turn, timer, rows[timer.explains])
            rows = rows[~timer.explains]
        credit_delayed(steps, within, rows)
        delayed, rows = rows[steps.keys[rows] != ""], rows[steps.keys[rows] == ""]
        if len(delayed):  # a delay may have begun under the stimulus before
            rows = rows[steps.timeline.lengths[rows] > np.max((steps.ends - steps.pecked)[delayed])]
        if len(rows) >= max(3, 0.03 * len(exits)):
            timer = varying_timer(steps.timeline, within, steps.ends[rows], aspect == "change")
            yield _of_time(steps, name, aspect, turn, timer, rows)


def _is_only_the_longest(steps: Steps, timer: Timer, rows: Times) -> bool:
    """Say whether a fixed time is just the last of several that a stimulus may take."""
    seconds = steps.timeline.lengths[rows] / 1000
    return bool(
        timer.kind != RUNS_ON
        and not timer.key
        and "or" in spread(seconds)[0].split()
        and seconds.max() <= timer.value.value + JITTER
    )


def _is_usual(steps: Steps, exits: Times, resumes: Mask) -> bool:
    """Whether food is an event within this stimulus, and not the end of a delay."""
    fed = exits[steps.following[exits] == FOOD]
    return bool(np.sum(resumes[fed]) > 0.5 * len(fed))


def _of_time(
    steps: Steps, name: str, aspect: str, turn: int, timer: Timer, rows: Times
) -> Contingency:
    what, measures = _sequels(steps, rows)
    text, value = f"{what} comes {timer.text}", timer.value
    if timer.kind not in (UNCLEAR, RUNS_ON) and np.all(steps.following[rows] == FOOD):
        size = phrases.about(*value) if value.error else phrases.number(value.value)
        text += f" ({timer.kind} {size} s)" * (aspect == "food" or not value.error)
    if timer.chance and timer.chance.value < AGREE:
        text += f", with a chance of {timer.chance.value:.2f}"
        measures["turns"] = timer.chance
    aspect = "food" if np.any(steps.following[rows] == FOOD) else "change"
    aspect += f" {turn + 1}" * (turn > 0)
    measures = {"value": value} | measures
    place, brings = (name, timer.key, aspect), frozenset(steps.following[rows].tolist())
    return Contingency("time", *place, timer.kind, text, len(rows), measures, brings=brings)


def _of_a_key(steps: Steps, name: str, key: str, timed: list[Contingency]) -> Iterator[Contingency]:
    within = steps.names == name
    rows = np.flatnonzero(within & (steps.keys == key))
    if not len(rows):
        count = len(steps.timeline.pecks_within(within, key))
        if count >= 20 and not any(each.port == key for each in timed):
            kind = "EXT" if count >= IN_VAIN else UNCLEAR
            text = f"{key} brings nothing ({kind if kind == 'EXT' else f'in {count} responses'})"
            yield Rule("response", name, key, "nothing", kind, text, count // 20)
        return
    fed = steps.following[rows] == FOOD
    whole = _rule(steps, within, name, key, rows)
    if fed.all() or not fed.any() or whole.kind in ("FR", "FI", "DRL", "DRH", "PR"):
        yield whole
        return
    parts = [_rule(steps, within, name, key, each) for each in (rows[fed], rows[~fed])]
    goes_on = np.roll(steps.names, -2)[rows[fed]] == name
    yield from parts if whole.kind == UNCLEAR or goes_on.mean() > 0.5 else [whole]


def _of_entries(steps: Steps, name: str) -> Iterator[Contingency]:
    timeline, within = steps.timeline, steps.names == name
    if len(rows := np.flatnonzero(within & (steps.keys == ENTRY))):
        made = int(within[timeline.step_at(timeline.entries)].sum())
        what, measures = _sequels(steps, rows)
        kind, text = "FR", f"{ENTRY} brings {what}"
        if len(rows) < AGREE * made:
            kind, text = UNCLEAR, f"{text} by a rule that is unclear ({len(rows):,} in {made:,})"
        measures |= {"value": Measure(1)} if kind == "FR" else {}
        place = name, MAGAZINE, FOOD
        yield Contingency(
            "response", *place, kind, text, len(rows), measures, brings=frozenset([FOOD])
        )


def _shared(steps: Steps, name: str, found: list[Contingency]) -> list[Contingency]:
    """Put one rule in the place of several keys' rules, if they work one schedule between them."""
    own = [each for each in found if each.brings and each.kind in ("VR", "VI", UNCLEAR)]
    keys = [each.port for each in own]
    if not 1 < len(keys) == len(set(keys)) or len({each.brings for each in own}) > 1:
        return found
    timeline, within = steps.timeline, steps.names == name
    rows = np.flatnonzero(within & np.isin(steps.keys, keys))
    rows = rows[np.isin(steps.following[rows], list(own[0].brings))]
    rule = _rule(steps, within, name, " or ".join(keys), rows)
    if rule.kind in ("VR", "VI"):
        # A changeover delay spoils the fit of separate schedules, but then no switch ever pays.
        won = {key: steps.pecked[rows[steps.keys[rows] == key]] for key in keys}
        if all(stays(timeline, within, key, won[key])[""].all() for key in keys):
            return found
        together, *apart = (
            likelihood(timeline, within, key, merged(steps.pecked[rows]))
            for key in (rule.port, *keys)
        )
        if together < sum(apart) + DECISIVE:
            return found
    return found if rule.kind == UNCLEAR else [rule, *(e for e in found if e not in own)]


def _rule(steps: Steps, within: Mask, name: str, key: str, rows: Times) -> Rule:
    timeline, lags = steps.timeline, steps.ends[rows] - steps.pecked[rows]
    lag = int(np.median(lags)) if np.median(lags) > PROMPT[-1] else 0
    won = merged(steps.pecked[rows])
    resetting = _resetting(timeline.pecks_within(within, key), won, lag) if lag else None
    fit = resetting or identify(timeline, within, key, won, lag)
    what, measures = _sequels(steps, rows)
    fed = steps.following[rows] == FOOD
    later, more = (
        ("", {}) if fed.all() or not _later_food(steps, rows[~fed])[0] else _later_food(steps, rows)
    )
    if later:
        what, measures = named(steps.following[rows]), more
    if lag:
        words, measures["delay"] = spread(lags / 1000)
        what += f" after an unsignalled delay of {words}"
        what += ", which each response resets," * bool(resetting)
    text = f"{key} brings {what} on {fit.text}"
    if fit.kind == UNCLEAR:
        count = len(timeline.pecks_within(within, key))
        text = f"{key} brings {what} on a schedule that is unclear"
        text += f" ({len(rows):,} in {count:,} responses){f', with {fit.text}' * bool(fit.text)}"
    aspect, text = FOOD if fed.any() else "change", text + later
    measures = fit.measures | measures
    if np.isfinite(soonest := stays(timeline, within, key, steps.pecked[rows])[FROM_LEAVING].min()):
        measures["soonest_after_changeover"] = Measure(soonest)
    found = Rule(
        "response", name, key, aspect, fit.kind, text, len(rows), measures, fit=fit, lag=lag
    )
    brings, is_steady = frozenset(steps.following[rows].tolist()), _VARIES not in text
    found = replace(found, resets=bool(resetting))
    return replace(found, flaw=fit.flaw, moment=fit.moment, brings=brings, is_steady=is_steady)


def _resetting(pecks: Times, won: Times, lag: int) -> Fit | None:
    """Return the schedule, if no response ever falls in its delay though most are that close."""
    quiet = pecks[np.diff(pecks, append=pecks[-1:] + lag) >= lag]
    if len(won) < FEWEST or len(quiet) > len(pecks) / 2 or among(won, quiet).mean() < 0.99:
        return None
    is_each = len(won) >= AGREE * (len(quiet) - len(set(quiet // STRIDE)))  # bar a session's last
    return Fit("FR", "FR 1", {"value": Measure(1)}) if is_each else Fit()


def _sequels(steps: Steps, rows: Times) -> tuple[str, dict[str, Measure]]:
    """Return words for what followed these steps, and the amount and chance of any food."""
    following = steps.following[rows]
    if not (fed := following == FOOD).any():
        return named(following), {}
    food, measures = _food(steps, rows[fed] + 1)
    if fed.all():
        return food, measures
    chance, measures["chance"] = _chance(steps, rows, fed)
    return f"{food} {chance}, or else {named(following[~fed])},", measures


def named(stimuli: NDArray[np.str_]) -> str:
    names = [name if name == FOOD else f"'{name}'" for name in sorted(set(stimuli))]
    return phrases.listed(names, "or") if len(names) <= 4 else f"one of {len(names)} stimuli"


def _food(steps: Steps, rows: Times) -> tuple[str, dict[str, Measure]]:
    """Return the size of the food at these steps. The session's end may cut some short."""
    timeline = steps.timeline
    rows = rows[steps.following[rows] != OVER] if np.any(steps.following[rows] != OVER) else rows
    at = np.minimum(np.searchsorted(timeline.food, timeline.changes[rows]), len(timeline.food) - 1)
    amounts, seconds = timeline.amounts[at], np.diff(timeline.spells[FOOD][at]).ravel() / 1000
    if np.isnan(amounts).any() or np.allclose(amounts, seconds, atol=0.1):
        words, amount = spread(seconds)
        return (f"food ({words})", {"amount": amount}) if amount.value else (FOOD, {})
    words, amount = spread(amounts, "")
    return f"food (amount {words})", {"amount": amount}


def _chance(steps: Steps, rows: Times, fed: Mask) -> tuple[str, Measure]:
    """Return the share of outcomes with food, in words that say whether it is steady."""
    share, count = float(fed.mean()), len(fed)
    variance = share * (1 - share)
    blocks = fed[: count // 8 * 8].reshape(-1, 8).mean(axis=1)
    excess = np.sum((blocks - share) ** 2) * 8 / variance - len(blocks)
    repeats = np.diff(rows, prepend=-100) <= np.min(np.diff(rows), initial=100) + 1
    apart = abs(fed[repeats].sum() - share * repeats.sum())
    varies = excess > SURE * np.sqrt(2 * len(blocks)) or apart > SURE * np.sqrt(
        variance * repeats.sum() * (1 - repeats.mean()) + 1
    )
    error = float(np.sqrt(variance / count * (1 + 7 * varies)))
    if varies:
        return f"with {_VARIES} (mean {share:.2g})", Measure(share, error)
    return f"with a chance of {share:.2g}" + f" ± {2 * error:.1g}" * (error > 0.005), Measure(
        share, error
    )


def _later_food(steps: Steps, rows: Times) -> tuple[str, dict[str, Measure]]:
    """Return the food that follows some changes with no further response: a signalled delay."""
    stimuli = steps.timeline.stimuli
    working = np.isin(steps.names, np.unique(steps.names[steps.keys != ""]))
    stops = np.flatnonzero(working | (stimuli == FOOD) | (stimuli == OVER))
    reached = stops[np.searchsorted(stops, rows, "right")]
    rows, reached = rows[stimuli[reached] != OVER], reached[stimuli[reached] != OVER]
    if (fed := stimuli[reached] == FOOD).sum() < min(FEWEST, max(1, len(rows))):
        return "", {}
    food, measures = _food(steps, reached[fed])
    delays = steps.timeline.changes[reached[fed]] - steps.pecked[rows[fed]]
    words, measures["delay"] = spread(delays / 1000)
    text = f"; {food} follows after a delay of {words}"
    if not fed.all():
        chance, measures["chance"] = _chance(steps, rows, fed)
        text += f", {chance}"
    return text, measures


def _pooled(steps: Steps, found: list[Contingency]) -> list[Contingency]:
    """Try a key's unclear rules as one, in case its schedule runs on whatever the stimulus."""
    for key in steps.timeline.pecks:
        own = [
            each
            for each in found
            if (each.about, each.port, each.aspect) == ("response", key, "food")
        ]
        if len(own) > 1 and any(each.kind == UNCLEAR for each in own):
            names = [each.stimulus for each in own]
            within = np.isin(steps.names, names)
            rows = np.flatnonzero(within & (steps.keys == key) & (steps.following == FOOD))
            rule = _rule(steps, within, " or ".join(sorted(names)), key, rows)
            if rule.kind != UNCLEAR and (rule.kind[0] != "V" or rule.count >= _TO_POOL):
                found = [rule if each is own[0] else each for each in found if each not in own[1:]]
    return found
