"""`chamber fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from chamber.cli import options, reading
from chamber.cli.output import output_folder, print_frame

if TYPE_CHECKING:
    from chamber.fitting.fit import Fit


def command(
    paths: reading.LogPaths,
    agents: Annotated[
        list[str] | None,
        Option(
            "--agent",
            help="A name, file.py:Class or bird.toml. Repeat it to compare. Default: pigeon.",
        ),
    ] = None,
    fixed: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Fix a setting: m=1, choice=matching, lapse=0."),
    ] = None,
    rig: reading.DataRig = None,
    protocol: Annotated[
        str | None,
        Option(help="What the subjects were run on, to simulate the fitted birds under."),
    ] = None,
    confidence: Annotated[float, Option(help="Of the intervals.")] = 0.95,
    starts: Annotated[int, Option(help="Places that each search starts from.")] = 5,
    skip_damaged: reading.SkipDamaged = False,
    out: Annotated[Path | None, Option(help="Default: a new folder in fits/.")] = None,
) -> None:
    """Fit agents to each subject's choices and timing. Save the best as an agent file."""
    from chamber.fitting.fit import fit

    design = options.load(protocol, None, None) if protocol else None
    settings = options.assignments(fixed)
    with output_folder(out, "fits/fit", "estimates.csv", "comparison.csv") as folder:
        run = reading.read_logs(paths, rig, skip_damaged)
        found = fit(run, agents or "pigeon", fixed=settings, confidence=confidence, starts=starts)
        del run  # its events are no longer needed
        _print_results(found)
        files = found.save(folder, design)
    if folder / "statistics.csv" in files:
        _print_statistics(folder / "statistics.csv")
    birds = [file for file in files if file.suffix == ".toml"]
    print(f"Tables and {len(birds):,} fitted bird(s) in {folder}")
    if birds:
        print(f"Run one with: chamber run PROTOCOL --agent {birds[0]}")
        if not any(file.suffix == ".png" for file in files):
            print(
                "To simulate the fitted birds, and plot them beside the real ones, give --protocol."
            )


def _print_results(found: Fit) -> None:
    level = f"{100 * found.confidence:g}%" if found.estimates["low"].notna().any() else "no"
    print_frame(found.estimates, f"Estimates, with {level} intervals")
    if len(found.alternatives):
        print_frame(found.alternatives, "Settings with a few values; a lead under 2 is no verdict")
    notes = list(found.notes)
    if len(table := found.comparison):
        print_frame(table, "Comparison: lower AIC and BIC, and higher held_out, are better")
        poor = table[table["best"] & (table["held_out"] <= table["guessing"])]
        if len(poor):
            verdict = "the best agent predicts held-out sessions no better than guessing does."
            notes.insert(0, f"{', '.join(poor['subject'])}: {verdict}")
    if notes:
        print(*notes, "", sep="\n")


def _print_statistics(file: Path) -> None:
    import pandas as pd

    titles = {
        "simulation": "The real bird beside the fitted one, simulated: means and SDs over sessions",
        "prediction": "The real bird beside the fitted one's guess at each next peck",
    }
    for by, table in pd.read_csv(file, dtype={"subject": str}).groupby("by"):
        print_frame(table.drop(columns="by"), titles[str(by)])
