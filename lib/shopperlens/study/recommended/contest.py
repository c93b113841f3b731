"""The recommended model's rivals at their best, and the model with inputs taken away."""

from dataclasses import replace

import pandas as pd

from shopperlens.demographics.baselines.boosting import Boosting
from shopperlens.demographics.baselines.linear import Logistic
from shopperlens.demographics.model import Model
from shopperlens.study.comparing.experiments import Grid, Trial, trials_of
from shopperlens.study.comparing.protocol import TUNED, Protocol
from shopperlens.study.datasets.entries import Dataset

LOGISTIC, HINDSIGHT = "Logistic, any columns", "Logistic in hindsight"
ONE_COLUMN = "Recommended, one column"


def tuned_logistic(protocol: Protocol, grid: Grid) -> pd.DataFrame:
    """Logistic regression on its best column, or all of them, then at its best settings."""
    columns = ["item", *protocol.baskets.lines.context]
    choices = list(dict.fromkeys([*((name,) for name in columns), tuple(columns)]))
    return protocol.at_its_best(protocol.build(Logistic), {"columns": choices}, grid, name=LOGISTIC)


def tuned_boosting(protocol: Protocol, grid: Grid) -> pd.DataFrame:
    """Gradient boosting on all the columns."""
    columns = ("item", *protocol.baskets.lines.context)
    return protocol.at_its_best(protocol.build(Boosting, columns=columns), grid)


def logistic_in_hindsight(protocol: Protocol, grid: Grid) -> pd.DataFrame:
    """A bound, not a model: the column and settings that turn out best on each test fold."""
    columns = [(name,) for name in ["item", *protocol.baskets.lines.context]]
    folds = protocol.new_user
    untuned = trials_of(protocol.build(Logistic), folds)
    best = protocol.evaluator.tune(untuned, {"columns": columns, **grid})
    return protocol.runs(list(map(Trial, best, folds, strict=False)), TUNED, HINDSIGHT)


def by_input(model: Model, protocol: Protocol) -> pd.DataFrame:
    """The model on what was ever bought, then with each further kind of input added in turn."""
    receipts = protocol.receipts
    steps = {"which items": receipts[["customer", "item"]].drop_duplicates()}
    steps["+ how often"] = receipts[["customer", "item"]]
    names = {"time": "weekday and hour", "amount": "spend"}
    columns = ["customer", "item"]
    for column in [*protocol.baskets.lines.context, *(name for name in names if name in receipts)]:
        columns.append(column)
        steps[f"+ {names.get(column, column)}"] = receipts[columns]
    runs = []
    for name, lines in steps.items():
        data = Dataset(lines, protocol.demographics, test=protocol.data.test)
        runs.append(replace(protocol, data=data).compare({name: model}))
    return pd.concat(runs, ignore_index=True)
