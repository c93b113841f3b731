"""Customers' loadings on fixed rhythms: non-negative least squares, for all of them at once.

This is Lawson and Hanson's method. Unlike the factorisation's solvers it needs no PyTorch, and it
takes any rank, also where some rhythms have the same profile.
"""

import numpy as np
import pandas as pd
from scipy import sparse

_AT_ONCE = 20_000  # customers, whose small matrices then stay in the processor's cache
_ROUNDING = 1e-11  # of a customer's largest target: a smaller slope is none


def regress(
    matrix: sparse.csr_array, profiles: np.ndarray, days: np.ndarray | None = None
) -> np.ndarray:
    """For each row of `matrix`, the x >= 0 that brings `profiles @ x` closest to it.

    `days` says which row of `profiles` each column falls on.
    """
    gram = profiles.T @ profiles
    targets = matrix @ (profiles if days is None else profiles[days])
    batches = np.array_split(targets, len(targets) // _AT_ONCE + 1)
    return np.concatenate([_non_negative(gram, batch) for batch in batches])


def _non_negative(gram: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Free the loading with the steepest slope, and solve for the free ones, until none has any."""
    loadings, free = np.zeros(targets.shape), np.zeros(targets.shape, bool)
    least_slope = _ROUNDING * np.abs(targets).max(axis=1)
    going = np.arange(len(targets))
    for _ in range(3 * len(gram)):  # their own bound, against cycling by rounding
        slopes = np.where(free[going], 0, targets[going] - loadings[going] @ gram)
        steep = slopes.max(axis=1) > least_slope[going]
        going = moving = going[steep]
        free[going, slopes[steep].argmax(axis=1)] = True
        while len(moving):
            goal = _unconstrained(gram, targets[moving], free[moving])
            loadings[moving] = _towards(goal, loadings[moving])
            free[moving] = loadings[moving] > 0
            moving = moving[(goal < 0).any(axis=1)]
    return loadings


def _unconstrained(gram: np.ndarray, targets: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Least squares on each row's free loadings. Rows that free the same ones share an inverse."""
    kind = pd.DataFrame(free).groupby([*range(len(gram))], sort=False).ngroup().to_numpy()
    kinds = np.empty((kind.max() + 1, len(gram)), bool)
    kinds[kind] = free
    inverses = np.linalg.pinv(gram * kinds[:, :, None] * kinds[:, None], hermitian=True)
    return np.einsum("cij,cj->ci", inverses[kind], targets) * free


def _towards(goal: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """Go from the loadings to the goal, but stop where the first of them reaches zero."""
    room = np.divide(loadings, loadings - goal, out=np.full(goal.shape, np.inf), where=goal < 0)
    step = room.min(axis=1, keepdims=True).clip(max=1)
    return np.where(room <= step, 0, loadings + step * (goal - loadings))
