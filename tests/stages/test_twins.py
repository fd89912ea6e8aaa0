"""An experiment gives the same pecks and food in `stages` as in the built-in that it copies."""

from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import chamber

TWINS = sorted((Path(__file__).parent / "twins").glob("*.toml"))


@pytest.mark.parametrize("twin", TWINS, ids=lambda file: file.stem)
def test_a_twin_gives_the_built_ins_pecks_and_food(twin):
    runs = [
        chamber.simulate(
            chamber.protocol(name, {"end.time": "15 min"}),
            "random",
            sessions=2,
            seed=1,
            engine="simpy",
        )
        for name in (twin, twin.stem)
    ]
    ours, theirs = (
        run.events.query("event in ['peck', 'reward']")[["time", "trial", "event", "key", "value"]]
        .astype({"event": str, "key": str})
        .reset_index(drop=True)
        for run in runs
    )
    assert (ours["event"] == "reward").sum() > 10
    assert_frame_equal(ours, theirs, check_exact=True)
    scored = ["start", "choice", "forced", "latency", "rewarded", "amount", "delay"]
    assert_frame_equal(*(run.trials[scored].head(8) for run in runs))
