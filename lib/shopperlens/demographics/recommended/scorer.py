"""The linear part of the recommended model: from counts to a score for each target.

Ridge regressions read each source alone, and all sources together. Their blend is linear, so it
folds into one table of weights for each view of each source.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from shopperlens.data.tables.counts import Counts
from shopperlens.demographics.recommended.blend import blend
from shopperlens.demographics.views import rarity, spread, weigh

VIEWS = ("tf-idf", "presence", "log", "share")
READ_ALONE = ("tf-idf", "presence")


@dataclass(frozen=True)
class Scorer:
    """What one source adds to the scores. The average labelled customer scores zero."""

    keys: pd.DataFrame  # a row a key: rarity, buyers
    weights: np.ndarray  # views x keys x targets
    average: np.ndarray  # keys x targets: what each key adds, averaged over all customers

    def scores(self, counts: sparse.csr_array) -> np.ndarray:
        """customers x targets."""
        pairs = zip(self._views(counts), self.weights, strict=True)
        return sum(view @ weights for view, weights in pairs) - self.average.sum(axis=0)

    def parts(self, counts: sparse.csr_array) -> np.ndarray:
        """What each stored cell of `counts` adds, beyond its key's average: cells x targets."""
        values = np.stack([view.data for view in self._views(counts)])
        added = np.einsum("vc,vct->ct", values, self.weights[:, counts.indices])
        return added - self.average[counts.indices]

    def _views(self, counts: sparse.csr_array) -> list[sparse.csr_array]:
        return [weigh(counts, view, self.keys["rarity"].to_numpy()) for view in VIEWS]


def fit_scorers(
    sources: dict[str, Counts], targets: np.ndarray, folds: np.ndarray, device: str
) -> tuple[dict[str, Scorer], np.ndarray]:
    """A scorer for each source, and the out-of-fold scores that they would blend."""
    # Imported here so that a saved model scores without loading PyTorch.
    from shopperlens.common.device import resolve_device
    from shopperlens.demographics.recommended.ridge import cross_fit

    keys, views, sizes = {}, {}, {}
    for source, counts in sources.items():
        rarities = rarity(counts.matrix)
        kept = counts.matrix[:, rarities > 0]
        about = {"rarity": rarities[rarities > 0], "buyers": (kept > 0).sum(axis=0)}
        keys[source] = pd.DataFrame(about, counts.keys[rarities > 0])
        for view in VIEWS:
            views[source, view] = weigh(kept, view, about["rarity"])
            sizes[source, view] = spread(views[source, view])
    varied = [name for name, size in sizes.items() if size > 1e-4]
    learners = [[name] for name in varied if name[1] in READ_ALONE] + [varied] * bool(varied)

    on, fits = resolve_device(device), []
    for names in learners:
        parts = [views[name] * float(1 / sizes[name] / len(names) ** 0.5) for name in names]
        fits.append(cross_fit(sparse.hstack(parts, format="csr"), targets, folds, on))
    duals = {name: np.zeros(targets.shape) for name in views}
    blended = np.zeros(targets.shape)
    if learners:
        scores = np.concatenate([scores for scores, _ in fits], axis=2)
        shares = blend(scores, targets)
        blended = np.einsum("ctl,tl->ct", scores, shares)
        for names, (_, dual), share in zip(
            learners, fits, np.hsplit(shares, len(fits)), strict=True
        ):
            mixed = np.einsum("cts,ts->ct", dual, share) / len(names)
            for name in names:
                duals[name] += mixed / sizes[name] ** 2

    scorers = {}
    for source in sources:
        weights = np.stack([views[source, view].T @ duals[source, view] for view in VIEWS])
        means = np.stack([views[source, view].sum(axis=0, dtype="float64") for view in VIEWS])
        average = np.einsum("vk,vkt->kt", means / len(targets), weights)
        scorers[source] = Scorer(keys[source], weights, average)
    return scorers, blended
