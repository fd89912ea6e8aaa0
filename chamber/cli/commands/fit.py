"""`chamber fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from chamber.cli import options
from chamber.cli.output import output_folder, print_frame
from chamber.config.errors import InputError

if TYPE_CHECKING:
    from chamber.fitting.fit import Fit


def command(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Logs, or tables of trials.")],
    agents: Annotated[
        list[str],
        Option("--agent", help="A name, file.py:Class or bird.toml. Repeat it to compare agents."),
    ],
    fixed: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Fix a setting: m=1, choice=matching, lapse=0."),
    ] = None,
    rig: Annotated[
        Path | None, Option(help="A TOML file that says what a rig's codes mean.")
    ] = None,
    protocol: Annotated[
        str | None, Option(help="What the subjects were run on, to plot the fitted birds under.")
    ] = None,
    confidence: Annotated[float, Option(help="Of the intervals.")] = 0.95,
    starts: Annotated[int, Option(help="Places that each search starts from.")] = 5,
    out: Annotated[Path | None, Option(help="Default: a new folder in fits/.")] = None,
) -> None:
    """Fit agents to each subject's choices and timing. Save the best as an agent file."""
    from chamber.fitting.fit import fit
    from chamber.io.read import read

    design = options.load(protocol, None, None) if protocol else None
    settings = options.assignments(fixed)
    with output_folder(out, "fits/fit", "estimates.csv", "comparison.csv") as folder:
        if (run := read(paths, rig)).starting_rig:
            raise InputError(
                f"{paths[0]}: Med-PC files need --rig, a file that says what their codes mean. "
                "`chamber analyze` on them prints one to complete"
            )
        found = fit(run, agents, fixed=settings, confidence=confidence, starts=starts)
        _print_results(found)
        files = found.save(folder, design)
    birds = [file for file in files if file.suffix == ".toml"]
    print(f"Tables and {len(birds):,} fitted bird(s) in {folder}")
    if birds:
        print(f"Run one with: chamber run PROTOCOL --agent {birds[0]}")
        if not any(file.suffix == ".png" for file in files):
            print("To plot the fitted birds' sessions beside the real ones, give --protocol.")


def _print_results(found: "Fit") -> None:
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
