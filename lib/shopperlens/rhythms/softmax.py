"""Regression on a choice among a few options, such as the day of a visit, or whether to come."""

import numpy as np
from scipy.special import log_softmax, ndtri

MAX_STEPS = 25
SETTLED = 0.01  # nats in all: a smaller fall in the loss is far below its noise
_Z = ndtri(0.975)


def fit_weights(
    clues: np.ndarray, chosen: np.ndarray, start: np.ndarray, penalty: float
) -> np.ndarray:
    """The weights under which chances = softmax(start + clues @ weights) best foretell `chosen`.

    `clues` is cases x options x clues, and `chosen` counts each case's choices of each option.
    The ridge `penalty` draws the weights to zero, and so the chances to those of `start`.
    Newton's method finds the one optimum, halving a step that overshoots.
    """
    totals, weights = chosen.sum(axis=1, keepdims=True), np.zeros(clues.shape[2])
    flat = clues.reshape(-1, len(weights))

    def loss_and_chances(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(start + (flat @ weights).reshape(chosen.shape), axis=1)
        return penalty * weights @ weights / 2 - (chosen * logs).sum(), np.exp(logs)

    if not len(chosen):
        return weights
    loss, chances = loss_and_chances(weights)
    for _ in range(MAX_STEPS):
        expected = (totals * chances).ravel()
        slope = (expected - chosen.ravel()) @ flat + penalty * weights
        means = np.einsum("co,cok->ck", chances, clues)
        curvature = (flat.T * expected) @ flat - (means * totals).T @ means
        step = np.linalg.solve(curvature + penalty * np.eye(len(weights)), slope)
        while (after := loss_and_chances(weights - step))[0] > loss + SETTLED:
            step /= 2
        fall, weights, (loss, chances) = loss - after[0], weights - step, after
        if fall < SETTLED:
            break
    return weights


def mean_gain(gains: np.ndarray, cases: np.ndarray) -> dict[str, float]:
    """The `gain` a case, and its 95% interval over customers, from each one's totals."""
    total = max(cases.sum(), 1)
    gain = gains.sum() / total
    margin = _Z * np.linalg.norm(gains - gain * cases) / total
    return {"gain": gain, "low": gain - margin, "high": gain + margin}
