"""What is wrong with one real session, beside what a phase of its protocol does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from chamber.checking import phrases
from chamber.checking.auditing.outcomes import (
    Sequels,
    few_times,
    food_lengths,
    soonest,
    too_soon,
    unlike_times,
    wrong_chance,
    wrong_food,
)
from chamber.checking.auditing.schedules import (
    FAR,
    WRONG_PROGRAM,
    Fault,
    Sign,
    broken,
    is_fault,
    judged,
    timed,
    under,
    yields,
)
from chamber.checking.contingencies.causes import steps_of
from chamber.checking.contingencies.compare import ENOUGH
from chamber.checking.contingencies.contingency import FEWEST, UNCLEAR, Contingency
from chamber.checking.contingencies.ending import IDLE, REWARDS, TIME, endings, progress
from chamber.checking.contingencies.rules import Rule, named, rules
from chamber.checking.contingencies.schedules import SLACK
from chamber.checking.contingencies.timeline import (
    FOOD,
    Log,
    Shown,
    Timeline,
    among,
    in_common,
    looks_of,
)
from chamber.checking.evidence.phase import Evidence
from chamber.core.events import LIGHT_OFF, PECK
from chamber.core.tape import Floats

DEAD_KEY, CUT_SHORT = "dead-key", "cut-short"
NEGLECT = 300
"""Responses on other keys, after which a key that has had none may be dead."""
SILENCE = 600
"""Seconds with no response, after which the only key may be dead."""
OVERTIME = 120
"""Seconds, beyond a tenth, by which a session may outlast a declared time limit."""
OWN_SESSIONS = 12
"""Of the model's birds, on which each test is tried before it may find a fault."""
OUT_OF_CHARACTER = 8
"""How many times longer than any before it such a stretch must be."""


class Expected:
    """What a phase does, as far as logs like the `real` ones could show it."""

    def __init__(self, evidence: Evidence, real: Sequence[Log]) -> None:
        self.label, self.end = evidence.label, evidence.phase.end
        self._timers = ("FT",) if evidence.titrates else ("FT", "VT")  # choice moves a titration's
        model, self._is_scored = evidence.timeline(), evidence.logs("correct")
        ended = {log.events.ports[key] for log in real for key in _darkened(log)}
        shown = in_common(model.looks, looks_of(real))
        self.shown: Shown = {port: each for port, each in shown.items() if port in ended}
        self.model = evidence.timeline(self.shown)
        self.food_lasts = _usual_food(model)
        self.rules = rules(self.model, apart=False)
        self.endings = list(endings(model))
        self.told_apart = set(self.model.stimuli[steps_of(self.model).names != self.model.stimuli])
        self.waits = _fixed_waits(self.model)
        self.is_blind = _hides_a_wait(model, self.model)
        lengths = {} if evidence.titrates else food_lengths(self.model)
        self.food = {name: few_times(seconds, FEWEST) for name, seconds in lengths.items()}
        self._sequels = None if evidence.titrates else Sequels(self.model)
        self._fed = np.unique(_before_food(self.model))
        self._unclear = {each.place for each in self.rules if each.kind == UNCLEAR}
        self.shortest = min(progress(model)[TIME][model.ended], default=0)
        paying = (e for e in self.rules if isinstance(e, Rule) and e.aspect != "nothing")
        self.paying = [(rule, yields(self.model, rule)) for rule in paying]
        self.soonest = {
            e.place: soonest(self.model, e) for e, _ in self.paying if e.kind == UNCLEAR
        }

    def timeline(self, log: Log) -> Timeline:
        return Timeline([log], self.shown, self.food_lasts, self.model.fixtures)

    def as_known(self, seen: Contingency) -> Contingency:
        """Withdraw a variable schedule's name, where many birds showed that it has none."""
        if seen.place not in self._unclear or seen.kind not in ("VR", "VI"):
            return seen
        text = f"{seen.port} brings {seen.aspect} on a schedule that is unclear"
        return replace(seen, kind=UNCLEAR, text=text, measures={})

    def judge(
        self, timeline: Timeline, measured: list[Contingency]
    ) -> tuple[list[Fault], list[str]]:
        """Return a session's faults, and the gross errors that it is too short to rule out."""
        found: list[Sign] = list(_dead_keys(timeline, [rule for rule, _ in self.paying]))
        for test, signs in self._tests(timeline, measured).items():
            faults, _ = judged(signs)
            if faults and test in self._unfair:
                signs = [f"{problem}, but sound sessions may do that too" for _, problem in faults]
            found += signs
        return judged(found)

    def _tests(self, timeline: Timeline, measured: list[Contingency]) -> dict[object, list[Sign]]:
        """Return what a session shows of each rule, of its waits, of its food and of its length."""
        found: dict[object, list[Sign]] = {}
        for rule, modelled in self.paying:
            own = broken(timeline, rule, modelled, self.is_blind)
            early = too_soon(timeline, rule, self.soonest.get(rule.place, {}))
            tests = _other_delay(rule, measured), early, own, self._unlike(rule, measured)
            found[rule.place] = _first(*tests)
        found["waits"] = _first(self._wrong_timers(timeline), self._wrong_waits(timeline))
        found["food"] = list(self._stray_food(timeline, measured))
        found["sequels"] = list(self._sequels.wrong(timeline)) if self._sequels else []
        found["amounts"] = list(wrong_food(timeline, self.food))
        for each in self.rules:  # a bird that learns can beat a chance that depends on the past
            if (
                "chance" in each.measures
                and each.is_steady
                and each.stimulus not in self.told_apart
            ):
                found["chance", each.place] = list(wrong_chance(each, measured, self._is_scored))
        return found | {"length": list(self._wrong_length(timeline))}

    @cached_property
    def _unfair(self) -> set[object]:
        """The tests that the model's own birds often fail, as when a rule differs by session."""
        logs = [log for log in self.model.logs if PECK in log.events.event][:OWN_SESSIONS]
        failed = Counter[object]()
        for log in logs:
            tests = self._tests(own := self.timeline(log), rules(own, apart=False))
            failed.update(
                test
                for test, signs in tests.items()
                if any(map(is_fault, signs)) and (log.ended or test != "length")
            )
        drawn: set[object] = {rule.place for rule, _ in self.paying if not rule.fit.is_constant}
        return drawn | {test for test, count in failed.items() if count >= len(logs) / 6}

    def _unlike(self, rule: Rule, measured: list[Contingency]) -> Iterator[Fault]:
        """Yield what the session shows by itself, where that is plainly another rule."""
        for seen in measured:
            if seen.place == rule.place and seen.count >= ENOUGH and self._is_other(seen, rule):
                yield WRONG_PROGRAM, f"{seen.text}, where the protocol's {rule.text}"

    def _is_other(self, seen: Contingency, rule: Rule) -> bool:
        kinds, shared = {seen.kind, rule.kind}, seen.measures.keys() & rule.measures.keys()
        if len(kinds) > 1 and UNCLEAR not in kinds and not self.is_blind:
            return kinds != {"VI", "VR"} or seen.count >= 3 * ENOUGH
        if kinds == {"PR"}:
            return any(seen.measures[n] != rule.measures[n] for n in shared & {"first", "value"})
        if kinds in ({"FI"}, {"DRL"}, {"DRH"}) and not self.is_blind:
            value, meant = seen.measures["value"], rule.measures["value"]
            return value.differs_from(meant) and abs(value.value - meant.value) > 2 * SLACK
        return False

    def _wrong_timers(self, timeline: Timeline) -> Iterator[Sign]:
        """Yield each stimulus that only time should end, if it may last far longer or shorter."""
        acting = [each for each in self.rules if each.aspect != "nothing"]
        has_levels = {stimulus for stimulus, _ in self.waits}
        for rule in acting:
            if rule.kind == "VT" and rule.stimulus in has_levels:
                continue  # the animal may decide their mix, as with an ITI and a timeout
            is_alone = sum(each.stimulus == rule.stimulus for each in acting) == 1
            is_plain = rule.kind in self._timers and "turns" not in rule.measures
            if is_alone and is_plain and rule.count >= 3 * ENOUGH and not self.is_blind:
                yield from timed(timeline, rule)

    def _wrong_waits(self, timeline: Timeline) -> Iterator[Fault]:
        """Yield each delay or ITI that mostly takes none of the few times that it should."""
        following, before = np.roll(timeline.stimuli, -1), np.roll(timeline.stimuli, 1)
        resumed = (before == FOOD) & (np.roll(before, 1) == timeline.stimuli)
        is_whole = ~resumed | np.isin(timeline.stimuli, self._fed)  # stray food splits a wait
        for (stimulus, sequel), meant in {} if self.is_blind else self.waits.items():
            rows = (timeline.stimuli == stimulus) & (following == sequel) & is_whole
            if said := unlike_times(timeline.lengths[rows] / 1000, meant, 3):
                yield WRONG_PROGRAM, f"before '{sequel}', '{stimulus}' lasted {said}"

    def _stray_food(self, timeline: Timeline, measured: list[Contingency]) -> Iterator[Sign]:
        """Yield food that the protocol never gives."""
        feeding = [each for each in self.rules if FOOD in each.brings]
        known = {name for each in feeding for name in each.stimulus.split(" or ")} | {FOOD}
        tried = [e for e in self.rules if e.kind == "EXT" or e.count >= 5 * ENOUGH]
        before = _before_food(timeline)
        stray = before[~np.isin(before, list(known))]
        if len(stray) < max(3, 0.2 * len(before)):  # a few tell only where many birds had none
            barren = {each.stimulus for each in tried}.difference(self._fed)
            stray = stray[np.isin(stray, list(barren))]
        if len(stray):
            said = f"food came {phrases.counted(len(stray), 'time')} during {named(stray)}"
            said += ", where the protocol gives none"
            yield (WRONG_PROGRAM, said) if len(stray) > 1 else said
        idle = {each.place[:3] for each in tried} - {each.place[:3] for each in feeding}
        for seen in measured:
            if (
                seen.port
                and seen.place[:3] in idle
                and seen.stimulus not in stray
                and seen.aspect == FOOD
                and seen.count >= ENOUGH // 2
            ):
                said = f"while '{seen.stimulus}', {seen.text}"
                yield WRONG_PROGRAM, f"{said}, where the protocol gives none"

    def _wrong_length(self, timeline: Timeline) -> Iterator[Fault]:
        """Yield a session that reached none of the limits that end one, or went far past one."""
        reached = {name: float(values[0]) for name, values in progress(timeline).items()}
        limits = {each.kind: each.measures["value"].value for each in self.endings if each.measures}
        declared = {TIME: self.end.time, REWARDS: self.end.rewards, IDLE: self.end.idle}
        limits |= {name: value for name, value in declared.items() if value}
        rewards = phrases.counted(reached[REWARDS], "reward")
        lasted = f"{phrases.time(reached[TIME])}, with {rewards}"
        is_late = reached[TIME] > 1.1 * (self.end.time or np.inf) + OVERTIME
        if is_late or any(reached[e] >= FAR * limits.get(e, np.inf) for e in (TIME, REWARDS)):
            yield WRONG_PROGRAM, f"it ran for {lasted}, far past the protocol's end"
        uncounted = [name for name in limits.keys() - declared.keys() if not reached.get(name)]
        if uncounted or self.end.choices:  # the log cannot show that limit, so go by the time
            limits[TIME] = self.shortest / FAR
        if limits and all(reached.get(name, 0) < 0.95 * limit for name, limit in limits.items()):
            yield CUT_SHORT, f"it ended after {lasted}, short of what ends a session"


def _first(*tests: Iterator[Sign]) -> list[Sign]:
    """Return the signs of the first test that shows a fault, or else those of them all."""
    signs: list[Sign] = []
    for own in map(list, tests):
        if any(map(is_fault, own)):
            return own
        signs += own
    return signs


def _other_delay(rule: Rule, measured: list[Contingency]) -> Iterator[Fault]:
    """Yield a key that pays after another unsignalled delay than its rule's."""
    for seen in measured:
        is_alike = seen.place == rule.place and seen.count >= ENOUGH
        if is_alike and isinstance(seen, Rule) and abs(seen.lag - rule.lag) > 1000 * SLACK:
            said = f"{rule.port} paid {seen.lag / 1000:g} s after the response"
            yield WRONG_PROGRAM, f"{said}, and not {rule.lag / 1000:g} s"


def _fixed_waits(model: Timeline) -> dict[tuple[str, str], Floats]:
    """Return the few times that a stimulus takes before another, where time alone decides."""
    steps, found = steps_of(model, apart=False), {}
    kept = steps.is_exit & (model.stimuli != FOOD)
    for pair in sorted(set(zip(model.stimuli[kept], steps.following[kept], strict=True))):
        rows = (model.stimuli == pair[0]) & (steps.following == pair[1])
        if not steps.keys[rows].any():
            found[pair] = few_times(model.lengths[rows] / 1000, ENOUGH)
    return found


def _before_food(timeline: Timeline) -> NDArray[np.str_]:
    return np.asarray(timeline.stimuli[np.roll(timeline.stimuli, -1) == FOOD])


def _darkened(log: Log) -> set[int]:
    return set(log.events.key[log.events.event == LIGHT_OFF].tolist())


def _usual_food(timeline: Timeline) -> int:
    return int(np.median(np.diff(timeline.spells[FOOD]))) if FOOD in timeline.spells else 0


def _hides_a_wait(whole: Timeline, shown: Timeline) -> bool:
    """Say whether some stimulus that takes no responses looks, in the logs, like one that does."""

    def answered(timeline: Timeline) -> float:
        met = set(timeline.stimuli[timeline.step_at(timeline.all_pecks)])
        return float(timeline.lengths[np.isin(timeline.stimuli, list(met))].sum())

    return answered(shown) > 1.02 * answered(whole)


def _dead_keys(timeline: Timeline, paying: list[Rule]) -> Iterator[Fault]:
    """Yield each paying key that had no response, or whose responses stop out of all character."""
    if paying and not len(timeline.all_pecks):
        yield DEAD_KEY, "no response was recorded at all"
        return
    for key in dict.fromkeys(rule.port for rule in paying):
        offered = np.any([under(timeline, e.stimulus) for e in paying if e.port == key], axis=0)
        own = timeline.pecks_on(key)
        others = timeline.all_pecks[~among(timeline.all_pecks, own)]
        others = others[offered[timeline.step_at(others)]]
        *earlier, last = np.bincount(np.searchsorted(own, others), minlength=len(own) + 1)
        since = f"after {phrases.time(own[-1] / 1000)}" if len(own) else "at all"
        if last >= max(NEGLECT, OUT_OF_CHARACTER * max(earlier, default=0)):
            yield DEAD_KEY, f"{key} had no response {since}, while other keys had {last:,}"
        elif len(timeline.pecks) == 1 and len(own) >= NEGLECT and _goes_quiet(timeline, paying):
            yield DEAD_KEY, f"{key} had no response {since}, and no long pause before"


def _goes_quiet(timeline: Timeline, paying: list[Rule]) -> bool:
    *earlier, last = np.diff(timeline.all_pecks, append=timeline.ends[0]) / 1000
    is_meant = any(rule.kind == "PR" for rule in paying)
    return last >= max(SILENCE, OUT_OF_CHARACTER * max(earlier)) and not is_meant
