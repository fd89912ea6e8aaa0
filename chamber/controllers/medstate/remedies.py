"""The findings that only a Med-PC program can get."""

from typing import Literal

REMEDIES: dict[str, tuple[Literal["error", "warning", "note"], str]] = {
    "never-stops": (
        "error",
        "Lead to STOPSAVE or, if you stop it by hand, give a `stop` in the rig file's [operator].",
    ),
    "discards-data": ("error", "End with STOPSAVE (STOPABORTFLUSH in older versions)."),
    "array-overflow": ("error", "Make the DIM or LIST longer, or mend the subscript."),
    "output-left-on": (
        "error",
        "Turn it off on every way out of the state that it leads to. If it only goes off late, "
        "mend the wait: 3\" is seconds, and 3' is minutes.",
    ),
    "pulse-loop": ("error", "Break the loop with a wait of one tick."),
    "past-limit": ("error", "Keep within the limit, or Med-PC may not load or run the program."),
    "list-lost": (
        "error",
        "Move the subscript on after each entry, and write -987.987 only after the last one.",
    ),
    "codes-lost": ("error", "Give DISKFORMAT more width or decimals, such as 14.3."),
    "list-overwritten": (
        "warning",
        "Move the subscript on after each entry, and never back. Give each list its own.",
    ),
    "counted-twice": ("warning", "Record the event in one place only."),
    "times-out-of-order": (
        "warning",
        "Write only times to this array, from one clock that is not reset.",
    ),
    "counter-disagrees": ("warning", "Count the event in the statements that list it."),
    "digits-lost": ("warning", "Give DISKFORMAT more width or decimals, such as 14.3."),
    "list-stays-empty": ("warning", "Write to the array, or take it out."),
    "array-tight": ("warning", "Make the DIM larger, unless your animals are far from that."),
    "array-room": ("note", "Make the DIM larger if your animals can come near that."),
    "dead-end-state": ("warning", "Give it a way out. Did you mean another target than SX?"),
    "missing-state": ("warning", "Mend the target, or write the state."),
    "unreachable-state": ("warning", "Mend the target that should lead there, or take it out."),
    "unvisited-state": (
        "note",
        "Mend the way there or, if it is for other settings, try those under [operator].",
    ),
    "shadowed-input": ("warning", "Join the two statements, or move one to another state set."),
    "pulse-never-sent": ("warning", "Send the pulse, or mend its number."),
    "pulse-never-awaited": ("note", "Await the pulse, or mend its number."),
    "no-such-pulse": ("warning", "Mend the pulse's number."),
    "no-such-port": ("warning", "Mend the output's number, or set its variable sooner."),
    "unwired-input": ("note", "Name it under [inputs] in the rig file, so that birds try it."),
    "division-by-zero": ("warning", "Test the divisor with IF first."),
    "negative-subscript": ("warning", "Treat the first element apart, with IF."),
    "rounded-time": (
        "warning",
        "Use a whole number of ticks, or give your `resolution` under [program] in the rig file.",
    ),
    "stops-unsaved": ("warning", "End with STOPSAVE (STOPABORTFLUSH in older versions)."),
    "stops-by-hand": (
        "warning",
        "Lead to STOPSAVE or, if you stop it by hand, give your `stop` in a rig file's [operator].",
    ),
    "overlapping-food": ("warning", "Ignore responses while any feeder is on."),
    "food-amount": ("warning", "Mend the rig file, or the program if this is not meant."),
    "open-rule": (
        "note",
        "What Med-PC does here is not known to us: avoid it, or try it there.",
    ),
}
"""How grave each is, and what to change."""
