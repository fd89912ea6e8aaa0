"""What `check` finds in each built-in protocol, which should be next to nothing, and its CPU time.

python benchmarks/check.py [PROTOCOL...]
"""

import sys
import time
from statistics import median

import chamber
from chamber.protocols.layers import built_in_protocols


def main(*names):
    print("| Protocol | CPU, s | Errors and warnings |\n|---|--:|---|")
    seconds = []
    for name in names or built_in_protocols():
        began = time.process_time()
        checked = chamber.check(name)
        seconds.append(time.process_time() - began)
        found = ", ".join(
            f"{each.severity} {each.name}" for each in checked.errors + checked.warnings
        )
        print(f"| `{name}` | {seconds[-1]:.1f} | {found} |", flush=True)
    print(f"\nThe median is {median(seconds):.1f} s.")


if __name__ == "__main__":
    main(*sys.argv[1:])
