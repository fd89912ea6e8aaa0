"""`chamber reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from chamber.cli.output import output_folder
from chamber.config.errors import InputError, near_miss


def command(
    only: Annotated[
        list[str] | None,
        Argument(help="A paper or one result: horner-staddon, steele-feldman-figure-3."),
    ] = None,
    full: Annotated[bool, Option("--full", help="Use the papers' own sizes.")] = False,
    seed: Annotated[int, Option(min=0)] = 1,
    out: Annotated[Path | None, Option(help="Default: a new folder in logs/.")] = None,
) -> None:
    """Draw the figures and tables of both source papers, each beside its numbers as CSV."""
    from chamber.papers import horner_staddon, steele_feldman
    from chamber.papers.result import FULL, USUAL

    papers = {"horner-staddon": horner_staddon.RESULTS, "steele-feldman": steele_feldman.RESULTS}
    known = {
        f"{paper}-{result.__name__.replace('_', '-')}": (paper, result)
        for paper, results in papers.items()
        for result in results
    }
    for name in set(only or ()) - {*papers, *known}:
        raise InputError(f"unknown result '{name}'; {near_miss(name, [*papers, *known])}")
    wanted = [name for name, (paper, _) in known.items() if not only or {name, paper} & set(only)]
    tables = [f"{name}.csv" for name in wanted]
    with output_folder(out, "logs/papers", *tables) as folder:
        for number, name in enumerate(wanted, 1):
            _, result = known[name]
            result(FULL if full else USUAL, seed).save(folder / name)
            print(f"{number:2}/{len(wanted)} {name}", flush=True)
    print(f"\nFigures and numbers are in {folder}")
