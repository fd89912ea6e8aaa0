"""`chamber analyze`."""

import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from chamber.cli import reading
from chamber.cli.output import output_folder, print_frame
from chamber.config.errors import InputError

if TYPE_CHECKING:
    from chamber.io.run import Run


def command(
    paths: reading.LogPaths,
    rig: reading.DataRig = None,
    out: Annotated[Path | None, Option(help="Default: a new folder in reports/.")] = None,
    sessions: Annotated[
        list[int] | None,
        Option("--session", help="Draw this session in detail. It may be repeated."),
    ] = None,
    last: Annotated[int, Option(help="Sessions that make a phase's steady state.")] = 3,
    baseline: Annotated[
        str | None, Option(help="Give measures as proportions of this phase. Default: the first.")
    ] = None,
    skip_damaged: reading.SkipDamaged = False,
) -> None:
    """Analyse simulated or real logs. Write tidy tables and one HTML report."""
    from chamber.reading import read

    if out and out.resolve() in {Path(path).resolve() for path in paths}:
        raise InputError(f"{out}: tables among the logs would be taken for logs; use another --out")
    run = read(paths, rig, skip_damaged)
    if run.starting_rig:
        return reading.offer_rig_file(run)
    from chamber.analysis.report.analyze import FILE, analyze

    with output_folder(out, "reports/report", FILE) as folder:
        more = f" and {len(paths) - 1:,} more" if paths[1:] else ""
        subtitle = Path(paths[0]).resolve().name + more
        report = analyze(
            run,
            out=folder,
            sessions=sessions or [],
            last=last,
            baseline=baseline,
            subtitle=subtitle,
        )
    _print_totals(run)
    if any(header.get("synthetic") for header in run.headers):
        print(f"These logs hold {report.banner[0].lower()}{report.banner[1:]}")
    if run.record == "events" and run.sessions["pecks"].isna().all():
        _print_codes(run)
    print(f"Report: {folder / FILE}\nIts tables and figures are beside it, as CSV and SVG files.")


def _print_totals(run: Run) -> None:
    totals = run.sessions.groupby("subject")[["duration", "trials", "pecks", "rewards"]]
    table = totals.sum(min_count=1).rename(columns={"duration": "hours"})
    table["hours"] /= 3600
    table.insert(0, "sessions", totals.size())
    print_frame(table.loc[:, table.any()].reset_index())


def _print_codes(run: Run) -> None:
    """Print the logs' codes as a rig file's `[data.codes]` table, for the user to complete.

    Few people know by heart what their task calls each event and state.
    """
    from chamber.analysis.responding.stimuli import MAGAZINE

    codes = run.events.loc[run.events["event"].isin(["code", "state"]), "detail"]
    print("# No code is known to be a peck. Complete these in a rig file, and give it as --rig.")
    print('[data.codes]  # such as "peck left", "reward left", "light_on left", "trial_start"')
    for code, count in sorted(Counter(codes[codes != MAGAZINE].dropna()).items()):
        print(f'{json.dumps(code)} = ""  # seen {count:,} time(s)')
    print()
