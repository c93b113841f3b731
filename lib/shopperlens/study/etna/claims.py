"""The paper's claims, each judged on paired differences in Hamming loss."""

import pandas as pd

from shopperlens.study.comparing.intervals import difference, signed
from shopperlens.study.comparing.protocol import SETTINGS, runs_in

MARGIN = 0.005  # models this close are equal
SUPPORTED, UNDECIDED, CONTRADICTED = "supported", "undecided", "contradicted"
PAPERS_BASELINES = ["POP", "SVD", "JNE", "SNE"]


def judge(relation: str, low: float, high: float) -> str:
    """Judge `first <relation> second` from the interval of first's loss minus second's."""
    if relation == "equals":
        holds, fails = low > -MARGIN and high < MARGIN, low > MARGIN or high < -MARGIN
    else:  # a gain that is surely smaller than the margin is no gain
        fails = low > -MARGIN
        holds = high < 0 and not fails
        if relation == "is no better than":
            holds, fails = fails, holds
    return SUPPORTED if holds else CONTRADICTED if fails else UNDECIDED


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
    rows, weakness = [], [SUPPORTED, UNDECIDED, CONTRADICTED].index
    for setting in SETTINGS:
        models = dict(list(runs_in(runs, setting).groupby("model")))
        for claim, (firsts, relation, seconds) in claims.items():
            tests = []
            for first, second in ((a, b) for a in firsts for b in seconds if {a, b} <= set(models)):
                ends = difference(models[first], models[second], "HL")
                verdict = judge(relation, ends["low"], ends["high"])
                tests.append(
                    (
                        weakness(verdict),
                        ends["mean"],
                        verdict,
                        f"{first} - {second} = {signed(ends)}",
                    )
                )
            if tests:
                rows.append((claim, setting, *max(tests)[2:]))
    return pd.DataFrame(rows, columns=["claim", "setting", "verdict", "evidence"])


def verdict_table(judged: pd.DataFrame) -> pd.DataFrame:
    """A row a claim, a column a setting."""
    cells = judged.assign(cell=judged["verdict"] + ": " + judged["evidence"])
    wide = cells.pivot(index="claim", columns="setting", values="cell")
    return wide.loc[judged["claim"].unique(), judged["setting"].unique()]
