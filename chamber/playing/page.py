"""The front panel as one HTML page, for a live session or a log."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isnan
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2

from chamber.config.errors import InputError
from chamber.controllers.med_pc import MedPc
from chamber.core.events import EVENTS
from chamber.core.ports import BOTH_SIDES, TOP, UNLIT, bits_of
from chamber.io.columns import EventColumns, split
from chamber.io.defaults import key_roles
from chamber.io.header import Header, program_of
from chamber.io.run import Run
from chamber.io.tables import event_columns
from chamber.io.write import new_files
from chamber.simulation.subject import Subject

MOST_EVENTS = 1_000_000


@dataclass
class _Box:
    """What the page's script is told of the box, by the ports' names."""

    ports: list[str]
    """The first three are the top, left and right keys."""
    keys: list[str]
    spare: Sequence[str] = ()
    """Those that are drawn only once they are used."""
    levers: Sequence[str] = ()
    always: Sequence[str] = ()
    """The keys that are available though the log never says so."""
    unrecorded: Sequence[str] = ()
    log: list[Any] | None = None
    """The events of a replay."""


def rows(events: EventColumns) -> list[Any]:
    """Return events as the page takes them: time, event, key, detail and value."""
    ports, details = [*events.ports, ""], [*events.details, ""]
    columns = events.time, events.event, events.key, events.detail, events.value
    return [
        (float(time), EVENTS[event], ports[key], details[detail], None if isnan(value) else value)
        for time, event, key, detail, value in zip(*(c.tolist() for c in columns), strict=True)
    ]


def live_page(subject: Subject) -> str:
    """Return the page for a subject's next session."""
    protocol, procedure, roles = subject.plan.protocol, subject.procedure, subject.phase.roles
    ports, keys = protocol.chamber.ports, list(protocol.chamber.named_keys)
    usual = ports[:3]
    box = _Box(ports, keys)
    if isinstance(procedure, MedPc):
        outputs = procedure.wired_outputs.values()
        box.keys = [key for key in keys if key in procedure.inputs.values()]
        box.levers = [each.name for each in outputs if each.colour == UNLIT]
        box.spare = [port for port in usual if port not in box.keys]
    elif set(usual).isdisjoint(roles.options):
        box.spare = usual
    phase = subject.phase.name if len(protocol.phases) > 1 else None
    about = subject.about["subject"], phase, f"seed {subject.plan.seed}"
    return _page(protocol.title or protocol.name, about, box)


def replay_page(run: Run, row: int = 0) -> str:
    """Return the page for the session that is in this `row` of `run.sessions`."""
    header, all_events = run.headers[row], event_columns(run.events)
    if header["events"] > MOST_EVENTS:
        raise InputError(f"{name_of(header)} is over the limit of {MOST_EVENTS:,} events to replay")
    roles, ports = key_roles(run.headers, all_events), all_events.ports
    events = rows(split(run.headers, all_events)[row])
    used = {key for _, _, key, _, _ in events} | set(header.get("keys", []))
    chamber_keys = TOP | BOTH_SIDES if "protocol" in header else 0

    def named(bits: int) -> list[str]:
        return [port for port in ports if bits & bits_of([port], ports)]

    box = _Box(
        ports,
        keys=[key for key in named(roles.keys | chamber_keys) if key in used],
        spare=[port for port in ports if port not in used],
        levers=sorted({key for _, _, key, detail, _ in events if detail == "unlit"}),
        always=named(roles.always_available[row]),
        unrecorded=header.get("unrecorded", []),
        log=events,
    )
    title = (header.get("protocol") or {}).get("title") or program_of(header) or "Replay"
    origin = "simulated" if header["synthetic"] else header.get("source")
    origin = "played by hand" if header.get("played_by_hand") else origin
    return _page(title, [name_of(header), header.get("phase"), origin], box)


def save_replay(run: Run, file: Path, row: int = 0) -> None:
    """Write a session's replay as one HTML file."""
    html = replay_page(run, row).encode(errors="replace")
    with new_files(file) as (part,):
        part.write_bytes(html)


def link_to(file: Path, seconds: float, note: str = "") -> str:
    """Return the link, from a page beside it, that opens a saved replay at a moment."""
    return f"{quote(file.name)}#{urlencode({'t': seconds, 'note': note})}"


def name_of(header: Header) -> str:
    return f"{header['subject']}, session {header['session']}"


def _page(title: str, about: Iterable[str | None], box: _Box) -> str:
    top, left, right, *others = box.ports
    box.ports = sorted((left, top, right, *others), key=box.spare.__contains__)
    box.keys = [port for port in box.ports if port in box.keys]
    jinja = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "web"), autoescape=True)
    return jinja.get_template("panel.html").render(
        title=title, about=" · ".join(filter(None, about)), box=vars(box)
    )
