import json
import re

import pytest

import chamber

pytestmark = pytest.mark.usefixtures("one_round")

SOUND = """\
^Key = 1
^Light = 1
^Feeder = 2
DIM A = 9999
S.S.1,
S1, #START: ON ^Light; SET F = 5 ---> S2
S2, F#R^Key: OFF ^Light; ON ^Feeder; ADD N ---> S3
S3, 3": OFF ^Feeder; ON ^Light ---> S2
S.S.2,
S1, #R^Key: SET A(I) = N; ADD I ---> SX
S.S.3,
S1, #START: ---> S2
S2, 3': ---> STOPSAVE
"""
RIG = 'inputs = { 1 = "top" }\noutputs = { 1 = "top", 2 = "hopper" }\n'


@pytest.fixture
def files(tmp_path):
    def write(old="", new="", more=""):
        assert old in SOUND
        (tmp_path / "task.MPC").write_text(SOUND.replace(old, new, 1))
        (tmp_path / "box.toml").write_text(RIG + more)
        return tmp_path / "task.MPC", tmp_path / "box.toml"

    return write


def check(program, rig):
    return chamber.check(program, rig=rig)


def test_a_sound_program_is_clean(files):
    checked = check(*files())
    assert checked.findings == []
    assert checked.forecast.phases["phase 1"]["minutes"].median == 3
    assert "Outputs: 1 top; 2 hopper." in checked.method


@pytest.mark.parametrize(
    ("old", "new", "name", "line"),
    [
        ("ADD I --->", "ADD I; SHOW 1, Pecks a reward, I / N --->", "division-by-zero", 10),
        ("A(I) = N", "A(I) = A(I - 1)", "negative-subscript", 10),
        ("ADD I ---> SX", "IF F > 5 [] ---> S2 S2,", "unvisited-state", 10),
        ("ADD I ---> SX", "ADD I ---> SX #R4: ADD J ---> SX", "unwired-input", 10),
        ("OFF ^Feeder;", "SET P = 7; OFF P;", "output-left-on", 7),
        ("ON ^Light ---> S2", "LOCKON ^Light ---> S2", "output-left-on", 8),
        ("ON ^Light; SET", "ON ^Light, P; SET", "no-such-port", 6),
        ("ADD I --->", "IF S.S.1 = 3 [ON ^Feeder] --->", "overlapping-food", 10),
        ("ADD N", "ADD N; ZP", "no-such-pulse", 7),
        ("S2, 3':", "S2, F * 0.5#T:", "rounded-time", 13),
        (
            "---> STOPSAVE",
            "IF N > 0 [@a, @b] @a: ---> STOPSAVE @b: ---> STOPKILL",
            "discards-data",
            13,
        ),
    ],
)
def test_a_mistake_that_takes_a_run_is_found_on_its_line(files, old, new, name, line):
    found = {each.name: each.lines for each in check(*files(old, new)).findings}
    assert found[name] == (line,)


def test_an_output_that_is_locked_on_before_start_is_meant_to_stay_on(files):
    program, rig = files("S.S.3,", 'S.S.4, S1, 0.1": LOCKON 7 ---> S2 S2, #K1: ---> SX S.S.3,')
    rig.write_text(RIG.replace('2 = "hopper"', '2 = "hopper", 7 = "noise"'))
    assert check(program, rig).errors == []


def test_what_logs_show_is_found_too(files):
    dark = ('S3, 3"', 'S3, #R^Key: ---> SX 3": OFF ^Feeder ---> S2 S4, 3"')
    assert "dark-pecks-pay" in [each.name for each in check(*files(*dark)).errors]


def test_a_program_that_the_operator_stops_need_not_stop_itself(files):
    endless = ("STOPSAVE", "SX")
    found = check(*files(*endless, 'protocol.agent = "slow"')).errors
    assert {each.name for each in found} >= {"never-stops", "never-ends"}
    assert check(*files(*endless, 'operator.stop = "6 min"')).findings == []


def test_with_no_rig_file_the_program_runs_on_the_proposed_one(files, cli, tmp_path):
    files("STOPSAVE", "STOPKILL")
    result = cli("check", "task.MPC", "--json", "--out", "report")
    (checked,) = json.loads(result.stdout)
    finding = checked["findings"][0]
    assert (result.returncode, finding["name"], finding["lines"]) == (1, "discards-data", [13])
    assert "FR 5" in checked["contingencies"][0]["text"]
    assert '2 = "hopper"' in result.stderr
    assert "ran on the proposed one" in (tmp_path / "report/task-check.html").read_text("utf-8")


def test_a_reward_that_the_second_run_cuts_short_is_no_difference(files):
    # The hopper is up for 25 s in every 26, so that is where the cut at 1,800 s or 500 steps falls.
    program, rig = files(more='operator.stop = "31 min"')
    program.write_text(
        """S.S.1, S1, #START: ON 1 ---> S2
        S2, 1": ON 2 ---> S3
        S3, #R1: ---> SX
            25": OFF 2 ---> S2"""
    )
    assert "not-repeatable" not in [each.name for each in check(program, rig).findings]


def test_a_hopper_that_goes_off_late_is_blamed_on_the_wait_and_not_the_animal(files):
    program, rig = files("S2, 3'", "S2, 10'")
    program.write_text(program.read_text().replace('S3, 3"', "S3, 3'"))
    found = {each.name: each for each in check(program, rig).findings}
    assert set(found) == {"output-left-on", "odd-hopper-time"}
    assert "stays on for 180 s, until line 8 turns it off" in found["output-left-on"].problem
    assert all("3' is minutes" in each.change for each in found.values())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('layout = "time.code", array = "B"', "array: the program's DISKVARS leaves out B"),
        ('layout = "time.code", array = "N"', "array: the program has no array N"),
        ('layout = "time+code", array = "A", code_array = "B"', "code_array: .* leaves out B"),
        ('layout = "array-per-event", codes = { b = "peck top" }', "codes: .* leaves out B"),
    ],
)
def test_events_that_the_data_file_would_lack_are_refused(files, data, message):
    saved = "DIM A = 9999", "DIM A = 9999, B = 9\nDISKVARS = A, N"
    with pytest.raises(chamber.InputError, match=rf"box\.toml: data\.{message}"):
        check(*files(*saved, f'data = {{ unit = "1 s", {data} }}'))


@pytest.mark.parametrize(
    ("slip", "meant"), [("whte", "white"), ("gren", "green"), ("levr", "lever")]
)
def test_a_misspelt_colour_is_no_new_light(files, slip, meant):
    program, rig = files()
    rig.write_text(RIG.replace('"top", 2', f'"top {slip}", 2'))
    with pytest.raises(chamber.InputError, match=rf'box\.toml: .*did you mean "top {meant}"'):
        check(program, rig)
    for own in "cue", "led", "light", "reward":
        rig.write_text(RIG.replace('"top", 2', f'"top {own}", 2'))
        assert f"top {own}" in chamber.protocol(program, rig=rig).chamber.ports


def test_a_program_that_stops_within_seconds_is_found(files):
    (finding,) = check(*files("S2, 3'", 'S2, 30"')).findings
    assert finding.name == "session-too-short"
    assert "a minute is 6,000 ticks" in finding.change


@pytest.mark.parametrize(
    ("feeder", "advice"),
    [
        ('2 = "feeder"', "No output in the rig file gives food"),
        ('3 = "hopper"', "output 3, which the program never turns on"),
    ],
)
def test_a_feeder_that_the_rig_file_lacks_is_named_as_the_cause(files, feeder, advice):
    program, rig = files("S2, 3'", "S2, 10'")
    rig.write_text(RIG.replace('2 = "hopper"', feeder))
    (finding,) = check(program, rig).findings
    assert advice in finding.change


def test_the_advice_for_a_program_in_extinction_works(files):
    program, rig = files("S2, 3'", "S2, 10'")
    unfed = RIG.replace(', 2 = "hopper"', "")
    rig.write_text(unfed)
    (finding,) = check(program, rig).findings
    line, table = re.search(
        r"put (extinction.*) under (\S+) in the rig file", finding.change
    ).groups()
    rig.write_text(f"{unfed}{table}\n{line}")
    assert check(program, rig).findings == []
