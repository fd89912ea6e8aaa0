"""`chamber recover`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from chamber.cli import options
from chamber.cli.output import print_frame, tried
from chamber.config.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def command(
    protocol: options.ProtocolName,
    agent: options.AgentName = None,
    changes: options.Changes = None,
    measure: Annotated[
        str | None,
        Option(help="k, indifference_point, w, sensitivity, fit or agent.NAME. Default: to suit."),
    ] = None,
    known: Annotated[
        list[str] | None, Option(help="A setting that fits hold at its true value.")
    ] = None,
    last: Annotated[int, Option(help="Sessions analysed, at the end of each phase.")] = 3,
    rivals: Annotated[
        list[str] | None, Option("--rival", help="An agent that the bird may be mistaken for.")
    ] = None,
    effect: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Find the power to detect it: agent.alpha=2."),
    ] = None,
    birds: Annotated[
        list[int] | None, Option(help="For power: birds in a group. Default: 4, 8 and 16.")
    ] = None,
    sessions: Annotated[
        list[int] | None, Option(help="For power: sessions in a phase. Default: the protocol's.")
    ] = None,
    variation: Annotated[
        float | None,
        Option(help="For power: how birds differ, as the SD of the setting's log, such as 0.3."),
    ] = None,
    correct: Annotated[
        bool, Option("--correct", help="Compare corrections of a titration's bias.")
    ] = False,
    observed: Annotated[
        list[str] | None,
        Option(metavar="PHASE=POINT", help="A real indifference point to correct."),
    ] = None,
    replicates: Annotated[
        int, Option(help="Simulated birds for each answer, and for each bird's design.")
    ] = 100,
    seed: options.Seed = None,
    engine: options.Engine = "auto",
    out: Annotated[Path | None, Option(help="A folder for the tables, as CSV files.")] = None,
) -> None:
    """Ask whether a design can measure what it is for. Options that take lists can be repeated."""
    from chamber.fitting.models import models_of
    from chamber.fitting.recovery.power import GROUP_SIZES, check_power
    from chamber.fitting.recovery.recover import recover
    from chamber.io.write import new_files
    from chamber.io.write_tables import write_csv

    if not effect and (birds or sessions or variation is not None):
        raise InputError("--birds, --sessions and --variation are for power: give an --effect")
    if effect and variation is None:
        raise InputError(
            "power depends on how much birds differ: give --variation, the standard deviation of "
            "the setting's natural log (0.3 is about 30%; 0 makes the birds alike)"
        )
    design = options.load(protocol, agent, changes)
    difference = options.assignments(effect, "--effect")
    points = options.assignments(observed, "--observed")
    sizes, lengths = birds or GROUP_SIZES, sessions or (None,)
    # A slip in a later question should not wait for the answer to the first.
    if variation is not None:
        check_power(replicates, difference, sizes, variation)
        design.changed(difference).agents()
    if rivals:
        models_of(rivals, {})
    tables = {}

    def show(name: str, title: str, table: pd.DataFrame) -> None:
        tables[f"{name}.csv"] = table
        print_frame(table, title)

    with tried(out, "estimates.csv", "accuracy.csv") if out else nullcontext():
        found = recover(
            design,
            measure=measure,
            known=known or (),
            last=last,
            replicates=replicates,
            seed=seed,
            engine=engine,
        )
        tables["estimates.csv"] = found.estimates
        each = f" for each of {len(design.birds):,} [birds]" if len(design.birds) > 1 else ""
        title = f"Accuracy over {replicates:,} simulated birds{each}, seed {found.seed}"
        show("accuracy", title, found.accuracy)
        if found.notes:
            print(*found.notes, "", sep="\n")
        if rivals:
            title = "The share of each true agent's birds that each fits best"
            show("confusion", title, found.confusion(rivals))
        if variation is not None:
            power = found.power(difference, variation=variation, birds=sizes, sessions=lengths)
            show("power", "Power of Welch's t test at 5%, with so many birds a group", power)
        if correct:
            show("corrections", "The indifference point under each correction", found.corrections())
        if points:
            title = "The points, corrected; 95% intervals if the bird's other settings are right"
            show("corrected", title, found.corrected(points))
        if out:
            with new_files(*(out / name for name in tables)) as parts:
                for table, part in zip(tables.values(), parts, strict=True):
                    write_csv(table, part)
            print(f"Tables in {out}")
