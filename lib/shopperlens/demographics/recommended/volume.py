"""How much a customer bought, and what to do when it is far from what the model has seen."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

SHORT = 0.1  # the share of labelled customers whose histories count as short


@dataclass(frozen=True)
class Volume:
    """Two measures, the logs of distinct items and of lines an item, among labelled customers."""

    mean: np.ndarray
    spread: np.ndarray
    limits: np.ndarray  # the least and the most of each measure, standardised
    short: float  # log lines

    @classmethod
    def of(cls, bought: sparse.csr_array) -> "Volume":
        """Describe the labelled customers."""
        values = _measures(bought)
        mean, spread = values.mean(axis=0), values.std(axis=0).clip(0.1)
        limits = np.quantile((values - mean) / spread, [0.002, 0.998], axis=0)
        return cls(mean, spread, limits, float(np.quantile(values.sum(axis=1), SHORT)))

    def beside(self, scores: np.ndarray, bought: sparse.csr_array) -> np.ndarray:
        """The scores, followed by the two standardised measures."""
        return np.column_stack([scores, (_measures(bought) - self.mean) / self.spread])

    def temper(self, inputs: np.ndarray) -> np.ndarray:
        """Shrink the scores of short histories, and hold the measures to the range seen.

        Views at unit length make three lines look as decisive as three hundred. Shrinking by the
        fourth root of the shortfall gives a month's file milder answers, not wrong ones.
        """
        lines = (inputs[:, -2:] * self.spread + self.mean).sum(axis=1, keepdims=True)
        trust = np.exp(np.minimum(lines - self.short, 0) / 4)
        return np.column_stack([inputs[:, :-2] * trust, inputs[:, -2:].clip(*self.limits)])


def _measures(bought: sparse.csr_array) -> np.ndarray:
    variety = np.log1p(np.diff(bought.indptr))
    return np.column_stack([variety, np.log1p(bought.sum(axis=1)) - variety])
