"""`chamber run`."""

from contextlib import closing
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from chamber.cli import options
from chamber.cli.output import output_folder
from chamber.core.events import DETAILS
from chamber.io.text_table import SHOWN, TextTable

if TYPE_CHECKING:
    from chamber.simulation.batch import Batch


def command(
    protocol: options.ProtocolName,
    rig: options.ProgramRig = None,
    agent: options.AgentName = None,
    changes: options.Changes = None,
    phase: Annotated[str | None, Option(help="Run only this phase, with a new bird.")] = None,
    birds: Annotated[
        str | None,
        Option(metavar="N|NAME,NAME", help="Default: 1, or as many as have settings."),
    ] = None,
    sessions: options.Sessions = None,
    seed: options.Seed = None,
    engine: options.Engine = "auto",
    hidden: Annotated[
        bool, Option("--hidden", help="Log the bird's state at each choice.")
    ] = False,
    out: Annotated[Path | None, Option(help="Default: a new folder in logs/.")] = None,
) -> None:
    """Run simulated pigeons through a protocol, and write a log for each session."""
    from chamber.protocols.agents import describe
    from chamber.simulation.study import flock, plan_of, run_study

    loaded = options.load(protocol, agent, changes, rig)
    wanted = _number_or_names(birds) if birds else None
    plan = plan_of(
        loaded.only(phase) if phase else loaded, seed, sessions, "events", hidden, wanted
    )
    agents = flock(plan.protocol, None, plan.names or wanted)
    title = plan.protocol.title or plan.protocol.name
    rows: list[list[Any]] = []
    count = 0
    with output_folder(out, f"logs/{plan.protocol.name}") as folder:
        try:
            with closing(run_study(plan, agents, engine, folder)) as batches:
                for batch in batches:
                    rows = sorted(rows + _rows(batch), key=lambda row: (row[0], row[2]))[:SHOWN]
                    count += len(batch.sessions)
        except BaseException as error:
            if count or (isinstance(error, KeyboardInterrupt) and any(folder.iterdir())):
                print(f"Stopped early. The finished sessions are in {folder} (seed {plan.seed}).")
            raise
    kinds = " and ".join(describe(each)["name"] for each in {type(a): a for a in agents}.values())
    print(f"{title}: {len(agents)} bird(s), agent {kinds}, seed {plan.seed}\n")
    names = ["subject", "session", "phase", "minutes", "trials", "rewards", "food", "end_reason"]
    names += [f"mean_{name}" for name in plan.protocol.variables]
    columns = zip(names, *(row[1:] for row in rows), strict=True)
    filled = (column for column in columns if not all(cell != cell for cell in column[1:]))  # NaN
    heads, *cells = zip(*filled, strict=True)
    print(TextTable.of(heads, cells, count))
    print(f"\n{count:,} session log(s) in {folder}")


def _number_or_names(birds: str) -> Any:
    number = options.value_of(birds)
    return number if isinstance(number, int | float) else birds.removesuffix(",").split(",")


def _rows(batch: Batch) -> list[list[Any]]:
    variables = batch.about["variables"]
    worded = {detail.partition("=")[0] for detail in batch.noted.values()}
    return [
        [
            batch.bird,
            batch.about["subject"],
            session,
            batch.phase.name,
            round(duration / 60, 1),
            int(trials),
            int(rewards),
            food,
            DETAILS[int(reason)],
            *(
                nan if name in worded else mean
                for name, mean in zip(variables, means, strict=False)
            ),
        ]
        for session, (duration, trials, rewards, food, reason, _, *means) in enumerate(
            batch.sessions[:SHOWN].tolist(), batch.first
        )
    ]
