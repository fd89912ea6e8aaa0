import pytest
from hypothesis import given, strategies as st

import chamber
from chamber import InputError, Schedule


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((typed, "VI 60 s") for typed in ["vi60", "VI 60-s", "VI 1 min", "VI-60", " vi 60sec "]),
        *((typed, "VI 60 s") for typed in ["VI 1'", 'VI 60"', "Variable-interval 60-s"]),
        ("VI\u00a060\u2013s", "VI 60 s"),
        ("FR10", "FR 10"),
        ("fixed ratio 10", "FR 10"),
        ("rr 2.5", "RR 2.5"),
        ("extinction", "EXT"),
        ("FT 70 ms", "FT 0.07 s"),
        ("VI 1 min (20 intervals), limited hold 500 ms", "VI 60 s, 20 steps LH 0.5 s"),
        ("fi30lh2", "FI 30 s LH 2 s"),
        ("fi30slh2s", "FI 30 s LH 2 s"),
        ("VI 60 20 steps", "VI 60 s, 20 steps"),
        ("DRH 5 responses in 2 s", "DRH 5 in 2 s"),
        ("PR2 from 1", "PR 2 from 1"),
        ("PR exponential", "PR Richardson-Roberts"),
        ("PR (Richardson & Roberts)", "PR Richardson-Roberts"),
    ],
)
def test_reads_a_schedule_as_people_type_it(typed, meant):
    assert str(Schedule(typed)) == str(Schedule(meant)) == meant


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("IV 60", "should be a schedule such as"),
        (60, "should be a schedule such as"),
        ("VI", 'like "VI 60 s"'),
        ("VI -60", 'like "VI 60 s"'),
        ("VI 1,5 min", 'like "VI 60 s"'),
        ("VI 6020 steps", "should be"),
        ("VI 60 parsecs", "should be a duration"),
        ("VI 0 s", "above 0 s"),
        ("FR 10 s", 'like "FR 10"'),
        ("FR 2.5", 'like "FR 10"'),
        ("FR 0", "1 to 1,000,000 pecks"),
        ("FR 10 LH 2 s", 'like "FR 10"'),
        ("PR", 'like "PR 5"'),
        ("VR [1, 2.5]", "whole numbers"),
        ("VI [] s", "times between its brackets"),
        ("FR yoked to P1", 'like "VI yoked to P3"'),
        ("Lag 5 of 11 pecks", "at most 10 pecks"),
        ("percentile 100 of last 5", "percentile of 1 to 99"),
        ("DRH 1 in 2 s", "2 to 1,000 pecks"),
        ("VI 60 s, 99999999999 steps", "2 to 1,000 steps"),
        ("VI 60 s" + " " * 50_000 + "LH 2 s", "too long"),
    ],
)
def test_refuses_what_is_no_schedule(typed, cause):
    with pytest.raises(InputError, match=f"settings.schedule: .*{cause}"):
        chamber.protocol("variable-interval", schedule=typed)


@given(
    st.from_regex(
        r"(vi|fr|vr|drh|pr|fi|lag)([ ,.-]|\d|\d\d|s|ms|lh|in|steps|from|\[3, ?4\]| in order){0,7}",
        fullmatch=True,
    )
)
def test_any_text_is_refused_or_is_written_back_as_the_same_schedule(text):
    try:
        schedule = Schedule(text)
    except InputError:
        return
    again = Schedule(str(schedule))
    assert (again, again.values) == (schedule, schedule.values)


def test_a_protocol_keeps_the_text():
    resolved = chamber.protocol("concurrent-chains-fi", {"left.terminal": "ft2"}).resolved
    assert resolved["phases"][0]["settings"]["left"]["terminal"] == "FT 2 s"
    assert chamber.protocol(resolved).resolved == resolved


def test_fleshler_hoffman():
    values = Schedule("VI 60 s").values
    assert (len(values), round(values[0], 1), round(values[-1], 1)) == (12, 2.6, 209.1)
    assert sum(values) / 12 == pytest.approx(60)
    # As printed in the manual of the R package YEAB.
    printed = "1.286 4.017 7.022 10.363 14.122 18.423 23.446 29.487 37.067 47.261 62.958 104.547"
    assert [f"{value:.3f}" for value in Schedule("VI 30 s").values] == printed.split()


@given(st.integers(1, 500), st.integers(2, 100))
def test_variable_schedules_have_their_stated_mean(mean, steps):
    ratios = Schedule(f"VR {mean}, {steps} steps").values
    assert (sum(ratios), min(ratios), max(ratios)) == (mean * steps, 1, 2 * mean - 1)
    assert sum(Schedule(f"VI {mean} s, {steps} steps").values) == pytest.approx(mean * steps)
