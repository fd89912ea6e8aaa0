"""`chamber.sweep`."""

import json
import secrets
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from pandas.api.types import union_categoricals

from chamber.config.errors import InputError
from chamber.config.progress import progress
from chamber.engines.compiled.fingerprint import digest
from chamber.io.write import new_files, refuse_existing, write_json
from chamber.io.write_tables import write_csv
from chamber.protocols.agents import describe
from chamber.protocols.protocol import ProtocolLike, protocol as load_protocol
from chamber.simulation.engine import sessions_shape
from chamber.simulation.engine_choice import Work, expected_pecks, shape_for
from chamber.simulation.problems import Problems
from chamber.simulation.study import MOST_BIRDS, AgentLike, plan_of, whole_number
from chamber.simulation.sweeps.cells import Cell, Vary, cells_of
from chamber.simulation.sweeps.journal import another_sweep, journal_in, seed_in
from chamber.simulation.sweeps.task import (
    BIRD_SECONDS,
    MEASURE_SECONDS,
    Bird,
    Measure,
    Task,
    tasks_of,
)
from chamber.simulation.workers import Place, can_be_sent, cores, finished
from chamber.version import __version__

RESULT, NOTES = "sweep.csv", "sweep.json"
WORTH_PROCESSES = 5.0
"""Seconds of plain Python, which threads cannot share, that repay starting processes."""


def sweep(
    protocol: ProtocolLike,
    vary: Vary,
    *,
    agent: AgentLike | None = None,
    replicates: int = 1,
    sessions: int | None = None,
    seed: int | None = None,
    engine: str = "auto",
    record: str = "sessions",
    measure: Measure | None = None,
    executor: Executor | None = None,
    out: str | Path | None = None,
) -> pd.DataFrame:
    """Run `replicates` birds in each cell, and return one table of them all.

    `vary` is settings to cross, as `{"window": [16, 32], "agent.w": [0.03, 0.06]}`, or a list of
    cells. The rows are those of the table that `record` names, or else what `measure` makes of each
    bird's run. They are led by the cell's settings, its `seed`, and the bird's `replicate`.
    `out` is a folder for the result. The same call goes on from there after an interruption.
    """
    folder = None if out is None else Path(out)
    seed = seed_in(folder) if seed is None else seed
    plan = plan_of(load_protocol(protocol), seed, sessions, record)
    cells = cells_of(plan, vary, agent)
    whole_number("replicates", replicates, 1, 10 * MOST_BIRDS // len(cells))
    for size in {len(cell.agents) for cell in cells} - {1, replicates}:
        raise InputError(f"there are settings for {size} birds, so give {size} replicates")
    if folder and seed_in(folder) is None:
        refuse_existing([folder / RESULT, folder / NOTES])
    tasks = list(tasks_of(_birds(cells, replicates, engine), measure, secrets.token_hex()))
    with journal_in(folder) as journal:
        done = journal.resume(plan.seed, _digest(tasks, cells) if folder else "")
        left = [task for number, task in enumerate(tasks) if number not in done]
        numbers = {id(task): number for number, task in enumerate(tasks)}
        with progress("Birds", len(cells) * replicates) as advance:
            advance(sum(len(tasks[number].birds) for number in done))
            with closing(finished(left, executor or _place(left))) as results:
                for task, rows in results:
                    journal.keep(numbers[id(task)], rows)
                    done[numbers[id(task)]] = rows
                    advance(len(task.birds))
        parts, problems = [done[number] for number in range(len(tasks))], Problems()
        for part in parts:
            problems.add(Problems(**part.attrs.pop("problems")))
        table = _tidy(cells, parts)
        if folder and journal.is_from_another_release and _differs(table, folder / RESULT):
            journal.forget()
            raise another_sweep(folder)
    if folder and not (folder / RESULT).exists():
        with new_files(folder / NOTES, folder / RESULT) as (notes, result):
            first = {"agent": describe(cells[0].agents[0]), "protocol": plan.protocol.resolved}
            write_json(
                notes, {"synthetic": True, "version": __version__, "seed": plan.seed, **first}
            )
            write_csv(table, result)
    problems.warn(stacklevel=2)
    return table


def _differs(table: pd.DataFrame, stored: Path) -> bool:
    """Whether a result is stored that is not this table, but for any new columns."""
    if not stored.exists():
        return False
    with TemporaryDirectory() as scratch:
        write_csv(table, Path(scratch, RESULT))
        new, old = (pd.read_csv(file, dtype=str) for file in (Path(scratch, RESULT), stored))
    return not old.equals(new.reindex(columns=old.columns))


def _birds(cells: list[Cell], replicates: int, engine: str) -> list[Bird]:
    pecks = replicates * sum(expected_pecks(cell.plan) for cell in cells)
    kinds = {cell.classes: cell for cell in cells}
    shapes = {
        kind: shape_for(Work(c.plan, c.agents[0], pecks), engine) for kind, c in kinds.items()
    }
    return [
        Bird(index, cell, replicate, shapes[cell.classes] is not None)
        for index, cell in enumerate(cells)
        for replicate in range(1, replicates + 1)
    ]


def _digest(tasks: list[Task], cells: list[Cell]) -> str:
    """Hash all that decides the tasks and their results."""
    kinds = {cell.classes: cell for cell in cells}
    code = [sessions_shape(*kind).name for kind in kinds]
    for cell in kinds.values():
        for part in cell.agents[0], cell.plan.protocol.phases[0].settings:
            start = [getattr(part, name) for name in part.state_names()]
            setup = getattr(type(part), "__post_init__", None)
            code.append(
                digest(setup, json.dumps(start, default=lambda value: type(value).__name__))
            )
    settings = [
        (c.plan.seed, c.plan.sessions, c.plan.record, c.plan.protocol.resolved, bird.as_table())
        for c in cells
        for bird in c.agents
    ]
    sizes = [len(task.birds) for task in tasks]
    return digest(json.dumps([__version__, code, settings, sizes]), tasks[0].measure)


def _place(tasks: list[Task]) -> Place:
    """Choose where these tasks will finish soonest."""
    overhead = MEASURE_SECONDS if tasks and tasks[0].measure else BIRD_SECONDS
    birds = [bird for task in tasks for bird in task.birds]
    python = sum(overhead + (0 if bird.compiled else bird.seconds()) for bird in birds)
    if cores() > 1 and python > WORTH_PROCESSES and can_be_sent(tasks[0]):
        return "processes"
    return "threads" if any(bird.compiled for bird in birds) else "here"


def _tidy(cells: list[Cell], parts: list[pd.DataFrame]) -> pd.DataFrame:
    rows = pd.concat(parts, ignore_index=True)
    for name in parts[0].select_dtypes("category"):  # the parts' categories may differ
        rows[name] = union_categoricals([part[name] for part in parts])
    labels = pd.DataFrame([cell.labels | {"seed": cell.plan.seed} for cell in cells])
    for name in labels.select_dtypes(include=object, exclude="str"):  # such as 2 and "500 ms"
        labels[name] = labels[name].astype("str")
    labels = labels.rename(columns={name: f"settings.{name}" for name in labels if name in rows})
    return pd.concat([labels.iloc[rows.pop("cell")].reset_index(drop=True), rows], axis=1)
