import numpy as np
import pytest
import torch
from scipy.optimize import nnls

from shopperlens.rhythms.factorisation.nnls import hals, pivot


def problems(rank, seed):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(3, rank + 3, rank)) * rng.lognormal(0, 2, (3, 1, rank))
    start = rng.random((3, rank, 60)) * (rng.random((3, rank, 60)) < 0.5)
    return design, rng.normal(size=(3, rank + 3, 60)), start


def solve(solver, design, wanted, start):
    return solver(*map(torch.tensor, (design.mT @ design, design.mT @ wanted, start))).numpy()


def oracle(design, wanted):
    return np.array([[nnls(a, y)[0] for y in b.T] for a, b in zip(design, wanted, strict=True)]).mT


@pytest.mark.parametrize("rank", [1, 2, 3, 6, 9, 12])
def test_pivoting_agrees_with_scipy(rank):
    design, wanted, start = problems(rank, seed=rank)
    found = solve(pivot, design, wanted, start)
    np.testing.assert_allclose(found, oracle(design, wanted), rtol=1e-7, atol=1e-9)


def test_pivoting_reaches_the_least_residual_when_columns_repeat():
    design, wanted, start = problems(4, seed=0)
    design[..., 1], design[..., 3] = design[..., 0], 0
    found = solve(pivot, design, wanted, start)
    assert (found >= 0).all()
    np.testing.assert_allclose(design @ found, design @ oracle(design, wanted), atol=1e-6)


def test_repeated_hals_sweeps_reach_the_same_solution():
    design, wanted, found = problems(3, seed=1)
    for _ in range(400):
        found = solve(hals, design, wanted, found)
    np.testing.assert_allclose(found, oracle(design, wanted), atol=1e-7)
