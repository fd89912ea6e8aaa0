"""When a real session began and ended."""

import pytest

import chamber
from chamber import InputError

CODES = {"120": "peck left", "130": "peck right", "540": "reward left", "020": "session_end"}
JAPE = CODES | {"010": "session_start", "640": "reward right"}
AN_HOUR = [float(f"{second}.12") for second in range(60, 3601, 60)]


def duration(*arguments):
    return chamber.read(*arguments).sessions.duration[0]


@pytest.mark.parametrize(
    ("saved", "events", "right"),
    [("09:33:20", [10.12, 10.54, 100.13], 120), ("09:31:27", [0], 7)],
)
def test_no_session_outlasts_its_files_clock(saved, events, right, med_file, rig):
    file = med_file(header={"End Time": saved}, A=events)
    with pytest.warns(UserWarning, match="no session_end code"):
        assert duration(file, rig(CODES, duration="60 min")) == right


@pytest.mark.parametrize("saved_on", ["11/17/17", "11/18/17"])
def test_a_files_clock_runs_over_midnight_whatever_its_end_date(saved_on, med_file, rig):
    header = {"Start Time": "23:59:00", "End Time": " 0:01:00", "End Date": saved_on}
    file = med_file(header=header, A=[10.12, 100.12])
    assert duration(file, rig({"120": "peck left"}, duration="60 min")) == 120


def test_a_session_that_ran_its_course_has_the_rig_files_duration(med_file, rig):
    assert duration(med_file(A=AN_HOUR), rig({"120": "peck left"}, duration="60 min")) == 3600


@pytest.mark.parametrize("stated", ["45 min", "59 min", "1 min"])
def test_a_duration_that_would_lose_pecks_is_refused(stated, med_file, rig):
    every_10_s = [float(f"{second}.12") for second in range(10, 3601, 10)]
    with pytest.raises(InputError, match="past the rig file's duration"):
        chamber.read(med_file(A=every_10_s), rig({"120": "peck left"}, duration=stated))


@pytest.mark.parametrize("meaning", ["session_end", "session_start"])
def test_a_recurring_code_is_no_start_or_end(meaning, med_file, rig):
    events = sorted([*AN_HOUR, 300.34, 900.34, 1500.34])
    with pytest.raises(InputError, match=f"its {meaning} code comes 3 times"):
        chamber.read(med_file(A=events), rig({"120": "peck left", "340": meaning}))


def test_a_code_that_comes_once_in_mid_session_is_no_end(med_file, rig):
    events = sorted([*AN_HOUR, 1830.34])
    with pytest.warns(UserWarning, match="over a quarter of its pecks after its session_end"):
        chamber.read(med_file(A=events), rig({"120": "peck left", "340": "session_end"}))


@pytest.mark.parametrize(
    ("codes", "data", "message"),
    [
        ({"020": ""}, {"duration": "45 min"}, "past the rig file's duration"),
        ({"020": "", "340": "session_end"}, {}, "its session_end code comes 120 times"),
        ({"540": "reward right", "640": "reward left"}, {}, "codes swapped"),
    ],
)
def test_slips_with_a_real_birds_session(codes, data, message, rig_data, rig):
    file = rig_data / "jape_p138_s129_japede"
    assert chamber.read(file, rig(JAPE, unit="10 ms")).sessions.pecks[0] == 1225
    with pytest.raises(InputError, match=message):
        chamber.read(file, rig(JAPE | codes, unit="10 ms", **data))


def test_a_timer_that_began_before_the_file_counts_from_the_first_event(med_file, rig):
    file = med_file(A=[500100.12, 500100.54, 503000.12, 506000.02])
    run = chamber.read(file, rig(CODES, unit="10 ms"))
    assert run.events.time.tolist() == [0, 0, 29, 59]
    assert run.sessions.duration[0] == 59
