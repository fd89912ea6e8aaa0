"""A bird whose every peck is known beforehand, and a way to run a few lines as a procedure."""

import pandas as pd

import chamber
from chamber import LEFT, Agent, Key, Procedure

LONG_BUT_QUICK = """
procedure = "single-key"
agent = "silent"
settings.schedule = "EXT"
end.time = "50 h"
"""
"""A protocol that is expected to take long, but whose bird does nothing."""


class Clockwork(Agent):
    """Pecks `key`, or the only one available, every `gap` seconds. It keeps its lessons."""

    gap: float = 1.0
    key: Key = LEFT

    def __post_init__(self):
        self.lessons = []

    def pause(self, view, rng):
        return self.gap

    def weights(self, view, out):
        out[self.key] = 1.0


class Heedless(Clockwork):
    pecks_dark_keys = True


def run(trial, bird=None, *, variables=(), table=None, options=None, **end):
    """One session of a procedure whose trial is `trial(box)`."""
    members = {"trial": lambda self, box: trial(box), "variables": variables}
    protocol = {"procedure": type("Scenario", (Procedure,), members), "end": end, **(table or {})}
    return chamber.simulate(protocol, bird or Clockwork(), seed=1, **options or {})


def story(result, *events):
    """The events of these kinds (or all), as "time event key detail"."""
    rows = result.events[result.events["event"].isin(events)] if events else result.events
    words = rows[["event", "key", "detail"]].astype(object).fillna("").agg(" ".join, axis=1)
    return [" ".join(f"{t:g} {text}".split()) for t, text in zip(rows["time"], words, strict=True)]


def assert_same_runs(a, b):

    for table in ("events", "trials", "sessions")[
        ("events", "trials", "sessions").index(a.record) :
    ]:
        pd.testing.assert_frame_equal(getattr(a, table), getattr(b, table), check_exact=True)
    assert a.headers == b.headers
