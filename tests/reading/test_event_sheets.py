"""Tables of events and of trials under a lab's own headings, as CSV files and workbooks."""

import zipfile
from datetime import date, datetime, time, timedelta

import numpy as np
import pytest

from chamber import InputError

pytestmark = pytest.mark.filterwarnings("error")

CODES = '[data.codes]\nlever = "peck left"\npellet = "reward left"\n'
HEADINGS = '[data.headings]\ntime = "When"\ncode = "What"\n'
RIG = CODES + HEADINGS


def table(*times, before="", head=""):
    codes = ["lever", "lever", "pellet"] * len(times)
    rows = (f'{before}"{time}",{code}\n' for time, code in zip(times, codes, strict=False))
    return f"{head}When,What\n" + "".join(rows)


def starts(run):
    return [header["start"] for header in run.headers]


@pytest.mark.parametrize(
    ("times", "data", "right", "start"),
    [
        ((5, 7.5, 8), "", [5, 7.5, 8], None),
        ((5000, 7500, 8000), 'unit = "1 ms"', [5, 7.5, 8], None),
        ((5, 2.5, 0.5), 'times = "gaps"', [5, 7.5, 8], None),
        ((105, 107.5, 108), 'times = "clock"', [0, 2.5, 3], None),
        ((36000, 36002.5, 36003), "", [0, 2.5, 3], None),
        (("0:00:05", "0:00:07.5", "0:00:08"), "", [5, 7.5, 8], None),
        (("99:05.0", "100:07,5", "100:08.0"), "", [0, 62.5, 63], None),
        (("14:00:05", "14:00:07:500", "14:00:08"), "", [0, 2.5, 3], None),
        (("11:59:59 AM", "12:00:01.5 PM", "12:00:02 pm"), "", [0, 2.5, 3], None),
        (("23:59:59", "00:00:01.5", "00:00:02"), "", [0, 2.5, 3], None),
        ((1709287200, 1709287202.5, 1709287203), "", [0, 2.5, 3], "2024-03-01T10:00:00"),
        (
            ("2024-03-01T23:59:59", "2024-03-02T00:00:01.5", "2024-03-02T00:00:02"),
            "",
            [0, 2.5, 3],
            "2024-03-01T23:59:59",
        ),
        (
            ("2024-03-31 01:59:59+01:00", "2024-03-31 03:00:01.5+02:00", "2024-03-31 01:00:02Z"),
            "",
            [0, 2.5, 3],
            "2024-03-31T01:59:59",
        ),
        (
            ("1/3/2024 9:00:00", "1/3/2024 9:00:02.5", "1/3/2024 9:00:03"),
            'dates = "day first"',
            [0, 2.5, 3],
            "2024-03-01T09:00:00",
        ),
    ],
)
def test_times_as_numbers_or_as_a_clock(times, data, right, start, lab):
    run = lab({"rat7.csv": table(*times)}, f"[data]\n{data}\n{RIG}")
    assert (run.events.time.tolist(), starts(run)) == (right, [start])
    assert run.sessions[["subject", "pecks", "rewards"]].values.tolist() == [["rat7", 2, 1]]
    assert run.responses.rewarded.tolist() == [False, True]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(5000, 750_000, 800_000), "line 4: time '800000' is over a day.* give .* a unit"),
        (table(5, 70, 71, 3, 9), "line 5: time '3' is earlier than a row above"),
        (table(45365.5412, 45365.5413), "line 2: .* looks like a spreadsheet's days"),
        (table(5, "", 8), "line 3: time '' is empty"),
        (table(5, "soon", 8), "line 3: time 'soon' is not a number"),
        (table("9:00:00", "9:61:00"), "line 3: time '9:61:00' is not a time"),
        (table("1/3/2024 9:00:00"), "line 2: .* day first or month first"),
        (table(5, 6, 7, 8)[:-3], "line 5: code 'lev' is cut off"),
        (table(5, 6, 7, 8)[:-7], "line 5: has 1 cells"),
        (table(), "has no events"),
    ],
)
def test_a_fault_is_named_with_its_line(text, cause, lab):
    with pytest.raises(InputError, match=f"a.csv: {cause}"):
        lab({"a.csv": text}, RIG)


def test_subjects_and_sessions_in_columns_may_be_interleaved(lab):
    rows = "A,s2,1,lever\nB,s2,1,lever\nA,s2,2,Lever\nA,s10,1,lever\nB,s2,3,pellet\n"
    run = lab({"all.csv": "Rat,Day,When,What\n" + rows}, RIG + 'subject = "rat"\nsession = "Day"')
    assert run.sessions[["subject", "session", "pecks", "rewards"]].values.tolist() == [
        ["A", 2, 2, 0],
        ["A", 10, 1, 0],
        ["B", 2, 1, 1],
    ]


@pytest.mark.parametrize(
    ("pattern", "names", "sessions"),
    [
        ("{subject}_{session}.csv", ["rat_1_day10.csv", "rat_1_day9.csv"], [9, 10]),
        ("{subject}_{session}", ["rat_1_10.txt", "rat_1_9.txt"], [9, 10]),
        ("{subject}_{session}", ["rat_1_2024_04_01.csv", "rat_1_2024_03_30.csv"], [1, 2]),
        ("{date} {subject}.csv", ["01Apr2024 rat_1.csv", "30Mar2024 rat_1.csv"], [1, 2]),
        ("{subject}/*-{date}.csv", ["rat_1/a-20240401.csv", "rat_1/b-20240330.csv"], [1, 2]),
        ("{subject}-*", ["rat_1-run10.csv", "rat_1-run9.csv"], [1, 2]),
    ],
)
@pytest.mark.parametrize("kind", ["events", "trials"])
def test_subjects_and_sessions_in_a_files_name(kind, pattern, names, sessions, lab):
    if kind == "events":
        texts, rig = [table(1, 2, 3), table(1)], RIG
    else:
        texts, rig = ["Side,Fed\nL,1\n", "Side,Fed\nL,0\n"], '[data.headings]\nchoice = "Side"\n'
        rig += 'rewarded = "Fed"'
    run = lab(dict(zip(names, texts, strict=True)), f'[data]\nfile_name = "{pattern}"\n{rig}')
    assert run.sessions[["subject", "session", "rewards"]].values.tolist() == [
        ["rat_1", sessions[0], 0],
        ["rat_1", sessions[1], 1],
    ]


def test_a_name_that_does_not_fit_is_refused(lab):
    with pytest.raises(InputError, match=r"odd\.csv: its name does not fit"):
        lab({"odd.csv": table(1)}, '[data]\nfile_name = "{subject}_{date}"\n' + RIG)


def test_days_that_were_appended_to_one_file_are_sessions(lab):
    days = [f"2024-03-{day} 09:00:0{second}" for day in (14, 15) for second in (1, 2, 3)]
    run = lab({"a.csv": table(*days)}, RIG)
    assert starts(run) == ["2024-03-14T09:00:01", "2024-03-15T09:00:01"]
    assert run.events.time.tolist() == [0, 1, 2] * 2


def test_a_start_code_begins_each_session(lab):
    text = "When,What\n0,go\n5,lever\n60,stop\n0,go\n7,lever\n8,lever\n30,stop\n"
    run = lab({"a.csv": text}, CODES + 'go = "session_start"\nstop = "session_end"\n' + HEADINGS)
    assert run.sessions[["duration", "pecks"]].values.tolist() == [[60, 1], [30, 2]]


@pytest.mark.parametrize("second", ["0102", "102"])
def test_a_month_and_day_in_each_file_count_through_new_year(second, lab):
    rows = "subject,session,time,event\np1,{},1,L\n"
    files = {"a.csv": rows.format(second), "b.csv": rows.format("1230")}
    run = lab(files, '[data.codes]\nL = "peck left"')
    assert [(h["session"], h["label"]) for h in run.headers] == [(1, "1230"), (2, second)]


@pytest.mark.parametrize("days", [("Mar30", "Apr1"), ("12-30-24", "01-13-25")])
@pytest.mark.parametrize(
    ("rows", "rig"),
    [
        ("subject,time,event\np1,1,L\n", '[data]\ncodes = {L = "peck left"}\n'),
        ("subject,side\np1,L\n", '[data]\nheadings = {choice = "side"}\n'),
    ],
    ids=["events", "trials"],
)
def test_files_named_by_date_are_not_taken_in_alphabetical_order(days, rows, rig, lab):
    files = {f"p1_{day}.csv": rows for day in days}
    with pytest.raises(InputError, match=f"'{days[1]}' looks like a date after"):
        lab(files, rig)
    run = lab(files, rig + 'file_name = "*_{session}.csv"')
    assert [header["source"] for header in run.headers] == list(files)


def test_a_date_beside_a_clock_may_change_at_midnight(lab):
    rows = "3/14/24,23:59:58,lever\n3/15/24,0:00:02,lever\n3/15/24,22:00:00,lever\n"
    run = lab({"a.csv": "Date,When,What\n" + rows}, RIG)
    assert starts(run) == ["2024-03-14T23:59:58", "2024-03-15T22:00:00"]
    assert run.events.time.tolist() == [0, 4, 0]


@pytest.mark.parametrize("order", [[3, 2, 1, 0], [0, 1, 3, 2]], ids=["newest first", "by code"])
def test_rows_that_were_sorted(order, lab):
    rows = np.array(["10,lever\n", "20,lever\n", "20,pellet\n", "30,lever\n"])[order]
    run = lab({"a.csv": "When,What\n" + "".join(rows)}, RIG)
    assert run.responses.rewarded.tolist() == [False, True, False]


def test_a_file_with_no_header_goes_by_its_columns_numbers(lab):
    rig = f'[data]\nunit = "1 ms"\n{CODES}[data.headings]\ntime = 1\ncode = 2'
    run = lab({"a.txt": "Booting\nready, go\n500\tlever\n900\tpellet\t3\n"}, rig)
    assert run.events[["time", "event"]].values.tolist() == [[0.5, "peck"], [0.9, "reward"]]


def test_other_columns_give_keys_trials_amounts_and_variables(lab):
    text = (
        "t,n,type,side,ul,cue\n1,1,cue,,,tone\n2,1,poke,L,,tone\n2,1,water,L,5,tone\n"
        "9,2,cue,,,light\n12,2,poke,R,,\n"
    )
    rig = (
        '[data.headings]\ntime = "t"\ncode = ["type", "side"]\ntrial = "n"\namount = "ul"\n'
        'cue = "cue"\n[data.codes]\n"poke L" = "peck left"\n"poke R" = "peck right"\n'
        '"water L" = "reward left"'
    )
    trials = lab({"a.csv": text}, rig).trials
    assert trials[["start", "choice", "latency", "amount", "cue"]].values.tolist() == [
        [1, "left", 1, 5, "tone"],
        [9, "right", 3, 0, "light"],
    ]


@pytest.mark.parametrize(
    "times",
    [
        [5, 7.5, 8],
        [time(0, 0, 5), time(0, 0, 7, 500_000), time(0, 0, 8)],
        [timedelta(seconds=seconds) for seconds in (5, 7.5, 8)],
        [datetime(2024, 3, 1, 23, 59, 50) + timedelta(seconds=s) for s in (10, 12.5, 13)],
    ],
    ids=["numbers", "times", "durations", "dates"],
)
def test_a_workbook_with_a_tab_for_each_subject(times, lab):
    rows = [["Pilot"], [], ["When", "What"], *zip(times, [7, 7, 8], strict=True)]
    rig = '[data]\nfile_name = "*.xlsx/{subject}"\ncodes = {7 = "peck left", 8 = "reward"}\n'
    run = lab({"b.xlsx": {"R1": rows, "Notes": [["fine"]], "R2": rows[:-1]}}, rig + HEADINGS)
    assert run.sessions[["subject", "pecks", "rewards"]].values.tolist() == [
        ["R1", 2, 1],
        ["R2", 2, 0],
    ]
    assert np.diff(run.events.time[:3]).tolist() == [2.5, 0.5]


def test_a_workbook_of_trials_needs_no_rig_file(lab):
    rows = [["Subject", "Session", "Choice", "Rewarded"]]
    rows += [[12, date(2024, 3, 2), "L", True], [12, date(2024, 3, 1), "R", False]]
    trials = lab({"b.xlsx": {"All": rows}}).trials
    assert trials[["subject", "session", "choice", "rewarded"]].values.tolist() == [
        ["12", 1, "right", False],
        ["12", 2, "left", True],
    ]


def test_a_workbook_that_is_cut_off_or_vast_is_refused(lab, tmp_path):
    lab({"b.xlsx": {"R1": [["When", "What"], [1, "lever"]]}}, RIG)
    content = (file := tmp_path / "data/b.xlsx").read_bytes()
    with zipfile.ZipFile(file) as whole:
        parts = {name: whole.read(name) for name in whole.namelist()}
    with zipfile.ZipFile(file, "w") as vast:
        for name, part in parts.items():
            vast.writestr(name, part.replace(b'"B2"', b'"XFD1048576"'))
    with pytest.raises(InputError, match=r"b\.xlsx: is over the limit of 20,000,000 cells"):
        lab({}, RIG)
    with pytest.raises(InputError, match=r"b\.xlsx: is cut off"):
        lab({"b.xlsx": content[:-200]}, RIG)


def test_trials_under_a_labs_own_headings_and_words(lab):
    text = (
        '"","id","day","at","key","outcome","rt"\n"1","722","x.mat",10:00:00,1,"hit",400\n'
        '"2","722","x.mat",10:00:30,0,"miss",NA\n"3","722","y.mat",9:00:00,2,"error",1500\n'
    )
    rig = (
        '[data]\nunit = "1 ms"\n[data.headings]\nsubject = "id"\nsession = "day"\ntime = "at"\n'
        'choice = "key"\nrewarded = "outcome"\nlatency = "rt"\n[data.codes]\n1 = "peck left"\n'
        '2 = "peck right"\n0 = ""\nhit = "reward"\nmiss = ""\nerror = ""'
    )
    trials = lab({"a.csv": text}, rig).trials
    assert trials[["session", "start", "rewarded"]].values.tolist() == [
        [1, 0, True],
        [1, 30, False],
        [2, 0, False],
    ]
    assert trials.dropna(subset="choice")[["choice", "latency"]].values.tolist() == [
        ["left", 0.4],
        ["right", 1.5],
    ]


def test_rewards_that_a_table_does_not_record_are_unknown(lab):
    run = lab({"a.csv": "Side\tNote\nL\t\nR\t\n"}, '[data.headings]\nchoice = "Side"')
    assert run.trials.rewarded.isna().all() and run.sessions.rewards.isna().all()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('subject = "Ratt"', "no column named 'ratt', for its subject; did you mean 'rat'"),
        ('subjet = "Rat"', "headings.* did you mean 'subject'"),
    ],
)
def test_a_slip_in_a_heading_is_refused(line, cause, lab):
    with pytest.raises(InputError, match=cause):
        lab({"a.csv": table(1, head="rat,", before="A,")}, RIG + line)


@pytest.mark.parametrize("seed", range(5))
def test_a_clock_and_numbers_give_the_same_events(seed, lab):
    rng = np.random.default_rng(seed)
    ms = np.append(0, np.cumsum(rng.integers(1, 600_000, 50))).tolist()
    start = datetime(2024, 2, 28, 12) + timedelta(minutes=int(rng.integers(700)))
    moments = [start + timedelta(milliseconds=each) for each in ms]
    for spelling in "%H:%M:%S.%f", "%d %b %Y %I:%M:%S.%f %p", "%Y/%m/%d %H:%M:%S,%f":
        run = lab({"a.csv": table(*(f"{moment:{spelling}}" for moment in moments))}, RIG)
        assert run.events.time.tolist() == [each / 1000 for each in ms]
