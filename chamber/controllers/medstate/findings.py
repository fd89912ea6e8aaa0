"""The mistakes that a program's text shows, with no run."""

from collections.abc import Iterator

from chamber.controllers.medstate.language import tree
from chamber.controllers.medstate.language.tree import (
    Body,
    Command,
    Input,
    Number,
    Program,
    Remark,
    State,
    StateSet,
    Target,
    every,
)
from chamber.controllers.medstate.machine.commands import Commands
from chamber.controllers.medstate.machine.expressions import (
    TOLERANCE,
    constant,
    waited,
    whole,
)
from chamber.controllers.medstate.machine.memory import Memory
from chamber.io.rig.wiring import FEEDERS, SHOCK, Wiring


def mistakes(program: Program, resolution: float, wiring: Wiring) -> list[Remark]:
    """Return the mistakes in a program's text, in the order of their lines."""
    memory = Memory(program, resolution)
    sent = _numbers(_commands(program.state_sets, "Z"), memory)
    running = [state for each in program.state_sets for state in _reached(each, sent, memory)]
    found = [
        *program.remarks,
        *(remark for each in program.state_sets for remark in _ways(each, sent, memory)),
        *_pulses(program, memory, wiring.program.trial),
        *_stops(program, tuple(running), sent, memory),
        *_outputs(program, memory, wiring),
        *_times(program, memory),
        *_arithmetic(program, memory),
    ]
    return sorted(set(found), key=lambda remark: (remark.line, remark[:3]))


def unreachable(program: Program, resolution: float) -> set[int]:
    """Return the lines of the states that no input can lead to."""
    memory = Memory(program, resolution)
    sent = _numbers(_commands(program.state_sets, "Z"), memory)
    reached = {state.line for each in program.state_sets for state in _reached(each, sent, memory)}
    return {state.line for state in every(State, program.state_sets)} - reached


def unwired(program: Program, worked: set[int | str]) -> Iterator[Remark]:
    """Yield the first place where the program awaits each input that is not `worked`."""
    known = set(worked)
    for each in program.inputs:
        if each.kind == "R" and isinstance(port := each.value, Number):
            if (number := whole(port.value)) not in known:
                name = f" (^{port.name})" if port.name else ""
                yield Remark("unwired-input", each.line, f"nothing works input {number}{name}")
            known.add(number)


def may_give(program: Program, number: int, *words: str) -> bool:
    """Whether a command with one of these `words` may be for the port or pulse `number`."""
    return _among(number, _numbers(_commands(program.state_sets, *words), Memory(program, 1.0)))


Numbers = set[int | None]
"""Ports or pulses. None is one that is worked out as the program runs, and so may be any."""


def _commands(root: object, *words: str) -> list[Command]:
    return [command for command in every(Command, root) if command.word in words]


def _number(node: Command | Input, memory: Memory) -> int | None:
    given = node.value if isinstance(node, Input) else node.arguments[0]
    number = None if isinstance(given, tree.Array) else constant(given, memory)
    return None if number is None else whole(number)


def _numbers(nodes: list[Command] | list[Input], memory: Memory) -> Numbers:
    return {_number(node, memory) for node in nodes}


def _among(number: int | None, numbers: Numbers) -> bool:
    return number in numbers or None in numbers or (number is None and bool(numbers))


def _targets(state: State, sent: Numbers, memory: Memory) -> list[Target]:
    """Return where `state` can lead, if only the Z-pulses `sent` ever come."""
    return [
        target
        for statement in state.statements
        if any(one.kind != "Z" or _among(_number(one, memory), sent) for one in statement.inputs)
        for target in every(Target, statement.body)
    ]


def _reached(state_set: StateSet, sent: Numbers, memory: Memory) -> list[State]:
    unseen: dict[int | str, State] = {state.number: state for state in state_set.states[1:]}
    reached = list(state_set.states[:1])
    for state in reached:
        reached += [unseen.pop(t.to) for t in _targets(state, sent, memory) if t.to in unseen]
    return reached


def _ways(state_set: StateSet, sent: Numbers, memory: Memory) -> Iterator[Remark]:
    reached = {state.number for state in _reached(state_set, {None}, memory)}
    entries: dict[int | str, list[tree.Statement]] = {}
    for statement in every(tree.Statement, state_set):
        for to in {target.to for target in every(Target, statement)}:
            entries.setdefault(to, []).append(statement)
    for state in state_set.states:
        name, staying = tree.state_name(state_set.number, state.number), {"SX", state.number}
        if state.number not in reached:
            yield Remark("unreachable-state", state.line, f"nothing leads to {name}")
        elif {target.to for target in _targets(state, sent, memory)} <= staying:
            has_exit = not {target.to for target in every(Target, state)} <= staying
            if has_exit or _is_passing(state, entries.get(state.number, []), memory):
                yield Remark("dead-end-state", state.line, f"{name} can never be left")
        for each in _shadowed(state, memory):
            text = (
                f"in {name}, an earlier statement always comes first, so this input is never heard"
            )
            yield Remark("shadowed-input", each.line, text)


def _shadowed(state: State, memory: Memory) -> Iterator[Input]:
    """Yield the inputs below the same input, or below a time that is up on every tick."""
    heard: set[tuple[str, int | None]] = set()
    starved = False
    for statement in state.statements:
        signals = [(each, (each.kind, _number(each, memory))) for each in statement.inputs]
        for each, signal in signals:
            if signal in heard or (starved and each.kind != "Z"):
                yield each
        for each, signal in signals:
            if each.kind == "T":
                ticks = constant(each.value, memory)
                starved = ticks is not None and waited(ticks) == 1
            elif signal[1] is not None and constant(each.times, memory) == 1:
                heard.add(signal)


def _is_passing(state: State, entries: list[tree.Statement], memory: Memory) -> bool:
    """Whether a state was meant to be left, unlike a clock or a counter.

    It is if it ends what its entry began, or if a response leads to it and it awaits no other.
    """
    began = _numbers(_commands(tuple(entries), "ON"), memory)
    ended = _numbers(_commands(state, "OFF"), memory) - _numbers(_commands(state, "ON"), memory)
    timed = any(each.kind == "T" for each in every(Input, state))
    by_response = any(each.kind == "R" for each in every(Input, tuple(entries)))
    deaf = not any(each.kind == "R" for each in every(Input, state))
    return timed and (bool(began & ended) or (by_response and deaf))


def _pulses(program: Program, memory: Memory, trial: str) -> Iterator[Remark]:
    senders = _commands(program.state_sets, "Z")
    awaiters = [each for each in program.inputs if each.kind == "Z"]
    sent, awaited = _numbers(senders, memory), _numbers(awaiters, memory)
    if trial.startswith("Z"):
        awaited.add(int(trial[1:]))
    for awaiter in awaiters:
        if (number := _number(awaiter, memory)) is not None and not _among(number, sent):
            yield Remark("pulse-never-sent", awaiter.line, f"nothing sends Z{number}")
    for sender in senders:
        if (number := _number(sender, memory)) is not None and not _among(number, awaited):
            yield Remark("pulse-never-awaited", sender.line, f"nothing awaits Z{number}")


def _stops(
    program: Program, running: tuple[State, ...], sent: Numbers, memory: Memory
) -> Iterator[Remark]:
    stops = [t for state in running for t in _targets(state, sent, memory) if t.to in tree.STOPS]
    if not stops:
        written = [each for each in every(Target, program.state_sets) if each.to in tree.STOPS]
        text = f"this {written[0].to} is never reached" if written else "it has no STOPSAVE"
        line = (written or program.state_sets)[0].line
        yield Remark("never-stops", line, f"the program never stops: {text}")
    flushed = {body.end for body in every(Body, running) if _commands(body.commands, "FLUSH")}
    if not any(stop.to in tree.SAVING_STOPS or stop in flushed for stop in stops):
        yield from map(unsaved, stops)


def ends_the_session(program: Program, line: int) -> bool:
    """Whether what `line` turns on is left on by design, for one last spell such as a sipper's."""
    for each in program.state_sets:
        for commands, end in every(Body, each):
            on = [e.arguments for e in _commands(commands, "ON") if e.line == line]
            entered = [state for state in each.states if on and state.number == end[0]]
            for inputs, (last, then) in every(tree.Statement, tuple(entered)):
                off = [e.arguments for e in _commands(last, "OFF")]
                if inputs[0].kind == "T" and then[0] in tree.STOPS and any(e in off for e in on):
                    return True
    return False


def unsaved(stop: Target) -> Remark:
    if stop.to == "STOPABORT":
        return Remark("stops-unsaved", stop.line, "STOPABORT leaves the operator to save the data")
    return Remark("discards-data", stop.line, f"{stop.to} throws the session's data away")


def _outputs(program: Program, memory: Memory, wiring: Wiring) -> Iterator[Remark]:
    """Find food or shock that nothing turns off. A light may well stay on until the stop."""
    brief = {port for port, each in wiring.wired_outputs.items() if each.name in (*FEEDERS, SHOCK)}
    for on, offs in [("ON", ("OFF", "LOCKOFF")), ("LOCKON", ("LOCKOFF",))]:
        cleared = _numbers(_commands(program.state_sets, *offs), memory)
        for command in _commands(program.state_sets, on):
            port = command.arguments[0]
            number = whole(port.value) if isinstance(port, Number) else None
            if isinstance(port, Number) and number in brief and not _among(number, cleared):
                name = f"^{port.name}" if port.name else f"output {number}"
                text = f"{name} is turned on, and no {offs[0]} turns it off"
                yield Remark("output-left-on", command.line, text)


def _times(program: Program, memory: Memory) -> Iterator[Remark]:
    tick = memory.microseconds / 1e6
    for each in program.inputs:
        ticks = constant(each.value, memory) if each.kind == "T" else None
        if ticks and abs(ticks - waited(ticks)) > TOLERANCE:
            text = (
                f"{ticks * tick:.9g} s is not a whole number of {tick * 1000:g} ms ticks, "
                f"so it takes {waited(ticks) * tick:.9g} s"
            )
            yield Remark("rounded-time", each.line, text)


def _arithmetic(program: Program, memory: Memory) -> Iterator[Remark]:
    """Find fixed subscripts that are out of range, and divisors that are always zero."""
    commands = Commands(memory)
    for letter, subscript, line in every(tree.Variable, program.state_sets):
        if subscript is not None and (index := constant(subscript, memory)) is not None:
            commands.read(letter, index, line)
    for each in every(tree.Operation, program.state_sets):
        if each.symbol == "/" and constant(each.right, memory) == 0:
            commands.divide(1.0, 0.0, each.line)
    yield from (each._replace(time=None) for each in memory.remarks.values())
