"""How much a customer bought, and what to do when it is far from what the model has seen."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

MEASURES = 2  # variety and depth
SHORT = 0.1  # the share of labelled customers whose histories count as short
MIN_SPREAD = 0.1  # of a measure, so that a shop of like baskets does not magnify small differences
EXTREME = 0.002  # the share of customers at either end, too few to learn a slope from


@dataclass(frozen=True)
class Volume:
    """The labelled customers' *variety* (log distinct items) and *depth* (log lines an item)."""

    mean: np.ndarray
    spread: np.ndarray
    limits: np.ndarray  # the least and the most of each measure, standardised
    short: float  # log lines

    @classmethod
    def of(cls, bought: sparse.csr_array) -> Volume:
        """Describe the labelled customers."""
        values = _measures(bought)
        mean, spread = values.mean(axis=0), values.std(axis=0).clip(MIN_SPREAD)
        limits = np.quantile((values - mean) / spread, [EXTREME, 1 - EXTREME], axis=0)
        return cls(mean, spread, limits, float(np.quantile(values.sum(axis=1), SHORT)))

    def beside(self, scores: np.ndarray, bought: sparse.csr_array) -> np.ndarray:
        """The scores, followed by the two standardised measures."""
        return np.column_stack([scores, (_measures(bought) - self.mean) / self.spread])

    def temper(self, inputs: np.ndarray) -> np.ndarray:
        """Shrink the scores of short histories, and hold the measures to the range seen.

        Views at unit length make three lines look as decisive as three hundred. Shrinking by the
        fourth root of the shortfall gives a month's file milder answers, not wrong ones.
        """
        scores, volumes = scores_and_volumes(inputs)
        log_lines = (volumes * self.spread + self.mean).sum(axis=1, keepdims=True)
        trust = np.exp(np.minimum(log_lines - self.short, 0) / 4)
        return np.column_stack([scores * trust, volumes.clip(*self.limits)])


def scores_and_volumes(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Take apart, along the second axis, what `Volume.beside` put together."""
    return inputs[:, :-MEASURES], inputs[:, -MEASURES:]


def _measures(bought: sparse.csr_array) -> np.ndarray:
    variety = np.log1p(np.diff(bought.indptr))
    return np.column_stack([variety, np.log1p(bought.sum(axis=1)) - variety])
