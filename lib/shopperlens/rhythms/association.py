"""Do groups of customers differ in who they are? Tests that hold their level."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc
lazy from scipy.stats import random_table  # a quarter of a second, which most reports can skip

from shopperlens.common.errors import InputError
from shopperlens.data.tables.classes import with_ages, with_bands
from shopperlens.data.tables.ids import by_customer, column_by_customer, refuse_mismatch

MIN_EXPECTED = 5  # in a cell: Cochran's rule for trusting the chi-squared distribution
PERMUTATIONS = 9999  # p goes down to .0001, which survives a correction for hundreds of tests
MAX_CELLS = 2000  # of one table: its permutations then take 160 MB
_STRATA, _PER_STRATUM = 20, 25  # narrow bands of volume, with room in each to shuffle
_RESULT = ["customers", "chi2", "dof", "cramers_v", "p_chi2", "p", "method"]


@dataclass(frozen=True, repr=False, eq=False)
class Association:
    """The result of `association`. In both tables `p_chi2` is the bare chi-squared p-value, `p`
    is by permutation where that one is unsafe, and `p_holm` is `p` corrected over the table."""

    table: pd.DataFrame  # a row an attribute
    pairs: pd.DataFrame  # a row for each attribute and pair of groups
    counts: dict[str, pd.DataFrame]  # groups x classes, for each attribute

    def residuals(self, attribute: str) -> pd.DataFrame:
        """Haberman's adjusted residuals, which are standard normal if there is no association."""
        counts = self.counts[attribute]
        total = counts.sum().sum()
        rows, columns = counts.sum(axis=1) / total, counts.sum() / total
        spread = np.sqrt(total * np.outer(rows * (1 - rows), columns * (1 - columns)))
        return (counts - _expected(counts.to_numpy())) / np.where(spread > 0, spread, np.nan)

    def __repr__(self) -> str:
        return repr(self.table)


def association(
    groups: pd.Series,
    demographics: pd.DataFrame | pd.Series,
    volume: pd.Series | None = None,
    seed: int = 0,
    permutations: int = PERMUTATIONS,
) -> Association:
    """Test each attribute against `groups`, over all groups and for each pair of them.

    All three are indexed by customer; a customer counts wherever both values are known. With
    `volume`, `p_given_volume` (corrected: `p_given_volume_holm`) shuffles labels only among
    customers of like volume, so it asks whether the association is more than heavy against light.
    Measures such as income are put in bands, and dates of birth in today's bands of age.
    """
    rng = np.random.default_rng(seed)
    groups, people = column_by_customer(groups, "groups"), by_customer(demographics)
    people = with_ages(people, pd.Timestamp.today())
    measures = people.select_dtypes("floating").columns  # whole numbers may be codes
    people[measures] = with_bands(people[measures])
    volume = None if volume is None else column_by_customer(volume, "volume")
    refuse_mismatch(groups.index, people.index)
    if volume is not None and volume.reindex(groups.index).isna().all():
        raise InputError("`volume` has none of the groups' customers. Index it by customer.")
    groups, people = groups.dropna().align(people, join="inner", axis=0)
    overall, pairs, counts = [], [], {}
    for attribute, labels in people.items():
        known = labels.notna()
        rows, names = pd.factorize(groups[known], sort=True)
        columns, classes = pd.factorize(labels[known], sort=True)
        if len(names) * len(classes) > MAX_CELLS:
            raise InputError(
                f"{attribute!r} has {len(classes):,} classes for {len(names):,} groups; the limit "
                f"is {MAX_CELLS:,} cells. Band it, or leave it out."
            )
        strata = np.zeros(len(rows), int)
        if volume is not None:
            strata = volume_strata(volume.reindex(people.index[known]))
        tables = np.zeros((strata.max(initial=0) + 1, len(names), len(classes)), int)
        np.add.at(tables, (strata, rows, columns), 1)
        table = tables.sum(axis=0)
        counts[attribute] = pd.DataFrame(table, list(names), list(classes))
        row = {"attribute": attribute, **chi_squared(table, rng, permutations)}
        if volume is not None:
            testable = not np.isnan(row["p"])
            row["p_given_volume"] = (
                _permutation_p(tables, rng, permutations) if testable else np.nan
            )
        overall.append(row)
        for a, b in combinations(range(len(names)), 2):
            pair = {"attribute": attribute, "first": names[a], "second": names[b]}
            pairs.append(pair | chi_squared(table[[a, b]], rng, permutations))
    table = pd.DataFrame(overall or None, columns=None if overall else ["attribute", *_RESULT])
    paired = pd.DataFrame(pairs, columns=["attribute", "first", "second", *_RESULT])
    for frame in (table, paired):
        for column in frame.columns.intersection(["p", "p_given_volume"]):
            frame[f"{column}_holm"] = holm(frame[column].to_numpy(float))
    return Association(table, paired, counts)


def chi_squared(
    table: np.ndarray, rng: np.random.Generator, permutations: int = PERMUTATIONS
) -> dict[str, Any]:
    """Pearson's test without Yates' correction, leaving out empty rows and columns.

    Cramér's V is sqrt(chi2 / (n (shorter side - 1))). If a cell expects fewer than 5, `p` comes
    from random tables with the same margins.
    """
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    total = int(table.sum())
    if min(table.shape) < 2:
        blank = dict.fromkeys(_RESULT, np.nan)
        return blank | {"customers": total, "dof": 0, "method": "not testable"}
    expected = _expected(table)
    chi2, dof = _pearson(table, expected), (table.shape[0] - 1) * (table.shape[1] - 1)
    p = p_chi2 = chdtrc(dof, chi2)
    method = "chi-squared"
    if expected.min() < MIN_EXPECTED:
        p, method = _permutation_p(table[None], rng, permutations), "permutation"
    strength = np.sqrt(chi2 / total / (min(table.shape) - 1))
    return dict(zip(_RESULT, [total, chi2, dof, strength, p_chi2, p, method], strict=True))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down correction. Missing values are not part of the family.

    >>> holm(np.array([0.04, np.nan, 0.01, 0.03]))
    array([0.06,  nan, 0.03, 0.06])
    """
    order = np.argsort(p)[: np.isfinite(p).sum()]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def _permutation_p(tables: np.ndarray, rng: np.random.Generator, permutations: int) -> float:
    """How often shuffling labels within each stratum (the first axis) gives as large a chi2."""
    shuffled = np.zeros((permutations, *tables.shape[1:]))
    for table in tables:
        rows, columns = table.sum(axis=1), table.sum(axis=0)
        if min(np.count_nonzero(rows), np.count_nonzero(columns)) < 2:
            shuffled += table  # the margins allow no other
        else:
            drawn = random_table.rvs(
                rows[rows > 0], columns[columns > 0], size=permutations, random_state=rng
            )
            shuffled[:, np.outer(rows, columns) > 0] += drawn.reshape(permutations, -1)
    expected = np.sum([_expected(table) for table in tables], axis=0)
    as_large = _pearson(shuffled, expected) >= _pearson(tables.sum(axis=0), expected) - 1e-9
    return (1 + as_large.sum()) / (1 + permutations)


def _expected(table: np.ndarray) -> np.ndarray:
    """The counts that the margins give, if rows and columns are independent."""
    return np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)


def _pearson(tables: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return ((tables - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=(-2, -1))


def volume_strata(volume: pd.Series) -> np.ndarray:
    """Up to 20 bands of volume, of at least 25 customers. Unknown volumes make a band too."""
    bands = np.clip(len(volume) // _PER_STRATUM, 1, _STRATA)
    return np.ceil(volume.rank(pct=True) * bands).fillna(0).to_numpy(int)
