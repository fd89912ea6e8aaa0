"""What a study's keys and variables are for. A procedure or a rig file says, and logs keep it."""

from collections.abc import Collection, Sequence
from typing import Annotated, Literal

from pydantic import Field

from chamber.config.errors import InputError, near_miss
from chamber.config.settings import Settings

RATE, PREFERENCE = "rate", "preference"
"""Two measures of behaviour that come from the pecks, and so need no variable."""

_RESERVED_BEHAVIOUR = "adjusting", "correct", "chose_large"


class Roles(Settings):
    """Keys and variables, by name. `with_defaults` fills in whatever is left empty."""

    options: Annotated[list[str], Field(description="Keys whose pecks are always choices")] = []
    start_keys: Annotated[list[str], Field(description="Keys that only start a trial")] = []
    inactive: Annotated[list[str], Field(description="Keys that are meant to do nothing")] = []
    changeover_keys: Annotated[
        list[str], Field(description="Keys that switch between the schedules on another key")
    ] = []
    choice_states: Annotated[
        list[str], Field(description="The only states in which a peck can be a trial's choice")
    ] = []
    adjusts: Annotated[
        Literal["delay", "amount"] | None, Field(description="What the variable `adjusting` is")
    ] = None
    behaviour: Annotated[
        list[str],
        Field(description="The variables that describe the bird. Stability follows the first"),
    ] = []

    def with_defaults(self, ports: Sequence[str], variables: Collection[str]) -> Roles:
        """Return these roles, with any that are unstated filled in from the reserved words."""
        top, *sides = ports[:3]
        no_options = [*self.start_keys, *self.changeover_keys]
        return self.fresh(
            options=self.options or [key for key in sides if key not in no_options],
            start_keys=self.start_keys or [top] * (top not in self.options + self.changeover_keys),
            behaviour=self.behaviour or [name for name in _RESERVED_BEHAVIOUR if name in variables],
        )

    def check_names(self, keys: Collection[str], variables: Collection[str]) -> None:
        """Refuse a role for a key or a variable that the study does not have."""
        measures = [*variables, RATE, PREFERENCE]
        given = dict.fromkeys(["options", "start_keys", "inactive", "changeover_keys"], keys)
        for role, known in (given | {"behaviour": measures}).items():
            for name in set(getattr(self, role)) - set(known):
                raise InputError(f"roles.{role}: there is no '{name}'; {near_miss(name, known)}")
