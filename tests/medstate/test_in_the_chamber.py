import json
import pickle
import re
import tomllib
import warnings

import pytest

import chamber
from chamber import LEFT, InputError, ProgramWarning, ProposedRigWarning
from chamber.controllers.medstate.language.parse import parse
from chamber.controllers.medstate.proposal import proposed_rig
from chamber.io.formats.medpc import read_sessions
from chamber.protocols.agents import built_in_agents

RATIO = """\
^LeftKey = 1
^LeftLight = 5
^Feeder = 3
^HouseLight = 7
DIM A = 999
VAR_ALIAS Pecks for food = F
DISKVARS = A, F, N
S.S.1,
S1, 0.01": SET F = 3 ---> S2
S2, #START: ON ^HouseLight, ^LeftLight; Z2 ---> S3
S3, F#R^LeftKey: OFF ^LeftLight; ON ^Feeder; Z1 ---> S4
S4, 2.5": OFF ^Feeder; ADD N; IF N < 4 [@More, @Done]
      @More: ON ^LeftLight; Z2 ---> S3
      @Done: ---> STOPSAVE
S.S.2,
S1, #START: ---> S2
S2, 0.01": ADD T ---> SX
S.S.3,
S1, #R^LeftKey: SET A(I) = T + 0.12; ADD I; SET A(I) = -987.987 ---> SX
    #Z1: SET A(I) = T + 0.54; ADD I; SET A(I) = -987.987 ---> SX
"""
RIG = """\
inputs = { 1 = "left" }
outputs = { 3 = "hopper", 5 = "left red", 7 = "house" }
"""


class Steady(chamber.Agent):
    """Pecks a second after each peck or change."""

    def pause(self, view, rng):
        return 1.0


class Blind(Steady):
    pecks_dark_keys = True

    def weights(self, view, out):
        out[LEFT] = 1.0


@pytest.fixture
def load(tmp_path):
    def load(program=RATIO, rig=RIG, changes={}):  # noqa: B006
        (tmp_path / "task.MPC").write_text(program)
        (tmp_path / "box.toml").write_text(rig)
        return chamber.protocol(tmp_path / "task.MPC", changes, rig=tmp_path / "box.toml")

    return load


@pytest.fixture
def run(load):
    return lambda *files, bird=Steady: chamber.simulate(load(*files), bird, seed=1)


def rows(run, event, *columns):
    return run.events.query("event == @event")[["time", *columns]].values.tolist()


def saved(run, folder):
    run.save(folder)
    return read_sessions((folder / "bird-1_session-001.medpc").read_bytes())[0]


def test_a_fixed_ratio(run, tmp_path):
    result = run()
    assert rows(result, "reward", "key", "value") == [[t, "left", 2.5] for t in (3, 8.5, 14, 19.5)]
    assert rows(result, "light_on", "key", "detail")[:2] == [
        [0, "left", "red"],
        [0, "house", "white"],
    ]
    assert result.trials.start.tolist() == [0, 5.5, 11, 16.5]
    session = result.sessions.iloc[0]
    assert (session.duration, session.food, session.end_reason) == (22, 10, "program")

    data = saved(result, tmp_path / "out")
    assert data.scalars == {"F": 3, "N": 4}
    assert data.arrays["A"][:5].tolist() == [100.12, 200.12, 300.12, 300.54, 650.12]
    assert (data.synthetic, data.header["MSN"], data.header["End Time"]) == (
        True,
        "task",
        "09:00:24",
    )
    again = chamber.read(tmp_path / "out")
    assert again.trials.equals(result.trials)


def test_the_data_file_reads_back_through_the_same_rig_file(run, tmp_path):
    data = """[data]
        layout = "time.code"
        array = "A"
        unit = "10 ms"
        codes = { "120" = "peck left", "540" = "reward left" }"""
    result = run(RATIO, RIG + data, bird="random")
    result.save(tmp_path / "out")
    assert chamber.read(tmp_path / "out").events.equals(result.events)
    back = chamber.read(tmp_path / "out" / "bird-1_session-001.medpc", rig=tmp_path / "box.toml")
    assert back.headers[0]["synthetic"]
    for event in "peck", "reward":
        assert rows(back, event, "key") == rows(result, event, "key")


def test_a_peck_on_a_dark_key_reaches_the_program(run, tmp_path):
    result = run(bird=Blind)
    assert rows(result, "peck", "detail")[3:5] == [[4, "food"], [5, "food"]]
    assert saved(result, tmp_path / "out").arrays["A"][4:6].tolist() == [400.12, 500.12]


def test_every_pigeon_runs_and_can_be_sent_to_another_process(load):
    protocol = load(changes={"end.time": 60})
    for name in built_in_agents():
        assert len(chamber.simulate(protocol, name, sessions=2, seed=1).sessions) == 2
    assert pickle.loads(pickle.dumps(protocol)).resolved == protocol.resolved


def test_a_log_holds_enough_to_run_it_again(load):
    first = chamber.simulate(load(), "random", seed=5)
    resolved = json.loads(json.dumps(first.headers[0]["protocol"]))
    assert chamber.simulate(resolved, "random", seed=5).events.equals(first.events)


@pytest.mark.parametrize("trial", ["Z2", "s.s.1, s3", "output 5"])
def test_what_starts_a_trial_and_what_is_logged(run, trial):
    table = f'program = {{ trial = "{trial}", variables = {{ fed = "N * 10" }}, states = [1] }}\n'
    result = run(RATIO, table + RIG)
    trials = result.trials[["start", "rewarded", "latency"]].values.tolist()
    assert trials == [[start, True, 1] for start in (0, 5.5, 11, 16.5)]
    assert result.trials.fed.tolist()[:3] == [0, 10, 20]
    assert rows(result, "state", "detail")[:2] == [[0, "S.S.1 S3"], [3, "S.S.1 S4"]]


@pytest.mark.parametrize("name", ["pecks FOR food", "F"])
def test_the_operator_sets_a_variable_and_stops_by_hand(run, name, tmp_path):
    result = run(RATIO, RIG + f'[operator]\nset = {{ "{name}" = 1 }}\nstop = "6 s"')
    assert rows(result, "reward") == [[1], [4.5]]
    assert result.sessions.end_reason.tolist() == ["time"]
    assert saved(result, tmp_path / "out").scalars == {"F": 1, "N": 1}


def test_the_operator_tests_the_box_and_sends_pulses(run):
    program = """S.S.1, S1, #R2: ---> S2
                        S2, #START: ---> S3
                        S3, #K4: ON 9 ---> S4
                        S4, 1": ---> STOPSAVE"""
    operator = '[operator]\nstop = "1 min"\npulses = [{ k = 4, at = "7 s" }]\n'
    assert rows(run(program, RIG + operator), "code") == []
    tested = run(program, RIG + operator + "test = [2]")
    assert rows(tested, "code", "detail", "value") == [[7, "output_on", 9]]


LEVERS = """\
S.S.1,
S1, #START: ON 1 ---> S2
S2, #R1: OFF 1; RANDI K = L; SET J = K ---> S3
S3, 0.5": ON 3 ---> S4
S4, 0.05": OFF 3; SUB J; IF J > 0 [@Again, @Done] @Again: ---> S3 @Done: ---> S5
S5, #R6: ADD N; IF N < 6 [@More, @Done] @More: ON 1 ---> S2 @Done: ---> STOPSAVE
"""
LEVER_RIG = """\
inputs = { 1 = "left", 6 = "magazine" }
outputs = { 1 = "left lever", 3 = "pellet 45" }
"""


def test_a_train_of_pellets_is_one_reward_whose_amount_is_known_at_once(run):
    result = run("LIST L = 1, 2, 3, 4\n" + LEVERS, LEVER_RIG + '[program]\nvariables.pellets = "K"')
    trials = result.trials
    assert trials.pellets.nunique() > 1
    assert trials.amount.tolist() == (45 * trials.pellets).tolist()
    assert set(trials.delay) == {0.5}
    assert rows(result, "light_on", "key", "detail", "value")[0] == [0, "left", "unlit", 1]


def test_an_input_in_level_mode_registers_while_it_is_held(run, tmp_path):
    program = 'S.S.1, S1, #R1: ADD N ---> SX\nS.S.2, S1, #START: ---> S2\nS2, 3.5": ---> STOPSAVE'
    result = run(program, 'inputs = { 1 = "poke" }\nprogram.level = { 1 = "0.2 s" }')
    assert saved(result, tmp_path / "out").scalars["N"] == 3 * 20


def test_a_device_routine_is_a_stimulus(run):
    program = """S.S.1, S1, #START: SET V = 4000;
                            ~SetDur(MG, BOX, 1500); OnFreq(MG, BOX, V);~ ---> S2
                        S2, 9": ---> STOPSAVE"""
    result = run(program)
    assert rows(result, "code", "detail", "value") == [[0, "SetDur", 1500], [0, "OnFreq", 4000]]
    assert rows(result, "light_on", "key") + rows(result, "light_off") == [[0, "tone"], [1.5]]


def test_a_rig_may_have_many_outputs(run):
    lamps = range(1, 31)
    rig = "[outputs]\n" + "".join(f'{n} = "lamp {n}"\n' for n in lamps)
    program = f'S.S.1, S1, #START: ON {", ".join(map(str, lamps))} ---> S2\nS2, 1": ---> STOPSAVE'
    assert rows(run(program, rig), "light_on", "key") == [[0, f"lamp {n}"] for n in lamps]


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("DIM A = 999", "DIM A = 9", r"line 20: A\(10\) is outside the array.*Med-PC may not"),
        ("A, F, N", "A\nDISKVARS = F", "line 8: this is a second DISKVARS.*not known"),
        ("STOPSAVE", "STOPKILL", "line 14: STOPKILL throws the session's data away"),
        ("F = 3", "F = 3 ADD X", "line 9: a semicolon is missing.*not known"),
    ],
)
def test_a_run_says_what_went_wrong(run, tmp_path, old, new, warning):
    with pytest.warns(ProgramWarning) as caught:
        run(RATIO.replace(old, new), bird=Blind).save(tmp_path / "out")
    assert re.search(rf"task\.MPC, {warning}", str(caught[0].message))
    assert (tmp_path / "out" / "bird-1_session-001.medpc").exists() == (new != "STOPKILL")


def test_a_sweep_says_what_went_wrong(load):
    protocol = load(RATIO + "S.S.9,\nS1, #START: SET X = 1 / Y ---> SX\n")
    with pytest.warns(ProgramWarning, match="zero"):
        chamber.sweep(protocol, {"end.time": [30]}, seed=1)


def test_the_protocols_own_end_rules_still_apply(load):
    for rule in "end.rewards", "end.trials":
        result = chamber.simulate(load(changes={rule: 2}), Steady, seed=1)
        assert result.sessions.duration.tolist() == [11]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ('operator.set = { "Peck for food" = 1 }', "did you mean 'pecks for food'"),
        ("operator.set = { A = 1 }", "operator.set: 'A': A is an array"),
        ('operator.set = { "A(1000)" = 1 }', "the array A runs from 0 to 999"),
        ('program.trial = "S.S.1 S9"', "program.trial: the program has no state S.S.1 S9"),
        ('program.trial = "Z3"', "program.trial: the program never sends Z3"),
        ('program.trial = "output 6"', "program.trial: the program never turns on output 6"),
        ('program.variables = { x = "A(1000)" }', "variables.x: the array A runs from 0 to 999"),
        ('program.trial = "sometimes"', "program.trial: 'sometimes' should be"),
        ('program.variables = { x = "Q(1)" }', "program.variables.x: Q is used as an array"),
        ('program.variables = { delay = "N" }', "logs already use the name 'delay'"),
        ("program.states = [8]", "no state set S.S.8"),
        ("program.level = { 4 = 1 }", "program.level has input 4"),
        ("program.resolution = 0", "resolution"),
        ("protocol.sessions = 0", "protocol: sessions"),
    ],
)
def test_a_rig_file_that_does_not_fit_is_refused(load, more, message):
    with pytest.raises(InputError, match=rf"box\.toml: .*{re.escape(message)}"):
        load(RATIO, RIG + more)


def test_a_rig_is_proposed_from_the_constants_names():
    program = """^L Lever = 1\n^RightLever = 2\n^HeadEntry = 3\n^CentreKey = 4
        ^Out_LeftLever = 1\n^RightLever = 2\n^Pellet = 3\n^LeftLight = 4\n^HL = 7\n^Fan = 8
        ^centre_light_red = 9\n^MagLight = 10
        S.S.1, S1, #R^LLever ! #R^RightLever ! #R^HeadEntry ! #R^CentreKey:
            ON ^Out_LeftLever, ^RightLever, ^Pellet, ^LeftLight, ^HL, ^Fan, ^MagLight, 16 ---> SX"""
    rig = tomllib.loads(proposed_rig(parse(program, "task.MPC")))
    assert rig["inputs"] == {"1": "left", "2": "right", "3": "magazine", "4": "top"}
    assert rig["outputs"] == {
        **{"1": "left lever", "2": "right lever", "3": "pellet", "4": "left light"},
        **{"7": "house", "9": "top red", "10": "mag light"},
    }


def test_with_no_rig_file_the_proposal_is_used_and_shown(load, tmp_path):
    load()
    with pytest.warns(ProposedRigWarning, match=r'3 = "hopper" +# \^Feeder'):
        protocol = chamber.protocol(tmp_path / "task.MPC")
    with warnings.catch_warnings(action="error"):
        assert chamber.simulate(protocol, Steady).sessions.food.tolist() == [10]
    assert "guessed" in protocol.file.assumed[0]


def test_the_command(load, cli, tmp_path):
    load()
    result = cli("run", "task.MPC", "--rig", "box.toml", "--set", "operator.set.F=7", "--out", "o")
    assert (result.returncode, result.stderr) == (0, "")
    assert (
        read_sessions((tmp_path / "o/bird-1_session-001.medpc").read_bytes())[0].scalars["F"] == 7
    )
    refused = cli("run", "variable-interval", "--rig", "box.toml")
    assert (refused.returncode, "goes with a Med-PC program" in refused.stderr) == (2, True)
