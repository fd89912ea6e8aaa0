import tomllib
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import chamber
from chamber import InputError
from chamber.io.formats import medpc
from chamber.io.formats.medpc import layouts
from chamber.io.rig.file import Data

PECKS = {"120": "peck left", "130": "peck right"}


def rows(run, *columns):
    return [tuple(row) for row in run.events[list(columns)].values]


@pytest.mark.parametrize(
    ("data", "codes", "arrays"),
    [
        ({}, ["001", ".12"], {"A": [15.001, 1552.12, 1552.001, 0, 0]}),
        ({"times": "gaps"}, ["001", "120"], {"A": [15.001, 1537.12, 0.001, -987.987, 7.12]}),
        (
            {"layout": "time+code", "code_array": "B"},
            "12",
            {"A": [15, 1552, 1552, 0], "B": [1, 2, 1, 0]},
        ),
        ({"layout": "code+time"}, "12", {"A": [10015, 21552, 11552, 0]}),
        ({"layout": "array-per-event", "skip": 1}, "QP", {"Q": [-1, 15, 1552, 0], "P": [-2, 1552]}),
    ],
)
def test_each_layout(data, codes, arrays, rig, med_file):
    legend = {codes[1]: "peck right", codes[0]: "peck left"}
    run = chamber.read(med_file(**arrays), rig(legend, unit="10 ms", **data))
    assert rows(run, "time", "key") == [(0.15, "left"), (15.52, "right"), (15.52, "left")]
    assert run.headers[0]["start"] == "2017-11-17T09:31:20"


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 10**6), st.integers(1, 999)), max_size=30),
    st.sampled_from(["time.code", "time+code", "code+time"]),
    st.sampled_from(["absolute", "gaps"]),
    st.sampled_from([1, 5, 8]),
    st.sampled_from([3, 5]),
)
def test_text_gives_back_the_events(events, layout, times, columns, decimals):
    data = Data(
        layout=layout,
        array="A",
        code_array="B",
        unit=0.002,
        times=times,
        code_step=10**7,
        decimals=decimals,
    )
    time = np.round(np.cumsum([gap for gap, _ in events]) % 10**7 * 0.002, 6)
    time.sort()
    codes = [layouts.spelt(f"{code:03}", data, decimals) for _, code in events]
    text = medpc.session_text(
        {}, {}, layouts.encode(time, codes, data), columns=columns, decimals=decimals
    )
    (session,) = medpc.read_sessions(medpc.file_content("x", [text]))
    found = layouts.decode(session, data)
    assert found.time.tolist() == time.tolist()
    assert [found.plain[code].detail for code in found.code] == codes


def test_an_untidy_file_with_appended_sessions(tmp_path, rig):
    (tmp_path / "f").write_bytes(
        b"Start Date:01/02/2024\r\r\n\r\nSubject: 007\nGroup:\nStart Time: 14:00:00\n"
        b"A:\n0: 1.120\t\t\n1: 2.130 3.130\n\\a note\n\n"
        b"Start Date: 01/02/2024\nSubject: 007\nExperiment: P\xcdCO\nStart Time:  9:00:00\n"
        b"A:\n     0:  5.120\n"
    )
    run = chamber.read(tmp_path / "f", rig(PECKS))
    assert rows(run, "subject", "session", "time") == [
        ("007", 1, 5),
        *(("007", 2, t) for t in (1, 2, 3)),
    ]
    assert run.headers[0]["medpc"]["Experiment"] == "PÍCO"
    assert run.headers[1]["comments"] == ["a note"]


def test_stripped_sessions(tmp_path, rig):
    head = [4, 17, 17, 4, 17, 17, "r1", "e", "g", 1, 7, 48, "09", 8, 55, 54, 22, 4, ".3"]
    lines = [*head, 3, *[1] * 25, -1, 0.5, 2.25, *[0] * 25]
    later = [*lines[:10], 11, *lines[11:]]
    file, rig = tmp_path / "f", rig({"A": "peck top"}, layout="array-per-event", skip=1)
    file.write_text("\n".join(map(str, lines + later)))
    assert rows(chamber.read(file, rig), "session", "time") == [
        (1, 0.5),
        (1, 2.25),
        (2, 0.5),
        (2, 2.25),
    ]
    file.write_text("\n".join(map(str, lines[:-1])))
    with pytest.raises(InputError, match="f: is cut off"):
        chamber.read(file)


@pytest.mark.filterwarnings("ignore:.*no line break")
def test_a_cut_within_any_line_is_named(med_file, rig):
    file = med_file(A=np.arange(7) + 0.12)
    content = file.read_bytes()
    for size in range(len(content)):
        file.write_bytes(kept := content[:size])
        if not kept.rstrip(b"\r").endswith(b"\n"):
            with pytest.raises(InputError, match="!data"):
                chamber.read(file, rig(PECKS))


def test_a_lost_line_break_after_another_array_leaves_the_events_whole(med_file, rig):
    file = med_file(A=[1.12, 2.13], B=[7, 8])
    file.write_bytes(file.read_bytes().rstrip())
    with pytest.warns(UserWarning, match="or the end of B is cut off"):
        assert rows(chamber.read(file, rig(PECKS)), "time", "key") == [(1, "left"), (2, "right")]


@pytest.mark.filterwarnings("error")
def test_padding_needs_no_final_line_break(med_file, rig):
    file = med_file(A=[1.12, 2.13, 0])
    file.write_bytes(file.read_bytes().rstrip())
    assert rows(chamber.read(file, rig(PECKS)), "time", "key") == [(1, "left"), (2, "right")]


@pytest.mark.parametrize("ending", [b"\n", b"\r", b"\r\r\n"])
def test_any_line_ending(ending, med_file, rig):
    file = med_file(A=[1.12, 2.13])
    file.write_bytes(file.read_bytes().replace(b"\r\n", ending))
    assert rows(chamber.read(file, rig(PECKS)), "time", "key") == [(1, "left"), (2, "right")]


def test_a_unit_that_outlasts_the_headers_clock_is_refused(med_file, rig):
    file = med_file(A=[0.12, 2_000_000.12])  # saved after 4,120 s
    assert chamber.read(file, rig(PECKS, unit="2 ms")).events.time.max() == 4000
    with pytest.raises(InputError, match=r"span 20,000 s.* 4,120 s.* unit is too long"):
        chamber.read(file, rig(PECKS, unit="10 ms"))


@pytest.mark.parametrize(
    ("ending", "trials"),
    [([], 1), ([20.3], 2), ([20.3, 25.02], 2), ([20.3, 20.02], 1), ([20.02, 20.3], 1)],
)
def test_a_last_trial_whose_key_was_withdrawn_is_an_omission(ending, trials, med_file, rig):
    codes = {"100": "trial_start, light_on left", "300": "light_off left"}
    codes |= {"020": "session_end"} if {20.02, 25.02} & set(ending) else {}
    run = chamber.read(med_file(A=[1.1, 2.12, 2.3, 10.1, *ending]), rig(PECKS | codes))
    assert run.trials.choice.notna().tolist() == [True, False][:trials]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"     5:", b"    10:", "line 16: the row numbered 5 should be here"),
        (b"6.120", b"6.1x0", "line 16: '6.1x0' is not a number"),
        (b"A:", b"B:", "has none of the rig file's arrays"),
        (b"11/17/17", b"17/11/17", "are not a month/day/year"),
        (b"6.120", b"1.120", "time falls from 5 s to 1 s"),
        (b".120", b".999", "has none of the rig file's codes"),
    ],
)
def test_faults_are_named(old, new, message, med_file, rig):
    file = med_file(A=np.arange(7) + 0.12)
    file.write_bytes(file.read_bytes().replace(old, new))
    with pytest.raises(InputError, match=f"!data: .*{message}"):
        chamber.read(file, rig(PECKS))


def test_long_arrays_are_read_at_once_as_they_are_row_by_row():
    text = medpc.session_text({}, {}, {"A": np.arange(53) * 1234.567})

    def values(text):
        with suppress(ValueError):
            return medpc.read_sessions(text.encode())[0].arrays["A"].tolist()

    row = text.index("    20:")
    for at, character in product(range(row, row + 40), " 7.:-x"):
        changed = text[:at] + character + text[at + 1 :]
        assert values(changed) == values(changed.replace("    45:", "   45:"))  # an uneven row


def test_a_short_code_is_not_guessed(med_file, rig):
    with pytest.raises(InputError, match='"120" or "012"'):
        chamber.read(med_file(A=[1.12]), rig({"12": "peck left"}))


def test_sessions_with_one_start_are_both_kept(med_file, rig):
    with pytest.warns(UserWarning, match="both are kept"):
        run = chamber.read([med_file("a", A=[1.12]), med_file("b", A=[2.12])], rig(PECKS))
    assert rows(run, "session", "time") == [(1, 1), (2, 2)]


def test_a_backup_or_an_earlier_save_counts_once(med_file, rig):
    saves = {"flushed": [1.12], "final": [1.12, 2.13], "backup": [1.12, 2.13]}
    files = [med_file(name, A=codes) for name, codes in saves.items()]
    with pytest.warns(UserWarning, match="(flushed|backup): .* is left out, as a copy"):
        assert chamber.read(files, rig(PECKS, duration=60)).sessions.pecks.tolist() == [2]


def test_one_subject_cannot_be_in_two_boxes(med_file, rig):
    first = med_file("a", A=[1.12, 600.12])  # from 9:31:20 to 9:41:20
    later = med_file("b", {"Box": "2", "Start Time": "9:41:30"}, A=[2.13])
    assert len(chamber.read([first, later], rig(PECKS)).sessions) == 2
    during = med_file("c", {"Box": "2", "Start Time": "9:41:10"}, A=[2.13])
    with pytest.raises(InputError, match=r"c: 'p1' starts in box 2 .* still in box 1"):
        chamber.read([first, during], rig(PECKS))


def test_another_programs_session_does_not_pass_for_an_idle_birds(med_file, rig):
    busy, idle = med_file("a", A=[1.12]), med_file("b", {"Subject": "p2"}, A=[1.777])
    with pytest.warns(UserWarning, match="their counts, are 777"):
        assert chamber.read([busy, idle], rig(PECKS)).sessions.pecks.tolist() == [1, 0]
    other = med_file("c", {"Subject": "p3", "MSN": "shaping"}, A=[1.777])
    with pytest.warns(UserWarning, match="c: .* has none of the rig file's codes.*shaping"):
        assert chamber.read([busy, other], rig(PECKS)).sessions.subject.tolist() == ["p1"]


@pytest.mark.parametrize(
    ("kept", "message"), [("2.1", "line 15: is cut off at '2.1'"), ("2.130", "session 1 lacks C")]
)
def test_a_half_written_session_with_the_next_days_after_it(kept, message, tmp_path, rig):
    scalars = dict.fromkeys("BDEFGHIJKLMNOPQRSTUVWXYZ" if kept == "2.130" else "B", 0)
    text = medpc.session_text({"MSN": "x"}, scalars, {"A": [1.12, 2.13], "C": [1]})
    half = text[: text.index("2.130")] + kept
    (tmp_path / "f").write_bytes(medpc.file_content("f", [half, text]))
    with pytest.raises(InputError, match=message):
        chamber.read(tmp_path / "f", rig(PECKS))


def test_a_code_is_never_rounded_into_another(med_file, rig):
    file = med_file(A=[1.12, 2.121, 3.12])
    file.write_bytes(file.read_bytes().replace(b".120", b".12"))
    with pytest.raises(InputError, match=r"2\.121 has over 2 decimals"):
        chamber.read(file, rig(PECKS))


def test_the_starting_rig_works_once_completed(med_file, tmp_path):
    file = med_file(A=[1.12, 2.13, 3.12, 4.12, 0, 0])
    run = chamber.read(file)
    assert run.headers[0]["arrays"] == {"A": [1.12, 2.13, 3.12, 4.12, 0, 0]}
    assert run.sessions.rewards.isna().all()
    with pytest.raises(InputError, match="until a rig file says"):
        _ = run.events
    assert list(tomllib.loads(run.starting_rig)["data"]["codes"]) == ["120", "130"]
    rig = tmp_path / "rig.toml"
    rig.write_text(run.starting_rig)
    with pytest.raises(InputError, match=r"rig.toml: data.unit: '\?' should be a duration"):
        chamber.read(file, rig)
    rig.write_text(
        run.starting_rig.replace('"?"', '"1 s"').replace('"120" = ""', '"120" = "peck left"')
    )
    run = chamber.read(file, rig)
    assert (run.sessions.pecks[0], run.starting_rig) == (3, None)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('codes.1 = "pek left"', "did you mean 'peck'"),
        ('codes.1 = "peck"', "needs a name"),
        ('codes.1 = "variable delay 6"', "as a column of the trial table"),
        ('codes = { 0.12 = "peck left" }', "in quotes"),
        ('layout = "time+code"\nunit = 1\narray = "A"', "needs `code_array`"),
        ("units = 1", "did you mean 'unit'"),
    ],
)
def test_a_bad_rig_file(line, message, tmp_path):
    (tmp_path / "rig.toml").write_text(f"[data]\n{line}\n")
    with pytest.raises(InputError, match=f"rig.toml: data.*{message}"):
        chamber.read(tmp_path, tmp_path / "rig.toml")


def test_a_cut_at_the_end_of_a_line(tmp_path, rig):
    scalars = dict.fromkeys("BDEFGHIJKLMNOPQRSTUVWXYZ", 0)
    text = medpc.session_text({"MSN": "x"}, scalars, {"A": [1.12] * 5 + [2.02], "C": [1]})
    file, rig = tmp_path / "f", rig(PECKS | {"020": "session_end"})
    file.write_bytes(medpc.file_content("f", [text[: text.index("     5:")]]))
    with pytest.raises(InputError, match="is cut off: session 1 lacks C"):
        chamber.read(file, rig)
    file.write_bytes(file.read_bytes() + b"\\whole")
    with pytest.warns(UserWarning, match="has no session_end code"):
        chamber.read(file, rig)


def test_a_subjects_name_is_not_taken_for_a_scripts_suffix(med_file, tmp_path):
    med_file("!2024-01-02_09h31m.Subject 12.M", A=[1.12])
    (tmp_path / "plot.m").write_text("plot(x)")
    assert len(chamber.read(tmp_path).sessions) == 1
