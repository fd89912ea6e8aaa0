"""A run, in a form that can be both carried out and written as a `chamber run` line."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from chamber.config.toml import as_toml
from chamber.protocols import layers
from chamber.protocols.file import Table
from chamber.protocols.layers import OVERRIDES, Layer
from chamber.protocols.protocol import Protocol


@dataclass(frozen=True)
class Recipe:
    base: Protocol
    seed: int
    agent: str = ""
    """If it is empty, the protocol's own."""
    changes: Mapping[str, Any] = field(default_factory=dict)
    phase: str = ""
    """If it is given, only this phase runs."""

    def protocol(self) -> Protocol:
        """Build the protocol as the command would, so that the two cannot differ."""
        if self.phase:  # first, so that the other phases are not built for every bird
            return replace(self, base=self.base.only(self.phase), phase="").protocol()
        named = {"agent.name": self.agent} if self.agent else {}
        overrides = Layer(OVERRIDES, layers.merged(layers.override(named), self._all_changes()))
        return Protocol(self.base.name, [*self._files(), overrides], self.base.bird)

    def command(self, sessions: int | None = None, birds: int = 1) -> str:
        words = self.arguments(sessions, birds)
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)

    def arguments(self, sessions: int | None = None, birds: int = 1) -> list[str]:
        changes = dict(layers.leaves(self._all_changes()))
        agent = changes.pop("agent.name", self.agent)
        words = ["chamber", "run", *self._source()]
        if self.phase and len(self.base.phases) > 1:
            words += ["--phase", self.phase]
        if agent:
            words += ["--agent", agent]
        for name, value in changes.items():
            short = name.removeprefix("settings.")
            same = layers.override({short: value}) == layers.override({name: value})
            words += ["--set", f"{short if same else name}={_toml(value)}"]
        if self.base.bird or birds > 1:
            words += ["--birds", self.base.bird or str(birds)]
        if sessions:
            words += ["--sessions", str(sessions)]
        return [*words, "--seed", str(self.seed)]

    def _all_changes(self) -> Table:
        given = dict(self.base.overrides)
        if self.agent:
            given.pop("agent", None)
        return dict(layers.merged(given, layers.override(self.changes)))

    def _source(self) -> tuple[str, ...]:
        files = self._files()
        built_in = str(layers.built_in_protocols().get(self.base.name)) == files[-1].origin
        named = (self.base.name if built_in else files[-1].origin,)
        return next((each.arguments for each in files if each.arguments), named)

    def _files(self) -> list[Layer]:
        return [layer for layer in self.base.layers if layer.origin != OVERRIDES]


def _toml(value: Any) -> str:
    if isinstance(value, str) and value.isalpha() and value not in ("true", "false", "inf", "nan"):
        return value
    return as_toml(value)
