"""Means and paired differences over splits, with 95% intervals.

Splits of one data set share customers, so their scores agree more than independent ones would.
The variance of their mean is taken as s² (1/splits + scored/known), after Nadeau and Bengio.
"""

import numpy as np
import pandas as pd
from scipy import stats

SPLIT = ["task", "share", "split", "block", "overlap"]


def interval(runs: pd.DataFrame, metric: str) -> pd.Series:
    """`mean`, `low` and `high` of one model's runs on one task."""
    whole, blocks = runs[runs["block"] == 0], runs[runs["block"] > 0]
    values = whole[metric].dropna()
    variance = values.var() * (1 / max(len(values), 1) + whole["overlap"].iloc[0])
    freedom = len(values) - 1
    if len(blocks):  # one fixed test set: add what its blocks say of sampling its customers
        means = blocks.groupby("block")[metric].mean()
        variance, freedom = variance + means.sem() ** 2, len(means) - 1
    margin = stats.t.ppf(0.975, freedom) * np.sqrt(variance)
    return pd.Series({"mean": 0, "low": -margin, "high": margin}) + values.mean()


def summarise(runs: pd.DataFrame, metric: str, by: list[str]) -> pd.DataFrame:
    """`interval` for each group, in order of appearance."""
    return runs.groupby(by, sort=False).apply(lambda group: interval(runs.loc[group.index], metric))


def difference(first: pd.DataFrame, second: pd.DataFrame, metric: str) -> pd.Series:
    """`interval` of first minus second, split by split."""
    paired = first.set_index(SPLIT)[metric] - second.set_index(SPLIT)[metric]
    return interval(paired.dropna().reset_index(), metric)


def against(runs: pd.DataFrame, reference: str, metrics: list[str]) -> pd.DataFrame:
    """Each model minus the reference model, as text."""
    models = dict(list(runs.groupby("model", sort=False)))
    base = models.pop(reference)
    rows = {
        name: {metric: signed(difference(own, base, metric)) for metric in metrics}
        for name, own in models.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def table(runs: pd.DataFrame, metrics: list[str], by: list[str]) -> pd.DataFrame:
    """A column a metric, each cell `mean ± margin`."""
    runs = runs.reset_index(drop=True)
    return pd.DataFrame({m: summarise(runs, m, by).apply(plus_minus, axis=1) for m in metrics})


def plus_minus(ends: pd.Series) -> str:
    """An interval as `0.302 ± 0.004`."""
    return f"{ends['mean']:.3f} ± {ends['high'] - ends['mean']:.3f}"


def signed(ends: pd.Series) -> str:
    """A difference as `-0.004 (-0.009 to +0.001)`."""
    return "{:+.3f} ({:+.3f} to {:+.3f})".format(*(ends[["mean", "low", "high"]].round(3) + 0.0))


def in_words(ends: pd.Series) -> str:
    """What a difference's interval allows one to say of the first against the second."""
    return "lower" if ends["high"] < 0 else "higher" if ends["low"] > 0 else "not clearly different"
