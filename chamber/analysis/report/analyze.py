"""`chamber.analyze`: the sections that suit a run's logs, as tables and as one page."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from chamber.analysis.report.logs import Logs, Options
from chamber.analysis.report.page import Block, Note, Page, Section, Table
from chamber.analysis.report.sections import SECTIONS
from chamber.analysis.steady import check_baseline
from chamber.config.errors import InputError
from chamber.io.find import Paths
from chamber.io.read import read
from chamber.io.run import Run
from chamber.io.write import refuse_existing

FILE = "report.html"


class Report:
    """The analyses of a run. Nothing is drawn until it is saved."""

    def __init__(self, logs: Logs, subtitle: str = "") -> None:
        self._logs = logs
        protocols = [header.get("protocol") or {} for header in logs.run.headers]
        titles, sources = (
            "; ".join(dict.fromkeys(each[name] for each in protocols if each.get(name)))
            for name in ("title", "source")
        )
        subjects = logs.sessions["subject"].unique()
        who = ", ".join(subjects) if len(subjects) <= 3 else f"{len(subjects):,} subjects"
        self._page = Page(
            titles or f"Sessions of {who}",
            list(_sections(logs)),
            " \N{MIDDLE DOT} ".join(filter(None, [sources, subtitle])),
            _banner(logs.run),
        )

    @property
    def title(self) -> str:
        return self._page.title

    @property
    def banner(self) -> str:
        """What is said of data that no animal made. It is empty for real logs."""
        return self._page.banner

    @property
    def sections(self) -> list[str]:
        """The headings, in order."""
        return [section.title for section in self._page.sections]

    @property
    def notes(self) -> list[str]:
        """What the page says of its methods, and its warnings."""
        return self._page.notes()

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table, by the name of its CSV file without the `.csv`."""
        return self._page.tables()

    @property
    def figures(self) -> dict[str, str]:
        """Each figure's SVG, by the name of its file without the `.svg`."""
        drawn = self._page.figures().items()
        return {name.removesuffix(".svg"): svg.decode() for name, svg in drawn}

    def save(self, folder: str | Path) -> Path:
        """Write report.html, with its tables and figures beside it, and return its path."""
        file = Path(folder, FILE)
        refuse_existing([file])
        self._page.save(file, self._marked)
        return file

    def __repr__(self) -> str:
        return f"<Report on {self.title}, with the tables {', '.join(self.tables)}>"

    def _marked(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the column `synthetic`, since a table travels without its report."""
        synthetic = [bool(header.get("synthetic")) for header in self._logs.run.headers]
        if not any(synthetic):
            return table
        names = [name for name in ("subject", "session") if name in table]
        if not names or all(synthetic):
            return table.assign(synthetic=True)
        simulated = self._logs.sessions[synthetic]
        rows, wanted = (pd.MultiIndex.from_frame(each[names]) for each in (table, simulated))
        return table.assign(synthetic=rows.isin(wanted))


def analyze(
    logs: Run | Paths,
    rig: str | Path | None = None,
    out: str | Path | None = None,
    *,
    sessions: Sequence[int] = (),
    last: int = 3,
    baseline: str | None = None,
    skip_damaged: bool = False,
    subtitle: str = "",
) -> Report:
    """Analyse a run, or whatever `read` takes. With `out`, save the report in that folder.

    A phase's steady state is its `last` sessions. Measures are also given as proportions of the
    `baseline` phase: by default, rates are over the first. `sessions` are drawn in detail.
    """
    if isinstance(logs, Run) and rig is not None:
        raise InputError("a run has been read already: give the rig file to chamber.read")
    if last < 1:
        raise InputError(f"last is a number of sessions, 1 or more, not {last}")
    if out is not None:
        refuse_existing([Path(out, FILE)])
    run = logs if isinstance(logs, Run) else read(logs, rig, skip_damaged)
    if run.starting_rig:
        raise InputError(
            "a Med-PC file cannot be analysed until a rig file says what its codes mean: complete "
            '`chamber.read(path).starting_rig`, and give it as rig="FILE.toml"'
        )
    if missing := set(sessions) - set(run.sessions["session"]):
        raise InputError(f"no subject has a session {min(missing)}")
    studied = Logs(run, Options(sessions, last, baseline))
    if baseline is not None:
        check_baseline(baseline, studied.sessions)
    report = Report(studied, subtitle)
    if out is not None:
        report.save(out)
    return report


def write_report(
    run: Run, folder: str | Path, subtitle: str = "", sessions: Sequence[int] = (), last: int = 3
) -> Path:
    """Analyse a run, save the report in `folder`, and return the path of its page."""
    return analyze(run, sessions=sessions, last=last, subtitle=subtitle).save(folder)


def _sections(logs: Logs) -> Iterator[Section]:
    """Yield the sections that suit the logs. Those with only links to tables make one, the last."""
    links: list[Block] = []
    for title, make in SECTIONS.items():
        # Two studies may have the same note.
        blocks = list({b if isinstance(b, Note) else id(b): b for b in make(logs)}.values())
        if all(isinstance(block, Table) and not block.shown for block in blocks):
            links += blocks
        else:
            yield Section(title, blocks)
    if links:
        yield Section("More tables", links)


def _banner(run: Run) -> str:
    total = len(run.headers)
    if count := sum(bool(header.get("played_by_hand")) for header in run.headers):
        return (
            f"Synthetic data, played by hand: {count:,} of {total:,} session(s) were played by a "
            "person with chamber play, and are neither an animal's nor a model's."
        )
    count = sum(bool(header.get("synthetic")) for header in run.headers)
    if count == total:
        return "Synthetic data: these sessions were simulated, and no animal made them."
    if count:
        return f"Partly synthetic data: {count:,} of {total:,} sessions were simulated."
    if any(header.get("synthetic") is None for header in run.headers):
        return "Some of these logs do not say whether they are real or simulated."
    return ""
