"""Gradient-boosted trees. They need LightGBM, which the `study` extra installs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.labels import Labels
from shopperlens.demographics.model import Model
from shopperlens.demographics.views import MIN_BUYERS

MAX_KEYS = 3000  # of each column, the most widely bought: rarer ones cannot fill a leaf


@dataclass(kw_only=True, repr=False, eq=False)
class Boosting(Model):
    """LightGBM on the counts of the `columns` named.

    A fifth of the labels picks the number of trees; then all of them are fitted.
    """

    leaves: int = 8
    learning_rate: float = 0.08
    columns: Sequence[str] = ("item",)
    seed: int = 0

    def _learn(self, baskets: Baskets, labels: Labels) -> dict[str, Any]:
        import lightgbm

        keys = []
        for counts in map(baskets.counts, self.columns):
            buyers = pd.DataFrame({"buyers": (counts.matrix > 0).sum(axis=0)}, counts.keys)
            shared = buyers[buyers["buyers"] >= MIN_BUYERS]
            keys.append(shared.nlargest(MAX_KEYS, "buyers").sort_index())
        features, forests = self._features(baskets, keys), []
        for codes, classes in zip(labels.codes.T, labels.sizes, strict=True):
            settings = {
                "objective": "multiclass" if classes > 2 else "binary",
                "num_class": classes if classes > 2 else 1,
                "num_leaves": self.leaves,
                "learning_rate": self.learning_rate,
                # Thousands of weak, sparse counts: look at few, shrink hard, and bin coarsely.
                "feature_fraction": 0.2,
                "lambda_l2": 10,
                "max_bin": 31,
                "seed": self.seed,
                "num_threads": 1,  # see `one_thread`
                "deterministic": True,
                "force_col_wise": True,
                "enable_bundle": False,  # the search for bundles costs more than they save
                "verbose": -1,
            }
            everyone = lightgbm.Dataset(features[codes >= 0], codes[codes >= 0], params=settings)
            held = np.random.default_rng(self.seed).permutation((codes >= 0).sum()) % 5 == 0
            trial = lightgbm.train(
                settings,
                everyone.subset(np.flatnonzero(~held).tolist()),
                num_boost_round=2000,
                valid_sets=[everyone.subset(np.flatnonzero(held).tolist())],
                callbacks=[lightgbm.early_stopping(30, verbose=False)],
                keep_training_booster=True,  # or it would be written out and read back
            )
            forests.append(
                lightgbm.train(settings, everyone, trial.best_iteration).model_to_string()
            )
        return {"keys": keys, "forests": forests}

    def _probabilities(self, baskets: Baskets, declared: np.ndarray) -> np.ndarray:
        import lightgbm

        features = self._features(baskets, self.learned_["keys"])
        forests = [lightgbm.Booster(model_str=text) for text in self.learned_["forests"]]
        if not features.shape[0]:
            return np.empty((0, len(self.base_rates_)))
        parts = [np.asarray(forest.predict(features, num_threads=1)) for forest in forests]
        values = np.hstack([np.c_[1 - part, part] if part.ndim == 1 else part for part in parts])
        return np.where(self._recognised(baskets)[:, None], values, self.base_rates_)

    def _features(self, baskets: Baskets, keys: list[pd.DataFrame]) -> sparse.csr_matrix:
        pairs = zip(self.columns, keys, strict=True)
        return sparse.csr_matrix(
            sparse.hstack([baskets.counts(c, k.index).matrix for c, k in pairs])
        )
