"""FED3 files. The columns and event names are those that the device's library prints."""

import pytest

import chamber
from chamber import InputError

pytestmark = pytest.mark.filterwarnings("error")

HEAD = (
    "MM:DD:YYYY hh:mm:ss,Session_type,Device_Number,FR,Event,Active_Poke,Left_Poke_Count,"
    "Right_Poke_Count,Pellet_Count,Retrieval_Time\n"
)
ROWS = [
    ("23:59:50", "Right", "0,1,0,nan"),
    ("23:59:55", "RightinTimeout", "0,1,0,nan"),
    ("23:59:58", "Left", "1,1,0,nan"),
    ("23:59:59", "RightWithPellet", "1,1,0,nan"),
    ("0:09:00", "Pellet", "1,1,1,Timed_out"),
    ("0:09:10", "LefinTimeOut", "2,1,1,nan"),
    ("0:09:20", "Left", "3,1,1,nan"),
    ("0:09:23", "Pellet", "3,1,2,1.25"),
]


def fed3(rows=ROWS, program="FR1"):
    return HEAD + "".join(
        f"3/{4 if time[0] == '2' else 5}/2024 {time},{program},7,1,{event},Left,{counts}\n"
        for time, event, counts in rows
    )


def test_a_poke_with_no_effect_is_a_response_and_no_trial(lab):
    run = lab({"FED007_030424_00.CSV": fed3()})
    assert (run.headers[0]["subject"], run.headers[0]["start"]) == ("FED007", "2024-03-04T23:59:50")
    assert run.responses[["time", "key", "effect", "rewarded"]].values.tolist() == [
        [0, "right", 1, False],
        [5, "right", 0, False],
        [8, "left", 1, True],
        [9, "right", 0, False],
        [560, "left", 0, False],
        [570, "left", 1, True],
    ]
    assert run.trials[["choice", "amount", "fr"]].values.tolist() == [
        ["right", 0, 1],
        ["left", 1, 1],
        ["left", 1, 1],
    ]
    assert run.trials.retrieval_time.dropna().tolist() == [542 - (3 - 1.25), 1.25]
    assert run.sessions.duration.tolist() == [573]
    assert run.trials.latency.isna().all()


def test_a_poke_in_a_time_out_is_no_choice_to_a_fit(lab):
    names = ["Left", "LeftinTimeOut", "LeftinTimeOut", "Right"] * 10
    rows = [(f"0:10:{n + 10}", name, "0,0,0,nan") for n, name in enumerate(names)]
    fitted = chamber.fit(lab({"a.csv": fed3(rows)}), "random")
    assert fitted.bird().start == pytest.approx(0.5, abs=1e-3)


def test_a_ratio_that_starts_again_has_its_highest_as_the_breakpoint(lab):
    text = HEAD
    for n, ratio in enumerate([1, 3, 1], 1):
        text += f"3/5/2024 1:0{n}:00,PR,7,{ratio},Left,Left,{n},0,{n - 1},nan\n"
        text += f"3/5/2024 1:0{n}:05,PR,7,{ratio},Pellet,Left,{n},0,{n},1\n"
    run = lab({"a.csv": text})
    assert chamber.analysis.breakpoints(run.events, run.sessions)["breakpoint"].tolist() == [3]


def test_a_devices_tasks_are_phases_of_its_report(lab):
    later = fed3(program="PR1").replace("3/4/", "3/14/").replace("3/5/", "3/15/")
    report = chamber.analyze(lab({"a.csv": fed3(), "b.csv": later}))
    assert report.tables["sessions"]["phase"].tolist() == ["FR1", "PR1"]


def test_free_feeding_credits_no_poke(lab):
    run = lab({"a.csv": fed3(program="Free_feed")})
    assert (run.sessions.rewards[0], run.responses.rewarded.sum()) == (2, 0)


def test_early_versions_go_by_their_counts(lab):
    rows = [
        ("0:01:00", "Poke", "0,1,0,"),
        ("0:01:05", "Poke", "1,1,0,"),
        ("0:01:09", "", "1,1,1,2"),
    ]
    trials = lab({"a.csv": fed3(rows).replace(",", ", ")}).trials
    assert trials[["choice", "rewarded"]].values.tolist() == [["right", False], ["left", True]]


def test_a_file_from_switching_it_on_is_passed_over(lab):
    with pytest.warns(UserWarning, match="b.csv: is a FED3 file with no events"):
        assert len(lab({"a.csv": fed3(), "b.csv": HEAD}).sessions) == 1


def test_two_mice_are_not_taken_for_one(lab):
    files = {"m1.csv": fed3(), "m2.csv": fed3(ROWS[1:])}
    with pytest.raises(InputError, match=r"'FED007' starts .* while still .* file_name"):
        lab(files)
    assert lab({}, '[data]\nfile_name = "{subject}"').sessions.subject.tolist() == ["m1", "m2"]


def test_lost_rows_are_noticed(lab):
    with pytest.warns(UserWarning, match="jump in its pellet count, at line 6"):
        lab({"a.csv": fed3(ROWS[:4] + ROWS[5:])})


@pytest.mark.parametrize(
    ("text", "cause"),
    [(fed3()[:-12], "line 9: has 6 cells"), (fed3(ROWS[::-1]), "line 3: .* earlier than the row")],
)
def test_damage_is_refused(text, cause, lab):
    with pytest.raises(InputError, match=cause):
        lab({"a.csv": text})


def test_in_early_versions_only_the_active_poke_earns_and_one_row_may_hold_two_pokes(lab):
    counts = "1,0,0", "1,1,0", "1,1,1", "2,2,1", "2,2,2"
    names = "Poke", "Poke", "Pellet", "Poke", "Pellet"
    rows = [(f"0:00:1{n}", names[n], f"{each},nan") for n, each in enumerate(counts)]
    responses = lab({"FED007_030424_00.CSV": fed3(rows)}).responses
    assert list(responses["key"]) == ["left", "right", "right", "left"]
    assert list(responses["rewarded"]) == [True, False, False, True]


@pytest.mark.parametrize(("ratio", "retrieval"), [(1, "nan"), (0, "50")])
def test_in_early_versions_a_poke_while_the_pellet_waits_earns_nothing(ratio, retrieval, lab):
    rows = []
    for n in range(1, 4):
        rows += [
            (f"0:0{n}:00", "Poke", f"{n},0,{n - 1},"),
            (f"0:0{n}:05", "Pellet", f"{n},0,{n},1"),
        ]
    rows += [("0:05:00", "Poke", "4,0,3,"), ("0:05:30", "Poke", "5,0,3,")]
    rows += [("0:05:54", "Pellet", f"5,0,4,{retrieval}")]
    run = lab({"a.csv": fed3(rows).replace(",7,1,", f",7,{ratio},")})
    assert run.responses["rewarded"].tolist() == [True] * 4 + [False]
    assert run.trials["rewarded"].tolist() == [True] * 4
