"""The same seed gives the same log, whatever runs it."""

import os
import subprocess
import sys
import warnings

import pytest
import simpy
from hypothesis import given, settings, strategies as st
from scenarios import LONG_BUT_QUICK, assert_same_runs

import chamber
import chamber.simulation.engine
from chamber.engines.compiled import kernel

pytestmark = pytest.mark.usefixtures("only_compiled")

EXP_1 = "horner-staddon-1987-exp1"
share, seconds = st.floats(0, 1), st.floats(0, 5)
curve = share | st.tuples(share, share, st.floats(0.01, 0.99), share).map(
    lambda p: [[0, p[0]], [p[2], p[1]], [1, p[3]]]
)
end = st.fixed_dictionaries(
    {"time": st.floats(0.5, 400)},
    optional={
        "rewards": st.integers(1, 30),
        "trials": st.integers(1, 80),
        "choices": st.integers(1, 40),
        "idle": st.floats(0.5, 30),
    },
)
choice = st.fixed_dictionaries(
    {
        "left": curve,
        "right": curve,
        "warm_up": st.integers(0, 10),
        "window": st.integers(1, 100),
        "hopper": seconds,
    }
)


def option(colour):
    return st.fixed_dictionaries(
        {"amount": st.floats(0.5, 5), "delay": st.floats(0.5, 5), "colour": st.just(colour)}
    )


titration = st.fixed_dictionaries(
    {
        "adjust": st.sampled_from(["delay", "amount"]),
        "standard": option("red"),
        "adjusting": option("green"),
        "step": st.fixed_dictionaries(
            {
                "rule": st.sampled_from(["arithmetic", "symmetric", "asymmetric"]),
                "size": st.floats(0.05, 0.95),
            },
            optional={"floor": st.floats(0, 0.5), "ceiling": st.floats(5, 6)},
        ),
        "blocks": st.fixed_dictionaries(
            {
                "rule": st.sampled_from(["mazur", "richards", "lea"]),
                "forced": st.sampled_from([0, 2, 6]),
                "choices": st.integers(1, 3),
            }
        ),
        "adjusting_side": st.sampled_from(["left", "right", "shuffled"]),
        "start_peck": st.booleans(),
        "delay_lights": st.booleans(),
        "omit_after": st.just(0) | st.floats(0.3, 2),
        "hopper": seconds,
        "iti": seconds,
        "period": st.floats(0, 12),
    }
)
counted = st.just({"sessions": 2})
RULE = {"stability": "range-and-trend", "last": 2, "min_sessions": 2, "max_sessions": 4}
stable = st.sampled_from([RULE, RULE | {"colour": "white"}])
TIMING = {"peck_rate": st.floats(20, 300), "pause_after_food": seconds}
AGENTS = {
    "ratio-invariance": {
        "w": share,
        "step": share,
        "start": share,
        "effects": st.sampled_from(["constant", "quadratic"]),
    },
    "bush-mosteller": {"reward_rate": share, "nonreward_rate": share},
    "momentary-maximizing": {"memory": st.floats(1, 100)},
    "win-stay-lose-shift": {"stay_after_win": share, "shift_after_loss": share},
    "discounter": {
        "alpha": seconds,
        "m": st.floats(0.01, 1),
        "gamma": st.floats(0.01, 5),
        "amount_power": st.floats(0.2, 3),
        "discounting": st.sampled_from(["hyperbolic", "exponential"]),
        "choice": st.sampled_from(["boltzmann", "matching"]),
    },
}
# Each pair must be compiled. schedules/test_compiled.py has the other procedures and agents.
PAIRS = [
    *(("probabilistic-choice", name) for name in list(AGENTS)[:4]),
    ("titration", "discounter"),
]


@pytest.mark.filterwarnings("ignore::chamber.UnstableWarning")
@pytest.mark.parametrize(("procedure", "name"), PAIRS)
@settings(max_examples=40)
@given(data=st.data(), seed=st.integers(0, 2**64), hidden=st.booleans())
def test_random_protocols_agents_and_seeds(procedure, name, data, seed, hidden):
    table = titration if procedure == "titration" else choice
    reset = st.just(["value"] if procedure == "titration" else [])
    parts = {"settings": table, "end": end, "until": counted | stable, "reset": reset}
    phase = st.fixed_dictionaries(parts)
    protocol = {
        "procedure": procedure,
        "chamber": {"resolution": data.draw(st.sampled_from([0.001, 0.02, 0.03, 0.25]))},
        "phases": data.draw(st.lists(phase, min_size=1, max_size=2)),
    }
    bird = chamber.agent(name, **data.draw(st.fixed_dictionaries(AGENTS[name] | TIMING)))
    slow, fast = (
        chamber.simulate(protocol, bird, seed=seed, engine=engine, hidden=hidden)
        for engine in ("simpy", "compiled")
    )
    assert_same_runs(slow, fast)


def test_the_files_are_the_same_byte_for_byte(tmp_path):
    for engine in "simpy", "compiled":
        chamber.simulate(EXP_1, birds=2, sessions=2, seed=5, engine=engine, out=tmp_path / engine)
    files = [{f.name: f.read_bytes() for f in folder.iterdir()} for folder in tmp_path.iterdir()]
    assert len(files[0]) == 8
    assert files[0] == files[1]


@pytest.mark.parametrize("engine", ["simpy", "compiled"])
def test_what_is_kept_changes_nothing(engine):
    runs = [
        chamber.simulate("mazur-adjusting-amount", seed=2, engine=engine, record=record)
        for record in ("events", "trials", "sessions")
    ]
    assert runs[0].trials.equals(runs[1].trials)
    assert runs[0].sessions.equals(runs[1].sessions)
    assert runs[0].sessions.equals(runs[2].sessions)
    with pytest.raises(
        chamber.InputError, match='has no trials: it was kept with record="sessions"'
    ):
        _ = runs[2].trials


def test_a_bird_does_not_depend_on_the_flock_or_the_workers(monkeypatch):
    def third(birds, cores, engine):
        monkeypatch.setenv("CHAMBER_CORES", str(cores))
        run = chamber.simulate(EXP_1, birds=birds, sessions=2, seed=3, engine=engine)
        return run.events.query("subject == 'bird-3'")["time"].tolist()

    monkeypatch.setattr("chamber.simulation.birds.LONG_RUN", 0)  # so that SimPy takes processes
    assert third(3, 1, "simpy") == third(9, 3, "compiled") == third(4, 2, "simpy")


def test_a_session_far_longer_than_expected_is_kept_whole():
    lean = chamber.protocol(EXP_1, {"left": 0, "right": 0, "end.rewards": 1})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", chamber.StalledWarning)
        slow, fast = (
            chamber.simulate(lean, sessions=2, seed=1, engine=e) for e in ("simpy", "compiled")
        )
    assert len(fast.events) > 500_000
    assert_same_runs(slow, fast)


@pytest.mark.parametrize("record", ["events", "trials"])
def test_a_session_that_outgrows_its_room_stays_compiled(record):
    lean = chamber.protocol("horner-staddon-1987-exp1", left=0.002, right=0.002)
    slow = chamber.simulate(lean, sessions=1, seed=1, record=record, engine="simpy")
    assert_same_runs(
        slow, chamber.simulate(lean, sessions=1, seed=1, record=record, engine="compiled")
    )


def test_the_shortest_session_is_run():
    brief = chamber.protocol("horner-staddon-1987-exp1", {"end.time": "20 ms"})
    run = chamber.simulate(brief, sessions=1, engine="compiled")
    assert list(run.sessions["duration"]) == [0.02]


class Helper:
    owner: Helped

    def __init__(self, owner):
        self.owner = owner


class Helped(chamber.Agent):
    compiled = True
    helper: Helper = chamber.derived()

    def __post_init__(self):
        self.helper = Helper(self)


def test_a_helper_may_point_back_to_its_owner():
    assert chamber.check_agent(Helped) is None


def test_these_tests_fail_with_a_dead_compiler(monkeypatch):
    def give_up(*_):
        raise kernel.GaveUp("dead")

    monkeypatch.setattr(kernel, "run", give_up)
    with pytest.raises(AssertionError, match="the kernel gave up"):
        chamber.simulate(EXP_1, sessions=1, engine="compiled")


def test_every_wait_on_the_simpy_engine_is_a_timeout_of_simpys(monkeypatch):
    waits, timeout = [], simpy.Timeout.__init__

    def noted(self, env, delay, value=None):
        waits.append(delay)
        timeout(self, env, delay, value)

    monkeypatch.setattr(simpy.Timeout, "__init__", noted)
    run = chamber.simulate("mazur-adjusting-delay", sessions=2, seed=1, engine="simpy")
    tick = run.headers[0]["protocol"]["chamber"]["resolution"]
    assert sum(waits) * tick == pytest.approx(run.sessions["duration"].sum())


@pytest.mark.parametrize(
    ("numba", "cause"),
    [("raise ImportError('no wheel')", "cannot be loaded"), ("__version__ = '0.99.0'", "0.99.0")],
)
def test_with_no_fit_numba_a_long_run_says_so_in_a_line_and_goes_on(numba, cause, tmp_path, cli):
    (tmp_path / "numba.py").write_text(numba)  # `python -m` looks in the folder first
    (tmp_path / "long.toml").write_text(LONG_BUT_QUICK)
    result = cli("run", "long.toml", "--agent", "random", "--set", "agent.peck_rate=0.1")
    assert result.returncode == 0
    (line,) = result.stderr.splitlines()
    assert cause in line and "runs on SimPy" in line


COUNTER = """
from chamber.engines.compiled import kernel, shapes
class Counter:
    count: int
    def run(self):
        self.count += 1
counter = Counter()
counter.count = 6
kernel.run_in_place(counter, shapes.shape_of(Counter, {}))
print(counter.count)
"""


def test_a_damaged_cache_is_compiled_again(tmp_path):
    def count():
        env = os.environ | {"CHAMBER_CACHE": str(tmp_path)}
        return int(subprocess.check_output([sys.executable, tmp_path / "count.py"], env=env))

    (tmp_path / "count.py").write_text(COUNTER)
    assert count() == 7
    (file,) = tmp_path.rglob("*.nbc")
    whole = file.read_bytes()
    file.write_bytes(damaged := whole[:200] + bytes(1000) + whole[1200:])
    assert count() == 7
    assert file.read_bytes() != damaged
