"""Fits an agent to six real pigeons, runs it on their schedules, and compares the sessions.

    python benchmarks/realism.py FOLDER [AGENT] [FIRST_SESSION] [BIRD...]

FOLDER is "ConcurrentData/Raw MED files" of github.com/JLBaroja/JAPE at a20389b (AFL-3.0). It needs
scikit-learn. A session here is rows of (seconds, 1 for right, 1 if that peck brought food).
"""

import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from held_out import bits_a_peck
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

import chamber

HERE = Path(__file__).parent
BIRDS = ["p004", "p054", "p138", "p510", "p530", "p736"]
HOPPER, LENGTH = 2.5, 3600.0
STATS = [
    *("rate", "irt10", "irt50", "irt90", "irt99", "food_pause", "changeovers", "visit_rich"),
    *("visit_lean", "preference", "pulse", "decline", "irt_lag1", "burstiness"),
]


def stats(x, schedule):
    if len(x) < 20 or x[:-1, 2].sum() < 2:
        return np.full(len(STATS), np.nan)
    t, key, fed = x.T
    wait, after = np.maximum(np.diff(t) - HOPPER * fed[:-1], 0.01), fed[:-1] > 0
    irt, moved = np.log(wait[~after]), np.diff(key) != 0
    part = (t > schedule["change"]).astype(int)
    rich = key == (schedule["vi"][1, part] < schedule["vi"][0, part])
    starts = np.r_[True, moved]
    per_minute = np.histogram(t, 60, (0, LENGTH))[0]
    paid = np.flatnonzero(fed[:-3])
    paid = paid[paid >= 6]

    def same(lags):
        return np.mean([key[paid + k] == key[paid] for k in lags]) if len(paid) else 0

    return np.array(
        [
            np.log(len(t) / 60),
            *np.quantile(irt, [0.1, 0.5, 0.9, 0.99]),
            np.log(np.median(wait[after])),
            moved.mean(),
            np.log((rich.sum() + 1) / ((starts & rich).sum() + 1)),
            np.log(((~rich).sum() + 1) / ((starts & ~rich).sum() + 1)),
            np.log((rich.sum() + 1) / ((~rich).sum() + 1)),
            same([1, 2]) - same([-6, -5, -4, -3]),
            np.log((per_minute[40:].sum() + 5) / (per_minute[:20].sum() + 5)),
            np.corrcoef(irt[1:], irt[:-1])[0, 1],
            np.log(per_minute.var() / per_minute.mean()),
        ]
    )


def matching(sessions, schedules):
    """Return the slope over the stretches before and after each session's change point."""
    points = []
    for x, d in zip(sessions, schedules, strict=True):
        for part in x[x[:, 0] <= d["change"]], x[x[:, 0] > d["change"]]:
            right, left = part[part[:, 1] == 1], part[part[:, 1] == 0]
            points.append(
                np.log(
                    [
                        (right[:, 2].sum() + 0.5) / (left[:, 2].sum() + 0.5),
                        (len(right) + 0.5) / (len(left) + 0.5),
                    ]
                )
            )
    return np.polyfit(*np.transpose(points), 1)[0]


def auc(real, made):
    """Return the better of two classifiers' AUC, with a day's two sessions in one fold."""
    X, y = np.r_[real, made], np.r_[np.ones(len(real)), np.zeros(len(made))]
    X = np.clip(np.nan_to_num((X - real.mean(0)) / real.std(0), nan=8), -8, 8)
    days, found = np.r_[np.arange(len(real)), np.arange(len(made))], []
    for model in LogisticRegression(), ExtraTreesClassifier(40, random_state=0):
        p = np.zeros(len(y))
        for train, test in GroupKFold(5).split(X, y, days):
            p[test] = model.fit(X[train], y[train]).predict_proba(X[test])[:, 1]
        found.append(roc_auc_score(y, p))
    return max(found)


def card(real, schedules, replicates):
    """Compare the `real` sessions with each simulated bird's on the same days."""
    R = np.array([stats(x, d) for x, d in zip(real, schedules, strict=True)])
    S = [
        np.array([stats(x, d) for x, d in zip(each, schedules, strict=True)]) for each in replicates
    ]
    sd = R.std(0, ddof=1)
    return {
        "z": (np.nanmean(np.concatenate(S), 0) - R.mean(0)) / sd,
        "spread": np.mean([np.nanstd(s, 0, ddof=1) for s in S], 0) / sd,
        "auc": np.mean([auc(R, s) for s in S[:2]]),
        "slope": np.mean([matching(each, schedules) for each in replicates]),
        "real_slope": matching(real, schedules),
        "empty": np.isnan(np.concatenate(S)[:, 0]).mean(),
    }


def parse(text):
    """Read a real session with none of the project's code. Pecks during food are dropped."""
    rows, feeding = [], False
    for tick, code in re.findall(
        r"(\d+)\.(\d{3})", re.search(r"\nA:\s*\n(.*?)\n[B-Z]:", text, re.S)[1]
    ):
        t = int(tick) / 100
        if code in ("540", "640") and not feeding:
            rows.append([t, code == "640", 1])
            feeding = True
        elif code == "340":
            feeding = False
        elif code in ("120", "130") and not feeding and t > 0 and not (rows and t <= rows[-1][0]):
            rows.append([t, code == "130", 0])
    vi = np.array(
        [
            [float(v) for v in g.split("_")]
            for g in re.search(r"MSN: *japede_L_(\w+?)_R_(\w+)", text).groups()
        ]
    )
    change = re.search(r"\nV:\s*\n\s*0:\s+(\S+)", text)
    return {
        "x": np.array(rows, float).reshape(-1, 3),
        "vi": vi[:, :2],
        "change": float(change[1]) if change else 1800.0,
    }


def read(files, numbers):
    with tempfile.TemporaryDirectory() as folder:
        for number in numbers:
            Path(folder, f"s{number}").write_bytes(files[number])
        return chamber.read(folder, rig=HERE / "jape.toml")


def simulated(bird, days, compared, birds):
    """Run birds through the `days`' schedules, and return each one's `compared` sessions."""
    settings = [{"means": d["vi"].ravel().tolist(), "change": d["change"]} for d in days.values()]
    protocol = {
        "procedure": f"{HERE / 'jape.py'}:Jape",
        "end": {"time": "60 min"},
        "phases": [{"settings": each} for each in settings],
    }
    e = chamber.simulate(protocol, bird, birds=birds, seed=1).events
    e = e[(e.event == "reward") | (e.event == "peck") & (e.detail != "food")]
    e = e.assign(fed=e.event.shift(-1) == "reward", right=e.key == "right")[e.event == "peck"]
    made = {
        place: own[["time", "right", "fed"]].to_numpy(float)
        for place, own in e.groupby(["subject", "session"], observed=True)
    }
    return [
        [made.get((f"bird-{r + 1}", n - min(days) + 1), np.empty((0, 3))) for n in compared]
        for r in range(birds)
    ]


def usual(sessions, schedules):
    """Return a bird's usual rate a minute, its waits in seconds, and its share of changeovers."""
    means = pd.Series(np.nanmean([*map(stats, sessions, schedules, strict=True)], axis=0), STATS)
    return {**np.exp(means[:"food_pause"]), "changeovers": means["changeovers"]}


def score(folder, bird, agent, first):
    """Fit 59 sessions, and compare every other one. Five earlier ones warm simulated birds up."""
    numbers, compared = range(first - 5, first + 59), range(first + 1, first + 59, 2)
    files = {n: Path(folder, f"{bird}_s{n:02d}_japede").read_bytes() for n in numbers}
    files = {n: re.sub(rb"Subject:[^\r\n]*", b"Subject: one", text) for n, text in files.items()}
    days = {n: parse(text.decode("latin1").replace("\r", "")) for n, text in files.items()}
    run = read(files, numbers[5:])
    real, schedules = [days[n]["x"] for n in compared], [days[n] for n in compared]
    found = card(real, schedules, simulated(chamber.fit(run, agent).bird(), days, compared, 2))
    found["real"] = usual(real, schedules)
    unfitted = simulated(agent, days, compared, len(BIRDS))[BIRDS.index(bird)]
    found["default"] = usual(unfitted, schedules)
    thirty, began = read(files, numbers[5:35]), time.process_time()
    fitted = chamber.fit(thirty, agent).bird()
    found["seconds"] = time.process_time() - began
    return found | {"bits": bits_a_peck(fitted, run, 30) if agent == "pigeon" else np.nan}


def main(folder, agent="pigeon", first=121, *birds):
    birds = birds or BIRDS
    cards = pd.DataFrame([score(folder, bird, agent, int(first)) for bird in birds], birds)
    z, spread = (pd.DataFrame(cards.pop(n).tolist(), birds, STATS) for n in ("z", "spread"))
    print("z", z.round(1).to_string(), "Day-to-day SD", spread.round(1).to_string(), sep="\n")
    for name in "real", "default":
        print(name, pd.DataFrame(cards.pop(name).tolist(), birds).round(2).to_string(), sep="\n")
    print(cards.round(2).to_string())
    print(
        f"{cards.bits.mean():.3f} bits a peck; worst z {z.abs().max(axis=1).median():.2f}; "
        f"{(z.abs() < 1).mean(axis=None):.0%} within 1 SD; day-to-day SD {np.median(spread):.2f}; "
        f"AUC {cards.auc.mean():.3f}; 30 sessions fitted in {cards.seconds.median():.1f} s"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
