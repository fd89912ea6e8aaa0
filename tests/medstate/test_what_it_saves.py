"""What `check` says of a program's saved variables, and the rig file that is learnt from them."""

import warnings

import numpy as np
import pytest

import chamber
from chamber.checking.saved.learn import learn_rig
from chamber.io.rig.file import Rig

pytestmark = pytest.mark.usefixtures("one_round")

# FR 5 for three minutes. Presses have the code .1, and pellets .2.
SOUND = """\
^Lever = 1
^Pellet = 3
DIM A = 9999
VAR_ALIAS Ratio = F
S.S.1,
S1, 0.01": SET F = 5, A(0) = -987.987 ---> S2
S2, #START: ---> S3
S3, F#R^Lever: ON ^Pellet; ADD R; Z1 ---> S4
S4, 0.5": OFF ^Pellet ---> S3
S.S.2,
S1, #R^Lever: ADD N; SET A(I) = T + 0.1; ADD I; SET A(I) = -987.987 ---> SX
S.S.3,
S1, #Z1: SET A(I) = T + 0.2; ADD I; SET A(I) = -987.987 ---> SX
S.S.4,
S1, #START: ---> S2
S2, 0.01": ADD T ---> SX
S.S.5,
S1, #START: ---> S2
S2, 3': ---> STOPSAVE
"""
RIG = 'inputs = { 1 = "top" }\noutputs = { 3 = "pellet" }\nprotocol.agent.name = "random"\n'
PRESS = "SET A(I) = T + 0.1; ADD I; SET A(I) = -987.987"
PELLET = "SET A(I) = T + 0.2; ADD I; SET A(I) = -987.987"


@pytest.fixture
def write(tmp_path):
    def write(*changes, name="task.MPC"):
        text = SOUND
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new, 1)
        (tmp_path / name).write_text(text)
        (tmp_path / "box.toml").write_text(RIG)
        return tmp_path / name

    return write


def check(program, **options):
    return chamber.check(program, rig=program.with_name("box.toml"), **options)


def test_each_saved_variable_is_described(write):
    checked = check(write())
    said = {each.port: each.text for each in checked.contingencies if each.about == "saved"}
    assert checked.findings == []
    assert said == {
        "A": "times in units of 10 ms, with codes (time.code); room for 10,000",
        "A code .1": "each response on top",
        "A code .2": "each response on top that brings food",
        "F": '"Ratio": always 5',
        "I": "counts each response on top",
        "N": "counts each response on top",
        "R": "counts each response on top that brings food",
        "T": "the session's time, in units of 10 ms",
    }


@pytest.mark.parametrize(
    ("changes", "name", "line"),
    [
        (("ADD R;", "ADD R, N;"), "counted-twice", 8),
        (("T + 0.2", "T + 0.1"), "counted-twice", 11),
        ((PELLET, "SET A(I) = T + 0.2"), "list-overwritten", 13),
        (("T + 0.2; ADD I;", "T + 0.2;"), "list-lost", 13),
        (("T + 0.2", "R + 0.2"), "times-out-of-order", 13),
        (("S2, 3':", "S2, 2': SET T = 0 ---> S3 S3, 1':"), "times-out-of-order", 11),
        (
            (
                "ADD N; ",
                "",
                "S.S.3,",
                'S.S.6, S1, #R^Lever: ADD N ---> S2 S2, 0.3": ---> S1 S.S.3,',
            ),
            "counter-disagrees",
            12,
        ),
        (("DIM A = 9999", "DIM A = 9999\nDISKFORMAT = 6.1"), "codes-lost", 12),
        (
            (
                "DIM A = 9999",
                "DIM A = 9999, B = 999\nDISKFORMAT = 12.1",
                "ADD R;",
                "ADD R; SET B(R) = T / 100;",
            ),
            "digits-lost",
            9,
        ),
        (
            ("DIM A = 9999", "DIM A = 9999, B = 9", "F = 5,", "F = 5, B(0) = -987.987,"),
            "list-stays-empty",
            6,
        ),
    ],
)
def test_a_fault_in_what_is_saved_is_found_on_its_line(write, changes, name, line):
    found = {each.name: each.lines for each in check(write(*changes)).findings}
    assert line in found.pop(name)
    assert not found


@pytest.mark.parametrize(
    ("size", "name", "severity"), [(20, "array-overflow", "error"), (800, "array-room", "note")]
)
def test_an_array_is_judged_by_the_rate_that_fills_it(write, size, name, severity):
    (finding,) = check(write("9999", str(size))).findings
    assert (finding.name, finding.severity) == (name, severity)
    if name == "array-room":  # a press or a pellet in each element, and a pellet for 5 to 8 presses
        presses = int(finding.problem.partition("after ")[2].split()[0])
        assert size * 5 / 6 <= presses <= size * 8 / 9


def test_two_programs_differ_in_what_they_save_and_two_copies_do_not(write):
    old = write(name="old.MPC")
    swapped = write("T + 0.1", "T + 0.3")
    assert {each.port for each in check(swapped, against=old).differences} == {
        "A code .1",
        "A code .3",
    }
    assert check(write("S.S.4,", "\\ the clock\nS.S.4,"), against=old).differences == []


LAYOUTS = {
    "time.code": (),
    "gaps": (*("T + 0.1", "T + 0.1, T = 0", "T + 0.2", "0.2"),),
    "time*code": ("T + 0.1", "T + 1015", "T + 0.2", "T + 25", "ADD T", "SET T = T + 10000"),
    "code+time": ("T + 0.1", "T + 10000", "T + 0.2", "T + 20000", "ADD T", "SET T = T + 0.01"),
    "time+code": (
        *("DIM A = 9999", "DIM A = 9999, B = 9999"),
        *("T + 0.1", "T, B(I) = 1", "T + 0.2", "T, B(I) = 2"),
    ),
    "array-per-event": (
        *("DIM A = 9999", "DIM A = 9999, B = 9999"),
        *("T + 0.1", "T / 100", PELLET, "ADD J; SET B(J) = T / 100"),
        *("SET F = 5,", "SET F = 5, I = 1,", "A(0) = -987.987", "A(1) = -987.987"),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_learnt_rig_reads_back_what_the_bird_did(write, tmp_path, layout):
    program = write(*LAYOUTS[layout])
    data = learn_rig(program).data
    assert (data.layout, data.times) == (
        ("time.code", "gaps") if layout == "gaps" else (layout, "absolute")
    )
    run = chamber.simulate(chamber.protocol(program, rig=tmp_path / "box.toml"), seed=1)
    run.save(tmp_path / "logs")
    with warnings.catch_warnings(action="error"):
        read = chamber.read(str(tmp_path / "logs/*.medpc"), rig=Rig(data=data))
    for event in "peck", "reward":
        ours, theirs = (each.events.time[each.events.event == event] for each in (run, read))
        assert len(ours) > 20
        np.testing.assert_allclose(theirs, ours, atol=0.021)


@pytest.mark.parametrize(
    "changes",
    [
        (),
        (PELLET, "", "ADD R;", f"{PELLET};"),
        (PRESS, "", "ADD R;", f"{PRESS};"),
        (PRESS, "", PELLET, "", "ADD R;", f"{PRESS}; {PELLET};"),
    ],
)
def test_on_fr_1_the_press_and_the_reward_keep_their_own_codes(write, changes):
    codes = learn_rig(write("F = 5", "F = 1", *changes)).data.codes
    assert (codes["100"], codes["200"].split()[0]) == ("peck lever", "reward")


def test_a_clock_of_raw_ticks_leaves_the_unit_to_the_installation(write):
    learnt = learn_rig(write("T + 0.1", "BTIME - U + 0.1", "T + 0.2", "BTIME - U + 0.2"))
    assert learnt.units == (0.01, 0.002, 0.001)


def test_a_program_that_saves_no_times_teaches_no_rig(write):
    with pytest.raises(chamber.InputError, match="saves no list of events' times"):
        learn_rig(write(PRESS, "", PELLET, ""))
