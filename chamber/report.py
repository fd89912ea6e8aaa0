"""The report on a run."""

from chamber.analysis.report.analyze import Report, write_report

__all__ = ["Report", "write_report"]
