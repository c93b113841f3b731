"""A customer's chance of each weekday, or each hour, for a later visit.

The chances are the shop's, times exp(a weighted sum of clues from the customer's own visits). The
weights are those that best foretold the shop's own past, so no shop's constants reach another.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from shopperlens.rhythms.habits.evidence import MAX_CUSTOMERS, MAX_VISITS
from shopperlens.rhythms.softmax import fit_weights, mean_gain
from shopperlens.rhythms.visits import HOURS, Visits

# The clues span a range of memories and of caution, and the weights choose among them.
HALF_LIVES = (np.inf, 28)  # days, back from the customer's last visit
PRIOR_VISITS = (3, 24)  # of the shop's, that are added to a customer's own
HORIZON = 56  # days after a cut in which visits count as later ones
MAX_CUTS = 4  # in one customer's history, when customers are few
FOLDS = 4
PENALTY = 30.0  # tens of visits' worth, so that a handful of customers leaves the shop's chances
CHECKED = 1 / 4  # of the days: the last ones, on which the model scores itself


@dataclass(frozen=True)
class Chances:
    by: str  # `weekday` or `hour`
    shop: np.ndarray  # the shares of return visits
    affinity: np.ndarray  # cells x cells: how far a visit in one goes with visits in another
    weights: np.ndarray

    @classmethod
    def fit(cls, visits: Visits, by: str, rng: np.random.Generator) -> Chances:
        """Cut returning customers' histories, and learn to foretell what followed the cut."""
        shop = _return_shares(visits, by)
        returning = visits.returning().sample(MAX_CUSTOMERS, MAX_VISITS, rng)
        fold = rng.integers(FOLDS, size=len(returning.customers))
        cuts = int(np.clip(MAX_CUSTOMERS // max(len(fold), 1), 1, MAX_CUTS))
        clues, later = [], []
        for k in range(FOLDS):  # affinities from their own later visits would flatter that clue
            draft = cls(by, shop, _affinity(returning.of_customers(fold != k), by), np.empty(0))
            for _ in range(cuts):
                before, after = _cut(returning.of_customers(fold == k), rng)
                clues.append(np.stack([_leads(clue.T) for clue in draft._clues(before)]))
                later.append(_table(after, by))
        start = _leads(np.log(shop))[:, None]
        weights = fit_weights(np.dstack(clues), np.vstack(later).T.copy(), start, PENALTY)
        return cls(by, shop, _affinity(returning, by), weights)

    def of(self, visits: Visits) -> np.ndarray:
        """Customers x cells. A customer with no visit has the shop's."""
        logs = np.tile(np.log(self.shop), (len(visits.customers), 1))
        for weight, clue in zip(self.weights, self._clues(visits), strict=True):
            logs += weight * clue
        return softmax(logs, axis=1)

    def as_the_shop(self) -> Chances:
        """The same chances for everyone."""
        return replace(self, weights=np.zeros_like(self.weights))

    def _clues(self, visits: Visits) -> Iterator[np.ndarray]:
        """Each is customers x cells, and zero for a customer with no visit."""
        same = np.eye(len(self.shop))
        nearby = same / 2 + (np.roll(same, 1, axis=1) + np.roll(same, -1, axis=1)) / 4
        age = visits.last_day[visits.who] - visits.day
        for half_life in HALF_LIVES:
            counts = _table(visits, self.by, 0.5 ** (age / half_life))
            total = counts.sum(axis=1, keepdims=True)
            lifts = counts / self.shop, counts @ nearby / (self.shop @ nearby)
            kindred = counts @ self.affinity
            for prior in PRIOR_VISITS:
                yield from (np.log((lift + prior) / (total + prior)) for lift in lifts)
                yield kindred / (total + prior)


def check(visits: Visits, by: str, rng: np.random.Generator) -> dict[str, float]:
    """Fit to the earlier days, and score the visits that their customers made in the last ones.

    `gain` is in bits a visit, over the shop's shares of return visits.
    """
    start, days = visits.day.min(), np.ptp(visits.day) + 1
    early = visits.day < start + days * (1 - CHECKED)
    before = visits.only(early)
    chances = Chances.fit(before, by, rng)
    scored = (before.counts > 0) & (before.counts < visits.counts)
    later = _table(visits.only(~early).of_customers(scored), by)
    bits = later * np.log2(chances.of(before.of_customers(scored)) / chances.shop)
    return {"visits": int(later.sum()), **mean_gain(bits.sum(axis=1), later.sum(axis=1))}


def _leads(by_cell: np.ndarray) -> np.ndarray:
    """Each later cell's lead over the first, as `fit_weights` takes them."""
    return by_cell[1:] - by_cell[0]


def _table(visits: Visits, by: str, weights: np.ndarray | None = None) -> np.ndarray:
    cells, width = (visits.hour, HOURS) if by == "hour" else (visits.weekday, visits.week_length)
    return visits.table(cells, width, weights)


def _return_shares(visits: Visits, by: str) -> np.ndarray:
    """A crowd that came once says nothing of later visits, so first visits count for little."""
    first = visits.day == visits.first_day[visits.who]
    everyone = replace(visits, customers=visits.customers[:1], who=np.zeros_like(visits.who))
    all_visits, returns = _table(everyone, by)[0] + 0.5, _table(everyone.only(~first), by)[0]
    shares = returns + len(returns) * all_visits / all_visits.sum()
    return shares / shares.sum()


def _affinity(visits: Visits, by: str) -> np.ndarray:
    """The log of how much likelier than chance two cells are in one customer's different weeks.

    It is scaled to a spread of 1, and a regular counts for no more pairs than they have visits.
    """
    odd, even = (
        _table(visits.only(side), by) for side in (visits.in_odd_half, ~visits.in_odd_half)
    )
    pairs = (odd.T / (visits.counts + PRIOR_VISITS[0])) @ even
    pairs = pairs + pairs.T + 1e-9
    shares = pairs.sum(axis=0) / pairs.sum()
    by_chance = np.outer(shares, shares)
    logs = np.log((pairs + 1) / (by_chance * pairs.sum() + 1))
    return logs / np.sqrt((by_chance * logs**2).sum() + 1e-12)


def _cut(visits: Visits, rng: np.random.Generator) -> tuple[Visits, Visits]:
    """Each customer's visits up to the end of a random week of theirs, and those soon after."""
    first, last = (day // visits.week_length for day in (visits.first_day, visits.last_day))
    past_the_start = rng.uniform(0.3, 1, len(first))  # as the histories that will be met are
    week = first + ((last - first) * past_the_start).astype(int)
    after = visits.day - ((week + 1) * visits.week_length)[visits.who]
    return visits.only(after < 0), visits.only((after >= 0) & (after < HORIZON))
