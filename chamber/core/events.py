"""The kinds of event in a log, and their details. Code uses numbers, and files show the names."""

from chamber.core.ports import COLOURS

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

# An event's detail is a colour, why a peck had no effect, why the session ended, or a variable.
END_REASONS = ("rewards", "trials", "choices", "time", "idle", "stalled", "program", "stopped")
DETAILS = (*COLOURS, "dark", "food", "ignored", *END_REASONS)
ON_DARK_KEY, DURING_FOOD, IGNORED = range(9, 12)
BY_REWARDS, BY_TRIALS, BY_CHOICES, BY_TIME, BY_IDLE, STALLED, BY_PROGRAM, STOPPED = range(12, 20)
FIRST_VARIABLE = len(DETAILS)
NO_DETAIL = -1
FREE = "free"
"""The detail of a reward that a rig file says no response earned."""

WORD = 1e15
"""A tally holds only numbers, so a variable's word is this plus the index of its detail."""
