"""Proposes a rig file for a program, from its constants' names and from how it uses its ports."""

import json
from collections.abc import Iterable, Iterator

from chamber.controllers.medstate import names
from chamber.controllers.medstate.language import tree
from chamber.controllers.medstate.language.tree import Body, Command, Input, Number, Program, every
from chamber.controllers.medstate.machine.expressions import Places, whole
from chamber.controllers.medstate.machine.machine import Machine
from chamber.controllers.medstate.machine.memory import Memory
from chamber.controllers.medstate.machine.trace import START
from chamber.controllers.medstate.session.operator import signal_of
from chamber.core.box.setup import MOST_KEYS, MOST_LIGHTS
from chamber.io.rig.wiring import EXPERIMENTER, FEEDERS, MAGAZINE, SHOCK, output

LONGEST_TEST = 12
"""Inputs that are worked by hand before START."""
PAUSES = 1, 10, 60
"""Seconds between the operator's steps. The least that gets the program ready is proposed."""
RELEASE = 0.02
"""Seconds. A state that is left so soon after its input's last tick is waiting for a release."""
POLL = 0.1
"""The most seconds between two looks at whether an input is held."""
PULSE, MEAL = 1.0, 10.0
"""The most seconds for which a pellet dispenser, and a hopper, are taken to be on."""


def proposed_rig(program: Program) -> str:
    """Return the text of a rig file, for its user to check."""
    started = _Started(program)
    awaited = [each.value for each in program.inputs if each.kind == "R"]
    inputs = started.named(awaited, inputs=True)
    inputs = dict(list(inputs.items())[:MOST_KEYS])
    meant = names.input_meanings(inputs)
    keys = {
        inputs[p] or key: key for p, key in meant.items() if key not in (MAGAZINE, EXPERIMENTER)
    }
    outputs = _outputs(started, keys)
    used = {port: names.output_meaning(name, keys) for port, name in outputs.items()}
    used |= _feeders_by_timing(started, outputs, used)

    lines = ["[program]", f'resolution = "{started.milliseconds} ms"']
    if level := sorted(set(_level_inputs(started)) & inputs.keys()):
        held = ", ".join(f'{port} = "0.3 s"' for port in level)
        lines.append(f"level = {{ {held} }}  # the program waits for their release")
    if low := sorted(_active_low(started)):
        lines.append(f"active_low = {low}  # these are on at loading, and locked on at the end")
    lines += ["", "[inputs]", *(_line(port, meant[port], name) for port, name in inputs.items())]
    lines += ["", "[outputs]"]
    parts = {*FEEDERS, SHOCK, "house", *(key.split()[0] for key in keys.values())}
    for count, (port, name) in enumerate(outputs.items(), len(keys)):
        is_equipment = names.is_unseen(name) or (
            port in low and used[port].split(" ")[0] not in parts
        )
        left_out = not used[port] or count >= MOST_LIGHTS or is_equipment
        lines.append("# " * left_out + _line(port, used[port], name))
    if operator := list(_operator(started)):
        lines += ["", "[operator]", *operator]
    if all(outputs.values()) and not any(each in FEEDERS for each in used.values()):
        lines += ["", "[protocol]", "extinction = true  # no output seems to give food"]
    return "\n".join(lines) + "\n"


def _line(port: int, meaning: str, name: str) -> str:
    entry = f'{port} = "{meaning}"'
    return f"{entry:24} # {name}" if name else entry


class _Started:
    """A program just after START, by when the variables that hold its ports have their values."""

    def __init__(self, program: Program) -> None:
        self.program = program
        times = [each.seconds * 1000 for each in every(tree.Time, program.state_sets)]
        self.milliseconds = 2 if all(round(ms, 6) % 2 == 0 for ms in times if ms >= 1) else 1
        if not any(1 <= ms < 10 for ms in times):
            self.milliseconds = 10
        tries = {}
        for pause in PAUSES:
            tries[pause] = self._load(pause), len(self.test)
            if tries[pause] == (0, len(set(self.test))):
                break
        self._load(min(tries, key=tries.__getitem__))
        self.memory.send(START, self.memory.now + 1)
        self._wait(1)

    def _wait(self, seconds: int) -> None:
        self._machine.run_unseen(self.memory.now + 1000 * seconds // self.milliseconds)

    def _load(self, pause: int) -> int:
        """Load the program and test the box, and count the state sets that would miss START."""
        self.pause, self.memory = pause, Memory(self.program, self.milliseconds / 1000)
        self._machine = machine = Machine(self.memory)
        self._wait(pause)
        self.on_at_loading, test = machine.outputs, list[int | str]()
        starts = [e for e in machine.sets if "START" in (i.kind for i in every(Input, e.written))]

        tests = [each for each in machine.sets if starts and _is_a_box_test(each.written)]

        def unready() -> int:
            testing = sum(not _is_last(each.state.written) for each in tests)
            return testing + sum(START not in each.state.signals for each in starts)

        def holding_up() -> Iterator[int | str]:
            for each in (one for one in machine.sets if START not in one.state.signals):
                ports = (one.signal(self.memory.now)[1] for one in each.state.responses)
                yield from (port for port in ports if 1 <= port <= 999)
                if each in tests and not each.state.responses:
                    yield from (f"K{one[1]}" for one in each.state.signals if one and one[0] == "K")

        needed, fewest = 0, unready()
        while fewest and len(test) < LONGEST_TEST:
            if not (steps := list(holding_up())):
                break
            test.append(min(steps, key=test.count))
            self.memory.send(signal_of(test[-1]), self.memory.now + 1)
            self._wait(pause)
            if unready() < fewest:
                needed, fewest = len(test), unready()
        self.test = test[:needed]
        return fewest

    def port(self, node: object) -> int:
        """Return the port that an expression stands for."""
        assert isinstance(node, tree.Expression)
        return whole(self._machine.source.function(node)(self.memory.now))

    def seconds(self, wait: Input) -> float:
        ticks = self._machine.source.function(wait.value)(self.memory.now)
        return ticks * self.milliseconds / 1000

    def named(self, nodes: Iterable[object], inputs: bool) -> dict[int, str]:
        """Return the ports that `nodes` stand for, each with the best name that the program has."""
        found: dict[int, str] = {}
        for node in sorted(nodes, key=lambda each: not isinstance(each, Number)):
            if 1 <= (port := self.port(node)) <= 999 and not found.get(port):
                found[port] = self._name(node, port, inputs)
        return dict(sorted(found.items()))

    def _name(self, node: object, port: int, is_input: bool) -> str:
        if isinstance(node, Number):
            return node.name and f"^{node.name}"
        alike = [each for each in self.program.constants.values() if isinstance(each, Number)]
        for each in alike:
            if each.value == port and names.sounds_like_an_input(each.name) and is_input:
                return f"^{each.name}"
        for alias, variable in self.program.aliases.items():
            if isinstance(node, tree.Variable) and variable[:2] == node[:2]:
                return alias
        return ""

    def switched(self, root: object, *words: str) -> set[int]:
        """Return the ports of the commands in `root` that have one of these `words`."""
        return {self.port(each.arguments[0]) for each in every(Command, root) if each.word in words}


def _is_a_box_test(state_set: tree.StateSet) -> bool:
    """Whether a state set answers responses with outputs from loading on, and then halts."""
    return (
        {each.kind for each in every(Input, state_set)} - {"K"} == {"R", "T"}
        and any(each.word == "ON" for each in every(Command, state_set))
        and not any(each.to in tree.STOPS for each in every(tree.Target, state_set))
        and any(map(_is_last, state_set.states[1:]))
    )


def _is_last(state: tree.State) -> bool:
    """Whether a state takes no response, and is never left."""
    stays = all(each.to in ("SX", state.number) for each in every(tree.Target, state))
    return stays and all(each.kind != "R" for each in every(Input, state))


def _outputs(started: _Started, keys: dict[str, str]) -> dict[int, str]:
    """Return those that the program turns on, and those of keys that it leaves unavailable."""

    def switches(name: str) -> str:
        return output(names.output_meaning(name, keys), list(keys.values())).name

    program = started.program
    on = [each.arguments[0] for each in program.commands if each.word in ("ON", "LOCKON")]
    used = started.named(on, inputs=False)
    dark = set(keys.values()) - set(map(switches, used.values()))
    constants = [each for each in program.constants.values() if isinstance(each, Number)]
    turned_off = [each.arguments[0] for each in program.commands if each.word == "OFF"]
    some_are_lit = len(dark) < len(keys)  # or else a light that is only declared is no key's
    unused = [
        e for e in constants if e in turned_off or (some_are_lit and "light" in e.name.lower())
    ]
    lights = [each for each in unused if switches(each.name) in dark]
    return dict(sorted((started.named(lights, inputs=False) | used).items()))


def _feeders_by_timing(
    started: _Started, outputs: dict[int, str], used: dict[int, str]
) -> dict[int, str]:
    """Tell pellet dispensers by their brief pulses. With no names, the briefest output feeds."""
    spans = sorted(
        (started.seconds(wait), port)
        for statement in every(tree.Statement, started.program.state_sets)
        for wait in statement.inputs
        if wait.kind == "T"
        for port in started.switched(statement.body.commands, "OFF") & outputs.keys()
    )
    spans = [each for each in spans if RELEASE < each[0] <= MEAL]
    feeders = [each for each in spans if names.is_any_feeder(outputs[each[1]])]
    if not any(each in FEEDERS for each in used.values()):
        feeders = [each for each in spans if not outputs[each[1]]][:1]
    return {port: "pellet" if seconds <= PULSE else "hopper" for seconds, port in feeders}


def _active_low(started: _Started) -> set[int]:
    """Return the outputs that rest in their ON state, before and after the session."""
    sets = started.program.state_sets
    stops = [each.commands for each in every(Body, sets) if each.end[0] in tree.STOPS]
    return started.switched(tuple(stops), "LOCKON") & started.on_at_loading


def _level_inputs(started: _Started) -> Iterator[int]:
    """Yield the inputs that hold the program in a state for only as long as they keep coming."""
    for state in every(tree.State, started.program.state_sets):
        staying, leaving, here = list[Input](), list[Input](), {"SX", state.number}
        for statement in state.statements:
            targets = {each.to for each in every(tree.Target, statement)}
            staying += statement.inputs if targets <= here else ()
            leaving += statement.inputs if targets.isdisjoint(here) else ()
        waits = [each for each in leaving if each.kind == "T" and isinstance(each.value, tree.Time)]
        if any(started.seconds(each) <= RELEASE for each in waits) or _polls(started, state):
            yield from (started.port(each.value) for each in staying if each.kind == "R")


def _polls(started: _Started, state: tree.State) -> bool:
    """Whether a state counts an input's ticks, and a quick timer looks at that count."""
    tested, counted = list[tree.Variable](), list[Command]()
    for inputs, body in state.statements:
        if inputs[0].kind == "R" and isinstance(body.end, tree.Target):
            counted += body.commands
        elif isinstance(inputs[0].value, tree.Time) and isinstance(body.end, tree.Branch):
            tested += every(tree.Variable, body.end.test) if inputs[0].value.seconds <= POLL else ()
    return len(counted) == 1 and Places(tested, started.memory).may_change_by(tuple(counted))


def _operator(started: _Started) -> Iterator[str]:
    if started.test:
        yield f"test = {json.dumps(started.test)}  # the program waits for these before START"
    if started.pause > PAUSES[0]:
        yield f'pause = "{started.pause} s"  # it takes a while to be ready for START'
    sets = started.program.state_sets
    sent = any(each.word == "K" for each in started.program.commands)
    ways = [each for each in sets if any(t.to in tree.STOPS for t in every(tree.Target, each))]
    pulses = started.switched(sets, "Z")

    def needs_a_hand(state_set: tree.StateSet) -> bool:
        first = list(every(Input, state_set.states[0]))
        others = [e for e in first if e.kind != "K"]
        unsent = all(e.kind == "Z" and started.port(e.value) not in pulses for e in others)
        return len(others) < len(first) and unsent and not sent

    if all(map(needs_a_hand, ways)):
        yield 'stop = "60 min"  # the program does not stop by itself'
