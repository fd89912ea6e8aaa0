"""Makes up `stages` protocols, sensible or not, and holds each to what must be true of any."""

from random import Random

import numpy as np
from pandas.testing import assert_frame_equal

import chamber

KEYS, COLOURS = ["top", "left", "right", "poke"], ["white", "red", "green"]
TIMES = [0, 0.004, 0.5, "1 s", "2 s", "5 s", "VT 3 s", "RT 1 s", "VT [1, 2] s in order"]
INTERVALS = ["FI 2 s", "VI 3 s", "RI 2 s", "FI 1 s LH 1 s", "VI [1, 4] s", "EXT"]
FREE = ["FT 2 s", "VT 4 s", "RT 3 s", "DRO 1 s"]
OTHERS = ["FR 3", "VR 4", "RR 3", "PR 1", "DRL 1 s", "DRH 3 in 2 s", "Lag 1 of 2 pecks"]
SCHEDULES = [*INTERVALS, *OTHERS, "Percentile 50 of last 3"]


class Author:
    """Writes one protocol from a seed."""

    def __init__(self, seed):
        self.rng = rng = Random(seed)
        self.names = list("abcde"[: rng.randint(1, 5)])
        self.rows = {name: rng.randint(1, 3) for name in ("one", "two")}
        self.lists, self.values, self.columns = {}, {}, 0
        self.has_cod = self.maybe(0.4)

    def maybe(self, chance):
        return self.rng.random() < chance

    def value(self, choices):
        """One of the choices, written in place, in a list's column, or among the fixed values."""
        rng = self.rng
        if self.maybe(0.85):
            return rng.choice(choices)
        self.columns += 1
        name, table = f"v{self.columns}", rng.choice(list(self.rows))
        column = [
            False if self.maybe(0.15) else rng.choice(choices) for _ in range(self.rows[table])
        ]
        if self.maybe(0.3):
            self.values[name] = column[0]
        else:
            order = rng.choice(["shuffled", "listed", "random", "crossed"])
            each = 1 if order == "crossed" else rng.randint(1, 2)
            self.lists.setdefault(table, {"order": order, "each": each})[name] = column
        return f"${name}"

    def rule(self, lit):
        rng, kind = self.rng, self.rng.random()
        keys, colours = list(lit), [colour for colour in lit.values() if colour in COLOURS]
        if kind < 0.55 and keys:
            rule = {"on": self.value([*keys, *keys, "any", *colours])}
            if self.maybe(0.3):
                rule |= {"schedule": self.value(INTERVALS), "dependent": True}
            elif self.maybe(0.6):
                rule["schedule"] = self.value(SCHEDULES + FREE[-2:])
            if self.has_cod and self.maybe(0.8):
                rule["cod"] = self.value([0, 1, 2])
        elif kind < 0.8:
            rule = {"after": self.value(TIMES)} | ({"schedule": "FR 2"} if self.maybe(0.2) else {})
        elif kind < 0.9:
            rule = {"schedule": self.value(FREE)}
        else:
            rule = {"on": "food", "schedule": self.value(["CRF", "FR 2"])}
        extras = {
            "chance": (0.15, lambda: self.value([0, 0.5, 1])),
            "afresh": (0.2, lambda: True),
            "also_in": (0.2, lambda: [rng.choice(self.names)]),
            "note": (0.2, lambda: {rng.choice("xy"): self.value([0, 1.5, "word"])}),
            "count": (0.2, lambda: "n"),
            "food": (0.5 * (rule.get("on") != "food"), lambda: self.value([0, 0.5, "2 s"])),
            "repeat": (0.05, lambda: True),
            "to": (0.5, lambda: self.value([*self.names, "end"])),
        }
        return rule | {
            name: make() for name, (chance, make) in extras.items() if self.maybe(chance)
        }

    def stage(self, following):
        keys = self.rng.sample(KEYS, self.rng.randint(0, 3))
        stage = {"lit": {key: self.value(["white", *COLOURS]) for key in keys}}
        if self.maybe(0.3):
            stage["signal"] = {self.rng.choice([*KEYS, "house", "tone"]): self.value(COLOURS)}
        stage["when"] = [self.rule(stage["lit"]) for _ in range(self.rng.randint(0, 4))]
        if self.maybe(0.9):
            way_on = {"on": "any"} if keys and self.maybe(0.3) else {"after": self.value(TIMES)}
            stage |= way_on | {"to": following}
        return stage | {"choice": self.maybe(0.2)}

    def protocol(self):
        rng, following = self.rng, [*self.names[1:], "end"]
        settings = {"stages": dict(zip(self.names, map(self.stage, following), strict=True))}
        for name, choices in {"iti": TIMES, "period": [3, 10], "changeover_key": KEYS}.items():
            if self.maybe(0.2):
                settings[name] = self.value(choices)
        if self.maybe(0.2):
            settings["lit"] = {rng.choice(["top", "house"]): "white"}
        rule = rng.choice([{}, {"rewards": 8}, {"trials": 8}, {"choices": 8}, {"idle": 6}])
        return {
            "procedure": "stages",
            "chamber": {"keys": ["poke"], "lights": ["tone"]},
            "settings": settings | {"lists": self.lists, "values": self.values},
            "end": {"time": 60} | rule,
        }


def outcome(seed):
    """Run a made-up protocol on both engines. Say "ran", "refused" or "stopped", or else fail."""
    try:
        protocol = chamber.protocol(Author(seed).protocol())
    except chamber.InputError as error:
        assert "settings." in str(error), error
        return "refused"
    try:
        slow = chamber.simulate(protocol, "random", sessions=2, seed=seed, engine="simpy")
    except chamber.InputError as error:
        assert "no time passes" in str(error) or "without letting time pass" in str(error), error
        return "stopped"
    fast = chamber.simulate(protocol, "random", sessions=2, seed=seed, engine="compiled")
    assert_frame_equal(slow.events, fast.events, check_exact=True)
    assert_frame_equal(slow.trials, fast.trials, check_exact=True)
    assert slow.headers == fast.headers
    _check_log(slow.events)
    return "ran"


def _check_log(events):
    """Time never runs back, each light goes on and off by turns, and food has the keys dark."""
    on, now = set(), 0
    for time, event, key in np.array(events[["time", "event", "key"]]):
        now = 0 if event == "session_start" else now
        assert time >= now
        now = time
        if event in ("light_on", "light_off"):
            assert (key in on) == (event == "light_off")
            on ^= {key}
        assert event != "reward" or on.isdisjoint(KEYS)
    assert not on
