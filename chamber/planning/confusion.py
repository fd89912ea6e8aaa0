"""How often one agent is mistaken for another."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import pandas as pd

from chamber.birds.agent import Agent
from chamber.errors import InputError
from chamber.fitting.models import Agents, label_of, models_of
from chamber.logs.run import Run
from chamber.planning.design import Design
from chamber.planning.measures import blind_fit

NONE = "none"
"""Stands for the best agent where no fit could be made."""


def confusion_table(design: Design, rivals: Agents, known: Collection[str]) -> pd.DataFrame:
    birds = {model.label: model.bird for model in models_of(rivals, {})}
    if (label := label_of(design.bird)) in birds:
        raise InputError(f"a rival is also named '{label}': give a dict, with a label for each")
    birds = {label: design.bird} | birds
    judge, rows = partial(_best, birds, known), []
    for name, bird in birds.items():
        best = replace(design, bird=bird).run(judge, "events")
        rows.append({"truth": name, **best["best"].value_counts(normalize=True)})
    table = pd.DataFrame(rows)
    return table.reindex(columns=["truth", *birds, *{NONE} & set(table)]).fillna(0.0)


def _best(birds: dict[str, Agent], known: Collection[str], run: Run) -> dict[str, str]:
    scores = {label: blind_fit(run, bird, known).scores["bic"] for label, bird in birds.items()}
    fitted = {label: bic.iloc[0] for label, bic in scores.items() if len(bic)}
    return {"best": min(fitted, key=fitted.__getitem__, default=NONE)}
