import random
import re

import pytest
from hypothesis import given, settings, strategies as st
from medstate.bench import Ran, once

from chamber import InputError
from chamber.controllers.medstate.findings import mistakes
from chamber.controllers.medstate.language.parse import parse
from chamber.controllers.medstate.language.text import read_program
from chamber.controllers.medstate.proposal import proposed_rig
from chamber.io.rig.wiring import Wiring

CLEAN = """\
^Key = 1
^Food = 3
DIM C = 9
LIST L = 2, 4,
         6
VAR_ALIAS Ratio (pecks) = C(1)
DISKVARS = C, L, N
S.S.1,
S1, #START: SET C(1) = 2 ---> S2
S2, C(1)#R^Key: ON ^Food; Z1; SHOW 1, Fed, N ---> S3
S3, .5": OFF ^Food; RANDD X = L; ~OnFreq(MG, BOX, C[1]);~ ---> S2
S.S.2,
S1, #Z1 ! #K2: ADD N; IF (N >= 2) AND (S.S.1 = 3) [@Done, @More]
      @Done: WITHPI = 10000 [@A, @B]
         @A: SET C(2) = -987.987 ---> STOPSAVE
         @B: ---> SX
      @More: ---> SX
"""


def outcome(text):
    ran = Ran(text, START=[1], R1=range(10, 1000, 30))
    return ran.effects, ran.memory.now, ran.memory.saved()


def test_the_clean_program():
    assert outcome(CLEAN) == (
        [(40, "ON", 3), (90, "CALL", "OnFreq"), (90, "OFF", 3), (130, "ON", 3)],
        130,
        {"C": [0, 2], "L": [2, 4, 6], "N": 2},
    )


@pytest.mark.parametrize(
    ("old", "new", "doubted"),
    [
        ("\n", "\r\n", False),
        ("\n", "\r", False),
        ("\n", "\t\\ a comment with ~ and ---> and é\n", False),
        ("ON ^Food", "on^food", False),
        (">=", "> =", False),
        ("-987.987", "- 987.987", False),
        ("WITHPI", "With PI", False),
        ("DISKVARS", "DISK VARS", False),
        ("C(1)#R^Key", "C (1) #R ^Key", False),
        ("^Food", "^Food Hopper", False),
        ("^Food", "^CS+", False),
        ("^Food", "^CS-", False),
        ("^Key", "^Key-1", False),
        (" ---> ", "; ---> ", False),
        ("#K2:", "#K2:;", False),
        ("@Done:", "@Something else:", False),
        ("[@A, @B]", "[@B, @A]", False),
        ("S.S.2,", "S.S.2", False),
        ("S.S.2,", "S.S.32,", False),
        ("--->", "-->", False),
        ("--->", "---->", False),
        ("SHOW 1, Fed, N", "SHOW, 1, Fed: #R (n = all), N, 2,, N", False),
        ("SHOW 1, Fed, N", "SHOWEX 1, Fed, N, 2; CLEAR 1, 9", False),
        ("^Key = 1", "^Key = 1\n^KEY = 1\nY2KCOMPLIANT\nPRINTORIENTATION = LANDSCAPE", False),
        ("DIM C = 9", "DIM B = ^Food, C = 9", False),
        ("STOPSAVE", "StopAbortFlush", False),
        ("^Key = 1", "^Key == 1", True),
        ("; Z1", "; #Z1", True),
        ("^Food; Z1", "^Food\nZ1", True),
        ("ADD N; IF", "ADD N IF", True),
        ("SET C(1) = 2", "C(1) = 2", True),
        ("S.S.2,", "S.S.3,\nS1,\nS.S.3,", True),
    ],
)
def test_an_irregular_spelling_changes_nothing(old, new, doubted):
    assert old in CLEAN
    text = CLEAN.replace(old, new)
    assert outcome(text) == outcome(CLEAN)
    assert [each.name for each in parse(text, "x").remarks] == ["open-rule"] * doubted


def test_a_colon_may_be_missing_before_the_arrow():
    assert Ran('S.S.1, S1, #START ---> S2\nS2, 1" ---> STOPSAVE', START=[7]).memory.now == 107


def test_a_sign_belongs_to_a_constant_only_where_it_is_no_operator():
    ran = once(
        "SET A = ^CS+1, B = ^CS+ + 1, C = ^CS-^CS-, D = ^CS", "^CS = 10\n^CS+ = 20\n^CS- = 3"
    )
    assert [ran[letter] for letter in "ABCD"] == [11, 21, 7, 10]


def test_several_draws_may_share_one_word():
    ran = once("RANDD G = H, K = J; RANDI A = H, B = J", "LIST H = 4\nLIST J = 7")
    assert [ran[letter] for letter in "GKAB"] == [4, 7, 4, 7]


def test_what_is_set_may_be_in_parentheses():
    assert once("SET (B(1)) = 5", "DIM B = 1")["B"] == [0, 5]


def test_a_program_may_set_its_start():
    assert once("SET STARTHOURS = 9; SET A = STARTHOURS")["A"] == 9


@pytest.mark.parametrize(
    ("pascal", "value"),
    [
        ("X := Round(2.5) + Round(3.5)", 6),
        ("X := Ln(Exp(2)) * Sqrt(9)", 6),
        ("X := -7 div 2 + 10 * (7 mod 4)", 27),
        ("B[1] := 4; Inc(B[1], 2); X := Power(B[1], 2)", 36),
        ("if (X = 0) and not (B[0] > 1) then begin X := 1; Dec(X, 3) end else X := 9", -2),
        ("{ a note } X := Trunc(2.9) (* another *)", 2),
    ],
)
def test_pascal_does_arithmetic(pascal, value):
    assert once(f"~{pascal};~", "DIM B = 1")["X"] == pytest.approx(value)


def test_pascal_draws_exponential_intervals():
    draws = 'S.S.1, S1, 0": ~X := X - 30 * LN(random);~ ---> SX'
    assert Ran(draws, ticks=4000)["X"] / 4000 == pytest.approx(30, abs=4 * 30 / 4000**0.5)


def test_a_call_to_an_unknown_device_is_logged():
    video = "~if GetIfaceStatus() = CONNECT_OK then begin WriteEventVM(MG, BOX, 'go'); end;~"
    ran = once(video)
    assert ran.effects == [(1, "CALL", "WriteEventVM")]
    assert [each.name for each in ran.memory.program.remarks] == ["open-rule"]


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("DIM C = 9", "DIM C = 1500000", 3), ("S.S.2,", "S.S.40,", 12), ("SHOW 1", "SHOW 500", 10)],
)
def test_what_is_past_a_limit_of_med_pc_is_found(old, new, line):
    found = mistakes(parse(CLEAN.replace(old, new), "task.MPC"), 0.01, Wiring())
    assert [each.line for each in found if each.name == "past-limit"] == [line]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig"])
def test_any_usual_encoding_is_read(tmp_path, encoding):
    file = tmp_path / "task.MPC"
    file.write_bytes(f"\\ José\r\n{CLEAN.replace('Fed', 'µl')}\x1a".encode(encoding))
    assert outcome(read_program(file)) == outcome(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Z1;", "LIMIT X, 1, 5;", "line 10: the command LIMIT is not supported"),
        ("Z1;", "bkgrnd 1;", "line 10: the command BKGRND is not supported"),
        ("Z1;", "MAXARRAY X = C, 0, 9;", "line 10: the command MAXARRAY is not supported"),
        ("Z1;", "FEED 3;", "line 10: cannot read 'FEED': expected a supported command"),
        ("Z1;", "ZAP;", "line 10: cannot read 'ZAP;'"),
        ("Z1;", "~for X := 1 to 3 do Inc(N);~;", "line 10: the inline Pascal `for X := 1 to"),
        ("Z1;", "~X := Gamma(X);~;", "line 10: the Pascal function Gamma is not supported"),
        ("Z1;", "~Total := 1;~;", "line 10: the inline Pascal sets Total, which is none"),
        ("ON ^Food", "ON ^Fod", "line 10: the constant ^Fod is not declared; did you mean 'food'"),
        ("^Food = 3", "^Food = 3\n^food = 4", "line 3: ^food was declared before"),
        ("ADD N", "ADD C", "line 13: C is an array"),
        ("ADD N", "ADD N(1)", "line 13: N is used as an array"),
        ("X = L", "X = Y", "line 11: Y is used as an array"),
        ("DIM C = 9", "DIM C = 9, C = 3", "line 3: the array C is declared twice"),
        ("DIM C = 9", "DIM C = 99999999999", "line 3: the arrays have over 2,000,000 elements"),
        ('.5":', "5:", "line 11: a time needs a unit"),
        ('S3, .5"', 'S3, 1": ---> SX\n.5"', "line 12: a state may wait for only one time"),
        ("S3, .5", "S2, .5", "line 11: S.S.1 has two states S2"),
        ("S.S.1 = 3", "S.S.7 = 3", "line 13: there is no state set S.S.7"),
        ("(N >= 2) AND", "N AND", "line 13: AND needs comparisons"),
        ("      @More: ---> SX\n", "", "line 16: the program ends where a branch"),
        ("---> S3", "---> T3", "line 10: cannot read 'T3': expected a state"),
        ("= 2 --->", "= " + "(1+" * 300 + "1" + ")" * 300 + "--->", "line 9: branches or expr"),
        (CLEAN, "", "task.MPC: has no state set"),
        (CLEAN, "S\0.\0", "task.MPC: is not plain text"),
        (CLEAN, " " * 500_001, "task.MPC: is over the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_a_refusal_names_the_line_and_the_cause(old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse(CLEAN.replace(old, new, 1), "task.MPC")


def test_a_long_ladder_of_branches_runs():
    ladder = "".join(f"IF X = {n} [@a, @b] @a: SET Y = {n} ---> STOPSAVE @b:" for n in range(100))
    assert Ran(f'S.S.1, S1, 0": SET X = 99; {ladder} ---> SX')["Y"] == 99


def loads_and_runs_or_is_refused(text):
    try:
        program = parse(text, "task.MPC")
    except InputError as error:
        assert re.match(r"task\.MPC(, line \d+)?: [^\n]+$", str(error))
    else:
        mistakes(program, 0.01, Wiring())
        proposed_rig(program)
        outcome(text)


def test_a_damaged_program_gives_only_clear_errors():
    pieces, rng = re.findall(r"[A-Za-z]+|\d+|\s+|.", CLEAN), random.Random(1)
    spares = [
        *pieces,
        "9" * 400,
        "/0",
        "NOT",
        "'",
        "#T",
        "\u212a",
        "²",
        "\f",
        "LIST",
        "FLUSH",
        "BTIME",
    ]
    for _ in range(400):
        damaged = pieces[:]
        for _ in range(rng.choice([1, 1, 2, 5])):
            at = rng.randrange(len(damaged))
            damaged[at : at + rng.randrange(3)] = rng.choices(spares, k=rng.randrange(3))
        loads_and_runs_or_is_refused("".join(damaged))


@settings(max_examples=60)
@given(st.text(max_size=30), st.integers(0, len(CLEAN)))
def test_any_text_anywhere_gives_only_clear_errors(text, at):
    loads_and_runs_or_is_refused(CLEAN[:at] + text + CLEAN[at:])
