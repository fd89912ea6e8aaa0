"""What real logs leave out is filled in the same way for tables and for agents."""

import numpy as np
import pandas as pd
import pytest

import chamber
from chamber import LEFT, RIGHT
from chamber.core.bird.senses import Senses
from chamber.core.clock import Clock
from chamber.core.tally import Tally
from chamber.io.defaults import key_roles
from chamber.io.replay import RESOLUTION, Replay
from chamber.io.tables import event_columns

BARE = {"120": "peck left", "130": "peck right", "500": "reward"}
LIT = BARE | {"220": "light_on left, light_on right", "320": "light_off left, light_off right"}
TRIALS = {"100": "trial_start"}


class Witness(chamber.Agent):
    seen: list = chamber.state([])
    noticed: int = chamber.state(0)

    def notice(self, view):
        self.noticed = view.available

    def pecked(self, view, key):
        assert self.noticed == view.available == LEFT | RIGHT
        assert not view.feeding

    def learn(self, option, amount, delay):
        self.seen.append((option, amount, delay))


def lessons(run):
    bird, events = Witness(), event_columns(run.events)
    roles = key_roles(run.headers, events)
    senses = Senses(bird, Tally(Clock(RESOLUTION), 0, 1, 0), roles.keys)
    Replay(senses, run.headers, events, roles).run()
    return bird.seen


def test_a_log_of_only_pecks_and_food(med_file, rig):
    run = chamber.read(med_file(A=[1.12, 3.13, 5.5, 9.13]), rig(BARE))
    assert lessons(run) == [(LEFT, 0, 2), (RIGHT, 1, 2), (RIGHT, 0, 0)]
    session = run.sessions.iloc[0]
    assert (session.pecks, session.rewards, session.trials, len(run.trials)) == (3, 1, 0, 0)
    assert session[["duration", "food", "end_reason"]].isna().all()


def test_a_peck_logged_after_its_own_reward(med_file, rig):
    run = chamber.read(med_file(A=[0.22, 1.12, 3.5, 3.32, 3.13, 4.12, 6.22, 7.12]), rig(LIT))
    assert lessons(run) == [(LEFT, 0, 2), (RIGHT, 1, 0), (LEFT, 0, 0)]
    assert run.events.event[run.events.time == 3].tolist()[::3] == ["reward", "peck"]


def test_a_reward_stays_with_the_peck_logged_before_it(med_file, rig):
    run = chamber.read(med_file(A=[3.12, 3.5, 3.13]), rig(BARE))
    assert lessons(run) == [(LEFT, 1, 0), (RIGHT, 0, 0)]


def test_real_pigeons_can_teach_an_agent(rig_data, rig):
    codes = {"120": "peck left", "130": "peck right", "540": "reward left", "640": "reward right"}
    lights = {"220": "light_on left", "230": "light_on right", "340": "reward_end"}
    lights |= {"320": "light_off left", "330": "light_off right"}
    theirs = pd.read_csv(rig_data / "jape_p138s141.csv")
    fed = theirs.session_time_sec.where(theirs.event_key == 240).ffill()
    feeding = theirs.event_key.map({240: 1, 340: 0}).ffill() == 1
    in_the_dark = feeding & (theirs.session_time_sec > fed)
    for legend, seen_by_bird in (codes, theirs), (codes | lights, theirs[~in_the_dark]):
        seen = lessons(chamber.read(rig_data / "jape_p138_s141_japede", rig(legend, unit=0.01)))
        counts = seen_by_bird.event_key.value_counts()
        for key, peck, reward in (LEFT, 120, 540), (RIGHT, 130, 640):
            amounts = [amount for option, amount, _ in seen if option == key]
            assert (len(amounts), sum(amounts)) == (counts[peck], counts[reward])


def test_trials_and_the_one_that_the_end_cut_short(med_file, rig):
    codes = [0.1, 1.22, 3.13, 3.32, 4.12, 7.5, 10.1, 11.22, 12.12, 12.32, 20.1, 21.22]
    trials = chamber.read(med_file(A=codes), rig(LIT | TRIALS)).trials
    assert trials.choice.tolist() == ["right", "left"]
    np.testing.assert_equal(
        trials[["latency", "amount", "delay"]].values, [[2, np.nan, 4], [1, 0, np.nan]]
    )


def test_unmapped_rewards_are_unknown_and_not_absent(med_file, rig):
    run = chamber.read(med_file(A=[0.1, 1.12, 2.5]), rig({"120": "peck left"} | TRIALS))
    assert run.sessions[["rewards", "food"]].isna().all(axis=None)
    assert run.trials[["rewarded", "amount"]].isna().all(axis=None)


def test_only_what_is_between_the_sessions_codes_counts(med_file, rig):
    legend = BARE | {"010": "session_start", "020": "session_end"}
    run = chamber.read(med_file(A=[1.12, 5.12, 5.01, 6.13, 9.02, 9.13, 11.12]), rig(legend))
    assert (run.sessions.duration[0], run.sessions.pecks[0]) == (4, 3)
    assert run.events.time[run.events.event == "code"].tolist() == [-4, 6]


def test_a_stated_duration(med_file, rig):
    file = med_file(A=[1.12, 50.12])
    assert chamber.read(file, rig(BARE, duration="1 min")).sessions.duration[0] == 60
    with pytest.raises(chamber.InputError, match="far past the rig file's duration"):
        chamber.read(file, rig(BARE, duration=5))


def test_pellets_close_together_are_one_reward(med_file, rig):
    file = med_file(A=[1.12, 2.5, 3.5, 4.5, 9.5])
    run = chamber.read(file, rig(BARE | {"500": "reward 45"}, same_reward=1))
    assert run.events.value[run.events.event == "reward"].tolist() == [135, 45]
    assert (run.sessions.rewards[0], run.sessions.food[0]) == (2, 180)


def test_many_ports_on_both_engines(med_file, rig, monkeypatch, same):
    legend = {f"{n:03}": f"trial_start, peck hole{n}" for n in range(1, 51)} | {"500": "reward"}
    file = med_file(A=[code for n in range(1, 51) for code in (n + 0.5, n + n / 1000)])
    plain = chamber.read(file, rig(legend))
    assert plain.trials.choice.tolist() == [f"hole{n}" for n in range(1, 51)]
    assert plain.trials.rewarded.all() and plain.trials.latency.isna().all()
    monkeypatch.setattr("chamber.io.replay.WORTH_COMPILING", 0)
    same(chamber.read(file, rig(legend)), plain)


def test_an_agent_relives_its_own_simulated_session(tmp_path):
    protocol = chamber.protocol("horner-staddon-1987-exp1", {"end.rewards": 5})
    chamber.simulate(protocol, seed=2, sessions=1, engine="simpy").save(tmp_path)
    run = chamber.read(tmp_path)
    bird, events = chamber.agent("ratio-invariance"), event_columns(run.events)
    roles = key_roles(run.headers, events)
    senses = Senses(bird, Tally(Clock(RESOLUTION), 0, 1, 0), roles.keys)
    Replay(senses, run.headers, events, roles).run()
    assert bird.s == run.headers[0]["state"]["s"] != 0.5
