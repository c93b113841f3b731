"""Kinds of customer as a mixture of multinomials over their visits, fitted by EM.

A *pattern* gives the chance of each weekday and, where there are times, of each hour on weekdays
and at weekends. A kind of customer follows a fixed *blend* of the patterns. Segments are kinds that
follow one pattern each; rhythms are patterns that customers may mix.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from shopperlens.rhythms.visits import HOURS, NO_HOUR, Visits

SATURDAY = 5
PRIOR_VISITS = 2.0  # of the whole shop's, with which a pattern starts, so that no chance is zero
CANDIDATES = 32  # customers tried as the seed of a new pattern
MAX_STEPS = 200
SETTLED = 2e-6  # nats a visit; EM creeps, and if it stops early the next pattern gets the credit

Blending = Callable[[int], np.ndarray]  # from the number of patterns to kinds x patterns


def unmixed(patterns: int) -> np.ndarray:
    """A kind of customer for each pattern."""
    return np.eye(patterns)


def in_quarters(patterns: int) -> np.ndarray:
    """A kind of customer for each way to deal four quarters among the patterns."""
    deals = np.array([*combinations_with_replacement(range(patterns), 4)])
    return np.eye(patterns)[deals].mean(axis=1)


@dataclass(frozen=True)
class Cells:
    """The columns that visits are counted in: weekdays, then perhaps two blocks of hours."""

    weekdays: int
    timed: bool

    def count(self, visits: Visits) -> np.ndarray:
        """Customers x cells."""
        days = visits.table(visits.weekday, self.weekdays)
        if not self.timed:
            return days
        hours = visits.hour + HOURS * (visits.weekday >= SATURDAY)
        return np.hstack(
            [days, visits.table(np.where(visits.hour == NO_HOUR, -1, hours), 2 * HOURS)]
        )

    def shares(self, counts: np.ndarray) -> np.ndarray:
        """Counts, scaled to sum to 1 within each block."""
        starts = [self.weekdays, self.weekdays + HOURS] if self.timed else []
        blocks = np.split(counts, starts, axis=-1)
        return np.concatenate([block / block.sum(-1, keepdims=True) for block in blocks], axis=-1)


@dataclass(frozen=True)
class Mixture:
    shares: np.ndarray  # of the customers, by kind
    blends: np.ndarray  # kinds x patterns
    patterns: np.ndarray  # patterns x cells

    @property
    def profiles(self) -> np.ndarray:
        """Kinds x cells."""
        return self.blends @ self.patterns

    def explain(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each customer's chance of being of each kind, and the log-likelihood of their visits."""
        logs = np.log(self.profiles) @ counts.T + np.log(self.shares)[:, None]  # kinds x customers
        highest = logs.max(axis=0)
        odds = np.exp(logs - highest)
        total = odds.sum(axis=0)
        return (odds / total).T, highest + np.log(total)

    def foretell(self, seen: np.ndarray, unseen: np.ndarray) -> np.ndarray:
        """The log2 chance of each customer's `unseen` visits, given the `seen` ones."""
        return (unseen * np.log2(self.explain(seen)[0] @ self.profiles)).sum(axis=1)


class Grower:
    """Fits mixtures of more and more patterns to customers x cells."""

    def __init__(self, counts: np.ndarray, cells: Cells, blending: Blending) -> None:
        # Customers with like counts are fitted once. Hashes find them sooner than sorting would.
        salt = np.random.default_rng(0).integers(2**62, size=counts.shape[1])
        _, rows, alike = np.unique(
            counts.astype("int64") @ salt, return_index=True, return_counts=True
        )
        self.counts, self.customers = counts[rows], alike.astype(float)
        self.cells, self.blending = cells, blending
        self.shop = cells.shares(counts.sum(axis=0) + 0.5)
        self.visits = counts[:, : cells.weekdays].sum()

    def grow(self, most: int, rng: np.random.Generator) -> Iterator[Mixture]:
        """The mixtures of 1 to `most` patterns, each started from the one before."""
        mixture = Mixture(np.ones(1), np.ones((1, 1)), self.shop[None])
        yield mixture
        for _ in range(1, most):
            mixture = self._settle(np.vstack([mixture.patterns, self._new_pattern(mixture, rng)]))
            yield mixture

    def best(self, patterns: int, starts: int, rng: np.random.Generator) -> Mixture:
        """The likeliest of several mixtures of that many patterns."""
        found = [[*self.grow(patterns, rng)][-1] for _ in range(starts)]
        return max(found, key=lambda mixture: self.customers @ mixture.explain(self.counts)[1])

    def _new_pattern(self, mixture: Mixture, rng: np.random.Generator) -> np.ndarray:
        """Of some customers whom the mixture fits badly, the one whose visits help most others."""
        own = self.cells.shares(self.counts + 2 * PRIOR_VISITS * self.shop)
        so_far = mixture.explain(self.counts)[1]
        misfit = self.customers * ((self.counts * np.log(own)).sum(axis=1) - so_far).clip(1e-9)
        candidates = own[rng.choice(len(own), CANDIDATES, p=misfit / misfit.sum())]
        share = 1 / (len(mixture.patterns) + 1)
        as_new = np.log(candidates) @ self.counts.T + np.log(share)
        return candidates[
            (np.logaddexp(as_new, so_far + np.log1p(-share)) @ self.customers).argmax()
        ]

    def _settle(self, patterns: np.ndarray) -> Mixture:
        """EM. A visit is credited to the patterns in proportion to what each gave its chance."""
        blends, last = self.blending(len(patterns)), -np.inf
        mixture = Mixture(np.full(len(blends), 1 / len(blends)), blends, patterns)
        for _ in range(MAX_STEPS):
            chances, likelihoods = mixture.explain(self.counts)
            members = chances.T * self.customers  # kinds x customers
            credited = mixture.patterns * (blends.T @ (members @ self.counts / mixture.profiles))
            sizes = members.sum(axis=1) + 1 / len(blends)
            patterns = self.cells.shares(credited + PRIOR_VISITS * self.shop)
            mixture = Mixture(sizes / sizes.sum(), blends, patterns)
            likelihood = self.customers @ likelihoods / self.visits
            if abs(likelihood - last) < SETTLED:
                break
            last = likelihood
        return mixture
