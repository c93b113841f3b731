"""Ways to weigh a customer's counts. Each keeps the matrix's pattern of zeros."""

import numpy as np
from scipy import sparse

from shopperlens.common.errors import InputError

MIN_BUYERS = 2  # what one customer alone bought says nothing of another, and may name them
MIN_SPREAD = 1e-4  # below this, all customers are alike but for float32's rounding


def rarity(counts: sparse.csr_array) -> np.ndarray:
    """Each column's inverse document frequency; 0 where it has too few buyers."""
    buyers = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.where(buyers < MIN_BUYERS, 0, 1 + np.log((1 + counts.shape[0]) / (1 + buyers)))


def weigh(counts: sparse.csr_array, view: str, rarities: np.ndarray) -> sparse.csr_array:
    """One view of the counts.

    `tf-idf`    log counts times rarity, at unit length: the mix, whatever the volume
    `presence`  rarity alone, over the root of its length: what was ever bought
    `log`       log counts, as they are
    `share`     the root of each column's share of the customer's total
    `counts`    the counts themselves
    """
    amounts = counts.data.astype("float32")
    rare = rarities.astype("float32")[counts.indices]
    if view == "tf-idf":
        values, power = (1 + np.log(np.maximum(amounts, 1))) * rare, 0.5
    elif view == "presence":
        values, power = rare, 0.25
    elif view == "log":
        values, power = np.log1p(amounts), 0.0
    elif view == "share":
        values, power = np.sqrt(amounts), 0.5
    elif view == "counts":
        values, power = amounts, 0.0
    else:
        raise InputError(
            f"weighting is {view!r}. Use 'tf-idf', 'presence', 'log', 'share' or 'counts'."
        )
    if power:
        squares = _refill(counts, values**2).sum(axis=1)
        values /= np.repeat(squares**power, np.diff(counts.indptr)).clip(1e-12)
    return _refill(counts, values)


def spread(view: sparse.csr_array) -> float:
    """The root mean squared distance of customers from their mean."""
    values = view.astype("float64")
    variance = (values.data**2).sum() / view.shape[0] - (values.mean(axis=0) ** 2).sum()
    return float(np.sqrt(max(variance, 0)))


def _refill(pattern: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((values, pattern.indices, pattern.indptr), pattern.shape)
