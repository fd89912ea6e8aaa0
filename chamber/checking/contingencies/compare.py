"""How two sets of contingencies differ, beyond what chance could do."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from chamber.checking import phrases
from chamber.checking.contingencies.contingency import (
    UNCLEAR,
    Contingency,
    Measure,
    heading_of,
    plain,
)
from chamber.checking.contingencies.rules import Rule
from chamber.checking.contingencies.timeline import STRIDE, Timeline, Times
from chamber.checking.findings import SURE

ENOUGH = 10
"""Events. A statement that rests on fewer may come and go with the seed."""
_UNSAID = {"delay": 0.0, "changeover_delay": 0.0, "chance": 1.0, "turns": 1.0}
"""What a measure is, where a statement leaves it out."""
_INCIDENTAL = "highest", "soonest_after_changeover"


class Difference(NamedTuple):
    about: str
    """As for a contingency, or else "setting", "finding" or "study"."""
    stimulus: str
    port: str
    """The key, output or saved variable."""
    aspect: str
    old: str
    new: str
    phase: str = ""

    @property
    def heading(self) -> str:
        return heading_of(self.stimulus, self.port)

    def __str__(self) -> str:
        where = f"In '{self.phase}': {self.heading}" if self.phase else self.heading
        return f"{where}: now {self.new}; before, {self.old}."


def compare(old: Sequence[Contingency], new: Sequence[Contingency]) -> Iterator[Difference]:
    """Yield each statement that the other side contradicts or lacks."""
    yield from _endings(
        *([each for each in side if each.about == "session"] for side in (old, new))
    )
    olds, news = (
        {each.place: each for each in side if each.about not in ("session", "saved")}
        for side in (old, new)
    )
    for place in {**news, **olds}:
        before, now = olds.get(place), news.get(place)
        if before and now:
            texts = _told_from(before, now), _told_from(now, before)
            if contradicts(before, now) and texts[0] != texts[1]:
                yield Difference(*place, *texts)
        elif now and _is_lacking(now, old):
            yield Difference(*place, _instead(now, old), now.text)
        elif before and _is_lacking(before, new) and not _rivals(before, new):
            yield Difference(*place, before.text, _instead(before, new))


def _told_from(found: Contingency, other: Contingency) -> str:
    """Return a statement's words, with the means that differ if the other's words are the same."""
    means = [
        f"mean {name} {phrases.number(each.value)}".replace(" value", "")
        for name, each in found.measures.items()
        if name not in _INCIDENTAL and each.differs_from(other.measures.get(name, each))
    ]
    return found.text + f" ({', '.join(means)})" * bool(means and found.text == other.text)


def _endings(old: list[Contingency], new: list[Contingency]) -> Iterator[Difference]:
    """Yield one difference if a limit has moved, or if one side ends by a rule of its own."""
    olds, news = ({each.kind: each for each in side} for side in (old, new))
    own = [each for each in (*old, *new) if (each.kind in olds) != (each.kind in news)]
    is_other = any(each.count >= 3 for each in own) and UNCLEAR not in olds | news
    if is_other or any(contradicts(olds[kind], news[kind]) for kind in olds.keys() & news.keys()):
        texts = (phrases.listed(each.text for each in side) for side in (old, new))
        yield Difference("session", "", "", "end", *texts)


def contradicts(first: Contingency, second: Contingency) -> bool:
    """Say whether two statements about one place cannot both be true."""
    least = ENOUGH if first.stimulus else 2 - (first.kind == "time")
    if min(first.count, second.count) < least:
        return False
    if first.brings and second.brings and first.brings.isdisjoint(second.brings):
        return True
    if first.kind != second.kind and {first.kind, second.kind}.isdisjoint((UNCLEAR, "varies")):
        return True
    if first.flaw != second.flaw or _resets(first) != _resets(second):
        return True
    for name in (first.measures.keys() | second.measures.keys()).difference(_INCIDENTAL):
        one, other = first.measures.get(name), second.measures.get(name)
        if (
            name in _UNSAID
            and UNCLEAR not in (first.kind, second.kind)
            and first.about != "session"
        ):
            one, other = one or Measure(_UNSAID[name]), other or Measure(_UNSAID[name])
        is_alike = first.kind == second.kind or name != "value" or first.aspect == "length"
        if one and other and is_alike and one.differs_from(other):
            return True
    return False


def _resets(found: Contingency) -> bool:
    return isinstance(found, Rule) and found.resets


def _is_lacking(found: Contingency, others: Sequence[Contingency]) -> bool:
    """Say whether the other side should have shown this too, if it held there."""
    if found.about == "output":
        is_there = any(each.place[:3] == found.place[:3] for each in others)
        return found.count >= {"count": 3, "break": 3 * ENOUGH if is_there else inf}.get(
            found.aspect, inf
        )
    seen = {each.stimulus for each in others}
    if found.aspect == "nothing" and found.stimulus in seen and not _beside(found, others):
        return False  # the key was too seldom tried there
    is_named_otherwise = found.stimulus not in seen and any(
        not set(plain(name)).isdisjoint(plain(found.stimulus)) for name in seen
    )
    return found.count >= ENOUGH and not is_named_otherwise


def _beside(found: Contingency, others: Sequence[Contingency]) -> list[Contingency]:
    """Return what the other side says of the same stimulus and any of the same keys."""
    keys = set(found.port.split(" or "))
    return [e for e in others if e.place[:2] == found.place[:2] and keys & {*e.port.split(" or ")}]


def _rivals(found: Contingency, others: Sequence[Contingency]) -> list[Contingency]:
    """Return what the other side says in place of a key's bringing nothing, or the reverse."""
    own = [each for each in _beside(found, others) if each.count >= ENOUGH]
    return [each for each in own if "nothing" in (each.aspect, found.aspect)]


def _instead(found: Contingency, others: Sequence[Contingency]) -> str:
    if found.about == "output":
        return "never on" if found.aspect == "count" else "not so"
    own = [each.text for each in _beside(found, others)]
    if own:
        return phrases.listed(own)
    is_seen = any(each.stimulus == found.stimulus for each in others)
    return "that does not happen" if is_seen else "that stimulus never comes"


def compare_rates(old: Timeline, new: Timeline, paces: int, rounds: int) -> Iterator[Difference]:
    """Yield each output whose rate differs, in the first `rounds` of `paces` birds each."""

    def by_pace(values: Times) -> Times:
        return np.asarray(values[: rounds * paces].reshape(rounds, paces).sum(axis=0))

    hours = [by_pace(each.ends - each.starts) / 3.6e6 + 1e-9 for each in (old, new)]
    share = hours[1] / (hours[0] + hours[1])
    for name in sorted(old.spells.keys() & new.spells.keys()):
        before, now = (
            by_pace(np.bincount(each.spells[name][:, 0] // STRIDE, minlength=len(each.logs)))
            for each in (old, new)
        )
        both = before + now
        excess, variance = np.sum(now - both * share), np.sum(both * share * (1 - share))
        if abs(excess) > SURE * np.sqrt(variance) + 0.02 * both.sum() + 2 * rounds:
            rates = (
                np.mean(counts / spent) for counts, spent in zip((before, now), hours, strict=True)
            )
            texts = (f"{phrases.number(rate)} times an hour, for the same birds" for rate in rates)
            yield Difference("output", "", name, "rate", *texts)
