"""Autoshaping."""

from typing import Annotated, Literal

from pydantic import Field

from chamber.config.units import Duration, Hopper
from chamber.core.box.chamber import Chamber
from chamber.core.port_settings import Colour, Key
from chamber.core.ports import HOUSE, TOP, WHITE
from chamber.core.procedure import Procedure
from chamber.core.roles import RATE, Roles
from chamber.procedures.schedule import Schedule, Wait


class Autoshaping(Procedure):
    """A key lights for a few seconds, and food follows."""

    compiled = True
    variables = ("cue_pecks",)

    cue: Annotated[Duration, Field(gt=0, description="How long the key is lit")] = 8.0
    peck: Annotated[
        Literal["does nothing", "brings food", "cancels food"],
        Field(description="What a peck on the lit key does"),
    ] = "does nothing"
    iti: Annotated[Wait, Field(description="Before each cue")] = Schedule("VT 60 s")
    key: Key = TOP
    colour: Colour = WHITE
    hopper: Hopper = 4.0

    def roles(self) -> Roles:
        return Roles(behaviour=[RATE, "cue_pecks"])

    def start_session(self, box: Chamber) -> None:
        self.iti.start(box)
        box.light(HOUSE)

    def trial(self, box: Chamber) -> None:
        box.wait(self.iti.draw(box))
        box.light(self.key, self.colour)
        ends, pecks, earner = box.now + box.clock.seconds(box.clock.ticks(self.cue)), 0, 0
        while not earner:
            if not box.peck_within(self.key, ends - box.now):
                break
            pecks += 1
            earner = self.key if self.peck == "brings food" else 0
        box.dark(self.key)
        box.note("cue_pecks", pecks)
        if not (pecks and self.peck == "cancels food"):
            box.feed(self.hopper, key=earner)
