"""Other ways to foretell the day or hour of a customer's later visits.

Each gives customers x cells of pseudo-visits, which `contest` draws towards the shop's shares.
"""

import warnings

import numpy as np
import pandas as pd
import pyttb
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from shopperlens.rhythms.factorisation.sweep import rank_sweep
from shopperlens.rhythms.tensor import weekly_tensor
from shopperlens.rhythms.visits import HOURS, Visits

CP_ROUNDS = 30  # of up to ten steps a factor; five times as many foretell no better
NMF_ROUNDS = 300


def own_counts(visits: Visits, by: str) -> np.ndarray:
    """The customer's visits in each weekday or hour."""
    return visits.table(visits.hour, HOURS) if by == "hour" else visits.table(visits.weekday, 7)


def least_squares(receipts: pd.DataFrame, visits: Visits, rank: int, seed: int) -> np.ndarray:
    """The paper's factorisation of lines by customer, weekday and week."""
    sweep = rank_sweep(weekly_tensor(receipts), [rank], seed=seed, solver="bpp", device="cpu")
    rhythms = sweep.best(rank)
    loadings = rhythms.customers.reindex(visits.customers, fill_value=0)
    days = rhythms.weekdays.loc[pd.date_range("2024-01-01", periods=7).day_name()]
    return _as_visits(loadings.to_numpy() @ days.to_numpy().T, visits)


def poisson_cp(visits: Visits, by: str, rank: int, seed: int) -> np.ndarray:
    """CP-APR (Chi and Kolda, 2012) of visits by customer, weekday, and hour or else week."""
    third = visits.hour.astype(int) if by == "hour" else visits.week - visits.week.min()
    places = np.column_stack([visits.who, visits.weekday, third])[third >= 0]
    cells, counts = np.unique(places, axis=0, return_counts=True)
    shape = (len(visits.customers), 7, HOURS if by == "hour" else int(third.max()) + 1)
    rng = np.random.default_rng(seed)
    start = pyttb.ktensor([np.asfortranarray(rng.random((size, rank))) for size in shape])
    tensor = pyttb.sptensor(cells, counts[:, None].astype(float), shape)
    fit = pyttb.cp_apr(tensor, rank, init=start, maxiters=CP_ROUNDS, printitn=0)[0]
    loadings, weekdays, others = fit.factor_matrices
    profiles = others if by == "hour" else weekdays
    return _as_visits((loadings * fit.weights) @ profiles.T, visits)


def plain_nmf(visits: Visits, by: str, rank: int, seed: int) -> np.ndarray:
    """scikit-learn's NMF of `own_counts`, under the Poisson loss."""
    model = NMF(
        rank,
        init="nndsvda",
        solver="mu",
        beta_loss="kullback-leibler",
        max_iter=NMF_ROUNDS,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return _as_visits(model.fit_transform(own_counts(visits, by)) @ model.components_, visits)


def _as_visits(fitted: np.ndarray, visits: Visits) -> np.ndarray:
    """Fitted volumes, scaled to each customer's number of visits."""
    return fitted / fitted.sum(axis=1, keepdims=True).clip(1e-12) * visits.counts[:, None]
