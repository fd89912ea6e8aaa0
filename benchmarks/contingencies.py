"""How often `check` reads a randomly drawn schedule back from its logs.

python benchmarks/contingencies.py [SEED] [PROTOCOLS]

A schedule is right if its kind is, and its value is within 20% (variable), 5% (timed) or exact.
RR, RI and RT count as VR, VI and VT.
"""

import random
import sys
import time
from collections import Counter

import chamber
from chamber.checking.evidence.paced import measured_phase

RANGES = {"CRF": (1, 1), "EXT": (0, 0), "FR": (2, 50), "VR": (3, 50), "RR": (2, 50), "PR": (1, 10)}
RANGES |= {"DRL": (2, 20), "DRO": (2, 20)}
RANGES |= dict.fromkeys(["FI", "VI", "RI", "FT", "VT"], (5, 120))
PROCEDURES = "single-key", "multiple", "chained", "concurrent"


def draw_schedule(rng, barred=()):
    kind = rng.choice([each for each in RANGES if each not in barred])
    low, high = RANGES[kind]
    return kind if high <= 1 else f"{kind} {round(low * (high / low) ** rng.random())}"


def draw(rng, procedure):
    """Return settings, and the schedule that they give each stimulus and key."""
    if procedure == "single-key":
        schedule = draw_schedule(rng)
        return {"schedule": schedule}, {("top", "top"): schedule}
    if procedure == "concurrent":  # a log cannot say which key free food belongs to
        left = draw_schedule(rng)
        right = draw_schedule(rng, ("FT", "VT") if left[:2] in ("FT", "VT") else ())
        settings = {"left": left, "right": right, "changeover_delay": rng.choice([0, 0, 1, 2, 3])}
        return settings, {("left + right", side): settings[side] for side in ("left", "right")}
    colours = ["red", "green", "blue"][: rng.choice([2, 2, 3])]
    barred = ["EXT"] * (procedure == "chained")
    parts = [{"schedule": draw_schedule(rng, barred), "colour": colour} for colour in colours]
    truth = {(f"top {part['colour']}", "top"): part["schedule"] for part in parts}
    if procedure == "chained":
        return {"links": parts}, truth
    parts = [part | {"duration": rng.choice([60, 120, 180])} for part in parts]
    return {"components": parts, "blackout": rng.choice([0, 10])}, truth


def score(found, key, schedule, procedure):
    kind, value = [*schedule.replace("CRF", "FR 1").split(), 0][:2]
    kind = {"RR": "VR", "RI": "VI"}.get(kind, kind)
    about, port = "response", key
    if kind in ("FT", "VT", "DRO"):
        about, port = "time", key * (kind == "DRO")
    found = [each for each in found if (each["about"], each["port"]) == (about, port)]
    if procedure == "multiple":  # its components change by time
        found = [each for each in found if not each["aspect"].startswith("change")]
    if not found or found[0]["kind"] == "unclear":
        return "unclear"
    allowed = 0.2 if kind[0] == "V" else 0 if kind in ("FR", "PR") else 0.05
    is_close = abs(found[0].get("value", 0) - float(value)) <= allowed * float(value)
    return "right" if len(found) == 1 and found[0]["kind"] == kind and is_close else "wrong"


def main(seed=1, count=200):
    rng, tally, began = random.Random(seed), Counter(), time.process_time()
    for number in range(count):
        procedure = PROCEDURES[number % len(PROCEDURES)]
        settings, truth = draw(rng, procedure)
        table = {"procedure": procedure, "settings": settings, "end": {"time": "60 min"}}
        protocol = chamber.protocol(table)
        evidence = measured_phase(protocol, protocol.phases[0], seed=1)
        found = [each.as_dict() for each in evidence.contingencies]
        for (stimulus, key), schedule in truth.items():
            own = [each for each in found if stimulus in each["stimulus"]]
            tally["schedules", verdict := score(own, key, schedule, procedure)] += 1
            if verdict != "right":
                print(verdict, schedule, settings, *(each["text"] for each in own), sep="\n    ")
        if procedure == "concurrent" and (
            paying := [
                e
                for e in found
                if e.get("count", 0) and e["about"] == "response" and e["aspect"] == "food"
            ]
        ):
            delay = max(each.get("changeover_delay", 0) for each in paying)
            is_close = abs(delay - settings["changeover_delay"]) <= 0.2
            if not is_close:
                print("changeover", settings, *(each["text"] for each in paying), sep="\n    ")
            tally["changeover delays", "right" if is_close else "wrong" if delay else "unseen"] += 1
    for (what, verdict), times in sorted(tally.items()):
        total = sum(n for (each, _), n in tally.items() if each == what)
        print(f"{what}: {times} of {total} {verdict} ({times / total:.1%})")
    print(f"{(time.process_time() - began) / count:.2f} s of CPU a protocol")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
