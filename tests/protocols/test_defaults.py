"""What a user says is what runs, or else is refused."""

import random

import numpy as np
import pytest
from scenarios import Clockwork, run

import chamber
from chamber import LEFT, RED, RIGHT

STABLE = {"stability": "range-and-trend", "min_sessions": 6, "max_sessions": 30}


def test_a_bird_whose_rate_still_climbs_is_not_stable():
    protocol = {"extends": "multiple-vi-ext", "phases": [{"until": STABLE | {"max_sessions": 8}}]}
    learner = chamber.protocol(protocol, {"agent.memory": 20000, "agent.start": 2})
    with pytest.warns(chamber.UnstableWarning):
        sessions = chamber.simulate(learner, seed=1, record="sessions").sessions
    assert sessions["pecks"][5] > 2 * sessions["pecks"][0]
    assert len(sessions) == 8


@pytest.mark.parametrize(
    ("name", "followed"),
    [
        ("variable-interval", "rate"),
        ("fixed-interval", "rate"),
        ("peak-fi-30", "rate"),
        ("concurrent-vi-vi", "preference"),
        ("delayed-matching", "correct"),
        ("evenden-ryan-1996", "chose_large"),
        ("lea-1976", "adjusting"),
    ],
)
def test_the_default_rule_follows_what_the_bird_does(name, followed):
    protocol = chamber.protocol({"extends": name, "phases": [{"until": STABLE}]})
    assert protocol.phases[0].until.variable == followed


class Drifting(Clockwork):
    """Takes its `key` on a share of its pecks that moves by `drift` from session to session."""

    drift: float = 0.0
    pecks: int = chamber.state(0)
    share: float = chamber.state(0.6)

    def start_session(self, view, gap):
        self.share, self.pecks = min(self.share + self.drift, 0.95), 0

    def weights(self, view, out):
        takes = int((self.pecks + 1) * self.share) > int(self.pecks * self.share)
        out[self.key if takes else view.available ^ self.key] = 1.0

    def pecked(self, view, key):
        self.pecks += 1


@pytest.mark.parametrize("rule", ["range-and-trend", "mazur"])
def test_a_study_and_its_mirror_image_end_alike(rule):
    def sessions(key, drift):
        phase = {"until": STABLE | {"stability": rule}, "end": {"time": 400}}
        protocol = {"extends": "concurrent-vi-vi", "phases": [phase]}
        return len(chamber.simulate(protocol, Drifting(key=key, drift=drift), seed=1).sessions)

    assert sessions(LEFT, 0.03) == sessions(RIGHT, 0.03) >= 12  # it drifts until its 12th
    assert sessions(LEFT, 0) == sessions(RIGHT, 0) <= 10


def test_food_that_the_time_limit_cuts_short_is_logged_as_delivered():
    table = {"procedure": "single-key", "settings": {"schedule": "FT 10 s", "hopper": 20}}
    result = chamber.simulate(table | {"end": {"time": "11 s"}}, seed=1)
    assert list(result.sessions["food"]) == [1]
    assert list(result.events.query("event == 'reward'")["value"]) == [1]


def test_a_change_to_the_agent_reaches_every_agent_or_is_refused():
    slow = chamber.protocol("reversal-80-20", {"agent.peck_rate": 6, "end.trials": 300})
    vary = {"agent": ["stimulus-response", "random"]}
    table = chamber.sweep(slow, vary, sessions=1, seed=1, record="trials")
    assert list(table.groupby("agent")["latency"].mean()) == pytest.approx([10.5] * 2, rel=0.2)
    for agent in "random", chamber.agent("random"):
        assert chamber.simulate(slow, agent, sessions=1).headers[0]["agent"]["peck_rate"] == 6
    with pytest.raises(chamber.InputError, match=r"agent.beta: unknown setting"):
        chamber.simulate(slow.changed({"agent.beta": 3}), "random")


def test_a_setting_that_every_inherited_phase_overrides_is_refused():
    protocol = {"extends": "mazur-adjusting-delay", "settings": {"standard": {"delay": "5 s"}}}
    with pytest.raises(chamber.InputError, match=r"settings.standard.delay: would do nothing"):
        chamber.protocol(protocol)


def test_a_title_is_not_inherited():
    assert not chamber.protocol({"extends": "concurrent-vi-vi", "settings": {"left": "VI 9"}}).title


@pytest.mark.parametrize(
    "trial",
    [
        lambda box: box.light(LEFT, RIGHT),
        lambda box: box.light(RED, LEFT),
        lambda box: box.peck_within(5, LEFT),
        lambda box: box.feed(LEFT),
        lambda box: box.wait_for_peck(LEFT | RIGHT) == "right",
        lambda box: box.wait_for_peck(LEFT) != RED,
    ],
)
def test_a_port_in_the_wrong_place_is_an_error_at_the_users_line(trial):
    with pytest.raises(chamber.PluginError, match=f"line {trial.__code__.co_firstlineno}: "):
        run(trial, trials=1)


def test_an_option_compared_with_text_is_an_error():
    class Bird(Clockwork):
        def learn(self, option, amount, delay):
            self.lessons.append(option == "right")

    with pytest.raises(chamber.PluginError, match="constant such as LEFT"):
        chamber.simulate("reversal-80-20", Bird, sessions=1)


@pytest.mark.parametrize("draw", [random.random, np.random.rand])
def test_chance_that_the_seed_does_not_govern_is_refused(draw):
    class Unseeded(chamber.Procedure):
        def trial(self, box):
            box.wait(1 + draw())

    with pytest.raises(chamber.PluginError, match="one seed would give other logs"):
        chamber.simulate({"procedure": Unseeded, "end": {"trials": 3}}, "random")


def test_birds_and_a_second_protocol_can_be_added_to_a_folder(tmp_path):
    for protocol, bird, folder in [
        ("reversal-80-20", "P1", "a"),
        ("reversal-80-20", "P2", "a"),
        ("lea-1976", "P1", "a"),
        ("evenden-ryan-1996", "P1", "b"),
    ]:
        chamber.simulate(protocol, birds=[bird], sessions=1, seed=1, out=tmp_path / folder)
    sessions = chamber.read([tmp_path / "a", tmp_path / "b"]).sessions
    assert sessions.groupby("subject")["session"].agg(list).to_dict() == {
        "P1": [1, 2, 3],
        "P2": [1],
    }
    with pytest.raises(chamber.InputError, match="never overwritten"):
        chamber.simulate("reversal-80-20", birds=["P2"], sessions=1, out=tmp_path / "a")


def test_a_rule_can_follow_the_rate_under_one_colour():
    class Speeding(Clockwork):
        """It pecks green once a second, and red faster and faster."""

        sessions: int = chamber.state(0)

        def start_session(self, view, gap):
            self.sessions += 1

        def pause(self, view, rng):
            return 1.0 if view.colour(chamber.TOP) == chamber.GREEN else 1 / self.sessions

    def sessions(colour):
        components = [{"schedule": "EXT", "colour": c, "duration": 10.5} for c in ("green", "red")]
        until = {"stability": "range-and-trend", "last": 3, "min_sessions": 3, "max_sessions": 5}
        table = {"procedure": "multiple", "settings": {"components": components}}
        table |= {"end": {"trials": 4}, "phases": [{"until": until | {"colour": colour}}]}
        return len(chamber.simulate(table, Speeding, seed=1).sessions)

    assert sessions("green") == 3
    with pytest.warns(chamber.UnstableWarning):
        assert sessions("red") == 5


@pytest.mark.parametrize(
    ("top", "wait", "line"),
    [("X = 1", "np.random.default_rng().random()", 5), ("X = np.random.rand()", "X", 2)],
)
def test_chance_from_a_new_generator_or_from_loading_is_refused(top, wait, line, tmp_path):
    (file := tmp_path / "task.py").write_text(
        f"import chamber, numpy as np\n{top}\nclass Task(chamber.Procedure):\n"
        f"    def trial(self, box):\n        box.wait(1 + {wait})\n"
    )
    with pytest.raises(chamber.PluginError, match=f"line {line}: .*one seed would give other"):
        chamber.simulate({"procedure": str(file), "end": {"trials": 3}}, "random")
