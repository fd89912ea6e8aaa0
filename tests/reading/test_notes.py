"""A lab's own sheets give sessions their phase and group, and leave some out."""

from datetime import date

import pytest

import chamber
from chamber import InputError

pytestmark = pytest.mark.filterwarnings("error::UserWarning:chamber")

RIG = """
[data]
layout = "time.code"
array = "A"
unit = "1 s"
codes = {120 = "peck left", 130 = "peck right", 540 = "reward left", 100 = "trial_start"}
[notes]
file = "data/notes.csv"
"""


@pytest.fixture
def noted(lab, med):
    """Reads two birds' sessions of 13 to 16 November 2017. Each has its day's count of pecks."""
    files = {
        f"{bird}-{day}": med(bird, day, A=[0.1, *(n + 0.12 for n in range(day)), 20.54])
        for bird in ("007", "P2")
        for day in (13, 14, 15, 16)
    }
    return lambda notes, rig=RIG, **more: lab(files | {"notes.csv": notes} | more, rig)


@pytest.mark.parametrize(
    "notes",
    [
        "Subject,From,Phase\n7,2017-11-13,A\n7,2017-11-15,B\np2,2017-11-16,B\nall,2017-11-01,A\n",
        "subject;from;to;phase\n7;13.11.17;14.11.17;A\n7;15.11.17;;B\nP2;;;A\nP2;16.11.17;;B\n",
        "subject,date,phase\n7,,A\nP2,,A\n7,11/15/2017,B\n7,11/16/2017,B\nP2,11/16/2017,B\n",
        "subject,session,phase\nall,,A\n7,3,B\nall,4,B\n",
    ],
    ids=["from", "from and to", "date", "session"],
)
def test_phases(notes, noted):
    assert "".join(noted(notes, RIG + 'dates = "day first"' * (";" in notes)).sessions.phase) == (
        "AABBAAAB"
    )


@pytest.mark.parametrize("cell", ["2-4", '"2, 3"', "2017-11-14", "Nov 14", "last"])
def test_a_session_cell_is_one_number(cell, noted):
    with pytest.raises(InputError, match=r"line 2: session .* should be one session's number"):
        noted(f"subject,session,discard\nP2,{cell},yes\n")


def test_discarded_sessions_are_left_out_and_named(noted):
    run = noted("subject,date,discard\n7,2017-11-14,jam\n7,2017-11-15,no\nP2,,yes\n")
    assert run.sessions[["subject", "session", "pecks"]].values.tolist() == [
        ["007", 1, 13],
        ["007", 2, 15],
        ["007", 3, 16],
    ]
    assert len(run.left_out) == 5
    assert any("007-14" in place and "jam" in why for place, why in run.left_out.items())


def test_a_time_picks_one_of_a_days_sessions(noted, med):
    again = med("P2", 16, header={"Start Time": "10:05:00"}, A=[1.12])
    run = noted("subject,date,discard\nP2,2017-11-16 9:31,false start\n", again=again)
    assert run.sessions.pecks.tolist()[4:] == [13, 14, 15, 1]


def test_a_discard_that_fits_no_session_is_named(noted):
    with pytest.warns(UserWarning, match="line 2: discards a session that was not found"):
        noted("subject,date,discard\nP2,2017-11-16 11:00,yes\n")


def test_a_subject_that_the_notes_miss_is_named(noted):
    with pytest.warns(UserWarning, match="gives no group to 4 session.*'P2'"):
        noted("subject,group\n7,drug\nP22,saline\n")


@pytest.mark.parametrize(
    ("notes", "cause"),
    [
        ("subject,group\n7,a\n007,b\n", "line 3: gives '007' the group 'b' .* line 2 gives 'a'"),
        ("subject,date,phase\n7,11/12/2017,A\n", "line 2: date .* day first or month first"),
        ("subject,date,phase\n7,soon,A\n", "line 2: date 'soon' is not a date"),
        ("subject,phase\n7,A\n,B\n", "line 3: subject '' is empty"),
        ("subject,age\n7,90\n", "line 2: age '90' should be like"),
        ("subject,sex\n7,1\n", "line 2: sex '1' should be M, F"),
        ("bird,weight\n7,400\n", "needs a subject column"),
        ("subject,discard\nall,yes\n", "discards every session"),
    ],
)
def test_a_fault_is_named(notes, cause, noted):
    with pytest.raises(InputError, match=f"notes.csv.*{cause}"):
        noted(notes)


def test_pycontrols_sessions_go_by_the_labs_own_date(lab):
    text = (
        "time\ttype\tsubtype\tcontent\n0\tinfo\tsubject_id\tm1\n"
        "0\tinfo\tstart_time\t2024-03-15T01:30:00\n9\tinfo\tend_time\tx\n"
    )
    notes = "subject,date,phase\nm1,2024-03-14,A\nm1,2024-03-15,B\n"
    run = lab({"m1-2024-03-14-183000.tsv": text, "n.csv": notes}, '[notes]\nfile = "data/n.csv"')
    assert run.sessions.phase.tolist() == ["A"]


def test_a_table_of_trials_takes_notes_too(lab, tmp_path):
    files = {
        "t.csv": "subject,session,choice,rewarded\na,1,L,1\na,2,R,0\na,3,L,0\nb,1,R,1\n",
        "n.csv": "subject,session,phase,group,discard\na,,A,x,\na,2,,,1\na,3,B,,\nb,,A,y,\n",
    }
    run = lab(files, '[notes]\nfile = "data/n.csv"')
    run.save(tmp_path / "saved")
    for each in run, chamber.read(tmp_path / "saved"):
        assert each.sessions.iloc[:, :4].values.tolist() == [
            ["a", 1, "A", "x"],
            ["a", 3, "B", "x"],
            ["b", 1, "A", "y"],
        ]
        assert each.trials.session.tolist() == [1, 3, 1]


def test_nwb_files_pass_the_archives_checks(lab, med, tmp_path):
    inspector = pytest.importorskip("nwbinspector")
    tabs = {
        "Birds": [
            ["ID", "Sex", "Hatched", "age"],
            ["a", "female", date(2015, 4, 2)],
            ["b", "M", "", 2],
        ],
        "Days": [["date", "Condition"], [date(2017, 11, 17), "baseline"]],
    }
    rig = RIG.replace("notes.csv", "notes.xlsx") + (
        'species = "pigeon"\nage_unit = "years"\n'
        'headings = {subject = "ID", born = "Hatched", phase = "Condition"}'
    )
    events = [1.1, 2.12, 3.54, 7.1, 9.13]
    run = lab({"1": med("a", A=events), "2": med("b", A=events), "notes.xlsx": tabs}, rig)
    assert run.sessions.phase.tolist() == ["baseline"] * 2
    assert [header["animal"] for header in run.headers] == [
        {"species": "Columba livia", "sex": "F", "born": "2015-04-02"},
        {"species": "Columba livia", "sex": "M", "age": "P2Y"},
    ]
    for file in chamber.convert(run, "nwb", tmp_path / "nwb"):
        found = inspector.inspect_nwbfile(
            file,
            config=inspector.load_config("dandi"),
            importance_threshold=inspector.Importance.BEST_PRACTICE_VIOLATION,
        )
        assert [message.message for message in found] == []
