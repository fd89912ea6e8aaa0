"""`chamber sweep`."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from chamber.cli import options
from chamber.cli.output import output_folder, print_frame
from chamber.config.errors import InputError


def command(
    protocol: options.ProtocolName,
    vary: Annotated[
        list[str],
        Option(metavar="NAME=A,B,...", help="Values to cross: window=16,32 or agent.w=0.03,0.06."),
    ],
    agent: options.AgentName = None,
    rig: options.ProgramRig = None,
    changes: options.Changes = None,
    replicates: Annotated[int, Option(help="Birds in each cell.")] = 10,
    sessions: options.Sessions = None,
    seed: options.Seed = None,
    engine: options.Engine = "auto",
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask cluster's.")] = None,
    out: Annotated[
        Path | None, Option(help="Default: a new folder in logs/. Name it again to resume.")
    ] = None,
) -> None:
    """Cross settings with replicate birds, and write one table of all their sessions."""
    from chamber.analysis.steady import numbered_phases
    from chamber.simulation.sweeps.sweep import RESULT, sweep

    study = options.load(protocol, agent, changes, rig)
    values = {name: _values(given) for name, given in options.assignments(vary, "--vary").items()}
    options.warn_if_flattened(study, values)
    with output_folder(out, f"logs/{study.name}_sweep") as folder, _cluster(scheduler) as executor:
        try:
            table = sweep(
                study,
                values,
                replicates=replicates,
                sessions=sessions,
                seed=seed,
                engine=engine,
                executor=executor,
                out=folder,
            )
        except KeyboardInterrupt:
            print(f"Stopped early. To go on, give the same command with --out {folder}")
            raise
    cell = [*table.columns[: len(values)], *["bird"] * bool(study.birds), "phase"]
    birds = table.groupby([*cell[:-1], "replicate"], dropna=False).ngroup()
    table = numbered_phases(table.assign(subject=birds))
    numbers = ["duration", "trials", "pecks", "rewards", *table.filter(regex="^mean_")]
    means = table.groupby(cell, sort=False, observed=True)[numbers].mean().reset_index()
    whose = "replicate(s) of each bird" if study.birds else "bird(s)"
    print_frame(means, f"Means over the sessions of {replicates} {whose} in each cell:")
    print(f"{len(table):,} session(s) in {folder / RESULT}")


def _values(given: Any) -> list[Any]:
    if isinstance(given, str):
        return [options.value_of(part.strip()) for part in given.split(",")]
    return given if isinstance(given, list) else [given]


@contextmanager
def _cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: in the checkout, pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: cannot connect: {error}") from None
    with client:
        yield client.get_executor(pure=False)
