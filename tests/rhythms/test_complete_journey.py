"""The figures that the study rests on, from the real receipts."""

import numpy as np
import pytest

import shopperlens as sl
from planted_habits import shuffled_within_weeks
from planted_rhythms import scatter_visits
from shopperlens.data import complete_journey
from shopperlens.rhythms.segmentation.clustering import variance_explained

BEST_ERRORS = [0.936503, 0.926410, 0.921010, 0.917023, 0.913666, 0.910453]


@pytest.fixture(scope="module")
def receipts():
    return complete_journey.receipts()


@pytest.fixture(scope="module")
def tensor(receipts):
    return sl.weekly_tensor(receipts)


def test_the_tensor(tensor):
    assert tensor.shape == (2469, 7, 52)
    assert tensor.matrix.sum() == 1_456_730
    assert tensor.days_without_sales.astype(str).tolist() == ["2017-12-25"]


@pytest.mark.parametrize(("solver", "seed"), [("hals", 0), ("hals", 1), ("bpp", 2)])
def test_the_best_errors(tensor, solver, seed):
    ranks = sl.rank_sweep(tensor, solver=solver, seed=seed).table.groupby("rank")
    np.testing.assert_allclose(ranks["error"].min(), BEST_ERRORS, atol=1e-5, rtol=0)
    np.testing.assert_allclose(ranks["core_consistency"].mean()[:3], [100, 63.3, 74.7], atol=1)


def test_three_rhythms_and_segments_that_are_not_about_volume(receipts, tensor):
    rhythms = sl.choose_rank(tensor, restarts=2, bootstraps=2, seed=1).rhythms
    assert rhythms.names == ["Mon-Fri", "Fri-Sat", "Sat-Sun"]
    assert rhythms.weeks.max(axis=None) < 0.03
    members = sl.segment(rhythms, receipts).assign(receipts)
    assert variance_explained(np.log(tensor.matrix.sum(axis=1)), members["segment"]) < 0.1


def test_the_paper_s_three_components(tensor):
    rhythms = sl.rank_sweep(tensor, [3]).best(3)
    assert rhythms.names == ["Mon-Fri", "Saturday", "Sunday"]
    np.testing.assert_allclose(rhythms.volume_shares, [0.53, 0.28, 0.19], atol=0.005)


def test_customers_shuffled_within_weeks_have_no_habits(receipts):
    lines = shuffled_within_weeks(receipts, seed=1)
    assert sl.HabitModel().fit(lines).names == ["Everyone"]
    assert sl.choose_rank(sl.weekly_tensor(lines), restarts=1, bootstraps=1).rank == 1


def test_visits_moved_to_random_days_have_no_rhythm(tensor):
    assert sl.choose_rank(scatter_visits(tensor.matrix), [2, 3], 2, bootstraps=2).rank == 1
