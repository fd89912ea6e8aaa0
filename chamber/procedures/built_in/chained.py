"""Chained and tandem schedules."""

from typing import Annotated

from pydantic import Field

from chamber.config.settings import Settings
from chamber.config.units import Hopper
from chamber.core.box.chamber import Chamber
from chamber.core.port_settings import Colour, Key
from chamber.core.ports import TOP, WHITE
from chamber.core.procedure import Procedure
from chamber.core.roles import RATE, Roles
from chamber.procedures.schedule import Schedule


class Link(Settings):
    schedule: Schedule
    colour: Colour = WHITE


class Chained(Procedure):
    """Food follows several schedules in a row: chained with a colour each, tandem with one colour.

    A trial is one pass through the links.
    """

    compiled = True
    variables = ("link",)

    links: Annotated[list[Link], Field(min_length=2, description="Tables of schedule and colour")]
    key: Key = TOP
    hopper: Hopper = 3.0

    def roles(self) -> Roles:
        return Roles(behaviour=[RATE])

    def start_session(self, box: Chamber) -> None:
        for link in self.links:
            link.schedule.start(box)

    def trial(self, box: Chamber) -> None:
        for index in range(len(self.links)):
            link = self.links[index]
            box.note("link", index + 1)
            box.light(self.key, link.colour)
            link.schedule.earn(box, self.key)
        box.dark(self.key)
        last = self.links[len(self.links) - 1]
        box.feed(self.hopper, key=last.schedule.earner(self.key))
