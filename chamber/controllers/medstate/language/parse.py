"""Reads a program's text."""

import re
from functools import cache, lru_cache, partial
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput
from lark.exceptions import VisitError

from chamber.config.errors import InputError
from chamber.controllers.medstate.language.build import Builder
from chamber.controllers.medstate.language.pascal import PascalBuilder
from chamber.controllers.medstate.language.text import LARGEST_PROGRAM, Mistake, squeezed, word_at
from chamber.controllers.medstate.language.tree import (
    Command,
    Expression,
    Number,
    Program,
    Variable,
    every,
)

DEEPEST = 250
"""Levels of nesting. An operator takes one, and an IF two."""
DEEPEST_PASCAL = 60

_UNSUPPORTED = re.compile(
    r"BKGRND|LIMIT|BIN|GETVAL|PRINT|WRITE|(GEOMETRIC|HARMONIC)MEAN|(MAX|MIN)ARRAY\w*"
    r"|(POPULATION|SAMPLE)VARIANCE|SUMSQUARE\w*",
    re.IGNORECASE,
)
# What to say was expected: the first of these that the grammar would have taken.
_EXPECTED = {
    "TARGET": "a state such as S2, or SX or STOPSAVE",
    "DIM": "a declaration, or a state set such as S.S.1",
    "START": 'an input such as #R1 or 2", or a state such as S2',
    "STATE_HEADING": "a state such as S1",
    "_LABEL": "a branch such as @Yes",
    "COLON": "a colon",
    "SET": "a supported command, or an arrow (--->)",
    "NUMBER": "a number",
    "LETTER": "a variable",
    "RPAR": "a closing parenthesis",
    "LSQB": "the branches, such as [@Yes, @No]",
    "COMMA": "a comma",
    "EQUAL": "an equals sign",
}


@cache
def _parser(file: str, *starts: str) -> Lark:
    return Lark.open(file, __file__, parser="lalr", start=list(starts), g_regex_flags=re.I | re.A)


def parse(text: str, name: str) -> Program:
    """Parse a program. Errors begin with `name`. The result is shared: leave it as it is."""
    try:
        return _program(text)
    except Mistake as mistake:
        place = f", line {mistake.line}" if mistake.line else ""
        raise InputError(f"{name}{place}: {mistake.cause}") from None


@lru_cache(maxsize=4)
def _program(text: str) -> Program:
    if len(text) > LARGEST_PROGRAM:
        raise Mistake(None, f"is over the limit of {LARGEST_PROGRAM:,} characters")
    if "\0" in text:
        raise Mistake(None, "is not plain text; save it as ANSI or UTF-8 text")
    program = Program()
    _read(re.sub(r"\r\n?", "\n", text), "program", program)
    return program


def expression(text: str, program: Program) -> Expression:
    """Parse an expression in the variables and constants of `program`, or raise `Mistake`."""
    found: Expression = _read(text, "sum", program)
    for variable in every(Variable, found):
        Builder(program).check_use(variable)
        index, size = variable.subscript, program.sizes.get(variable.letter, 1)
        if isinstance(index, Number) and not 0 <= round(index.value) < size:
            raise Mistake(1, f"the array {variable.letter} runs from 0 to {size - 1}")
    return found


def _read(text: str, start: str, program: Program) -> Any:
    try:
        matches = _parser("grammar.lark", "program", "sum").parse(squeezed(text), start)
    except UnexpectedInput as error:
        raise _explained(error, text) from None
    return _built(matches, Builder(program, text.split("\n"), partial(_pascal, program)), DEEPEST)


def _pascal(program: Program, token: Token) -> list[Command]:
    text, line = token.strip("~"), token.line or 1
    try:
        matches = _parser("pascal.lark", "block").parse(text)
    except UnexpectedInput:
        raise Mistake(
            line,
            f"the inline Pascal `{' '.join(text.split())[:60]}` is not supported: "
            "only assignments, IF and calls are",
        ) from None
    for each in matches.scan_values(lambda value: isinstance(value, Token)):
        each.line = (each.line or 1) + line - 1
    commands: list[Command] = _built(matches, PascalBuilder(program), DEEPEST_PASCAL)
    return commands


def _built(matches: Tree[Token], builder: Builder, deepest: int) -> Any:
    level = [matches]
    for _ in range(deepest):
        level = [child for node in level for child in node.children if isinstance(child, Tree)]
    if level:
        tokens = (child for node in level[0].iter_subtrees() for child in node.children)
        line = next((each.line for each in tokens if isinstance(each, Token)), None)
        raise Mistake(line, f"branches or expressions are nested over {deepest} levels deep")
    try:
        return builder.transform(matches)
    except VisitError as error:
        raise error.orig_exc from None


def _explained(error: UnexpectedInput, text: str) -> Mistake:
    accepted = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
    expected = next((words for kind, words in _EXPECTED.items() if kind in accepted), "more")
    if getattr(getattr(error, "token", None), "type", "") == "$END":
        if "DIM" in accepted:
            return Mistake(None, "has no state set (S.S.1), so it is no MedState program")
        return Mistake(error.line, f"the program ends where {expected} should follow")
    word = word_at(text.split("\n")[error.line - 1], error.column)
    if "SET" in accepted and (command := _UNSUPPORTED.search(word)):
        return Mistake(error.line, f"the command {command[0].upper()} is not supported")
    return Mistake(error.line, f"cannot read {word!r}: expected {expected}")
