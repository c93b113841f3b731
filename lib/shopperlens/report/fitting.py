"""Fit each half if the data can support it, in bounded memory however many the lines."""

from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import pandas as pd

from shopperlens.data.reading.record import Options, Reading
from shopperlens.data.tables.classes import aged_for, classes_of, with_bands
from shopperlens.data.tables.counts import Lines, Receipts, within
from shopperlens.data.tables.ids import by_customer
from shopperlens.demographics.recommended.model import DemographicModel
from shopperlens.demographics.recommended.self_check import COMPARED, FEW
from shopperlens.report import engines
from shopperlens.report.models import Models
from shopperlens.report.page.privacy import SMALLEST
from shopperlens.rhythms.factorisation.rank import choose_rank
from shopperlens.rhythms.segmentation.segmenting import segment
from shopperlens.rhythms.segmentation.segments import Segments
from shopperlens.rhythms.tensor import NoWeekdays, TooFewWeeks, weekly_tensor

Fitted = TypeVar("Fitted")


@dataclass(frozen=True)
class Fit(Generic[Fitted]):
    """What was fitted, with `notes` on how; or nothing, and the reason as the one note."""

    fitted: Fitted | None
    notes: list[str]


def fit_models(
    receipts: Receipts,
    demographics: pd.DataFrame | None = None,
    measure: str = "lines",
    first_day: str = "Monday",
    confidence: float = 0.0,
    seed: int = 0,
    device: str = "auto",
) -> Models:
    """The report's models, from a pandas frame, a DuckDB relation or a Spark data frame.

    Each fit reads at most 5 million lines of 200,000 customers, drawn at random above that.
    """
    if demographics is not None:
        demographics = with_bands(aged_for(by_customer(demographics), receipts))
    who = fit_demographics(receipts, demographics, seed, device)
    when = fit_segments(receipts, measure, first_day, seed, device)
    reading = Reading(Options(context=Lines(receipts).context))
    return together(who, when, demographics, confidence, reading)


def together(
    who: Fit[DemographicModel],
    when: Fit[Segments],
    demographics: pd.DataFrame | None,
    confidence: float,
    reading: Reading,
) -> Models:
    """Both fits as one thing to score with."""
    columns = pd.DataFrame() if demographics is None else demographics
    classes = {str(name): classes_of(values) for name, values in columns.items()}
    notes, reading = [*who.notes, *when.notes], replace(reading, classes=classes)
    return Models(who.fitted, when.fitted, list(classes), confidence, notes, reading)


def fit_demographics(
    receipts: Receipts, demographics: pd.DataFrame | None, seed: int = 0, device: str = "auto"
) -> Fit[DemographicModel]:
    """The recommended model, on the customers who declared something."""
    if demographics is None:
        return Fit(None, ["No members' list was given, so nothing is said of who customers are."])
    if "item" not in Lines(receipts).schema:
        return Fit(None, ["The receipts name no items, so no attribute is predicted."])
    lines, known = engines.line_counts(receipts), by_customer(demographics).dropna(how="all")
    declared = within(lines.index, known.index)
    labelled = engines.sample(lines[declared], seed)
    if len(labelled) < FEW:
        return Fit(None, [f"Under {FEW} customers declared anything, so nothing is predicted."])
    sizes = (values.value_counts() for _, values in known.loc[labelled].items())
    if not any((size >= DemographicModel.min_members).sum() > 1 for size in sizes):
        return Fit(None, ["No attribute has two groups to tell apart, so nothing is predicted."])
    others = engines.sample(lines[~declared], seed, COMPARED)
    drawn = _fetch(receipts, labelled.append(others), lines)
    model = DemographicModel(seed=seed, device=device).fit(drawn, known)
    return Fit(model, _sampled("Predictions", len(labelled), declared.sum()))


def fit_segments(
    receipts: Receipts,
    measure: str = "lines",
    first_day: str = "Monday",
    seed: int = 0,
    device: str = "auto",
) -> Fit[Segments]:
    """As many rhythms as the data supports, and the segments that they give."""
    if "time" not in Lines(receipts).schema:
        return Fit(None, ["The receipts have no dates, so there are no rhythms or segments."])
    lines = engines.line_counts(receipts)
    customers = engines.sample(lines, seed)
    drawn = _fetch(receipts, customers, lines)
    try:
        tensor = weekly_tensor(drawn, measure, first_day)
    except NoWeekdays as reason:
        return Fit(None, [str(reason)])
    except TooFewWeeks:
        return Fit(None, ["Rhythms need two whole weeks of receipts, and these cover less."])
    if (tensor.matrix.sum(axis=1) > 0).sum() < SMALLEST:
        return Fit(None, [f"Rhythms need at least {SMALLEST} customers, and there are fewer."])
    # Restarts and bootstraps only fill the table of evidence; the choice does not use them.
    rhythms = choose_rank(tensor, restarts=1, seed=seed, device=device, bootstraps=1).rhythms
    notes = _sampled("Rhythms", len(customers), len(lines))
    if len(tensor.dominant_cards):
        notes.append("Cards that dominate sales, as a till or staff card does, shape no rhythm.")
    if closed := tensor.closed_weekdays:
        notes.append(f"Nothing is ever sold on {' or '.join(closed)}.")
    return Fit(segment(rhythms, drawn, seed=seed), notes)


def _fetch(receipts: Receipts, customers: pd.Index, lines: pd.Series) -> pd.DataFrame:
    return engines.fetch(receipts, customers if len(customers) < len(lines) else None)


def _sampled(what: str, drawn: int, total: int) -> list[str]:
    note = f"{what} were learned from a random sample of about {round(drawn, -2):,} customers."
    return [note] if drawn < total else []
