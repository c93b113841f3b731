"""The leaderboard, from the stored runs."""

from pathlib import Path

import pandas as pd

from shopperlens.study.comparing import intervals
from shopperlens.study.comparing.splits import NEW_USER
from shopperlens.study.stages.markdown import markdown_table
from shopperlens.study.stages.tables import read_csv

# Each stored table of runs, and which of its rows enter: every model at its best.
SOURCES = {
    "02_baselines/baseline_scores": "setting == 'tuned'",
    "02_baselines/neural_scores": "setting == 'tuned'",
    "03_etna/scores": "setting == 'tuned'",
    "04_ablations/scores": "setting == 'tuned'",
    "08_recommended_model/curve": "model == 'Recommended'",
    "08_recommended_model/rivals": "model not in ['POP', 'Logistic in hindsight']",
    "11_rivals/scores": "setting == 'tuned'",
}
FOLDS = 5  # so a study's first five splits are the leaderboard's
METRICS = ["log loss", "HL", "macF1", "wF1"]
TITLES = {"mvp": "MVP", "ta_feng": "Ta-Feng", "complete_journey": "Complete Journey"}
INTRODUCTION = """\
# Leaderboard

New customers, by five-fold cross-validation on frozen splits, best first. Every model but the \
recommended one is tuned within each fold's known labels. Cells are means ± 95% margins, and \
*behind* is the paired difference in log loss from the first row. Seconds are those of one fit on \
one thread, without its tuning. [How to enter](../docs/benchmark.md).
"""


def stored_entries(project: Path, dataset: str) -> pd.DataFrame:
    """The runs of every model on the first repeat of the folds, with `reads` and `seconds`."""
    folder, found = project / "results" / dataset, []
    for name, rows in SOURCES.items():
        if (folder / f"{name}.csv").exists():
            runs = read_csv(folder / f"{name}.csv").query(rows)
            times = read_csv(folder / "times" / f"{name.replace('/', '.')}.csv")
            found.append(runs.merge(times, on=["model", "setting"]))
    if not found:
        return pd.DataFrame()
    return pd.concat(found).query(f"task == '{NEW_USER}' and share == 1 and split < {FOLDS}")


def ranked(entries: pd.DataFrame) -> pd.DataFrame:
    """A row a model, by log loss."""
    order = intervals.summarise(entries, "log loss", ["model"])["mean"].sort_values().index
    table = intervals.table(entries, METRICS, ["model"]).loc[order]
    table.insert(1, "behind", intervals.against(entries, order[0], ["log loss"])["log loss"])
    costs = entries.groupby("model")[["reads", "seconds"]].first()
    return table.join(costs)


def page(project: Path) -> str:
    """The text of `results/leaderboard.md`."""
    parts = [INTRODUCTION]
    for dataset, title in TITLES.items():
        if len(entries := stored_entries(project, dataset)):
            parts.append(f"## {title}\n\n{markdown_table(ranked(entries), digits=1)}\n")
    return "\n".join(parts)
