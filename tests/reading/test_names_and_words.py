"""Roles and words reach the tables, and the names of keys change no number."""

import pandas as pd
import pytest

import chamber
from chamber.io.rig.file import load_rig

RIG = """
[data]
layout = "time.code"
array = "A"
unit = "1 s"
[data.codes]
"100" = "trial_start, light_on {start}"
"110" = "peck {start}"
"200" = "light_off {start}, light_on {one}, light_on {other}"
"120" = "peck {one}"
"130" = "peck {other}"
"300" = "light_off {one}, light_off {other}"
"540" = "reward {one} 2"
"640" = "reward {other} 2"
"020" = "session_end"
"""
ROLES = '[roles]\noptions = ["{one}", "{other}"]\nstart_keys = ["{start}"]\n'
SIDES = {"start": "top", "one": "left", "other": "right"}
OWN = {"start": "centre", "one": "lever1", "other": "lever2"}


@pytest.fixture
def read_as(med_file, tmp_path):
    """Reads 12 trials with a start key and two options, under the given names."""
    events = []
    for trial in range(12):
        peck, food = (0.12, 0.54) if trial % 3 else (0.13, 0.64)
        steps = [0.1, 1.11, 1.2, 3 + peck, 3.3, *[3 + food] * (trial % 2)]
        events += [10 * trial + step for step in steps]
    file = med_file(A=[*events, 130.02])

    def read(names, roles=""):
        (tmp_path / "rig.toml").write_text((RIG + roles).format(**names))
        return chamber.read(file, tmp_path / "rig.toml")

    return read


def test_a_rig_files_roles_reach_the_header(read_as):
    roles = read_as(OWN, ROLES).headers[0]["roles"]
    assert (roles["options"], roles["start_keys"]) == (["lever1", "lever2"], ["centre"])
    with pytest.raises(chamber.InputError, match=r"rig.toml: roles.inactive: .* no 'lever3'"):
        read_as(OWN, '[roles]\ninactive = ["lever3"]')


@pytest.mark.parametrize("roles", ["", ROLES], ids=["measured", "declared"])
@pytest.mark.parametrize("table", ["sessions", "trials", "responses"])
def test_renaming_the_keys_changes_no_number(table, roles, read_as):
    usual, own = (getattr(read_as(names, roles), table) for names in (SIDES, OWN))
    numbers = usual.select_dtypes(exclude="category").columns
    pd.testing.assert_frame_equal(own[numbers], usual[numbers])
    if table == "trials":
        assert own.choice.tolist() == ["lever2", "lever1", "lever1"] * 4
        assert own.latency.tolist() == [2] * 12


@pytest.mark.parametrize("to", ["logs", "csv", "parquet", "nwb", "medpc"])
def test_a_variables_words_are_read_back(to, med_file, tmp_path):
    (tmp_path / "rig.toml").write_text(
        RIG.format(**SIDES) + '"710" = "variable cue=tone 1"\n"720" = "variable cue=007"\n'
    )
    rig, out = load_rig(tmp_path / "rig.toml"), tmp_path / "out"
    events = [0.1, 0.71, 1.11, 1.2, 2.12, 2.54, 10.1, 10.72, 11.11, 11.2, 12.13, 12.64, 20.02]
    run = chamber.read(med_file(A=events), rig)
    run.save(out) if to == "logs" else chamber.convert(run, to, out, rig)
    again = chamber.read(out, rig)
    assert run.trials.cue.tolist() == again.trials.cue.tolist() == ["tone", "007"]
    assert "mean_cue" not in again.sessions


@pytest.mark.filterwarnings("error:.*passed over")
def test_what_a_fit_and_a_report_wrote_is_passed_over(simulated, tmp_path, same):
    simulated.save(tmp_path)
    choices = simulated.trials.head(12)
    chamber.fit(choices, "random", starts=1).save(tmp_path / "fit")
    chamber.analyze(chamber.read(next(tmp_path.glob("*.csv"))), out=tmp_path / "report")
    same(chamber.read(tmp_path), simulated)
