"""The report from end to end: read, fit both halves, score everyone, and write the folder."""

import html
import logging
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.reading.account import Account
from shopperlens.data.reading.formats.files import Source, is_path
from shopperlens.data.reading.record import Exclude, Reading
from shopperlens.report import engines, fitting, history, inputs
from shopperlens.report.activity import activity
from shopperlens.report.fitting import Fits
from shopperlens.report.folder import keep_apart, publishing
from shopperlens.report.inputs import Inputs
from shopperlens.report.models import READING, Models
from shopperlens.report.outputs import OUTPUTS, PAGE
from shopperlens.report.page import layout
from shopperlens.report.page.sections import Section
from shopperlens.report.page.shop import Shop
from shopperlens.report.table import CUSTOMERS, write_table

_log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Report:
    """What a report holds. `customers` is personal data; the `page` and `sections` name nobody."""

    sections: list[Section]
    page: str  # HTML
    customers: pd.DataFrame
    models: Models
    account: Account
    notes: list[str]  # on the members' list

    def _repr_html_(self) -> str:
        frame = (
            f'sandbox srcdoc="{html.escape(self.page)}" style="width:100%;height:720px;border:0"'
        )
        return f'<iframe title="The report" {frame}></iframe>'

    def __repr__(self) -> str:
        return "\n".join(f"{section.title}: {section.finding}" for section in self.sections)


def write_report(
    receipts: Source,
    demographics: Source | None = None,
    *,
    out: str | Path,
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
        drafting(out, reading.get("exclude")) as draft,
        tempfile.TemporaryDirectory(prefix="shopperlens-") as scratch,
        ThreadPoolExecutor(1) as beside,
    ):
        _log.info("Reading")
        beside.submit(fitting.load_pytorch_for, demographics)
        data = inputs.read(receipts, demographics, scratch=Path(scratch), **reading)
        data = replace(data, receipts=engines.in_memory_if_small(data.receipts))
        _log.info("Learning who the customers are, and when they shop")
        fits = fitting.fit_all(data.receipts, data.demographics, first_day, seed, device)
        _log.info("Scoring every customer")
        return write_files(data, fits, draft, confidence)


def drafting(out: Path, exclude: Exclude) -> AbstractContextManager[Path]:
    """`publishing` for a report. It may not replace one that has opt-outs, and forget them."""
    earlier = Reading()
    with suppress(OSError, InputError):  # `publishing` refuses a file that is not ours
        earlier = Reading.load(out / READING)
    if exclude is None and earlier.options.exclude:
        raise InputError(
            f"The report in {out} left out the customers in {earlier.options.exclude}. Give "
            "today's list with --exclude, or give another --out."
        )
    return publishing(out, OUTPUTS)


def write_files(data: Inputs, fits: Fits, folder: Path, confidence: float = 0.0) -> Report:
    """Score every customer in one pass over the receipts, and fill an empty folder."""
    models = fits.models(data.demographics, confidence, data.account.reading)
    known = models.on_own_terms(data.demographics, data.receipts)
    declared = None if data.demographics is None else known
    if len(data.yet_to_buy):
        declared = pd.concat([known, models.under_own_classes(data.yet_to_buy, data.receipts)])
    with history.recording(folder, models, declared) as record:
        shop = _scored(data, fits, models, known, record)
        write_table(shop.table, folder / CUSTOMERS)
        models.save(folder)
        sections = layout.sections_of(shop)
    page = layout.as_page(shop, sections)
    (folder / PAGE).write_bytes(page.encode())
    notes = data.members.notes_on_rows + data.members.notes_on_columns
    return Report(sections, page, shop.table, models, data.account, notes)


def _scored(
    data: Inputs,
    fits: Fits,
    models: Models,
    known: pd.DataFrame,
    record: Callable[[pd.DataFrame], None],
) -> Shop:
    days, scores, activities = engines.trading_days(data.receipts), [], []
    for batch in engines.batches(data.receipts):
        record(batch)
        scores.append(models.score_batch(batch, known, models.last_day(days)))
        if len(days):
            activities.append(activity(batch, fits.when.fitted, days[-1]))
    table, probabilities = (pd.concat(parts).sort_index() for parts in zip(*scores, strict=True))
    all_activity = pd.concat(activities) if len(days) else None
    return Shop(data, fits, models, table, probabilities, all_activity, days)
