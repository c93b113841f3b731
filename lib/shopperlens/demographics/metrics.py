"""How good predictions are: the paper's seven metrics, and two that judge probabilities."""

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.tables.classes import has_births, on_terms
from shopperlens.data.tables.codes import places_in
from shopperlens.data.tables.ids import by_customer
from shopperlens.demographics.labels import class_numbers

METRICS = ["HL", "macP", "macR", "macF1", "wP", "wR", "wF1"]
SMALLEST = 1e-6  # the probability charged for a class that a model has never seen


def scores(truth: pd.DataFrame, predicted: pd.DataFrame) -> pd.Series:
    """Hamming loss and macro and weighted precision, recall and F1, as Kim et al. define them.

    HL is a customer's share of wrong attributes, averaged over customers. Precision and recall
    are those of label *combinations*, averaged over the combinations in the truth, and F1 is the
    harmonic mean of the two averages, unlike scikit-learn's. Cells missing in `truth` are not
    scored; a missing prediction is wrong.

    >>> truth = pd.DataFrame({"age": ["old", "young"], "gender": ["F", None]})
    >>> float(scores(truth, pd.DataFrame({"age": ["old", "young"], "gender": ["M", "M"]}))["HL"])
    0.25
    """
    truth, predicted = (by_customer(side).rename(columns=str) for side in (truth, predicted))
    truth = truth.dropna(how="all").dropna(axis=1, how="all")
    if truth.empty:
        raise InputError("The truth holds no label to score.")
    places = places_in(predicted.index, truth.index)
    for kind, absent in (
        ("attributes", truth.columns.difference(predicted.columns)),
        ("customers", truth.index[places < 0]),
    ):
        if len(absent):
            raise InputError(
                f"{len(absent):,} {kind} of the truth have no prediction, such as "
                f"{list(absent[:3])}. Predict them, or leave them out of the truth."
            )
    if has_births(truth):
        raise InputError("The truth holds dates of birth. Read it with year=, which gives ages.")
    predicted = predicted.iloc[places]
    actual, guessed = [], []
    for name in truth:
        if truth[name].dtype.kind in "iuf" and predicted[name].dtype == "category":
            truth[name] = on_terms(truth[name], predicted[name].cat.categories.tolist())
        classes = truth[name].dropna().unique().tolist()
        actual.append(class_numbers(truth[name], classes))
        guessed.append(class_numbers(predicted[name], classes))
    values = scores_of_codes(np.stack(actual, axis=1), np.stack(guessed, axis=1))
    return pd.Series(values, index=METRICS)


def scores_of_codes(actual: np.ndarray, guessed: np.ndarray) -> list[float]:
    """`scores` on class numbers (customers x attributes); every row has a known label."""
    known = actual >= 0
    wrong = known & (actual != guessed)
    # 0 is an attribute that is not scored, 1 a guess of no known class.
    both = np.concatenate([np.where(known, actual + 2, 0), np.where(known, guessed + 2, 0)])
    true, guess = _combinations(both).reshape(2, -1)
    support = np.bincount(true)  # the truth came first, so its combinations are 0, 1, 2, ...
    hits = np.bincount(true[true == guess], minlength=len(support))
    claimed = np.bincount(guess, minlength=len(support))[: len(support)]
    hamming_loss = (wrong.sum(axis=1) / known.sum(axis=1)).mean()
    macro, weighted = np.full(len(support), 1 / len(support)), support / len(true)
    values = [float(hamming_loss)]
    for weights in (macro, weighted):
        precision = weights @ (hits / np.maximum(claimed, 1))
        recall = weights @ (hits / support)
        f1 = 2 * precision * recall / (precision + recall) if recall else 0.0
        values += [float(precision), float(recall), float(f1)]
    return values


def _combinations(codes: np.ndarray) -> np.ndarray:
    """A number for each distinct row, from 0, in order of appearance."""
    numbers = np.zeros(len(codes), dtype="int64")
    for column in codes.T:
        if numbers.max() > 2**31:  # or the next digit might overflow
            numbers = pd.factorize(numbers)[0]
        numbers = numbers * (column.max() + 1) + column
    return pd.factorize(numbers)[0]


def losses(probabilities: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Minus the log probability of each customer's class of one attribute (-1: never seen)."""
    chance = np.where(codes >= 0, probabilities[np.arange(len(codes)), codes], 0)
    return -np.log(np.maximum(chance, SMALLEST))


def auc(probabilities: np.ndarray, codes: np.ndarray) -> float:
    """The area under the ROC curve of each class against the rest, averaged over classes."""
    areas = []
    for code, chances in enumerate(probabilities.T):
        members, others = chances[codes == code], np.sort(chances[codes != code])
        if pairs := len(members) * len(others):
            beaten = others.searchsorted(members, "left").sum()
            beaten_or_tied = others.searchsorted(members, "right").sum()
            areas.append((beaten + beaten_or_tied) / 2 / pairs)
    return float(np.mean(areas)) if areas else np.nan


def probability_scores(truth: pd.DataFrame, probabilities: pd.DataFrame) -> pd.Series:
    """Log loss, summed over attributes, and each attribute's AUC."""
    values = {"log loss": 0.0}
    for name in probabilities.columns.unique(0):
        known = truth[name].dropna()
        if len(known):
            chances = probabilities[name].loc[known.index]
            codes = class_numbers(known, chances.columns.tolist())
            values["log loss"] += losses(chances.to_numpy(), codes).mean()
            values[f"AUC {name}"] = auc(chances.to_numpy(), codes)
    return pd.Series(values)
