"""The last step of the recommended model: from a few scores to calibrated probabilities.

One softmax over combinations of classes holds the links between attributes. It learns from
partial labels by summing out what is missing, and conditions on declared ones by the same sum.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize

from shopperlens.demographics.labels import Heads
from shopperlens.demographics.recommended.blend import owners

MAX_COMBINATIONS = 256
ROWS_AT_ONCE = 20_000
# Precisions of the Gaussian priors. With many labels they cease to matter.
PRIORS = {"rate": 0.1, "link": 2.0, "own": 10.0, "other": 50.0, "fine": 200.0}


@dataclass(frozen=True)
class Head:
    """A multinomial regression on `inputs`: a score for each target, then two volumes."""

    sizes: list[int]
    contrast: np.ndarray  # classes x targets

    def fit(
        self, inputs: np.ndarray, codes: np.ndarray, start: np.ndarray | None = None
    ) -> np.ndarray:
        """The most probable coefficients, features x effects."""
        precision, prior = self._priors
        free = np.isfinite(precision)
        features = self._features(inputs).T.astype("float32", order="C")
        effects = self._effects.astype("float32")
        allowed = np.ascontiguousarray(self._heads.allowed(codes).transpose(1, 2, 0) == 0)
        curvature = 0.7 * np.outer(np.square(features).sum(axis=1), self._effect_variance)
        unit = 1 / np.sqrt(precision + curvature)[free]  # steps of about equal worth

        def coefficients(steps: np.ndarray) -> np.ndarray:
            values = prior.copy()
            values[free] += steps * unit
            return values

        def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
            odds = self._odds((effects @ coefficients(steps).T).astype("float32") @ features)
            agreeing = odds * allowed
            total, likely = odds.sum(axis=1, keepdims=True), agreeing.sum(axis=1, keepdims=True)
            odds /= total
            odds -= agreeing / likely
            slope = features @ odds.reshape(len(effects), -1).T @ effects
            pull = precision[free] * steps * unit
            value = np.log(total / likely).sum(dtype="float64") + pull @ (steps * unit) / 2
            return value, (slope[free] + pull) * unit

        first = np.zeros(free.sum()) if start is None else (start - prior)[free] / unit
        options = {"gtol": 0.02, "ftol": 1e-8, "maxiter": 200}
        return coefficients(
            optimize.minimize(loss, first, jac=True, options=options, method="L-BFGS-B").x
        )

    def probabilities(
        self, coefficients: np.ndarray, inputs: np.ndarray, declared: np.ndarray | None = None
    ) -> np.ndarray:
        """customers x classes, given any declared labels (customers x attributes, -1 if none)."""
        values = np.empty((len(inputs), sum(self.sizes)))
        for start in range(0, len(inputs), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            odds = self._odds(self._effects @ coefficients.T @ self._features(inputs[rows]).T)
            if declared is not None and (declared[rows] >= 0).any():
                odds *= self._heads.allowed(declared[rows]).transpose(1, 2, 0) == 0
            odds /= odds.sum(axis=1, keepdims=True)
            values[rows] = self._heads.marginals(odds.transpose(2, 0, 1))
        return values

    def _odds(self, logits: np.ndarray) -> np.ndarray:
        """heads x width x customers, none of them zero but the padding."""
        padding = self._heads.padding[:, :, None]
        logits = logits.reshape(*padding.shape[:2], -1) + padding
        logits -= logits.max(axis=1, keepdims=True)
        return np.exp(logits.clip(-30, out=logits), out=logits) * (padding == 0)

    def _features(self, inputs: np.ndarray) -> np.ndarray:
        """A constant, the volumes, the scores, and each score bent by each volume and itself."""
        scores, volumes = inputs[:, :-2], inputs[:, -2:]
        bent = [scores * volumes[:, :1], scores * volumes[:, 1:], np.hypot(scores, 0.5) - 0.5]
        return np.column_stack([np.ones(len(inputs)), volumes, scores, *bent])

    @cached_property
    def _heads(self) -> Heads:
        return Heads(self.sizes, MAX_COMBINATIONS)

    @cached_property
    def _effects(self) -> np.ndarray:
        """combinations x effects: the targets, the classes, then pairs of attributes' targets."""
        classes = self._heads.members.reshape(-1, sum(self.sizes)).astype("float64")
        targets, owner = classes @ self.contrast, owners(self.contrast, self.sizes)
        together = (np.abs(targets).T @ np.abs(targets) > 0) & (owner[:, None] < owner)
        first, second = np.nonzero(together)
        return np.column_stack([targets, classes, targets[:, first] * targets[:, second]])

    @cached_property
    def _effect_variance(self) -> np.ndarray:
        rates = 1 / np.repeat(self.sizes, self.sizes)
        variance = np.ones(self._effects.shape[1])
        variance[self.contrast.shape[1] :][: len(rates)] = rates
        return variance

    @cached_property
    def _priors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each coefficient's precision (infinite if it is held at zero) and its mean."""
        classes, count = self.contrast.shape
        own, owner = np.eye(count, dtype=bool), owners(self.contrast, self.sizes)
        precision = np.full((3 + 4 * count, self._effects.shape[1]), np.inf)
        precision[0, count:] = PRIORS["link"]
        precision[0, count : count + classes] = PRIORS["rate"]
        precision[1:3, :count] = PRIORS["fine"]
        precision[3 : 3 + count, :count] = np.where(own, PRIORS["own"], PRIORS["other"])
        precision[3 : 3 + count, count + classes :] = PRIORS["fine"]
        by_volume = np.where(own, PRIORS["fine"], np.inf)
        by_itself = np.where(owner[:, None] == owner, PRIORS["other"], PRIORS["fine"])
        precision[3 + count :, :count] = np.vstack([by_volume, by_volume, by_itself])
        mean = np.zeros_like(precision)
        mean[3 : 3 + count, :count] = own  # a blended score is, to first order, its own logit
        return precision, mean
