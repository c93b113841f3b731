"""The last step of the recommended model: from a few scores to calibrated probabilities.

One softmax over combinations of classes holds the links between attributes. It learns from
partial labels by summing out what is missing, and conditions on declared ones by the same sum.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import optimize

from shopperlens.demographics.labels import Heads, spans
from shopperlens.demographics.recommended.blend import owners
from shopperlens.demographics.recommended.volume import MEASURES, scores_and_volumes

MAX_COMBINATIONS = 256  # under one softmax; a fit's time grows in step
ROWS_AT_ONCE = 10_000  # customers, whose odds then stay in the processor's cache
LOWEST_LOGIT = -30  # keeps every combination possible, and its odds clear of denormal numbers
BEND = 0.5  # the score at which its size turns from a parabola into a line
# Precisions of the Gaussian priors, from loose to tight. With many labels they cease to matter.
RATE = 0.1  # a class's base rate, which the labels alone should set
LINK = 2.0  # how two attributes go together
OWN = 10.0  # a score's effect on its own target
OTHER = 50.0  # its effect on a neighbouring one
FINE = 200.0  # corrections that only thousands of labels can support
HELD = np.inf  # at zero


@dataclass(frozen=True)
class Head:
    """A multinomial regression on `inputs`: a score for each target, then two volumes."""

    sizes: list[int]
    contrast: np.ndarray  # classes x targets

    def fit(
        self, inputs: np.ndarray, codes: np.ndarray, start: np.ndarray | None = None
    ) -> np.ndarray:
        """The most probable coefficients, features x effects.

        The optimiser moves the free coefficients from their prior means, in units that the loss's
        rough curvature makes about equally worth while.
        """
        precision, prior = self._priors
        free = np.isfinite(precision)
        features = [self._features(part).T.astype("float32", order="C") for part in _parts(inputs)]
        allowed = [np.ascontiguousarray(self._agreeing(part)) for part in _parts(codes)]
        effects = self._effects.astype("float32")  # combinations x effects
        squares = sum(np.square(part).sum(axis=1) for part in features)
        curvature = 0.7 * np.outer(squares, self._effect_variance)
        unit = 1 / np.sqrt(precision + curvature)[free]

        def coefficients(steps: np.ndarray) -> np.ndarray:
            values = prior.copy()
            values[free] += steps * unit
            return values

        def loss_and_slope(steps: np.ndarray) -> tuple[float, np.ndarray]:
            weights = (effects @ coefficients(steps).T).astype("float32")
            parts = map(partial(self._loss, weights), features, allowed, strict=True)
            misfits, slopes = zip(*parts, strict=True)
            slope = sum(slopes) @ effects
            pull = precision[free] * steps * unit  # of the prior
            return sum(misfits) + pull @ (steps * unit) / 2, (slope[free] + pull) * unit

        first = np.zeros(free.sum()) if start is None else (start - prior)[free] / unit
        options = {"gtol": 0.02, "ftol": 1e-8, "maxiter": 200}  # a 50th of a standard error
        best = optimize.minimize(
            loss_and_slope, first, jac=True, options=options, method="L-BFGS-B"
        )
        return coefficients(best.x)

    def probabilities(
        self, coefficients: np.ndarray, inputs: np.ndarray, declared: np.ndarray | None = None
    ) -> np.ndarray:
        """customers x classes, given any declared labels (customers x attributes, -1 if none)."""
        values = np.empty((len(inputs), sum(self.sizes)))
        for start in range(0, len(inputs), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            odds = self._odds(self._effects @ coefficients.T @ self._features(inputs[rows]).T)
            if declared is not None and (declared[rows] >= 0).any():
                odds *= self._agreeing(declared[rows])
            odds /= odds.sum(axis=1, keepdims=True)
            values[rows] = self._heads.marginals(odds.transpose(2, 0, 1))
        return values

    def _loss(
        self, weights: np.ndarray, features: np.ndarray, allowed: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Some customers' loss, and its slope as features x combinations.

        A customer's is log(odds of all combinations / odds of those that agree with their labels).
        """
        odds = self._odds(weights @ features)
        agreeing = odds * allowed
        total, likely = odds.sum(axis=1, keepdims=True), agreeing.sum(axis=1, keepdims=True)
        # The slope by logit: a combination's chance, less its chance given the labels.
        odds /= total
        odds -= agreeing / likely
        slope = features @ odds.reshape(len(weights), -1).T
        return np.log(total / likely).sum(dtype="float64"), slope

    def _agreeing(self, codes: np.ndarray) -> np.ndarray:
        """heads x width x customers: whether a combination agrees with the known labels."""
        return self._heads.allowed(codes).transpose(1, 2, 0) == 0

    def _odds(self, logits: np.ndarray) -> np.ndarray:
        """heads x width x customers, none of them zero but the padding."""
        padding = self._heads.padding[:, :, None]
        logits = logits.reshape(*padding.shape[:2], -1) + padding
        logits -= logits.max(axis=1, keepdims=True)
        return np.exp(logits.clip(LOWEST_LOGIT, out=logits), out=logits) * (padding == 0)

    def _features(self, inputs: np.ndarray) -> np.ndarray:
        """customers x features."""
        return np.hstack(list(_feature_blocks(inputs).values()))

    @cached_property
    def _heads(self) -> Heads:
        return Heads(self.sizes, MAX_COMBINATIONS)

    @cached_property
    def _effect_blocks(self) -> dict[str, np.ndarray]:
        """What a coefficient can raise or lower, each as combinations x effects."""
        classes = self._heads.members.reshape(-1, sum(self.sizes)).astype("float64")
        targets, owner = classes @ self.contrast, owners(self.contrast, self.sizes)
        share_a_head = np.abs(targets).T @ np.abs(targets) > 0
        first, second = np.nonzero(share_a_head & (owner[:, None] < owner))
        links = targets[:, first] * targets[:, second]  # between two attributes' targets
        return {"targets": targets, "classes": classes, "links": links}

    @cached_property
    def _effects(self) -> np.ndarray:
        return np.hstack(list(self._effect_blocks.values()))

    @cached_property
    def _effect_variance(self) -> np.ndarray:
        """Roughly, over customers. Targets are standardised; a class is taken to be average."""
        variance = np.ones(self._effects.shape[1])
        variance[_places(self._effect_blocks)["classes"]] = 1 / np.repeat(self.sizes, self.sizes)
        return variance

    @cached_property
    def _priors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each coefficient's precision and its mean, as features x effects."""
        owner = owners(self.contrast, self.sizes)
        same_target, same_attribute = np.eye(len(owner), dtype=bool), owner[:, None] == owner
        precisions = {
            ("constant", "classes"): RATE,
            ("constant", "links"): LINK,
            ("volumes", "targets"): FINE,
            ("scores", "targets"): np.where(same_target, OWN, OTHER),
            ("scores", "links"): FINE,
            ("scores by variety", "targets"): np.where(same_target, FINE, HELD),
            ("scores by depth", "targets"): np.where(same_target, FINE, HELD),
            ("sizes of scores", "targets"): np.where(same_attribute, OTHER, FINE),
        }
        nobody = np.empty((0, len(owner) + MEASURES))
        rows, columns = _places(_feature_blocks(nobody)), _places(self._effect_blocks)
        precision = np.full((self._features(nobody).shape[1], self._effects.shape[1]), HELD)
        for (feature, effect), value in precisions.items():
            precision[rows[feature], columns[effect]] = value
        mean = np.zeros_like(precision)
        mean[rows["scores"], columns["targets"]] = same_target  # to first order, a score is a logit
        return precision, mean


def _parts(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))


def _feature_blocks(inputs: np.ndarray) -> dict[str, np.ndarray]:
    """The regression's features by name, each as customers x features. Saved files rely on their
    order."""
    scores, volumes = scores_and_volumes(inputs)
    variety, depth = np.hsplit(volumes, MEASURES)
    return {
        "constant": np.ones((len(inputs), 1)),
        "volumes": volumes,
        "scores": scores,
        "scores by variety": scores * variety,
        "scores by depth": scores * depth,
        "sizes of scores": np.hypot(scores, BEND) - BEND,  # a smooth absolute value
    }


def _places(blocks: dict[str, np.ndarray]) -> dict[str, slice]:
    """Where each block's columns lie when the blocks stand side by side."""
    return dict(zip(blocks, spans([block.shape[1] for block in blocks.values()]), strict=True))
