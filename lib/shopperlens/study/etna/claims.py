"""The paper's claims, each judged against zero and against the size that was published."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from shopperlens.study.comparing.intervals import difference, signed
from shopperlens.study.comparing.named import in_a_sentence
from shopperlens.study.comparing.protocol import SETTINGS, settings_in
from shopperlens.study.comparing.splits import PARTIAL
from shopperlens.study.etna import published
from shopperlens.study.etna.released import RELEASED_ETN

SUPPORTED, SMALLER, REVERSED, UNDECIDED = (
    "supported",
    "smaller than published",
    "reversed",
    "undecided",
)
SIGNS = {"HL": -1, "macF1": 1, "wF1": 1}  # which turn a difference into a gain
REWEIGHTED_SVD = "SVD, reweighted"
KEY = (
    "A cell is the first model's gain, with its 95% interval, and the paper's gain "
    "on MVP. **Supported:** the interval is above zero, and reaches the published gain. **Smaller "
    "than published:** it lies below that gain, and may or may not hold zero. **Reversed:** it is "
    "below zero. **Undecided:** it holds both. For models said to be alike, the yardstick is the "
    "paper's gain from attention: the claim is supported if the interval lies within that either "
    "way, and reversed if it lies outside. Verdicts follow from the figures as they are printed."
)


class Claim(NamedTuple):
    first: str
    second: str
    alike: bool = False

    def __str__(self) -> str:
        relation = "is like" if self.alike else "beats"
        return f"{in_a_sentence(self.first)} {relation} {in_a_sentence(self.second)}"


CLAIMS = [
    Claim("JNE", "SVD"),
    Claim("SNE", "JNE", alike=True),
    Claim("SEP", "JNE", alike=True),
    Claim("ETN", "JNE"),
    Claim("ETN", "SEP"),
    Claim(RELEASED_ETN, "JNE"),
    Claim(RELEASED_ETN, "SEP"),
    Claim("ETNA", "ETN"),
    Claim("ETNA", "JNE"),
    Claim("ETNA", "SNE"),
    Claim("ETNA", "SVD"),
    Claim("ETNA", REWEIGHTED_SVD),
]


def judge(low: float, high: float, size: float, alike: bool = False) -> str:
    """From the interval of a gain, and the `size` that was published (NaN, if none was)."""
    low, high, size = np.round([low, high, size], 3)
    if alike:
        if -size <= low and high <= size:
            return SUPPORTED
        return REVERSED if low > size or high < -size else UNDECIDED
    if high < 0:
        return REVERSED
    if high < size:
        return SMALLER
    return SUPPORTED if low > 0 else UNDECIDED


def gain(first: pd.DataFrame, second: pd.DataFrame, metric: str) -> pd.Series:
    """The interval of how much better the first model's runs are."""
    return (
        difference(first, second, metric)
        if SIGNS.get(metric, -1) > 0
        else difference(second, first, metric)
    )


def published_gain(first: str, second: str, metric: str, task: str, share: float) -> float:
    """Our variants of a model stand against the paper's one figure for it."""
    theirs = published.scores_at(task, share)[metric]
    ours, other = (theirs.get(name.partition(",")[0], np.nan) for name in (first, second))
    return SIGNS[metric] * (ours - other)


def sne_is_jne(runs: pd.DataFrame) -> bool:
    """Whether the two were one model, as they are where attributes have too many combinations."""
    sne, jne = (runs.loc[runs["model"] == name, [*SIGNS]].to_numpy() for name in ("SNE", "JNE"))
    return bool(len(sne)) and np.array_equal(sne, jne)


def verdicts(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each setting, claim and metric."""
    rows, runs = [], runs[runs["model"] != "SNE"] if sne_is_jne(runs) else runs
    for setting, own in settings_in(runs).items():
        models, (task, share, _) = dict(list(own.groupby("model"))), SETTINGS[setting]
        for claim in (c for c in CLAIMS if c.first in models and c.second in models):
            for metric in SIGNS:
                ends = gain(models[claim.first], models[claim.second], metric)
                yardstick = ("ETNA", "ETN") if claim.alike else (claim.first, claim.second)
                size = published_gain(*yardstick, metric, task, share)
                verdict = judge(ends["low"], ends["high"], size, claim.alike)
                about = {"setting": setting, "claim": str(claim), "metric": metric}
                rows.append(
                    {**about, "verdict": verdict, **ends, "size": size, "alike": claim.alike}
                )
    return pd.DataFrame(rows)


def overall(judged: pd.DataFrame) -> pd.Series:
    """By setting and claim, the verdict of at least two of the three metrics, or else `mixed`."""
    by_claim = judged.groupby(["setting", "claim"], sort=False)["verdict"]
    return by_claim.agg(lambda own: own.mode()[0] if own.duplicated().any() else "mixed")


def verdict_table(judged: pd.DataFrame) -> pd.DataFrame:
    """A row for each setting and claim, and a column a metric."""

    def cell(row: pd.Series) -> str:
        size = f"within {row['size']:.3f}" if row["alike"] else f"paper {row['size']:+.3f}"
        ends = signed(row[["mean", "low", "high"]].astype(float))
        return f"{row['verdict']}: {ends}; {'no published size' if pd.isna(row['size']) else size}"

    cells = judged.assign(cell=judged.apply(cell, axis=1))
    return cells.pivot_table("cell", ["setting", "claim"], "metric", aggfunc="first", sort=False)


def against_jne(runs: pd.DataFrame, shares: list[float]) -> pd.DataFrame:
    """For the paper's Table 3: ETN's gain on JNE, by its equations and as it was released."""
    rows = {}
    for share in shares:
        own = runs[(runs["task"] == PARTIAL) & (runs["share"] == share)]
        models = dict(list(own.groupby("model")))
        for metric in SIGNS:
            row = {
                name: signed(gain(models[name], models["JNE"], metric))
                for name in ("ETN", RELEASED_ETN)
            }
            size = np.nan
            if share in published.TABLE_3.index:
                size = published_gain("ETN", "JNE", metric, PARTIAL, share)
            ends = gain(models[RELEASED_ETN], models["JNE"], metric)
            rows[f"{share:.0%}", metric] = row | {
                "published": size,
                "verdict on it": judge(ends["low"], ends["high"], size),
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["observed", "metric"])
