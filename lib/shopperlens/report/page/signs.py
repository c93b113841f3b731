"""Signs: what a group buys more often than other customers, where that holds on held-out ones.

Each half of the customers picks a few candidates, and the other half tests them. Customers are
compared only with those who buy about as much, since heavy shoppers buy more of everything.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import betainc

from shopperlens.data.tables.codes import rows_of
from shopperlens.data.tables.counts import Counts
from shopperlens.report.page.privacy import SMALLEST
from shopperlens.report.page.shop import Shop
from shopperlens.report.page.words import capital
from shopperlens.rhythms.association import holm, volume_strata

LEVEL = 0.02  # the chance that a section shows any sign when there is none
SHOWN = 4  # for a group and a column
PROMISING = 3.0  # standard errors, in the half that picks
MIN_LIFT = 1.15  # less is no use, however sure
MEANING = (
    "1.8\u00d7 means that its share of buyers is 1.8 times that of all the customers compared."
)


def facts(shop: Shop, labels: dict[str, pd.Series]) -> dict[tuple[str, str], dict[str, str]]:
    """For each (attribute, class) with signs, a line for products and one for each column."""
    found = find_signs(labels, shop.bought, shop.customers["lines"])
    names = shop.product_names(found.loc[found["column"] == "item", "value"].unique().tolist())
    lines: dict[tuple[str, str], dict[str, str]] = {}
    for (attribute, label, column), rows in found.groupby(
        ["attribute", "class", "column"], sort=False
    ):
        values = (
            rows["value"].map(lambda item: names.get(item, item))
            if column == "item"
            else rows["value"]
        )
        shown = rows.assign(value=values).drop_duplicates("value")
        words = " · ".join(
            f"{value} ({lift:.1f}\u00d7)"
            for value, lift in zip(shown["value"], shown["lift"], strict=True)
        )
        title = "Products" if column == "item" else f"By {column}"
        lines.setdefault((attribute, label), {})[capital(title)] = words
    order = [(name, label) for name, values in labels.items() for label in values.cat.categories]
    return {group: lines[group] for group in order if group in lines}


def find_signs(
    labels: dict[str, pd.Series], bought: dict[str, Counts], lines: pd.Series, seed: int = 0
) -> pd.DataFrame:
    """A row a sign, the strongest of a class first. `lift` is over all the labelled customers."""
    rng = np.random.default_rng(seed)
    rows = [
        (attribute, label, column, *candidate)
        for attribute, classes in labels.items()
        for column, counts in bought.items()
        for label, *candidate in _candidates(classes, counts, lines, rng)
    ]
    names = ["attribute", "class", "column", "value", "lift", "p"]
    tested = pd.DataFrame(rows, columns=names)
    held = tested[holm(tested["p"].to_numpy(float)) < LEVEL].drop_duplicates(names[:4])
    groups = held.groupby(names[:3], sort=False)
    strongest = held.assign(group=groups.ngroup()).sort_values(
        ["group", "lift"], ascending=[True, False]
    )
    return strongest.groupby("group").head(SHOWN)[names[:5]]


def _candidates(
    labels: pd.Series, counts: Counts, lines: pd.Series, rng: np.random.Generator
) -> Iterator[tuple[str, str, float, float]]:
    """The class, value and lift of each pick, and its p-value in the half that did not pick it."""
    labels = rows_of(labels, counts.customers).dropna()
    if len(labels) < 4 * SMALLEST:
        return
    classes, bought = Counts.of_labels(labels), counts.select(labels.index).matrix.sign()
    members = classes.matrix
    together = (members.T @ bought).toarray()  # classes x values
    lift = together / members.sum(axis=0)[:, None] / (bought.mean(axis=0) + 1e-12)
    half = rng.permutation(len(labels)) % 2 == 0
    volume = rows_of(lines, labels.index)
    first, second = (_tally(members[s], bought[s], volume[s]) for s in (half, ~half))
    for (seen, expected, variance), other in ((first, second), (second, first)):
        merit = (seen - expected) / np.sqrt(variance + 1)
        merit[(together < SMALLEST) | (lift < MIN_LIFT) | (seen < MIN_LIFT * expected)] = 0
        for place, label in enumerate(classes.keys):
            for value in np.argsort(-merit[place], kind="stable")[:SHOWN]:
                if merit[place, value] >= PROMISING:
                    p = _upper_tail(*(figure[place, value] for figure in other))
                    yield label, counts.keys[value], lift[place, value], p


def _tally(
    members: sparse.csr_array, bought: sparse.csr_array, volume: pd.Series
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Classes x values: the buyers seen, and their mean and variance if, among customers of like
    volume, class and purchase were unrelated (Cochran, Mantel and Haenszel)."""
    strata = Counts.of_labels(pd.Series(volume_strata(volume))).matrix.T
    sizes = strata.sum(axis=1)[:, None]
    shares, buyers = (strata @ members).toarray() / sizes, (strata @ bought).toarray()
    spread = buyers * (sizes - buyers) / (sizes - 1).clip(1)
    return (members.T @ bought).toarray(), shares.T @ buyers, (shares * (1 - shares)).T @ spread


def _upper_tail(seen: float, expected: float, variance: float) -> float:
    """The chance of as many, by the binomial of that mean and variance. The normal curve would be
    too sure of small counts."""
    if seen <= expected or variance <= 0:
        return 1.0
    chance = max(1 - variance / expected, 1e-6)
    return float(betainc(seen, max(expected / chance - seen + 1, 1e-6), chance))
