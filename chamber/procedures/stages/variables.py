"""How the values of lists and notes are logged: as numbers, or in their own words."""

from collections import defaultdict
from dataclasses import replace

from chamber.config.errors import FieldError
from chamber.config.units import seconds
from chamber.config.validation import Place
from chamber.core.box.recorder import MOST_WORDS, check_word
from chamber.core.clock import HUGE
from chamber.procedures.load import TAKEN_NAMES
from chamber.procedures.stages.columns import Column
from chamber.procedures.stages.design import CORRECTION, Design
from chamber.procedures.stages.file import Value


class Variables:
    """A variable holds numbers if all its values are numbers or times, and otherwise words.

    If it is ever `true`, that is 1 and `false` is 0. Otherwise `false` is not logged.
    """

    def __init__(self, design: Design) -> None:
        self.names = list(dict.fromkeys([*design.scored, *design.listed]))
        notes = [note for rule in design.rules for note in rule.notes.items()]
        columns = [*design.listed.items(), *notes]
        _check_names(design, [(name, column.place) for name, column in notes])
        values: dict[str, list[Value]] = defaultdict(list)
        for name, column in columns:
            values[name] += column.given()
        self._flags = {name for name in values if any(each is True for each in values[name])}
        self._worded = {name for name in values if None in map(_number, values[name])}
        words = (
            (name, word)
            for name, column in columns
            for word in self.logged(name, column).given()
            if isinstance(word, str)
        )
        self.words = list(dict.fromkeys(words))
        if len(self.words) > MOST_WORDS:
            raise FieldError(f"are over the limit of {MOST_WORDS:,} different words", ("lists",))

    def logged(self, name: str, column: Column[Value]) -> Column[float | str]:
        """Give a column's values as the variable `name` holds them."""
        values = [False if v is None and name in self._flags else v for v in column.values]
        if name not in self._worded:
            return replace(column, values=tuple(map(_number, values)))
        words = [None if value is None else _word(value) for value in values]
        for row, word in enumerate(words):
            try:
                check_word("none" if word is None else word)
            except ValueError as error:
                raise column.refusal(str(error), row) from None
        return replace(column, values=tuple(words))


def _number(value: Value) -> float | None:
    try:
        number = seconds(value) if isinstance(value, str) else value
    except ValueError:
        return None
    return float(number) if number is not None and abs(number) < HUGE else None


def _word(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


def _check_names(design: Design, notes: list[tuple[str, Place]]) -> None:
    """Refuse a name that logs already use, or that stands for two kinds of variable."""
    kinds = {
        "a list's column": [(name, column.place) for name, column in design.listed.items()],
        "a count": [(rule.count, (*rule.place, "count")) for rule in design.rules if rule.count],
        "a note": notes,
    }
    seen = {CORRECTION: "set by `repeat`"} if design.corrects else {}
    for kind, places in kinds.items():
        for name, place in places:
            if name in TAKEN_NAMES:
                cause = f"logs already use the name '{name}'; choose another, such as '{name}_1'"
                raise FieldError(cause, place)
            if not (name.isprintable() and name.strip() == name != "") or "=" in name:
                raise FieldError(f"{name!r} should be a plain name, such as 'correct'", place)
            if seen.setdefault(name, kind) != kind:
                raise FieldError(f"the variable '{name}' is already {seen[name]}", place)
