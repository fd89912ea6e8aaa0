"""How a list of times keeps the code of each event."""

from typing import NamedTuple

import pandas as pd

from chamber.checking.saved.events import ALL

PLAIN = "array-per-event"
MOST_CODES = 60


class Coding(NamedTuple):
    layout: str
    """In a rig file's words."""
    codes: pd.Series[float] | None = None
    """Each entry's."""
    step: int = 1
    """What packs a time and a code into one number."""
    partner: str = ""
    """The array that holds the codes, if another does."""


def packed(rows: pd.DataFrame, unit: float) -> Coding | None:
    """Return the coding of entries that each hold a time and a code in one number."""
    added, times = rows.added.round(9), (rows.new - rows.added).round(6)
    if added.between(0, 1, inclusive="neither").all() and (times % 1 == 0).all():
        return Coding("time.code", added)
    if added.min() <= 0 or (added % 1).any():
        fractions = (rows.new % 1).round(5)  # of a count of ticks, these can only be codes
        return Coding("time.code", fractions) if unit <= 0.01 and fractions.all() else None
    for step in (10**power for power in range(9, 0, -1)):
        if added.max() < step and (times % step == 0).all():
            return Coding("time*code", added, step)
        if step >= 1000 and (added % step == 0).all():
            return Coding("code+time", added // step, step)
    return None


def paired(rows: pd.DataFrame, others: pd.DataFrame) -> Coding | None:
    """Return the coding, if each entry has a code among `others` at the same moment and place."""
    place = ["at", "element"]
    theirs = rows[place].merge(others.drop_duplicates(place, keep="last"), how="left", on=place)
    theirs.index = rows.index
    are_constants = (theirs.source == "").mean() >= ALL
    few = 2 < theirs.new.nunique() <= min(MOST_CODES, len(rows) / 20)
    few = few and theirs.copies.eq(True).mean() >= ALL  # what is worked out is a measure
    if (theirs.new > 0).mean() >= ALL and theirs.new.nunique() > 1 and (are_constants or few):
        return Coding("time+code", theirs.new, partner=others.letter.iloc[0])
    return None
