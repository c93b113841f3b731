"""Every model of when, fitted to the earlier days and scored on the later ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from shopperlens.common.style import LIGHT_GREY, PALETTE
from shopperlens.rhythms.forecast import bgnbd
from shopperlens.rhythms.forecast.model import HORIZON, SUREST, VisitForecast
from shopperlens.rhythms.habits.model import HabitModel
from shopperlens.rhythms.softmax import mean_gain
from shopperlens.rhythms.visits import Visits, date_of
from shopperlens.study.rhythms import rivals
from shopperlens.study.stages.parallel import run_jobs

OURS, SEGMENTS, OWN = "HabitModel", "Its segments alone", "Own counts"
PRIOR_VISITS = np.geomspace(0.5, 500, 31)  # of the shop's: each rival gets its best, in hindsight


@dataclass(frozen=True)
class Period:
    """Receipts cut in two, for the customers who had come before the cut."""

    receipts: pd.DataFrame  # the earlier ones
    before: Visits
    after: Visits

    @classmethod
    def cut(cls, receipts: pd.DataFrame, later_days: Callable[[int], float]) -> Period:
        """`later_days` gives the days after the cut, from the days in all."""
        visits = Visits.of(receipts).usual()
        visits = visits.without_hours(visits.untimed_hours())
        days = np.ptp(visits.day) + 1
        cut = visits.day.min() + int(days - later_days(days))
        before, after = visits.only(visits.day < cut), visits.only(visits.day >= cut)
        known = before.counts > 0
        earlier = receipts[receipts["time"] < date_of(cut)]
        return cls(earlier, before.of_customers(known), after.of_customers(known))


def timing(
    receipts: pd.DataFrame, later: float, ranks: list[int], seed: int, workers: int
) -> pd.DataFrame:
    """A row a model, for weekdays and for hours: its `gain` in bits a later visit over the shop's
    shares, and the `lead` of ours, each with a 95% interval over customers."""
    period = Period.cut(receipts, lambda days: later * days)
    habits, before = HabitModel(seed).fit(period.receipts), period.before
    kinds = ["weekday", "hour"] if habits.timed else ["weekday"]
    jobs = {}
    for by in kinds:
        jobs[by, OWN, 0] = partial(rivals.own_counts, before, by)
        for rank in ranks:
            if by == "weekday":
                fit = partial(rivals.least_squares, period.receipts, before, rank, seed)
                jobs[by, "The paper's factorisation", rank] = fit
            jobs[by, "Poisson CP", rank] = partial(rivals.poisson_cp, before, by, rank, seed)
            jobs[by, "Plain NMF", rank] = partial(rivals.plain_nmf, before, by, rank, seed)
    fitted = dict(zip(jobs, run_jobs([*jobs.values()], workers, "rivals"), strict=True))

    rows = []
    for by in kinds:
        scored = rivals.own_counts(period.after, by)
        totals = rivals.own_counts(before, by).sum(axis=0) + 0.5
        shop = totals / totals.sum()
        bits_of = partial(_bits, scored=scored, shop=shop)
        bits = {"The shop's shares": np.zeros(len(scored))}
        for (kind, name, _), counts in fitted.items():
            if kind == by:
                tries = [bits_of(counts + prior * shop) for prior in PRIOR_VISITS]
                bits[name] = max([bits.get(name, tries[0]), *tries], key=np.sum)
        bits[SEGMENTS] = bits_of(_by_segment(habits, before, by) + shop)
        chances = habits.predict_proba(period.receipts, by).loc[before.customers]
        bits[OURS] = bits_of(chances.to_numpy())
        rows += [{"of": by, **row} for row in _compare(bits, OURS, scored.sum(axis=1))]
    return pd.DataFrame(rows)


def returning(receipts: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A row a model: the `log loss` on who came in the last 28 days, with `gain` and `lead`."""
    period = Period.cut(receipts, lambda _: HORIZON)
    came, end = period.after.counts > 0, int(period.after.day.max()) - HORIZON
    histories = bgnbd.Histories.of(period.before, end)
    ours = VisitForecast(seed).fit(period.receipts).predict_proba(period.receipts, date_of(end))
    chances = {
        "One chance for all, at the true rate": np.full(len(came), came.mean()),
        "BG/NBD": bgnbd.visit_chance(bgnbd.fit(histories), histories, HORIZON),
        "VisitForecast": ours[period.before.customers].to_numpy(),
    }
    losses = {
        name: -np.log(np.where(came, chance, 1 - chance).clip(SUREST))
        for name, chance in chances.items()
    }
    constant = next(iter(losses.values()))
    gains = {name: constant - loss for name, loss in losses.items()}
    table = pd.DataFrame(_compare(gains, "VisitForecast", np.ones(len(came))))
    return table.assign(**{"log loss": [loss.mean() for loss in losses.values()]})


def _by_segment(habits: HabitModel, before: Visits, by: str) -> np.ndarray:
    """For each customer, their segment's visits in weeks that did not put anyone in it.

    The visits that chose a customer's segment agree with it by design, and would overstate it.
    """
    pooled = np.zeros((len(habits.names), rivals.own_counts(before, by).shape[1]))
    for seen in (before.in_odd_half, ~before.in_odd_half):
        segment = habits.assign(before.only(seen))["segment"].cat.codes.to_numpy()
        placed = before.only(seen).counts > 0
        np.add.at(pooled, segment[placed], rivals.own_counts(before.only(~seen), by)[placed])
    return pooled[habits.assign(before)["segment"].cat.codes]


def _bits(weights: np.ndarray, scored: np.ndarray, shop: np.ndarray) -> np.ndarray:
    """What each customer's `scored` visits gain over the shop's shares."""
    return (scored * np.log2(weights / weights.sum(axis=1, keepdims=True) / shop)).sum(axis=1)


def _compare(gains: dict[str, np.ndarray], ours: str, cases: np.ndarray) -> list[dict]:
    rows = []
    for name, gain in gains.items():
        lead = mean_gain(gains[ours] - gain, cases)
        leads = {"lead": lead["gain"], "lead low": lead["low"], "lead high": lead["high"]}
        rows.append({"model": name, **mean_gain(gain, cases), **leads})
    return rows


def in_words(table: pd.DataFrame) -> pd.DataFrame:
    """The gains and leads of `timing` or `returning`, each with its interval."""

    def ranged(*columns: str) -> pd.Series:
        words = table[list(columns)].apply(lambda r: "{:.3f} ({:.3f} to {:.3f})".format(*r), axis=1)
        return words.mask(table[columns[2]] == 0, "")

    shown = table.drop(columns=["gain", "low", "high", "lead", "lead low", "lead high"])
    shown["gain"] = ranged("gain", "low", "high")
    shown["our lead"] = ranged("lead", "lead low", "lead high")
    return shown


def plot_gains(table: pd.DataFrame, title: str, label: str, ax: Axes) -> None:
    """Each `model`'s `gain`, from `low` to `high`. The last is drawn in colour."""
    colours = [LIGHT_GREY] * (len(table) - 1) + [PALETTE[0]]
    ax.barh(table["model"], table["gain"], xerr=table["high"] - table["gain"], color=colours)
    ax.set(title=title, xlabel=label)
    ax.invert_yaxis()
    ax.grid(False, axis="y")
