"""The plug-in interface for procedures."""

from typing import ClassVar

from chamber.config.settings import Settings
from chamber.core.box.chamber import Chamber
from chamber.core.box.setup import ChamberSetup
from chamber.core.compile_hints import one_per_bird
from chamber.core.roles import Roles


@one_per_bird
class Procedure(Settings):
    """A controller's program. Its fields are the protocol's `[settings]`."""

    compiled: ClassVar[bool] = False
    """Set this in a class to let the compiled engine run it. It is not inherited."""
    variables: ClassVar[tuple[str, ...]] = ()
    """The names that it gives to `box.note`. A property may work them out from the settings."""

    def roles(self) -> Roles:
        """Say what the keys and variables are for, where the defaults would not be right."""
        return Roles()

    def start_session(self, box: Chamber) -> None:
        """Get ready for a session's first trial."""

    def trial(self, box: Chamber) -> None:
        """Run one trial. It is called again and again until the session ends."""
        raise NotImplementedError

    def _roles_in(self, chamber: ChamberSetup) -> Roles:
        """Give its roles in this chamber. It may refuse a setting that does not fit the chamber."""
        return self.roles()

    def _states(self) -> list[str]:
        """List the states that it logs. `box.enter_state` takes an index to them."""
        return []

    def _noted_words(self) -> list[tuple[str, str]]:
        """List variables with words that they will hold. Compiled code cannot add a new word."""
        return []

    def _session_over(self) -> None:
        """Tell a `Controller` that the session has ended, before its last events are logged."""
