import itertools
import math
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import chamber
from chamber import LEFT, RIGHT, Agent, state
from chamber.protocols.agents import built_in_agents

EXP_1 = "horner-staddon-1987-exp1"


@pytest.mark.parametrize("name", built_in_agents())
def test_every_built_in_passes_check_agent(name, monkeypatch):
    # Other tests compile each of them.
    monkeypatch.setattr("chamber.simulation.agent_check.compiles", lambda _: False)
    assert chamber.check_agent(name) is None


def test_check_agent_finds_chance_from_elsewhere():
    class Unseeded(Agent):
        def pause(self, view, rng):
            return random.random()

    with pytest.raises(chamber.PluginError, match="two logs for one seed"):
        chamber.check_agent(Unseeded)


def test_check_agent_finds_weights_that_change_state():
    class Impure(Agent):
        asked: int = state(0)

        def weights(self, view, out):
            self.asked += 1
            Agent.weights(self, view, out)

    with pytest.raises(chamber.PluginError, match="must change only `out`"):
        chamber.check_agent(Impure)


def test_any_python_runs_on_simpy_however_long_the_run():
    class Diarist(Agent):
        def __post_init__(self):
            self.turns = itertools.cycle({"l": LEFT, "r": RIGHT}.values())
            self.key = next(self.turns)

        def weights(self, view, out):
            out[self.key] = 1

        def learn(self, option, amount, delay):
            self.key = next(self.turns)

    trials = chamber.simulate(EXP_1, Diarist(), sessions=1).trials
    assert set(trials["s"][32:]) == {0.5}
    with pytest.raises(chamber.InputError, match="Diarist runs only on SimPy"):
        chamber.simulate(EXP_1, Diarist(), engine="compiled")


def test_opting_in_is_not_inherited():
    class Child(type(chamber.agent("ratio-invariance"))):
        w = 0.25

    assert Child().w == 0.25
    with pytest.raises(chamber.InputError, match="runs only on SimPy"):
        chamber.simulate(EXP_1, Child(), engine="compiled")


def test_a_setting_that_changes_is_refused():
    class Drifting(Agent):
        s: float = 0.5

        def learn(self, option, amount, delay):
            self.s += 1

    with pytest.raises(chamber.PluginError, match="changes its setting `s`"):
        chamber.simulate(EXP_1, Drifting(), sessions=1)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def learn(self, option, amount, delay):\n  1 / 0", "line 4: ZeroDivisionError"),
        ("def weights(self, view, out):\n  out[8] = 1", "line 4: IndexError"),
        ("def weights(self, view, out)\n  pass", "line 3: expected ':'"),
        ("rate = undefined", "line 3: NameError"),
        ("def __init__(self):\n  pass", "line 2: TypeError: Mine has an __init__"),
    ],
)
def test_an_error_in_a_plugin_points_to_its_line(body, message, tmp_path, cli):
    (tmp_path / "mine.py").write_text(f"import chamber\nclass Mine(chamber.Agent):\n {body}\n")
    result = cli("run", EXP_1, "--agent", "mine.py:Mine")
    assert result.returncode == 2
    assert f"mine.py, {message}" in result.stderr
    assert "Traceback" not in result.stderr


def test_settings_may_differ_between_birds():
    birds = chamber.agent("random", start=[0, 1, 0])
    run = chamber.simulate(chamber.protocol(EXP_1, {"end.trials": 40}), birds, sessions=1)
    choices = run.trials.groupby("subject")["choice"].agg(lambda keys: "".join(set(keys)))
    assert choices.tolist() == ["left", "right", "left"]
    with pytest.raises(chamber.InputError, match="settings for 3 birds, but 2"):
        chamber.simulate(EXP_1, birds, birds=2)
    with pytest.raises(chamber.InputError, match="one value for each bird"):
        chamber.agent("ratio-invariance", w=[0.1, 0.2], step=[0.1])


def test_birds_cannot_share_a_list_by_accident():
    with pytest.raises(TypeError, match=r"all birds would share Shared\.q"):
        type("Shared", (Agent,), {"q": [0.5, 0.5]})


def test_state_may_start_as_nan_and_objects_carry_over_between_phases():
    class Remembering(chamber.Procedure):
        variables = ("share",)
        best: float = state(math.nan)
        seen: chamber.Window = state(chamber.Window(100))

        def trial(self, box):
            box.note("share", self.seen.mean())
            self.seen.add(True)
            box.wait(1)

    table = {
        "procedure": Remembering,
        "end": {"trials": 1},
        "phases": [{}, {}, {"reset": ["seen"]}],
    }
    assert chamber.simulate(table).trials["share"].tolist() == [0.5, 1, 0.5]


def test_two_plugins_cannot_silently_share_a_helper(tmp_path):
    for version in "v1", "v2":
        (tmp_path / version).mkdir()
        (tmp_path / version / "bird_params.py").write_text("S = 0.1")
        (tmp_path / version / "bird.py").write_text(
            "import chamber\nfrom bird_params import S\nclass Bird(chamber.Agent): pass"
        )
    chamber.agent(tmp_path / "v1" / "bird.py")
    with pytest.raises(chamber.PluginError, match="rename one of them"):
        chamber.agent(tmp_path / "v2" / "bird.py")


def test_a_trial_that_yields_is_refused():
    class Yielding(chamber.Procedure):
        def trial(self, box):
            yield box.clock.env.timeout(1)

    with pytest.raises(chamber.InputError, match="must not `yield`"):
        chamber.protocol({"procedure": Yielding, "end": {"trials": 1}})


SCRIPT = """from __future__ import annotations
import chamber, chamber.simulation.birds
from chamber import Probability
class Mine(chamber.Agent):
    rate: Probability = 0.1
    seen: float = chamber.state(0.0)
chamber.simulation.birds.LONG_RUN = 0
print(len(chamber.simulate("own-procedure", Mine(), birds=2).sessions))
"""


def test_a_scripts_own_pigeon_runs_in_other_processes(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    env = os.environ | {"CHAMBER_CORES": "2", "PYTHONPATH": str(Path(chamber.__file__).parents[1])}
    assert int(subprocess.check_output([sys.executable, tmp_path / "script.py"], env=env)) == 6


def test_a_misspelt_method_is_refused_and_a_helper_is_not():
    class Misspelt(Agent):
        def lern(self, option, amount, delay): ...

    class Helped(Agent):
        def weight(self, key):
            return 1.0

        def pause(self, view, rng):
            return self.weight(LEFT)

    with pytest.raises(chamber.PluginError, match="`lern` is never called; did you mean `learn`"):
        chamber.simulate(EXP_1, Misspelt)
    assert chamber.check_agent(Helped) is None


def test_a_count_that_each_phase_would_put_back_is_refused():
    class Counting(chamber.Procedure):
        total = 0

        def trial(self, box):
            box.wait(1)
            self.total += 1

    with pytest.raises(chamber.PluginError, match=r"`total: \.\.\. = chamber\.state"):
        chamber.simulate({"procedure": Counting, "end": {"trials": 2}})


def test_a_derived_field_must_be_set():
    class Unfinished(Agent):
        window: chamber.Window = chamber.derived()

    with pytest.raises(chamber.PluginError, match="`__post_init__` must set it"):
        chamber.simulate(EXP_1, Unfinished)


def test_a_class_takes_a_value_for_each_bird():
    assert [bird.peck_rate for bird in chamber.agent(Agent, peck_rate=[30, 60])] == [30, 60]


def test_hidden_state_needs_the_same_parts_in_each_bird():
    class Sized(Agent):
        size: int = 1
        values: list[float] = state([])

        def __post_init__(self):
            self.values = [0.0] * self.size

    with pytest.raises(chamber.InputError, match="the same parts"):
        chamber.simulate(EXP_1, chamber.agent(Sized, size=[1, 2]), hidden=True)
