"""From many ridge scores for each target to one, and the targets themselves."""

import numpy as np
from scipy import linalg, optimize

from shopperlens.demographics.labels import Labels, spans

MAX_DEGREE = 5  # higher polynomials only wiggle between neighbouring classes
SHARED_PENALTY = 30.0  # in labels: enough to spread the weight over learners that nearly agree
CHANCE_ALONE, CHANCE_TOGETHER = 2.0, 10.0  # the evidence that blends of noise can reach
BEYOND_DOUBT = 4.0  # standard errors: out-of-fold scores of noise vary more than usual
OWN_PENALTY = 5000.0  # about the labels at which a target's own evidence outweighs the others'


def contrasts(labels: Labels) -> np.ndarray:
    """classes x targets: numbers that stand for each attribute's classes.

    Ordered classes get polynomials, so that neighbours share what is learned. Over the labelled
    customers an attribute's targets have mean 0 and variance 1, and are uncorrelated.
    """
    blocks = []
    for attribute, span in zip(labels.attributes, spans(labels.sizes), strict=True):
        rates = labels.base_rates[span]
        if attribute.ordered:
            degree = min(len(rates) - 1, MAX_DEGREE)
            raw = np.vander(np.linspace(-1, 1, len(rates)), degree + 1, increasing=True)
        else:
            raw = np.eye(len(rates))[:, np.argsort(-rates, kind="stable")]
            raw = np.column_stack([np.ones(len(rates)), raw[:, :-1]])
        root = np.sqrt(rates)[:, None]
        blocks.append(np.linalg.qr(root * raw)[0][:, 1:] / root)
    return linalg.block_diag(*blocks)


def owners(contrast: np.ndarray, sizes: list[int]) -> np.ndarray:
    """The attribute that each target belongs to."""
    return np.repeat(np.arange(len(sizes)), sizes)[np.abs(contrast).argmax(axis=0)]


def targets_of(labels: Labels, contrast: np.ndarray) -> np.ndarray:
    """customers x targets, NaN where the attribute is unknown."""
    owner = owners(contrast, labels.sizes)
    codes = labels.codes[:, owner]
    first = np.array([span.start for span in spans(labels.sizes)])[owner]
    return np.where(codes >= 0, contrast[first + codes, np.arange(len(owner))], np.nan)


def blend(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """targets x learners: non-negative weights for `scores` (customers x targets x learners).

    All targets choose weights together; each then departs from them as far as its labels
    warrant, and is shrunk to nothing if its blend does no better than chance.
    """
    known = np.isfinite(targets)
    size = np.sqrt(np.square(scores).mean(axis=(0, 1), dtype="float64")).clip(1e-12)
    # Each target's normal equations, X'X and X'y, over the customers for whom it is known.
    grams = np.empty((targets.shape[1], len(size), len(size)))
    links = np.empty((targets.shape[1], len(size)))
    for target, rows in enumerate(known.T):
        learners = scores[rows, target] / size
        grams[target], links[target] = learners.T @ learners, targets[rows, target] @ learners
    shared = _non_negative(grams.sum(axis=0), links.sum(axis=0), SHARED_PENALTY, 0.0)
    weights = []
    for gram, link, labels in zip(grams, links, known.sum(axis=0), strict=True):
        own = _non_negative(gram, link, OWN_PENALTY, shared)
        slope, evidence = _support(own, gram, link, labels)
        weights.append(own * slope * max(0.0, 1 - CHANCE_ALONE / evidence))
    _, evidence = _support(shared, grams.sum(axis=0), links.sum(axis=0), known.sum())
    return np.array(weights) / size * max(0.0, 1 - (CHANCE_TOGETHER / evidence) ** 2)


def beats_chance(scores: np.ndarray, targets: np.ndarray) -> bool:
    """Whether one learner's scores (customers x targets) go with any target beyond doubt."""
    agreement = np.nansum(scores * targets, axis=0)
    by_chance = np.sqrt((np.square(scores) * np.isfinite(targets)).sum(axis=0))
    return bool((agreement > BEYOND_DOUBT * by_chance).any())


def _support(
    weights: np.ndarray, gram: np.ndarray, link: np.ndarray, labels: int
) -> tuple[float, float]:
    """The slope of a target on a blend, and its F statistic."""
    agreement, power = max(weights @ link, 1e-12), max(weights @ gram @ weights, 1e-12)
    explained = agreement**2 / power
    return agreement / power, explained / max(1 - explained / labels, 0.01)


def _non_negative(
    gram: np.ndarray, link: np.ndarray, penalty: float, prior: np.ndarray | float
) -> np.ndarray:
    """The w >= 0 that minimises |y - Xw|² + penalty |w - prior|², given X'X and X'y."""
    root = np.linalg.cholesky(gram + penalty * np.eye(len(gram)))
    return optimize.nnls(root.T, np.linalg.solve(root, link + penalty * prior))[0]
