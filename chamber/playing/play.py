"""`chamber.play`."""

from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path

from chamber.config.errors import InputError, near_miss
from chamber.io.read import read
from chamber.io.run import Run
from chamber.io.write import log_name, refuse_existing
from chamber.playing.page import name_of, replay_page, save_replay
from chamber.playing.server import Server
from chamber.playing.session import LiveSession, Person
from chamber.protocols.layers import built_in_protocols
from chamber.protocols.protocol import ProtocolLike, is_program, protocol as load_protocol
from chamber.simulation.birds import Runner
from chamber.simulation.study import AgentLike, flock, plan_of
from chamber.simulation.yoking import yoke


def play(
    source: ProtocolLike | Run,
    agent: AgentLike | None = None,
    *,
    rig: str | Path | None = None,
    seed: int | None = None,
    subject: str | None = None,
    session: int | None = None,
    out: str | Path | None = None,
    browser: bool = True,
) -> Run | None:
    """Open the front panel, print its address, and return when its tab is closed or on Ctrl-C.

    A protocol or a Med-PC program is played by hand for one session, or by the `agent` until you
    take over. That session is returned, if it began, and its log is written to the folder `out`.

    A log or a `Run` is replayed: its first session, or the `subject` and `session` given. With
    `out`, the replay is saved as that HTML file instead.
    """
    if isinstance(source, Run) or is_log(source):
        if agent is not None or seed is not None:
            raise InputError("an agent or a seed goes with a protocol; a log is replayed as it is")
        run = source if isinstance(source, Run) else read(str(source), rig)
        _replay(run, _row_of(run, subject, session), out, browser)
        return None
    if session is not None:
        raise InputError("a session's number goes with a log; a protocol is played from its start")
    if out is not None and _is_page(out):
        raise InputError(f"{out}: a replay is made from a log; a protocol's `out` is a folder")
    protocol = load_protocol(source, rig=rig)
    name = subject or ("hand" if agent is None and not (protocol.birds or protocol.bird) else None)
    plan = plan_of(protocol, seed, sessions=1, birds=name).for_bird(1)
    live = LiveSession(plan, Person() if agent is None else flock(plan.protocol, agent, None)[0])
    yoke(live, Runner({}, None))
    if out is not None:
        refuse_existing(Path(out).glob(f"{log_name(live.about['subject'], 1)}.*"))
    return _play(live, out, browser)


def is_log(source: object) -> bool:
    """Whether `source` names data, and not a protocol or a program."""
    if not isinstance(source, str | PathLike) or str(source).lower() in built_in_protocols():
        return False
    path = Path(source)
    if is_program(path) or path.suffix.lower() == ".toml" or Path(f"{path}.toml").is_file():
        return False
    return path.exists() or bool(path.suffix) or len(path.parts) > 1


def _is_page(out: str | Path) -> bool:
    return Path(out).suffix.lower() in (".html", ".htm")


def _row_of(run: Run, subject: str | None, session: int | None) -> int:
    """Return the place in the run of the first session that fits."""
    found = dict(enumerate(run.headers))
    for field, wanted in ("subject", subject), ("session", session):
        known = {row: str(header.get(field)) for row, header in found.items()}
        if wanted is not None:
            found = {row: found[row] for row in found if known[row] == str(wanted)}
        if not found:
            hint = near_miss(str(wanted), dict.fromkeys(known.values()))
            raise InputError(f"the logs have no {field} '{wanted}'; {hint}")
    if len(found) > 1:
        first = name_of(found[min(found)])
        print(f"This is {first}, the first of {len(found):,}. --subject and --session choose one.")
    return min(found)


def _replay(run: Run, row: int, out: str | Path | None, browser: bool) -> None:
    if out is None:
        return Server(replay_page(run, row)).run(browser)
    file = Path(out) if _is_page(out) else Path(out, "replay.html")
    save_replay(run, file, row)
    print(f"Replay: {file}")


def _play(live: LiveSession, out: str | Path | None, browser: bool) -> Run | None:
    """Run the session on a thread of its own, so that Ctrl-C cannot break into its log."""
    with ThreadPoolExecutor(1) as pool:
        session = pool.submit(live.run, out)
        try:
            live.server.run(browser, session)
        finally:
            live.server.orders.put({"do": "stop"})  # in case the server could not start
    return session.result()
