"""Turns the grammar's matches into a `Program`, and refuses what makes no sense."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

from lark import Token, v_args
from lark.visitors import Transformer_NonRecursive

from chamber.config.errors import near_miss
from chamber.controllers.medstate.language import tree
from chamber.controllers.medstate.language.text import Mistake, as_written, constant_name
from chamber.controllers.medstate.language.tree import (
    Body,
    Command,
    Expression,
    Input,
    Number,
    Time,
    Variable,
)

MOST_ELEMENTS = 2_000_000
"""That we load, in all arrays together."""
MOST_STATE_SETS = 100
MED_PC_ELEMENTS, MED_PC_STATES, MED_PC_POSITIONS = 1_000_001, 32, 200
"""Med-PC's own limits: elements in all, the number of a state or state set, and SHOW's position."""

_ZERO, _ONE = Number(0.0), Number(1.0)
_LOGIC = ("AND", "OR")
_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")


def line_of(token: Token) -> int:
    return token.line or 0


def is_condition(value: object) -> bool:
    return isinstance(value, tree.Operation) and value.symbol in _LOGIC + _COMPARISONS


@v_args(inline=True)
class Builder(Transformer_NonRecursive[Token, Any]):
    """Each method takes the parts of the grammar's rule of the same name."""

    def __init__(
        self,
        program: tree.Program,
        lines: Sequence[str] = (),
        pascal: Callable[[Token], list[Command]] = lambda _: [],
    ) -> None:
        """Take the program's `lines` as they were written, and a reader of inline `pascal`."""
        super().__init__(visit_tokens=False)
        self.built, self._lines, self._pascal = program, lines, pascal
        self._from_pascal: set[int] = set()
        self._quantity_line = 0

    def _limit(self, line: int, number: float, most: int, what: str) -> None:
        if number > most:
            text = f"{what} is {number:,.0f}, and Med-PC allows {most:,}"
            self.built.remarks.append(tree.Remark("past-limit", line, text))

    def _doubt(self, line: int, form: str) -> None:
        text = f"{form}; Med-PC's translator may refuse that"
        self.built.remarks.append(tree.Remark(tree.OPEN_RULE, line, text))

    def program(self, *parts: tree.StateSet | None) -> tree.Program:
        self.built.state_sets = sets = tuple(filter(None, parts))
        if len(sets) > MOST_STATE_SETS:
            raise Mistake(
                sets[MOST_STATE_SETS].line, f"there are over {MOST_STATE_SETS} state sets"
            )
        numbers: set[int] = set()
        for each in sets:
            if each.number in numbers:
                self._doubt(each.line, f"there are two state sets S.S.{each.number}")
            numbers.add(each.number)
        running = {each.number for each in sets if each.states}
        for value in tree.every(tree.StateOf, sets):
            if value.number not in running:
                raise Mistake(value.line, f"there is no state set S.S.{value.number}")
        for variable in tree.every(Variable, (sets, *self.built.aliases.values())):
            self.check_use(variable)
        return self.built

    def check_use(self, variable: Variable) -> None:
        letter, line = variable.letter, variable.line
        if variable.subscript is None and letter in self.built.sizes:
            raise Mistake(line, f"{letter} is an array, so it needs a subscript: {letter}(0)")
        if variable.subscript is not None:
            self._check_array(letter, line)

    def _check_array(self, letter: str, line: int) -> None:
        if letter not in self.built.sizes:
            raise Mistake(line, f"{letter} is used as an array, but no DIM or LIST declares it")

    # Declarations

    def constant(self, token: Token, value: Number | Time) -> None:
        name = constant_name(token)
        if token.endswith("=="):
            self._doubt(line_of(token), f"^{name} is declared with ==")
        if isinstance(value, Number):
            value = Number(value.value, name)
            if not value.value.is_integer():
                self._doubt(line_of(token), f"^{name} is not a whole number")
        earlier = self.built.constants.setdefault(name.upper(), value)
        if (type(earlier), earlier[0]) != (type(value), value[0]):
            raise Mistake(line_of(token), f"^{name} was declared before, with another value")

    def size(self, letter: Token, last: Number | Time) -> str:
        if isinstance(last, Time) or last.value < 0 or not last.value.is_integer():
            raise Mistake(letter.line, f"the size of {letter} should be a whole number")
        return self._declare(letter, int(last.value) + 1)

    def dim(self, word: Token, *letters: str) -> None:
        if word.type == "SEALED_ARRAY":
            self.built.trimmed.update(letters)

    def filled(self, _: Token, letter: Token, *items: Number | Time) -> None:
        self.built.lists[self._declare(letter, len(items))] = list(items)

    def _declare(self, token: Token, size: int) -> str:
        sizes, letter = self.built.sizes, token.upper()
        if letter in sizes:
            raise Mistake(token.line, f"the array {letter} is declared twice")
        sizes[letter] = size
        if sum(sizes.values()) > MOST_ELEMENTS:
            raise Mistake(token.line, f"the arrays have over {MOST_ELEMENTS:,} elements in all")
        if sum(sizes.values()) - size <= MED_PC_ELEMENTS:
            what = "the number of elements in all arrays"
            self._limit(line_of(token), sum(sizes.values()), MED_PC_ELEMENTS, what)
        return letter

    def alias(self, token: Token, variable: Variable) -> None:
        self.built.aliases[" ".join(token[len("VAR_ALIAS") : -1].split())] = variable

    def disk_vars(self, *letters: Token) -> None:
        if self.built.saved != tree.Program.saved:
            text = "this is a second DISKVARS; we save only the variables that it names"
            self.built.remarks.append(tree.Remark(tree.OPEN_RULE, line_of(letters[0]), text))
        self.built.saved = "".join(sorted({letter.upper() for letter in letters}))

    def disk_columns(self, count: Token) -> None:
        if not (count.isdigit() and 1 <= float(count) <= MOST_ELEMENTS):
            raise Mistake(count.line, "DISKCOLUMNS should be a whole number, 1 or more")
        self.built.columns = int(float(count))

    def disk_format(self, token: Token) -> None:
        width, _, decimals = token.partition(".")
        if not (0 < len(width) <= 2 and len(decimals) <= 2):
            raise Mistake(token.line, "DISKFORMAT should be a width and decimals, such as 12.3")
        self.built.width, self.built.decimals = int(width), int(decimals or 0)

    def option(self, token: Token) -> None:
        self.built.four_digit_years |= token.upper() == "Y2KCOMPLIANT"

    # States

    def state_set(self, heading: Token, *states: tree.State) -> tree.StateSet:
        number, numbers = int(heading[4:].rstrip(",")), set()
        self._limit(line_of(heading), number, MED_PC_STATES, "this state set's number")
        for state in states:
            self._limit(state.line, state.number, MED_PC_STATES, "this state's number")
            if state.number in numbers:
                raise Mistake(state.line, f"S.S.{number} has two states S{state.number}")
            numbers.add(state.number)
        for target in tree.every(tree.Target, states):
            if isinstance(target.to, int) and target.to not in numbers:
                # Labs halt a state set in this way, but it may as well be a slip.
                text = f"S.S.{number} has no state S{target.to}; we take it to halt there for good"
                self.built.remarks.append(tree.Remark("missing-state", target.line, text))
        return tree.StateSet(number, states, line_of(heading))

    def state(self, heading: Token, *statements: tree.Statement) -> tree.State:
        times = [each for one in statements for each in one.inputs if each.kind == "T"]
        if len(times) > 1:
            raise Mistake(times[1].line, "a state may wait for only one time, and this is a second")
        return tree.State(int(heading[1:].rstrip(",")), statements, line_of(heading))

    def statement(self, inputs: tuple[Input, ...], body: Body) -> tree.Statement:
        return tree.Statement(inputs, body)

    def inputs(self, *inputs: Input) -> tuple[Input, ...]:
        return inputs

    def start(self, token: Token) -> Input:
        return Input("START", _ZERO, _ONE, line_of(token))

    def signal(self, times: Expression | None, token: Token, number: Expression) -> Input:
        return Input(token[1].upper(), number, times or _ONE, line_of(token))

    def ticks(self, ticks: Expression, token: Token) -> Input:
        return Input("T", ticks, _ONE, line_of(token))

    def wait(self, time: Expression) -> Input:
        if not any(tree.every(Time, time)):
            line = next((each.line for each in tree.every(Variable, time)), self._quantity_line)
            raise Mistake(line, "a time needs a unit: \" for seconds, ' for minutes, #T for ticks")
        return Input("T", time, _ONE, self._quantity_line)

    def bare_target(self, target: tree.Target) -> Body:
        return Body((), target)

    def body(self, *parts: Any) -> Body:
        for before, after in pairwise(parts):
            if isinstance(before, list) and isinstance(after, list | tree.Branch):
                following = after[:1] if isinstance(after, list) else [after]
                if (
                    before
                    and following
                    and self._from_pascal.isdisjoint(map(id, before + following))
                ):
                    self._doubt(before[-1].line, "a semicolon is missing after this command")
        commands = [command for part in parts if isinstance(part, list) for command in part]
        return Body(tuple(commands), parts[-1])

    def target(self, token: Token) -> tree.Target:
        return tree.Target(int(token[1:]) if token[1:].isdigit() else token.upper(), line_of(token))

    def test(self, word: Token, test: Expression) -> tuple[Token, Expression]:
        if is_condition(test) != (word.type == "IF"):
            raise Mistake(word.line, "IF takes a comparison, and WITHPI a number")
        return word, test

    def branch(
        self, test: tuple[Token, Expression], yes: Body, no: Body | None = None
    ) -> tree.Branch:
        word, value = test
        no = no or Body((), tree.Target("SX", line_of(word)))
        return tree.Branch(word.type, value, yes, no, line_of(word))

    # Commands

    def listed(self, word: Token, *arguments: Expression | tree.Array) -> list[Command]:
        return [Command(word.upper(), arguments, line_of(word))]

    def each(self, word: Token, *arguments: Expression) -> list[Command]:
        return [Command(word.upper(), (argument,), line_of(word)) for argument in arguments]

    def assign(self, word: Token, *parts: Any) -> list[Command]:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        return [Command("SET", pair, getattr(pair[0], "line", line_of(word))) for pair in pairs]

    def bare_assign(
        self, letter: Token, index: Expression | None, value: Expression
    ) -> list[Command]:
        self._doubt(line_of(letter), "this assignment has no SET")
        return self.assign(letter, self.variable(letter, index), value)

    def pulse(self, word: Token, number: Expression) -> list[Command]:
        if word.startswith("#"):
            self._doubt(line_of(word), "a Z-pulse is sent with #Z, which is for awaiting one")
        return [Command(word[-1].upper(), (number,), line_of(word))]

    def draws(self, word: Token, *parts: Variable | tree.Array) -> list[Command]:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        return [Command(word.upper(), pair, line_of(word)) for pair in pairs]

    def shown(self, position: Expression, caption: Token | None, value: Expression) -> Command:
        label = as_written(caption, self._lines[line_of(caption) - 1]) if caption else ""
        return Command("SHOW", (position, value), 0, label)

    def show(self, word: Token, *parts: Command | Expression) -> list[Command]:
        shown = [each._replace(line=line_of(word)) for each in parts if isinstance(each, Command)]
        for each in shown:
            if isinstance(position := each.arguments[0], Number):
                self._limit(each.line, position.value, MED_PC_POSITIONS, "this SHOW's position")
        return shown

    def inline_pascal(self, token: Token) -> list[Command]:
        commands = self._pascal(token)
        self._from_pascal.update(map(id, commands))
        return commands

    # Expressions

    def operation(self, left: Expression, token: Token, right: Expression) -> Expression:
        symbol = token.upper()
        if any(is_condition(side) != (symbol in _LOGIC) for side in (left, right)):
            takes = "comparisons" if symbol in _LOGIC else "numbers"
            raise Mistake(token.line, f"{symbol} needs {takes} on both sides")
        return tree.Operation(symbol, left, right, line_of(token))

    def signed(self, sign: Token, value: Expression) -> Expression:
        if sign.type == "NOT":
            if not is_condition(value):
                raise Mistake(sign.line, "NOT needs a comparison")
            return tree.Operation("=", _ZERO, value, line_of(sign))
        if sign == "-" and isinstance(value, Number | Time):
            return type(value)(0.0 - value[0])
        return self.operation(_ZERO, sign, value)

    def quantity(self, token: Token, unit: Token | None) -> Number | Time:
        self._quantity_line = line_of(token)
        value = Number(float(token)) if token.type == "NUMBER" else self._constant(token)
        if abs(value[0]) > 1e18:
            raise Mistake(token.line, "this number is too large")
        if unit is None:
            return value
        if isinstance(value, Time):
            raise Mistake(token.line, f"{token} already has a unit")
        return Time(float(Decimal(repr(value.value)) * (60 if unit == "'" else 1)))

    def _constant(self, token: Token) -> Number | Time:
        name, known = constant_name(token), self.built.constants
        if name.upper() not in known:
            hint = near_miss(name, [each.lower() for each in known])
            hint = f"; {hint}" if hint.startswith("did") else ""
            raise Mistake(token.line, f"the constant ^{name} is not declared{hint}")
        return known[name.upper()]

    def variable(self, letter: Token, subscript: Expression | None) -> Variable:
        return Variable(letter.upper(), subscript, line_of(letter))

    def array(self, letter: Token) -> tree.Array:
        self._check_array(letter.upper(), line_of(letter))
        return tree.Array(letter.upper())

    def reading(self, token: Token) -> tree.Reading:
        return tree.Reading(token.upper())

    def state_of(self, token: Token) -> tree.StateOf:
        return tree.StateOf(int(token[4:]), line_of(token))
