"""Fitted rhythms, and how customers are placed on them. Needs no torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import nnls

from shopperlens.common import archive
from shopperlens.common.errors import InputError
from shopperlens.data.counts import Counts, Lines, Receipts
from shopperlens.rhythms.names import name_components
from shopperlens.rhythms.tensor import WeeklyTensor, count_days


@dataclass(frozen=True, repr=False, eq=False)
class Rhythms:
    """The components of one factorisation, a column each.

    Weekday and week profiles sum to 1, so a customer's loading is the number of lines (or other
    measure) that the model puts down to that rhythm. Columns run from early to late in the week.
    """

    customers: pd.DataFrame
    weekdays: pd.DataFrame
    weeks: pd.DataFrame
    measure: str
    ignored_days: pd.DatetimeIndex  # stray dates and part weeks that the fit left out
    dominant_cards: pd.Index

    @classmethod
    def from_profiles(
        cls, tensor: WeeklyTensor, weekdays: np.ndarray, weeks: np.ndarray
    ) -> "Rhythms":
        """Scale, order and name profiles (rank x length), and solve for the loadings."""
        weekdays, weeks = (
            rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-300) for rows in (weekdays, weeks)
        )
        middles = [(rows @ np.arange(rows.shape[1])).round(2) for rows in (weeks, weekdays)]
        order = np.lexsort(middles)
        by_day = pd.DataFrame(weekdays[order].T, tensor.weekdays)
        by_week = pd.DataFrame(weeks[order].T, tensor.weeks)
        names = by_day.columns = by_week.columns = pd.Index(
            name_components(by_day, by_week), name="rhythm"
        )
        loadings = _regress(tensor.matrix, _calendar(by_day, by_week), slice(None))
        return cls(
            pd.DataFrame(loadings, tensor.customers, names),
            by_day,
            by_week,
            tensor.measure,
            pd.DatetimeIndex([*tensor.stray_days.index, *tensor.partial_week_days.index]),
            tensor.dominant_cards.index,
        )

    @property
    def names(self) -> list[str]:
        return self.weekdays.columns.tolist()

    @property
    def rank(self) -> int:
        return len(self.names)

    @property
    def volume_shares(self) -> pd.Series:
        """Each rhythm's share of the fitted volume."""
        return (self.customers.sum() / self.customers.sum().sum()).rename("share of volume")

    def transform(self, receipts: Receipts) -> pd.DataFrame:
        """The loadings of every customer in `receipts`, without refitting.

        Purchases in the fitted weeks are fitted to weekday x week profiles. Other weeks have no
        week factors, so their weekday totals are fitted to the weekday profiles. The two parts
        add. Each line's date decides its part, so no customer affects another's result.
        """
        return self.place(self.count(Lines(receipts)))

    def count(self, lines: Lines) -> Counts:
        """The measure by customer and day, without the days that the fit left out."""
        daily = count_days(lines, self.measure)
        return daily.select(keys=daily.keys.difference(self.ignored_days))

    def place(self, daily: Counts) -> pd.DataFrame:
        """`transform`, from the result of `count`."""
        if len(self.weekdays) != 7:
            raise InputError("These rhythms have no calendar weekdays. Fit a weekly_tensor.")
        cell = np.full(len(daily.keys), -1)
        if isinstance(self.weeks.index, pd.DatetimeIndex):
            cell = (daily.keys - self.weeks.index[0]).days.to_numpy()
        fitted = (cell >= 0) & (cell < 7 * len(self.weeks))
        weekday = self.weekdays.index.get_indexer(daily.keys[~fitted].day_name())
        inside = _regress(
            daily.matrix[:, fitted], _calendar(self.weekdays, self.weeks), cell[fitted]
        )
        outside = _regress(daily.matrix[:, ~fitted], self.weekdays.to_numpy(), weekday)
        return pd.DataFrame(inside + outside, daily.customers, self.weekdays.columns)

    def save(self, path: str | Path) -> None:
        """Write a file that `shopperlens.load` opens. It holds the fitted customers' IDs."""
        archive.save(path, "Rhythms", self.state())

    def state(self) -> dict[str, Any]:
        return {
            **vars(self),
            "ignored_days": self.ignored_days.strftime("%Y-%m-%d").tolist(),
            "dominant_cards": self.dominant_cards.tolist(),
        }

    @classmethod
    def restore(cls, state: dict[str, Any]) -> "Rhythms":
        days, cards = pd.DatetimeIndex(state["ignored_days"]), pd.Index(state["dominant_cards"])
        return cls(**{**state, "ignored_days": days, "dominant_cards": cards})

    def __repr__(self) -> str:
        return f"Rhythms({self.names}, of {self.measure})"


def _calendar(weekdays: pd.DataFrame, weeks: pd.DataFrame) -> np.ndarray:
    """What one unit of each rhythm puts on each day: days x rank."""
    return (weeks.to_numpy()[:, None] * weekdays.to_numpy()).reshape(-1, weeks.shape[1])


def _regress(
    matrix: sparse.csr_array, profiles: np.ndarray, rows: np.ndarray | slice
) -> np.ndarray:
    """Non-negative least squares of each customer on `profiles`, whose `rows` the columns of
    `matrix` fall on. A QR step makes each problem rank x rank."""
    basis, triangle = np.linalg.qr(profiles)
    targets = matrix @ basis[rows]
    loadings = np.zeros((len(targets), profiles.shape[1]))
    for customer in np.flatnonzero(targets.any(axis=1)):
        loadings[customer] = nnls(triangle, targets[customer])[0]
    return loadings
