"""Segments by when customers shop, not by how much."""

from dataclasses import replace
from statistics import fmean

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from shopperlens.common.errors import InputError
from shopperlens.common.threads import one_thread
from shopperlens.data.tables.counts import Counts, Lines, Receipts
from shopperlens.rhythms.components import Rhythms
from shopperlens.rhythms.names import name_segments
from shopperlens.rhythms.segmentation.clustering import (
    k_medoids,
    sample_rows,
    silhouette,
    variance_explained,
)
from shopperlens.rhythms.segmentation.segments import Segments, nearest, steady_shares

MIN_STABILITY = 0.7  # an adjusted Rand index at which about nine in ten keep their segment
MAX_VOLUME_EXPLAINED = 0.1  # past this, segments start to mean heavy against light
PRIOR_VISITS = (3, 4, 6, 8, 12, 16, 24, 32)  # from 3, so that two visits never make a habit
PER_SEGMENT = 5  # the fewest customers, on average, that can place a medoid
_JUDGED, _RESAMPLES = 2000, 10  # customers and refits behind the evidence, to bound its time


@one_thread()
def segment(rhythms: Rhythms, receipts: Receipts, k: int | None = None, seed: int = 0) -> Segments:
    """Group the customers in `receipts` by k-medoids on their shares of each rhythm.

    Shares are drawn towards the average customer's, the more so the fewer the visits. Unless
    given, k is tried from the rank to the rank plus 3. The best silhouette wins among those that
    are stable (adjusted Rand index of 0.7 under resampling) and explain under 10% of the variance
    of log volume; failing that, among the stable; failing that, among all. One rhythm, or fewer
    than ten customers, gives the one segment `Everyone`.
    """
    if not isinstance(rhythms, Rhythms):
        raise InputError("Give rhythms: choose_rank(tensor).rhythms, or a sweep's best(rank).")
    lines = Lines(receipts)
    daily = rhythms.count(lines)
    daily = daily.select(customers=daily.customers.difference(rhythms.dominant_cards))
    loadings = rhythms.place(daily).to_numpy()
    volume = loadings.sum(axis=1)
    buyers = volume > 0
    if not buyers.any():
        raise InputError("No customer in these receipts bought on the rhythms' days. Refit them.")
    typical = (loadings[buyers] / volume[buyers, None]).mean(axis=0)
    prior_visits = _prior_visits(rhythms, daily, typical)
    shares = steady_shares(loadings, daily, typical, prior_visits)

    points = shares[buyers].round(12)  # equal shares must be equal points
    centres, evidence = _choose(points, np.log(daily.matrix.sum(axis=1)[buyers]), k, seed)
    medoids = pd.DataFrame(centres, columns=rhythms.names)
    names = medoids.index = pd.Index(name_segments(medoids, typical), name="segment")
    member = np.eye(len(names))[nearest(shares, centres)]  # customers x segments
    sizes = member.sum(axis=0)
    totals = {"customers": sizes, rhythms.measure: daily.matrix.sum(axis=1) @ member}
    if "amount" in lines.schema:
        spend = lines.count(lines.day, "spend").select(daily.customers)
        counted = ~pd.DatetimeIndex(spend.keys).isin(rhythms.ignored_days)
        totals["spend"] = spend.matrix @ counted @ member
    table = pd.DataFrame(totals, names)
    table = (table / table.sum()).add_prefix("share of ")
    table.insert(0, "customers", sizes.astype("int64"))
    weekdays = pd.DataFrame(daily.matrix.T @ member, daily.keys.day_name(), names)
    weekdays = weekdays.groupby(level=0).sum().reindex(rhythms.weekdays.index, fill_value=0)
    anonymous = replace(rhythms, customers=rhythms.customers[:0], dominant_cards=pd.Index([]))
    return Segments(
        anonymous, typical, prior_visits, medoids, table, weekdays / weekdays.sum(), evidence
    )


def _choose(
    points: np.ndarray, log_volume: np.ndarray, k: int | None, seed: int
) -> tuple[np.ndarray, pd.DataFrame]:
    """The medoids for the best k, from early to late in the week, and the evidence for each k."""
    rank = points.shape[1]
    tried = [k] if k is not None else _worth_trying(points)
    found = [points[k_medoids(points, count, seed)] for count in tried]
    evidence = pd.DataFrame([_judge(points, log_volume, centres, seed) for centres in found])
    stable = evidence["stability"] >= MIN_STABILITY
    sound = stable & (evidence["volume_explained"] < MAX_VOLUME_EXPLAINED)
    ranked = np.lexsort([evidence["silhouette"].fillna(-1), stable, sound])  # the last key first
    best = found[ranked[-1]]
    return best[np.argsort(best @ np.arange(rank), kind="stable")], evidence


def _worth_trying(points: np.ndarray) -> list[int]:
    """From the rank to the rank plus 3, as far as the customers allow."""
    rank = points.shape[1]
    most = min(rank + 3, len(points) // PER_SEGMENT, len(np.unique(points, axis=0)))
    fewest = max(min(rank, most), 2)
    return list(range(fewest, most + 1)) or [1]


def _prior_visits(rhythms: Rhythms, daily: Counts, typical: np.ndarray) -> float:
    """The shrinkage under which shares in odd weeks best foretell shares in even weeks."""
    seen, unseen = alternate_weeks(daily)
    before, after = (rhythms.place(part).to_numpy() for part in (seen, unseen))
    back = after.any(axis=1)
    truth = after[back] / after[back].sum(axis=1, keepdims=True)
    misses = {
        prior: ((steady_shares(before, seen, typical, prior)[back] - truth) ** 2).sum()
        for prior in PRIOR_VISITS
    }
    return min(misses, key=misses.__getitem__)


def _judge(
    points: np.ndarray, log_volume: np.ndarray, centres: np.ndarray, seed: int
) -> dict[str, float]:
    """How distinct the segments are, how well resampled customers give them again, and how much
    of them is volume."""
    rng, k = np.random.default_rng(seed), len(centres)
    rows, labels = sample_rows(len(points), _JUDGED, rng), nearest(points, centres)

    def agreement() -> float:
        drawn = points[rng.integers(len(points), size=len(rows))]
        refit = drawn[k_medoids(drawn, min(k, len(np.unique(drawn, axis=0))), seed, starts=2)]
        return adjusted_rand_score(labels[rows], nearest(points[rows], refit))

    return {
        "k": k,
        "silhouette": silhouette(points[rows], labels[rows]),
        "stability": fmean(agreement() for _ in range(_RESAMPLES)) if k > 1 else 1.0,
        "volume_explained": variance_explained(log_volume, labels),
    }


def alternate_weeks(daily: Counts) -> tuple[Counts, Counts]:
    """The odd weeks and the even weeks."""
    a_monday = pd.Timestamp("2001-01-01")
    odd = (daily.keys - a_monday).days // 7 % 2 == 1
    return daily.select(keys=daily.keys[odd]), daily.select(keys=daily.keys[~odd])
