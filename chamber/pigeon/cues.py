"""The numbers by which the pigeon's memories bear on its next peck."""

from chamber.core.bird.view import STIMULI

PORTS = STIMULI // 2

# What a wait begins with. After a peck it is a `STAY` or a `MOVE`, as the next key decides.
STAY, MOVE, FED, ONSET = range(4)

WAIT_CUES = (
    "after_changeover",
    "after_double",
    "after_wait",
    "after_beat",
    "late_in_visit",
    "on_right",
    "on_reaching_right",
    "just_fed",
    "near_food",
    "warming_up",
    "by_hour",
    "when_lean",
    "when_overdue",
    "when_full",
    "after_timeouts",
    "if_waiting_pays",
    "if_changing_pays",
)
"""The setting that holds each cue's effects. Those before `NEAR_FOOD` change with every peck."""
CHANGED, DOUBLED, WAITED, BEAT, VISIT, ON_RIGHT, REACHED_RIGHT, JUST_FED, NEAR_FOOD = range(9)
WARMING, HOURS, LEAN, OVERDUE, FULL, TIMEOUTS, WAITING_PAYS, CHANGING_PAYS = range(9, 17)
WAIT_COUNT = len(WAIT_CUES)

KEY_CUES = (
    "bias",
    "pulse",
    "sensitivity",
    "lasting_sensitivity",
    "value_sensitivity",
    "discrimination",
    "perseveration",
)
"""The setting that weighs each thing that draws the bird to a key."""
SIDE, PULSE, INCOME, LASTING, WORTH, PROMISE, REPEAT, KEY_COUNT = range(8)

UNTIMED = -30.0
"""The log odds of a timed wait when there is nothing to time."""


class Cues:
    """All that the next peck depends on."""

    wait: list[float]
    """A number for each of the `WAIT_CUES`."""
    keys: list[float]
    """For each port, by its `bit_length`, a number for each of the `KEY_CUES`."""
    here: int
    """The key that the bird stands at, or 0."""
    start: int
    """`FED` or `ONSET`, or `STAY` if the wait began with a peck."""
    timed: float
    """The log odds of waiting until food is due."""
    due: float
    """The log of the seconds that it would then wait."""
    reviewed: bool
    """Whether the slow cues have changed since the acts last read them."""

    def __init__(self) -> None:
        self.wait, self.keys = [0.0] * WAIT_COUNT, [0.0] * (PORTS * KEY_COUNT)
        self.here, self.start, self.timed, self.due = 0, ONSET, UNTIMED, 0.0
        self.reviewed = True
