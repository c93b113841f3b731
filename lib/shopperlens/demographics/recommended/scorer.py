"""The linear part of the recommended model: from counts to a score for each target.

Ridge regressions read each source alone, and all sources together. Their blend is linear, so it
folds into one table of weights for each view of each source.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from shopperlens.common.threads import one_thread
from shopperlens.data.tables.counts import Counts
from shopperlens.demographics.recommended.blend import beats_chance, blend
from shopperlens.demographics.views import MIN_SPREAD, rarity, spread, weigh
lazy from shopperlens.common.device import resolve_device
lazy from shopperlens.demographics.recommended.ridge import Kernel, cross_fit

VIEWS = ("tf-idf", "presence", "log", "share")
READ_ALONE = ("tf-idf", "presence")  # the mix, and what was ever bought; each costs a fit
_AT_ONCE = 20_000  # customers, whose views then stay in the processor's cache
ViewName = tuple[str, str]  # a source, and one of `VIEWS`


@dataclass(frozen=True)
class Scorer:
    """What one source adds to the scores. The average labelled customer scores zero."""

    keys: pd.DataFrame  # a row a key: rarity, buyers
    weights: np.ndarray  # views x keys x targets
    average: np.ndarray  # keys x targets: what each key adds, averaged over all customers

    def scores(self, counts: sparse.csr_array) -> np.ndarray:
        """customers x targets."""
        scores = np.empty((counts.shape[0], self.weights.shape[2]))
        for start in range(0, len(scores), _AT_ONCE):
            rows = slice(start, start + _AT_ONCE)
            pairs = zip(self._views(counts[rows]), self.weights, strict=True)
            scores[rows] = sum(view @ weights for view, weights in pairs)
        return scores - self.average.sum(axis=0)

    def parts(self, counts: sparse.csr_array) -> np.ndarray:
        """What each stored cell of `counts` adds, beyond its key's average: cells x targets."""
        values = np.stack([view.data for view in self._views(counts)])
        added = np.einsum("vc,vct->ct", values, self.weights[:, counts.indices])
        return added - self.average[counts.indices]

    def _views(self, counts: sparse.csr_array) -> list[sparse.csr_array]:
        return [weigh(counts, view, self.keys["rarity"].to_numpy()) for view in VIEWS]


def fit_scorers(
    sources: dict[str, Counts], targets: np.ndarray, folds: np.ndarray, device: str
) -> tuple[dict[str, Scorer], np.ndarray, list[str]]:
    """A scorer for each source, the out-of-fold scores that they would blend, and the sources
    that tell something by themselves."""
    keys, views = {}, {}
    for source, counts in sources.items():
        rarities = rarity(counts.matrix)
        kept = counts.matrix[:, rarities > 0]
        about = {"rarity": rarities[rarities > 0], "buyers": (kept > 0).sum(axis=0)}
        keys[source] = pd.DataFrame(about, counts.keys[rarities > 0])
        for view in VIEWS:
            views[source, view] = weigh(kept, view, about["rarity"])

    duals, blended, telling = _blended_ridges(views, targets, folds, device)

    scorers = {}
    for source in sources:
        weights = np.stack([views[source, view].T @ duals[source, view] for view in VIEWS])
        sums = np.stack([views[source, view].sum(axis=0, dtype="float64") for view in VIEWS])
        average = np.einsum("vk,vkt->kt", sums / len(targets), weights)
        scorers[source] = Scorer(keys[source], weights, average)
    return scorers, blended, telling


def _blended_ridges(
    views: dict[ViewName, sparse.csr_array], targets: np.ndarray, folds: np.ndarray, device: str
) -> tuple[dict[ViewName, np.ndarray], np.ndarray, list[str]]:
    """Each view's dual weights in the blend and its out-of-fold scores (all customers x targets),
    and the sources that beat chance alone.

    A *learner* is a list of views, which its ridge regressions read side by side at equal spread.
    """
    where = resolve_device(device)
    duals = {name: np.zeros(targets.shape) for name in views}
    spreads = {name: spread(view) for name, view in views.items()}
    varied = [name for name in views if spreads[name] > MIN_SPREAD]
    if not varied:
        return duals, np.zeros(targets.shape), []
    learners = [[(source, view)] for source, view in varied if view in READ_ALONE] + [varied]

    def fit(names: list[ViewName]) -> tuple[np.ndarray, np.ndarray]:
        scales = [1 / spreads[name] / len(names) ** 0.5 for name in names]
        return cross_fit(Kernel([views[name] for name in names], scales, where), targets, folds)

    # The last learner is as much work as all the others, so it runs beside them.
    with one_thread(), ThreadPoolExecutor(1) as beside:  # again, now that PyTorch is loaded
        others = beside.map(fit, learners[:-1])
        last = fit(learners[-1])
        fits = [*others, last]
    scores = np.concatenate([scores for scores, _ in fits], axis=2)
    shares = blend(scores, targets)  # targets x (learners * strengths)

    for names, (_, dual), share in zip(learners, fits, np.hsplit(shares, len(fits)), strict=True):
        mixed = np.einsum("cts,ts->ct", dual, share) / len(names)
        for name in names:
            duals[name] += mixed / spreads[name] ** 2
    telling = {
        names[0][0]
        for names, (alone, _) in zip(learners[:-1], fits, strict=False)
        if beats_chance(alone[:, :, -1], targets)  # at the strongest, steadiest ridge
    }
    return duals, np.einsum("ctl,tl->ct", scores, shares), sorted(telling)
