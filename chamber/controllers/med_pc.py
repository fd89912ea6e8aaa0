"""The procedure that runs a Med-PC program."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Annotated, Self

from numpy.random import Generator
from pydantic import Field, model_validator

from chamber.config.settings import derived
from chamber.controllers.controller import Controller
from chamber.controllers.medstate.language.parse import parse
from chamber.controllers.medstate.language.tree import Program
from chamber.controllers.medstate.machine.machine import Machine
from chamber.controllers.medstate.machine.memory import Memory
from chamber.controllers.medstate.machine.trace import Trace
from chamber.controllers.medstate.rig_fit import check_fit
from chamber.controllers.medstate.session.console import Console
from chamber.controllers.medstate.session.operator import get_ready
from chamber.controllers.medstate.session.record import record
from chamber.controllers.medstate.session.session import ProgramSession, words
from chamber.core.box.chamber import Chamber
from chamber.core.box.panel import Record
from chamber.core.clock import Clock
from chamber.core.roles import Roles
from chamber.io.rig.wiring import Wiring


class MedPc(Controller, Wiring):
    """A Med-PC program. Give its .MPC file in place of a protocol, with a rig file."""

    file: Annotated[str, Field(description="The program's file name")]
    text: Annotated[str, Field(description="The program")]

    declared: Annotated[Roles, Field(description="The rig file's [roles]")] = Roles()
    traced: Annotated[bool, Field(description="Whether to keep each write, for check")] = False

    subject: str = derived()
    day: datetime = derived()
    with_files: bool = derived()
    records: list[Record] = derived()
    playing: ProgramSession | None = derived()
    attendant: Callable[[Console], None] | None = derived()
    """For a session played by hand: it is given the console just before START."""

    @model_validator(mode="after")
    def _rig_fits(self) -> Self:
        if self.operator.stop is not None:
            raise ValueError("operator.stop is for the rig file; here, set end.time in its place")
        check_fit(self.parsed, self)
        return self

    def __post_init__(self) -> None:
        self.book("", datetime.min, with_files=False)

    @property
    def variables(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self.program.variables)

    def roles(self) -> Roles:
        return self.declared

    @property
    def parsed(self) -> Program:
        return parse(self.text, self.file)

    def alias_values(self) -> dict[str, float]:
        """Return the value of each VAR_ALIAS just before START, once the operator has set it."""
        machine = Machine(self._memory())
        get_ready(machine, self.operator, Clock(self.program.resolution))
        aliases, now = self.parsed.aliases.items(), machine.memory.now
        return {name: machine.source.function(each)(now) for name, each in aliases}

    def _memory(self, rng: Generator | None = None, loaded: datetime = datetime.min) -> Memory:
        running = self.program
        return Memory(self.parsed, running.resolution, rng, running.box, loaded, running.active_low)

    def words(self) -> list[str]:
        return words(self.parsed, self)

    def in_plain_words(self) -> list[str]:
        sets, operator = self.parsed.state_sets, self.operator
        changed = [f"{name} = {number:g}" for name, number in operator.set.items()]
        tables = {
            "Inputs": [f"{number} {name}" for number, name in self.inputs.items()],
            "Outputs": [f"{number} {name}" for number, name in self.outputs.items()],
            "The operator sets": changed,
        }
        trial = self.program.trial.replace("reward", "START, and after each reward")
        return [
            f"A Med-PC program of {len(sets)} state set(s). A trial starts at {trial}.",
            *(f"{title}: {'; '.join(items)}." for title, items in tables.items() if items),
        ]

    def book(self, subject: str, start: datetime, with_files: bool) -> None:
        self.subject, self.day, self.with_files = subject, start, with_files
        self.records, self.playing, self.attendant = [], None, None

    def start_session(self, box: Chamber) -> None:
        self._put_away()
        memory = self._memory(box.rng, self.day + timedelta(days=len(self.records)))
        memory.display = {} if self.attendant else None
        memory.trace = Trace() if self.traced else None
        self.playing = ProgramSession(memory, self, box)
        if self.attendant:
            self.attendant(self.playing.console())
        self.trial(box)  # whatever comes before the first trial

    def trial(self, box: Chamber) -> None:
        assert self.playing
        self.playing.run_to_next_trial()

    def _session_over(self) -> None:
        if self.playing:
            self.playing.end()

    def take_records(self) -> list[Record]:
        self._put_away()
        records, self.records = self.records, []
        return records

    def _put_away(self) -> None:
        if self.playing:
            machine = self.playing.machine
            self.records.append(record(machine, self.file, self.subject, self.with_files))
            self.playing = None
