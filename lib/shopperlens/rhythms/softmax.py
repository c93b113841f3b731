"""Regression on a choice among a few options, such as the day of a visit, or whether to come."""

import numpy as np
from scipy.special import ndtri

MAX_STEPS = 25
SETTLED = 0.01  # nats in all: a smaller fall in the loss is far below its noise
_AT_ONCE = 4_000  # cases, whose clues then stay in the processor's cache
_Z = ndtri(0.975)


def fit_weights(
    clues: np.ndarray, chosen: np.ndarray, start: np.ndarray, penalty: float
) -> np.ndarray:
    """The weights under which chances = softmax(start + weights . clues) best foretell `chosen`.

    `chosen` is options x cases, and counts each case's choices. Only differences between options
    matter, so `clues` (clues x options x cases) and `start` leave out the first option, and give
    each other one's lead over it.

    The ridge `penalty` draws the weights to zero, and so the chances to those of `start`.
    Newton's method finds the one optimum, halving a step that overshoots.
    """
    totals, chosen, weights = chosen.sum(axis=0), chosen[1:], np.zeros(len(clues))
    flat = clues.reshape(len(clues), chosen.size)

    def loss_and_chances(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = start + (weights @ flat).reshape(chosen.shape)
        highest = logs.max(axis=0).clip(0)
        odds = np.exp(logs - highest)
        all_odds = odds.sum(axis=0) + np.exp(-highest)  # with the first option's
        misfit = totals @ (highest + np.log(all_odds)) - np.vdot(chosen, logs)
        return misfit + penalty * weights @ weights / 2, odds / all_odds

    loss, chances = loss_and_chances(weights)
    for _ in range(MAX_STEPS):
        slope = flat @ (totals * chances - chosen).ravel() + penalty * weights
        curvature = _curvature(clues, chances, totals)
        step = np.linalg.solve(curvature + penalty * np.eye(len(weights)), slope)
        while (after := loss_and_chances(weights - step))[0] > loss + SETTLED:
            step /= 2
        fall, weights, (loss, chances) = loss - after[0], weights - step, after
        if fall < SETTLED:
            break
    return weights


def _curvature(clues: np.ndarray, chances: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The clues' covariance over the options, summed over all choices."""
    curvature = np.zeros((len(clues), len(clues)))
    for start in range(0, len(totals), _AT_ONCE):
        cases = slice(start, start + _AT_ONCE)
        weighed = clues[:, :, cases] * chances[:, cases]
        means = weighed.sum(axis=1, keepdims=True)
        departures = (clues[:, :, cases] - means) * totals[cases]
        curvature += weighed.reshape(len(clues), -1) @ departures.reshape(len(clues), -1).T
    return curvature


def mean_gain(gains: np.ndarray, cases: np.ndarray) -> dict[str, float]:
    """The `gain` a case, and its 95% interval over customers, from each one's totals."""
    total = max(cases.sum(), 1)
    gain = gains.sum() / total
    margin = _Z * np.linalg.norm(gains - gain * cases) / total
    return {"gain": gain, "low": gain - margin, "high": gain + margin}
