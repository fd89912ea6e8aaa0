"""The faults in what a program saves."""

from collections.abc import Iterator

import pandas as pd

from chamber.checking.saved.account import Account, Listed, Stream
from chamber.checking.saved.clocks import GAP
from chamber.checking.saved.commands import Site, spelt
from chamber.checking.saved.events import ALL, START, STOP
from chamber.controllers.medstate.language.tree import Body, Remark, Variable, every
from chamber.controllers.medstate.machine.expressions import Places
from chamber.controllers.medstate.machine.memory import SEAL
from chamber.io.formats.medpc.write import printed

FINEST = 0.004
"""Seconds. A time that is printed no further off than this has lost nothing of note."""
TRIAL_CLOCK = 5
"""A clock that goes back so many times in a session is meant to, at each trial."""


def faults(account: Account) -> Iterator[Remark]:
    """Yield each fault, on the line of a command that writes."""
    found = list(_all_faults(account))
    lost = {each.line for each in found if each.name == "list-lost"}
    yield from (each for each in found if each.name == "list-lost" or each.line not in lost)


def _all_faults(account: Account) -> Iterator[Remark]:
    streams = [stream for each in account.lists.values() for stream in each.streams]
    counters = [each for at, each in account.counters.items() if at not in account.indexes]
    for stream in streams + counters:
        yield from _counted_twice(account, stream)
    sizes = account.program.sizes  # a list that is full has a finding of its own
    roomy = [e for k, e in account.lists.items() if e.rows.element.max() < sizes[k] - 1]
    times = [stream for each in roomy for stream in each.streams if each.clock]
    yield from _disagreeing(account, counters, times)
    yield from _never_written(account)
    yield from _sealed_at_once(account)
    for listed in account.lists.values():
        yield from _lost_digits(account, listed)
    if any(each.word in ("FLUSH", "ZEROARRAY") for each in account.program.commands):
        return  # such a program may rightly use its arrays again
    yield from _sealed_over(account)
    for listed in account.lists.values():
        yield from _lost_times(account, listed)
        if listed.clock:
            yield from _out_of_order(account, listed)


def _line(account: Account, rows: pd.DataFrame) -> int:
    """Return the line that wrote most of `rows`."""
    return account.sites[rows.site.mode().iloc[0]].line


def _counted_twice(account: Account, stream: Stream) -> Iterator[Remark]:
    """Find two commands that record one response, or that nearly always record together."""
    if not (stream.counts or stream.is_times):
        return
    rows = stream.rows[~stream.rows.early]
    same = ["at", "cause", "element"] if stream.counts else ["at", "cause"]
    twice = rows[rows.duplicated(same, keep=False)]
    if not (stream.counts or stream.code is not None):  # one record may hold a time in two fields
        twice = twice if _is_plain(rows) else twice[:0]
    by_input = twice[[cause[0] == "R" for cause in twice.cause]] if len(twice) else twice
    if stream.event and (len(by_input) or len(twice) >= max(4, ALL * len(rows))):
        twice = by_input if len(by_input) else twice
        event = twice.cause.iloc[0] if len(by_input) else stream.event
        first, *others = sorted({account.sites[each].line for each in twice.site})
        also = f", here and on line {others[0]}" if others else ""
        text = f"{stream.name} records one {account.events.in_words(event)} twice{also}"
        yield Remark("counted-twice", first, text)


def _is_plain(rows: pd.DataFrame) -> bool:
    """Whether these entries follow one another, and are no fields of longer records."""
    return bool((rows.element.diff() == 1).mean() > 0.7)


def _disagreeing(account: Account, counters: list[Stream], lists: list[Stream]) -> Iterator[Remark]:
    """Find a counter and a list of one event that differ, by events that nothing else records."""
    for event in account.events.moments.keys() - {START, STOP}:
        counted, listed = (
            {each: set(m.met) for each in streams for m in each.matches if m.event == event}
            for streams in (counters, lists)
        )
        in_counters, in_lists = (set().union(*each.values()) for each in (counted, listed))
        for counter, ours in counted.items():
            for stream, theirs in listed.items():
                stray = (ours - in_lists) | (theirs - in_counters)
                is_pair = counter.event == stream.event == event
                is_pair &= {m.event for m in counter.matches} == {m.event for m in stream.matches}
                is_pair &= ours not in listed.values() and theirs not in counted.values()
                is_pair &= len(ours & theirs) >= len(ours | theirs) / 2
                if is_pair and min(len(stray), abs(len(counter.rows) - len(stream.rows))) >= 3:
                    text = (
                        f"{counter.name} and {stream.name} both record each "
                        f"{account.events.in_words(event)}, but over these runs one counted "
                        f"{len(counter.rows):,} and the other listed {len(stream.rows):,}"
                    )
                    yield Remark("counter-disagrees", _line(account, counter.rows), text)


def _never_written(account: Account) -> Iterator[Remark]:
    """Find an array that is sealed as a list would be, and that no command fills."""
    program, sites = account.program, account.sites.values()
    for letter in sorted(set(program.saved) - program.lists.keys()):
        writes = [each for each in sites if each.letter == letter]
        mentions = [each for each in program.variables if each.letter == letter]
        if writes and len(mentions) == len(writes) and all(e.added == SEAL for e in writes):
            yield Remark("list-stays-empty", writes[0].line, f"nothing is ever put in {letter}")


def _sealed_at_once(account: Account) -> Iterator[Remark]:
    """Find an entry that its own statement replaces with the mark of the list's end."""
    sites, place = account.sites, account.program.sites
    for body in every(Body, account.program.state_sets):
        filled: dict[str, tuple[Places, Site]] = {}
        for command in body.commands:
            filled = {k: v for k, v in filled.items() if not v[0].may_change_by((command,))}
            if command.word == "SET" and (site := sites.get(place[id(command)])):
                target = command.arguments[0]
                if site.added == SEAL and (entry := filled.get(spelt(target))):
                    text = f"this entry in {site.letter} is at once replaced by -987.987"
                    yield Remark("list-lost", entry[1].line, text)
                elif not site.is_blank:
                    subscript = Places(list(every(Variable, target))[1:], account.memory)
                    filled[spelt(target)] = subscript, site


def _sealed_over(account: Account) -> Iterator[Remark]:
    """Find the same in a run, where the subscript was meant to move and did not."""
    writes = account.writes
    seals = writes[writes.new == SEAL].groupby(["at", "letter", "element"]).tail(1)
    entries = writes[writes.is_data & writes.sealed_off & ~writes.early]
    lost = entries.merge(seals[["at", "letter", "element"]])
    totals = writes.site.value_counts()
    for site, rows in lost.groupby("site"):
        if len(rows) >= ALL * totals[site] and (rows.session.value_counts() > 1).any():
            name = account.name(rows.letter.iloc[0], rows.element.iloc[0])
            text = f"each entry goes to {name}, where -987.987 then takes its place"
            yield Remark("list-lost", _line(account, rows), text)


def _lost_times(account: Account, listed: Listed) -> Iterator[Remark]:
    timed = [each.rows for each in listed.streams if each.is_times]
    if not timed:
        return
    rows, letter = pd.concat(timed).sort_index(), listed.letter
    beyond, writes = rows[rows.sealed_off], account.writes
    sealed = writes[(writes.letter == letter) & (writes.new == SEAL)]
    if (beyond.groupby("session").element.nunique() > 1).any() and len(beyond) > len(rows) / 10:
        text = f"{len(beyond) / len(rows):.0%} of the times in {letter} lie past its -987.987"
        yield Remark("list-lost", _line(account, beyond), text)
    elif rows.element.min() == 1 and beyond.session.nunique() > sealed.session.nunique() / 2:
        text = f"{letter} is filled from {letter}(1) on, and -987.987 then replaces its last time"
        yield Remark("list-lost", _line(account, beyond), text)
    inside = rows[~rows.sealed_off]
    for _, part in inside.groupby("site"):
        by_session = part.groupby("session").kept
        moves_back = (part.groupby("session").element.diff() < 0).any()
        lost = part[~part.kept]
        none_last = by_session.size().max() >= 3 and by_session.sum().max() <= 1
        if none_last or (moves_back and listed.clock and len(lost) > 2):
            text = f"{len(lost) / len(part):.0%} of these times in {letter} are written over"
            yield Remark("list-overwritten", _line(account, part), text)


def _out_of_order(account: Account, listed: Listed) -> Iterator[Remark]:
    assert listed.clock
    if listed.clock.origin == GAP or not _is_plain(listed.rows):
        return
    rows = listed.rows[listed.rows.kept].sort_values(["session", "element"])
    layout, _, step, _ = listed.coding
    times = rows.new % step if layout == "code+time" else rows.new
    times = times // step * step if layout in ("time.code", "time*code") else times
    steps = times.groupby(rows.session).diff() * listed.clock.unit
    falls = rows[steps < -1]
    timed = pd.concat(each.rows for each in listed.streams if each.is_times).index
    strays = falls[~falls.index.isin(timed)]
    if len(strays) or 0 < falls.session.value_counts().max() < TRIAL_CLOCK:
        row = (strays if len(strays) else falls).iloc[:1]
        name, value = account.name(listed.letter, row.element.iloc[0]), row.new.iloc[0]
        before = rows.new.shift()[row.index[0]]
        text = f"among its times, {name} gets {value:.12g} after {before:.12g}"
        yield Remark("times-out-of-order", _line(account, row), text)


def _lost_digits(account: Account, listed: Listed) -> Iterator[Remark]:
    """Find times, or their codes, that the data file does not print in full."""
    program = account.program
    partners = [each.coding.partner for each in account.lists.values()]
    has_codes = listed.coding.layout == "time.code" or listed.letter in partners
    for stream in listed.streams:
        if has_codes and (stream.code is not None or not stream.rows.source.any()):
            name, least = "codes-lost", 1e-5
        elif stream.clock and stream.clock.unit <= 1:
            name, least = "digits-lost", FINEST / stream.clock.unit
        else:
            continue
        for value in stream.rows.new[stream.rows.kept].nlargest(200):
            text = printed(value, program.width, program.decimals).strip()
            if abs(float(text) - value) >= least:
                form = f"DISKFORMAT {program.width}.{program.decimals}"
                said = f"{form} prints {value:.12g}, in {listed.letter}, as {text}"
                yield Remark(name, _line(account, stream.rows), said)
                return
