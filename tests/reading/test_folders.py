"""A lab's whole folder, with its several programs, its stray files and its damaged ones."""

import tomllib
import zipfile

import numpy as np
import pytest

import chamber
from chamber import InputError

pytestmark = pytest.mark.filterwarnings("error")

ARRAYS = '[data]\nlayout = "array-per-event"\nunit = "1 s"\n'
RIG = ARRAYS + '[data.codes]\nL = "peck left"\n'
STATES = '[data.codes]\npoke = "peck left"\n'
TSV = "time\ttype\tsubtype\tcontent\n0.000\tinfo\tsubject_id\tm1\n{}60.000\tinfo\tend_time\tx\n"
POKE = "2.000\tevent\tinput\tpoke\n"


def test_each_program_has_its_own_section(lab, med):
    rig = ARRAYS + (
        'duration_variable = "T min"\n'
        '[data.programs."*_LEFT_*".codes]\nA = "peck left"\nB = "peck right"\n'
        '[data.programs."*_right_*".codes]\nA = "peck right"\nB = "peck left"\n'
        '[data.programs.shaping]\nlayout = "time*code"\narray = "W"\ncodes.7 = "peck left"\n'
    )
    day = med("a", 1, "FR1_LEFT_v2", {"T": 1}, A=[1, 2], B=[3])
    day += med("b", 1, "FR1_RIGHT_v2", {"T": 2}, A=[1, 2], B=[3])
    run = lab({"day": day + med("c", 1, "Shaping", {"T": 0.5}, W=[50007])}, rig)
    assert run.responses.key.tolist() == ["left", "left", "right", "right", "right", "left", "left"]
    assert run.sessions.duration.tolist() == [60, 120, 30]


def test_a_program_with_no_section_is_named_and_left_out(lab, med):
    with pytest.warns(UserWarning, match=r'day: session 2: .*\[data.programs."MAG"\]'):
        run = lab({"day": med("a", L=[1]) + med("b", program="MAG", M=[4])}, RIG)
    assert run.sessions.subject.tolist() == ["a"]


def test_all_troubles_come_in_one_message(lab, med):
    whole = med(L=[1, 2])
    files = {"good": whole, "cut": whole[:-4], "wild": med("b", L=[9, 1]), "list.csv": "a,b\n"}
    with pytest.raises(InputError, match=r"(?s)2 files.*cut: .*wild: .*--skip-damaged"):
        lab(files, RIG)
    with pytest.warns(UserWarning, match=r"(?s)3 files.*cut: .*list.csv: .*wild: "):
        run = lab({}, RIG, skip_damaged=True)
    assert (len(run.sessions), len(run.left_out)) == (1, 3)
    with pytest.warns(UserWarning, match=r"^passed over .*list\.csv"):
        listed = lab({}, RIG.replace("[data]", '[data]\nleave_out = ["cut", "data/w*"]'))
    assert listed.left_out.keys() == run.left_out.keys()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty", ""),
        ("w.xlsx", "PK"),
        ("w.xlsx", {"g": [["bird", "grams"]]}),
        ("n.txt", "Fed at 5"),
    ],
)
def test_a_file_that_is_no_log_is_passed_over(name, content, lab, med):
    with pytest.warns(UserWarning, match=f"passed over .*{name}"):
        assert lab({"log": med(L=[1]), name: content}, RIG).sessions.pecks.tolist() == [1]


def test_a_glob_may_lie_under_a_name_with_brackets(lab, med, tmp_path):
    lab({"my logs [a]/one": med(L=[1])})
    assert len(chamber.read(f"{tmp_path}/data/my logs [a]/o*").sessions) == 1


def test_boxes_with_no_subject_are_told_apart(lab, med):
    day = med("", L=[1]) + med("", header={"Box": "2"}, L=[1, 2])
    sessions = lab({"day": day}, RIG).sessions
    assert sessions[["subject", "pecks"]].values.tolist() == [["day box 1", 1], ["day box 2", 2]]


def test_a_subject_that_was_typed_in_two_ways_is_one(lab, med):
    files = {name: med(name, day, L=[1]) for day, name in enumerate(["p 12", "P12", "P21"], 1)}
    with pytest.warns(UserWarning, match='subjects = {"P12" = "p 12"}'):
        assert lab(files | {"d": med("p 12", 4, L=[2])}, RIG).sessions.subject.nunique() == 2
    run = lab({}, RIG + '[data.subjects]\n"p 12" = "P12"\nP21 = "P12"')
    assert run.sessions[["subject", "session"]].values.tolist() == [["P12", n] for n in range(1, 5)]


def test_an_element_that_was_never_set_is_no_event(lab, med):
    assert lab({"a": med(L=[4, 0, 9, 0])}, RIG).events.time.tolist() == [4, 9]


def test_the_condensed_header_and_values_of_fixed_width(lab):
    text = (
        "File: C:\\x\n\nBOX:  1 SUBJECT:  R 1 EXPERIMENT: X GROUP:  2 MSN:    FR1 \n"
        "START: 03/04/24  10:00:00  END: 03/04/24  11:00:05\nA:3.000000\n"
        "L:\n     0:  5.00000 675.2000 1566.200\n"
    )
    run = lab({"a": text}, RIG)
    assert run.events.time.tolist() == [5, 675.2, 1566.2]
    assert (run.headers[0]["subject"], run.headers[0]["start"]) == ("R 1", "2024-03-04T10:00:00")


@pytest.mark.parametrize(
    ("content", "pecks"),
    [
        (TSV.format(POKE + "9999999.000\tprint\tuser\tlooks fine\n"), 1),
        (TSV.format("\twarning\t\ttoo slow\nby 3 ms\n" + POKE), 1),
        (b'I Subject ID : \xb5\nS {}\nE {"poke": 1}\nD 5 1\nP 6 5 \xb5l\n', 1),
        (TSV.partition("{}")[0] + "0.000\terror\t\tTraceback\n  File x\n", 0),
        ('I Subject ID : m1\nS {}\nE {"poke": 1}\n\n! Traceback\n  File x', 0),
    ],
    ids=["mistimed note", "long warning", "code page", "early error", "early error of version 1"],
)
def test_whole_pycontrol_files_are_read(content, pecks, lab):
    assert lab({"m1": content}, STATES).sessions.pecks.tolist() == [pecks]


def test_pycontrol_3_in_its_bundle(lab, tmp_path):
    text = (
        'time\tkind\tname\tvalue_json\tsource\n0.000\tinfo\tsubject_id\t"m1"\thost\n'
        '2.000\tevent\tpoke\tnull\tinput\n60.000\tinfo\tend_time\t"2026-03-04T10:01:00"\thost\n'
    )
    with zipfile.ZipFile(bundle := tmp_path / "m1.pycontrol.zip", "w") as archive:
        archive.writestr("data/events.tsv", text)
    sessions = lab({bundle.name: bundle.read_bytes()}, STATES).sessions
    assert sessions[["subject", "duration", "pecks"]].values.tolist() == [["m1", 60, 1]]
    with pytest.raises(InputError, match="is cut off"):
        lab({bundle.name: bundle.read_bytes()[:-30]}, STATES)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("pack", "right"),
    [
        (lambda t, c: {"A": t + c / 100}, {"layout": "time.code", "unit": "10 ms"}),
        (lambda t, c: {"A": np.diff(t, prepend=0) + c / 100}, {"times": "gaps", "unit": "10 ms"}),
        (lambda t, c: {"A": 5 * t * 10_000 + c}, {"layout": "time*code", "unit": "2 ms"}),
        (lambda t, c: {"A": t * 100 + c}, {"layout": "time*code", "code_step": 100}),
        (lambda t, c: {"A": c * 10_000 + t / 100}, {"layout": "code+time", "unit": "1 s"}),
        (lambda t, c: {"E": c, "T": t / 100}, {"array": "T", "code_array": "E", "unit": "1 s"}),
        (lambda t, c: {"A": t / 100, "B": t[c == 6]}, {"layout": "array-per-event"}),
        (lambda t, c: {"A": np.round(t / 100, 1)}, {"layout": "array-per-event", "unit": "1 s"}),
        (lambda t, c: {"A": t}, {"layout": "array-per-event", "unit": "10 ms"}),
    ],
)
def test_the_layout_and_unit_are_guessed(pack, right, seed, lab, med):
    rng = np.random.default_rng(seed)
    count = [40, 150, 900][seed]
    ticks = np.sort(np.append([0] * 4, rng.integers(400_000, size=count)))  # saved after 4,120 s
    codes = rng.choice([6, 11, 19, 25], len(ticks), p=[0.6, 0.2, 0.1, 0.1])
    text = lab({"a": med(Z=[60, 5, 0, 3], **pack(ticks, codes))}).starting_rig
    assert right.items() <= tomllib.loads(text)["data"].items()


def test_the_layout_of_a_session_in_which_nothing_happened(lab, med):
    text = lab({"a": med(E=[19, 11, 26, 27, 100], T=[0, 0, 0, 0, 3600.01])}).starting_rig
    assert 'layout = "time+code"\narray = "T"\ncode_array = "E"' in text


def test_programs_that_keep_events_differently_get_sections(lab, med):
    day = med("a", 1, "new", A=np.arange(20) + np.resize([0.12, 0.13], 20))
    text = lab({"day": day + med("b", 1, "old", L=[4, 9])}).starting_rig
    run = lab({}, text.replace('"?"', "1"))
    assert run.events.groupby("subject").size().tolist() == [20, 2]


PROGRAM = r"""
^Left = 1
^Right = 2
^Pellet = 3
DIM A = 5000
S.S.1,
S1, #START: ---> S2
S2, #R^{paid}: SET A(I) = T + 0.12; ADD I; ON ^Pellet; SET A(I) = T + 0.54; ADD I ---> S3
    #R^{other}: SET A(I) = T + 0.13; ADD I ---> SX
S3, 0.1": OFF ^Pellet ---> S2
S.S.2,
S1, #START: ---> S2
S2, 0.1": ADD T ---> SX
S.S.3,
S1, #START: ---> S2
S2, 2': ---> STOPSAVE
"""


def test_the_programs_beside_the_data_fill_in_the_rig_file(lab, med):
    events = [10.12, 10.54, 30.13, 50.12, 50.54]
    files = {
        "programs/FR1_a.MPC": PROGRAM.format(paid="Left", other="Right"),
        "programs/FR1_b.MPC": PROGRAM.format(paid="Right", other="Left"),
        "days/1": med("a", 1, "FR1_a", A=events) + med("b", 1, "FR1_b", A=events),
    }
    responses = lab({}, lab(files).starting_rig).responses
    assert responses[["time", "key", "rewarded"]].values.tolist() == [
        *([1, "left", True], [3, "right", False], [5, "left", True]),
        *([1, "right", True], [3, "left", False], [5, "right", True]),
    ]
