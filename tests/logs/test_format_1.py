"""These files are as format 1 was released. Never rewrite them: every later release opens them."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import chamber

STORED = Path(__file__).with_name("format-1")


@pytest.mark.parametrize("form", ["events", "tables", "parquet"])
def test_format_1_opens_whole(form):
    run = chamber.read(STORED / form)
    session = run.sessions.iloc[0]
    assert (session.subject, session.duration, session.end_reason) == ("bird-1", 66.08, "rewards")
    assert run.trials["choice"].value_counts()[["left", "right"]].tolist() == [27, 28]
    assert run.trials.query("rewarded")["trial"].tolist() == [36, 55]
    assert run.headers[0]["synthetic"] is True
    assert chamber.protocol(run.headers[0]["protocol"]).phases[0].end.rewards == 2
    assert chamber.agent(**run.headers[0]["agent"]).w == 0.058


def test_a_stored_sweep_answers_the_call_that_made_it_and_no_other(tmp_path):
    def swept(windows):
        protocol = chamber.protocol("horner-staddon-1987-exp1", {"end.rewards": 2})
        return chamber.sweep(protocol, {"window": windows}, replicates=10, sessions=1, out=folder)

    folder = shutil.copytree(STORED / "sweep", tmp_path / "sweep")
    with pytest.raises(chamber.InputError, match="holds a sweep with other settings"):
        swept([8, 16])
    stored = pd.read_csv(STORED / "sweep" / "sweep.csv")
    assert swept([8, 32])["duration"].tolist() == stored["duration"].tolist()
