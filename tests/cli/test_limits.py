"""Input past each limit of docs/limits.md is refused before it can fill the memory or the time."""

import pytest

BASE = 'extends = "horner-staddon-1987-exp1"\n'
MANY = ",".join(map(str, range(1, 400)))

FILES = {
    "size": (BASE + "#" * 1_000_000, "over the limit of 1,000,000 bytes"),
    "nested lists": (BASE + "assumed = " + "[" * 400_000, "over the limit of 20 deep"),
    "nested tables": (BASE + "settings = " + "{a=" * 21 + "1" + "}" * 21, "limit of 20 deep"),
    "dotted key": (BASE + "a." * 400_000 + "a = 1", "over the limit of 20 deep"),
    "digits": (BASE + "sessions = " + "9" * 900_000, "is not valid TOML"),
    "extends": ('extends = "p.toml"', "is a loop, or over 50 deep"),
    "phases": (BASE + "phases = [" + "{}," * 300_000 + "]", "at most 1000 items"),
    "window": (BASE + "settings.window = 1_000_000_000", "less than or equal to 10000"),
    "duration": (BASE + 'settings.hopper = "2401 h"', "less than or equal to 8640000"),
    "resolution": (BASE + "chamber.resolution = 1e-9", "from 0.1 ms to 1 min"),
    "count": (BASE + "end.rewards = 1_000_000_001", "less than or equal to 1000000000"),
    "keys": (BASE + f"chamber.keys = {[f'k{n}' for n in range(11)]}", "at most 10 items"),
    "steps": (
        'extends = "variable-interval"\nsettings.schedule = "VI 60 s, 999999999 steps"',
        "2 to 1,000 steps",
    ),
}


@pytest.mark.parametrize("limit", FILES)
def test_a_protocol_past_a_limit(limit, capped, tmp_path):
    text, message = FILES[limit]
    (tmp_path / "p.toml").write_text(text)
    result = capped("run", "p.toml")
    assert result.returncode == 2
    assert result.stderr.startswith("Error: p.toml: ")
    assert message in result.stderr
    assert len(result.stderr) < 300


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --birds 1000001", "birds should be a whole number from 1 to 1,000,000"),
        ("run --sessions 1000001", "sessions should be a whole number from 1 to 1,000,000"),
        ("run --seed -1", "seed should be a whole number, 0 or more"),
        (f"run --set {'a.' * 5000}a=1", "over the limit of 20 dotted parts"),
        (f"sweep --vary window={MANY} --vary warm_up={MANY}", "from 1 to 100,000 cells"),
        ("sweep --vary window=1,2 --replicates 5000001", "from 1 to 5,000,000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_run_past_a_limit(arguments, message, capped, tmp_path):
    result = capped(*arguments.split(), "horner-staddon-1987-exp1")
    assert result.returncode == 2
    assert message in result.stderr
    assert list(tmp_path.glob("logs/*")) == []
