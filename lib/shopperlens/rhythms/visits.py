"""Visits: a customer's days with a purchase, each at the hour of its first purchase."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.tables.counts import Lines, Receipts
from shopperlens.data.tables.days import are_usual

DAY_ZERO = pd.Timestamp("1970-01-05")  # a Monday, so that a day's number gives its weekday
NO_HOUR = -1
HOURS = 24
# Lines with a date and no time stand at midnight. That hour is real only if it is less than this
# many times as busy as the hours on either side together.
MIDNIGHT_CROWD = 3
_AT_ONCE = 20_000  # customers, whose figures then stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Visits:
    """An entry a visit, in order of customer and then of day."""

    customers: pd.Index
    who: np.ndarray  # places among the customers
    day: np.ndarray  # since `DAY_ZERO`
    hour: np.ndarray
    week_length: int = 7

    @classmethod
    def of(cls, receipts: Receipts | Visits) -> Visits:
        """The visits in pandas, DuckDB or Spark receipts. A customer may have none.

        >>> times = pd.to_datetime(["2024-01-06 17:30", "2024-01-06 09:10", "2024-01-08 12:00"])
        >>> visits = Visits.of(pd.DataFrame({"customer": "a", "time": times}))
        >>> visits.weekday.tolist(), visits.hour.tolist()
        ([5, 0], [9, 12])
        """
        if isinstance(receipts, Visits):
            return receipts
        bought = Lines(receipts).hours_bought()
        who = np.repeat(np.arange(len(bought.customers)), np.diff(bought.matrix.indptr))
        days, hours = np.divmod(bought.keys.to_numpy("int64"), HOURS)
        days += day_number("1970-01-01")
        day, hour = days[bought.matrix.indices], hours.astype("int8")[bought.matrix.indices]
        return cls(bought.customers, who, day, hour).only(_changes(who) | _changes(day))

    def __len__(self) -> int:
        return len(self.who)

    def only(self, kept: np.ndarray | slice) -> Visits:
        """The marked visits. Every customer stays."""
        return replace(self, who=self.who[kept], day=self.day[kept], hour=self.hour[kept])

    def of_customers(self, kept: np.ndarray) -> Visits:
        """The marked customers, with their visits."""
        some = self.only(kept[self.who])
        return replace(some, customers=self.customers[kept], who=(kept.cumsum() - 1)[some.who])

    def batches(self, size: int = _AT_ONCE) -> Iterator[Visits]:
        """The same visits, `size` customers at a time. There is at least one batch."""
        for start in range(0, max(len(self.customers), 1), size):
            some = self.only(slice(*np.searchsorted(self.who, [start, start + size])))
            yield replace(
                some, customers=self.customers[start : start + size], who=some.who - start
            )

    def sample(self, customers: int, visits: int, rng: np.random.Generator) -> Visits:
        """Random customers, within both limits: usually all."""
        drawn = rng.permutation(len(self.customers))[:customers]
        earlier = self.counts[drawn].cumsum() - self.counts[drawn]
        kept = np.zeros(len(self.customers), bool)
        kept[drawn[earlier < visits]] = True
        return self.of_customers(kept)

    def usual(self) -> Visits:
        """Without dates that lie far from the rest. There must be a visit."""
        if not len(self):
            raise InputError("No line has a customer, a time and a purchase. Check the receipts.")
        usual = are_usual(self.day)
        return self if usual.all() else self.only(usual)

    def untimed_hours(self) -> list[int]:
        """The hours that stand for no time of day: all, if the receipts have only dates."""
        counts = np.bincount(self.hour, minlength=HOURS)
        untimed = [0] if counts[0] > MIDNIGHT_CROWD * (counts[-1] + counts[1]) else []
        counts[untimed] = 0
        return untimed if np.count_nonzero(counts) > 1 else [*range(HOURS)]

    def without_hours(self, untimed: list[int]) -> Visits:
        """The same visits, with `NO_HOUR` in place of those hours."""
        return replace(self, hour=np.where(np.isin(self.hour, untimed), NO_HOUR, self.hour))

    def table(self, cells: np.ndarray, width: int, weights: np.ndarray | None = None) -> np.ndarray:
        """Customers x cells: the visits in each, or their `weights`. A cell of -1 is none."""
        size = len(self.customers) * (width + 1)
        sums = np.bincount(self.who * (width + 1) + cells + 1, weights, size)
        return sums.reshape(-1, width + 1)[:, 1:].astype(float)

    @cached_property
    def week(self) -> np.ndarray:
        return self.day // self.week_length

    @cached_property
    def weekday(self) -> np.ndarray:
        """From 0, which is Monday."""
        return self.day - self.week * self.week_length

    @cached_property
    def counts(self) -> np.ndarray:
        """Each customer's number of visits."""
        return np.bincount(self.who, minlength=len(self.customers))

    @cached_property
    def first_day(self) -> np.ndarray:
        """Of each customer; 0 if they have no visit."""
        return self._of_each(self.day, _changes(self.who))

    @cached_property
    def last_day(self) -> np.ndarray:
        """Of each customer; 0 if they have no visit."""
        return self._of_each(self.day, np.roll(_changes(self.who), -1))

    @cached_property
    def opens_week(self) -> np.ndarray:
        """Mark each customer's first visit of a week."""
        return _changes(self.who) | _changes(self.week)

    @cached_property
    def in_odd_half(self) -> np.ndarray:
        """Mark every other one of each customer's active weeks.

        The calendar's odd weeks would hold all the visits of someone who comes fortnightly.
        """
        return self.opens_week.cumsum() % 2 == 1

    def returning(self) -> Visits:
        """The customers who came in more than one week: only they can show a habit."""
        weeks = np.bincount(self.who[self.opens_week], minlength=len(self.customers))
        return self.of_customers(weeks > 1)

    def _of_each(self, values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        found = np.zeros(len(self.customers), values.dtype)
        found[self.who[chosen]] = values[chosen]
        return found


def day_number(date: object) -> int:
    """A date, as `Visits.day` counts."""
    return (pd.Timestamp(date).tz_localize(None).normalize() - DAY_ZERO).days


def date_of(day: int) -> pd.Timestamp:
    """The way back from `day_number`."""
    return DAY_ZERO + pd.Timedelta(days=int(day))


def _changes(values: np.ndarray) -> np.ndarray:
    """Mark the entries that differ from the one before."""
    return np.diff(values, prepend=values[:1] - 1) != 0
