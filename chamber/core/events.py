"""The words of a log. Code uses the small integers; files and tables show the names."""

from functools import lru_cache

EVENTS = (
    "session_start",
    "session_end",
    "trial_start",
    "light_on",
    "light_off",
    "peck",
    "reward",
    "reward_end",
    "variable",
    "state",
    "code",
)
SESSION_START, SESSION_END, TRIAL_START, LIGHT_ON, LIGHT_OFF, PECK = range(6)
REWARD, REWARD_END, VARIABLE, STATE, CODE = range(6, 11)

RECORDS = ("events", "trials", "sessions")
"""A run's tables, from the finest. `record` names the finest that is kept."""

# A port is one bit, so that `LEFT | RIGHT` is a set. An apparatus may name more after these.
PORTS = ("top", "left", "right", "house", "hopper")
TOP, LEFT, RIGHT, HOUSE, HOPPER = 1, 2, 4, 8, 16
KEYS = {"top": TOP, "left": LEFT, "right": RIGHT}

COLOURS = ("white", "red", "green", "blue", "yellow", "amber", "orange", "violet", "unlit")
WHITE, RED, GREEN, BLUE, YELLOW, AMBER, ORANGE, VIOLET, UNLIT = range(9)

COLOURED_PORTS = 15
"""Compiled code packs the colours of so many ports into one 64-bit number."""

# An event's detail is a colour, why a peck had no effect, why the session ended, or a variable.
END_REASONS = ("rewards", "trials", "choices", "time", "idle", "stalled", "program")
DETAILS = (*COLOURS, "dark", "food", "ignored", *END_REASONS)
ON_DARK_KEY, DURING_FOOD, IGNORED = range(9, 12)
BY_REWARDS, BY_TRIALS, BY_CHOICES, BY_TIME, BY_IDLE, STALLED, BY_PROGRAM = range(12, 19)
FIRST_VARIABLE = len(DETAILS)
NO_DETAIL = -1


@lru_cache(maxsize=4096)
def each(ports: int) -> tuple[int, ...]:
    """The ports in a set, one by one: `each(LEFT | RIGHT)` gives LEFT, then RIGHT."""
    return tuple(1 << bit for bit in range(ports.bit_length()) if ports >> bit & 1)
