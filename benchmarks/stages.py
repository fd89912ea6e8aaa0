"""Times `stages` against the built-ins that it copies, or tries it on made-up protocols.

python benchmarks/stages.py [ENGINE]
python benchmarks/stages.py random [COUNT]
"""

import os
import sys
import time
from collections import Counter
from pathlib import Path

import chamber

os.environ["CHAMBER_CORES"] = "1"
TESTS = Path(__file__).parent.parent / "tests" / "stages"
PECKS = {"compiled": 1_000_000, "simpy": 5_000}
MOST_SESSIONS, REPEATS = 2000, 3

TWO_PECKS = {
    "start": {"lit": {"top": "white"}, "on": "top", "to": "choice"},
    "choice": {
        "lit": {"left": "white", "right": "white"},
        "when": [{"on": "any", "chance": 0.1, "food": 2}, {"on": "any", "to": "end"}],
    },
}
"""The hardest case: every peck moves the trial on."""


def pairs():
    for file in sorted((TESTS / "twins").glob("*.toml")):
        yield file.stem, (chamber.protocol(file), chamber.protocol(file.stem))
    both = {"stages": {"stages": TWO_PECKS}, "probabilistic-choice": {"left": 0.1, "right": 0.1}}
    tables = [{"procedure": p, "settings": s, "end": {"rewards": 70}} for p, s in both.items()]
    yield "probabilistic-choice", [chamber.protocol(table) for table in tables]


def timed(protocol, sessions, engine, record):
    """Give the CPU seconds and the pecks of a whole call of `simulate`."""
    started = time.process_time()
    run = chamber.simulate(
        protocol, "random", sessions=sessions, seed=1, engine=engine, record=record
    )
    return time.process_time() - started, run.sessions["pecks"].sum()


def speed(engine="compiled"):
    for record in "events", "sessions":
        print(f"{engine}, keeping {record}: ns a peck in stages, in the built-in, and their ratio")
        for name, pair in pairs():
            sessions = min(PECKS[engine] // timed(pair[0], 1, engine, record)[1] + 1, MOST_SESSIONS)
            rounds = [[timed(p, sessions, engine, record) for p in pair] for _ in range(REPEATS)]
            ours, theirs = (1e9 * s / pecks for s, pecks in map(min, zip(*rounds, strict=True)))
            print(f"  {name:24} {ours:8.0f} {theirs:8.0f} {ours / theirs:6.2f}", flush=True)


def made_up(count=2000):
    sys.path.insert(0, str(TESTS))
    from random_stages import outcome

    outcomes = Counter()
    for seed in range(int(count)):
        try:
            outcomes[outcome(seed)] += 1
        except Exception as error:
            error.add_note(f"The protocol is Author({seed}).protocol()")
            raise
    print(dict(outcomes))


if __name__ == "__main__":
    made_up(*sys.argv[2:]) if sys.argv[1:2] == ["random"] else speed(*sys.argv[1:])
