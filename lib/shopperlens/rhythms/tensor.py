"""From receipts to the customers x weekdays x weeks tensor, kept sparse."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from shopperlens.common.errors import InputError
from shopperlens.data.tables.counts import Counts, Lines, Receipts
from shopperlens.data.tables.days import are_usual, why_no_weekdays

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MEASURES = ("lines", "visits", "quantity", "amount")
MAX_WEEKS = 1600  # thirty years: a longer span means that dates were misread
MAX_DENSE_BYTES = 4 * 2**30  # what a laptop can spare
# A dominant card has this many times the volume of the 90th-percentile customer, which no household
# reaches, and this share of the smaller cards' sum of squares, which could buy it a component.
DOMINANT_VOLUME, DOMINANT_SQUARES = 15, 0.05


class TooFewWeeks(InputError):
    """The receipts are sound, but too short to have a weekly rhythm."""


class NoWeekdays(TooFewWeeks):
    """The receipts are sound, but their dates stand for whole months or weeks."""


@dataclass(frozen=True, repr=False, eq=False)
class WeeklyTensor:
    """What each customer bought on each weekday of each whole week, and what was set aside."""

    matrix: sparse.csr_array  # customers x (weeks * weekdays), in calendar order
    customers: pd.Index
    weekdays: pd.Index
    weeks: pd.Index  # the first day of each
    measure: str = "lines"
    # Amounts of the measure that are not in the tensor, by customer or by day.
    dominant_cards: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    stray_days: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    partial_week_days: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.customers), len(self.weekdays), len(self.weeks)

    @property
    def values(self) -> np.ndarray:
        """The dense array, made on demand. Nothing in the library needs it."""
        size = 8 * int(np.prod(self.shape))
        if size > MAX_DENSE_BYTES:
            raise InputError(
                f"The dense tensor would take {size / 2**30:.1f} GiB; the limit is "
                f"{MAX_DENSE_BYTES // 2**30}. Use .matrix, or pass the tensor itself to the fit."
            )
        return self.matrix.toarray().reshape(self.shape[0], self.shape[2], -1).transpose(0, 2, 1)

    @property
    def totals(self) -> pd.DataFrame:
        """The sum over customers: weeks x weekdays."""
        sums = self.matrix.sum(axis=0).reshape(len(self.weeks), -1)
        return pd.DataFrame(sums, self.weeks, self.weekdays)

    @property
    def closed_weekdays(self) -> list[str]:
        """Weekdays with no sale in any week."""
        return self.weekdays[self.totals.sum() == 0].tolist()

    @property
    def days_without_sales(self) -> pd.DatetimeIndex:
        """Dates with no sale, other than on a regular closing day."""
        totals = self.totals.to_numpy()
        week, weekday = np.nonzero((totals == 0) & totals.any(axis=0))
        return self.weeks[week] + pd.to_timedelta(weekday, unit="D")

    def notes(self) -> list[str]:
        """Sentences on what was set aside or is empty. They name dates, but no customer."""
        notes = []
        for what, amounts in {
            "Dates far from all the others": self.stray_days,
            "Days outside whole weeks": self.partial_week_days,
        }.items():
            if len(amounts):
                total = f"{self.measure}: {amounts.sum():,.0f}"
                notes.append(f"{what} are set aside: {_dates(amounts.index)} ({total}).")
        if len(cards := self.dominant_cards):
            notes.append(
                f"Cards that dominate the data, as a till or staff card does, are set aside: "
                f"{len(cards)} ({self.measure}: {cards.sum():,.0f})."
            )
        if self.closed_weekdays:
            notes.append(f"Regular closing days: {', '.join(self.closed_weekdays)}.")
        if len(self.days_without_sales):
            notes.append(f"One-off days without sales: {_dates(self.days_without_sales)}.")
        return notes

    def __repr__(self) -> str:
        return "WeeklyTensor({:,} customers x {} weekdays x {} weeks, of {})".format(
            *self.shape, self.measure
        )


def weekly_tensor(
    receipts: Receipts,
    measure: str = "lines",
    first_day: str = "Monday",
    keep_dominant: bool = False,
) -> WeeklyTensor:
    """Count `lines`, `visits`, `quantity` or `amount` by customer, weekday and whole week.

    A visit is a day on which a customer bought something. Stray dates, the part weeks at either
    end and, unless `keep_dominant`, dominant cards are set aside; see `WeeklyTensor.notes`.

    >>> days = pd.date_range("2024-01-01", "2024-01-16")
    >>> weekly_tensor(pd.DataFrame({"customer": "a", "time": days}))
    WeeklyTensor(1 customers x 7 weekdays x 2 weeks, of lines)
    """
    start = weekday_number(first_day)
    daily = count_days(Lines(receipts), measure)
    if not daily.matrix.nnz:
        raise InputError(f"No line has a customer, a time and positive {measure}. Check the file.")
    totals = pd.Series(daily.matrix.sum(axis=0), daily.keys)
    stray = _stray(daily)
    days = _whole_weeks(daily.keys[~stray], start)
    if reason := why_no_weekdays(daily.keys[~stray]):
        raise NoWeekdays(reason)
    matrix = daily.select(keys=days).matrix
    dominant = _dominant(matrix) & (not keep_dominant)
    return WeeklyTensor(
        matrix[~dominant],
        daily.customers[~dominant],
        pd.Index(days[:7].day_name(), name="weekday"),
        days[::7].rename("week"),
        measure,
        dominant_cards=pd.Series(matrix[dominant].sum(axis=1), daily.customers[dominant]),
        stray_days=totals[stray],
        partial_week_days=totals[~stray & ~daily.keys.isin(days)],
    )


def weekday_number(first_day: str) -> int:
    """From 0, which is Monday."""
    if str(first_day).capitalize() not in WEEKDAYS:
        raise InputError(f"first_day is {first_day!r}. Use one of {', '.join(WEEKDAYS)}.")
    return WEEKDAYS.index(first_day.capitalize())


def count_days(lines: Lines, measure: str) -> Counts:
    """The measure by customer and calendar day."""
    if measure not in MEASURES:
        raise InputError(f"measure is {measure!r}. Use one of {', '.join(MEASURES)}.")
    lines.require("time")
    daily = lines.count(lines.day, "lines" if measure == "visits" else measure)
    matrix = daily.matrix.sign() if measure == "visits" else daily.matrix
    return Counts(daily.customers, pd.DatetimeIndex(daily.keys).as_unit("us"), matrix)


def as_tensor(tensor: Any) -> WeeklyTensor:
    """Check a tensor before fitting. A bare array is labelled by position, Monday first."""
    if not isinstance(tensor, WeeklyTensor):
        array = np.asarray(tensor)
        if array.ndim != 3 or array.dtype.kind not in "biuf" or not array.size:
            raise InputError(
                f"The tensor must be numbers, customers x weekdays x weeks; this has shape "
                f"{array.shape}. Make it with weekly_tensor(receipts)."
            )
        customers, weekdays, weeks = array.shape
        tensor = WeeklyTensor(
            sparse.csr_array(array.transpose(0, 2, 1).reshape(customers, -1), dtype=float),
            pd.RangeIndex(customers, name="customer"),
            pd.Index(WEEKDAYS if weekdays == 7 else range(weekdays), name="weekday"),
            pd.RangeIndex(weeks, name="week"),
        )
    cells = tensor.matrix.data
    if not np.isfinite(cells).all() or (cells < 0).any():
        raise InputError("The tensor has a negative, NaN or infinite cell. Mend or zero it.")
    if not cells.any():
        raise InputError("The tensor is all zeros. Give receipts with sales in whole weeks.")
    if len(tensor.weeks) < 2:
        raise TooFewWeeks("The tensor has one week. Rhythms need at least two whole weeks.")
    return tensor


def _stray(daily: Counts) -> np.ndarray:
    """The days that lie far from the rest, by the readers' rule, weighed by their visits."""
    days = (daily.keys - daily.keys[0]).days.to_numpy()
    return ~are_usual(days, np.bincount(daily.matrix.indices, minlength=len(days)))


def _whole_weeks(sold: pd.DatetimeIndex, first_day: int) -> pd.DatetimeIndex:
    """Every day of the weeks that `sold` spans. A week may lack its regular closing days."""
    day = pd.Timedelta(days=1)
    trading = (np.unique(sold.day_of_week) - first_day) % 7
    first, last = ((date.day_of_week - first_day) % 7 for date in sold[[0, -1]])
    start, stop = sold[0] - first * day, sold[-1] - last * day  # the starts of their weeks
    if first > trading.min():  # the first week lacks a trading day
        start += 7 * day
    if last == trading.max():  # the last week is whole
        stop += 7 * day
    weeks, span = (stop - start).days // 7, f"{sold[0].date()} to {sold[-1].date()}"
    if weeks < 2 or (sold[-1] - sold[0]).days < 7:
        raise TooFewWeeks(
            f"The receipts run from {span}. Rhythms need at least two whole weeks from "
            f"{WEEKDAYS[first_day]}; export a longer period."
        )
    if weeks > MAX_WEEKS:
        raise InputError(
            f"The receipts run from {span}: {weeks:,} weeks, and the limit is {MAX_WEEKS:,}. "
            "Check how the dates were read, or keep the recent years."
        )
    return pd.date_range(start, periods=7 * weeks, unit="us")


def _dominant(matrix: sparse.csr_array) -> np.ndarray:
    """Mark the cards that would bend a least-squares fit, as a till or staff card does."""
    volume, squares = matrix.sum(axis=1), matrix.power(2).sum(axis=1)
    if not volume.any():
        return volume > 0
    ordered = np.sort(squares)
    smaller = np.append(0, np.cumsum(ordered))[np.searchsorted(ordered, squares)]
    heavy = np.quantile(volume[volume > 0], 0.9, method="lower")
    return (volume > DOMINANT_VOLUME * heavy) & (squares > DOMINANT_SQUARES * smaller)


def _dates(days: pd.Index) -> str:
    more = f" and {len(days) - 6:,} more" if len(days) > 6 else ""
    return ", ".join(str(day.date()) for day in days[:6]) + more
