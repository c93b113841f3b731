"""Shops on which least squares goes wrong: both users of the evidence get each one right."""

import numpy as np
import pytest

import shopperlens as sl
from planted_habits import SHOPS


def found(shop, seed):
    receipts = shop(np.random.default_rng(seed), [200, 400, 1000, 3000][seed % 4])
    choice = sl.choose_rank(sl.weekly_tensor(receipts), restarts=1, bootstraps=1)
    return len(sl.HabitModel().fit(receipts).names), choice.rank


@pytest.mark.parametrize("shop", SHOPS, ids=lambda shop: shop.__name__)
def test_one_of_each(shop):
    assert found(shop, 1) == (SHOPS[shop],) * 2


@pytest.mark.slow
@pytest.mark.parametrize("shop", SHOPS, ids=lambda shop: shop.__name__)
def test_in_18_seeds_of_20(shop):
    right = np.array([found(shop, seed) for seed in range(20)]) == SHOPS[shop]
    assert right.sum(axis=0).min() >= 18
