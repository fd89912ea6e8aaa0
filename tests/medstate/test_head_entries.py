"""The animal enters the magazine when a program waits for that, and not when it only counts."""

import pytest

import chamber

pytestmark = pytest.mark.usefixtures("one_round")

STARTED = """\
S.S.1,
S1, #START: ---> S2
S2, #R3: ON 1 ---> S3
S3, #R1: OFF 1; ON 3 ---> S4
    10": OFF 1 ---> S5
S4, 0.5": OFF 3 ---> S5
S5, 20": ADD N; IF N < 3 [@More, @Done] @More: ---> S2 @Done: ---> STOPSAVE
S.S.2,
S1, #START: ---> S2
S2, 10': ---> STOPSAVE
"""
RIG = 'inputs = { 1 = "left", 3 = "magazine" }\noutputs = { 1 = "left lever", 3 = "pellet" }\n'


class Steady(chamber.Agent):
    def pause(self, view, rng):
        return 2.0


@pytest.fixture
def load(tmp_path):
    def load(program, rig=RIG):
        (tmp_path / "task.MPC").write_text(program)
        (tmp_path / "box.toml").write_text(rig)
        return chamber.protocol(tmp_path / "task.MPC", rig=tmp_path / "box.toml")

    return load


def entries(protocol, bird=Steady):
    events = chamber.simulate(protocol, bird, seed=1).events
    return events.time[events.detail == "magazine"].tolist()


@pytest.mark.parametrize(
    "program",
    [
        STARTED,
        STARTED.replace("S2, #R3: ON 1 ---> S3", 'S2, #R3: ON 1 ---> S3\n5": ---> S5'),
        STARTED.replace("#R3", "#Z1") + "S.S.3, S1, #R3: Z1 ---> SX",
        STARTED + 'S.S.3, S1, #R3: ADD H ---> S2\nS2, 3": ---> S1',
    ],
    ids=["plain", "limited hold", "passed on by a pulse", "also counted"],
)
def test_an_entry_starts_each_trial(load, program):
    # A trial is 1 s to the magazine, 2 s to the press, 0.5 s of pellet and 20 s of ITI. Nothing
    # shows that the ITI is over, and so the animal may take up to a second to find that out.
    times = entries(load(program.replace("0.5", "1")))
    starts, collections = times[::3], times[1::3]
    assert len(times) == 9  # it collects as the food begins, and again as it ends
    assert starts == pytest.approx([1, 25, 49], abs=1)
    assert collections == pytest.approx([start + 3 for start in starts])


@pytest.mark.parametrize(
    "listener",
    [
        "#R3: ADD H ---> SX",
        "#R3: ADD H ---> S2",  # it restarts the wait
        '#R3: ---> S9\nS9, 5": ---> S2',  # a timeout
    ],
)
def test_entries_that_bring_nothing_sooner_are_not_made(load, listener):
    program = f"""S.S.1, S1, #START: ---> S2
        S3, 5": ---> STOPSAVE
        S2, 30": ON 1 ---> S3
            {listener}"""
    assert entries(load(program)) == []


def test_an_animal_that_has_stopped_starts_no_trials(load):
    assert entries(load(STARTED), "silent") == []
    endless = load(STARTED.partition("S.S.2")[0])
    assert "no-time-limit" in [each.name for each in chamber.check(endless).findings]


def test_a_fixed_lever_is_offered_by_its_cue_light(load):
    rig = RIG.replace("left lever", "left cue")
    assert chamber.simulate(load(STARTED, rig), Steady, seed=1).sessions.rewards[0] == 3


def test_such_a_program_is_clean_and_so_is_a_pulse_that_only_marks_its_trials(load):
    program = STARTED.replace("N < 3", "N < 20").replace("#R3: ON 1", "#R3: ON 1; Z1")
    checked = chamber.check(load(program, RIG + 'program.trial = "Z1"'))
    assert checked.findings == []
    assert checked.forecast.phases["phase 1"]["trials"].median == 20
    assert [each.name for each in chamber.check(load(program)).findings] == ["pulse-never-awaited"]


def test_an_entry_that_loses_to_a_press_on_its_tick_is_made_again(load):
    program = """S.S.1, S1, #START: ON 2 ---> S2
        S2, 3#R3: ON 9; ADD N ---> S3
        S3, 0.5": OFF 9; IF N >= 45 [@a, @b] @a: ---> STOPSAVE @b: ---> S4
        S4, #R3: ADD W ---> SX
            #R7: ---> S2
        S.S.2, S1, #START: ---> S2
        S2, 30': ---> STOPSAVE"""
    rig = 'inputs = { 3 = "right", 7 = "magazine" }\noutputs = { 2 = "right lever", 9 = "pellet" }'
    run = chamber.simulate(load(program, rig), "random", birds=12, seed=1)
    assert run.sessions.rewards.tolist() == [45] * 12
    ticks = run.events.set_index(["subject", "time"])
    clashes = ticks[ticks.event == "peck"].index.intersection(
        ticks[ticks.detail == "magazine"].index
    )
    assert len(clashes) > 0
