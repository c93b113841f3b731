"""The frozen splits, the manual's ways onto the leaderboard, and the committed page."""

import re

import numpy as np
import pandas as pd
import pytest

from imports import ROOT
from shopperlens import InputError
from shopperlens.study.leaderboard import benchmark, board

MANUAL = (ROOT / "docs/benchmark.md").read_text(encoding="utf-8")
MODULE, PREDICTIONS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture(scope="module")
def journey():
    return benchmark.Benchmark("complete_journey", ROOT)


@pytest.fixture(scope="module")
def truth(journey):
    """Probabilities that give each customer's own classes 0.9."""
    marks = {name: pd.get_dummies(labels, dtype=float) for name, labels in journey.labels.items()}
    soft = {name: own * 0.9 + (1 - own) * 0.1 / (own.shape[1] - 1) for name, own in marks.items()}
    return pd.concat({n: own.div(own.sum(axis=1), axis=0) for n, own in soft.items()}, axis=1)


def mean(cell):
    return float(cell.split()[0])


@pytest.mark.slow
def test_the_manual_s_module_and_predictions_reach_the_leaderboard(monkeypatch):
    assert len(MODULE.splitlines()) < 30
    monkeypatch.chdir(ROOT)
    made = {"__name__": "example"}
    exec(MODULE + PREDICTIONS, made)
    losses = made["board"]["log loss"].map(mean)
    assert losses["Recommended"] < losses["Recent"] < losses["POP"]
    assert made["board"].loc["Recent", "reads"].startswith("type")
    assert made["scores"].loc["Mine", "log loss"] == made["scores"].loc["POP", "log loss"]


def test_planted_predictions_get_their_known_score(journey, truth):
    scores = journey.score(truth.sample(frac=1, random_state=0))
    assert scores.index[0] == "Yours"
    assert mean(scores.loc["Yours", "HL"]) == 0
    expected = -np.log(0.9) * journey.labels.shape[1]
    assert mean(scores.loc["Yours", "log loss"]) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda chances: chances[1:], "Predict every labelled customer"),
        (lambda chances: chances * 2, "add up to 1"),
        (lambda chances: chances.iloc[:, 1:], "lack the column"),
    ],
)
def test_predictions_that_cannot_be_scored_are_refused(journey, truth, spoil, message):
    with pytest.raises(InputError, match=message):
        journey.score(spoil(truth))


def test_other_splits_are_refused(monkeypatch):
    monkeypatch.setattr(benchmark, "SEED", 1)
    with pytest.raises(InputError, match="checksum"):
        benchmark.Benchmark("complete_journey", ROOT)


def test_the_rivals_are_on_the_board_of_every_data_set():
    page = board.page(ROOT)
    assert all(page.count(f"| {name} ") == 3 for name in ("GRU", "Transformer", "CoLES", "ETNA"))
