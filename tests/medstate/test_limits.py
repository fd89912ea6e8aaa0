import pytest

STOPS = '\nS.S.1, S1, 3": {} ---> STOPSAVE\n'
RIG = 'inputs = { 1 = "left" }'


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("DIM A = 99999999999" + STOPS.format(""), "line 1: the arrays have over 2,000,000"),
        (
            STOPS.format("SET A = " + "1 + " * 5000 + "1"),
            "line 2: branches or expressions are nest",
        ),
        (STOPS.format("IF A = 0 [@a] @a:" * 5000), "line 2: branches or expressions are nested"),
        (
            "".join(f"S.S.{n}, S1,\n" for n in range(5000)),
            "line 101: there are over 100 state sets",
        ),
    ],
    ids=["arrays", "operators", "branches", "state sets"],
)
def test_a_program_past_a_limit_is_refused_at_once(capped, tmp_path, program, message):
    (tmp_path / "task.MPC").write_text(program)
    result = capped("run", "task.MPC")
    assert (result.returncode, f"task.MPC, {message}" in result.stderr) == (2, True)


def test_a_huge_file_is_refused_unread(capped, tmp_path):
    with (tmp_path / "task.MPC").open("wb") as file:
        file.truncate(2**32)
    result = capped("run", "task.MPC")
    assert (result.returncode, "over the limit of 500,000 characters" in result.stderr) == (2, True)


def test_a_program_at_the_limits_runs(capped, tmp_path):
    nested = "SET B = " + "A(" * 235 + "0" + ")" * 235 + "; SET C = " + "B + " * 235 + "1"
    others = "".join(f"S.S.{n}, S1, #R1: ADD N ---> SX\n" for n in range(2, 101))
    (tmp_path / "task.MPC").write_text(
        "DIM A = 1999999\nDISKVARS = C" + STOPS.format(nested) + others
    )
    (tmp_path / "box.toml").write_text(RIG + '\nprogram.level.1 = "600 s"')
    assert capped("run", "task.MPC", "--rig", "box.toml", "--out", "out").returncode == 0
    assert "C:       1.000" in (tmp_path / "out" / "bird-1_session-001.medpc").read_text()
