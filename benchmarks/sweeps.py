"""Ranks 1 to 6 by 20 restarts, against tensortools and TensorLy.

Quality is the mean over ranks of the best relative error, so lower is better. Every contender is
given the same dense array. On the large tensor a peer would need a quarter of an hour or more, so
it makes 2 restarts a rank, and its time is multiplied by 10. The caller sets the number of threads.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import tensorly
import tensortools
from tensorly.decomposition import non_negative_parafac_hals

import shopperlens as sl
from benchmarks.timing import timed
from shopperlens.data import complete_journey

RANKS, RESTARTS, TOLERANCE, MAX_ITERATIONS = range(1, 7), 20, 1e-8, 500


def generated(customers: int = 30_000, weeks: int = 52) -> np.ndarray:
    """Three rhythms, lognormal volumes, and visits of about 8 lines in 3% of the cells."""
    rng = np.random.default_rng(0)
    loadings = rng.dirichlet([0.4] * 3, customers) * rng.lognormal(0, 1, (customers, 1))
    weekdays = np.array([[4, 4, 4, 4, 3, 1, 1], [1, 1, 1, 1, 2, 13, 2], [2, 1, 1, 1, 1, 2, 13]])
    rates = np.einsum("ir,rj,kr->ijk", loadings, weekdays, rng.uniform(0.8, 1.2, (weeks, 3)))
    visits = rng.poisson(0.032 * rates / rates.mean())
    return (visits + rng.poisson(7 * visits)).astype(float)


def ours(tensor: np.ndarray, solver: str) -> float:
    table = sl.rank_sweep(tensor, RANKS, RESTARTS, solver=solver, device="cpu").table
    return table.groupby("rank")["error"].min().mean()


def by_tensortools(tensor: np.ndarray, rank: int, seed: int) -> float:
    options = {"tol": TOLERANCE, "max_iter": MAX_ITERATIONS, "verbose": False}
    return tensortools.ncp_hals(tensor, rank, random_state=seed, **options).obj


def by_tensorly(tensor: np.ndarray, rank: int, seed: int) -> float:
    fit = non_negative_parafac_hals(
        tensor, rank, MAX_ITERATIONS, init="random", tol=TOLERANCE, random_state=seed
    )
    return np.linalg.norm(tensor - tensorly.cp_to_tensor(fit)) / np.linalg.norm(tensor)


def one_by_one(
    fit: Callable[[np.ndarray, int, int], float], restarts: int, tensor: np.ndarray
) -> float:
    return np.mean([min(fit(tensor, rank, seed) for seed in range(restarts)) for rank in RANKS])


def run() -> Iterator[dict]:
    """A row for each tensor, solver and peer."""
    tensors = {
        "Complete Journey": (
            lambda: sl.weekly_tensor(complete_journey.receipts()).values,
            RESTARTS,
        ),
        "30,000 generated customers": (generated, 2),
    }
    peers = {"tensortools": by_tensortools, "TensorLy": by_tensorly}
    for name, (make, restarts) in tensors.items():
        tensor = np.ascontiguousarray(make())
        mine = {solver: timed(partial(ours, tensor, solver)) for solver in ("hals", "bpp")}
        for peer, fit in peers.items():
            fit(tensor[:20, :, :4], 2, 0)  # its compilation is not timed
            peer_s, peer_quality = timed(partial(one_by_one, fit, restarts, tensor))
            for solver, (ours_s, ours_quality) in mine.items():
                yield {
                    "work": f"{solver.upper()}, {name}",
                    "peer": peer if restarts == RESTARTS else f"{peer}, estimated",
                    "ours_s": ours_s,
                    "peer_s": peer_s * RESTARTS / restarts,
                    "ours_quality": ours_quality,
                    "peer_quality": peer_quality,
                }
