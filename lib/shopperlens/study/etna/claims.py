"""The paper's claims, each judged on paired differences in Hamming loss."""

from itertools import product
from typing import NamedTuple

import pandas as pd

from shopperlens.study.comparing.intervals import difference, signed
from shopperlens.study.comparing.protocol import SETTINGS, runs_in

MARGIN = 0.005  # models this close are equal: about half of the paper's smallest claimed gain
SUPPORTED, UNDECIDED, CONTRADICTED = "supported", "undecided", "contradicted"
PAPERS_BASELINES = ["POP", "SVD", "JNE", "SNE"]


def judge(relation: str, low: float, high: float) -> str:
    """Judge `first <relation> second` from the interval of first's loss minus second's."""
    no_gain = low > -MARGIN  # a gain that is surely smaller than the margin is none
    gain = high < 0 and not no_gain
    if relation == "beats":
        holds, fails = gain, no_gain
    elif relation == "is no better than":
        holds, fails = no_gain, gain
    else:  # equals
        holds = low > -MARGIN and high < MARGIN
        fails = low > MARGIN or high < -MARGIN
    if holds:
        return SUPPORTED
    return CONTRADICTED if fails else UNDECIDED


class Comparison(NamedTuple):
    """Two models under one claim."""

    verdict: str
    gap: float  # the first's loss minus the second's
    evidence: str

    def weakness(self) -> tuple[int, float]:
        """Sorts the comparison that is worst for the claim last."""
        return [SUPPORTED, UNDECIDED, CONTRADICTED].index(self.verdict), self.gap


def verdicts(runs: pd.DataFrame) -> pd.DataFrame:
    """A row a claim and setting. A claim of several comparisons is as strong as its weakest."""
    rivals = [name for name in runs["model"].unique() if name not in ("SEP", "ETN", "ETNA")]
    claims = {
        "Learned embeddings beat SVD": (["JNE", "SNE"], "beats", ["SVD"]),
        "SNE is no better than JNE": (["SNE"], "is no better than", ["JNE"]),
        "SEP equals JNE": (["SEP"], "equals", ["JNE"]),
        "ETN beats JNE and SEP": (["ETN"], "beats", ["JNE", "SEP"]),
        "Attention helps": (["ETNA"], "beats", ["ETN"]),
        "ETNA beats the paper's baselines": (["ETNA"], "beats", PAPERS_BASELINES),
        "ETNA beats every baseline, ours too": (["ETNA"], "beats", rivals),
    }
    rows = []
    for setting in SETTINGS:
        models = dict(list(runs_in(runs, setting).groupby("model")))
        for claim, (firsts, relation, seconds) in claims.items():
            comparisons = [
                _compare(models, first, relation, second)
                for first, second in product(firsts, seconds)
                if first in models and second in models
            ]
            if comparisons:
                weakest = max(comparisons, key=Comparison.weakness)
                rows.append((claim, setting, weakest.verdict, weakest.evidence))
    return pd.DataFrame(rows, columns=["claim", "setting", "verdict", "evidence"])


def _compare(models: dict[str, pd.DataFrame], first: str, relation: str, second: str) -> Comparison:
    ends = difference(models[first], models[second], "HL")
    verdict = judge(relation, ends["low"], ends["high"])
    return Comparison(verdict, ends["mean"], f"{first} - {second} = {signed(ends)}")


def verdict_table(judged: pd.DataFrame) -> pd.DataFrame:
    """A row a claim, a column a setting."""
    cells = judged.assign(cell=judged["verdict"] + ": " + judged["evidence"])
    wide = cells.pivot(index="claim", columns="setting", values="cell")
    return wide.loc[judged["claim"].unique(), judged["setting"].unique()]
