"""Logistic regression for each attribute, on weighted counts or on their truncated SVD."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.labels import Labels
from shopperlens.demographics.model import Model
from shopperlens.demographics.views import rarity, spread, weigh


@dataclass(kw_only=True, repr=False, eq=False)
class Logistic(Model):
    """Reads the `columns` named, under one `weighting` of `views.weigh`.

    Features are scaled to a mean squared distance of 1, so `C` means the same on any data.
    """

    weighting: str = "log"
    C: float = 1.0
    columns: Sequence[str] = ("item",)
    seed: int = 0

    def _learn(self, baskets: Baskets, labels: Labels) -> dict[str, Any]:
        counts = [baskets.counts(column) for column in self.columns]
        keys = [
            pd.DataFrame({"rarity": rarity(c.matrix)}, c.keys).query("rarity > 0") for c in counts
        ]
        views = self._views(baskets, keys)
        sizes = [max(spread(view), 1e-4) * len(views) ** 0.5 for view in views]
        scale = 1 / np.repeat(sizes, [view.shape[1] for view in views])
        if not len(scale):  # no item has two buyers
            return {
                "keys": keys,
                "weights": np.zeros((0, sum(labels.sizes))),
                "bias": np.log(labels.base_rates),
            }
        features = (sparse.hstack(views, format="csr") * scale).tocsr()
        basis = self._basis(features)
        features = features @ basis
        weights, biases = [], []
        for codes in labels.codes.T:
            fit = LogisticRegression(C=self.C, max_iter=1000).fit(
                features[codes >= 0], codes[codes >= 0]
            )
            sides = (
                np.array([[0.0], [1.0]]) if len(fit.classes_) == 2 else np.eye(len(fit.classes_))
            )
            weights.append(sides @ fit.coef_)
            biases.append(sides @ fit.intercept_)
        return {
            "keys": keys,
            "weights": scale[:, None] * (basis @ np.vstack(weights).T),
            "bias": np.hstack(biases),
        }

    def _basis(self, features: sparse.csr_array) -> Any:
        return sparse.eye_array(features.shape[1], format="csr")

    def _probabilities(self, baskets: Baskets, declared: np.ndarray) -> np.ndarray:
        features = sparse.hstack(self._views(baskets, self.learned_["keys"]), format="csr")
        logits = features @ self.learned_["weights"] + self.learned_["bias"]
        values = np.hstack([softmax(logits[:, span], axis=1) for span in self._spans])
        return np.where(self._recognised(baskets)[:, None], values, self.base_rates_)

    def _views(self, baskets: Baskets, keys: list[pd.DataFrame]) -> list[sparse.csr_array]:
        return [
            weigh(
                baskets.counts(column, known.index).matrix,
                self.weighting,
                known["rarity"].to_numpy(),
            )
            for column, known in zip(self.columns, keys, strict=True)
        ]


@dataclass(kw_only=True, repr=False, eq=False)
class SVD(Logistic):
    """The paper's baseline: the same regression on the leading singular vectors."""

    dimension: int = 100

    def _basis(self, features: sparse.csr_array) -> Any:
        rank = min(self.dimension, *features.shape)
        return randomized_svd(features, rank, n_iter=2, random_state=self.seed)[2].T
