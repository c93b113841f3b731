import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import nnls

from shopperlens.rhythms.loadings import regress


def problem(rank, days, seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(0.4, (300, days)) * rng.lognormal(0, 3, (300, 1))
    return counts, rng.random((days, rank)) ** 3


@pytest.mark.parametrize("rank", [1, 2, 3, 7, 20])
@pytest.mark.parametrize("seed", range(3))
def test_loadings_are_scipy_s(rank, seed):
    counts, profiles = problem(rank, 28, seed)
    expected = [nnls(profiles, row)[0] for row in counts]
    found = regress(sparse.csr_array(counts), profiles)
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_is_as_close_with_twin_dead_and_surplus_rhythms(seed):
    counts, profiles = problem(10, 7, seed)
    profiles[:, 1], profiles[:, 2] = profiles[:, 0], 0
    found = regress(sparse.csr_array(counts), profiles)
    assert (found >= 0).all()
    misses = np.linalg.norm(found @ profiles.T - counts, axis=1)
    np.testing.assert_allclose(misses, [nnls(profiles, row)[1] for row in counts], atol=1e-7)


def test_no_customers_have_no_loadings():
    assert regress(sparse.csr_array((0, 7)), np.ones((7, 2))).shape == (0, 2)
