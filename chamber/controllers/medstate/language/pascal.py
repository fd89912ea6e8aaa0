"""Turns inline Pascal into commands: its arithmetic is done, and a device's calls are logged."""

import re
from typing import Any

from lark import Token, v_args

from chamber.controllers.medstate.language import tree
from chamber.controllers.medstate.language.build import Builder, is_condition, line_of
from chamber.controllers.medstate.language.text import Mistake
from chamber.controllers.medstate.language.tree import (
    Command,
    Expression,
    Function,
    Number,
    Reading,
    Variable,
    every,
)

_ARGUMENTS = {
    **dict.fromkeys(["ROUND", "TRUNC", "INT", "FRAC", "FLOOR", "CEIL", "ABS", "SQR"], (1,)),
    **dict.fromkeys(["SQRT", "LN", "LOG10", "EXP", "SIN", "COS", "ARCTAN"], (1,)),
    **dict.fromkeys(["POWER", "MIN", "MAX"], (2,)),
    "RANDOM": (0, 1),
    "PI": (0,),
}
"""Pascal's own functions, and how many arguments each may take."""
_READING = re.compile(r"BOX|BTIME|SECSTODAY|(CURRENT|START)(HOURS|MINUTES|SECONDS)")
_DRIVER = Reading("MG")
"""Every device's driver takes this first."""
_UNKNOWN = Reading("DEVICE")
"""Text, a driver's constant, or what a device answers."""


@v_args(inline=True)
class PascalBuilder(Builder):
    """Each method takes the parts of the rule of the same name in `pascal.lark`."""

    def block(self, *statements: list[Command] | None) -> list[Command]:
        return [command for each in statements for command in each or ()]

    def becomes(self, name: Token, index: Expression | None, value: Expression) -> list[Command]:
        if len(name) > 1 or not name.isalpha():
            raise Mistake(name.line, f"the inline Pascal sets {name}, which is none of A to Z")
        if is_condition(value):
            raise Mistake(name.line, f"{name} takes a number, and not a comparison")
        self._doubt_unknown(value, name)
        return [Command("SET", (self.variable(name, index), value), line_of(name))]

    def choice(
        self, word: Token, test: Expression, yes: list[Command], no: list[Command] | None
    ) -> list[Command]:
        self._doubt_unknown(test, word)
        return [Command("IF", (test,), line_of(word), yes=tuple(yes), no=tuple(no or ()))]

    def call(self, name: Token, *arguments: Expression) -> list[Command]:
        routine, line = name.upper(), line_of(name)
        if routine in ("SHOWCOMMAND", "RANDOMIZE"):
            return []
        if routine in ("INC", "DEC") and arguments and isinstance(arguments[0], Variable):
            sign, step = "+" if routine == "INC" else "-", (*arguments, Number(1.0))[1]
            changed = tree.Operation(sign, arguments[0], step, line)
            return [Command("SET", (arguments[0], changed), line)]
        to_driver = arguments[:1] == (_DRIVER,)
        if not to_driver and any(isinstance(each, Variable) for each in arguments):
            text = f"we log the call of {name}, and take it to change no variable"
            self.built.remarks.append(tree.Remark(tree.OPEN_RULE, line, text))
        value = arguments[2:3] if to_driver else ()
        return [Command("CALL", () if _has_unknown(value) else value, line, str(name))]

    def named(self, token: Token, *arguments: Expression) -> Expression:
        name = token.upper()
        if len(arguments) in _ARGUMENTS.get(name, ()):
            return Function(name, arguments, line_of(token))
        if any(every(Variable, arguments)) and _DRIVER not in arguments:
            if not name.endswith("TOSTR"):
                raise Mistake(token.line, f"the Pascal function {token} is not supported")
        elif len(name) == 1 and name.isalpha() and name not in self.built.sizes:
            return self.variable(token, None)
        return Reading(name) if name == _DRIVER.name or _READING.fullmatch(name) else _UNKNOWN

    def element(self, name: Token, index: Expression) -> Expression:
        return self.variable(name, index) if len(name) == 1 and name.isalpha() else _UNKNOWN

    def whole_division(self, left: Expression, word: Token, right: Expression) -> Function:
        return Function(word.upper(), (left, right), line_of(word))

    def text(self, _: Token) -> Reading:
        return _UNKNOWN

    def _doubt_unknown(self, value: Expression, place: Token) -> None:
        text = "this Pascal reads a device, or a constant of its driver's; we take each to be 0"
        told = any(remark.text == text for remark in self.built.remarks)
        if _has_unknown(value) and not told:
            self.built.remarks.append(tree.Remark(tree.OPEN_RULE, line_of(place), text))


def _has_unknown(root: Any) -> bool:
    return _UNKNOWN in every(Reading, root)
