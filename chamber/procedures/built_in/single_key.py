"""One schedule on one key."""

from chamber.config.units import Hopper
from chamber.core.box.chamber import Chamber
from chamber.core.port_settings import Colour, Key
from chamber.core.ports import TOP, WHITE
from chamber.core.procedure import Procedure
from chamber.core.roles import RATE, Roles
from chamber.procedures.schedule import Schedule


class SingleKey(Procedure):
    """One key stays lit, and pays on one schedule.

    A trial runs from one reward to the next.
    """

    compiled = True
    variables = ("ratio", "interval")

    schedule: Schedule
    key: Key = TOP
    colour: Colour = WHITE
    hopper: Hopper = 3.0

    def roles(self) -> Roles:
        return Roles(behaviour=[RATE, "ratio"] if self.schedule.kind == "PR" else [RATE])

    def start_session(self, box: Chamber) -> None:
        self.schedule.start(box)

    def trial(self, box: Chamber) -> None:
        self.schedule.note(box)
        box.light(self.key, self.colour)
        self.schedule.earn(box, self.key)
        box.feed(self.hopper, key=self.schedule.earner(self.key))
