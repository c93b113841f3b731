"""BG/NBD (Fader, Hardie and Lee, 2005), in days: the forecast's starting point, and its baseline.

A customer visits at a steady rate, which is Gamma(r, alpha) over customers. After each repeat visit
they leave for good, with a chance that is Beta(a, b).
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaln, digamma, expit, gammaln

from shopperlens.rhythms.visits import Visits

_START = np.log([1.0, 20.0, 1.0, 3.0])
_BOUNDS = [(-8, 9)] * 4  # of the logs: a shop where nobody leaves would send b to infinity


class Histories(NamedTuple):
    """What the model reads of each customer."""

    repeats: np.ndarray  # x: visits after the first
    span: np.ndarray  # t_x: days from the first visit to the last
    tenure: np.ndarray  # T: days from the first visit to the end

    @classmethod
    def of(cls, visits: Visits, end: int | np.ndarray) -> Histories:
        """Every customer must have a visit, and none after day `end`."""
        return cls(visits.counts - 1, visits.last_day - visits.first_day, end - visits.first_day)


def fit(histories: Histories) -> np.ndarray:
    """r, alpha, a and b, by maximum likelihood."""
    shape = [column.max() + 1 for column in histories]
    kinds, customers = np.unique(np.ravel_multi_index(histories, shape), return_counts=True)
    distinct, shares = Histories(*np.unravel_index(kinds, shape)), customers / customers.sum()

    def loss_and_slope(logs: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = np.exp(logs)
        stayed, left = _likelihoods(parameters, distinct)
        either = np.logaddexp(stayed, left)
        slopes = _slopes(parameters, distinct, np.exp(left - either))
        return -shares @ either, -parameters * (slopes @ shares)

    return np.exp(minimize(loss_and_slope, _START, jac=True, method="L-BFGS-B", bounds=_BOUNDS).x)


def visit_chance(parameters: np.ndarray, histories: Histories, days: int) -> np.ndarray:
    """The chance of not having left, times that of a visit within `days` if so."""
    r, alpha = parameters[:2]
    stayed, left = _likelihoods(parameters, histories)
    scale = alpha + histories.tenure
    return expit(stayed - left) * (1 - (scale / (scale + days)) ** (r + histories.repeats))


def _likelihoods(parameters: np.ndarray, histories: Histories) -> tuple[np.ndarray, np.ndarray]:
    """The log-likelihoods of a history, for a customer who stayed and for one who left."""
    (r, alpha, a, b), (repeats, span, tenure) = parameters, histories
    x = np.arange(repeats.max(initial=0) + 1)  # the slow functions run once for each count
    common = gammaln(r + x) - gammaln(r) + r * np.log(alpha) - betaln(a, b)
    stayed = common + betaln(a, b + x)
    left = common + np.append(-np.inf, betaln(a + 1, b + x[1:] - 1))
    return (
        stayed[repeats] - (r + repeats) * np.log(alpha + tenure),
        left[repeats] - (r + repeats) * np.log(alpha + span),
    )


def _slopes(parameters: np.ndarray, histories: Histories, gone: np.ndarray) -> np.ndarray:
    """Each log-likelihood's slope along r, alpha, a and b: those of the two `_likelihoods`,
    weighed by the chance that the customer has `gone`."""
    (r, alpha, a, b), (repeats, span, tenure) = parameters, histories
    x = np.arange(repeats.max(initial=0) + 1)

    def rise(start: float) -> np.ndarray:
        return (digamma(start + x) - digamma(start))[repeats]

    log_time = (1 - gone) * np.log(alpha + tenure) + gone * np.log(alpha + span)
    per_time = (1 - gone) / (alpha + tenure) + gone / (alpha + span)
    return np.stack(
        [
            rise(r) + np.log(alpha) - log_time,
            r / alpha - (r + repeats) * per_time,
            gone / a - rise(a + b),
            rise(b) - rise(a + b) - gone / (b + repeats.clip(1) - 1),
        ]
    )
