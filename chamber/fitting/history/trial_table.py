"""Makes sure that a table of trials tells all that its subjects met."""

from pathlib import Path

import pandas as pd

from chamber.analysis import frames
from chamber.config.errors import InputError
from chamber.core.ports import PORTS
from chamber.core.tally import TRIAL_COLUMNS
from chamber.io.formats.sheet import Sheet
from chamber.io.formats.trial_sheet import NEEDED, trials_in
from chamber.io.rig.file import Data
from chamber.io.run import Run

_USED = (*frames.SESSION, *TRIAL_COLUMNS, "chose_adjusting", "correct", "correction")
_CURE = "fit the event logs instead"


def checked_trials(data: Run | pd.DataFrame) -> pd.DataFrame:
    """Check a table of trials, and return it spelt as `run.trials` is."""
    if isinstance(data, Run):
        trials = data.trials
        if data.sessions["pecks"].sum() > 2 * (len(trials) + len(data.sessions)):
            raise InputError(f"these trials have many pecks each, and a table keeps one: {_CURE}")
    else:
        trials = data if _is_ours(data) else _read(data)
    chose = trials["choice"].notna()
    if not chose.any():
        raise InputError("the table has no trial with a choice")
    if (empty := chose & trials["rewarded"].isna()).any():
        raise InputError(f"column 'rewarded', row {empty.idxmax()}: is empty")
    if "chose_adjusting" in trials:
        sides = trials.groupby([*frames.SESSION, "chose_adjusting"])["choice"].nunique()
        if (sides > 1).any():
            raise InputError(f"the options swap sides, and a table has no colours: {_CURE}")
    return trials


def _is_ours(table: pd.DataFrame) -> bool:
    """Whether it is still as `run.trials` gave it, and so needs no reading."""
    whole, flags = ("session", "trial"), ("forced", "rewarded")
    return (
        {*frames.SESSION, *TRIAL_COLUMNS} <= set(table)
        and all(table[name].dtype.kind == "i" and not table[name].hasnans for name in whole)
        and all(table[name].dtype == bool for name in flags)
        and all(table[name].dtype == "category" for name in ("subject", "choice"))
        and tuple(table["choice"].cat.categories[: len(PORTS)]) == tuple(PORTS)
        and not table["subject"].hasnans
    )


def _read(table: pd.DataFrame) -> pd.DataFrame:
    """Read it as a sheet, so that a DataFrame means just what its spreadsheet would."""
    table = table.rename(columns=lambda name: str(name).strip().lower())
    frames.require(table, *NEEDED)
    used = table.loc[:, table.columns.isin(_USED)]
    if used.columns.has_duplicates:
        raise InputError(
            f"the table has two columns '{used.columns[used.columns.duplicated()][0]}'"
        )
    cells = {
        str(n): each.astype("string").fillna("").str.strip().tolist() for n, each in used.items()
    }
    try:
        return trials_in(
            Sheet(cells, [*range(2, len(used) + 2)], ","), Path("table"), Data()
        ).trials
    except ValueError as error:
        raise InputError(f"the table (its header is line 1): {error}") from None
