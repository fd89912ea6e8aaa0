"""Each field of a rule, and the order of events, with birds whose every peck is known."""

import tomllib
from itertools import pairwise, product

import pytest
from scenarios import story
from schedules.subjects import Metronome, Scripted, times
from stages.watcher import in_rounds

import chamber

SILENT = Metronome(every=1e6)
WORK = 'stages.work = { lit.top = "white", on = "top", schedule = "$x", food = 1, to = "end" }'


def protocol(settings, seconds=20, **more):
    table = {"procedure": "stages", "settings": tomllib.loads(settings), "end": {"time": seconds}}
    return table | more


def run(settings, bird=SILENT, seconds=20, sessions=1, **more):
    table = protocol(settings, seconds, **more)
    return chamber.simulate(table, bird, sessions=sessions, seed=1, engine="simpy")


def one_stage(rules, lit='top = "white"', more=""):
    """A stage with these rules, which lasts longer than any session here."""
    way_out = '{ after = "1 h", to = "end" }'
    return f"{more}\n[stages.only]\nlit = {{ {lit} }}\nwhen = [{rules}, {way_out}]"


def at(*seconds, sides="R"):
    return Scripted(at=list(seconds), sides=sides)


class Regular(Metronome):
    """Pecks on each whole second, even one on which the lights change."""

    def pause(self, view, rng):
        return (view.now // 1 + 1) - view.now


def test_the_log_has_each_stage_and_the_time_between_trials():
    result = run(
        """
        iti = 5
        stages.cue = { lit.top = "red", on = "top", to = "delay" }
        stages.delay = { after = 2, food = 3, amount = 1, to = "end" }
        """,
        at(1),
        11,
    )
    assert story(result, "state", "reward") == [
        *("0 state cue", "1 state delay", "3 reward top", "6 state end")
    ]
    assert result.trials.loc[0, ["latency", "delay", "amount"]].tolist() == [1, 2, 1]


def test_a_timer_comes_before_a_peck_on_its_tick_which_meets_the_new_stage():
    settings = """
        lit.top = "white"
        stages.early.when = [{ on = "top", count = "early_pecks" }, { after = 3, to = "late" }]
        stages.late = { on = "top", food = 1, to = "end" }
        """
    result = run(settings, Regular(), 4.5)
    assert (times(result), result.trials["early_pecks"].tolist()) == ([3], [2])
    assert not times(run(settings, Regular(), 3))


def test_every_schedule_counts_a_peck_and_a_reward_that_is_held_back_waits():
    settings = """
        [stages.work]
        lit.top = "white"
        when = [
            { on = "top", schedule = "FR 4", to = "end" },
            { on = "top", schedule = "FR 2", food = 0 },
        ]
        """
    assert times(run(settings, Metronome(), 10)) == [2, 5, 7, 9]


def test_a_missed_chance_uses_up_the_reward():
    rule = '{ on = "top", schedule = "FR 3", chance = 0.5, food = 0 }'
    fed = times(run(one_stage(rule), Metronome(), 600))
    assert {time % 3 for time in fed} == {0} and 70 < len(fed) < 130


def test_timers_stop_during_food_but_the_period_does_not():
    settings = """
        period = 12
        stages.only.when = [{ schedule = "FT 2 s", food = 3 }, { after = 5, to = "end" }]
        """
    result = run(settings, seconds=27)
    assert times(result) == [2, 7, 13, 18, 23]
    assert times(result, "trial_start") == [0, 12, 26]


def test_a_rule_on_food_overrides_the_move_of_the_rule_that_fed():
    settings = """
        stages.rest = { after = 5, to = "work" }
        [stages.work]
        lit.top = "white"
        when = [
            { on = "top", food = 1, to = "work" },
            { on = "food", schedule = "FR 2", to = "end" },
        ]
        """
    assert times(run(settings, Metronome(), 17)) == [6, 8, 15]


def test_only_lights_that_differ_are_switched():
    settings = """
        lit.house = true
        stages.a = { lit = { left = "red", right = "red" }, after = 1, to = "b" }
        stages.b = { lit = { left = "red", right = "green" }, after = 1, to = "c" }
        stages.c = { signal.left = "red", lit.right = "green", after = 1, to = "end" }
        """
    assert story(run(settings, seconds=3), "light_on", "light_off")[3:7] == [
        *("1 light_off right", "1 light_on right green", "2 light_off left", "2 light_on left red")
    ]


def test_a_move_to_the_same_stage_restarts_its_own_timers_alone():
    settings = """
        stages.start.when = [
            { after = 0, to = "wait" },
            { after = 12, also_in = ["wait"], to = "end" },
        ]
        stages.wait.lit.top = "white"
        stages.wait.when = [{ on = "top", to = "wait" }, { after = 3, food = 0 }]
        """
    result = run(settings, at(2, 4, 8), 13)
    assert (times(result), times(result, "trial_start")) == ([7, 11], [0, 12])


@pytest.mark.parametrize(
    ("fields", "fed"),
    [
        ('schedule = "FI 5 s"', [7.5, 14.5]),
        ('schedule = "FI 5 s", afresh = true', []),
        ('schedule = "FI 5 s", also_in = ["away"]', [6.5, 12.5, 18.5]),
        ('schedule = "FR 6"', [7.5, 15.5]),
        ('schedule = "FR 6", afresh = true', []),
        ('schedule = "DRO 5 s"', []),
    ],
)
def test_a_schedule_resumes_restarts_or_runs_on(fields, fed):
    """The key is lit for 4 s in every 6, and pecked in the middle of each second."""
    settings = f"""
        stages.work.lit.top = "white"
        stages.work.when = [{{ on = "top", food = 0, {fields} }}, {{ after = 4, to = "away" }}]
        stages.away = {{ after = 2, to = "end" }}
        """
    bird = SILENT if "DRO" in fields else at(*(second + 0.5 for second in range(20)))
    assert times(run(settings, bird)) == fed


def test_a_dro_runs_on_into_a_trial_that_follows_at_once():
    settings = """
        stages.bin.lit.top = "white"
        stages.bin.when = [{ schedule = "DRO 5 s", food = 0 }, { after = 3, to = "end" }]
        """
    assert times(run(settings, at(7))) == [5, 12, 17]


THREE = 'top = "white", left = "white", right = "white"'


class Tourist(Scripted):
    """Pecks these keys, at those times."""

    keys: list[chamber.Key]

    def weights(self, view, out):
        out[self.keys[self.at.index(view.now)]] = 1.0


def tour(**pecks):
    pairs = sorted((time, key) for key, seconds in pecks.items() for time in seconds)
    return Tourist(at=[time for time, _ in pairs], keys=[key for _, key in pairs])


def test_a_changeover_delay_holds_among_three_keys():
    rules = ", ".join(f'{{ on = "{key}", cod = 2, food = 0 }}' for key in ("top", "left", "right"))
    bird = tour(top=[1, 8, 9, 10], left=[2, 3, 4], right=[5, 6.5])
    assert times(run(one_stage(rules, THREE), bird)) == [1, 4, 10]


def test_a_key_with_no_changeover_delay_starts_none():
    rules = '{ on = "left", cod = 2, food = 0 }, { on = "right", cod = 0 }, { on = "top" }'
    bird = tour(left=[1, 3, 5, 7], top=[2], right=[4])
    assert times(run(one_stage(rules, THREE), bird)) == [1, 3, 7]


def test_a_changeover_key_starts_the_delay_which_runs_on_during_food():
    rules = '{ on = "right", cod = 4, food = 0 }, { on = "top", food = 2 }'
    settings = one_stage(rules, THREE, 'changeover_key = "left"')
    result = run(settings, tour(left=[1], right=[2, 5.5], top=[3]))
    assert times(result) == [3, 5.5]
    assert result.headers[0]["roles"]["changeover_keys"] == ["left"]


@pytest.mark.parametrize(("dependent", "fed"), [("true", [10, 13, 16]), ("false", [10, 11, 12])])
def test_dependent_timers_all_stop_while_one_reward_waits(dependent, fed):
    rules = ", ".join(
        f'{{ on = "{key}", schedule = "FI {interval}", dependent = {dependent}, food = 0 }}'
        for key, interval in [("top", 5), ("left", 7), ("right", 8)]
    )
    bird = tour(top=[10], left=[11, 13], right=[12, 13.5, 16])
    assert times(run(one_stage(rules, THREE), bird)) == fed


def test_only_a_choice_stage_gives_the_choice_and_its_latency():
    settings = """
        lit = { left = "white", right = "white" }
        stages.look = { on = "any", schedule = "FR 2", to = "choose" }
        stages.choose = { choice = true, on = "any", to = "end" }
        """
    trial = run(settings, at(1, 2, 5, sides="LLR")).trials.iloc[0]
    assert (trial["choice"], trial["latency"]) == ("right", 3)


def test_a_peck_in_a_choice_stage_is_the_choice_though_no_rule_listens_to_its_key():
    settings = """
        [stages.choose]
        lit = { left = "white", right = "white" }
        choice = true
        when = [{ on = "right", food = 1, to = "end" }]
        """
    trial = run(settings, at(1, 2, sides="LR")).trials.iloc[0]
    assert (trial["choice"], trial["latency"]) == ("left", 1)


def dealt(lists, trials=24, sessions=1):
    settings = f'stages.only = {{ after = 1, to = "end" }}\n[lists]\n{lists}'
    return run(settings, seconds=trials + 0.5, sessions=sessions).trials


def test_lists_are_dealt_in_their_orders_and_logged_in_their_own_words():
    trials = dealt("""
        a = { order = "listed", each = 2, copies = [2, 0, 1], side = ["left", "top", "right"] }
        b = { copies = [1, 3], wait = ["500 ms", "1 min"] }
        c = { order = "crossed", hue = ["red", "green"] }
        d = { order = "crossed", probe = [true, false], limit = [90, false] }
        e = { order = "random", coin = [0, 1] }
        """)
    assert trials["side"].tolist() == (["left"] * 4 + ["right"] * 2) * 4
    assert in_rounds(trials["wait"].tolist(), [0.5, 60, 60, 60])
    pairs = list(zip(trials["hue"], trials["probe"], strict=True))
    assert in_rounds(pairs, list(product(["red", "green"], [0, 1])))
    assert trials["limit"].isna().equals(trials["probe"] == 0)
    assert set(trials["coin"]) == {0, 1} and not in_rounds(trials["coin"].tolist(), [0, 1])


def test_lists_start_afresh_in_each_session():
    trials = dealt('a = { order = "listed", n = [1, 2, 3] }', trials=2, sessions=2)
    assert trials["n"].tolist() == [1, 2, 1, 2]


def test_a_correction_repeats_the_rows_and_uses_up_none():
    settings = """
        lists.a = { order = "listed", n = [1, 2, 3] }
        [stages.only]
        lit = { left = "white", right = "white" }
        when = [{ on = "left", repeat = true, to = "end" }, { on = "right", to = "end" }]
        """
    trials = run(settings, Metronome(sides="RLLRR"), 5.5).trials
    assert trials["n"].tolist() == [1, 2, 2, 2, 3]
    assert trials["correction"].tolist() == [0, 0, 1, 1, 0]


def test_each_row_has_a_schedule_of_its_own():
    settings = f'lists.a = {{ order = "listed", x = ["PR 1", "PR 1"] }}\n{WORK}'
    pecks = run(settings, Metronome()).responses.groupby("trial").size()
    assert pecks.tolist()[:6] == [1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    "schedule",
    [
        *("CRF", "FR 3", "VR 3", "RR 3", "PR 2", "VR [1, 5] in order", "PR [1, 3]"),
        *("FI 2 s LH 0.3 s", "VI 3 s", "RI 3 s", "VI [1, 4] s", "FT 2 s", "VT 2 s", "RT 2 s"),
        *("DRL 0.6 s", "DRH 3 in 1 s", "DRO 1 s", "Percentile 75 of last 7"),
    ],
)
def test_every_kind_of_schedule_pays_as_it_does_on_a_single_key(schedule):
    ours = run(f'values.x = "{schedule}"\n{WORK}', "random", 60)
    settings = {"schedule": schedule, "hopper": 1}
    theirs = {"procedure": "single-key", "settings": settings, "end": {"time": 60}}
    fed = story(chamber.simulate(theirs, "random", seed=1, engine="simpy"), "reward")
    assert story(ours, "reward") == fed != []


def test_a_lag_schedule_follows_the_keys_of_its_rule():
    settings = one_stage('{ on = "any", schedule = "Lag 1 of 2 pecks", food = 0 }', THREE)
    assert times(run(settings, Metronome(sides="LLLLLRLRRL"), 10.5)) == [2, 6, 10]


def test_birds_are_yoked_by_a_schedule_or_by_a_wait():
    waits = 'stages.work = { after = "VT yoked to P1", food = 1, to = "end" }'
    table = protocol("", 60) | {
        "birds": {
            "P1": {"settings": tomllib.loads(f'values.x = "VR 8"\n{WORK}')},
            "P2": {"settings": tomllib.loads(f'values.x = "VT yoked to P1"\n{WORK}')},
            "P3": {"settings": tomllib.loads(waits)},
            "P4": {"settings": tomllib.loads(f'values.x = "VI yoked to P1"\n{WORK}')},
        }
    }
    events = chamber.simulate(table, "random", sessions=2, seed=1, engine="simpy").events
    fed = events[events["event"] == "reward"].groupby(["session", "subject"])["time"].agg(list)
    for session in 1, 2:
        leader, free, waited, earned = fed[session]
        assert leader == free == waited and len(earned) > 5
        for (a, b), (c, d) in zip(pairwise(earned), pairwise(leader), strict=False):
            assert b - a > d - c - 1e-9
    assert fed[1]["P1"] != fed[2]["P1"]


def test_a_saved_log_keeps_the_words_and_can_be_run_again(tmp_path):
    first = chamber.simulate("five-choice", sessions=1, seed=1, engine="simpy", out=tmp_path)
    saved = chamber.read(tmp_path)
    columns = ["hole", "choice", "latency", "correct"]
    assert saved.trials[columns].astype(str).equals(first.trials[columns].astype(str))
    header = saved.headers[0]
    bird = chamber.agent(**header["agent"])
    again = chamber.simulate(header["protocol"], bird, sessions=1, seed=1, engine="simpy")
    assert story(again) == story(first)


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("bisection", {"options": ["left", "right"], "start_keys": ["top"]}),
        ("five-choice", {"options": list("abcde"), "start_keys": ["tray"]}),
        ("repeated-acquisition", {"options": ["top", "left", "right"], "start_keys": []}),
        ("resurgence", {"inactive": ["right"]}),
        ("davison-baum", {"behaviour": ["preference"]}),
        ("signal-detection", {"behaviour": ["correct"], "choice_states": ["choice"]}),
    ],
)
def test_the_rules_give_the_roles(name, roles):
    assert roles.items() <= chamber.protocol(name).phases[0].roles.as_table().items()


def test_a_lit_key_with_no_rule_is_on_extinction_in_a_free_operant():
    def run(*more):
        rules = [{"on": "left", "schedule": "VI 9", "food": 1}, {"after": 60, "to": "end"}, *more]
        stages = {"a": {"lit": {"left": "red", "right": "green"}, "when": rules}}
        table = {"procedure": "stages", "settings": {"stages": stages}, "end": {"trials": 2}}
        return chamber.simulate(table, "random", seed=1)

    bare, explicit = run(), run({"on": "right", "schedule": "EXT"})
    assert bare.events.equals(explicit.events)
    assert bare.headers[0]["roles"]["options"] == ["left", "right"]
    assert chamber.analysis.rates(bare)["pecks"].sum() == bare.sessions["pecks"].sum()


def test_a_house_light_changes_no_keys_role():
    def roles(**more):
        rules = [{"on": "top", "schedule": "VI 9", "food": 1}, {"after": 60, "to": "end"}]
        stages = {"a": {"lit": {"top": "red", **more}, "when": rules}}
        table = {"procedure": "stages", "settings": {"stages": stages}, "end": {"trials": 1}}
        return chamber.protocol(table).phases[0].roles

    assert roles(house="white") == roles()
