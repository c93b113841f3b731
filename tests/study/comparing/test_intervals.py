"""Scores against the library's own, and intervals against a known difference."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import shopperlens as sl
from planted_shoppers import hide, shoppers
from shopperlens.demographics.metrics import probability_scores
from shopperlens.study.comparing import intervals, splits
from shopperlens.study.comparing.scoring import score_split

SIZES = {"gender": 2, "age": 4}
CENTRES = {
    name: np.random.default_rng(size).normal(0, 0.3, (size, 12)) for name, size in SIZES.items()
}
METRICS = ["HL", "macF1", "wF1", "log loss"]


def test_a_split_s_rows_are_the_library_s_scores_with_and_without_each_block():
    receipts, truth = shoppers(200)
    known, scored = truth[:100].query("age != 'old'"), hide(truth[100:], 0.3).dropna(how="all")
    model = sl.Logistic().fit(receipts, known)
    chances = model.predict_proba(receipts)
    rows = score_split(chances, splits.Split(splits.NEW_USER, 1.0, 0, known, scored))
    for block in (0, 3):
        kept = scored[splits.jackknife(scored.index)[block]]
        expected = pd.concat(
            [sl.scores(kept, model.decide(chances)), probability_scores(kept, chances)]
        )
        expected = expected.drop("AUC age")  # ours also counts the class that the model never saw
        assert rows.loc[block, expected.index].tolist() == pytest.approx(expected.tolist())


def by_centroids(features, labels, split):
    """A real learner, quick enough to run thousands of times."""
    parts = {}
    for name, size in SIZES.items():
        members = np.eye(size + 1)[split.known[name].reindex(labels.index).fillna(size).astype(int)]
        counts = members[:, :size].sum(axis=0) + 1
        centres = members[:, :size].T @ features / counts[:, None]
        logits = features @ centres.T - np.square(centres).sum(axis=1) / 2 + np.log(counts)
        parts[name] = pd.DataFrame(softmax(logits, axis=1), labels.index)
    return pd.concat(parts, axis=1)


def one_study(seed, share):
    """The intervals of a model that reads 12 features, less one that reads 8 of them."""
    rng, ids = np.random.default_rng(seed), [f"{seed} {k}" for k in range(800)]
    codes = {
        "gender": rng.choice(2, 800, p=[0.4, 0.6]),
        "age": rng.choice(4, 800, p=[0.2, 0.5, 0.2, 0.1]),
    }
    features = rng.normal(size=(800, 12)) + sum(CENTRES[name][own] for name, own in codes.items())
    labels = pd.DataFrame(codes, ids, dtype=float)
    cases = splits.masks(labels, [share], 10, seed) if share else splits.folds(labels, 5, 2, seed)
    first, second = (
        pd.concat(score_split(by_centroids(read, labels, c), c) for c in cases)
        for read in (features, features[:, :8])
    )
    return pd.DataFrame({metric: intervals.difference(first, second, metric) for metric in METRICS})


def coverage(share, studies):
    """The true difference is the mean over all the studies, each with customers of its own."""
    ends = pd.concat([one_study(seed, share) for seed in range(studies)])
    truth = ends.loc["mean"].mean()
    return (ends.loc["low"].le(truth) & ends.loc["high"].ge(truth).to_numpy()).mean()


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.1, 0.9], ids="{:.0%} observed".format)
def test_intervals_hold_their_level(share):
    assert 0.9 <= coverage(share, 60).mean() <= 0.99
