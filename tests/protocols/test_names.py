"""No behaviour depends on the name of a key, a setting, a phase or a title."""

import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import chamber
from chamber import Duration, Key, Probability, Procedure, Roles, Schedule

# Names from which meaning could be guessed, and plain ones.
KEYS = ["lever1", "lever2", "inactive", "centre", "start", "poke_r", "poke_l", "shock", "key9"]
SETTINGS = ["food", "reward_p", "cod", "changeover", "window", "iti", "limit", "alpha", "ratio_x"]
PHASES = ["extinction", "baseline", "EXT test", "habituation", "training"]


def study(keys, names, phases):
    """A start key, then a choice between a lean chance of food and a delayed ratio."""
    opener, first, second = keys
    chance, delay, ratio = names

    def start_session(self, box):
        getattr(self, ratio).start(box)

    def trial(self, box):
        box.wait_for_peck(self.opener)
        if box.wait_for_peck(self.first | self.second) == self.first:
            if box.chance(getattr(self, chance)):
                box.feed(2)
        else:
            getattr(self, ratio).earn(box, self.second)
            box.wait(getattr(self, delay))
            box.feed(2)
        box.iti(3)

    kinds = {chance: Probability, delay: Duration, ratio: Schedule}
    kinds |= dict.fromkeys(["opener", "first", "second"], Key)
    members = {"__annotations__": kinds, "trial": trial, "start_session": start_session}
    values = {chance: 0.3, delay: 0.004, ratio: "FR 2"}  # under one tick, which is a finding
    return {
        "title": phases[0],
        "procedure": type("Choice", (Procedure,), members),
        "agent": "stimulus-response",
        "chamber": {"keys": keys},
        "settings": values | {"opener": opener, "first": first, "second": second},
        "end": {"trials": 30, "time": 900},
        "phases": [{"name": phases[0]}, {"name": phases[1], "settings": {chance: 0.9}}],
    }


def everything(keys, names, phases, folder):
    """The logs, findings and analyses, with the names put back to their places."""
    protocol = study(keys, names, phases)
    run = chamber.simulate(protocol, birds=2, seed=1)
    chamber.report.write_report(run, folder)
    found = [(f.name, f.severity, len(f.phases)) for f in chamber.check(protocol).findings]
    tables = [run.events, run.trials, run.responses, run.sessions]
    tables += [pd.read_csv(file) for file in sorted(Path(folder).glob("*.csv"))]
    places = {name: f"#{place}" for place, name in enumerate([*keys, *phases])}
    known = re.compile("|".join(rf"\b{name}\b" for name in places))
    texts = [table.to_csv(header=False) for table in tables]
    return found, [known.sub(lambda match: places[match[0]], text) for text in texts]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    names = ["aa", "bb", "cc"], ["dd", "ee", "ff"], ["gg", "hh"]
    return everything(*names, tmp_path_factory.mktemp("plain"))


def some(names, count):
    return st.permutations(names).map(lambda order: order[:count])


@settings(max_examples=2, phases=["generate"])
@given(some(KEYS, 3), some(SETTINGS, 3), some(PHASES, 2))
def test_renaming_everything_changes_nothing(plain, tmp_path_factory, keys, names, phases):
    found, tables = everything(keys, names, phases, tmp_path_factory.mktemp("renamed"))
    assert found == plain[0] != []
    assert tables == plain[1]


@pytest.mark.parametrize("name", ["concurrent-vi-vi", "lea-1976", "horner-staddon-1987-exp1"])
def test_a_built_in_procedure_takes_the_labs_names_for_its_keys(name):
    labs = {"top": "centre", "left": "lever2", "right": "lever1"}
    changes = {f"chamber.{key}": own for key, own in labs.items()}
    usual, renamed = (
        chamber.simulate(chamber.protocol(name, each), sessions=1, seed=1) for each in ({}, changes)
    )
    assert list(renamed.events["time"]) == list(usual.events["time"])
    assert list(renamed.trials["choice"]) == [labs[key] for key in usual.trials["choice"]]


class Worded(Procedure):
    compiled = True
    cues: list[str] = ["tone", "light"]

    @property
    def variables(self):
        return ("cue", f"of_{len(self.cues)}")

    def roles(self):
        return Roles(options=["top"], behaviour=["rate"])

    def trial(self, box):
        box.note("cue", self.cues[box.trials % len(self.cues)])
        box.wait_for_peck(chamber.TOP)


@pytest.mark.parametrize("engine", ["simpy", "compiled"])
def test_variables_belong_to_a_protocol_and_may_hold_words(engine, tmp_path):
    table = {"procedure": Worded, "settings": {"cues": ["a", "b b", "c"]}, "end": {"trials": 4}}
    run = chamber.simulate(table, "random", sessions=2, seed=1, engine=engine, out=tmp_path)
    assert list(run.trials["cue"]) == ["b b", "c", "a", "b b"] * 2
    assert "of_3" in run.trials
    read = chamber.read(tmp_path)
    pd.testing.assert_frame_equal(read.trials, run.trials)
    assert read.headers[0]["roles"]["options"] == ["top"]
