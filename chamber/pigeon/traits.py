"""The pigeon's settings, how they build its parts, and how birds differ in them."""

from math import exp, log
from typing import Annotated, Any, Self

from numpy.random import Generator
from pydantic import Field, field_validator, model_validator

from chamber.config.errors import near_miss
from chamber.config.settings import derived
from chamber.config.units import Duration, NonNegative
from chamber.core.bird.agent import Agent
from chamber.pigeon.acts import ACTS, CUED, DRIFTING, REST, TENDENCIES, TIMED, Act, Acts
from chamber.pigeon.cues import KEY_CUES, WAIT_CUES
from chamber.pigeon.drift import Drift
from chamber.pigeon.mind import Mind

ACT_TABLES = ("stay_acts", "move_acts", "food_acts", "onset_acts")
"""The setting for each kind of wait."""
TRIANGLE = DRIFTING * (DRIFTING + 1) // 2
LOGISTIC = 0.55
"""The spread of a logistic distribution whose standard deviation is 1."""

DIFFERENCES = {
    "peck_rate": 0.25,
    "pause_after_food": 0.3,
    "latency": 0.2,
    "switching": 0.3,
    "background": 0.2,
    "discounting": 0.2,
    "sample_memory": 0.2,
    "weber": 0.15,
    "sensitivity": 0.05,
    "bias": 0.15,
}
"""Standard deviations between birds: of the `bias`, and of the log of each of the others."""

_Weight = Annotated[float, Field(ge=-50, le=50)]
_Size = Annotated[float, Field(ge=1e-6, le=1e6)]
_Row = Annotated[list[_Size], Field(min_length=3, max_length=3)]
_Table = Annotated[list[_Row], Field(min_length=ACTS, max_length=ACTS)]
_Effects = Annotated[list[_Weight], Field(min_length=CUED, max_length=CUED)]
_Triangle = Annotated[list[_Weight], Field(min_length=TRIANGLE, max_length=TRIANGLE)]


def _about(description: str, **bounds: Any) -> Any:
    return Field(description=description, **bounds)


def _effects(**sizes: float) -> list[float]:
    return [sizes.get(name, 0.0) for name in TENDENCIES]


def _independent(*deviations: float) -> list[float]:
    return [
        each * (column == row) for row, each in enumerate(deviations) for column in range(row + 1)
    ]


class Traits(Agent):
    """A pigeon's settings, and the parts that are built from them."""

    peck_rate: Annotated[
        float, _about("Its pace; by default, its rate on a rich VI", ge=0.1, le=3000)
    ] = 80.0
    shortest_pause: Annotated[Duration, _about("Between two pecks")] = 0.02
    pause_after_food: Annotated[Duration, _about("The median, if food is not timed")] = 1.8
    latency: Annotated[Duration, _about("The median wait once keys come on")] = 1.2
    weber: Annotated[float, _about("Its error in timing, as a share", ge=0.01, le=1)] = 0.25

    background: Annotated[float, _about("Herrnstein's re: rewards an hour", ge=0.01)] = 15.0
    memory: Annotated[Duration, _about("The time that a rate of food averages over", ge=10)] = 400.0
    discounting: Annotated[NonNegative, _about("Mazur's k, per second")] = 1.0
    sample_memory: Annotated[Duration, _about("A sample fades to 1/e in this", ge=0.1)] = 10.0
    prefed: Annotated[Duration, _about("Access to food just before each session")] = 0.0

    switching: Annotated[float, _about("The odds of a changeover", ge=1e-6, le=1e6)] = 0.3
    bias: Annotated[_Weight, _about("Towards the right key, in log odds")] = 0.0
    pulse: Annotated[_Weight, _about("The pull of the last few seconds' food")] = 3.0
    sensitivity: Annotated[_Weight, _about("To the last few minutes' rates of food")] = 0.46
    lasting_sensitivity: Annotated[_Weight, _about("To the last hour's rates of food")] = 0.3
    value_sensitivity: Annotated[_Weight, _about("To amount, delay and chance of food")] = 1.0
    discrimination: Annotated[_Weight, _about("Control by samples and times")] = 4.5
    perseveration: Annotated[_Weight, _about("Towards the last trial's key, in log odds")] = 0.2

    drift: Annotated[float, _about("Scales all its drift; 0 is none", ge=0, le=10)] = 1.0
    day_to_day: Annotated[float, _about("The correlation of two days' drift", ge=0, lt=1)] = 0.4
    varies: Annotated[list[str], _about("The settings that are drawn for each bird")] = [
        *DIFFERENCES
    ]

    # The fine grain, which is meant to be fitted. A row is an act's weight, median and spread.
    stay_acts: _Table = [
        [0.1, 0.12, 0.2],
        [1.0, 0.44, 0.11],
        [0.28, 1.1, 0.25],
        [0.025, 3.0, 0.3],
        [0.09, 7.0, 0.35],
        [1.0, 1.0, 1.0],
    ]
    move_acts: _Table = [
        [0.3, 0.8, 0.12],
        [1.0, 1.1, 0.14],
        [0.3, 2.0, 0.25],
        [0.03, 4.0, 0.3],
        [0.1, 7.0, 0.35],
        [1.0, 1.0, 1.0],
    ]
    food_acts: _Table = [
        [0.3, 0.6, 0.15],
        [1.0, 0.9, 0.15],
        [0.3, 1.4, 0.2],
        [0.03, 2.5, 0.3],
        [1.0, 7.0, 0.35],
        [1.0, 1.0, 1.0],
    ]
    onset_acts: _Table = [*food_acts[:REST], [2.5, 7.0, 0.35], food_acts[TIMED]]

    after_changeover: _Effects = _effects(leave=-0.4, slow=-0.5, pause=-0.5)
    after_double: _Effects = _effects(double=-1.5)
    after_wait: _Effects = _effects(leave=0.2, slow=0.3, pause=0.3)
    after_beat: _Effects = _effects()
    late_in_visit: _Effects = _effects(leave=-0.4)
    on_right: _Effects = _effects()
    on_reaching_right: _Effects = _effects()
    just_fed: _Effects = _effects(leave=-0.3)
    near_food: _Effects = _effects(leave=-0.3)
    warming_up: _Effects = _effects(pause=0.3)
    by_hour: _Effects = _effects()
    when_lean: _Effects = _effects(slow=0.3, pause=0.3, rest=1.0)
    when_overdue: _Effects = _effects(leave=0.3, rest=1.0)
    when_full: _Effects = _effects(slow=0.2, pause=0.3, rest=1.0)
    after_timeouts: _Effects = _effects(slow=0.8, rest=2.5)
    if_waiting_pays: _Effects = _effects(slow=1.5, pause=1.5, tempo=0.3)
    if_changing_pays: _Effects = _effects(leave=1.2)

    between_days: _Triangle = _independent(0.2, 0.3, 0.2, 0.3, 0.12, 0.03, 0.05, 0.04, 0.1, 0.1)
    within_days: _Triangle = _independent(0.25, 0.4, 0.35, 0.45, 0.2, 0.03, 0.08, 0.05, 0.1, 0.15)

    mind: Mind = derived()
    wandering: Drift = derived()
    acts: Acts = derived()

    def __post_init__(self) -> None:
        self.mind = Mind(self.background, self.memory, self.discounting, self.sample_memory)
        self.wandering = Drift(
            [self.drift * each for each in self.between_days],
            [self.drift * each for each in self.within_days],
            self.day_to_day,
        )
        self.acts = Acts(
            self.mind.cues,
            self.wandering.offsets,
            [self._act(kind, act) for kind in range(len(ACT_TABLES)) for act in range(ACTS)],
            [effect for name in WAIT_CUES for effect in getattr(self, name)],
            [getattr(self, name) for name in KEY_CUES],
            log(self.switching),
        )

    def _act(self, kind: int, act: int) -> Act:
        weight, median, spread = getattr(self, ACT_TABLES[kind])[act]
        seconds, spreads = self.units(kind, act)
        return Act(kind, act, log(weight), log(median * seconds), spread * spreads)

    def units(self, kind: int, act: int) -> tuple[float, float]:
        """Return what an act's median and its spread are multiples of."""
        if act == TIMED:
            return 1.0, LOGISTIC * self.weber
        between = 60 / self.peck_rate
        seconds = (between, between, self.pause_after_food, self.latency)[kind]
        return 1.0 if act == REST else max(seconds, 0.001), 1.0

    @model_validator(mode="before")
    @classmethod
    def _keep_what_is_given(cls, given: Any) -> Any:
        settings = given if isinstance(given, dict) else given.kwargs
        if settings and "varies" not in settings:
            return {**settings, "varies": [name for name in DIFFERENCES if name not in settings]}
        return given

    @field_validator("varies")
    @classmethod
    def _can_vary(cls, names: list[str]) -> list[str]:
        for name in set(names) - set(DIFFERENCES):
            raise ValueError(f"'{name}' cannot vary; {near_miss(name, DIFFERENCES)}")
        return names

    def fresh(self, **changes: Any) -> Self:
        varies = [name for name in self.varies if name not in changes]
        return super().fresh(**{"varies": varies} | changes)

    def individual(self, rng: Generator) -> dict[str, float]:
        drawn = {}
        for name, deviation in DIFFERENCES.items():
            usual, step = getattr(self, name), deviation * min(max(rng.standard_normal(), -2), 2)
            drawn[name] = float(f"{usual + step if name == 'bias' else usual * exp(step):.3g}")
        return {name: drawn[name] for name in self.varies}
