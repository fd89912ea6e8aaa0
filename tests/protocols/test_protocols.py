import json
import tomllib
from pathlib import Path

import jsonschema
import pytest

import chamber
from chamber.protocols.layers import built_in_protocols
from chamber.protocols.schema import schema

EXP_1 = "horner-staddon-1987-exp1"
BASE = f'extends = "{EXP_1}"\n'
BARE = 'procedure = "probabilistic-choice"\n[settings]\nleft = 0.1\nright = 0.1\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "[settings]\nwindw = 3", "settings.windw: unknown setting; did you mean 'window'?"),
        (BASE + "sesions = 3", "sesions: unknown setting; did you mean 'sessions'?"),
        (BASE + "[End]\ntrials = 3", "End: unknown setting; did you mean 'end'?"),
        (BASE + "[end]\nreward = 3", "end.reward: unknown setting; did you mean 'rewards'?"),
        (BASE + "settings.left = 1.5", "settings.left: 1.5 should be less than or equal to 1"),
        (BASE + "settings.left = [[0, 0], [1, 2]]", "settings.left[1][1]: 2 should be less than"),
        (BASE + "settings.left = [[0.2, 0], [1, 1]]", "settings.left: should be [s, probability]"),
        (BASE + "settings.hopper = -2", "settings.hopper: -2 should be greater than or equal to 0"),
        (BASE + "settings.hopper = nan", "settings.hopper: nan should be a finite number"),
        (BASE + 'settings.hopper = "2 fortnights"', "settings.hopper: '2 fortnights' should be a"),
        (BASE + "end.trials = true", "end.trials: True should be a number"),
        (
            BASE + "sessions =\xa03",
            "is not valid TOML: Invalid value (at line 2, column 11); it has no-",
        ),
        (BASE + "settings.window = 10_000_000", "settings.window: 10000000 should be less than"),
        (
            BASE + "[[phases]]\nsessions = 3",
            "phases[0].sessions: unknown setting; did you mean 'until.",
        ),
        (BASE + "end.time = 0", "end.time: 0 should be greater than 0"),
        (BASE + "end.rewards = false", "end: a session needs an end rule"),
        (BASE + "chamber.resolution = 0", "chamber.resolution: 0 should be a whole number of"),
        (BASE + "[[phases]]\n[[phases]]\nsettings.window = 0", "phases[1].settings.window: 0"),
        (BASE + '[[phases]]\nreset = ["x"]', "phases[0].reset: 'x' is not state"),
        (BASE + "[[phases]]\nuntil.sesions = 1", "phases[0].until.sesions: unknown setting; did"),
        (BASE + 'procedure = "titraton"', "procedure: unknown procedure 'titraton'; did you mean"),
        (BARE + "sessions = 3", "settings.sessions: belongs above the file's first [table]"),
        (BARE, "end: a session needs an end rule"),
        (BARE.replace("left", "#"), "settings.left: is missing"),
        ("", "procedure: is missing"),
        ('extends = "mine.toml"', "extends: is a loop"),
        ('extends = "absent.toml"', "extends: "),
        (BASE + "[settings\n", "is not valid TOML: Expected ']' at the end of a table declaration"),
        ("x = " + "[" * 5000, "is not valid TOML"),
        ("#" * 2_000_000, "is over the limit"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_protocol_gets_one_message_with_file_and_field(text, message, tmp_path):
    (file := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(chamber.InputError) as error:
        chamber.protocol(file)
    assert str(error.value).startswith(f"{file}: {message}")


def test_a_fault_is_traced_to_the_file_that_holds_it(tmp_path):
    (tmp_path / "parent.toml").write_text(BASE + "settings.hopper = -1")
    (tmp_path / "child.toml").write_text('extends = "parent.toml"\nsettings.window = 4')
    with pytest.raises(chamber.InputError, match=r"parent\.toml: settings\.hopper"):
        chamber.protocol(tmp_path / "child.toml")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("70 ms", 0.07), ("2s", 2), (" 1.5 Min ", 90), ("2 hours", 7200), (".5", 0.5), (3, 3)],
)
def test_durations(text, seconds):
    assert chamber.protocol(EXP_1, hopper=text).phases[0].settings.hopper == seconds


def test_a_file_as_notepad_saves_it(tmp_path):
    text = built_in_protocols()[EXP_1].read_text().replace("\n", "\r\n")
    (tmp_path / "mine.toml").write_bytes(text.encode("utf-8-sig"))
    assert chamber.protocol(tmp_path / "mine.toml").resolved == chamber.protocol(EXP_1).resolved


def test_a_change_holds_in_every_phase():
    pilot = chamber.protocol("horner-staddon-1987-pilot", {"sessions": 1}, left=0.5)
    assert [(p.settings.left[0][1], p.until.sessions) for p in pilot.phases] == [(0.5, 1)] * 3


def test_another_agent_does_not_inherit_the_protocols_agents_settings():
    pilot = chamber.protocol("horner-staddon-1987-pilot")
    assert pilot.changed({"agent.step": 0.5}).agents()[0].w == 0.03
    assert pilot.changed({"agent.name": "Ratio-Invariance"}).agents()[0].w == 0.03
    other = pilot.changed({"agent": "random", "agent.start": 0.9}).agents()[0]
    assert (type(other).__name__, other.start) == ("Random", 0.9)


@pytest.mark.parametrize(("sessions", "phases"), [(4, [3, 1]), (12, [3, 5, 4])])
def test_sessions_cuts_a_protocol_short_or_prolongs_its_last_phase(sessions, phases):
    quick = chamber.protocol("horner-staddon-1987-pilot", {"end.trials": 1})
    run = chamber.simulate(quick, sessions=sessions)
    assert run.sessions.groupby("phase").size().tolist() == phases


def test_the_committed_schema_is_current():
    file = Path(built_in_protocols()[EXP_1]).with_name("protocol.schema.json")
    assert json.loads(file.read_text()) == schema()


def test_the_schema_catches_a_misspelt_setting():
    with pytest.raises(jsonschema.ValidationError, match="windw"):
        jsonschema.validate(tomllib.loads(BARE + "windw = 3"), schema())


def test_built_ins_fit_the_schema_and_resolve_to_themselves():
    validator = jsonschema.Draft202012Validator(schema())
    for name, file in built_in_protocols().items():
        validator.validate(tomllib.loads(file.read_text(encoding="utf-8")))
        resolved = json.loads(json.dumps(chamber.protocol(name).resolved))
        assert chamber.protocol(resolved).resolved == resolved


@pytest.mark.parametrize(
    ("changes", "hint"),
    [({"w": 0.1}, "write agent.w"), ({"agent.w": "0.1,0.2"}, "a list has brackets")],
)
def test_a_slip_in_a_change_gets_its_remedy(changes, hint):
    with pytest.raises(chamber.InputError, match=hint):
        chamber.protocol(EXP_1, changes).agents()


def test_a_duration_without_quotes_gets_its_remedy(tmp_path):
    (tmp_path / "mine.toml").write_text(BASE + "end.time = 45 min")
    with pytest.raises(chamber.InputError, match="needs straight quotes"):
        chamber.protocol(tmp_path / "mine.toml")


def test_a_procedure_is_no_protocol():
    with pytest.raises(chamber.InputError, match="a protocol is a name, a file or a dict"):
        chamber.protocol(chamber.Procedure)
