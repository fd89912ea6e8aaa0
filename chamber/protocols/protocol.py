"""A protocol, read and checked."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

from chamber.config import plugins
from chamber.config.errors import InputError, PluginError, near_miss
from chamber.config.settings import Settings, knowing, same
from chamber.config.toml import read_toml
from chamber.config.validation import Place, validated
from chamber.core.bird.agent import Agent
from chamber.core.box.setup import ChamberSetup, EndRules
from chamber.core.ports import COLOURED_PORTS
from chamber.core.procedure import Procedure
from chamber.core.roles import PREFERENCE, RATE, Roles
from chamber.core.stability import Until
from chamber.procedures.load import procedure_class, variables_of
from chamber.protocols import layers
from chamber.protocols.agents import birds_of, kind_of
from chamber.protocols.file import PhaseTable, ProtocolFile, Table
from chamber.protocols.layers import OVERRIDES, Layer, merged

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Phase:
    name: str
    settings: Procedure
    """The procedure as it starts. Each bird runs a copy."""
    end: EndRules
    until: Until
    reset: list[str]
    roles: Roles
    extinction: bool

    def as_table(self) -> Table:
        return {
            "name": self.name,
            "settings": self.settings.as_table(),
            "end": {rule: limit for rule, limit in self.end.as_table().items() if limit},
            "until": (
                {key: value for key, value in self.until.as_table().items() if value is not None}
                if self.until.stability
                else {"sessions": self.until.sessions}
            ),
            "reset": self.reset,
            **({"extinction": True} if self.extinction else {}),
        }


class Protocol:
    """A procedure, its chamber, and at least one phase. `chamber.protocol` makes one."""

    def __init__(self, name: str, stack: list[Layer]) -> None:
        self.name, self.layers = name, stack
        self.file = validated(ProtocolFile, layers.flattened(stack), self.locate)
        self.chamber: ChamberSetup = self.file.chamber
        procedure = self._procedure()
        if procedure.compiled and len(self.chamber.ports) > COLOURED_PORTS:
            cause = "a procedure that can be compiled has at most 10 more keys and lights"
            raise InputError(f"{self.locate(('chamber',))}: {cause}")
        tables = self.file.phases or [PhaseTable()]
        with knowing(self.chamber.named_keys):
            self.phases = [self._phase(procedure, each, index) for index, each in enumerate(tables)]
        self.variables = list(dict.fromkeys(n for p in self.phases for n in p.settings.variables))
        self._refuse_overridden()
        names = [phase.name for phase in self.phases]
        for index, name in enumerate(names):
            if name in names[:index]:
                place = self.locate(("phases", index, "name"))
                raise InputError(f"{place}: an earlier phase is also named '{name}'")
        for index in range(1, len(tables)):
            self._refuse_idle_start(index)

    def __repr__(self) -> str:
        return f"<Protocol {self.name}>"

    def changed(self, changes: Mapping[str, Any]) -> "Protocol":
        """A copy with `changes` such as `{"window": 16, "end.rewards": 5}`, in every phase."""
        return Protocol(self.name, [*self.layers, Layer(OVERRIDES, layers.override(changes))])

    def only(self, phase: str) -> "Protocol":
        """A copy with just the named phase, which starts afresh."""
        names = [each.name for each in self.phases]
        if phase not in names:
            raise InputError(f"{self.name}: has no phase '{phase}'; {near_miss(phase, names)}")
        table = (self.file.phases or [PhaseTable()])[names.index(phase)]
        return self.changed({"phases": [table.as_table() | {"name": phase}]})

    def agents(self) -> list[Agent]:
        """The protocol's own pigeon, or one for each value of its settings that are lists."""
        with knowing(self.chamber.named_keys):
            return birds_of(*self._agent_kind(), lambda place: self.locate(("agent", *place)))

    def changed_agents(self, bird: Agent) -> list[Agent]:
        """A pigeon from elsewhere, with the agent's settings that were given as changes."""
        changes, own = layers.agent_changes(self.layers), bird.as_table()
        if not changes:
            return [bird.fresh()]
        birds = birds_of(type(bird), own | changes, lambda place: self.locate(("agent", *place)))
        defaults = {field.name: field.default for field in fields(bird)}
        for name in changes:
            if getattr(bird, name) not in (defaults[name], *(getattr(b, name) for b in birds)):
                place = self.locate(("agent", name))
                raise InputError(f"{place}: the bird given has its own, {own[name]}; give just one")
        return birds

    def for_any_agent(self) -> "Protocol":
        """A copy without the changes to its agent, for birds whose settings are already final."""
        stack = [
            replace(layer, table={k: v for k, v in layer.table.items() if k != "agent"})
            if layer.origin == OVERRIDES
            else layer
            for layer in self.layers
        ]
        return Protocol(self.name, stack)

    @cached_property
    def overrides(self) -> Table:
        """All that was given as changes, and not in a file."""
        return layers.flattened([each for each in self.layers if each.origin == OVERRIDES])

    @property
    def title(self) -> str:
        """The file's title, and then any settings that were changed, which it may contradict."""
        changes = [
            f"other {name}" if isinstance(value, list) else f"{name} = {value}"
            for name, value in layers.leaves(self.overrides.get("settings", {}))
        ]
        title = self.file.title
        return f"{title}, but with {', '.join(changes)}" if title and changes else title

    @cached_property
    def resolved(self) -> Table:
        """Everything spelt out, defaults included. `chamber.protocol` takes it back."""
        procedure = self.file.procedure
        return {
            "title": self.title,
            "source": self.file.source,
            "assumed": self.file.assumed,
            "procedure": procedure
            if isinstance(procedure, str)
            else plugins.reference_to(procedure),
            "chamber": self.chamber.as_table(),
            "limits": self.file.limits.as_table(),
            "accept": self.file.accept,
            "phases": [phase.as_table() for phase in self.phases],
        }

    @property
    def names_an_agent(self) -> bool:
        return any("agent" in layer.table for layer in self.layers)

    def locate(self, *places: Place) -> str:
        return layers.locate(self.layers, *places)

    def _refuse_overridden(self) -> None:
        """Refuse a file's value if every phase that it inherits has one of its own."""
        files = [layer for layer in self.layers if layer.origin != OVERRIDES]
        if "phases" in self.overrides or not self.file.phases:
            return
        phases = [phase.as_table() for phase in self.file.phases]
        for phase in phases:
            if phase["until"]["sessions"] or phase["until"]["stability"]:
                phase["sessions"] = None
        for layer in takewhile(lambda each: "phases" not in each.table, reversed(files)):
            own = {k: v for k, v in layer.table.items() if k in ("settings", "end", "sessions")}
            for name, _ in layers.leaves(own):
                if all(layers.overlaps(layers.override({name: None}), each) for each in phases):
                    raise InputError(
                        f"{layer.origin}: {name}: would do nothing, as every phase that this file "
                        "inherits sets its own; give it [[phases]] of its own, or phases = []"
                    )

    def _refuse_idle_start(self, index: int) -> None:
        """Refuse a phase's own start for state that carries over, since it would do nothing."""
        phase, starts = self.phases[index], [self.phases[0].settings]
        with suppress(ValueError):  # the protocol's own settings need not be complete
            starts.append(type(phase.settings)(**self.file.settings))
        for name in set(phase.settings.state_names()) - set(phase.reset):
            if not any(same(getattr(phase.settings, name), getattr(s, name)) for s in starts):
                raise InputError(
                    f"{self.locate(('phases', index))}: gives `{name}` a new start, but it "
                    f'carries over from the phase before; add reset = ["{name}"]'
                )

    def flattened_by(self, changes: Mapping[str, Any]) -> list[str]:
        """Those of the `changes` that take the place of a phase's own value."""
        phases = [phase.as_table() for phase in self.file.phases]
        return [
            name
            for name in changes
            if any(layers.overlaps(layers.override({name: None}), phase) for phase in phases)
        ]

    def _agent_kind(self) -> tuple[type[Agent], Table]:
        settings = dict(self.file.agent)
        try:
            cls, saved = kind_of(str(settings.pop("name", "random")))
        except InputError as error:
            raise _at(self.locate(("agent", "name")), error) from error.__cause__
        return cls, saved | settings

    def _procedure(self) -> type[Procedure]:
        try:
            return procedure_class(self.file.procedure)
        except InputError as error:
            raise _at(self.locate(("procedure",)), error) from error.__cause__

    def _phase(self, procedure: type[Procedure], table: PhaseTable, index: int) -> Phase:
        overrides = self.overrides

        def part(cls: type[S], name: str) -> S:
            values = merged(getattr(self.file, name), getattr(table, name))
            for stray in values.keys() & {*ProtocolFile.setting_names()} - {*cls.setting_names()}:
                place = self.locate(("phases", index, name, stray), (name, stray))
                raise InputError(f"{place}: belongs above the file's first [table]")
            return validated(
                cls,
                merged(values, overrides.get(name, {})),
                lambda place: self.locate(("phases", index, name, *place), (name, *place)),
            )

        for name in overrides.get("settings", {}).keys() - {*procedure.setting_names()}:
            if name in self._agent_kind()[0].setting_names():
                raise InputError(f"{OVERRIDES}: {name}: is the bird's setting; write agent.{name}")
        for name in set(table.reset) - set(procedure.state_names()):
            cause = f"'{name}' is not state; {near_miss(name, procedure.state_names())}"
            raise InputError(f"{self.locate(('phases', index, 'reset'))}: {cause}")
        settings, end = part(procedure, "settings"), part(EndRules, "end")
        try:
            variables, declared = variables_of(settings), settings.roles()
            declared.check_names(self.chamber.named_keys, variables)
        except Exception as error:
            blamed = plugins.blame(error)
            if not isinstance(blamed, InputError):
                raise
            raise _at(self.locate(("procedure",)), blamed) from error
        roles, until = declared.with_defaults(self.chamber.ports, variables), table.until
        if "sessions" in overrides or not (until.sessions or until.stability):
            until = Until(sessions=self.file.sessions)
        elif until.stability:
            until = until.fresh(variable=until.variable or next(iter(roles.behaviour), ""))
            self._check_followed(until.variable, variables, declared, index)
        name, extinction = (
            table.name or f"phase {index + 1}",
            table.extinction or self.file.extinction,
        )
        return Phase(name, settings, end, until, table.reset, roles, extinction)

    def _check_followed(
        self, name: str, variables: Sequence[str], roles: Roles, index: int
    ) -> None:
        """Check what a phase's stability rule follows."""
        place, known = self.locate(("phases", index, "until")), [*variables, RATE, PREFERENCE]
        if name and name not in known:
            raise InputError(f"{place}: needs one of the variables; {near_miss(name, known)}")
        if name in variables and roles.behaviour and name not in roles.behaviour:
            warnings.warn(
                f"{place}: `{name}` is set by the apparatus, and says nothing of the bird's "
                f"stability; follow {' or '.join(roles.behaviour)}",
                stacklevel=1,
            )


def _at(place: str, error: InputError) -> InputError:
    return error if isinstance(error, PluginError) else InputError(f"{place}: {error}")


ProtocolLike = Protocol | str | Path | Mapping[str, Any]


def is_program(source: object) -> bool:
    """Whether `source` names a Med-PC program."""
    return isinstance(source, str | Path) and Path(source).suffix.lower() == ".mpc"


def protocol(
    source: ProtocolLike,
    changes: Mapping[str, Any] = {},
    /,
    *,
    rig: str | Path | None = None,
    **settings: Any,
) -> Protocol:
    """A protocol: a built-in's name, a TOML file, or a dict with what such a file holds.

    A Med-PC program is one too, with the `rig` file that says what its ports are.

    `protocol(name, window=16)` and `protocol(name, {"end.rewards": 5})` change it.
    """
    if rig is not None and not is_program(source):
        raise InputError(f"{rig}: a rig file goes with a Med-PC program, whose name ends in .MPC")
    if isinstance(source, Protocol):
        return source.changed({**changes, **settings}) if changes or settings else source
    if isinstance(source, Mapping):
        name, stack = "protocol", layers.layers_of(dict(source), "protocol", Path())
    elif is_program(source):
        from chamber.protocols.program import program_layers

        name, stack = Path(source).stem, program_layers(Path(source), rig)
    elif not isinstance(source, str | PathLike):
        example = '{"procedure": MyProcedure, "end": {"trials": 50}}'
        raise InputError(f"a protocol is a name, a file or a dict such as {example}")
    else:
        file = layers.find(source)
        table = read_toml(file)
        name, stack = file.stem, layers.layers_of(table, str(file), file.parent, (file.resolve(),))
    return Protocol(name, [*stack, Layer(OVERRIDES, layers.override({**changes, **settings}))])


def settings_of(source: ProtocolLike, kind: type[S], phase: str | None) -> S:
    """The settings of the named phase, which must be those of a `kind` of procedure."""
    found = protocol(source)
    phases = {each.name: each.settings for each in found.phases}
    settings = found.phases[0].settings
    if not isinstance(settings, kind):
        raise InputError(f"{found.name}: runs {type(settings).__name__}, not {kind.__name__}")
    if phase is None and any(each.as_table() != settings.as_table() for each in phases.values()):
        raise InputError(f"{found.name}: name a phase; {near_miss('', phases)}")
    if phase is not None and phase not in phases:
        raise InputError(f"{found.name}: has no phase '{phase}'; {near_miss(phase, phases)}")
    return settings if phase is None else cast(S, phases[phase])
