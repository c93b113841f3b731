"""Gradient-boosted trees. They need LightGBM, which the `study` extra installs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shopperlens.common.errors import InputError
from shopperlens.common.threads import one_thread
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
        keys = []
        for counts in map(baskets.counts, self.columns):
            buyers = pd.DataFrame({"buyers": (counts.matrix > 0).sum(axis=0)}, counts.keys)
            shared = buyers[buyers["buyers"] >= MIN_BUYERS]
            keys.append(shared.nlargest(MAX_KEYS, "buyers").sort_index())
        features = self._features(baskets, keys)
        pairs = zip(labels.codes.T, labels.sizes, strict=True)
        forests = [
            self._grow(features[codes >= 0], codes[codes >= 0], size) for codes, size in pairs
        ]
        return {"keys": keys, "forests": forests}

    def _grow(self, features: sparse.csr_matrix, codes: np.ndarray, classes: int) -> str:
        """One attribute's forest, as LightGBM's text."""
        settings = {
            "objective": "multiclass" if classes > 2 else "binary",
            "num_class": classes if classes > 2 else 1,
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            # Thousands of weak, sparse counts: look at few, shrink hard, and bin coarsely.
            "feature_fraction": 0.2,
            "lambda_l2": 10,
            "max_bin": 31,
            "use_quantized_grad": True,  # histograms of whole numbers take a third less time
            "num_grad_quant_bins": 64,
            "seed": self.seed,
            "num_threads": 1,
            "deterministic": True,
            "force_col_wise": True,
            "enable_bundle": False,  # the search for bundles costs more than they save
            "verbose": -1,
        }
        held = np.random.default_rng(self.seed).permutation(len(codes)) % 5 == 0
        with _lightgbm() as lightgbm:
            everyone = lightgbm.Dataset(features, codes, params=settings)
            trial = lightgbm.train(
                settings,
                everyone.subset(np.flatnonzero(~held).tolist()),
                num_boost_round=2000,
                valid_sets=[everyone.subset(np.flatnonzero(held).tolist())],
                callbacks=[lightgbm.early_stopping(30, verbose=False)],
                keep_training_booster=True,  # or it would be written out and read back
            )
            return lightgbm.train(settings, everyone, trial.best_iteration).model_to_string()

    def _probabilities(self, baskets: Baskets, declared: np.ndarray) -> np.ndarray:
        features = self._features(baskets, self.learned_["keys"])
        if not features.shape[0]:
            return np.empty((0, len(self.base_rates_)))
        with _lightgbm() as lightgbm:
            forests = [lightgbm.Booster(model_str=text) for text in self.learned_["forests"]]
            parts = [np.asarray(forest.predict(features, num_threads=1)) for forest in forests]
        values = np.hstack([np.c_[1 - part, part] if part.ndim == 1 else part for part in parts])
        return np.where(self._recognised(baskets)[:, None], values, self.base_rates_)

    def _features(self, baskets: Baskets, keys: list[pd.DataFrame]) -> sparse.csr_matrix:
        pairs = zip(self.columns, keys, strict=True)
        return sparse.csr_matrix(
            sparse.hstack([baskets.counts(c, k.index).matrix for c, k in pairs])
        )


@contextmanager
def _lightgbm() -> Iterator[Any]:
    """The package, held to one thread. On macOS, its threads crash a process that has PyTorch's,
    and it would start some to read a forest whatever `num_threads` says."""
    try:
        import lightgbm
    except ImportError:
        raise InputError("Boosting needs LightGBM. Run: pip install lightgbm") from None
    except OSError as error:
        raise InputError(
            "LightGBM could not load, probably for want of the OpenMP library. On macOS, run: brew "
            "install libomp. On Debian or Ubuntu: apt install libgomp1"
        ) from error
    with one_thread():
        yield lightgbm
