"""The rig file that is proposed for a program that has none."""

import tomllib

import pytest

import chamber
from chamber.controllers.medstate.language.parse import parse
from chamber.controllers.medstate.proposal import proposed_rig
from chamber.io.formats.medpc.write import printed
from chamber.protocols.program import ProposedRigWarning

pytestmark = pytest.mark.usefixtures("one_round")

# The lever is out while its output is off, and the box is tested before START.
AWKWARD = """\
^LLever = 1
^Nosepoke = 5
^ManualReward = 6
^Feeder = 9
S.S.1,
S1, 0.001": SET X = 1; ON ^LLever ---> S2
S2, #R^Nosepoke: ---> S3
S3, #START: OFF X ---> S4
S4, 2#RX ! #R^ManualReward: ON ^Feeder, ^LLever; ADD N ---> S5
S5, 0.05": OFF ^Feeder ---> S6
S6, #R^Nosepoke: ---> S7
S7, #R^Nosepoke: ---> S7
    0.02": IF N < 10 [@More, @Done]
        @More: OFF X ---> S4
        @Done: LOCKON ^LLever ---> STOPSAVE
"""


def proposal(text):
    return tomllib.loads(proposed_rig(parse(text, "task.MPC")))


def test_the_proposal_follows_how_ports_are_used():
    assert proposal(AWKWARD) == {
        "program": {"resolution": "1 ms", "level": {"5": "0.3 s"}, "active_low": [1]},
        "inputs": {"1": "left", "5": "magazine", "6": "experimenter"},
        "outputs": {"1": "left lever", "9": "pellet"},
        "operator": {"test": [5]},
    }


def test_the_proposal_serves_unedited(tmp_path):
    (tmp_path / "task.MPC").write_text(AWKWARD)
    with pytest.warns(ProposedRigWarning):
        protocol = chamber.protocol(tmp_path / "task.MPC")
    run = chamber.simulate(protocol, "random", seed=1)
    assert (run.sessions.pecks[0], run.sessions.rewards[0]) == (20, 10)
    assert set(run.responses.key) == {"left"}


SLOW_TEST = """\
^Lever = 1
^Pellet = 2
VAR_ALIAS Ratio = F
S.S.1, S1, #R^Lever: ---> S2
       S2, 4": Z1 ---> S3
       S3, #K1: ---> SX
S.S.2, S1, #Z1: ---> S2
           0.01": SET F = 5 ---> SX
       S2, #START: ---> S3
       S3, F#R^Lever: ON ^Pellet ---> S4
       S4, 0.5": OFF ^Pellet ---> STOPSAVE
"""


def test_the_operator_waits_for_a_slow_box_test_and_the_setting_holds(tmp_path):
    assert proposal(SLOW_TEST)["operator"] == {"test": [1], "pause": "10 s"}
    (tmp_path / "task.MPC").write_text(SLOW_TEST)
    with pytest.warns(ProposedRigWarning):
        protocol = chamber.protocol(tmp_path / "task.MPC", {"operator.set": {"Ratio": 6, "F": 7}})
    assert chamber.simulate(protocol, "slow", seed=1).sessions.pecks[0] == 7


def test_a_light_that_is_only_declared_does_not_darken_the_only_key():
    text = "^LeftLever = 1\n^LeftKeyLight = 4\nS.S.1, S1, #R^LeftLever: ADD N ---> SX"
    assert proposal(text)["outputs"] == {}


def test_with_no_names_the_briefest_output_feeds():
    text = """S.S.1, S1, #START: ON 7 ---> S2
        S2, #R1: ON 2, 3 ---> S3
        S3, 3": OFF 3 ---> S4
        S4, 20": OFF 2 ---> S2"""
    assert proposal(text)["outputs"] == {"3": "hopper"}


def test_a_program_with_no_feeder_is_taken_to_give_no_food(tmp_path):
    text = '^Shock = 2\nS.S.1, S1, 600": ON ^Shock ---> S2\nS2, 1": OFF ^Shock ---> STOPSAVE'
    (tmp_path / "task.MPC").write_text(text)
    with pytest.warns(ProposedRigWarning, match="extinction = true"):
        assert chamber.check(tmp_path / "task.MPC").findings == []


def test_a_program_with_no_stop_is_taken_to_be_stopped_by_hand():
    assert proposal("S.S.1, S1, #R1: ADD N ---> SX")["operator"] == {"stop": "60 min"}


def test_a_sipper_may_stay_in_until_the_stop(tmp_path):
    text = """S.S.1, S1, 5#R1: ON 3 ---> S2
        S2, 20': OFF 3 ---> STOPSAVE"""
    (tmp_path / "task.MPC").write_text(text)
    (tmp_path / "box.toml").write_text('inputs = { 1 = "top" }\noutputs = { 3 = "hopper" }')
    protocol = chamber.protocol(tmp_path / "task.MPC", rig=tmp_path / "box.toml")
    assert chamber.simulate(protocol, "slow", seed=1).sessions.food[0] == 1200  # with no warning


@pytest.mark.parametrize(
    ("value", "text"), [(536.3, "536.3000"), (1049.4, "1049.400"), (12364.6, "12364.60")]
)
def test_decimals_are_dropped_to_fit_the_field(value, text):
    assert printed(value, 8, 4) == text


def test_a_box_test_that_ends_with_a_k_pulse_is_seen_through(tmp_path):
    text = """S.S.1, S1, 0.1": ON 3 ---> S2
        S2, #R1: OFF 3 ---> S3
        S3, #K1: Z1 ---> S4
        S4, 5': ---> SX
        S.S.2, S1, #Z1: ---> S2
        S2, #START: ---> S3
        S3, 4#R1: ---> STOPSAVE"""
    assert proposal(text)["operator"] == {"test": [1, "K1"]}
    (tmp_path / "task.MPC").write_text(text)
    with pytest.warns(ProposedRigWarning):
        protocol = chamber.protocol(tmp_path / "task.MPC")
    assert chamber.simulate(protocol, "slow", seed=1).sessions.pecks[0] == 4
