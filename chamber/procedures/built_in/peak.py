"""The peak procedure."""

from math import inf
from typing import Annotated, Self

from pydantic import Field, model_validator

from chamber.config.settings import derived
from chamber.config.units import Count, Duration, Hopper, TrialCount
from chamber.core.box.chamber import Chamber
from chamber.core.port_settings import Colour, Key
from chamber.core.ports import TOP, WHITE
from chamber.core.procedure import Procedure
from chamber.core.roles import RATE, Roles
from chamber.procedures.deck import Deck
from chamber.procedures.schedule import Schedule, Wait


class Peak(Procedure):
    """Fixed-interval trials, among which are long probes that look the same and bring no food."""

    compiled = True
    variables = ("probe",)

    schedule: Schedule = Schedule("FI 30 s")
    probe: Annotated[Duration, Field(gt=0, description="How long a probe lasts")] = 90.0
    probes: Annotated[Count, Field(description="In each block, in random places")] = 1
    block: Annotated[TrialCount, Field(ge=1, le=10_000, description="Trials")] = 4
    iti: Wait = Schedule("VT 30 s")
    key: Key = TOP
    colour: Colour = WHITE
    hopper: Hopper = 3.0

    places: Deck = derived()
    extinction: Schedule = derived()

    def __post_init__(self) -> None:
        self.places, self.extinction = Deck(self.block), Schedule("EXT")

    @model_validator(mode="after")
    def _probes_fit(self) -> Self:
        if self.probes > self.block:
            raise ValueError(f"{self.probes} probes do not fit in a block of {self.block} trials")
        if self.schedule.kind == "FI" and self.probe <= self.schedule.mean:
            raise ValueError(f"a probe of {self.probe:g} s should outlast the {self.schedule}")
        return self

    def roles(self) -> Roles:
        return Roles(behaviour=[RATE])

    def start_session(self, box: Chamber) -> None:
        self.places.shuffle()
        self.schedule.start(box)
        self.extinction.start(box)
        self.iti.start(box)

    def trial(self, box: Chamber) -> None:
        probe = self.places.deal(box.rng) < self.probes
        box.note("probe", probe)
        schedule = self.extinction if probe else self.schedule
        box.light(self.key, self.colour)
        earned = schedule.earn(box, self.key, within=self.probe if probe else inf)
        box.dark(self.key)
        if earned:
            box.feed(self.hopper, key=schedule.earner(self.key))
        box.iti(self.iti.draw(box))
