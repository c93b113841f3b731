import numpy as np
import pandas as pd
import pytest
import torch
from tensorly.decomposition import non_negative_parafac_hals
from tensorly.metrics import congruence_coefficient

import shopperlens as sl
from planted_rhythms import planted_factors, planted_tensor
from shopperlens.rhythms.factorisation import parafac
from shopperlens.rhythms.factorisation.nnls import SOLVERS
from shopperlens.rhythms.factorisation.sweep import by_rank, paper_rank
from shopperlens.rhythms.tensor import as_tensor

SMALL = planted_tensor(3, 80, 10, basket=None, rate=20, spread=0.5)
each_solver = pytest.mark.parametrize("solver", SOLVERS)


def factors(rhythms):
    return [frame.to_numpy() for frame in (rhythms.customers, rhythms.weekdays, rhythms.weeks)]


def relative_error(tensor, factors):
    return np.linalg.norm(tensor - np.einsum("ir,jr,kr->ijk", *factors)) / np.linalg.norm(tensor)


def naive_core_consistency(tensor, factors):
    norms = [np.linalg.norm(factor, axis=0) for factor in factors]
    a, b, c = (f / n * np.cbrt(np.prod(norms, axis=0)) for f, n in zip(factors, norms, strict=True))
    core = np.linalg.lstsq(np.kron(np.kron(a, b), c), tensor.ravel())[0]
    eye = np.eye(a.shape[1])
    return 100 * (1 - ((core - np.einsum("ir,jr,kr", eye, eye, eye).ravel()) ** 2).sum() / len(eye))


@each_solver
@pytest.mark.parametrize("rank", [2, 3, 4])
def test_the_table_agrees_with_dense_sums(solver, rank):
    sweep = sl.rank_sweep(SMALL, [rank], restarts=4, solver=solver)
    best, found = sweep.table.loc[sweep.table["error"].idxmin()], factors(sweep.best(rank))
    assert best["error"] == pytest.approx(relative_error(SMALL, found), abs=5e-6)
    assert best["core_consistency"] == pytest.approx(naive_core_consistency(SMALL, found), rel=0.02)


def test_the_error_is_no_worse_than_tensorlys():
    theirs = non_negative_parafac_hals(SMALL, 3, 40, init="random", random_state=0)
    ours = sl.rank_sweep(SMALL, [3], restarts=4).table["error"].min()
    assert ours < relative_error(SMALL, theirs.factors) + 1e-6


def test_a_planted_tensor_of_the_papers_size_is_recovered_by_the_papers_method():
    shape = {"rank": 3, "customers": 2624, "weeks": 42, "rate": 10}
    sweep = sl.rank_sweep(planted_tensor(basket=None, **shape), range(1, 5), solver="bpp")
    assert paper_rank(sweep.table) == 3
    score, _ = congruence_coefficient(list(planted_factors(**shape)), factors(sweep.best(3)))
    assert score >= 0.99


@each_solver
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_an_exact_tensor_is_fitted_closely_at_any_scale(solver, scale):
    exact = np.einsum("ir,jr,kr->ijk", *planted_factors(2, 30, 8)) * scale
    sweep = sl.rank_sweep(exact, [2], restarts=3, solver=solver)
    assert relative_error(exact, factors(sweep.best(2))) < 1e-5


@each_solver
def test_more_components_than_the_data_holds_stay_finite(solver):
    tensor = np.zeros((3, 7, 2))
    tensor[0, 5, 0] = 1
    sweep = sl.rank_sweep(tensor, [4, 8], restarts=3, solver=solver)
    assert np.isfinite(sweep.table[["error", "core_consistency"]]).all(axis=None)
    assert relative_error(tensor, factors(sweep.best(8))) < 1e-5
    assert len(set(sweep.best(8).names)) == 8


def test_the_iteration_cap_is_not_called_convergence():
    assert not sl.rank_sweep(SMALL, [3], 4, max_iterations=5).table["converged"].any()
    assert sl.rank_sweep(SMALL, [3], 4).table["converged"].all()


def test_runs_do_not_depend_on_their_batch(monkeypatch):
    together = sl.rank_sweep(SMALL, [2, 3], restarts=5, max_iterations=10).table.query("rank == 3")
    monkeypatch.setattr(parafac, "CPU_ROOM", 500)
    apart = sl.rank_sweep(SMALL, [3], restarts=5, max_iterations=10).table
    np.testing.assert_allclose(apart["error"], together["error"], atol=1e-5)


@each_solver
def test_runs_do_not_depend_on_the_blocks_of_customers(monkeypatch, solver):
    whole = sl.rank_sweep(SMALL, [3], restarts=5, solver=solver, max_iterations=10).table
    monkeypatch.setattr(parafac, "CPU_BLOCK", 7)
    in_blocks = sl.rank_sweep(SMALL, [3], restarts=5, solver=solver, max_iterations=10).table
    np.testing.assert_allclose(in_blocks["error"], whole["error"], atol=1e-5)


@pytest.mark.parametrize("block", [7, parafac.CPU_BLOCK])
def test_weights_act_as_repeated_customers(monkeypatch, block):
    monkeypatch.setattr(parafac, "CPU_BLOCK", block)
    times = np.random.default_rng(0).integers(3, size=len(SMALL))
    starts = parafac.random_starts(SMALL.shape, 2, 1, seed=0)
    weighted, repeated = (
        parafac.factorise(
            parafac.Cells(as_tensor(x).matrix, torch.device("cpu")), *starts, weights=w
        )
        for x, w in [(SMALL, times[None]), (SMALL.repeat(times, axis=0), None)]
    )
    assert weighted.error == pytest.approx(repeated.error, abs=1e-5)
    for one, other in zip(weighted.profiles(0), repeated.profiles(0), strict=True):
        cosines = (one * other).sum(1) / np.linalg.norm(one, axis=1) / np.linalg.norm(other, axis=1)
        assert cosines.min() > 0.99995


def test_summary_and_the_papers_rule_by_hand():
    table = pd.DataFrame({"rank": [1, 1, 2, 2, 3, 3], "error": 0.5, "converged": True})
    table["core_consistency"] = [100, 100, 70, 90, 95, 95]
    assert by_rank(table).loc[2, "high"] == pytest.approx(80 + 12.706 * 10, abs=0.01)
    assert paper_rank(table) == 1


@pytest.mark.parametrize(
    ("tensor", "options", "message"),
    [
        (SMALL * 0, {}, "all zeros"),
        (SMALL - 1, {}, "negative"),
        (np.where(SMALL > 9, np.nan, SMALL), {}, "NaN"),
        (SMALL[..., :1], {}, "one week"),
        (SMALL[0], {}, "customers x weekdays x weeks"),
        (SMALL, {"ranks": [0]}, "whole numbers"),
        (SMALL, {"ranks": 3}, r"\[3\]"),
        (SMALL, {"restarts": 0}, "whole numbers"),
        (SMALL, {"solver": "als"}, "hals or bpp"),
        (SMALL, {"solver": "bpp", "ranks": [13]}, "up to rank 12"),
    ],
)
def test_bad_input_names_the_cause(tensor, options, message):
    with pytest.raises(sl.InputError, match=message):
        sl.rank_sweep(tensor, **options)


@each_solver
def test_no_tensor_is_made_on_the_default_device(solver):
    expected = sl.rank_sweep(SMALL, [2], 2, solver=solver, device="cpu").table
    with torch.device("meta"):
        found = sl.rank_sweep(SMALL, [2], 2, solver=solver, device="cpu").table
    pd.testing.assert_frame_equal(found, expected)


@each_solver
def test_a_step_never_reads_a_value_on_the_host(solver):
    """Meta tensors have no values, so any wait for one raises."""
    cells = parafac.Cells(as_tensor(SMALL).matrix, torch.device("meta"))
    starts = *parafac.random_starts(SMALL.shape, 2, 3, seed=0), np.ones((3, 1, len(SMALL)))
    batch = parafac.Descent.start(cells, *map(cells.put, starts))
    batch.step(cells, SOLVERS[solver])
    assert all(value.is_meta for value in vars(batch).values())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@each_solver
def test_cuda_agrees_with_the_cpu(solver):
    cpu, cuda = (sl.rank_sweep(SMALL, [3], solver=solver, device=d) for d in ("cpu", "cuda"))
    assert cuda.table["error"].min() == pytest.approx(cpu.table["error"].min(), abs=1e-5)
    np.testing.assert_allclose(cuda.best(3).weekdays, cpu.best(3).weekdays, atol=5e-3)
