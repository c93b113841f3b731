"""k-medoids in bounded memory, and measures of a grouping."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score
lazy from kmedoids import fasterpam

from shopperlens.common.errors import InputError

MAX_POINTS = 4000  # its distance matrix takes 128 MB


def k_medoids(points: np.ndarray, k: int, seed: int = 0, starts: int = 5) -> np.ndarray:
    """The row numbers of `k` points that minimise the sum of distances to the nearest of them.

    Above `MAX_POINTS` points, the medoids are those of a random sample.

    >>> k_medoids(np.array([[0.0], [1], [2], [10], [11], [12]]), 2)
    array([1, 4])
    """
    if not find_spec("kmedoids"):
        raise InputError("Segmenting needs kmedoids. Install Rust, then run: pip install kmedoids")
    rng = np.random.default_rng(seed)
    rows = sample_rows(len(points), MAX_POINTS, rng)
    _, distinct = np.unique(points[rows], axis=0, return_index=True)
    if k not in range(1, len(distinct) + 1):
        raise InputError(
            f"k is {k}, and there are {len(distinct)} distinct points. Use a k from 1 to that."
        )
    distances = cdist(points[rows], points[rows]).T  # symmetric; FasterPAM reads by column
    fits = [
        fasterpam(distances, rng.choice(distinct, int(k), replace=False), n_cpu=1)
        for _ in range(starts)
    ]
    return np.sort(rows[min(fits, key=lambda fit: fit.loss).medoids])


def sample_rows(count: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """All of `count` row numbers, or a random `most` of them, in order."""
    return np.sort(rng.permutation(count)[:most])


def silhouette(points: np.ndarray, labels: np.ndarray) -> float:
    """The mean silhouette coefficient, or NaN where it is not defined."""
    return silhouette_score(points, labels) if 1 < len(set(labels)) < len(labels) else np.nan


def variance_explained(values: np.ndarray, groups: np.ndarray) -> float:
    """The share of the variance of `values` (a column, or several) that lies between groups.

    >>> variance_explained(np.array([0, 2, 4, 6]), np.array(["a", "a", "b", "b"]))
    0.8
    """
    centred = pd.DataFrame(values - values.mean(axis=0))
    between = centred.groupby(np.asarray(groups)).transform("mean")
    total = float((centred**2).sum().sum())
    return float((between**2).sum().sum()) / total if total > 1e-18 else 0.0
