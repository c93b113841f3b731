"""The report from end to end: read, fit both halves, score everyone, and write the folder."""

import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from shopperlens.data.reading.account import Account
from shopperlens.data.reading.formats.files import Source, is_path
from shopperlens.demographics.recommended.model import DemographicModel
from shopperlens.report import fitting, inputs, models
from shopperlens.report.fitting import Fit
from shopperlens.report.folder import keep_apart, publishing
from shopperlens.report.inputs import Inputs
from shopperlens.report.models import Models
from shopperlens.report.page import sections, when, who
from shopperlens.report.page.layout import PAGE, write_page
from shopperlens.report.page.sections import Section
from shopperlens.report.table import CUSTOMERS, write_table
from shopperlens.rhythms.segmentation.segments import Segments

OUTPUTS = [PAGE, CUSTOMERS, *models.FILES]
_log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Report:
    """What a report holds. `customers` is personal data; the `sections` name nobody."""

    sections: list[Section]
    customers: pd.DataFrame
    models: Models
    account: Account
    notes: list[str]  # on the members' list

    def save(self, folder: Path) -> None:
        """Write every file into an empty folder."""
        write_page(folder, self.account, self.sections)
        write_table(self.customers, folder / CUSTOMERS)
        self.models.save(folder)

    def __repr__(self) -> str:
        return "\n".join(f"{section.title}: {section.finding}" for section in self.sections)


def write_report(
    receipts: Source,
    demographics: Source | None = None,
    *,
    out: str | Path,
    measure: str = "lines",
    first_day: str = "Monday",
    confidence: float = 0.0,
    seed: int = 0,
    device: str = "auto",
    **reading: Any,
) -> Report:
    """Do what `shopperlens report` does: write the page, the customers' table and the models.

    Each table is a path or a frame. `reading` takes the options of `read_receipts`, and for
    the members' list `attributes`, `members_id` and `members_sheet`. A run that fails leaves `out`
    as it was.
    """
    out = Path(out).expanduser().absolute()
    for source in (receipts, demographics, reading.get("exclude")):
        if is_path(source) and source:
            keep_apart(str(source), [out / name for name in OUTPUTS])
    with (
        publishing(out, OUTPUTS) as draft,
        tempfile.TemporaryDirectory(prefix="shopperlens-") as scratch,
    ):
        _log.info("Reading")
        data = inputs.read(receipts, demographics, scratch=Path(scratch), **reading)
        _log.info("Learning who the customers are")
        model = fitting.fit_demographics(data.receipts, data.demographics, seed, device)
        _log.info("Finding when they shop")
        segments = fitting.fit_segments(data.receipts, measure, first_day, seed, device)
        _log.info("Scoring every customer")
        report = compose(data, model, segments, confidence)
        report.save(draft)
    return report


def compose(
    data: Inputs, model: Fit[DemographicModel], segments: Fit[Segments], confidence: float = 0.0
) -> Report:
    """Score every customer with both fits, and say what they show."""
    both = fitting.together(model, segments, data.demographics, confidence, data.account.reading)
    scores = both.apply(data.receipts, data.demographics)
    page = [
        when.rhythms(segments),
        when.segments(segments, scores.table),
        who.in_segments(when.shown_segments(segments, scores.table), data.demographics),
        who.predictions(model, data.demographics),
        who.audience(model, scores, data.demographics),
        sections.lines(data.account, data.members.notes_on_columns),
    ]
    notes = data.members.notes_on_rows + data.members.notes_on_columns
    return Report(list(filter(None, page)), scores.table, both, data.account, notes)
