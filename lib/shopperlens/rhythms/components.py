"""Fitted rhythms, and how customers are placed on them. Needs no torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from shopperlens.common import archive
from shopperlens.common.display import as_html
from shopperlens.common.errors import InputError
from shopperlens.data.tables.counts import Counts, Lines, Receipts
from shopperlens.rhythms.loadings import regress
from shopperlens.rhythms.names import name_components
from shopperlens.rhythms.tensor import WeeklyTensor, count_days
lazy from shopperlens.rhythms import plots_rank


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
    ) -> Rhythms:
        """Scale, order and name profiles (rank x length), and solve for the loadings."""
        weekdays, weeks = _summing_to_one(weekdays), _summing_to_one(weeks)
        order = np.lexsort([_middle(weeks), _middle(weekdays)])  # by weekday, then by week
        by_day = pd.DataFrame(weekdays[order].T, tensor.weekdays)
        by_week = pd.DataFrame(weeks[order].T, tensor.weeks)
        names = pd.Index(name_components(by_day, by_week), name="rhythm")
        by_day.columns = by_week.columns = names
        loadings = regress(tensor.matrix, calendar(weekdays[order], weeks[order]))
        return cls(
            pd.DataFrame(loadings, tensor.customers, names),
            by_day,
            by_week,
            tensor.measure,
            pd.DatetimeIndex([*tensor.stray_days.index, *tensor.partial_week_days.index]),
            tensor.dominant_cards.index,
        )

    @classmethod
    def from_table(cls, tensor: WeeklyTensor, profiles: pd.DataFrame) -> Rhythms:
        """Rebuild rhythms from their tensor and their `profiles`."""
        return cls.from_profiles(tensor, *np.hsplit(profiles.to_numpy().T, [len(tensor.weekdays)]))

    @property
    def profiles(self) -> pd.DataFrame:
        """The weekday profiles above the week profiles: the whole fit in a few rows."""
        return pd.concat([self.weekdays, self.weeks], ignore_index=True)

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
        weekdays, weeks = self.weekdays.to_numpy().T, self.weeks.to_numpy().T
        inside = regress(daily.matrix[:, fitted], calendar(weekdays, weeks), cell[fitted])
        outside = regress(daily.matrix[:, ~fitted], weekdays.T, weekday)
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
    def restore(cls, state: dict[str, Any]) -> Rhythms:
        days, cards = pd.DatetimeIndex(state["ignored_days"]), pd.Index(state["dominant_cards"])
        return cls(**{**state, "ignored_days": days, "dominant_cards": cards})

    def plot(self) -> Figure:
        """Draw the weekday and week profiles."""
        return plots_rank.profiles(self)

    def _repr_html_(self) -> str:
        return as_html(repr(self), self.weekdays.T.join(self.volume_shares))

    def __repr__(self) -> str:
        return f"Rhythms({self.names}, of {self.measure})"


def _summing_to_one(profiles: np.ndarray) -> np.ndarray:
    return profiles / np.maximum(profiles.sum(axis=1, keepdims=True), 1e-300)


def _middle(profiles: np.ndarray) -> np.ndarray:
    """Each profile's centre of mass, rounded so that noise does not decide an order."""
    return (profiles @ np.arange(profiles.shape[1])).round(2)


def calendar(weekdays: np.ndarray, weeks: np.ndarray) -> np.ndarray:
    """What one unit of each rhythm puts on each day (days x rank), from rank x length profiles."""
    return (weeks.T[:, None] * weekdays.T).reshape(-1, len(weeks))
