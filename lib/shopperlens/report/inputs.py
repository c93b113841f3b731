"""The tables that a report or a scoring starts from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data import complete_journey
from shopperlens.data.customers import match_customers
from shopperlens.data.members import Members, read_members
from shopperlens.data.reading.account import Account
from shopperlens.data.reading.attributes import tidy_labels
from shopperlens.data.reading.choosing import USUAL
from shopperlens.data.reading.columns import ColumnDoubt
from shopperlens.data.reading.formats.files import Source, is_path
from shopperlens.data.reading.record import Options, Reading
from shopperlens.data.receipts import scan_receipts
from shopperlens.data.tables.classes import aged_for, with_bands
from shopperlens.data.tables.counts import Lines, Receipts
from shopperlens.data.tables.titles import kind_of
from shopperlens.report import engines


@dataclass(frozen=True, repr=False)
class Inputs:
    """Receipts in any engine, the demographics of their customers, and what reading them found."""

    receipts: Receipts
    demographics: pd.DataFrame | None
    account: Account
    members: Members = field(default_factory=lambda: Members(""))


def example() -> Inputs:
    """The data that comes with the package."""
    receipts, account = complete_journey.receipts_and_account()
    account.reading = Reading(Options(context=Lines(receipts).context))
    return Inputs(receipts, complete_journey.demographics(), account)


def read(
    receipts: Source | Inputs,
    demographics: Source | None = None,
    members_id: str | None = None,
    members_sheet: str | int | None = None,
    attributes: Sequence[str] | None = None,
    like: Reading | None = None,
    scratch: Path | None = None,
    **options: Any,
) -> Inputs:
    """Read both tables, the receipts with the options of `read_receipts`.

    They are streamed into DuckDB, by way of the folder `scratch`. A frame that is already one of
    the two clean tables is taken as it is. `like` is the record of a report's own files.
    """
    if isinstance(receipts, Inputs):
        return receipts
    attributes = [attributes] if isinstance(attributes, str) else attributes
    options = {name: value for name, value in options.items() if value is not None}
    if _is_clean(receipts) and not options and not _needs_the_reader(receipts):
        lines, account = receipts, _account_of(receipts)
    else:
        if _is_clean(receipts):
            options.setdefault("context", Lines(receipts).context)
        lines, account = scan_receipts(receipts, scratch=scratch, like=like, **options)
    if demographics is None or (is_path(demographics) and not demographics):
        return Inputs(lines, None, account)

    record, customers = account.reading, Lines(lines).customers
    if _is_indexed(demographics):
        members = _chosen(demographics, attributes)
    else:
        sheet = record.members_sheet if members_sheet is None else members_sheet
        keys = (
            [members_id]
            if members_id
            else [record.members_id, record.columns.get("customer"), None]
        )
        asked = {"attributes": attributes, "all_required": like is None, "sheet": sheet}
        members = _members(demographics, keys, customers, asked)
        account.reading = replace(record, members_id=members.key, members_sheet=sheet)
    known = aged_for(match_customers(customers, members.demographics), lines, record.ages_this_year)
    return Inputs(lines, known if like else _banded(known, members), account, members)


def _is_clean(receipts: Source) -> bool:
    """Whether a frame has the columns of the clean receipts, with values of the right types."""
    with suppress(InputError):
        lines = Lines(receipts)
        present = [role for role in ("item", "time", "quantity", "amount") if role in lines.schema]
        for role in present:
            lines.require(role)
        return "item" in present or "time" in present
    return False


def _needs_the_reader(receipts: Receipts) -> bool:
    """A polars frame does, since the models take none; and times in UTC, to ask for the zone."""
    if isinstance(receipts, pd.DataFrame):
        return "time" in receipts and str(getattr(receipts["time"].dtype, "tz", "")) == "UTC"
    return Lines(receipts).frame.implementation.is_polars()


def _is_indexed(demographics: Source) -> bool:
    """Whether a frame is indexed by customer, as the clean demographics are."""
    if not isinstance(demographics, pd.DataFrame):
        return False
    return bool(demographics.index.name) or not pd.api.types.is_integer_dtype(demographics.index)


def _chosen(demographics: pd.DataFrame, attributes: Sequence[str] | None) -> Members:
    """The attributes asked for; or else the usual ones, and those that a reader was asked for."""
    wanted = (
        [USUAL, *demographics.attrs.get("attributes", [])] if attributes is None else attributes
    )
    if absent := {*(attributes or [])} - {USUAL, *demographics}:
        raise InputError(f"The demographics have no {min(absent)!r}, only {list(demographics)}.")
    kept = [t for t in demographics if t in wanted or (USUAL in wanted and kind_of(str(t)))]
    texts = demographics[kept].select_dtypes("str").fillna("")
    tidied = {title: tidy_labels(str(title), cells) for title, cells in texts.items()}
    members = Members(
        "", pd.DataFrame({t: tidied.get(t, demographics[t]) for t in kept}, demographics.index)
    )
    members.note_unused([str(title) for title in demographics if title not in kept])
    return members


def _account_of(receipts: Receipts) -> Account:
    """The account of a table that needed no reading."""
    lines, counts = Lines(receipts), engines.line_counts(receipts)
    account = Account([], {}, int(counts.sum()), {}, len(counts))
    account.reading = Reading(Options(context=lines.context))
    if "time" in lines.schema and len(days := lines.count(lines.day).keys):
        account.first_date, account.last_date = (str(day.date()) for day in days[[0, -1]])
    return account


def _members(
    source: Source, keys: Sequence[str | None], customers: pd.Index, asked: dict[str, Any]
) -> Members:
    """The members' list under the first of its possible `keys` that matches the receipts.

    `None` stands for the key that the reader would choose.
    """
    mismatches, doubts = [], []
    for key in dict.fromkeys([*filter(None, keys[:-1]), keys[-1]]):
        try:
            members = read_members(source, key, **asked)
        except ColumnDoubt as doubt:
            doubts.append(InputError(doubt.asking_for("--members-id-col", "members_id")))
            continue
        try:
            match_customers(customers, members.demographics)
            return members
        except InputError as mismatch:
            mismatches.append(mismatch)
    raise mismatches[0] if mismatches else doubts[-1]


def _banded(known: pd.DataFrame, members: Members) -> pd.DataFrame:
    """The demographics with their numbers in bands, which the notes state."""
    banded = with_bands(known)
    for name in known.select_dtypes("number").columns.difference(
        banded.select_dtypes("number").columns
    ):
        bands = "; ".join(banded[name].cat.categories)
        members.notes_on_columns.append(f"{name!r} is put in bands: {bands}.")
    return banded
