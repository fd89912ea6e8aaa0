"""How often `audit` rejects real sessions, under their own program and under one that is far off.

python benchmarks/audit.py JAPE [EVERY]

JAPE is a copy of github.com/JLBaroja/JAPE at a20389b. With EVERY, only each such session is used.
The sessions are those whose two intervals hold throughout. Faults are also planted in them.
"""

import random
import re
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import chamber

RIG = """
inputs = { 1 = "top", 2 = "left", 3 = "right" }
outputs = { 1 = "top", 6 = "left", 10 = "right", 12 = "hopper", 14 = "house" }
[data]
layout = "time.code"
array = "A"
unit = "10 ms"
[data.codes]
010 = "session_start"
020 = "session_end"
120 = "peck left"
130 = "peck right"
220 = "light_on left"
230 = "light_on right"
320 = "light_off left"
330 = "light_off right"
540 = "reward left"
640 = "reward right"
340 = "reward_end"
"""
PLANTED = {
    "left never pays": r"\d+\.540",
    "left is dead": r"\d+\.(120|540)",
    "left stops paying halfway": r"(1[89]|[23]\d)\d{4}\.540",
    "left dies halfway": r"(1[89]|[23]\d)\d{4}\.(120|540)",
}


def copy(file, case, folder):
    """Copy a session as a subject of its own. A planted fault makes some codes mean nothing."""
    text, subject = file.read_text("latin-1"), f"{case} {file.name}"
    text = re.sub("(?m)^Subject:.*", f"Subject: {subject}", text, count=1)
    if case in PLANTED:
        text = re.sub(rf"(?<= ){PLANTED[case]}", lambda found: found[0][:-3] + "740", text)
    (folder / subject).write_text(text, "latin-1")
    return folder / subject


def main(root, every="1"):
    warnings.simplefilter("ignore")  # of codes that the planted faults take away
    sessions, rng, tally = defaultdict(list), random.Random(1), defaultdict(Counter)
    for file in sorted(Path(root, "ConcurrentData", "Raw MED files").iterdir())[:: int(every)]:
        if named := re.search(r"MSN: .*L_(\d+)_\1_\1_R_(\d+)_\2_\2\b", file.read_text("latin-1")):
            sessions[tuple(map(int, named.groups()))].append(file)
    cases = defaultdict(list)
    for means, files in sessions.items():
        off = [
            e
            for e in sessions
            if any(max(a / b, b / a) >= 3 for a, b in zip(means, e, strict=True))
        ]
        for file in files:
            cases[means].append(("own program", file))
            cases[rng.choice(off)].append(("a program 3 or more times off", file))
    with tempfile.TemporaryDirectory() as scratch:
        (rig := Path(scratch, "jape.toml")).write_text(RIG)
        for (left, right), listed in cases.items():
            listed += [(case, file) for file in sessions[left, right][2::10] for case in PLANTED]
            files = [copy(file, case, Path(scratch)) for case, file in listed]
            name = f"japede_L_{left}_{left}_{left}_R_{right}_{right}_{right}.MPC"
            program = Path(root, "ConcurrentPrograms", name)
            for session in chamber.audit(files, program, rig=rig).sessions:
                case = session.subject.rpartition(" ")[0]
                tally[case][session.ok] += 1
                if session.ok != (case == "own program") and case not in PLANTED:
                    print(f"Against {left} and {right} s: {session}", flush=True)
    for case, counts in tally.items():
        print(f"{case}: {counts[False]} of {counts.total()} rejected")


if __name__ == "__main__":
    main(*sys.argv[1:])
