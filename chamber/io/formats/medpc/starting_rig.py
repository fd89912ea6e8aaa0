"""Drafts a rig file for Med-PC data, from the programs that wrote them or else from a guess."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from chamber.config.errors import InputError
from chamber.config.progress import progress
from chamber.config.toml import as_toml
from chamber.io.formats.medpc import SavedSession
from chamber.io.formats.medpc.guess import (
    UNITS,
    codes_in,
    data_of,
    fits,
    guess_layout,
    recordings,
    unit_by_clock,
)
from chamber.io.formats.medpc.layouts import legend_of
from chamber.io.rig.file import Data, named_by

_SETTINGS = (
    *("layout", "array", "code_array", "code_step", "skip", "times"),
    *("duration_variable", "same_reward"),
)
_MOST_NAMED = 4
"""Programs."""
_FULL = 0.7
"""The share of a file's clock that its events must fill, for a unit to be taken from it."""


@dataclass
class Draft:
    """One section of a rig file."""

    data: Data
    origin: str
    units: Sequence[float] = UNITS
    """Those that are possible. If the program was run, the likeliest is in `data`."""
    notes: dict[str, str] = field(default_factory=dict)
    """A comment for each code."""


Learner = Callable[[Path], Draft]
"""Runs a program to see what it saves. Its fault is an InputError."""


def starting_rig(
    sessions: Sequence[SavedSession], programs: Sequence[Path] = (), learn: Learner | None = None
) -> str:
    """Return the text of a rig file. Programs that keep their events alike share a section."""
    by_name = defaultdict[str, list[SavedSession]](list)
    for session in sessions:
        by_name[session.header.get("MSN", "")].append(session)
    usual = Draft(guess_layout(sessions), "The layout is a guess: check it against the program.")
    lines, groups = [], list[tuple[Draft, list[str]]]()
    if not any(each.suffix.lower() == ".mpc" for each in programs):
        lines.append("# With each program's .MPC file beside the data, the codes are filled in.")
    with progress("Drafting a rig file", len(by_name)) as advance:
        for name, own in sorted(by_name.items()):
            draft = replace(usual, data=_guess(own, usual.data))
            try:
                if learn and (program := _program_of(name, programs, len(by_name))):
                    draft = _learnt(program, learn, own)
            except InputError as error:
                lines.append(f"# Nothing was learnt from {' '.join(str(error).split())}")
            _join(groups, draft, name)
            advance(1)
    for draft, names in groups:
        table = f"data.programs.{as_toml(_pattern(names, by_name))}" if groups[1:] else "data"
        own = [session for name in names for session in by_name[name]]
        more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
        named = ", ".join(map(repr, names[:_MOST_NAMED])) + more
        lines += ["", f"# {len(own):,} session(s) of {named}", *_section(table, draft, own)]
    return "\n".join(lines).strip() + "\n"


def _join(groups: list[tuple[Draft, list[str]]], draft: Draft, name: str) -> None:
    """Add a program to the first group of programs that it agrees with, or begin another."""
    codes = draft.data.codes
    for place, (other, names) in enumerate(groups):
        theirs = other.data.codes
        alike = (other.origin, replace(other.data, codes=codes)) == (draft.origin, draft.data)
        shared = codes | theirs if draft.data.layout == "array-per-event" else codes.keys() & theirs
        if alike and all(codes.get(code) == theirs.get(code) for code in shared):
            data, notes = replace(other.data, codes=codes | theirs), draft.notes | other.notes
            groups[place] = replace(other, data=data, notes=notes), [*names, name]
            return
    groups.append((draft, [name]))


def _pattern(names: list[str], every: Collection[str]) -> str:
    """Return a section's name that fits just these programs."""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    start = "".join(letters[0] for letters in shared) + "*"
    is_enough = sum(named_by(name, start) for name in every) == len(names)
    return start if len(names) > 2 and is_enough else " | ".join(names)


def _guess(sessions: Sequence[SavedSession], usual: Data) -> Data:
    """Return the lab's usual layout if it reads a program's sessions, and otherwise their own."""
    if usual.array and fits(sessions, usual):
        return usual
    own = guess_layout(sessions)
    has_some = any(fits(sessions, data_of(letter, usual)) for letter in usual.codes)
    return usual if has_some and not own.array else own


def _program_of(name: str, programs: Sequence[Path], count: int) -> Path | None:
    """Return the program of that name or, if the data have one program, the only one there is."""
    named = (each for each in programs if _is_named(each, name))
    sources = [each for each in programs if each.suffix.lower() == ".mpc"]
    return next(named, sources[0] if len(sources) == count == 1 else None)


def _learnt(program: Path, learn: Learner, sessions: Sequence[SavedSession]) -> Draft:
    draft = learn(program)
    if not fits(sessions, draft.data):
        raise InputError(
            f"{program}: does not save what these sessions hold: is it another version?"
        )
    if _is_named(program, sessions[0].header.get("MSN", "")):
        return draft
    doubt = f"The program was {as_toml(program.name)}, which is NOT named as the sessions' MSN is."
    return replace(draft, origin=f"{draft.origin} {doubt}")


def _is_named(program: Path, name: str) -> bool:
    return name.casefold() in (program.stem.casefold(), program.name.casefold())


def _section(table: str, draft: Draft, sessions: Sequence[SavedSession]) -> Iterator[str]:
    data = replace(draft.data, unit=1, duration_variable=None)
    if data.layout == "array-per-event":  # a program need not have every array
        found = [each for k in data.codes for each in recordings(sessions, data_of(k, data))]
    else:
        found = recordings(sessions, data)
    yield from (f"# {draft.origin}", f"[{table}]")
    for name in _SETTINGS:
        if (value := getattr(draft.data, name)) != getattr(Data(), name):
            yield f"{name} = {as_toml(value)}"
    yield _unit_line(draft, unit_by_clock(found, draft.units))
    yield from ("", f"[{table}.codes]")
    yield '# such as "peck left", "reward left", "light_on left", "trial_start"'
    decimals, counts = sessions[0].decimals, codes_in(found)
    names = dict(zip(legend_of(data, decimals), data.codes, strict=True))
    for code in sorted({*counts, *names}, key=lambda code: (len(code), code)):
        own = names.get(code, code)
        note = "; ".join(filter(None, [f"seen {counts[code]:,} time(s)", draft.notes.get(own)]))
        yield f'"{code}" = {as_toml(data.codes.get(own, ""))}  # {" ".join(note.split())}'


def _unit_line(draft: Draft, by_clock: tuple[float, float] | None) -> str:
    unit, share = by_clock or (draft.data.unit or 1, 0)
    is_known = draft.units is not UNITS
    if is_known and share < _FULL:
        unit = draft.data.unit or unit
    text = f"{unit:g} s" if unit >= 1 else f"{1000 * unit:g} ms"
    clue = f'with "{text}", the events fill {share:.0%} of the time from Start Time to End Time'
    if len(draft.units) == 1:
        return f'unit = "{text}"'
    if share >= _FULL:
        return f'unit = "{text}"  # {clue}'
    if is_known:
        return f'unit = "{text}"  # check this: it is your Med-PC installation\'s resolution'
    return 'unit = "?"  # such as "10 ms" or "1 s"' + f"; {clue}" * bool(by_clock)
