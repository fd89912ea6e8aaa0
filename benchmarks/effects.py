"""Which agent shows which of the classic effects: the table in docs/gallery.md.

    python benchmarks/effects.py AGENT[,AGENT] SEED[,SEED] [EFFECT or GROUP...] [setting=value...]

Each effect takes a function that runs a protocol, and returns whether the effect is shown, and what
was measured. The pigeon's defaults were chosen with the 14 in this file in view.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from blind_effects import BLIND
from further_effects import FURTHER

import chamber
from chamber import LEFT, RIGHT, Procedure


class SelfControl(Procedure):
    """2 s of food after `delay`, or 4 s of food 4 s later still. Two trials in six are forced."""

    delay: float = 0.0

    def trial(self, box):
        key = box.wait_for_peck((LEFT, RIGHT, *[LEFT | RIGHT] * 4)[(box.trials - 1) % 6])
        wait = self.delay + 4 * (key == RIGHT)
        box.wait(wait)
        box.feed(4 if key == RIGHT else 2)
        box.iti(40 - wait)


def single(run, *phases, record="events"):
    """Run a phase for each (schedule, sessions, rewards), after a little shaping."""
    steps = [("FR 2", 1, 15), *phases]
    return run(
        {
            "procedure": "single-key",
            "phases": [
                {
                    "settings": {"schedule": s},
                    "until": {"sessions": n},
                    "end": {"rewards": r, "time": "60 min"},
                }
                for s, n, r in steps
            ],
        },
        record=record,
    )


def intervals(r, last=1):
    """Return the times of the pecks since food ended, for each reward of the last sessions."""
    out, e = [], r.events[r.events.session > r.events.session.max() - last]
    for t, what in zip(e.time, e.event, strict=True):
        if what in ("reward_end", "session_start"):
            began, pecks = t, []
        elif what == "peck":
            pecks.append(t - began)
        elif what == "reward":
            out.append(np.array(pecks))
    return out


def rate(r, last=1):
    s = r.sessions[-last:]
    return 60 * s.pecks.sum() / (s.duration - s.food).sum()


def fixed_interval(run):
    """On FI, most pecks come late in the interval."""
    runs = intervals(single(run, ("FI 60 s", 3, 30)))
    life = np.median([np.quantile(t, 0.25) / 60 for t in runs])
    return 0.5 <= life <= 0.85, f"quarter-life {life:.2f}"


def peak(run):
    """On probes, the rate peaks at about the time of food."""
    r = run("peak-fi-30", 4)
    e = r.events.query("session > 1")
    e = e.merge(r.trials.query("probe == 1")[["session", "trial", "start"]]).query(
        "event == 'peck'"
    )
    h = np.histogram(e.time - e.start, 15, (0, 90))[0]
    top = 6 * np.flatnonzero(h > h.max() / 2).mean() + 3
    return 24 <= top <= 39 and h.max() > 2 * max(
        h[0], h[11:13].mean()
    ), f"centred at {top:.0f} s, {h}"


def fixed_ratio(run):
    """On FR it pauses, the longer the larger the ratio, and then runs."""
    (a, _), (b, irt) = [
        (np.median([t[0] for t in x]), np.mean([np.diff(t).mean() for t in x]))
        for x in (intervals(single(run, ("FR 10", 1, 20), (f"FR {n}", 7, 30))) for n in (25, 100))
    ]
    return (
        b > 1.5 * a and b > 5 * irt and irt < 1,
        f"pause {a:.1f} s on FR 25, {b:.1f} s on FR 100; run IRT {irt:.2f} s",
    )


def ratio_over_interval(run):
    """It pecks faster on VR than on a VI that gives as much food."""
    r = single(run, ("VR 10", 1, 20), ("VR 30", 6, 40), record="sessions")
    a = rate(r, 3)
    b = rate(
        single(run, ("VR 10", 1, 20), (f"VI {30 * 60 / a:.1f} s", 6, 40), record="sessions"), 3
    )
    return a > 1.2 * b, f"{a:.0f} against {b:.0f} a minute"


def drl(run):
    """On DRL, it spaces its pecks by about the time required."""
    r = single(run, ("DRL 3 s", 1, 20), ("DRL 10 s", 8, 40))
    irt = np.concatenate([np.diff(np.r_[0, t]) for t in intervals(r)] or [[0]])
    mid, paid = np.median(irt[irt > 2]), np.mean(irt >= 10)
    return 7 <= mid <= 14 and paid > 0.2, f"median IRT over 2 s {mid:.1f} s, {paid:.0%} paid"


def concurrent(run, left, right, cod, sessions):
    e = run(
        "concurrent-vi-vi",
        sessions,
        left=f"VI {left} s",
        right=f"VI {right} s",
        changeover_delay=cod,
    ).events.query("session > 1")
    return [(e.key[e.event == what] == "right").to_numpy() for what in ("peck", "reward")]


def matching(run):
    """Its pecks slightly undermatch its rewards."""
    (b1, r1), (b2, r2) = (
        [np.log((x.sum() + 0.5) / ((~x).sum() + 0.5)) for x in concurrent(run, *pair, 2, 4)]
        for pair in ((25, 100), (100, 25))
    )
    slope = (b2 - b1) / (r2 - r1)
    return (
        0.7 <= slope <= 0.95 and r2 - r1 < 4.5,
        f"slope {slope:.2f}, food ratio {np.exp((r2 - r1) / 2):.1f}",
    )


def changeover_delay(run):
    """A changeover delay makes changeovers rarer."""
    pecks = [concurrent(run, 40, 40, c, 3)[0] for c in (0, 4)]
    a, b = (np.diff(p).mean() for p in pecks)
    return a > 1.5 * b and 0.2 < pecks[
        1
    ].mean() < 0.8, f"changeovers a peck {a:.3f} with none, {b:.3f} with 4 s"


def extinction(run):
    """With no food it goes on for a while, and then all but stops."""
    r = single(run, ("VI 30 s", 2, 40), ("EXT", 2, 40))
    e = r.events.query("event == 'peck'")
    base = 60 * r.sessions.pecks[2] / r.sessions.duration[2]
    early, late = (
        len(e.query("session == 4 and time < 180")) / 3 / base,
        len(e.query("session == 5 and time > 1800")) / 30 / base,
    )
    return early > 0.5 and late < 0.2, f"{early:.2f} then {late:.2f} of baseline"


def discrimination(run):
    """It pecks in the colour that brings food, and not in the other."""
    r = run("multiple-vi-ext", 3)
    share = np.mean(r.events.query("session == 3 and event == 'peck'").trial % 2)
    return share > 0.8, f"{share:.0%} of pecks in S+"


def delayed_matching(run):
    """It matches to sample, and less well after a delay."""
    acc = (
        run("delayed-matching", 8, "trials")
        .trials.query("session > 4 and correction == 0")
        .groupby("retention")
        .correct.mean()
        .to_numpy()
    )
    return acc[0] >= 0.85 and acc[0] - acc[-1] >= 0.15, f"{acc.round(2)}"


def self_control(run):
    """It takes the sooner reward, unless both are far off."""
    a, b = (
        np.mean(
            run(
                {"procedure": SelfControl, "end": {"trials": 60, "time": "2 h"}},
                6,
                "trials",
                delay=d,
            )
            .trials.query("session > 3 and not forced")
            .choice
            == "right"
        )
        for d in (0, 12)
    )
    return a < 0.4 and b > 0.6, f"large {a:.0%} at 0 s, {b:.0%} at 12 s"


def autoshaping(run):
    """It comes to peck a key that only foretells food."""
    n = run("autoshaping-8s", 3, "trials").trials.cue_pecks.to_numpy()
    return n[-36:].mean() > max(
        2, 3 * n[:3].mean()
    ), f"{n[:3].mean():.1f} then {n[-36:].mean():.1f} pecks a cue"


def horner_staddon(run):
    """It settles on a partial preference in both of their experiments."""
    off = np.mean(
        abs(run("horner-staddon-1987-exp1", 6, "trials").trials.query("session > 2").s - 0.5)
    )
    major = 1 - run("horner-staddon-1987-exp2", 4, "trials").trials.query("session > 2").s.mean()
    return 0.15 < off < 0.45 and 0.6 < major < 0.95, f"|s - .5| {off:.2f}; majority key {major:.2f}"


def hyperbola(run):
    """Its rate rises with the rate of food, and levels off."""
    a, b, c = (
        rate(single(run, (f"VI {s} s", 5, n), record="sessions"), 3)
        for s, n in ((15, 60), (60, 30), (240, 15))
    )
    return (
        a > 1.3 * c and b > c and 0.9 * b < a < 2 * b,
        f"{a:.0f}, {b:.0f}, {c:.0f} a minute on VI 15, 60, 240",
    )


TEXTBOOK = [
    fixed_interval,
    peak,
    fixed_ratio,
    ratio_over_interval,
    drl,
    matching,
    changeover_delay,
    extinction,
    discrimination,
    delayed_matching,
    self_control,
    autoshaping,
    horner_staddon,
    hyperbola,
]


def simulate(bird, seed, protocol, sessions=None, record="events", **changes):
    protocol = chamber.protocol(protocol, changes).for_any_agent()
    return chamber.simulate(
        protocol, bird, sessions=sessions, seed=seed, engine="simpy", record=record
    )


def shows(effect, bird, seed):
    """Return whether the bird shows the effect, and what was measured."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return effect(partial(simulate, bird, seed))
    except chamber.InputError:
        raise
    except (IndexError, KeyError, ValueError, ZeroDivisionError) as error:  # it stopped pecking
        return False, f"no score: {error!r:.80}"


def main(agents, seeds, *words):
    settings = {k: float(v) for k, v in (word.split("=") for word in words if "=" in word)}
    groups = {"textbook": TEXTBOOK, "further": FURTHER, "blind": BLIND}
    every = {each: group for group, effects in groups.items() for each in effects}
    effects = [each for each in every if {each.__name__, every[each]} & {*words}] or every
    rows = []
    for name in agents.split(","):
        for effect in effects:
            for seed in map(int, seeds.split(",")):
                shown, measured = shows(effect, chamber.agent(name, **settings), seed)
                print(name, seed, "pass" if shown else "FAIL", f"{effect.__name__}: {measured}")
                rows.append((name, seed, effect.__name__, every[effect], int(shown)))
    table = pd.DataFrame(rows, columns=["agent", "seed", "effect", "group", "shown"])
    for index in "effect", ["group", "seed"]:
        print(table.pivot_table("shown", index, "agent", "sum", sort=False).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
