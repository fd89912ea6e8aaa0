import pytest
from hypothesis import given, strategies as st

import chamber
from chamber.io.rig.file import Data, Rig
from chamber.io.spreadsheet import as_text, from_text

CLEAN = "subject,session,choice,rewarded,dose\n007,2,left,1,0.5\n007,2,right,0,1.5\n007,10,,0,\n"


def read(tmp_path, text, rig=None):
    (tmp_path / "t.csv").write_bytes(text.encode())
    return chamber.read(tmp_path / "t.csv", rig)


def test_a_plain_table(tmp_path):
    run = read(tmp_path, CLEAN)
    assert run.trials[["subject", "session", "trial", "rewarded"]].values.tolist() == [
        ["007", 2, 1, True],
        ["007", 2, 2, False],
        ["007", 10, 1, False],
    ]
    assert run.trials.choice.isna().tolist() == [False, False, True]
    assert run.sessions[["trials", "rewards"]].values.tolist() == [[2, 1], [1, 0]]
    assert run.sessions.mean_dose[0] == 1
    assert run.sessions.loc[0, ["duration", "food", "pecks"]].isna().all()


def test_as_people_type_it(tmp_path, same):
    typed = (
        "\ufeffMy birds;;\r\n\r\nSubject; Session;CHOICE;Rewarded;dose;\r\n"
        '007;s10;NA;;;\r\n;;;;\r\n007;s02;L;Yes;0,5;\r\n"007";s02; Right ;FALSE;1,5;'
    )
    same(read(tmp_path, typed), read(tmp_path, CLEAN))


def test_coded_choices(tmp_path, same):
    rig = Rig(data=Data(codes={"0": "peck left", "1": "peck right"}))
    coded = CLEAN.replace("left", "0").replace("right", "1")
    same(read(tmp_path, coded, rig), read(tmp_path, CLEAN))


def test_two_tables_are_one_run(tmp_path, same):
    top, *rows = CLEAN.splitlines(keepends=True)
    (tmp_path / "a.csv").write_text(top + rows[2])
    (tmp_path / "b.csv").write_text(top + rows[0] + rows[1])
    same(chamber.read(tmp_path), read(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("right,0", "right,maybe", "line 3: rewarded 'maybe'"),
        ("right,0", "right,", "line 3: rewarded ''"),
        ("007,10", ",10", "line 4: subject '' is empty"),
        ("10,,0,\n", "10,le", "line 4: has 3 cells"),
        ("007,10,,0", "007,10,rigth,0", "line 4: choice 'rigth' looks like a slip for 'right'"),
        ("0.5\n007,2,right,0,1.5", '"1,200"\n007,2,right,0,3', "line 2: dose '1,200' is ambiguous"),
        ("rewarded", "fed", "has no column named 'rewarded'"),
        ("dose", "Choice", "two columns named 'choice'"),
    ],
)
def test_faults_give_their_line(old, new, message, tmp_path):
    with pytest.raises(chamber.InputError, match=f"t.csv: .*{message}"):
        read(tmp_path, CLEAN.replace(old, new))


@given(st.text("=+-@'0179.e/ ab", max_size=5))
def test_text_survives_being_made_safe(text):
    assert from_text(as_text(text)) == text
    assert as_text(text).lstrip()[:1] not in ("=", "+", "-", "@")


def test_what_a_spreadsheet_rewrites_is_guarded_and_little_else():
    rewritten = ["007", "2.10", "1-2", "1e5", "TRUE", "$5", "(5)", "1 PM", "Jan 5", "MAR1"]
    assert [as_text(text) for text in rewritten] == [f"'{text}" for text in rewritten]
    for text in "12", "bird-1", "may", "marcus1", "p138", "pm1", "e5":
        assert as_text(text) == text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1,l,1,base\na,2,l,1,base\na,1,r,1,drug\n", "line 4: phase 'drug' is not its session's"),
        ("a,1,l,1,\nb,1,l,1,\na,2,l,1,\na,1,r,1,\n", "line 5: session '1' comes back after"),
    ],
)
def test_numbers_that_begin_again_do_not_make_one_session(rows, message, tmp_path):
    with pytest.raises(chamber.InputError, match=message):
        read(tmp_path, "subject,session,choice,rewarded,phase\n" + rows)


def test_subjects_may_take_turns_and_a_phase_be_typed_once(tmp_path):
    rows = "b,1,l,1,base\na,1,r,0,drug\nb,1,l,1,\na,1,l,0,\n"
    sessions = read(tmp_path, "subject,session,choice,rewarded,phase\n" + rows).sessions
    assert sessions[["subject", "phase", "trials", "rewards"]].values.tolist() == [
        ["a", "drug", 2, 0],
        ["b", "base", 2, 2],
    ]


def test_a_mark_for_unknown_is_not_taken_for_a_latency(tmp_path):
    with pytest.raises(chamber.InputError, match="line 2: latency '-999' is below 0"):
        read(tmp_path, "subject,session,choice,rewarded,latency\na,1,l,1,-999\n")


def test_a_column_that_is_text_in_one_file_is_text(tmp_path, same):
    (tmp_path / "a.csv").write_text("subject,session,choice,rewarded,dose\na,1,l,1,0.5\n")
    (tmp_path / "b.csv").write_text("subject,session,choice,rewarded,dose\nb,1,l,1,saline\n")
    run = chamber.read(tmp_path)
    assert run.trials.dose.tolist() == ["0.5", "saline"]
    same(chamber.read(chamber.convert(run, "parquet", tmp_path / "out")), run)


def test_dated_sessions_count_in_order(tmp_path):
    text = CLEAN.replace(",2,", ",2024-03-02,").replace(",10,", ",2024-03-01,")
    assert read(tmp_path, "Start Date: March\n" + text).sessions.trials.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("separator", "cells", "right"),
    [
        (",", ["1,200.5", "1,300", "2"], [1200.5, 1300, 2]),
        (",", ["1.200", "1e-3"], [1.2, 0.001]),
        (";", ["1.200,5", "1.300", "1\xa0400,25", "1E-05"], [1200.5, 1300, 1400.25, 1e-5]),
        (";", ["1,200", "3"], [1.2, 3]),
        (",", ["1,200", "3"], "is ambiguous"),
        (";", ["1.200", "3"], "is ambiguous"),
        (";", ["0,5", "0.5"], "is not a number"),
    ],
)
def test_numbers_in_any_country(separator, cells, right, tmp_path):
    rows = [["subject", "session", "choice", "rewarded", "dose", "latency"]]
    rows += [["a", "1", "l", "1", '"0,5"', f'"{cell}"'] for cell in cells]
    text = "\n".join(map(separator.join, rows))
    if isinstance(right, str):
        with pytest.raises(chamber.InputError, match=right):
            read(tmp_path, text)
    else:
        assert read(tmp_path, text).trials.latency.tolist() == right


@pytest.mark.parametrize(
    ("labels", "order"),
    [
        (["01/26/2024", "12/30/2023", "01/02/2024"], [1, 2, 0]),
        (["26.1.24", "3.1.24"], [1, 0]),
        (["2024-03-01 10:00", "2024-03-01 9:00"], [1, 0]),
        (["1/26/2024 10:00", "1/26/2024 9:00", "1/3/2024 11:00"], [2, 1, 0]),
        (["2-Feb-24", "26-Jan-24"], [1, 0]),
        (["02/01/2024", "01/02/2024"], [0, 1]),
        (["280224", "290224", "010324"], [0, 1, 2]),
        (["280224", "290224", "10324"], [0, 1, 2]),
        (["01022025", "12302024"], [1, 0]),
        (["1230", "0102"], [0, 1]),
        (["102", "1230"], [1, 0]),
        (["3001", "0102"], [0, 1]),
        (["1001", "1002", "2001"], [0, 1, 2]),
        (["1:00 PM", "9:00 AM"], [1, 0]),
        (["Apr 1", "Mar 30"], [1, 0]),
        (["Jan 2", "Dec 30"], [1, 0]),
        (["Tue 2 Apr 2024", "Fri 29 Mar 2024"], [1, 0]),
        (["April 1st, 2024", "March 30th, 2024"], [1, 0]),
        (["03/01/2024", "02/01/2024", "01/02/2024"], None),
    ],
)
def test_dated_sessions_count_in_the_order_of_their_dates(labels, order, tmp_path):
    rows = "".join(f'a,"{label}",left,1\n' for label in labels)
    (file := tmp_path / "dated.csv").write_text("subject,session,choice,rewarded\n" + rows)
    if order is None:
        with pytest.raises(chamber.InputError, match="day first or month first"):
            chamber.read(file)
    else:
        assert [h["label"] for h in chamber.read(file).headers] == [labels[i] for i in order]


TITRATED = "subject,session,choice,rewarded,adjusting,chose_adjusting\na,1,l,1,2,1\na,1,r,1,4,0\n"


def test_a_titration_as_people_type_it(tmp_path, same):
    typed = TITRATED.replace("adjusting,chose_", "Adjusting,Chose ")
    run = read(tmp_path, typed.replace("2,1\n", "2,Yes\n").replace("4,0\n", "4,no\n"))
    same(run, read(tmp_path, TITRATED))
    points = chamber.analysis.indifference_points(run.trials, run.sessions)
    assert points[["chose_adjusting", "mean", "lea"]].values.tolist() == [[0.5, 3, 2]]
    with pytest.raises(chamber.InputError, match="row 1: should be 1 or 0, not '2'"):
        chamber.analysis.indifference_points(
            run.trials.assign(chose_adjusting=[1, 2]), run.sessions
        )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4,0", "4s,0", "line 3: adjusting '4s' is not a number"),
        ("4,0", "4,2", "line 3: chose_adjusting '2' should be 1 or 0"),
        ("adjusting,chose_adjusting", "Reversal,Correct", "line 2: reversal '2' should be 1 or 0"),
    ],
)
def test_a_score_is_not_lost_to_one_cell(old, new, message, tmp_path):
    with pytest.raises(chamber.InputError, match=message):
        read(tmp_path, TITRATED.replace(old, new))


def test_a_column_that_nothing_scores_may_be_text(tmp_path):
    run = read(tmp_path, "subject,session,choice,rewarded,correct\na,1,l,1,left\n")
    assert run.trials.correct.tolist() == ["left"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1,l,1,base\na,2,l,1,\na,3,r,1,drug\n", "line 3: phase '' is empty"),
        ("a,1,l,1,base\na,2,l,1,Base\n", "line 3: phase 'Base' is also spelt 'base'"),
        ("P12,1,l,1,\np 12,2,l,1,\n", "line 3: subject 'p 12' is also spelt 'P12'"),
        ("a,1,l,1,\na,1,NR,0,\na,1,r,1,\na,1,abort,0,\n", "line 3: choice 'NR' is never rewarded"),
        ("a,1,l,1,\na,1,r,0,\na,1,nil,0,\n", "line 4: choice 'nil' is never rewarded"),
    ],
)
def test_typing_makes_no_new_phase_subject_or_key(rows, message, tmp_path):
    with pytest.raises(chamber.InputError, match=message):
        read(tmp_path, "subject,session,choice,rewarded,phase\n" + rows)


def test_a_subject_has_one_spelling_in_all_files(lab):
    head = "subject,session,choice,rewarded\n"
    with pytest.raises(chamber.InputError, match="b: the subject 'P1' is spelt 'p1' in"):
        lab({"a": head + "p1,1,L,1\n", "b": head + "P1,2,L,1\n"})


def test_an_omission_by_name_and_a_key_by_a_rig_file(tmp_path, same):
    same(read(tmp_path, CLEAN.replace("10,,", "10,Omission,")), read(tmp_path, CLEAN))
    run = read(tmp_path, CLEAN.replace("10,,", "10,c,"), Rig(data=Data(codes={"c": "peck centre"})))
    assert run.trials.choice.tolist() == ["left", "right", "centre"]


def daily_sheets(folder, dates):
    for number, date in enumerate(dates):
        row = f"p1,{date},left,1,{number}"
        (folder / f"{number}.csv").write_text(f"subject,session,choice,rewarded,file\n{row}\n")
    return folder


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-03-10", "2024-03-09", "2024-04-01"],
        ["14/3/24", "13/3/24", "1/4/24"],
        ["Mar 31", "Mar 30", "Apr 1"],
        ["290224", "280224", "010324"],
        ["1231", "1230", "0102"],
    ],
)
def test_dates_count_through_a_sheet_for_each_day(dates, tmp_path):
    run = chamber.read(daily_sheets(tmp_path, dates))
    assert run.trials[["session", "file"]].values.tolist() == [[1, 1], [2, 0], [3, 2]]
    assert run.sessions[["session", "mean_file"]].values.tolist() == [[1, 1], [2, 0], [3, 2]]
    assert [header["label"] for header in run.headers] == [dates[1], dates[0], dates[2]]


@pytest.mark.parametrize(
    ("dates", "cause"),
    [
        (["1/2/24", "2/1/24"], "day first or month first"),
        (["2024-03-10", "2024-03-10"], "both hold session 1"),
        (["before", "after"], "both hold session 1"),
    ],
)
def test_sheets_whose_order_is_in_doubt_are_refused(dates, cause, tmp_path):
    with pytest.raises(chamber.InputError, match=cause):
        chamber.read(daily_sheets(tmp_path, dates))


def test_trials_with_no_numbers_go_by_their_starts(tmp_path):
    rows = "a,1,30,L,1\na,1,10,R,0\na,1,20,L,0\n"
    trials = read(tmp_path, "subject,session,start,choice,rewarded\n" + rows).trials
    assert trials[["trial", "start", "choice"]].values.tolist() == [
        [1, 10, "right"],
        [2, 20, "left"],
        [3, 30, "left"],
    ]


@pytest.mark.parametrize(("other", "reward"), [("-1.0", ""), ("2", ", reward")])
def test_choices_and_outcomes_may_share_their_codes(other, reward, lab):
    rows = f"side,outcome,latency\n1.0,{other},2\n{other},1.0,3\n0,{other},60\n"
    rig = '[data.headings]\nchoice = "side"\nrewarded = "outcome"\n[data.codes]\n0 = ""\n'
    trials = lab(
        {"a.csv": rows}, f'{rig}"1.0" = "peck left{reward}"\n"{other}" = "peck right"'
    ).trials
    assert trials["choice"][:2].tolist() == ["left", "right"]
    assert trials["rewarded"].tolist() == [False, True, False]
    assert chamber.analysis.latencies(trials)["latency"].tolist() == [2, 3]  # with no timeout


def test_an_empty_outcome_can_be_given_a_code_beside_signed_ones(lab):
    rig = '[data.codes]\n"1" = "peck right"\n"-1" = "peck left"\n"" = ""'
    run = lab({"a.csv": "subject,session,choice,rewarded\na,1,1,1\na,1,-1,-1\na,1,1,\n"}, rig)
    assert run.trials["rewarded"].tolist() == [True, False, False]
