"""Eight more classic effects. Each criterion was written down before any agent was tried on it.

`effects.py` runs them. Each takes a function that runs a protocol, and returns whether the effect
is shown, and what was measured.
"""

import numpy as np

from chamber import BLUE, GREEN, HOUSE, LEFT, RED, RIGHT, TOP, WHITE, YELLOW, Procedure


def phases(procedure, *steps, **end):
    """Return a protocol with a phase for each (settings, sessions)."""
    listed = [{"settings": settings, "until": {"sessions": count}} for settings, count in steps]
    return {"procedure": procedure, "phases": listed, "end": end}


def pecks(run):
    return run.events.query("event == 'peck'")


def momentum(run):
    """In extinction, the richer component keeps a larger share of its baseline rate."""

    def components(rich, lean):
        parts = [(rich, "green"), (lean, "red")]
        listed = [{"schedule": s, "colour": c, "duration": 60} for s, c in parts]
        return {"components": listed, "blackout": 15}

    steps = (components("VI 30 s", "VI 120 s"), 8), (components("EXT", "EXT"), 1)
    made = pecks(run(phases("multiple", *steps, trials=40, time="2 h")))
    counts = made.groupby([made.session, made.trial % 2]).size().unstack(fill_value=0)
    lean, rich = counts.loc[9] / counts.loc[6:8].mean()
    return 1.15 * lean < rich < 1, f"{rich:.2f} of baseline in the rich, {lean:.2f} in the lean"


def resurgence(run):
    """A key that was extinguished is pecked again, once the key that replaced it stops paying."""
    steps = [
        ({"left": left, "right": right}, count)
        for left, right, count in [("VI 30 s", "EXT", 4), ("EXT", "VI 30 s", 4), ("EXT", "EXT", 1)]
    ]
    made = pecks(run(phases("concurrent", *steps, time="20 min"))).query("key == 'left'")
    trained, replaced, tested = ((made.session == number).sum() / 20 for number in (4, 8, 9))
    shown = replaced < 0.2 * trained and tested > max(1.5 * replaced, replaced + 1)
    return shown, f"{trained:.1f}, {replaced:.1f}, then {tested:.1f} a minute"


class Bisection(Procedure):
    """Red pays after 2 s of light, and green after 8 s. A quarter of trials are unpaid probes."""

    variables = ("seconds", "long")
    probes: bool = False

    def trial(self, box):
        probe = self.probes and box.chance(0.25)
        seconds = 2 * 4 ** (box.rng.integers(1, 6) / 6 if probe else box.rng.integers(2))
        box.light(TOP, WHITE, available=False)
        box.wait(seconds)
        box.dark(TOP)
        green = LEFT if box.chance(0.5) else RIGHT
        box.light(green, GREEN)
        box.light(LEFT + RIGHT - green, RED)
        long = box.wait_for_peck(LEFT | RIGHT) == green
        box.dark(LEFT | RIGHT)
        box.note("seconds", seconds)
        box.note("long", long)
        if not probe and long == (seconds > 4):
            box.feed(3)
        box.iti(15)


def bisection(run):
    """The duration that is called long half the time is nearer 4 s, the geometric mean, than 5."""
    trials = run(phases(Bisection, ({}, 8), ({"probes": True}, 12), trials=80, time="2 h")).trials
    long = trials.query("session > 8").groupby("seconds").long.mean()
    middle = np.exp(np.interp(0.5, np.maximum.accumulate(long), np.log(long.index)))
    shown = long.iloc[0] < 0.15 and long.iloc[-1] > 0.85 and 3.4 < middle < 4.5
    return shown, f"at {middle:.1f} s; {long.iloc[0]:.0%} to {long.iloc[-1]:.0%} long"


class Midsession(Procedure):
    """Red pays for 40 trials, and then green. The colours change sides at random."""

    variables = ("error",)

    def trial(self, box):
        red = LEFT if box.chance(0.5) else RIGHT
        box.light(red, RED)
        box.light(LEFT + RIGHT - red, GREEN)
        error = (box.wait_for_peck(LEFT | RIGHT) == red) != (box.trials <= 40)
        box.dark(LEFT | RIGHT)
        box.note("error", error)
        if not error:
            box.feed(2)
        box.iti(5 if error else 3)


def midsession_reversal(run):
    """A trained bird errs just before the reversal, as well as just after it."""
    trials = run(phases(Midsession, ({}, 40), trials=80, time="2 h")).trials
    errors = trials.query("session > 20").groupby("trial").error.mean()
    early, before, after, late = (
        errors.loc[a:b].mean() for a, b in [(6, 25), (36, 40), (41, 45), (56, 80)]
    )
    shown = max(early, late) < 0.15 and before > max(0.1, 2 * early) and after > max(0.1, 2 * late)
    return (
        shown,
        f"errors {early:.0%} early, {before:.0%} before, {after:.0%} after, {late:.0%} late",
    )


class Signalled(Procedure):
    """Either key brings food half the time, after 10 s. Only the left one's colours say when."""

    def trial(self, box):
        key = box.wait_for_peck((LEFT, RIGHT, LEFT | RIGHT)[box.trials % 3])
        food = box.chance(0.5)
        signalled, unsignalled = GREEN if food else RED, BLUE if box.chance(0.5) else YELLOW
        box.light(key, signalled if key == LEFT else unsignalled)
        box.wait(10)
        box.dark(key)
        if food:
            box.feed(3)
        box.iti(10)


def signalled_food(run):
    """The key whose colours foretell the outcome is preferred, though it brings no more food."""
    trials = run(phases(Signalled, ({}, 10), trials=60, time="2 h")).trials
    share = (trials.query("session > 5 and trial % 3 == 2").choice == "left").mean()
    return share > 0.7, f"{share:.0%} of choices"


def preference_pulse(run):
    """Just after food its key is preferred: more than later, and more than after any other peck."""
    settings = {"left": "VI 60 s", "right": "VI 60 s", "changeover_delay": 2}
    events = run(phases("concurrent", (settings, 5), time="40 min")).events.query("session > 1")
    events = events[events.event.isin(["peck", "reward"])]
    is_peck = (events.event == "peck").to_numpy()
    keys, paid = events.key.to_numpy()[is_peck], ~np.roll(is_peck, -1)[is_peck]

    def same(among, first, last):
        at = np.flatnonzero(among[:-40])
        return np.mean([keys[at + lag] == keys[at] for lag in range(first, last + 1)])

    soon, later, unpaid = same(paid, 1, 5), same(paid, 21, 40), same(~paid, 1, 5)
    shown = soon > later + 0.1 and soon > unpaid + 0.02
    return shown, f"{soon:.0%} soon, {later:.0%} later, {unpaid:.0%} after no food"


class Timeouts(Procedure):
    """A random interval of 30 s, on which each peck may also put out all the lights for 20 s."""

    variables = ("seconds", "count")
    chance: float = 0.0

    def trial(self, box):
        box.light(TOP | HOUSE)
        left, seconds, count = box.rng.exponential(30), 0.0, 0
        while seconds < left:
            began = box.now
            box.wait_for_peck(TOP)
            seconds, count = seconds + box.now - began, count + 1
            if seconds < left and box.chance(self.chance):
                box.dark(TOP | HOUSE)
                box.wait(20)
                box.light(TOP | HOUSE)
        box.note("seconds", seconds)
        box.note("count", count)
        box.feed(3)


def timeout(run):
    """Pecks that bring timeouts are made less often, while the key is lit."""
    protocol = phases(Timeouts, ({}, 4), ({"chance": 0.1}, 4), rewards=40, time="3 h")
    sums = run(protocol).trials.groupby("session")[["count", "seconds"]].sum()
    before, after = (60 * np.divide(*sums.loc[a : a + 1].sum()) for a in (3, 7))
    return after < 0.75 * before, f"{before:.0f}, then {after:.0f} a minute"


class Prefeeding(Procedure):
    """Free food in the dark, and then a random interval of 20 s."""

    variables = ("seconds", "count")
    meal: float = 0.0
    hopper: float = 3.0

    def trial(self, box):
        if box.trials == 1 and self.meal:
            box.feed(self.meal)
            box.wait(60)
        began, left, count = box.now, box.rng.exponential(20), 0
        box.light(TOP)
        while box.now < began + left:
            box.wait_for_peck(TOP)
            count += 1
        box.note("seconds", box.now - began)
        box.note("count", count)
        box.feed(self.hopper)


def satiation(run):
    """It slows late in a session of long feeds, and all through one that follows a meal."""
    steps = ({}, 4), ({"meal": 480}, 2), ({}, 1), ({"hopper": 12}, 2)
    trials = run(phases(Prefeeding, *steps, trials=48, time="3 h")).trials

    def rate(which):
        return 60 * np.divide(*trials.query(which)[["count", "seconds"]].sum())

    usual, fed = rate("3 <= session <= 4"), rate("5 <= session <= 6")
    early, late = rate("session > 7 and trial <= 12"), rate("session > 7 and trial > 36")
    shown = fed < 0.8 * usual and late < 0.8 * early
    return shown, f"{fed / usual:.2f} of usual after a meal; {late / early:.2f} late over early"


FURTHER = [
    momentum,
    resurgence,
    bisection,
    midsession_reversal,
    signalled_food,
    preference_pulse,
    timeout,
    satiation,
]
