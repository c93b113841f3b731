"""How many rhythms the data supports."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from shopperlens.common.device import resolve_device
from shopperlens.common.threads import one_thread
from shopperlens.rhythms.components import Rhythms, calendar, regress
from shopperlens.rhythms.factorisation.diagnostics import core_consistency, degeneracy, factor_match
from shopperlens.rhythms.factorisation.parafac import Cells, Runs, factorise, random_starts, settle
from shopperlens.rhythms.factorisation.sweep import as_ranks, rank_sweep
from shopperlens.rhythms.tensor import as_tensor

EVIDENCE_CUSTOMERS = 20_000
MIN_GAIN = 0.01
MIN_MATCH = 0.8
MAX_DEGENERACY = 0.98
_SPLITS, _RESTARTS, _ITERATIONS = 9, 8, 60  # of the fits to halves

Profiles = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, repr=False, eq=False)
class RankChoice:
    """The chosen rank, the evidence for it (a row a rank) and its fit to every customer."""

    rank: int
    table: pd.DataFrame
    rhythms: Rhythms
    sampled: int  # customers behind the evidence

    def __repr__(self) -> str:
        if self.rank == 1:
            return "RankChoice(1: no rhythm beyond one common pattern)"
        return f"RankChoice({self.rank}: {', '.join(self.rhythms.names)})"


@one_thread()
def choose_rank(
    tensor: Any,
    ranks: Iterable[int] = range(1, 7),
    restarts: int = 20,
    seed: int = 0,
    device: str = "auto",
    bootstraps: int = 100,
    sample: int = EVIDENCE_CUSTOMERS,
) -> RankChoice:
    """Choose the number of rhythms. 1 means that there is none beyond one common pattern.

    Going up from 1, a rank takes the place of the last one accepted if

    - it predicts held-out weeks better, by two standard errors and, for each component added, by
      1% of what rank 1 explains;
    - random halves of the customers give the same components (a match of 0.8 in 3 splits of 9); and
    - no two of its components have the same weekday profile (cosine under 0.98).

    Core consistency and the restarts' agreement are in the table, but do not vote. Above `sample`
    customers, the evidence comes from a random sample of that size.
    """
    tensor, where, rng = as_tensor(tensor), resolve_device(device), np.random.default_rng(seed)
    buyers = np.sort(rng.permutation(np.flatnonzero(tensor.matrix.sum(axis=1)))[:sample])
    part = replace(tensor, matrix=tensor.matrix[buyers], customers=tensor.customers[buyers])
    sweep = rank_sweep(part, [1, *as_ranks(ranks)], restarts, seed, device=device)
    cells = Cells(part.matrix, where)
    even, day_scales = _even_out(part.matrix, tensor.shape[1])

    def fit(matrix: sparse.csr_array) -> dict[int, Profiles]:
        return _fit_ranks(matrix, tensor.shape[1], sweep.runs, where, int(rng.integers(2**32)))

    whole = fit(even)
    sides = [rng.permutation(len(buyers)) % 2 == 0 for _ in range(_SPLITS)]
    halves = [(fit(even[side]), fit(even[~side])) for side in sides]
    odd = np.arange(even.shape[1]) // tensor.shape[1] % 2 == 1
    folds = [(even[:, seen], even[:, ~seen], fit(even[:, seen])) for seen in (odd, ~odd)]
    squares = even.power(2).sum(axis=1)
    explained = {rank: _held_out(folds, rank, sides[0]) / squares.sum() for rank in sweep.runs}

    rows, chosen = [], 1
    for rank, runs in sweep.runs.items():
        gains = (explained[rank] - explained[chosen]) / max(explained[1].sum(), 1e-9)
        matches = [factor_match(first[rank], second[rank]) for first, second in halves]
        row: dict[str, Any] = {
            "rank": rank,
            **_describe_best(runs, cells, bootstraps, rng),
            "split_half_match": np.quantile(matches, 0.75),
            "degeneracy": degeneracy(whole[rank][0]),
            "held_out_error": np.sqrt(max(1 - explained[rank].sum(), 0)),
            "gain": gains.sum(),
            "gain_needed": max(MIN_GAIN * (rank - chosen), 2 * gains.std() * np.sqrt(len(gains))),
        }
        row["verdict"] = _verdict(row)
        chosen = rank if row["verdict"] == "accepted" else chosen
        rows.append(row)
    if chosen == 1:  # least squares would lean to the busiest day; the totals are the plain truth
        totals = tensor.totals.to_numpy()
        profiles = totals.sum(axis=0)[None], totals.sum(axis=1)[None]
    else:
        starts = whole[chosen][0][None] * day_scales, whole[chosen][1][None]
        fitted = factorise(Cells(tensor.matrix, where), *starts).profiles(0)
        profiles = settle(tensor.matrix, *fitted)
    rhythms = Rhythms.from_profiles(tensor, *profiles)
    return RankChoice(chosen, pd.DataFrame(rows), rhythms, len(buyers))


def _verdict(row: dict[str, Any]) -> str:
    faults = {
        "gains too little": row["gain"] < row["gain_needed"],
        "halves disagree": row["split_half_match"] < MIN_MATCH,
        "repeats a profile": row["degeneracy"] >= MAX_DEGENERACY,
    }
    found = [fault for fault, present in faults.items() if present and row["rank"] > 1]
    return "; ".join(found) or "accepted"


def _describe_best(
    runs: Runs, cells: Cells, bootstraps: int, rng: np.random.Generator
) -> dict[str, float]:
    """The best run's error and core consistency, refitted to resampled customers for a 95%
    interval, and the share of restarts that found the same components."""
    best, customers = runs.profiles(runs.best), cells.matrix.shape[0]
    weights = rng.multinomial(customers, np.full(customers, 1 / customers), max(bootstraps, 1))
    starts = runs.profiles([runs.best] * len(weights))
    refits = factorise(cells, *starts, max_iterations=_ITERATIONS // 2, weights=weights)
    low, high = np.quantile(core_consistency(refits), [0.025, 0.975])
    matches = np.array([factor_match(best, runs.profiles(run)) for run in range(len(runs.error))])
    return {
        "error": runs.error[runs.best],
        "core_consistency": core_consistency(runs)[runs.best],
        "core_low": low,
        "core_high": high,
        "restart_agreement": (matches >= 0.95).mean(),
    }


def _even_out(matrix: sparse.csr_array, weekdays: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Temper what least squares would spend a component on: one busy day, customer or basket.

    Each weekday is divided by the root of its norm (also returned), the heaviest 5% of customers
    are scaled down to the rest, and the largest 1% of cells are capped.
    """
    days = np.sqrt(matrix.power(2).sum(axis=0).reshape(-1, weekdays).sum(axis=0))
    days = np.sqrt(np.maximum(days / days.mean(), 0.5))
    even = matrix @ sparse.diags_array(np.resize(1 / days, matrix.shape[1]))
    norms = np.sqrt(even.power(2).sum(axis=1))
    even = (sparse.diags_array(np.minimum(1, np.quantile(norms, 0.95) / norms)) @ even).tocsr()
    return even.minimum(np.quantile(even.data, 0.99)), days


def _fit_ranks(
    matrix: sparse.csr_array, weekdays: int, ranks: Iterable[int], device: torch.device, seed: int
) -> dict[int, Profiles]:
    """The best of a few runs at each rank. They start as rhythms: peaked days, level weeks."""
    shape = (matrix.shape[0], weekdays, matrix.shape[1] // weekdays)
    if not matrix.nnz:
        return {rank: (np.zeros((rank, shape[1])), np.zeros((rank, shape[2]))) for rank in ranks}
    cells, fits = Cells(matrix, device), {}
    for rank in ranks:
        days, weeks = random_starts(shape, rank, _RESTARTS, seed)
        runs = factorise(cells, days**4, weeks + 3, max_iterations=_ITERATIONS)
        fits[rank] = runs.profiles(runs.best)
    return fits


def _held_out(folds: list[tuple[Any, ...]], rank: int, side: np.ndarray) -> np.ndarray:
    """Each customer's sum of squares that is predicted in weeks the fit did not see.

    Loadings come from the seen weeks, and the unseen weeks' factors from the other half of the
    customers. Loadings from few visits overshoot, so the prediction is drawn towards rank 1's by
    the one factor that suits best.
    """
    common, along, length = np.zeros((3, len(side)))
    for seen, unseen, fits in folds:
        loadings = [regress(seen, calendar(*fits[r])) for r in (1, rank)]
        for half in (side, ~side):
            days = [
                _unseen_calendar(unseen[~half], own[~half], fits[r][0])
                for own, r in zip(loadings, (1, rank), strict=True)
            ]
            both = np.hstack(days)
            base = np.hstack([loadings[0][half], np.zeros_like(loadings[1][half])])
            change = np.hstack([-loadings[0][half], loadings[1][half]])
            actual, gram = unseen[half] @ both, both.T @ both
            common[half] += (base * (2 * actual - base @ gram)).sum(axis=1)
            along[half] += (change * (actual - base @ gram)).sum(axis=1)
            length[half] += (change * (change @ gram)).sum(axis=1)
    trust = np.clip(along.sum() / length.sum(), 0, 1) if rank > 1 and length.sum() > 0 else 0
    return common + 2 * trust * along - trust**2 * length


def _unseen_calendar(
    unseen: sparse.csr_array, loadings: np.ndarray, weekdays: np.ndarray
) -> np.ndarray:
    """The calendar whose week factors suit these customers, given the other two factors."""
    basis, triangle = np.linalg.qr(loadings)
    by_week = (unseen.T @ basis).reshape(unseen.shape[1] // weekdays.shape[1], -1)
    return calendar(weekdays, regress(by_week, calendar(triangle.T, weekdays)).T)
