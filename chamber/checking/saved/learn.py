"""Learns from a program how to read its data files."""

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from chamber.checking.saved.account import Account, Listed, Traced
from chamber.checking.saved.clocks import GAP
from chamber.checking.saved.codes import PLAIN
from chamber.checking.saved.meanings import meanings_of
from chamber.checking.saved.words import occasion
from chamber.config.errors import InputError
from chamber.controllers.medstate.language.parse import parse
from chamber.controllers.medstate.language.text import read_program
from chamber.controllers.medstate.language.tree import Program
from chamber.controllers.medstate.machine.machine import Machine
from chamber.controllers.medstate.machine.memory import Memory
from chamber.controllers.medstate.machine.trace import Trace
from chamber.controllers.medstate.proposal import proposed_rig
from chamber.controllers.medstate.session.operator import get_ready
from chamber.core.clock import Clock
from chamber.core.ports import UNLIT
from chamber.io.rig.file import Data, Rig
from chamber.io.rig.wiring import FEEDERS, MAGAZINE, Wiring

PACES = (1.0, 3.0, 8.0)
"""For each session that is run, the mean seconds between responses."""
RESPONSES = 1500
"""After so many the animal stops, and the session runs on to its end."""
LONGEST = 4 * 3600
BUSIEST = 150_000
"""The ticks with work to do after which a session is cut short."""
RESOLUTIONS = (0.01, 0.002, 0.001)


class Learned(NamedTuple):
    data: Data
    notes: dict[str, str]
    """For each code, what leads to it."""
    units: tuple[float, ...]
    """What `data.unit` may be. There are several if it is the installation's own tick."""


def learn_rig(program: Path) -> Learned:
    """Run a program, and return which of its arrays and codes stand for which events."""
    parsed = parse(read_program(program), str(program))
    rig = Rig(**tomllib.loads(proposed_rig(parsed)))
    sessions = [_session(parsed, rig, seed, pace) for seed, pace in enumerate(PACES)]
    account = Account(parsed, rig, sessions)
    options = [_reading(account, each) for each in _groups(account)]
    if not options:
        raise InputError(f"{program}: saves no list of events' times")
    return max(options, key=lambda each: _worth(each.data))


def _worth(data: Data) -> tuple[int, int]:
    meanings = ", ".join(data.codes.values())
    return ("peck" in meanings) + ("reward" in meanings), sum(map(bool, data.codes.values()))


def _session(program: Program, wiring: Wiring, seed: int, pace: float) -> Traced:
    """Run a session for an animal that works every input at random, and stops to eat."""
    running, rng = wiring.program, np.random.default_rng(seed)
    memory = Memory(program, running.resolution, rng, active_low=running.active_low)
    memory.trace, clock = Trace(), Clock(running.resolution)
    machine = Machine(memory)
    start, _ = get_ready(machine, wiring.operator, clock)
    magazines = [int(port) for port, name in wiring.inputs.items() if name == MAGAZINE]
    feeders = {port for port, each in wiring.wired_outputs.items() if each.name in FEEDERS}
    levers = {port: e.name for port, e in wiring.wired_outputs.items() if e.colour == UNLIT}
    ports, end = [*wiring.keys, *magazines], start + clock.ticks(wiring.operator.stop or LONGEST)

    def wait(seconds: float) -> bool:
        """Let time pass, and return whether food came."""
        effects = machine.run_unseen(min(end, memory.now + clock.ticks(seconds)))
        return any(each.word == "ON" and each.what in feeders for each in effects)

    def work(port: int) -> None:
        for tick in range(clock.ticks(running.level.get(str(port), 0)) or 1):
            memory.send(("R", port), memory.now + 1 + tick)

    made = chosen = 0
    while not machine.stop and memory.now < end and machine.busy_ticks < BUSIEST:
        if wait(0.6 + rng.exponential(pace)):
            for port in magazines:
                work(port)
            wait(5 if feeders & machine.outputs else 1)
        retracted = {name for out, name in levers.items() if out not in machine.outputs}
        offered = [each for each in ports if wiring.inputs[str(each)] not in retracted]
        if offered and made < RESPONSES:
            if chosen not in offered or rng.random() < 0.2:
                chosen = int(rng.choice(offered))
            work(chosen)
            made += 1
    memory.close_trace(stopped=bool(machine.stop))
    return Traced(memory.trace, memory.saved())


def _groups(account: Account) -> list[list[Listed]]:
    """Return the sets of lists that one rig file can read: a coded one, or plain ones alike."""
    groups: dict[object, list[Listed]] = {}
    for each in account.lists.values():
        if each.clock and each.rows.kept.any():
            is_plain = each.coding.layout == PLAIN
            groups.setdefault(each.clock if is_plain else each.letter, []).append(each)
    return list(groups.values())


def _reading(account: Account, lists: list[Listed]) -> Learned:
    first, program = lists[0], account.program
    assert first.clock
    layout, _, step, partner = first.coding
    table: dict[str, Any] = {"layout": layout, "unit": first.unit}
    table |= {"array": first.letter, "code_array": partner or None} if layout != PLAIN else {}
    table |= {"code_step": step} if step > 1 else {}
    table |= {"times": "gaps"} if first.clock.origin == GAP else {}
    table["skip"] = min(int(each.rows.element.min()) for each in lists)
    table |= {"columns": program.columns, "width": program.width, "decimals": program.decimals}

    streams = [stream for each in lists for stream in each.streams if stream.clock == first.clock]
    meanings, codes, notes = meanings_of(account, streams), {}, {}
    for stream in streams:
        code = stream.name if stream.code is None else f"{stream.code:.10g}"
        if layout == "time.code":
            code = f"{stream.code:.9f}"[2:].rstrip("0").ljust(program.decimals, "0")
        name = account.sites[stream.rows.site.iloc[0]].name
        codes[code] = ", ".join(meanings[stream])
        notes[code] = occasion(account, stream) + f" (^{name})" * bool(name)
    in_ticks = any("BTIME" in account.sites[each].source for each in first.rows.site.unique())
    raw = in_ticks and table["unit"] == account.events.tick
    units = tuple(dict.fromkeys([table["unit"], *RESOLUTIONS * raw]))
    return Learned(Data(**table, codes=codes), notes, units)
