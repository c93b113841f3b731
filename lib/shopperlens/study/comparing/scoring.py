"""From one split's predictions to its rows in a table of runs."""

import numpy as np
import pandas as pd

from shopperlens.demographics.labels import class_numbers
from shopperlens.demographics.metrics import METRICS, auc, losses, scores_of_codes
from shopperlens.study.comparing.splits import NEW_USER, Split, jackknife


def score_split(probabilities: pd.DataFrame, split: Split) -> pd.DataFrame:
    """Every metric for each of the `jackknife`'s sets of customers, from their class probabilities.

    Block 0 is what `sl.scores` and `probability_scores` give. AUC is for new users only.
    """
    truth = split.scored.dropna(how="all")
    chances, actual = {}, []
    for name, labels in truth.items():
        own = probabilities.loc[truth.index, name] if name in probabilities else truth[[]]
        unseen = labels[class_numbers(labels, [*own]) < 0].dropna().unique().tolist()
        chances[name] = own.reindex(columns=[*own, *unseen], fill_value=0).to_numpy(float)
        actual.append(class_numbers(labels, [*own, *unseen]))
    codes = np.column_stack(actual)
    guessed = np.column_stack(
        [np.where(p.any(axis=1), p.argmax(axis=1), -1) for p in chances.values()]
    )

    rows = []
    for block, kept in enumerate(jackknife(truth.index)):
        row = dict(zip(METRICS, scores_of_codes(codes[kept], guessed[kept]), strict=True))
        row["log loss"] = 0.0
        for (name, own), labels in zip(chances.items(), codes.T, strict=True):
            if (known := kept & (labels >= 0)).any():
                row["log loss"] += losses(own[known], labels[known]).mean()
                if split.task == NEW_USER:
                    row[f"AUC {name}"] = auc(own[known], labels[known])
        rows.append({**split.about, "known": len(split.known), "block": block, **row})
    return pd.DataFrame(rows)
