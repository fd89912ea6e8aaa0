"""Input past each stated limit is refused before the work, under a cap on memory and time."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import chamber
from chamber.io.formats import medpc

SHEET = "subject,session,choice,rewarded"
TSV = "time\ttype\tsubtype\tcontent\n0\t{}\n1\tinfo\tend_time\t2024-01-01\n"
RIG = '[data]\nlayout = "time.code"\narray = "A"\nunit = 1\n'
STRIPPED = "1\n" * 6 + "r\n" * 4 + "1\n" * 6 + "0.3\n"
# One process reads them all, because most of its time goes in starting.
READER = """
import pathlib, resource, chamber
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for folder in pathlib.Path().iterdir():
    try:
        chamber.read(folder, next(folder.glob("*.toml"), None))
    except chamber.InputError as error:
        print(repr(str(error)))
"""


def med(**arrays):
    return medpc.session_text({}, {}, arrays)


def with_rows(text, rows):
    stored = json.loads(text)
    stored["tables"]["events"]["rows"] = rows
    return json.dumps(stored)


def test_each_limit(simulated, tmp_path):
    pytest.importorskip("resource")
    first = "time,trial,event,key,detail,value\n"
    log = first + "0,0,session_end,,time,0\n"
    *_, index = chamber.convert(simulated, "parquet", tmp_path / "source")
    variables = json.dumps({f"v{n}": 1 for n in range(1001)})
    many = ", ".join(["peck left"] * 100)
    cases = {
        "log": ({"f": (first, 5 * 10**9)}, "limit of 4,000 MB"),
        "medpc": ({"f": (med(A=[1]), 2 * 10**8)}, "limit of 100 MB"),
        "pycontrol": ({"f": (TSV, 2 * 10**8)}, "limit of 100 MB"),
        "sheet": ({"f": (SHEET + "\n", 2 * 10**8)}, "limit of 100 MB"),
        "json": ({"f.csv": log, "f.json": ("{", 2 * 10**8)}, "limit of 100 MB"),
        "video": ({"f.raw": ("RIFF", 3 * 10**9)}, "is not UTF-8 text"),
        "rig": ({"r.toml": (RIG, 10**9)}, "over the limit"),
        "rows": ({index.name: with_rows(index.read_text(), 10**9)}, "equal to 200000000"),
        "packed": ({index.name: index.read_text()}, "it has 1,000,000 rows"),
        "columns": ({"f": SHEET + "".join(f",c{n}" for n in range(997))}, "1,000 columns"),
        "keys": ({"f": SHEET + "".join(f"\na,1,k{n},1" for n in range(10**5))}, "60 keys"),
        "variables": ({"f": TSV.format(f"variable\tprint\t{variables}")}, "1,000 variables"),
        "meanings": ({"r.toml": f'{RIG}codes.120 = "{many}, reward"'}, "100 events for one code"),
        "decimals": (
            {"f": med(A=[1]).replace(".000", "." + "0" * 30), "r.toml": RIG},
            "8 decimals",
        ),
        "array": ({"f": STRIPPED + "999999999999\n" * 26}, "is cut off"),
        "blank-lines": ({"f": ("1" + "\n" * 1000) * 6}, "is not one of our logs"),
        "nested-json": ({"f.csv": log, "f.json": "[" * 10**6}, "recursion limit"),
        "nested-index": ({index.name: "[" * 10**6}, "recursion limit"),
        "nested-variable": ({"f": TSV.format("variable\tprint\t" + "[" * 10**6)}, "line 2"),
        "nested-rig": ({"r.toml": "a = " + "[" * 10**5}, "r.toml"),
        "nested-folders": ({"d/" * 51 + "f": log}, "50 folders"),
    }
    for case, (files, _) in cases.items():
        for name, content in files.items():
            (file := tmp_path / "cases" / case / name).parent.mkdir(parents=True, exist_ok=True)
            text, size = content if isinstance(content, tuple) else (content, None)
            file.write_bytes(text.encode())
            if size:
                os.truncate(file, size)  # sparse, so that it takes no room
    pd.DataFrame({"time": [0.0] * 10**6}).to_parquet(tmp_path / "cases/packed/events.parquet")

    env = os.environ | {"PYTHONPATH": str(Path(chamber.__file__).parent.parent)}
    command = [sys.executable, "-c", READER]
    done = subprocess.run(command, cwd=tmp_path / "cases", env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    said = {line[1:].partition("/")[0]: line for line in done.stdout.splitlines()}
    assert {
        case: said.get(case)
        for case, (_, cause) in cases.items()
        if cause not in said.get(case, "")
    } == {}
