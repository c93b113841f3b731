"""The same shop with no habits: its customers shuffled within each week."""

from dataclasses import replace

import numpy as np

from shopperlens.rhythms.visits import Visits

ROUNDS = 8  # each halves what a customer keeps of their own days


def shuffled(visits: Visits, rng: np.random.Generator) -> Visits:
    """Every date keeps its visits and their hours, and every customer their visits in each week.

    So holidays, changes of opening days, and customers who come every day all stay as they were.
    Pairs of customers deal out afresh the days of a week on which just one of them came, as in the
    curveball algorithm (Strona et al., 2014).
    """
    who, week = visits.who[visits.opens_week], visits.week[visits.opens_week]
    came = np.zeros((len(who), visits.week_length), bool)  # a row for each customer's active week
    came[visits.opens_week.cumsum() - 1, visits.weekday] = True
    for _ in range(ROUNDS):
        first, second = _pairs(week, rng)
        came[first], came[second] = _trade(came[first], came[second], rng)

    row, weekday = np.nonzero(came)
    day = week[row] * visits.week_length + weekday
    hour = np.empty_like(visits.hour)
    hour[_in_random_order(day, rng)] = visits.hour[np.argsort(visits.day, kind="stable")]
    return replace(visits, who=who[row], day=day, hour=hour)


def _in_random_order(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Places, sorted by their group and at random within it."""
    return np.argsort(groups + rng.random(len(groups)))


def _pairs(groups: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Random pairs of places in one group."""
    order = _in_random_order(groups, rng)
    turn = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    seconds = np.flatnonzero(turn % 2)
    return order[seconds - 1], order[seconds]


def _trade(
    first: np.ndarray, second: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Deal each pair's unshared days in turn, so that both end with as many as they had."""
    unshared, dealt = first ^ second, first & second
    left, owed = unshared.sum(axis=1), (first & unshared).sum(axis=1)
    for day, free in enumerate(unshared.T):
        taken = free & (rng.random(len(first)) * left < owed)
        dealt[:, day] |= taken
        left, owed = left - free, owed - taken
    return dealt, dealt ^ unshared
