"""Says what each of a program's saved variables holds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from chamber.checking import phrases
from chamber.checking.saved.account import Account, Listed, Stream
from chamber.checking.saved.clocks import GAP, Clock, unit_of
from chamber.checking.saved.events import ALL, START, STOP
from chamber.controllers.medstate.language.tree import Array
from chamber.controllers.medstate.machine.expressions import changed_by, fixed_index
from chamber.controllers.medstate.machine.memory import SEAL

EMPTY = "stays empty"
TIMER = "each end of a timer"
WORKING, INDEX = "a working value", "a place in an array"


def described(account: Account) -> dict[str, str]:
    """Return the words for each saved variable that the program uses, by its name."""
    program, said = account.program, dict[str, str]()
    named = {each.letter for each in program.variables} | program.sizes.keys()
    for letter in (each for each in program.saved if each in named):
        fixed = dict(_elements(account, letter))
        if letter in account.lists:
            said |= _list(account, account.lists[letter])
        elif letter in program.sizes and (words := _array(account, letter, bool(fixed))):
            said[letter] = words
        said |= fixed
    return said


def occasion(account: Account, stream: Stream) -> str:
    """Return what leads to a stream's writes: "each response on left"."""
    events = account.events
    if not stream.matches:
        parts = [rows for _, rows in stream.rows.groupby(["site", "cause"])]
        if len(parts) == 1:
            cause = stream.rows.cause.iloc[0]
            held = f"each tick of a {events.in_words(cause)}"
            return held if cause[0] == "R" else TIMER
        found = [account.stream("", rows) for rows in parts]
        kinds: dict[object, list[pd.DataFrame]] = {}
        for each in found:
            kinds.setdefault(each.event, []).append(each.rows)
        told = [TIMER] * bool(kinds.pop(None, None))
        told += [occasion(account, account.stream("", pd.concat(r))) for r in kinds.values()]
        return phrases.listed(sorted(told))
    best = stream.matches[0]
    noun = events.in_words(best.event)
    if best.event in (START, STOP):
        return f"the {noun}"
    if best.share >= ALL:
        return f"each {noun}"
    foods = [each for each in stream.matches if each.event in events.feeders]
    if best.event[0] == "R" and foods:
        soon = 2 * (best.lag + foods[0].lag) + 1.5 * events.tick
        earned = events.since(best.event, events.moments[foods[0].event] + 1) <= soon
        if len(best.met) >= ALL * earned.sum():
            return f"each {noun} that brings food"
        return f"some {_plural(noun)} that bring food"
    return f"some {_plural(noun)}"


def _plural(noun: str) -> str:
    if noun.endswith(("entry", "pulse")):
        return f"{noun.replace('entry', 'entrie')}s"
    return noun.replace(" ", "s ", 1)


def _unit(unit: float) -> str:
    named = {1.0: "seconds", 60.0: "minutes"}
    return named.get(unit) or f"units of {phrases.exact_time(unit)}"


def _list(account: Account, listed: Listed) -> dict[str, str]:
    letter, clock, coding = listed.letter, listed.clock, listed.coding
    room = f"room for {account.program.sizes[letter]:,}"
    if not listed.rows.kept.any():
        return {letter: f"{EMPTY}, since what is written to it is lost; {room}"}
    for other in account.lists.values():
        if other.coding.partner == letter:
            return {letter: f"the code of each time in {other.letter}; {room}"}
    said: dict[str, list[str]] = {letter: []}
    if clock and coding.codes is not None:
        gaps = ", each from the last" * (clock.origin == GAP)
        codes = f"codes in {coding.partner}" if coding.partner else f"codes ({coding.layout})"
        said[letter] += [f"times in {_unit(listed.unit)}{gaps}, with {codes}"]
    for each in listed.streams:
        words = _entries(account, each) if each.code is None else occasion(account, each)
        words += ", but none is kept" * (not each.rows.kept.any() and each.is_times)
        said.setdefault(each.name, []).append(words)
    said[letter] = [*(said[letter] or ["records of several fields"]), room]
    return {name: "; ".join(dict.fromkeys(words)) for name, words in said.items()}


def _entries(account: Account, stream: Stream) -> str:
    when = occasion(account, stream)
    if stream.counts:
        return f"counts {when}, in several bins"
    if not stream.clock:
        return f"a value for {when}"
    return _time(account, stream.clock, when)


def _time(account: Account, clock: Clock, when: str) -> str:
    if clock.origin == START:
        return f"the time of {when}, in {_unit(clock.unit)}"
    origin = "entry" if clock.origin == GAP else account.events.in_words(clock.origin)
    return f"the time from the last {origin} to {when}, in {_unit(clock.unit)}"


def _array(account: Account, letter: str, has_elements: bool) -> str:
    """Return the words for an array that was not filled as a list."""
    program = account.program
    for command in program.commands:
        if command.word == "COPYARRAY" and command.arguments[1] == Array(letter):
            return f"a copy of {command.arguments[0][0]}"
        if command.word == "INITCONSTPROBARR" and command.arguments[0] == Array(letter):
            return _values(np.array(account.sessions[0].saved[letter]), "intervals")
    if letter in program.lists:
        return _values(np.array(account.memory.cells[letter]), "fixed values")
    return "" if has_elements else EMPTY


def _values(values: np.ndarray, noun: str) -> str:
    if len(values) <= 8:
        return f"{noun}: {', '.join(f'{each:g}' for each in values)}"
    span = f"from {values.min():g} to {values.max():g}, mean {values.mean():g}"
    return f"{len(values):,} {noun} {span}"


def _elements(account: Account, letter: str) -> Iterator[tuple[str, str]]:
    """Yield the name and words of each element that a command names outright."""
    program, memory = account.program, account.memory
    aliases = {(v.letter, fixed_index(v, memory)): label for label, v in program.aliases.items()}
    targets = [each for command in program.commands for each in changed_by(command)]
    places = {(each.letter, fixed_index(each, memory)) for each in targets} | aliases.keys()
    writes = account.writes[account.writes.letter == letter]
    in_list = set(writes.element[writes.moves])
    for element in sorted(at for each, at in places if each == letter and at is not None):
        saved = [np.atleast_1d(each.saved[letter]) for each in account.sessions]
        rows = writes[writes.element == element]
        if element in in_list or (rows.new == SEAL).any() or any(element >= len(e) for e in saved):
            continue
        words = _element(account, (letter, element), rows, np.array([e[element] for e in saved]))
        label = aliases.get((letter, element))
        yield account.name(letter, element), f'"{label}": {words}' if label else words


def _element(
    account: Account, place: tuple[str, int], rows: pd.DataFrame, finals: np.ndarray
) -> str:
    first = account.memory.cells[place[0]][place[1]]
    last_written = rows.groupby("session").new.last().reindex(range(len(finals)), fill_value=first)
    unseen = not np.array_equal(last_written, finals)
    draws = (each for each in account.program.commands if each.word in ("RANDD", "RANDI"))
    if place in (account.place(each) for draw in draws for each in changed_by(draw)):
        return "drawn at random"
    if not unseen and rows.early.all():
        if len(set(finals)) > 1:
            return "differs from session to session"
        if rows.empty and not finals[0]:
            return "stays 0"
        # A setting that START turns into ticks is told as the operator sees it.
        before = [finals[0], *rows.new[rows.tick < account.sessions[0].trace.start]][-1]
        return f"always {finals[0]:.10g}" + f", set as {before:.10g}" * bool(before != finals[0])
    counter = account.counters.get(place)
    if unseen or not (counter and counter.matches):
        ticks = np.array([each.trace.end - each.trace.start for each in account.sessions])
        seconds = ticks * account.events.tick
        by_time = unseen or all(cause[0] == "T" for cause in set(rows.cause[~rows.early]))
        by_time &= not (rows.new < rows.old)[~rows.early].any()
        if by_time and (unit := unit_of(seconds, finals, slack=10 + 0.01 * seconds.max())):
            return f"the session's time, in {_unit(unit)}"
    if unseen and rows.early.all() and len(finals) > 1 and len(set(finals)) == 1:
        return f"always ends at {finals[0]:.10g}"  # as a default does that is set on every tick
    if counter and not unseen and (counter.matches or place not in account.indexes):
        return f"counts {occasion(account, counter)}"
    return INDEX if place in account.indexes else WORKING
