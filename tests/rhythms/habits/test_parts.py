"""The shuffle, the mixture and the regression, against plain sums and planted answers."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multinomial
from sklearn.linear_model import LogisticRegression

from planted_habits import receipts, without_habits
from shopperlens.rhythms.habits.mixture import Cells, Grower, unmixed
from shopperlens.rhythms.habits.naming import name_habits
from shopperlens.rhythms.habits.shuffling import shuffled
from shopperlens.rhythms.softmax import fit_weights, mean_gain
from shopperlens.rhythms.visits import Visits


def frame(visits):
    return pd.DataFrame({name: getattr(visits, name) for name in ("who", "week", "day", "hour")})


@pytest.mark.parametrize("seed", range(5))
def test_a_shuffle_keeps_every_date_and_every_customer_s_weeks(seed):
    rng = np.random.default_rng(seed)
    who, day = without_habits(rng, 60, days=42)
    visits = Visits.of(receipts(rng, who, day, rng.integers(24, size=len(who))))
    before, after = frame(visits), frame(shuffled(visits, rng))
    for kept in (["who", "week"], ["day", "hour"]):
        assert after.groupby(kept).size().equals(before.groupby(kept).size())
    assert not after.duplicated(["who", "day"]).any()
    assert after.equals(after.sort_values(["who", "day"]))
    assert not after["day"].equals(before["day"])


def test_the_mixture_finds_planted_patterns_and_applies_bayes_rule():
    rng = np.random.default_rng(0)
    patterns = np.array([[3, 3, 3, 3, 3, 1, 1], [1, 1, 1, 1, 1, 6, 6]]) / 17
    counts = rng.multinomial(rng.integers(2, 20, 4000), patterns[(rng.random(4000) < 0.3) * 1])
    found = Grower(counts.astype(float), Cells(7, False), unmixed).best(2, 2, rng)
    order = np.argsort(-found.shares)
    np.testing.assert_allclose(found.patterns[order], patterns, atol=0.015)
    np.testing.assert_allclose(found.shares[order], [0.7, 0.3], atol=0.02)
    joint = found.shares * multinomial.pmf(counts[0], counts[0].sum(), found.patterns)
    np.testing.assert_allclose(found.explain(counts)[0][0], joint / joint.sum())


def test_the_regression_on_two_options_is_logistic():
    rng = np.random.default_rng(0)
    clues = rng.normal(size=(500, 3))
    came = rng.random(500) < 1 / (1 + np.exp(-clues @ [2, -1, 0]))
    ours = fit_weights(clues.T[:, None], np.stack([~came, came]) * 1.0, np.zeros(1), penalty=4)
    theirs = LogisticRegression(alpha=4, fit_intercept=False, tol=1e-9).fit(clues, came)
    np.testing.assert_allclose(ours, theirs.coef_[0], atol=1e-3)


def test_the_interval_of_a_gain_holds_its_level_when_a_customer_s_visits_agree():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        visits = 1 + rng.poisson(5, 300)
        found = mean_gain(visits * rng.normal(0.1, 1, 300), visits)
        covered.append(found["low"] < 0.1 < found["high"])
    assert 0.92 < np.mean(covered) < 0.98


def test_names_say_only_what_sets_a_segment_apart():
    days = np.array([[9, 0, 9, 0, 9, 0, 0], [0, 9, 0, 9, 0, 0, 0], [0, 0, 0, 0, 0, 8, 9]])
    same_hours = np.tile(np.arange(24) == 10, (3, 1)) * 9
    assert name_habits(days, same_hours) == [
        "Monday, Wednesday and Friday",
        "Tuesday and Thursday",
        "Weekends",
    ]
    hours = np.eye(24)[[7, 10]] * 9
    assert name_habits(np.ones((2, 7)), hours) == ["Early mornings", "Late mornings"]


def test_an_even_week_is_not_weekdays_and_two_peaks_are_not_one():
    days = np.array([[101, 100, 102, 99, 100, 97, 98], [1, 1, 1, 1, 1, 90, 80]])
    assert name_habits(days, np.zeros((2, 24))) == ["Any day", "Weekends"]
    assert name_habits(days, np.ones((2, 24))) == ["Any time", "Weekends"]
    hours = np.array([np.isin(range(24), busy) for busy in ([7, 8, 17, 18], [11, 12, 13])]) * 9
    assert name_habits(np.ones((2, 7)), hours) == ["Mornings and evenings", "Midday"]
