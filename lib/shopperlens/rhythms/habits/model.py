"""`HabitModel`: segments by when customers visit, and each customer's likely day and hour."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from shopperlens.common.errors import InputError
from shopperlens.common.threads import one_thread
from shopperlens.data.tables.counts import Lines, Receipts
from shopperlens.data.tables.days import why_no_weekdays
from shopperlens.rhythms.fitted import Fitted
from shopperlens.rhythms.habits import evidence
from shopperlens.rhythms.habits.chances import Chances, check
from shopperlens.rhythms.habits.mixture import Cells, Grower, Mixture, unmixed
from shopperlens.rhythms.habits.naming import name_habits
from shopperlens.rhythms.tensor import WEEKDAYS, NoWeekdays, TooFewWeeks, weekday_number
from shopperlens.rhythms.visits import DAY_ZERO, HOURS, Visits, date_of
lazy from shopperlens.rhythms.habits import plots

MAX_SEGMENTS = 8  # one for each weekday, and one that keeps to none
MIN_SHARE = 0.1  # of the gain, that one more segment must add: a manager needs the few
STARTS = 3
# Below this share of their chances moved, a customer is said to be like the shop: a best day that
# rests on less is mostly the shop's busiest.
DIFFERENT = 0.1
SOURCES = pd.CategoricalDtype(["shop", "own visits"])


@dataclass(eq=False, repr=False)
class HabitModel(Fitted):
    """When customers shop, by day of the week and, where receipts have times, by hour.

    It counts visits, so neither a large basket nor a holiday makes a habit. `first_day` only orders
    the rows of `weekdays`.

    >>> saturdays = pd.date_range("2024-01-06", periods=8, freq="7D")
    >>> times = [day - pd.Timedelta(days=3 * (who % 2)) for who in range(40) for day in saturdays]
    >>> HabitModel().fit(pd.DataFrame({"customer": np.repeat(range(40), 8), "time": times})).names
    ['Wednesday', 'Saturday']
    """

    seed: int = 0
    first_day: str = "Monday"

    @one_thread()
    def fit(self, receipts: Receipts, y: object = None) -> Self:
        """Find the segments, learn how own visits foretell later ones, and score that.

        `y` is for scikit-learn's pipelines, and is not used.
        """
        weekday_number(self.first_day)
        rng, visits = np.random.default_rng(self.seed), Visits.of(receipts).usual()
        _refuse_without_weeks(visits)
        untimed = visits.untimed_hours()
        visits, cells = visits.without_hours(untimed), Cells(7, len(untimed) < HOURS)
        mixture, weighed = _segments(visits, cells, rng)

        kinds = ["weekday", "hour"] if cells.timed else ["weekday"]
        quality = pd.DataFrame([check(visits, by, rng) for by in kinds], pd.Index(kinds, name="of"))
        quality["learned"] = quality["low"] > 0
        chances = {by: Chances.fit(visits, by, rng) for by in kinds}
        if len(mixture.shares) == 1:  # then a customer differs only where the check bears it out
            chances |= {by: chances[by].as_the_shop() for by in quality.index[~quality["learned"]]}

        segment = _likeliest(mixture, cells, visits)
        self.learned_ = {
            "untimed": untimed,
            "mixture": asdict(mixture),
            "chances": {by: asdict(found) for by, found in chances.items()},
            "quality": quality,
            "evidence": weighed.rename_axis("segments"),
            **_describe(segment, visits, Lines(receipts)),
        }
        return self

    @property
    def names(self) -> list[str]:
        """Of the segments, from early to late in the week."""
        return self.table.index.tolist()

    @property
    def table(self) -> pd.DataFrame:
        """A row a segment: its customers, and its shares of customers, visits, lines and spend."""
        return self._state["table"]

    @property
    def weekdays(self) -> pd.DataFrame:
        """Weekdays x segments: the share of a segment's visits on each."""
        days = self._state["weekdays"]
        return days.iloc[np.roll(np.arange(7), -weekday_number(self.first_day))]

    @property
    def hours(self) -> pd.DataFrame | None:
        """Hours x segments: the share of a segment's visits in each; `None` without times."""
        return self._state["hours"] if self.timed else None

    @property
    def timed(self) -> bool:
        """Whether the receipts had times of day."""
        return "hour" in self._state["chances"]

    @property
    def evidence(self) -> pd.DataFrame:
        """A row for each number of segments, as `habits.evidence.weigh` gives it."""
        return self._state["evidence"]

    def predict_proba(self, receipts: Receipts, by: str = "weekday") -> pd.DataFrame:
        """Each customer's chance of each `weekday`, or each `hour`, for a later visit."""
        if by not in ("weekday", "hour"):
            raise InputError(f"Ask for 'weekday' or 'hour', not {by!r}.")
        if by == "hour" and not self.timed:
            raise InputError("The receipts that this model learned from have no times of day.")
        visits, chances = self.visits(receipts), Chances(**self._state["chances"][by])
        values = np.concatenate([chances.of(some) for some in visits.batches()])
        columns = pd.Index(range(HOURS) if by == "hour" else WEEKDAYS, name=by)
        return pd.DataFrame(values, visits.customers, columns)

    def assign(self, receipts: Receipts) -> pd.DataFrame:
        """A row for every customer: `segment`, `visits`, `best day` and `best hour`.

        `timing source` is `shop` where their own visits say too little to differ from the shop's.
        No customer affects another.
        """
        return pd.concat(map(self._assign, self.visits(receipts).batches()))

    def plot(self) -> Figure:
        """Draw each segment's days and hours."""
        return plots.segments(self.weekdays, self.hours)

    def _shown(self) -> list[str | pd.DataFrame]:
        return [self.table, "Bits a later visit, over the shop's own shares:", self.quality_]

    def _assign(self, visits: Visits) -> pd.DataFrame:
        mixture = Mixture(**self._state["mixture"])
        segment = _likeliest(mixture, Cells(7, self.timed), visits)
        best, differs = {}, np.zeros(len(segment), bool)
        for by, state in self._state["chances"].items():
            chances = Chances(**state).of(visits)
            best[by] = chances.round(9).argmax(axis=1)  # so that rounding never breaks a tie
            differs |= np.abs(chances - state["shop"]).sum(axis=1) / 2 >= DIFFERENT
        columns = {
            "segment": pd.Categorical.from_codes(segment, self.names),
            "visits": visits.counts,
            "best day": pd.Categorical.from_codes(best["weekday"], WEEKDAYS),
            "best hour": pd.array(best.get("hour", [None] * len(segment)), "Int64"),
            "timing source": pd.Categorical.from_codes(differs.astype(int), dtype=SOURCES),
        }
        return pd.DataFrame(columns, visits.customers)

    def visits(self, receipts: Receipts) -> Visits:
        """The visits in `receipts`, without the hours that stand for no time at this shop."""
        return Visits.of(receipts).without_hours(self._state["untimed"])

    def __repr__(self) -> str:
        return f"HabitModel({self.names})" if hasattr(self, "learned_") else super().__repr__()


def _refuse_without_weeks(visits: Visits) -> None:
    days = pd.unique(visits.day)
    if reason := why_no_weekdays(DAY_ZERO + pd.to_timedelta(days, "D")):
        raise NoWeekdays(reason)
    if np.ptp(days) < 7:
        raise TooFewWeeks(
            f"The receipts run from {date_of(days.min()).date()} to {date_of(days.max()).date()}. "
            "A habit shows only from week to week; export a longer period."
        )


def _segments(
    visits: Visits, cells: Cells, rng: np.random.Generator
) -> tuple[Mixture, pd.DataFrame]:
    """As many segments as the evidence supports, in order of day and hour; and the evidence."""
    returning = visits.returning().sample(evidence.MAX_CUSTOMERS, evidence.MAX_VISITS, rng)
    sizes = [*range(1, MAX_SEGMENTS + 1)]
    weighed = evidence.weigh(returning, cells, unmixed, sizes, MIN_SHARE, rng)
    grower = Grower(cells.count(returning), cells, unmixed)
    found = grower.best(evidence.chosen_size(weighed), STARTS, rng)
    used = np.unique(_likeliest(found, cells, visits))
    days, hours = found.patterns[used, :7], found.patterns[used, 7:]
    middle_hour = hours @ (np.arange(hours.shape[1]) % HOURS)
    order = used[np.lexsort([middle_hour, (days @ np.arange(7)).round()])]
    return Mixture(found.shares[order], unmixed(len(order)), found.patterns[order]), weighed


def _likeliest(mixture: Mixture, cells: Cells, visits: Visits) -> np.ndarray:
    """Each customer's segment."""
    chances = (mixture.explain(cells.count(some))[0] for some in visits.batches())
    return np.concatenate([part.round(9).argmax(axis=1) for part in chances])


def _describe(segment: np.ndarray, visits: Visits, lines: Lines) -> dict[str, Any]:
    """What the segments' own customers did: each figure can be recounted from the receipts."""
    pooled = Visits(pd.RangeIndex(segment.max() + 1), segment[visits.who], visits.day, visits.hour)
    days, hours = pooled.table(pooled.weekday, 7), pooled.table(pooled.hour, HOURS)
    names = pd.Index(name_habits(days, hours), name="segment")
    totals = pd.DataFrame({"customers": np.bincount(segment), "visits": pooled.counts}, names)
    for measure in ["lines", "spend"] if "amount" in lines.schema else ["lines"]:
        each = lines.totals(measure).reindex(visits.customers, fill_value=0)
        totals[measure] = np.bincount(segment, each)
    table = (totals / totals.sum()).add_prefix("share of ")
    table.insert(0, "customers", totals["customers"])
    by_day = pd.DataFrame(days.T, pd.Index(WEEKDAYS, name="weekday"), names)
    by_hour = pd.DataFrame(hours.T, pd.RangeIndex(HOURS, name="hour"), names)
    return {"table": table, "weekdays": by_day / by_day.sum(), "hours": by_hour / by_hour.sum()}
