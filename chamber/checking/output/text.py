"""A check as plain text."""

import textwrap
from collections.abc import Iterator

from chamber.checking.output.result import (
    Result,
    described,
    difference_lines,
    forecast_notes,
    forecast_table,
    heading,
    saved_lines,
    tried,
    verdict,
)
from chamber.io.text_table import TextTable

WIDTH = 100
MOST_LINES = 30
"""Of what one phase does, or saves. The JSON and the page have them all."""


def as_text(result: Result) -> str:
    lines = [*_findings(result), *_differences(result), "", *_measured(result)]
    lines += ["", *_forecast(result), *_wrapped(tried(result.run)), "", *_protocol(result)]
    if result.first_trials:
        lines += ["", "THE FIRST TRIALS, in seconds"]
        for trial, line in enumerate(result.first_trials, 1):
            lines += _wrapped(line, f"  {trial}: ", "     ")
    return "\n".join(lines)


def _findings(result: Result) -> Iterator[str]:
    yield from _wrapped(f"{result.name}: {result.title}" if result.title else result.name, "", "  ")
    yield from _wrapped(verdict(result), "", "")
    for finding in result.findings:
        yield from ["", heading(finding), *_wrapped(finding.problem)]
        if not finding.accepted:
            yield from _wrapped(finding.change, "  Change: ", " " * 10)
            if finding.command:
                yield f"  See it: {finding.command}"


def _differences(result: Result) -> Iterator[str]:
    if result.differences is not None:
        yield from ["", f"HOW IT DIFFERS from {result.against}"]
        for line in difference_lines(result):
            yield from _wrapped(line, "  ", "    ")


def _measured(result: Result) -> Iterator[str]:
    yield "WHAT IT DOES, as measured from the logs of birds that learn nothing"
    for phase, lines in described(result).items():
        indent = "    " if phase else "  "
        yield from [f"  In '{phase}'"] * bool(phase)
        yield from _at_most(lines, indent)
    if saved := saved_lines(result):
        yield from ["", "WHAT IT SAVES", *_at_most(saved, "  ")]


def _at_most(lines: list[str], indent: str) -> Iterator[str]:
    for line in lines[:MOST_LINES]:
        yield from _wrapped(line, indent, indent + "  ")
    if len(lines) > MOST_LINES:
        yield f"{indent}There are {len(lines) - MOST_LINES} more lines: see --out or --json."


def _forecast(result: Result) -> Iterator[str]:
    yield "WHAT WILL HAPPEN in each session"
    table = forecast_table(result)
    if table:
        yield textwrap.indent(str(TextTable.of(table[0], table[1:])), "  ")
    for note in forecast_notes(result.forecast):
        yield from _wrapped(note)


def _protocol(result: Result) -> Iterator[str]:
    yield f"THE PROTOCOL, from {result.source}" if result.source else "THE PROTOCOL"
    for paragraph in result.method:
        yield from _wrapped(paragraph, "  ", "    ")
    for assumption in result.assumed:
        yield from _wrapped(assumption, "  Assumed: ", " " * 11)


def _wrapped(text: str, first: str = "  ", rest: str = "  ") -> Iterator[str]:
    """Return text in wrapped lines. Paths and names stay whole, to be copied."""
    for line in text.splitlines():
        yield from textwrap.wrap(
            line,
            WIDTH,
            initial_indent=first,
            subsequent_indent=rest,
            break_long_words=False,
            break_on_hyphens=False,
        )
