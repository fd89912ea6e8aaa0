"""A slip in a rig file must not pass for behaviour."""

import warnings

import pytest

import chamber
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.sections import overview
from chamber.io.rig.file import Data, Rig, load_rig

CODES = {"120": "peck left", "130": "peck right", "540": "reward left", "640": "reward right"}
LIGHTS = {"220": "light_on left", "320": "light_off left"}
FED = [t + code for t in range(1, 7) for code in ([0.12, 0.54, 0.24], [0.13, 0.64, 0.24])[t % 2]]


def loaded(codes, tmp_path):
    lines = [f'"{code}" = "{text}"' for code, text in codes.items()]
    (tmp_path / "lab.toml").write_text("\n".join(["[data.codes]", *lines]))
    return load_rig(tmp_path / "lab.toml")


@pytest.mark.parametrize(
    ("codes", "cause"),
    [
        (CODES | {"120": "peck L", "130": "peck R"}, "\"540\" = .* peck on 'left'; choose from l"),
        (CODES | {"540": "reward lfet"}, "peck on 'lfet'; did you mean 'left'"),
        (CODES | LIGHTS | {"220": "light_on lfet"}, "\"220\" = .* call it 'left'"),
        (CODES | LIGHTS | {"320": "light_off L"}, "\"320\" = .* call it 'left'"),
        (LIGHTS | {"120": "peck L"}, "call it 'l'"),
        (CODES | LIGHTS | {"220": "light_on cue"}, 'no "light_on left"'),
    ],
)
def test_a_key_has_one_spelling(codes, cause, tmp_path):
    with pytest.raises(chamber.InputError, match=f"lab.toml: data.codes: .*{cause}"):
        loaded(codes, tmp_path)


@pytest.mark.parametrize("light", ["house", "light", "left_cue", "hole2"])
def test_a_light_need_not_be_a_key(light, tmp_path):
    loaded(CODES | {"1": "peck hole1", "2": f"light_on {light}"}, tmp_path)


def test_a_key_that_earns_rewards_has_pecks(med_file, rig):
    slipped = {code.replace("130", "131"): text for code, text in CODES.items()}
    with pytest.raises(chamber.InputError, match=r'"131", never occurs.* 130 \(3\)'):
        chamber.read(med_file(A=FED), rig(slipped))


def test_a_code_that_never_occurs_is_named_with_those_that_have_no_meaning(med_file, rig):
    with pytest.warns(UserWarning, match=r'"131" = "peck right".* are 130 \(2\)$'):
        chamber.read(med_file(A=[1.12, 2.13, 3.13]), rig({".12": "peck left", "131": "peck right"}))


def test_a_pycontrol_name_that_never_occurs(tmp_path):
    lines = ['S {"wait": 1}', 'E {"poke_4": 2}', "D 0 1", "D 5 2", "P 6 side:L", ""]
    (file := tmp_path / "m1.txt").write_text("\n".join(["I Experiment name  : x", *lines]))
    codes = {"side=L": "peck left", "poke4": "peck top"}
    with pytest.warns(UserWarning, match=r"""file's "poke4" = "peck top"\. .*poke_4 \(1\)"""):
        chamber.read(file, Rig(data=Data(codes=codes)))


def test_a_code_need_not_occur_in_every_session(med_file, rig):
    files = [med_file("a", A=FED), med_file("b", {"Subject": "p2"}, A=[1.12, 2.24])]
    with warnings.catch_warnings(action="error"):
        run = chamber.read(files, rig(CODES))
    assert "with their counts: 240 (7)." in str(list(overview.totals(Logs(run))))


@pytest.mark.parametrize("echo", ["reward", "reward left", "peck right"])
def test_one_event_with_two_codes_does_not_count_twice(echo, med_file, rig):
    with pytest.raises(chamber.InputError, match=r"240.* on one tick, 3 times"):
        chamber.read(med_file(A=FED), rig(CODES | {"240": echo}))


def test_rewards_may_share_a_tick_by_chance_or_as_pellets(med_file, rig):
    codes = CODES | {"240": "reward"}
    assert chamber.read(med_file(A=FED), rig(codes, same_reward=0)).sessions.rewards[0] == 6
    free_food = med_file(A=[*FED, 8.54, 9.64, 10.24])
    assert chamber.read(free_food, rig(codes)).sessions.rewards[0] == 15
