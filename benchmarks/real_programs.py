"""What `check` makes of labs' own Med-PC programs: bugs that they fixed, and programs in use.

python benchmarks/real_programs.py INDEX.json [bugs|in_use] [NUMBER...]

The programs are not ours, and so are not here. The index lists the files and their rig files:
{"bugs": [{"n", "before", "after", "rig", "bug"}], "in_use": [{"n", "file", "rig"}]}.
Whether a finding or a difference is the bug is for the reader to judge.
"""

import json
import re
import sys
import tempfile
import time
import warnings
from pathlib import Path
from statistics import mean, median

import chamber
from chamber.checking.differences import differences


def gist(finding):
    return finding.name, re.findall("`.*?`", finding.problem)


def show_bug(case):
    print(f"\n=== Bug {case['n']}: {case['bug']}")
    before = chamber.check(case["before"], rig=case["rig"])
    after = chamber.check(case["after"], against=case["before"], rig=case["rig"])
    for finding in before.findings:
        left = [len(each.lines) for each in after.findings if gist(each) == gist(finding)]
        where = "only before:" if not left else "in both:"
        if left and len(finding.lines) not in left:
            where = f"in both, on {len(finding.lines)} lines and then {max(left)}:"
        if finding.severity != "note":
            print(where, finding.name, finding.problem[:300])
    for difference in after.differences:
        print("differs:", difference)


def show_in_use(case):
    began = time.process_time()
    checked = chamber.check(case["file"], rig=case["rig"])
    seconds = time.process_time() - began
    print(f"\n=== {case['n']}: {Path(case['file']).name}, {seconds:.1f} s of CPU")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(case["file"]).copy(Path(folder, "copy.MPC"))
        old = chamber.protocol(copy, rig=case["rig"])
        print(len(differences(old, checked.runs)), "differences from a copy")
    for finding in checked.errors + checked.warnings:
        print(finding.severity, finding.name, finding.problem[:300])
    return seconds, len(checked.errors), len(checked.warnings)


def main(index, part="", *numbers):
    warnings.simplefilter("ignore", chamber.ProposedRigWarning)
    cases = {
        name: [case for case in listed if not numbers or str(case["n"]) in numbers]
        for name, listed in json.loads(Path(index).read_text("utf-8")).items()
        if part in ("", name)
    }
    for case in cases.get("bugs", []):
        show_bug(case)
    if rows := [show_in_use(case) for case in cases.get("in_use", [])]:
        seconds, errors, warned = zip(*rows, strict=True)
        print(f"\n{sum(errors)} errors; {mean(warned):.1f} warnings a program; ", end="")
        print(f"a median of {median(seconds):.1f} s of CPU, and at most {max(seconds):.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
