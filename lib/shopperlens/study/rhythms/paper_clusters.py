"""Matsui et al.'s groupings, as they describe them: on raw loadings. `segment` is the default."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE
from sklearn.metrics import silhouette_samples

from shopperlens.rhythms.association import association, holm
from shopperlens.rhythms.segmentation.clustering import (
    MAX_POINTS,
    k_medoids,
    sample_rows,
    silhouette,
)
from shopperlens.rhythms.segmentation.segments import nearest


def compare_methods(loadings: pd.DataFrame, ks: Iterable[int], seed: int = 0) -> pd.DataFrame:
    """k-medoids against k-means, a row for each method and k: the silhouette, the mean distance to
    a cluster's centre (for the elbow), and the share of customers in the largest cluster."""
    points = loadings.to_numpy()[
        sample_rows(len(loadings), MAX_POINTS, np.random.default_rng(seed))
    ]
    rows, distinct = [], len(np.unique(points, axis=0))
    for k in (k for k in ks if k <= distinct):
        methods = {
            "k-medoids": points[k_medoids(points, k, seed)],
            "k-means": KMeans(k, n_init=10, random_state=seed).fit(points).cluster_centers_,
        }
        for method, centres in methods.items():
            labels = nearest(points, centres)
            distance = np.linalg.norm(points - centres[labels], axis=1).mean()
            largest = np.bincount(labels).max() / len(labels)
            rows.append([method, k, silhouette(points, labels), distance, largest])
    return pd.DataFrame(rows, columns=["method", "k", "silhouette", "distance", "largest"])


def elbow(comparison: pd.DataFrame) -> int:
    """The k at which the k-medoids distance lies furthest below the chord between its ends."""
    curve = comparison[comparison["method"] == "k-medoids"].set_index("k")["distance"]
    chord = np.interp(curve.index, curve.index[[0, -1]], curve.iloc[[0, -1]])
    return int((chord - curve).idxmax())


def clusters(loadings: pd.DataFrame, k: int, seed: int = 0) -> pd.Series:
    """Each customer's k-medoids cluster, numbered from the lightest medoid to the heaviest."""
    points = loadings.to_numpy()
    medoids = points[k_medoids(points, k, seed, starts=30)]  # its optima are many and close
    labels = nearest(points, medoids[medoids.sum(axis=1).argsort()])
    return pd.Series([f"Cluster {label + 1}" for label in labels], loadings.index, name="cluster")


def silhouettes(loadings: pd.DataFrame, medoid_clusters: pd.Series, seed: int = 0) -> pd.DataFrame:
    """A row for each cluster of both methods: its size, and its members' silhouettes."""
    rows = sample_rows(len(loadings), MAX_POINTS, np.random.default_rng(seed))
    points, k = loadings.to_numpy()[rows], medoid_clusters.nunique()
    centres = KMeans(k, n_init=10, random_state=seed).fit(points).cluster_centers_
    by_means = nearest(points, centres[centres.sum(axis=1).argsort()])
    methods = {
        "k-medoids": medoid_clusters.to_numpy()[rows],
        "k-means": np.array([f"Cluster {label + 1}" for label in by_means]),
    }
    tables = {}
    for method, labels in methods.items():
        members = pd.Series(silhouette_samples(points, labels)).groupby(labels)
        found = {
            "share of customers": members.size() / len(points),
            "mean silhouette": members.mean(),
            "share below zero": members.agg(lambda values: (values < 0).mean()),
        }
        tables[method] = pd.DataFrame(found)
    return pd.concat(tables, names=["method", "cluster"]).reset_index()


def embed(loadings: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """t-SNE coordinates `x` and `y`. Above `MAX_POINTS` customers, of a random sample."""
    part = loadings.iloc[sample_rows(len(loadings), MAX_POINTS, np.random.default_rng(seed))]
    perplexity = min(30, (len(part) - 1) / 3)
    # Coarser than scikit-learn's defaults: half the time, and neighbours stay as close.
    tsne = TSNE(perplexity=perplexity, angle=0.8, max_iter=600, random_state=seed)
    return pd.DataFrame(tsne.fit_transform(part.to_numpy()), part.index, ["x", "y"]).round(1)


def representatives(loadings: pd.DataFrame, top: float = 0.1) -> pd.DataFrame:
    """Whether each customer is in the `top` fraction by share of each rhythm.

    Of customers with equal shares, as all the pure ones are, the heavier go first.
    """
    volume = loadings.sum(axis=1)
    shares = loadings.div(volume, axis=0).fillna(0).round(9)
    count = max(1, round(top * (volume > 0).sum()))
    return shares.apply(lambda share: np.lexsort([-volume.round(6), -share]).argsort() < count)


def overlap(chosen: pd.DataFrame) -> pd.DataFrame:
    """Jaccard's index for each pair of rhythms: representatives of both, over those of either."""
    both = chosen.astype(int).T @ chosen.astype(int)
    return both / (np.add.outer(chosen.sum().to_numpy(), chosen.sum().to_numpy()) - both)


def representative_tests(
    chosen: pd.DataFrame, demographics: pd.DataFrame, seed: int = 0
) -> pd.DataFrame:
    """Each rhythm's representatives against all other customers, corrected as one family."""
    tests = pd.concat(
        association(among, demographics, seed=seed).table.assign(rhythm=rhythm)
        for rhythm, among in chosen.items()
    )
    return tests.assign(p_holm=holm(tests["p"].to_numpy()))
