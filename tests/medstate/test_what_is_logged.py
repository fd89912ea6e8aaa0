"""Amounts, credit and variables, against values worked out by hand."""

import random
import warnings
from functools import reduce
from operator import add

import pytest

import chamber
from chamber import LEFT, RIGHT, InputError

PORTS = """inputs = { 1 = "left" }
outputs = { 3 = "hopper", 4 = "pellet 45", 8 = "pellet", 9 = "hopper" }
"""
ENDS_AT_10 = '\nS.S.9, S1, #START: ---> S2\nS2, 10": ---> STOPSAVE'


class Metronome(chamber.Agent):
    """Pecks a second after each peck or change, whatever is lit: left, and right in the dark."""

    pecks_dark_keys = True
    food: float = chamber.state(0.0)
    lessons: int = chamber.state(0)
    peck_times: float = chamber.state(0.0)

    def learn(self, option, amount, delay):
        self.food += amount
        self.lessons += 1

    def pecked(self, view, key):
        self.peck_times += view.now

    def pause(self, view, rng):
        return 1.0

    def weights(self, view, out):
        out[LEFT if view.available else RIGHT] = 1.0


@pytest.fixture
def run(tmp_path):
    def run(program, rig=PORTS, changes={}, **options):  # noqa: B006
        (tmp_path / "task.MPC").write_text(program)
        (tmp_path / "box.toml").write_text(rig)
        protocol = chamber.protocol(tmp_path / "task.MPC", changes, rig=tmp_path / "box.toml")
        return chamber.simulate(protocol, Metronome, seed=1, **options)

    return run


def logged(result, event, *columns):
    return result.events.query("event == @event")[["time", *columns]].values.tolist()


FEED = "S.S.1, S1, #START: ---> S2\nS2, #R1: ON 3 ---> S3\nS3, "
PELLETS = """S.S.1, S1, #START: ---> S2
    S2, #R1: ON 4 ---> S3
    S3, 0.1": OFF 4 ---> S4
    S4, 0.3": ADD N; IF N < 5 [ON 4] ---> S3\n"""


@pytest.mark.parametrize(
    ("program", "more", "amount"),
    [
        (FEED + '#R1 ! 2.5": OFF 3 ---> S4\nS4,', "", 1),  # a peck lowers the hopper early
        (FEED + "3#R1: OFF 3 ---> S4\nS4,", "", 3),  # only pecks lower it
        (FEED + '#R1: ---> S4\n 2": OFF 3 ---> S5\nS4, 4": OFF 3 ---> S5\nS5,', "", 5),
        (FEED + "2#R1: ---> STOPSAVE", "", 2),
        (FEED + '4": OFF 3 ---> S2', 'operator.stop = "2.5 s"', 1.5),
        (PELLETS, "", 5 * 45),
        (PELLETS + "#R1: ---> S5\nS5,", "", 3 * 45),
        (PELLETS, 'operator.stop = "1.5 s"', 2 * 45),
        (FEED.replace("ON 3", "ON 4, 8") + '0.1": OFF 4, 8 ---> S4\nS4,', "", 46),
        (FEED.replace("ON 3", "ON 3, 9") + '2": OFF 3 ---> S4\nS4, 1": OFF 9 ---> S5\nS5,', "", 5),
        (PELLETS.replace("ON 4 -", "ON 4, 3 -").replace("OFF 4", "OFF 4, 3"), "", 5 * 45 + 0.1),
        (  # the next trial starts while the hopper is up
            'S.S.1, S1, #START: Z1 ---> S2\nS2, #R1: ON 3 ---> S3\nS3, 0.5": Z1 ---> S4\n'
            "S4, 2#R1: OFF 3 ---> S5\nS5,",
            'program.trial = "Z1"',
            2,
        ),
    ],
)
def test_the_log_and_the_bird_have_the_amount_that_was_delivered(
    run, tmp_path, program, more, amount
):
    result = run(program + ENDS_AT_10, PORTS + more)
    assert logged(result, "reward", "value") == [[1, amount]]
    assert result.sessions.food.tolist() == [amount]
    state, pecks = result.headers[0]["state"], logged(result, "peck")
    total = reduce(add, (time for (time,) in pecks))  # as the bird adds; `sum` rounds less often
    assert (state["food"], state["peck_times"]) == (amount, total)
    assert len(pecks) - 1 <= state["lessons"] <= len(pecks)  # the last may be cut short
    if "stop" not in more:  # a trial that the operator cuts short does not count
        assert result.trials.amount[0] == amount
    result.save(tmp_path / "out")
    again = chamber.read(tmp_path / "out")
    assert again.trials.equals(result.trials)
    assert again.sessions.equals(result.sessions)
    brief = run(program + ENDS_AT_10, PORTS + more, record="sessions")
    assert brief.sessions.equals(result.sessions)


def test_a_feeder_that_comes_on_later_gives_a_reward_of_its_own(run):
    program = (
        FEED + '3": OFF 3 ---> S4\nS4,\nS.S.2, S1, 2#R1: ON 4 ---> S2\nS2, .1": OFF 4 ---> S3 S3,'
    )
    result = run(program + ENDS_AT_10, hidden=True)
    assert logged(result, "reward", "value") == [[1, 3], [2, 45]]
    assert result.headers[0]["state"]["food"] == 48


def test_an_end_rule_may_cut_a_reward_short_at_a_trials_start(run):
    program = 'S.S.1, S1, #START: Z1 ---> S2\nS2, #R1: ON 3 ---> S3\nS3, 0.5": Z1 ---> S4\n'
    program += 'S4, 3": OFF 3 ---> S2'
    result = run(program, PORTS + 'program.trial = "Z1"', {"end.trials": 1})
    assert logged(result, "reward", "value") == [[1, 0.5]]
    assert result.headers[0]["state"]["food"] == 0.5


def test_pecks_that_the_program_no_longer_counts_are_logged_as_ignored(run):
    program = 'S.S.1, S1, #START: ---> S2\nS2, #R1: ADD N ---> SX\n7.5": ---> S3\nS3,'
    result = run(program + ENDS_AT_10, PORTS + 'program.variables.n = "N"')
    pecks = result.events.query("event == 'peck'")
    assert pecks.value.sum() == logged(result, "variable", "value")[-1][1] == 7
    assert pecks.query("time > 7.5").detail.tolist() == ["ignored"] * 3


def test_a_counted_peck_on_a_dark_key_takes_no_credit_for_delayed_food(run):
    program = """S.S.1, S1, #START: ON 5 ---> S2
                        S2, #R1: OFF 5 ---> S3
                        S3, 2.5": ON 3 ---> S4
                        S4, 0.5": OFF 3 ---> STOPSAVE
                 S.S.2, S1, #R2: ADD N ---> SX"""
    rig = """inputs = { 1 = "left", 2 = "right" }
             outputs = { 3 = "hopper", 5 = "left", 6 = "right" }"""
    result = run(program, rig)
    assert logged(result, "peck", "key") == [[1, "left"], [2, "right"], [3, "right"]]
    assert logged(result, "reward", "key") == [[3.5, "left"]]


def test_free_food_is_not_credited_to_a_peck_in_an_earlier_trial(run):
    program = """S.S.1, S1, #START: Z1 ---> S2
                        S2, #R1: ---> S3
                        S3, 1.5": Z1 ---> S4
                        S4, 2": ON 3 ---> S5
                        S5, 1": OFF 3 ---> STOPSAVE"""
    rewards = run(program, PORTS + 'program.trial = "Z1"').events.query("event == 'reward'")
    assert rewards.key.isna().tolist() == [True]


def test_a_variable_is_logged_when_it_changes_and_in_its_own_trial(run):
    program = """S.S.1, S1, #START: Z1 ---> S2
                        S2, 0.3": ADD D ---> S3
                        S3, 0.1": Z1 ---> S2"""
    result = run(
        program, PORTS + 'program = { trial = "Z1", variables.d = "D" }', {"end.trials": 2}
    )
    assert logged(result, "variable", "value") == [[0, 0], [0.3, 1], [0.4, 1], [0.7, 2]]
    assert result.trials.d.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("variable", "changes"),
    [
        ("D", [[0, 0], [0.25, 1], [0.27, 0]]),  # in a branch of a clock, and undone at once
        ("T", [[tick / 100, tick] for tick in range(40)]),
        ("BTIME - 200", [[tick / 100, tick] for tick in range(40)]),
        ("1 / D", [[0.25, 1]]),  # it has no value while D is 0
    ],
)
def test_each_change_of_a_variable_is_logged_on_its_own_tick(run, variable, changes):
    program = """S.S.1, S1, #START: Z1 ---> S2
                        S2, 0.4": Z1 ---> SX
                 S.S.2, S1, #START: ---> S2
                        S2, 0.01": ADD T; IF T = 25 [@a, @b]
                            @a: SET D = 1 ---> SX
                            @b: IF T = 27 [SET D = 0] ---> SX"""
    rig = PORTS + f'program = {{ trial = "Z1", variables.x = "{variable}" }}'
    result = run(program, rig, {"end.trials": 1})
    assert logged(result, "variable", "value") == changes
    assert result.trials.x.tolist() == [changes[-1][1]]


def test_the_last_trial_does_not_take_the_next_ones_value(run):
    program = FEED + '0.5": OFF 3; ADD D; IF D < 3 [@a, @b] @a: ---> S2 @b: ---> STOPSAVE'
    assert run(program, PORTS + 'program.variables.d = "D"').trials.d.tolist() == [0, 1, 2]


def test_a_log_is_readable_though_a_routine_is_given_infinity(run, tmp_path):
    program = 'S.S.1, S1, 0.1": SET X = X * X + 2; ~SetFreq(MG, BOX, X);~ ---> SX'
    run(program + ENDS_AT_10).save(tmp_path / "out")
    assert chamber.read(tmp_path / "out").events.query("event == 'code'").value.isna().all()


def test_a_tones_length_may_be_set_before_start(run):
    program = """S.S.1, S1, 0.01": ~SetDur(MG, BOX, 1500);~ ---> S2
                        S2, #START: ~OnFreq(MG, BOX, 4000);~ ---> S3
                        S3,"""
    assert logged(run(program + ENDS_AT_10), "light_off", "key")[0] == [1.5, "tone"]


@pytest.mark.parametrize("setting", ["operator.stop", "program.resolution"])
def test_a_change_that_would_do_nothing_is_refused(run, setting):
    with pytest.raises(InputError, match=f"{setting} .* rig file"):
        run(ENDS_AT_10, changes={setting: "1 s"})


def feeding_program(rng):
    """Outputs 13 and 14, which are not wired, echo the hopper and the pellet dispenser."""

    def statement(awaited):
        switch = rng.choice(["", "ON 3, 13", "OFF 3, 13", "OFF 3, 13", "ON 4, 14", "OFF 4, 14"])
        return f"{awaited}: {switch} ---> {rng.choice(['SX', 'S2', 'S3', 'S4'])}\n"

    times = ['0.1"', '0.4"', '1"', '1.3"']
    states = [statement(rng.choice(times)) + statement(f"{rng.randint(1, 2)}#R1") for _ in "234"]
    return "S.S.1, S1, #START: ---> S2\nS2, {}S3, {}S4, {}".format(*states)


def test_the_food_in_the_log_is_what_the_outputs_gave(run):
    rng = random.Random(1)
    for _ in range(60):
        program, feeder = feeding_program(rng), rng.choice([(3, "hopper"), (4, "pellet")])
        rig = 'inputs.1 = "left"\noutputs.{} = "{}"\noperator.stop = 9.995'.format(*feeder)
        with warnings.catch_warnings(action="ignore"):  # of food that overlaps
            result = run(program, rig)
        echo = result.events.query(f"event == 'code' and value == {feeder[0] + 10}").time.tolist()
        ons, offs = echo[::2], [*echo[1::2], result.sessions.duration[0]]
        seconds = sum(off - on for on, off in zip(ons, offs, strict=False))
        given = seconds if feeder[1] == "hopper" else len(ons)
        assert result.sessions.food[0] == pytest.approx(given), program
