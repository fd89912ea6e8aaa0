import tomllib

import pytest

from chamber.controllers.medstate.findings import mistakes
from chamber.controllers.medstate.language.parse import parse
from chamber.controllers.medstate.proposal import proposed_rig
from chamber.io.rig.wiring import Wiring

SOUND = """\
^Key = 1
^Hopper = 3
DIM C = 9
S.S.1,
S1, #START: ON 7 ---> S2
S2, 5#R^Key: ON ^Hopper; Z1 ---> S3
S3, 3": OFF ^Hopper ---> S2
S.S.2,
S1, #Z1: ADD C(9); IF C(9) / 2 >= 20 [@Done, @More]
      @Done: ---> STOPSAVE
      @More: ---> SX
S.S.3,
S1, #START: ---> S2
S2, #R^Key: ADD N ---> SX
    0.01": ADD T ---> SX
"""


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("", "", []),
        ("Z1 ---> S3", "Z1 ---> S2", [("unreachable-state", 7)]),
        ("Hopper ---> S2", "Hopper ---> SX", [("dead-end-state", 7)]),
        ("Hopper ---> S2", "Hopper ---> S4", [("missing-state", 7)]),
        ('S3, 3"', "S3, #Z5", [("dead-end-state", 7), ("pulse-never-sent", 7)]),
        ("Z1 --->", "Z1; Z2 --->", [("pulse-never-awaited", 6)]),
        ("Z1 --->", "ZN --->", []),
        (
            "; Z1 --->",
            " --->",
            [("dead-end-state", 9), ("pulse-never-sent", 9), ("never-stops", 10)],
        ),
        ("STOPSAVE", "SX", [("never-stops", 4)]),
        ("STOPSAVE", "STOPKILL", [("discards-data", 10)]),
        ("STOPSAVE", "STOPABORT", [("stops-unsaved", 10)]),
        ("---> STOPSAVE", "FLUSH ---> STOPKILL", []),
        ("OFF ^Hopper", "", [("output-left-on", 6)]),
        ("ON ^Hopper", "LOCKON ^Hopper", [("output-left-on", 6)]),
        ('0.01"', '0.001"', [("rounded-time", 15)]),
        ("ADD C(9)", "ADD C(10)", [("array-overflow", 9)]),
        ("/ 2", "/ (1 - 1)", [("division-by-zero", 9)]),
        ("ADD N ---> SX", "---> SX\n#R1: ADD N ---> SX", [("shadowed-input", 15)]),
        ("ADD T ---> SX", "---> SX\n#R2: ADD N ---> SX\n#Z1: ---> SX", [("shadowed-input", 16)]),
    ],
)
def test_each_mistake_is_found_on_its_line_and_nothing_else(old, new, found):
    program = parse(SOUND.replace(old, new, 1), "task.MPC")
    assert [(each.name, each.line) for each in mistakes(program, 0.01, guessed(program))] == found


def test_a_time_is_whole_or_not_by_the_rigs_resolution():
    program = parse(SOUND.replace('0.01"', '0.004"'), "task.MPC")
    assert mistakes(program, 0.002, Wiring()) == []
    assert mistakes(program, 0.01, Wiring())[0].text == (
        "0.004 s is not a whole number of 10 ms ticks, so it takes 0.01 s"
    )


def guessed(program):
    return Wiring(**tomllib.loads(proposed_rig(program)))
