"""Fit each model if the data can support it, in bounded memory however many the lines."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from importlib import import_module

import pandas as pd

from shopperlens.common.threads import one_thread
from shopperlens.data.reading.record import Options, Reading
from shopperlens.data.tables.classes import aged_for, classes_of, with_bands
from shopperlens.data.tables.codes import within
from shopperlens.data.tables.counts import Lines, Receipts
from shopperlens.data.tables.ids import by_customer
from shopperlens.demographics.recommended.model import DemographicModel
from shopperlens.demographics.recommended.self_check import COMPARED, FEW
from shopperlens.report import engines
from shopperlens.report.models import Models
from shopperlens.report.page.privacy import SMALLEST
from shopperlens.report.tills import TillRule
from shopperlens.rhythms.forecast.model import VisitForecast
from shopperlens.rhythms.habits.model import HabitModel
from shopperlens.rhythms.tensor import TooFewWeeks


@dataclass(frozen=True)
class Fit[Fitted]:
    """What was fitted, with `notes` on how; or nothing, and the reason as the one note."""

    fitted: Fitted | None
    notes: list[str]


@dataclass(frozen=True)
class Fits:
    """All that is learned from one shop's tables."""

    who: Fit[DemographicModel]
    when: Fit[HabitModel]
    returns: Fit[VisitForecast]
    tills: TillRule
    sample: pd.DataFrame  # the lines of the customers, or of some if they are very many
    sampled: int | None  # the number of those, if they are only some

    def models(
        self, demographics: pd.DataFrame | None, confidence: float, reading: Reading
    ) -> Models:
        """The fits as one thing to score with."""
        columns = pd.DataFrame() if demographics is None else demographics
        classes = {str(name): classes_of(values) for name, values in columns.items()}
        notes = dict.fromkeys([*self.who.notes, *self.when.notes, *self.returns.notes])
        return Models(
            self.who.fitted,
            self.when.fitted,
            list(classes),
            confidence,
            list(notes),
            replace(reading, classes=classes),
            self.returns.fitted,
            self.tills,
        )


def fit_models(
    receipts: Receipts,
    demographics: pd.DataFrame | None = None,
    *,
    first_day: str = "Monday",
    confidence: float = 0.0,
    seed: int = 0,
    device: str = "auto",
) -> Models:
    """The report's models, from a pandas or polars frame, a DuckDB relation or a Spark frame.

    Each fit reads at most 5 million lines of 200,000 customers, drawn at random above that.
    """
    if demographics is not None:
        demographics = with_bands(aged_for(by_customer(demographics), receipts))
    reading = Reading(Options(context=Lines(receipts).context))
    fits = fit_all(receipts, demographics, first_day, seed, device)
    return fits.models(demographics, confidence, reading)


def fit_all(
    receipts: Receipts,
    demographics: pd.DataFrame | None,
    first_day: str = "Monday",
    seed: int = 0,
    device: str = "auto",
) -> Fits:
    """Set till cards aside, and fit each model to the other customers."""
    receipts = engines.in_memory_if_small(receipts)
    tills = TillRule.of(receipts)
    people = tills.without_them(receipts)
    sample, sampled = engines.fetch_sample(people, seed)
    notes = _sampled("Habits and the forecast", sampled)
    load_pytorch_for(demographics)  # so that `one_thread` holds it from before either half starts
    with one_thread(), ThreadPoolExecutor(1) as beside:
        when = beside.submit(fit_when, HabitModel(seed, first_day), sample, notes)
        returns = beside.submit(fit_when, VisitForecast(seed), sample, notes)
        try:
            who = fit_demographics(people, demographics, seed, device)
        except BaseException:  # such as Ctrl-C, after which no further fit should start
            returns.cancel()
            raise
    return Fits(who, when.result(), returns.result(), tills, sample, sampled)


def load_pytorch_for(demographics: object) -> None:
    """It takes a second, and only a fit to demographics needs it."""
    if demographics is not None:
        import_module("torch")


def fit_demographics(
    receipts: Receipts, demographics: pd.DataFrame | None, seed: int = 0, device: str = "auto"
) -> Fit[DemographicModel]:
    """The recommended model, on the customers who declared something."""
    if demographics is None:
        return Fit(None, ["No members' list was given, so nothing is said of who customers are."])
    if "item" not in Lines(receipts).schema:
        return Fit(None, ["The receipts name no items, so no attribute is predicted."])
    lines, known = Lines(receipts).totals(), by_customer(demographics).dropna(how="all")
    declared = within(lines.index, known.index)
    labelled = engines.sample(lines[declared], seed)
    if len(labelled) < FEW:
        return Fit(None, [f"Under {FEW} customers declared anything, so nothing is predicted."])
    sizes = (values.value_counts() for _, values in known.loc[labelled].items())
    if not any((size >= DemographicModel.min_members).sum() > 1 for size in sizes):
        return Fit(None, ["No attribute has two groups to tell apart, so nothing is predicted."])
    others = engines.sample(lines[~declared], seed, COMPARED)
    wanted = labelled.append(others)
    drawn = engines.fetch(receipts, wanted if len(wanted) < len(lines) else None)
    model = DemographicModel(seed=seed, device=device).fit(drawn, known)
    some = len(labelled) if len(labelled) < declared.sum() else None
    return Fit(model, _sampled("Predictions", some))


def fit_when[OfWhen: (HabitModel, VisitForecast)](
    model: OfWhen, receipts: pd.DataFrame, notes: list[str]
) -> Fit[OfWhen]:
    """`model`, fitted if the receipts have the dates and the customers for it."""
    if "time" not in receipts:
        return Fit(None, ["The receipts have no dates, so nothing is said of visits."])
    try:
        model.fit(receipts)
    except TooFewWeeks as reason:
        return Fit(None, [str(reason)])
    if (Lines(receipts).totals() > 0).sum() < SMALLEST:
        return Fit(None, [f"Describing visits needs at least {SMALLEST} customers."])
    return Fit(model, notes)


def _sampled(what: str, drawn: int | None) -> list[str]:
    if drawn is None:
        return []
    return [f"{what} were learned from a random sample of about {round(drawn, -2):,} customers."]
