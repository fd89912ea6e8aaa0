"""The HTML report on a run."""

from chamber.analysis.report.write import write_report

__all__ = ["write_report"]
