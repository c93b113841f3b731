import numpy as np
import pytest
import torch

import shopperlens as sl
from planted_rhythms import planted_factors, planted_tensor

QUICK = {"restarts": 2, "bootstraps": 2}


@pytest.mark.parametrize(
    ("rank", "shape"),
    [
        (1, {"spread": 1.5}),
        (2, {"overlap": 0.4, "season": 0}),
        (3, {"tail": 1.2}),
        (4, {"sizes": np.array([2, 1, 0.6, 0.35])}),
    ],
)
def test_the_planted_rank_is_chosen(rank, shape):
    choice = sl.choose_rank(planted_tensor(rank, seed=rank, **shape), range(1, rank + 2), **QUICK)
    assert choice.rank == choice.rhythms.rank == rank


def test_a_rhythm_spread_over_five_days_is_not_lost_among_sparse_visits():
    choice = sl.choose_rank(planted_tensor(3, 8000, 52, rate=0.15), [2, 3], **QUICK)
    assert choice.rhythms.names == ["Mon-Fri", "Saturday", "Sunday"]


def test_cohorts_with_one_weekday_profile_are_not_rhythms():
    loadings, _, weeks = planted_factors(2, 400, 20, rate=8, season=0.9, mixing=0.1)
    weeks[:, 1] = 2 - weeks[:, 0]
    mean = np.einsum("ir,j,kr->ijk", loadings, np.full(7, 1 / 7), weeks)
    choice = sl.choose_rank(np.random.default_rng(0).poisson(mean), [2], **QUICK)
    assert choice.table["verdict"].tolist() == ["accepted", "gains too little"]
    assert "no rhythm" in repr(choice)


def test_evidence_from_a_sample_still_fits_everyone():
    choice = sl.choose_rank(planted_tensor(2, 900, 20), [2], sample=500, restarts=3, bootstraps=30)
    assert (choice.rank, choice.sampled, len(choice.rhythms.customers)) == (2, 500, 900)
    row = choice.table.iloc[1]
    assert row["core_low"] < row["core_consistency"] <= 100
    assert row["core_low"] < row["core_high"] <= 100


@pytest.mark.parametrize("customers", [1, 12])
def test_a_few_customers_show_no_rhythm(customers):
    tensor = planted_tensor(1, customers, 3, rate=3)
    choice = sl.choose_rank(tensor, [2, 3], **QUICK)
    assert choice.rank == 1
    np.testing.assert_allclose(choice.rhythms.weekdays.squeeze(), tensor.sum((0, 2)) / tensor.sum())
    assert np.isfinite(choice.table.select_dtypes("number")).all(axis=None)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_choice_is_the_same_on_each_device(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    tensor = planted_tensor(2, 300, 12, rate=3)
    with torch.device("meta"):
        assert sl.choose_rank(tensor, [2], device=device, **QUICK).rank == 2
