"""When the subjects pecked."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from chamber import analysis, plots
from chamber.analysis import frames
from chamber.analysis.frames import CONDITION, SESSION, pieces
from chamber.analysis.report.logs import Logs
from chamber.analysis.report.page import Block, Note, Table
from chamber.analysis.report.panels import panels


def intervals(logs: Logs) -> Iterator[Block]:
    if (responses := logs.free_operant.responses) is not None:
        yield from _free_operant(logs, responses)
    if (trials := logs.discrete.having("latency").trials) is not None:
        latencies = analysis.latencies(trials)
        by = [*CONDITION, "forced", "choice"]
        if logs.has("adjusting"):  # its options change sides
            sided = frames.session_rows(latencies, logs.untitrated.sessions) >= 0
            latencies["choice"] = latencies["choice"].where(sided)
            by = by if sided.any() else by[:-1]
        table = analysis.quartiles(latencies, logs.sessions, "latency", by)
        yield Table("Latency from the keys' offer to the choice (s)", table, "latencies.csv")
    logs = logs.untitrated  # there, a pause is only the ITI
    if logs.events is None:
        return
    pauses = analysis.post_reinforcement_pauses(logs.events)
    if pauses["pause"].notna().any():
        by = [*CONDITION, "includes_food"] if pauses["includes_food"].any() else [*CONDITION]
        caption = "Pause from the end of food to the next peck with an effect, any ITI included (s)"
        yield Table(caption, analysis.quartiles(pauses, logs.sessions, "pause", by), "pauses.csv")
        if "includes_food" in by:
            yield Note("Where the log gives no end of food, the pause runs from its start.")


def _free_operant(logs: Logs, responses: pd.DataFrame) -> Iterator[Block]:
    parts = (analysis.inter_response_times(piece)[[*SESSION, "irt"]] for piece in pieces(responses))
    irts = analysis.labelled(pd.concat(parts, ignore_index=True), logs.sessions)
    if len(irts):
        yield Note(
            "An inter-response time (IRT) runs between two pecks with an effect, on any keys. "
            "One that holds food or a trial's start is left out, unless food goes by the length of "
            "waits, as on DRL: then the wait from the end of food counts too."
        )
        yield from panels(irts, plots.irt_histogram)
        yield Table("IRTs (s)", analysis.quartiles(irts, logs.sessions, "irt"), "irts.csv")


def around_food(logs: Logs) -> Iterator[Block]:
    if logs.events is None or not logs.sessions["rewards"].any():
        return
    if logs.free_operant.events is None and (logs.summary["pecks_without_effect"] == 0).all():
        return  # the trials' own timing would be all that it showed
    rates = analysis.aligned_rates(logs.events, logs.sessions, "reward", before=15, after=30)
    rates = rates[rates.groupby([*CONDITION, "key"], dropna=False)["pecks"].transform("sum") > 0]
    if len(rates):
        yield Note(
            "Every peck, with or without effect, in bins of 1 s around the start of food. "
            "A peck that earns food at once falls in the last bin before 0."
        )
        yield from panels(rates, partial(plots.aligned_rates, event="food"))
        yield Table("The rates", rates, "rates_around_food.csv", shown=False)
