"""Logistic regression for each attribute, on weighted counts or on their truncated SVD."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd, safe_sparse_dot

from shopperlens.data.tables.counts import Counts
from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.labels import Labels
from shopperlens.demographics.model import Model
from shopperlens.demographics.views import MIN_SPREAD, rarity, spread, weigh

FEW_PAIRS = 3  # of customers, to each stored count: their table is then the quicker to read
JITTER = 1e-13  # of that table's trace, so that it has a factor though customers bought the same
WayBack = Callable[[np.ndarray], np.ndarray]  # from slopes on coordinates to slopes on features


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
        keys = [_shared_keys(baskets.counts(column)) for column in self.columns]
        views = self._views(baskets, keys)
        sizes = [max(spread(view), MIN_SPREAD) * len(views) ** 0.5 for view in views]
        scale = 1 / np.repeat(sizes, [view.shape[1] for view in views])
        if not len(scale):  # no item has two buyers
            weights = np.zeros((0, sum(labels.sizes)))
            return {"keys": keys, "weights": weights, "bias": np.log(labels.base_rates)}
        points, way_back = self._coordinates((sparse.hstack(views, format="csr") * scale).tocsr())
        fits = [self._regress(points[codes >= 0], codes[codes >= 0]) for codes in labels.codes.T]
        slopes = np.vstack([slope for slope, _ in fits])
        bias = np.hstack([intercept for _, intercept in fits])
        return {"keys": keys, "weights": scale[:, None] * way_back(slopes.T), "bias": bias}

    def _regress(self, features: Any, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Slopes (classes x features) and intercepts of one attribute."""
        # With thousands of items, L-BFGS takes up to four times as long to reach the same fit.
        fit = LogisticRegression(alpha=1 / self.C, solver="newton-cg").fit(features, codes)
        if len(fit.classes_) > 2:
            return fit.coef_, fit.intercept_
        # Of two classes, scikit-learn keeps only the second's logit; the first's is zero.
        return np.vstack([np.zeros_like(fit.coef_), fit.coef_]), np.append(0, fit.intercept_)

    def _coordinates(self, features: sparse.csr_array) -> tuple[Any, WayBack]:
        """The customers as the regression reads them.

        Its fit depends only on their products with each other. A Cholesky factor has the same
        products, and is quicker to read where the customers are few.
        """
        if features.shape[0] ** 2 > FEW_PAIRS * features.nnz:
            return features, lambda slopes: slopes
        products = safe_sparse_dot(features, features.T, dense_output=True)
        products[np.diag_indices_from(products)] += JITTER * products.trace()
        factor = linalg.cholesky(products, lower=True)
        return (
            factor.astype("float32"),
            lambda slopes: features.T @ linalg.solve_triangular(factor.T, slopes),
        )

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

    def _coordinates(self, features: sparse.csr_array) -> tuple[Any, WayBack]:
        rank = min(self.dimension, *features.shape)
        basis = randomized_svd(features, rank, n_iter=2, random_state=self.seed)[2].T
        return features @ basis, lambda slopes: basis @ slopes


def _shared_keys(counts: Counts) -> pd.DataFrame:
    """The `rarity` of each key that has enough buyers."""
    keys = pd.DataFrame({"rarity": rarity(counts.matrix)}, counts.keys)
    return keys[keys["rarity"] > 0]
