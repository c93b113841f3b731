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
    overlap = whole["overlap"].iloc[0]
    variance = values.var() * (1 / max(len(values), 1) + overlap)
    freedom = len(values) - 1
    if len(blocks):  # one fixed test set: add what its blocks say of sampling its customers
        means = blocks.groupby("block")[metric].mean()
        variance, freedom = variance + means.sem() ** 2, len(means) - 1
    margin = stats.t.ppf(0.975, freedom) * np.sqrt(variance)
    return pd.Series({"mean": 0, "low": -margin, "high": margin}) + values.mean()


def summarise(runs: pd.DataFrame, metric: str, by: list[str]) -> pd.DataFrame:
    """`interval` for each group, in order of appearance."""
    return runs.groupby(by, sort=False)[list(runs)].apply(interval, metric)


def difference(first: pd.DataFrame, second: pd.DataFrame, metric: str) -> pd.Series:
    """`interval` of first minus second, split by split."""
    paired = first.set_index(SPLIT)[metric] - second.set_index(SPLIT)[metric]
    return interval(paired.dropna().reset_index(), metric)


def differences(runs: pd.DataFrame, reference: str, metric: str) -> pd.DataFrame:
    """A row a model: the `difference` of that model minus the reference model."""
    models = dict(list(runs.groupby("model", sort=False)))
    base = models.pop(reference)
    rows = {name: difference(own, base, metric) for name, own in models.items()}
    return pd.DataFrame(rows, ["mean", "low", "high"]).T.rename_axis("model")


def against(runs: pd.DataFrame, reference: str, metrics: list[str]) -> pd.DataFrame:
    """`differences` as text, a column a metric."""
    return pd.DataFrame({m: differences(runs, reference, m).apply(signed, axis=1) for m in metrics})


def table(runs: pd.DataFrame, metrics: list[str], by: list[str]) -> pd.DataFrame:
    """A column a metric, each cell `mean ± margin`."""
    return pd.DataFrame({m: summarise(runs, m, by).apply(plus_minus, axis=1) for m in metrics})


def plus_minus(ends: pd.Series) -> str:
    """An interval as `0.302 ± 0.004`."""
    return f"{ends['mean']:.3f} ± {ends['high'] - ends['mean']:.3f}"


def signed(ends: pd.Series) -> str:
    """A difference as `-0.004 (-0.009 to +0.001)`."""
    mean, low, high = ends[["mean", "low", "high"]].round(3) + 0.0  # -0.0 becomes 0.0
    return f"{mean:+.3f} ({low:+.3f} to {high:+.3f})"


def in_words(ends: pd.Series) -> str:
    """What a difference's interval allows one to say of the first against the second."""
    if ends["high"] < 0:
        return "lower"
    return "higher" if ends["low"] > 0 else "not clearly different"
