"""The report on a run: the sections that suit its logs, and their tables."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from chamber.analysis.report.logs import Logs
from chamber.analysis.report.page import Page, Section
from chamber.analysis.report.sections import SECTIONS
from chamber.config.errors import InputError
from chamber.io.run import Run
from chamber.io.write import refuse_existing

FILE = "report.html"


def write_report(
    run: Run, folder: str | Path, subtitle: str = "", sessions: Sequence[int] = (), last: int = 3
) -> Path:
    """Write report.html and a CSV file for each table, and return the report's path.

    `sessions` are those to draw in detail. By default they are each subject's first and last.
    A phase's steady state is its `last` sessions.
    """
    file = Path(folder, FILE)
    refuse_existing([file])
    if missing := set(sessions) - set(run.sessions["session"]):
        raise InputError(f"no subject has a session {min(missing)}")
    if last < 1:
        raise InputError(f"last is a number of sessions, 1 or more, not {last}")
    logs = Logs(run, sessions, last)
    sections = [Section(name, list(blocks(logs))) for name, blocks in SECTIONS.items()]
    protocols = [header.get("protocol") or {} for header in run.headers]
    titles, sources = (
        "; ".join(dict.fromkeys(each[name] for each in protocols if each.get(name)))
        for name in ("title", "source")
    )
    subjects = run.sessions["subject"].unique()
    who = ", ".join(subjects) if len(subjects) <= 3 else f"{len(subjects):,} subjects"
    subtitle = " \N{MIDDLE DOT} ".join(filter(None, [sources, subtitle]))
    suited = [section for section in sections if section.blocks]
    page = Page(titles or f"Sessions of {who}", suited, subtitle, _banner(logs))
    page.save(file, partial(_marked, logs))
    return file


def _banner(logs: Logs) -> str:
    if logs.synthetic.all():
        return "Synthetic data: these sessions were simulated, and no animal made them."
    if count := logs.synthetic.sum():
        return (
            f"Partly synthetic data: {count:,} of {len(logs.sessions):,} sessions were simulated."
        )
    if any(header.get("synthetic") is None for header in logs.run.headers):
        return "Some of these logs do not say whether they are real or simulated."
    return ""


def _marked(logs: Logs, table: pd.DataFrame) -> pd.DataFrame:
    """A table travels without its report, so each row says whether simulation went into it."""
    if not logs.synthetic.any():
        return table
    simulated = logs.sessions[logs.synthetic.to_numpy()]
    names = [name for name in ("subject", "session") if name in table]
    if not names:
        return table.assign(synthetic=True)
    rows, wanted = (pd.MultiIndex.from_frame(each[names]) for each in (table, simulated))
    return table.assign(synthetic=rows.isin(wanted))
