"""Replays real Med-PC sessions against their programs, and times a simulated hour.

    python benchmarks/medstate.py replay FOLDER     a copy of JLBaroja/JAPE or of
                                                    tischfieldlab/med-associates-utils
    python benchmarks/medstate.py load FOLDER       any folder of programs
    python benchmarks/medstate.py [speed [PROGRAM RIG]]

A replay gives the program a session's responses and random outcomes, and compares every variable
that it saves with the session's file. What the numbers in a file mean is up to each program, so
each family of programs has its own few lines here.
"""

import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

import chamber
from chamber.config.errors import InputError
from chamber.controllers.medstate.language.parse import parse
from chamber.controllers.medstate.language.text import read_program
from chamber.controllers.medstate.language.tree import Branch, every
from chamber.controllers.medstate.machine.machine import Machine
from chamber.controllers.medstate.machine.memory import Memory
from chamber.controllers.medstate.machine.trace import START

STARTED = 100
"""The tick of START."""


class Recorded:
    """Stands in for `Chance`, with the outcomes that the session had."""

    def __init__(self, passes=None, draws=()):
        self.passes, self._draws = passes, iter(draws)

    def pick(self, cells, among, line):
        drawn = next(self._draws, None)
        return cells.index(drawn) if drawn in cells else 0


def crf(saved, memory):
    """B and C hold the seconds of pokes and head entries; A holds what the operator set."""
    memory.cells["A"][:] = saved["A"]
    for port, array in [(3, "B"), (6, "C")]:
        for seconds in saved[array]:
            memory.send(("R", port), STARTED + round(seconds * 100))


def jape_events(saved):
    """A holds each event as its tick, with a code in the decimals."""
    return [divmod(round(value * 100), 100) for value in saved["A"]]


def jape_concurrent(saved, memory):
    """The clock starts 8.01 s after START, so the pecks before that all read 0."""
    events, zero = jape_events(saved), STARTED + 801
    lit = events.index((0, 22))
    for place, (tick, code) in enumerate(events):
        if code in (11, 12, 13):
            memory.send(("R", code - 10), STARTED + place if place < lit else zero + tick)
    lines = [each.line for each in every(Branch, memory.program.state_sets) if each[0] == "WITHPI"]
    codes, happened = dict(zip(lines, (74, 84), strict=True)), set(events)
    memory.chance = Recorded(
        lambda _, line: (memory.now - zero, codes[line]) in happened, saved.get("V", ())
    )
    if not any(code == 2 for _, code in events):  # it has no end code, and was stopped by hand
        return zero + round(saved["T"])


def jape_autoshaping(saved, memory):
    """The intervals and sides that were drawn show in the times of the key lights."""
    events = jape_events(saved)
    for tick, code in events:
        if code in (11, 12, 13):
            memory.send(("R", code - 10), STARTED + tick)
    ends = [0, *(tick for tick, code in events if code == 34)]
    lights = [tick for tick, code in events if code in (22, 23)]
    intervals = [(light - end) / 100 for end, light in zip(ends, lights, strict=False)]
    lines = [each.line for each in every(Branch, memory.program.state_sets) if each[0] == "WITHPI"]
    codes, happened = dict(zip(lines, (22, 32, 33), strict=False)), set(events)
    memory.chance = Recorded(
        lambda _, line: (memory.now - STARTED, codes[line]) in happened, intervals
    )


FAMILIES = {"CRF": crf, "japede_": jape_concurrent, "atsh_": jape_autoshaping}


def replay(program, saved, family):
    """The letters whose saved values differ from the replay's."""
    memory = Memory(program, 0.01)
    machine = Machine(memory)
    machine.run_unseen(STARTED - 1)
    memory.send(START, STARTED)
    machine.run_unseen(family(saved, memory) or 2_000_000)
    ours = memory.saved()
    return "".join(k for k in sorted(saved | ours) if printed(saved.get(k)) != printed(ours.get(k)))


def printed(values):
    return [f"{each:.3f}" for each in values] if isinstance(values, list) else f"{values:.3f}"


def sessions_in(folder):
    for file in sorted(folder.rglob("*")):
        if file.is_file() and file.read_bytes()[:5] == b"File:":
            for text in file.read_text(encoding="latin-1").split("Start Date:")[1:]:
                saved = {}
                for letter, rest in re.findall(r"^([A-Z]):(.*(?:\n +\d+:.*)*)", text, re.M):
                    values = [float(v) for v in re.sub(r"\d+:", "", rest).split()]
                    saved[letter] = values[0] if rest.split("\n")[0].strip() else values
                yield file, re.search(r"MSN: (.*)", text)[1].strip(), saved


def programs_in(folder):
    return [file for file in sorted(folder.rglob("*")) if file.suffix.lower() == ".mpc"]


@cache
def versions(file):
    """The program, and then its earlier versions if the folder is a git clone."""

    def git(*arguments):
        ran = subprocess.run(["git", *arguments], cwd=file.parent, capture_output=True)
        return ran.stdout.decode(errors="replace")

    found = [parse(read_program(file), file.name)]
    for commit in git("log", "--format=%H", "--", file.name).split()[1:]:
        with suppress(InputError):
            found.append(parse(git("show", f"{commit}:./{file.name}"), file.name))
    return found


def same_lists(program, saved):
    return all([n.value for n in items] == saved.get(k) for k, items in program.lists.items())


def replay_all(folder):
    programs = {file.stem: file for file in programs_in(Path(folder))}
    counts = Counter()
    for file, name, saved in sessions_in(Path(folder)):
        family = next((each for start, each in FAMILIES.items() if name.startswith(start)), None)
        if not family or name not in programs:
            counts["no program", ""] += 1
            continue
        present, *earlier = versions(programs[name])
        if not (differing := replay(present, saved, family)):
            outcome = "match"
        elif any(not replay(each, saved, family) for each in earlier if same_lists(each, saved)):
            outcome = "match an earlier version"
        else:
            outcome = f"differ in {differing}"
            print(f"{file.name} ({name}) {outcome}", flush=True)
        counts[family.__name__, outcome] += 1
        if family is not crf and "A" not in differing:
            counts[family.__name__, "have the event array that the present version gives"] += 1
    for (family, outcome), count in sorted(counts.items()):
        print(f"{count:5} {family} {outcome}")


def load_all(folder):
    counts = Counter()
    for file in programs_in(Path(folder)):
        try:
            parse(read_program(file), file.name)
            counts["load"] += 1
        except InputError as error:
            counts["are refused for their Pascal" if "Pascal" in str(error) else "are refused"] += 1
            print(error)
    for outcome, count in counts.items():
        print(f"{count:5} {outcome}")


VARIABLE_INTERVAL = """
DIM A = 50000
DISKVARS = A
S.S.1, S1, #START: ON 1 ---> S2
       S2, 1": WITHPI = 333 [@Set, @No] @Set: ---> S3 @No: ---> SX
       S3, #R1: OFF 1; ON 2 ---> S4
       S4, 3": OFF 2; ON 1 ---> S2
S.S.2, S1, #R1: SET A(I) = BTIME; ADD I ---> SX
{}
S.S.9, S1, 60': ---> STOPSAVE
"""
EXTRAS = {
    "no clock state": "",
    "a 10 ms clock state": 'S.S.4, S1, 0.01": ADD T; IF T < 0 [@Never] @Never: ---> STOPSAVE',
    "a Z-pulse on every tick": 'S.S.4, S1, 0.01": Z1 ---> SX\nS.S.5, S1, #Z1: ADD T ---> SX',
}


def an_hour(protocol, agent):
    """The best CPU time of five sessions, for each simulated hour."""
    times = []
    for seed in range(5):
        began = time.process_time()
        run = chamber.simulate(protocol, agent, sessions=1, seed=seed, engine="simpy")
        times.append((time.process_time() - began) / run.sessions.duration[0] * 3600)
    return min(times)


def speed(*program_and_rig):
    with tempfile.TemporaryDirectory() as folder:
        rig = Path(folder, "box.toml")
        rig.write_text('inputs = {1 = "top"}\noutputs = {1 = "top", 2 = "hopper"}')
        protocols = {"variable-interval, built in": chamber.protocol("variable-interval")}
        for name, text in EXTRAS.items():
            Path(folder, "vi.MPC").write_text(VARIABLE_INTERVAL.format(text))
            protocols[f"VI with {name}"] = chamber.protocol(Path(folder, "vi.MPC"), rig=rig)
    if program_and_rig:
        program, rig = program_and_rig
        protocols[Path(program).name] = chamber.protocol(program, rig=rig)
    times = {name: an_hour(protocol, "random") for name, protocol in protocols.items()}
    for name, seconds in times.items():
        ratio = seconds / times["variable-interval, built in"]
        print(f"{name:45} {seconds:6.3f} s an hour {ratio:5.1f} x")


if __name__ == "__main__":
    job, *arguments = sys.argv[1:] or ["speed"]
    {"replay": replay_all, "load": load_all, "speed": speed}[job](*arguments)
