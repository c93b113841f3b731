"""Core consistency: the paper's measure of whether a factorisation is to be believed."""

import numpy as np

from shopperlens.rhythms.factorisation.parafac import Runs


def core_consistency(runs: Runs) -> np.ndarray:
    """100 (1 - |G - I|^2 / rank) for each run, after Bro and Kiers (2003).

    G is the least-squares Tucker core for the run's own factors, and I the superdiagonal of ones
    that PARAFAC assumes. The value depends on how a component's norm is shared among its three
    factors; here each takes the cube root.
    """
    count, rank, _ = runs.gram.shape
    norms = [
        np.sqrt(runs.gram.diagonal(axis1=1, axis2=2)),
        np.linalg.norm(runs.weekdays, axis=2),
        np.linalg.norm(runs.weeks, axis=2),
    ]
    even = np.cbrt(norms[0] * norms[1] * norms[2])
    loading_scale, weekday_scale, week_scale = (
        (even / np.maximum(norm, 1e-300))[..., None] for norm in norms
    )
    gram = runs.gram * loading_scale * loading_scale.mT
    moment = runs.moment * loading_scale[..., None]

    # G is the data times each factor's pseudo-inverse, along that factor's own axis.
    core = (np.linalg.pinv(gram) @ moment.reshape(count, rank, -1)).reshape(moment.shape)
    core = np.linalg.pinv(runs.weeks * week_scale).mT[:, None] @ core
    core = core @ np.linalg.pinv(runs.weekdays * weekday_scale)[:, None]
    core[:, *np.diag_indices(rank, 3)] -= 1
    return 100 * (1 - (core**2).sum(axis=(1, 2, 3)) / rank)
