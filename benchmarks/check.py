"""CPU time of `chamber check`, beside that of `chamber run` on the same protocol, in one run.

python benchmarks/check.py [PROTOCOL...]
"""

import os
import subprocess
import sys
import tempfile

REPEATS = 3
PROTOCOLS = [
    "variable-interval",
    "concurrent-vi-vi",
    "horner-staddon-1987-exp1",
    "mazur-adjusting-amount",
    "horner-staddon-1987-exp2",
    "mazur-adjusting-delay",
]


def seconds(*arguments):
    before = os.times()
    subprocess.run([sys.executable, "-m", "chamber", *arguments], check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def run_seconds(protocol):
    with tempfile.TemporaryDirectory() as folder:
        return seconds("run", protocol, "--seed", "1", "--out", folder)


def main():
    print("| Protocol | `check`, s | `run`, s | Ratio |\n|---|--:|--:|--:|")
    for name in sys.argv[1:] or PROTOCOLS:
        rounds = [(seconds("check", name), run_seconds(name)) for _ in range(REPEATS)]
        check, run = map(min, zip(*rounds, strict=True))
        print(f"| `{name}` | {check:.2f} | {run:.2f} | {check / run:.1f} |")


if __name__ == "__main__":
    main()
