"""A protocol, read and checked."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, cast

from chamber.config import plugins
from chamber.config.errors import FieldError, InputError, PluginError, near_miss
from chamber.config.settings import Settings, knowing
from chamber.config.toml import read_toml
from chamber.config.validation import Place, validated
from chamber.core.bird.agent import Agent
from chamber.core.box.setup import ChamberSetup, EndRules
from chamber.core.ports import COLOURED_PORTS
from chamber.core.procedure import Procedure
from chamber.core.roles import PREFERENCE, RATE, Roles
from chamber.core.stability import Until
from chamber.procedures.built_in.stages import Stages
from chamber.procedures.load import procedure_class, variables_of
from chamber.procedures.schedule import schedules_in
from chamber.protocols import layers, refusals
from chamber.protocols.agents import birds_of, kind_of
from chamber.protocols.file import DEFAULT_AGENT, PhaseTable, ProtocolFile, Table
from chamber.protocols.layers import OVERRIDES, Layer, merged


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
    """A procedure, its chamber, and at least one phase. `chamber.protocol` makes one.

    If it has `[birds]`, then `birds` holds each one's own protocol, whose `bird` is its name.
    The `phases` of the whole are then the first bird's.
    """

    phases: list[Phase]
    variables: list[str]

    def __init__(self, name: str, stack: list[Layer], bird: str = "") -> None:
        self.name, self.layers, self.bird = name, stack, bird
        table = layers.flattened(layers.with_bird(stack, bird) if bird else stack)
        self.file = validated(ProtocolFile, table, self.locate)
        self.chamber: ChamberSetup = self.file.chamber
        self.birds = {each: self.for_bird(each) for each in ([] if bird else self._running())}
        if self.birds:
            self._join_birds()
        else:
            self._build_phases()

    def _running(self) -> list[str]:
        """List the birds to simulate. With one phase picked out, only those that have it."""
        rows, picked = self.file.birds, "order" in self.overrides
        names = [
            name
            for name, row in rows.items()
            if not row.logs
            and not (picked and row.phases and self._tables.keys().isdisjoint(row.phases))
        ]
        if rows and not names:
            raise InputError(f"{self.locate(('birds',))}: has no bird to simulate")
        return names

    def _join_birds(self) -> None:
        birds = self.birds.values()
        partners = {each.bird: each.partners for each in birds}
        refusals.check_partners(partners, self.file.birds, self.locate)
        for each in birds:
            for partner in filter(None, map(self.birds.get, each.partners)):
                each._refuse_stability_with(partner)
        self.phases = next(iter(birds)).phases
        self.variables = list(dict.fromkeys(name for each in birds for name in each.variables))
        for each in birds:  # so that their tables have the same columns
            each.variables = self.variables

    def _refuse_stability_with(self, partner: Protocol) -> None:
        """Refuse a phase that this yoked bird shares with its partner, if stability ends it."""
        unfixed = {phase.name for phase in partner.phases if phase.until.stability}
        if shared := unfixed & {phase.name for phase in self.phases}:
            raise InputError(
                f"{self.locate(('birds', self.bird))}: is yoked to {partner.bird}, but a stability "
                f"rule would end the phase '{min(shared)}' on a different day for each; "
                "give that phase a number of sessions"
            )

    def _build_phases(self) -> None:
        procedure = self._procedure()
        if procedure.compiled and len(self.chamber.ports) > COLOURED_PORTS:
            cause = "a procedure that can be compiled has at most 10 more keys and lights"
            raise InputError(f"{self.locate(('chamber',))}: {cause}")
        tables, order = self._tables, self.file.order or list(self._tables)
        for name in (name for name in order if name not in tables):
            place = self.locate(("birds", self.bird, "phases"), ("order",))
            raise InputError(f"{place}: there is no phase '{name}'; {near_miss(name, tables)}")
        if self.file.phases and "phases" not in self.overrides:
            refusals.refuse_overridden(self.layers, self.file.phases)
        for name in order if self.bird else ():
            place = self.locate(("birds", self.bird))
            refusals.refuse_set_twice(self.file.birds[self.bird], tables[name], place)
        places = {name: index for index, name in enumerate(tables)}
        with knowing(self.chamber.named_keys):
            built = {n: self._phase(procedure, tables[n], places[n]) for n in dict.fromkeys(order)}
            self.phases = [built[name] for name in order]
            for phase in self.phases[1:]:
                first, place = self.phases[0].settings, self.locate(("phases", places[phase.name]))
                refusals.refuse_idle_start(phase.settings, phase.reset, first, self.file, place)
        self.variables = list(dict.fromkeys(n for p in self.phases for n in p.settings.variables))

    @cached_property
    def _tables(self) -> dict[str, PhaseTable]:
        """The file's phases, by name."""
        tables: dict[str, PhaseTable] = {}
        for index, table in enumerate(self.file.phases or [PhaseTable()]):
            if (name := table.name or f"phase {index + 1}") in tables:
                place = self.locate(("phases", index, "name"))
                raise InputError(f"{place}: an earlier phase is also named '{name}'")
            tables[name] = table if table.name else table.fresh(name=name)
        return tables

    def __repr__(self) -> str:
        return f"<Protocol {self.name}>"

    def changed(self, changes: Mapping[str, Any]) -> Protocol:
        """Make a copy with `changes` such as `{"window": 16, "end.rewards": 5}`, in every phase."""
        stack = [*self.layers, Layer(OVERRIDES, layers.override(changes))]
        return Protocol(self.name, stack, self.bird)

    def for_bird(self, name: str) -> Protocol:
        """Return the protocol as one of its `[birds]` meets it."""
        return Protocol(self.name, self.layers, name)

    @cached_property
    def partners(self) -> list[str]:
        """The birds that its schedules are yoked to."""
        yoked = (each.partner for phase in self.phases for each in schedules_in(phase.settings))
        return list(dict.fromkeys(filter(None, yoked)))

    def only(self, phase: str) -> Protocol:
        """Make a copy with just the named phase, which starts afresh."""
        tables = self._tables
        if phase not in tables:
            raise InputError(f"{self.name}: has no phase '{phase}'; {near_miss(phase, tables)}")
        picked = Layer(OVERRIDES, {"phases": [tables[phase].as_table()], "order": []})
        return Protocol(self.name, [*self.layers, picked], self.bird)

    def agents(self) -> list[Agent]:
        """Make the protocol's own pigeon, or one for each value of its settings that are lists."""
        with knowing(self.chamber.named_keys):
            return birds_of(*self._agent_kind(), lambda place: self.locate(("agent", *place)))

    def changed_agents(self, bird: Agent) -> list[Agent]:
        """Give a pigeon from elsewhere the agent's settings that were given as changes."""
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

    def for_any_agent(self) -> Protocol:
        """Make a copy without the changes to its agent, for birds whose settings are final."""
        stack = [
            replace(layer, table={k: v for k, v in layer.table.items() if k != "agent"})
            if layer.origin == OVERRIDES
            else layer
            for layer in self.layers
        ]
        return Protocol(self.name, stack, self.bird)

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
        common = {
            "title": self.title,
            "source": self.file.source,
            "assumed": self.file.assumed,
            "procedure": procedure
            if isinstance(procedure, str)
            else plugins.reference_to(procedure),
            "chamber": self.chamber.as_table(),
            "limits": self.file.limits.as_table(),
            "accept": self.file.accept,
        }
        if self.birds:  # no one set of phases serves them all
            return self.file.fresh(procedure=common["procedure"]).as_table() | common
        phases = {phase.name: phase.as_table() for phase in self.phases}
        repeats = len(phases) < len(self.phases)
        order = {"order": [phase.name for phase in self.phases]} if repeats else {}
        return common | {"phases": list(phases.values())} | order

    def locate(self, *places: Place) -> str:
        own = [("birds", self.bird, *place) for place in places if self.bird]
        return layers.locate(self.layers, *own, *places)

    def flattened_by(self, changes: Mapping[str, Any]) -> tuple[list[str], list[str]]:
        """List the `changes` that replace a phase's own value, and those that replace a bird's."""

        def within(parts: Iterable[Settings]) -> list[str]:
            tables = [part.as_table() for part in parts]
            own = (name for name in changes if not name.startswith(("phases", "birds")))
            return [name for name in own if any(refusals.sets(each, name) for each in tables)]

        return within(self.file.phases), within(self.file.birds.values())

    def _agent_kind(self) -> tuple[type[Agent], Table]:
        settings = dict(self.file.agent)
        try:
            cls, saved = kind_of(str(settings.pop("name", DEFAULT_AGENT)))
        except InputError as error:
            raise _at(self.locate(("agent", "name")), error) from error.__cause__
        row = self.file.birds[self.bird].agent if self.bird else {}
        # A bird keeps its own settings under another agent, as far as that agent has them.
        own = {name: row[name] for name in cls.setting_names() if name in row and "name" not in row}
        return cls, saved | own | settings

    def _procedure(self) -> type[Procedure]:
        try:
            return procedure_class(self.file.procedure)
        except InputError as error:
            raise _at(self.locate(("procedure",)), error) from error.__cause__

    def _phase(self, procedure: type[Procedure], table: PhaseTable, index: int) -> Phase:
        overrides = self.overrides

        def part[S: Settings](cls: type[S], name: str) -> S:
            values = merged(getattr(self.file, name), getattr(table, name))
            for stray in values.keys() & {*ProtocolFile.setting_names()} - {*cls.setting_names()}:
                place = self.locate(("phases", index, name, stray), (name, stray))
                if place.startswith(OVERRIDES):
                    raise InputError(f"{OVERRIDES}: {stray}: can be given only in a protocol file")
                raise InputError(f"{place}: belongs above the file's first [table]")

            def locate(place: Place) -> str:
                return self.locate(("phases", index, name, *place), (name, *place))

            values = merged(values, overrides.get(name, {}), (name,))
            if (whole := layers.without_indexed(values)) != values:  # they change a default list
                values = merged(validated(cls, whole, locate).as_table(), values, (name,))
            built = validated(cls, values, locate)
            if isinstance(built, Stages):
                refusals.refuse_unused_values(self.layers, values.get("values", {}), locate)
            return built

        for name in overrides.get("settings", {}).keys() - {*procedure.setting_names()}:
            if name in self._agent_kind()[0].setting_names():
                raise InputError(f"{OVERRIDES}: {name}: is the bird's setting; write agent.{name}")
        for name in set(table.reset) - set(procedure.state_names()):
            cause = f"'{name}' is not state; {near_miss(name, procedure.state_names())}"
            raise InputError(f"{self.locate(('phases', index, 'reset'))}: {cause}")
        settings, end = part(procedure, "settings"), part(EndRules, "end")
        try:
            variables, declared = variables_of(settings), settings._roles_in(self.chamber)
            declared.check_names(self.chamber.named_keys, variables)
        except FieldError as error:
            field = "settings", *error.place
            raise InputError(f"{self.locate(('phases', index, *field), field)}: {error}") from None
        except Exception as error:
            blamed = plugins.blame(error)
            if not isinstance(blamed, InputError):
                raise
            raise _at(self.locate(("procedure",)), blamed) from error
        roles, until = declared.with_defaults(self.chamber.ports, variables), table.until
        if "sessions" in overrides or not (until.sessions or until.stability):
            until = Until(sessions=self.file.sessions)
        elif until.stability:
            usual = next(iter(roles.behaviour), "") if until.colour is None else RATE
            until = until.fresh(variable=until.variable or usual)
            self._check_followed(until.variable, variables, declared, index)
        extinction = table.extinction or self.file.extinction
        return Phase(table.name, settings, end, until, table.reset, roles, extinction)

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
    """Load a protocol from a built-in's name, a TOML file, or a dict with what such a file holds.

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


def settings_of[S: Settings](source: ProtocolLike, kind: type[S], phase: str | None) -> S:
    """Return the settings of the named phase, which must be those of a `kind` of procedure."""
    found = protocol(source)
    if found.birds:
        raise InputError(f'{found.name}: its birds differ; give one, as protocol.birds["NAME"]')
    phases = {each.name: each.settings for each in found.phases}
    settings = found.phases[0].settings
    if not isinstance(settings, kind):
        raise InputError(f"{found.name}: runs {type(settings).__name__}, not {kind.__name__}")
    if phase is None and any(each.as_table() != settings.as_table() for each in phases.values()):
        raise InputError(f"{found.name}: name a phase; {near_miss('', phases)}")
    if phase is not None and phase not in phases:
        raise InputError(f"{found.name}: has no phase '{phase}'; {near_miss(phase, phases)}")
    return settings if phase is None else cast(S, phases[phase])
