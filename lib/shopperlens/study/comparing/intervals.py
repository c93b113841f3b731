"""Means and paired differences over splits, with 95% intervals.

A mean varies for two reasons, and the interval adds both:

- **Which customers were scored.** Splits share them, so their scores agree more than independent
  ones would. This part comes from a jackknife that leaves the same block of customers out of every
  split. It serves any metric, F1 and AUC too.
- **Which labels and seeds each fit had.** This part is the variance between splits, less what their
  own scored customers explain, over their number.

In a table of runs, `block` 0 is a whole split, and block k is that split without block k.
"""

import numpy as np
import pandas as pd
from scipy import stats

SPLIT = ["split", "block"]


def interval(runs: pd.DataFrame, metric: str) -> pd.Series:
    """`mean`, `low` and `high` of one model's runs on one task."""
    scores = runs.pivot(index="split", columns="block", values=metric).dropna()
    whole, without = scores[0].to_numpy(), scores.drop(columns=0).to_numpy()
    splits, blocks = without.shape
    shared = without.mean(axis=0)
    of_customers, of_fits = (blocks - 1) * shared.var(), 0.0
    if splits > 1:
        own_noise = (blocks - 1) * (without - shared).var(axis=1).sum() / (splits - 1)
        of_fits = max(whole.var(ddof=1) - own_noise, 0) / splits
    margin = 0.0
    if variance := of_customers + of_fits:  # with Welch and Satterthwaite's degrees of freedom
        spread = of_customers**2 / (blocks - 1) + of_fits**2 / max(splits - 1, 1)
        margin = stats.t.ppf(0.975, variance**2 / spread) * np.sqrt(variance)
    return pd.Series({"mean": 0, "low": -margin, "high": margin}) + whole.mean()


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
