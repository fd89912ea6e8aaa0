"""Magazine training."""

from typing import Annotated

from pydantic import Field

from chamber.config.units import Hopper
from chamber.core.box.chamber import Chamber
from chamber.core.ports import HOUSE
from chamber.core.procedure import Procedure
from chamber.procedures.schedule import Schedule, Wait


class MagazineTraining(Procedure):
    """Food comes from time to time, with the house light on and the keys dark."""

    compiled = True

    iti: Annotated[Wait, Field(description="Before each reward")] = Schedule("VT 60 s")
    hopper: Hopper = 4.0

    def start_session(self, box: Chamber) -> None:
        self.iti.start(box)
        box.light(HOUSE)

    def trial(self, box: Chamber) -> None:
        box.wait(self.iti.draw(box))
        box.feed(self.hopper)
