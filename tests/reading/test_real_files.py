"""Real labs' files give the answers that a separate parser found in exact decimals."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import chamber
from chamber.io.rig.file import Data, Rig

FILES = [
    *(f"jape_p138_s{session}_japede" for session in (129, 141, 168)),
    "laubach_ExampleFile1",
    "willuhn_example_rat_multipellet",
    "townsend_medpc_data_example",
    "alcala_2018-05-24_10h54m_Subject M328.txt",
]
LAYOUTS = {
    "time.code": "time.code",
    "time+code arrays": "time+code",
    "code*10000+time": "code+time",
}
JAPE = {
    **{"010": "session_start", "020": "session_end", "120": "peck left", "130": "peck right"},
    **{"220": "light_on left", "230": "light_on right", "320": "light_off left"},
    **{"330": "light_off right", "540": "reward left", "640": "reward right", "340": "reward_end"},
}


@pytest.fixture
def expected(rig_data):
    return json.loads((rig_data / "expected.json").read_bytes())


def rig_for(encoding, **more):
    layout = {"layout": LAYOUTS[encoding["kind"]], "unit": encoding["tick_s"]}
    return Rig(
        data=Data(**layout, array=encoding["array"], code_array=encoding.get("code_array"), **more)
    )


@pytest.mark.parametrize("name", FILES)
def test_sessions_arrays_and_a_starting_rig_without_a_rig_file(name, rig_data, expected):
    run = chamber.read(rig_data / name)
    for header, right in zip(run.headers, expected[name]["sessions"], strict=True):
        for ours, theirs in ("medpc", "header"), *((k, k) for k in ("subject", "start", "scalars")):
            assert header[ours] == right[theirs]
        assert header["comments"] == right["comments"]
        assert header["synthetic"] is False
        assert right["arrays"] == {
            letter: {"length": len(values), "length_trimmed": len(np.trim_zeros(values, "b"))}
            for letter, values in header["arrays"].items()
        }
    encoding = expected[name]["encoding"]
    assert (
        f'layout = "{LAYOUTS[encoding["kind"]]}"\narray = "{encoding["array"]}"' in run.starting_rig
    )


@pytest.mark.parametrize("name", FILES)
def test_events_and_their_way_back_to_medpc(name, rig_data, expected, tmp_path, same):
    rig = rig_for(expected[name]["encoding"])
    run = chamber.read(rig_data / name, rig)
    for right in expected[name]["sessions"]:
        events, right = run.events[run.events.subject == right["subject"]], right["events"]
        assert events.detail.astype(str).value_counts().to_dict() == right["counts"]
        assert (events.time.min(), events.time.max()) == (
            right["first_time_s"],
            right["last_time_s"],
        )
    chamber.convert(run, "medpc", tmp_path, rig)
    again = chamber.read(tmp_path, rig)
    same(again, run)
    for header, before in zip(again.headers, run.headers, strict=True):
        assert header | {"source": ""} == before | {"source": ""}


def test_stripped_file(rig_data, expected, rig):
    (right,), file = expected["trompy_03_W.med"]["sessions"], rig_data / "trompy_03_W.med"
    (header,) = chamber.read(file).headers
    assert (header["subject"], header["start"]) == (right["subject"], right["start"])
    run = chamber.read(file, rig({"E": "peck spout", "F": ""}, layout="array-per-event", skip=1))
    for letter, rows in {"E": run.events.key == "spout", "F": run.events.detail == "F"}.items():
        values, times = right["arrays"][letter], run.events.time[rows]
        assert len(header["arrays"][letter]) == values["length"]
        assert header["arrays"][letter][0] == values["first_element"]
        assert len(times) == values["n_after_first"]
        assert [*times.iloc[[0, -1]]] == pytest.approx(
            [values["first_value"], values["last_value"]]
        )


def test_the_labs_own_decoding_row_for_row(rig_data, rig):
    theirs = pd.read_csv(rig_data / "jape_p138s141.csv", dtype={"event_key": str})
    ours = chamber.read(rig_data / "jape_p138_s141_japede", rig(unit="10 ms")).events
    assert ours.detail.tolist() == theirs.event_key.tolist()
    assert ours.time.tolist() == theirs.session_time_sec.tolist()


@pytest.mark.parametrize("name", FILES[:3])
def test_concurrent_schedules(name, rig_data, expected, rig, tmp_path, same):
    (right,) = expected[name]["sessions"]
    counts, early = right["events"]["counts"], right["before_first_change_point"]
    rig = rig(JAPE | {"120": "trial_start, peck left", "130": "trial_start, peck right"}, unit=0.01)
    run = chamber.read(rig_data / name, rig)
    assert run.sessions[["duration", "pecks", "rewards"]].values.tolist() == [
        [3600, counts["120"] + counts["130"], counts["540"] + counts["640"]]
    ]
    # This program logs a reward, and the keys' going dark, ahead of the peck that earned them.
    trials, events = run.trials, run.events[run.events.time < early["change_point_s"]]
    earned = trials[
        trials.rewarded & (trials.start < early["change_point_s"])
    ].choice.value_counts()
    pecked = events.key[events.event == "peck"].value_counts()
    assert [pecked.left, pecked.right, earned.left, earned.right] == [*early["counts"].values()]
    assert (trials.delay[trials.rewarded] == 0).all()
    assert not run.trials.forced.any()
    (written,) = chamber.convert(run, "medpc", tmp_path, rig)
    original = (rig_data / name).read_bytes()
    assert written.read_bytes().partition(b"Start")[2] == original.partition(b"Start")[2]


def test_pellets_of_one_reward(rig_data, expected):
    name = "willuhn_example_rat_multipellet"
    counts = expected[name]["sessions"][0]["events"]["counts"]
    rig = rig_for(expected[name]["encoding"], codes={"6": "reward 1"}, same_reward="2 s")
    sessions = chamber.read(rig_data / name, rig).sessions
    assert (sessions.rewards[0], sessions.food[0]) == (counts["7"] + counts["8"], counts["6"])


@pytest.fixture
def pycontrol_data():
    """The folder that holds two public pyControl files, which state no licence."""
    if not (folder := os.environ.get("CHAMBER_PYCONTROL_DATA")):
        pytest.skip("CHAMBER_PYCONTROL_DATA is not set")
    return Path(folder)


BY_STATES = {
    "initiation_state": "trial_start, light_on top",
    "choice_state": "light_off top, light_on left, light_on right",
    "forced_choice_left": "light_off top, light_on left",
    "forced_choice_right": "light_off top, light_on right",
    **dict.fromkeys(["chose_left", "chose_right"], "light_off left, light_off right"),
    **{"poke_5": "peck top", "poke_4": "peck left", "poke_6": "peck right"},
    **{"reward_left": "reward left", "reward_right": "reward right"},
}
BY_VARIABLES = {
    **{"n_trials": "trial_start", "choice=poke_4": "peck left", "choice=poke_6": "peck right"},
    **{"outcome=true": "reward", "forced_choice": "variable forced"},
}


@pytest.mark.parametrize("codes", [BY_STATES, BY_VARIABLES])
def test_pycontrol_tsv(pycontrol_data, codes):
    """cognitive-circuits/photometry_analysis, commit 139f4d1."""
    file = pycontrol_data / "01_C3T1_R-2023-11-13-114533.tsv"
    counts = chamber.read(file).events.event.value_counts()
    assert (counts["code"], counts["state"]) == (4487, 2197)
    trials = chamber.read(file, Rig(data=Data(codes=codes))).trials
    totals = (trials.choice == "left").sum(), trials.rewarded.sum(), trials.forced.sum()
    assert (len(trials), *totals) == (366, 233, 162, 92)


def test_pycontrol_txt(pycontrol_data):
    """ThomasAkam/photometry-multi-import-sync, commit 95101e2."""
    events = chamber.read(pycontrol_data / "fp11-2019-06-24-111425.txt").events
    lines = events[events.event.isin(["code", "state"])]
    assert (len(lines), (lines.detail == "poke_2").sum(), lines.time.max()) == (
        15506,
        1392,
        6789.66,
    )
