import re

import pytest

import chamber
from chamber.io.rig.file import Data, Rig

TSV = """\
time|type|subtype|content
0.000|info|subject_id|007
0.000|info|start_time|2023-11-13T11:45:33.943
0.000|variable|run_start|{"volume": 6}
0.000|state||wait
1.500|event|input|poke_4
1.501|variable|print|{"outcome": true, "choice": "poke_4", "n": 1, "free": false, "delay": 7}
|warning||slow
2.000|print|task|=== "halfway", so far
2.500|state||wait
3.000|event|input|poke_6
3.001|variable|print|{"outcome": false, "choice": "poke_6", "n": 2, "free": true, "delay": 8}
4.000|state||wait
5.000|info|end_time|2023-11-13T11:45:38.943
""".replace("|", "\t")
TXT = """\
I Subject ID : m1
I Start date : 2019/06/24 11:14:25

S {'wait': 1}

E {"poke_4": 2}

V 0 sizes [60,57]
D 0 1
D 1500 2
D 1498 1
P 1501 n:1 side:left
V 1600 volume 7
! oops
V -1 total 3"""


def read(tmp_path, text, **codes):
    (tmp_path / "f").write_text(text, encoding="utf-8")
    return chamber.read(tmp_path / "f", Rig(data=Data(codes=codes)))


def test_trials_from_events_and_states(tmp_path):
    run = read(
        tmp_path,
        TSV,
        wait="trial_start",
        poke_4="peck left",
        poke_6="peck right",
        **{"outcome=1": "reward"},
    )
    assert run.trials[["choice", "latency", "rewarded", "task_delay"]].values.tolist() == [
        ["left", 1.5, True, 7],
        ["right", 0.5, False, 8],
    ]
    (header,) = run.headers
    assert (header["subject"], header["start"]) == ("007", "2023-11-13T11:45:33.943000+00:00")
    assert (header["pycontrol"]["run_start"], header["comments"]) == (
        {"volume": 6},
        ["warning: slow"],
    )
    assert run.sessions.duration[0] == 5


def test_trials_from_variables_in_any_order(tmp_path):
    codes = {"choice=poke_4": "peck left", "choice=poke_6": "peck right", "outcome=true": "reward"}
    run = read(tmp_path, TSV, n="trial_start", **codes, **{"free=false": "variable forced 1"})
    assert run.trials[["choice", "rewarded", "forced"]].values.tolist() == [
        ["left", True, True],
        ["right", False, False],
    ]
    assert run.trials.latency.isna().all()


@pytest.mark.parametrize("to", ["csv", "parquet", "nwb", None])
def test_round_trips(to, tmp_path, same):
    run = read(tmp_path, TSV, wait="trial_start", poke_4="peck left")
    chamber.convert(run, to, tmp_path / "out") if to else run.save(tmp_path / "out")
    again = chamber.read(tmp_path / "out")
    same(again, run)
    assert again.headers == run.headers


def test_the_older_format(tmp_path):
    run = read(tmp_path, TXT)
    assert run.events.time.tolist() == [0, 1.498, 1.5, 1.501, 1.501, 1.6]
    assert run.events.detail.tolist() == [
        "wait",
        "wait",
        "poke_4",
        "n",
        "side=left",
        "get or set volume",
    ]
    assert run.headers[0]["pycontrol"]["run_end"] == {"total": 3}
    assert run.sessions[["duration", "pecks", "rewards"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TSV[: TSV.index("4.000")], "is cut off"),
        (TSV[: TSV.index('"delay": 8')], "line 12: .* is damaged or cut off"),
        (TXT[: TXT.index("\nD 1498")], "is cut off"),
        (TXT.replace("D 1500 2", "D 1500 9"), "line 10"),
        (TXT.replace("D 1500 2", "1500 2"), "line 10"),
        (TSV.replace("\t", ";"), "is a pyControl file that was edited"),
        (TXT.replace("{'wait': 1}", "dict(wait=1)"), "line 4"),
    ],
)
def test_damage_is_refused(text, message, tmp_path):
    with pytest.raises(chamber.InputError, match=f"f: {message}"):
        read(tmp_path, text)


def test_saved_again_by_a_spreadsheet(tmp_path, same):
    quoted = re.sub(r"\{.*\}|===.*", lambda found: '"' + found[0].replace('"', '""') + '"', TSV)
    same(read(tmp_path, quoted), read(tmp_path, TSV))
