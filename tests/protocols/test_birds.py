"""`[birds]`, yoking, and changes to the items of a list."""

import numpy as np
import pytest
from scenarios import assert_same_runs

import chamber

PHASES = [
    {"name": "A", "settings": {"colour": "red"}},
    {"name": "B", "settings": {"colour": "green"}, "until": {"sessions": 2}},
]


def design(birds, **more):
    return {
        "procedure": "single-key",
        "agent": "random",
        "end": {"time": 300},
        "birds": birds,
        **more,
    }


def row(schedule, **more):
    return {"settings": {"schedule": schedule}, **more}


YOKED = design(
    {
        "P5": row("VT yoked to P4"),
        "P4": row("VI yoked to P3"),
        "P3": row("VR 25"),
        "P6": row("VT yoked to P3"),
    },
    sessions=3,
)


def food(run, subject):
    events = run.events.query("subject == @subject and event == 'reward'")
    return [own.tolist() for _, own in events.groupby("session")["time"]]


def test_each_bird_has_its_own_settings_agent_end_and_order_of_phases():
    birds = {
        "P1": row("FR 5", phases=["A", "B", "A"], end={"rewards": 4}),
        "P2": row("FR 7", phases=["B", "A"], end={"rewards": 3}, agent="bouts"),
        "P3": row("FR 1", end={"rewards": 2}, agent={"peck_rate": 90}),
    }
    run = chamber.simulate(design(birds, phases=PHASES), seed=1)
    own = run.sessions.groupby("subject")
    assert own["phase"].agg("".join).to_dict() == {"P1": "ABBA", "P2": "BBA", "P3": "ABB"}
    assert own["pecks"].agg(set).to_dict() == {"P1": {20}, "P2": {21}, "P3": {2}}
    agents = {header["subject"]: header["agent"] for header in run.headers}
    assert (agents["P2"]["name"], agents["P3"]["peck_rate"]) == ("bouts", 90)
    again = chamber.simulate(run.headers[0]["protocol"], "random", birds=["P1"], seed=1)
    assert food(again, "P1") == food(run, "P1")


def test_some_birds_or_one_phase_can_be_run_alone():
    protocol = design({"P1": row("FR 5", phases=["A"]), "P2": row("VR 7")}, phases=PHASES)
    whole = chamber.simulate(protocol, seed=1)
    assert food(chamber.simulate(protocol, birds=["P2"], seed=1), "P2") == food(whole, "P2")
    assert list(chamber.protocol(protocol).only("B").birds) == ["P2"]
    with pytest.raises(chamber.InputError, match="has 2 to run, not 3"):
        chamber.simulate(protocol, birds=3)
    with pytest.raises(chamber.InputError, match="has no 'P7'"):
        chamber.simulate(protocol, birds=["P7"])


def test_a_bird_keeps_its_own_settings_under_another_agent():
    protocol = design({"P1": row("CRF", agent={"peck_rate": 50, "start": 0.9})})
    (header,) = chamber.simulate(protocol, "silent", seed=1).headers
    assert (header["agent"]["name"], header["agent"]["peck_rate"]) == ("silent", 50)


@pytest.mark.parametrize(
    ("birds", "message"),
    [
        ({"P1": row("FR x")}, "birds.P1.settings.schedule: 'FR x' should be written"),
        ({"P1": {"seting": {}}}, "birds.P1.seting: unknown setting; did you mean 'settings'"),
        ({"P1": row("CRF", phases=["A", "C"])}, "birds.P1.phases: there is no phase 'C'"),
        (
            {"P1": {"settings": {"schedule": "CRF", "colour": "blue"}}},
            "P1.settings.colour: the phase 'A'",
        ),
        ({"P1": row("VI yoked to P9")}, "birds.P1: is yoked to 'P9', who is not in"),
        ({"P1": row("VI yoked to P2"), "P2": row("VT yoked to P1")}, "loop: P. -> P. -> P."),
        ({"P1": row("CRF"), "p1": row("CRF")}, "birds: two have the same name"),
        ({"P1": row("CRF", logs="data")}, "birds.P1: a bird with `logs` is not simulated"),
    ],
)
def test_a_faulty_design_is_refused_on_loading(birds, message):
    with pytest.raises(chamber.InputError, match=message):
        chamber.protocol(design(birds, phases=PHASES))


def test_yoked_food_comes_when_the_partners_did():
    run = chamber.simulate(YOKED, seed=1, engine="simpy")
    assert food(run, "P6") == food(run, "P3")
    assert food(run, "P5") == food(run, "P4")
    assert len({*map(tuple, food(run, "P3"))}) == 3
    for number, times in enumerate(food(run, "P3"), 1):
        obtained = np.diff(times, prepend=-3) - 3
        own = run.trials.query(f"subject == 'P4' and session == {number}")
        assert list(own["interval"]) == pytest.approx(list(obtained[: len(own)]))
        assert len(own) > 10
    assert_same_runs(run, chamber.simulate(YOKED, seed=1, engine="compiled"))
    alone = chamber.simulate(YOKED, birds=["P5"], seed=1, record="sessions")
    assert list(alone.sessions["rewards"]) == list(map(len, food(run, "P5")))


def test_a_bird_can_be_yoked_to_logs_and_then_gets_no_more(tmp_path):
    real = chamber.simulate(design({"R7": row("VR 9", end={"rewards": 5})}), sessions=2, seed=1)
    real.save(tmp_path)
    protocol = design({"R7": {"logs": str(tmp_path)}, "P1": row("VT yoked to R7")})
    run = chamber.simulate(protocol, sessions=2, seed=2)
    assert food(run, "P1") == food(real, "R7")
    assert set(run.sessions["subject"]) == {"P1"}
    with pytest.raises(chamber.InputError, match="yoked to R7, who has no session 3"):
        chamber.simulate(protocol, sessions=3)


def test_a_yoked_pair_cannot_each_wait_for_its_own_stability():
    birds = {"P1": row("FR 5"), "P2": row("VI yoked to P1")}
    phases = [{"name": "A", "until": {"stability": "range-and-trend"}}]
    with pytest.raises(chamber.InputError, match="P2: is yoked to P1, but a stability rule"):
        chamber.protocol(design(birds, phases=phases))


def test_a_sweep_replicates_the_whole_design():
    table = chamber.sweep(
        YOKED, {"hopper": [1, 2]}, replicates=2, sessions=1, seed=1, record="events"
    )
    times = (
        table.query("event == 'reward'").groupby(["bird", "hopper", "replicate"])["time"].agg(tuple)
    )
    assert times["P6"].to_dict() == times["P3"].to_dict()
    assert times["P3"].nunique() == 4


def test_recover_follows_each_birds_design():
    birds = {"P1": {"agent": {"alpha": 0.5}}, "P2": {"agent": {"alpha": 2}}}
    protocol = chamber.protocol(
        "mazur-adjusting-delay", {"birds": birds, "sessions": 1, "end.trials": 24}
    )
    found = chamber.recover(protocol, measure="k", replicates=2, seed=1)
    truth = found.accuracy.query("measure == 'k'").groupby("bird")["truth"].mean()
    assert truth.to_dict() == pytest.approx({"P1": 0.5, "P2": 2})


def test_a_change_reaches_into_a_list():
    before = chamber.protocol("multiple-vi-ext").phases[0].settings.components
    after = chamber.protocol("multiple-vi-ext", {"components[0].colour": "blue"})
    first, second = after.phases[0].settings.components
    assert (first.colour, first.schedule, second) == (chamber.BLUE, before[0].schedule, before[1])
    with pytest.raises(chamber.InputError, match=r"components\[2\]: there are only 2"):
        chamber.protocol("multiple-vi-ext", {"components[2].colour": "blue"})
    with pytest.raises(chamber.InputError, match=r"override: settings.components\[1\].colour"):
        chamber.protocol("multiple-vi-ext", {"components[1].colour": "mauve"})


def test_a_change_reaches_into_a_default_list_and_into_one_phase():
    class Delays(chamber.Procedure):
        delays: list[float] = [1, 2, 3]

        def trial(self, box):
            box.wait(self.delays[0])

    protocol = {"procedure": Delays, "end": {"trials": 1}, "phases": [{}, {}]}
    changed = chamber.protocol(protocol, {"delays[1]": 9, "phases[1].until.sessions": 4})
    assert changed.phases[0].settings.delays == [1, 9, 3]
    assert [phase.until.sessions for phase in changed.phases] == [1, 4]


def test_groups_stay_apart_in_tables_logs_and_means(tmp_path):
    birds = {"P1": row("FR 5", group="ratio"), "P2": row("VT yoked to P1", group="yoked")}
    run = chamber.simulate(design(birds), seed=1, out=tmp_path)
    assert list(run.sessions["group"]) == ["ratio", "yoked"]
    assert chamber.read(tmp_path).sessions.equals(run.sessions)
    assert set(chamber.analyze(run).tables["steady_state"]["group"]) == {"ratio", "yoked"}
