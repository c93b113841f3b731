"""The baseline that ignores the receipts."""

from typing import Any

import numpy as np
from scipy import sparse

from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.labels import Labels
from shopperlens.demographics.model import Model


class POP(Model):
    """Gives everyone the base rates, and so the commonest class."""

    @property
    def reads_(self) -> list[str]:
        """What the model takes from receipts."""
        return []

    def _learn(self, baskets: Baskets, labels: Labels) -> dict[str, Any]:
        return {}

    def _apply(self, bought: sparse.csr_array) -> np.ndarray:
        return np.tile(self.base_rates_, (bought.shape[0], 1))
