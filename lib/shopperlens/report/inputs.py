"""The tables that a report or a scoring starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data import complete_journey
from shopperlens.data.customers import match_customers
from shopperlens.data.members import Members, read_members
from shopperlens.data.reading.account import Account
from shopperlens.data.reading.columns import ColumnDoubt
from shopperlens.data.reading.formats.files import Source, is_path
from shopperlens.data.reading.record import Options, Reading
from shopperlens.data.receipts import scan_receipts
from shopperlens.data.tables.classes import aged_for, with_bands
from shopperlens.data.tables.counts import Lines, Receipts
from shopperlens.report import frames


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
    if frames.is_clean(receipts) and not options and not frames.needs_the_reader(receipts):
        lines, account = receipts, frames.account_of(receipts)
    else:
        if frames.is_clean(receipts):
            options.setdefault("context", Lines(receipts).context)
        lines, account = scan_receipts(receipts, scratch=scratch, like=like, **options)
    if demographics is None or (is_path(demographics) and not demographics):
        return Inputs(lines, None, account)

    record, customers = account.reading, Lines(lines).customers
    if frames.is_indexed(demographics):
        members = frames.chosen(demographics, attributes)
    else:
        sheet = record.members_sheet if members_sheet is None else members_sheet
        usual_keys = [record.members_id, record.columns.get("customer")]
        keys = [members_id] if members_id else [*filter(None, usual_keys), None]
        asked = {"attributes": attributes, "all_required": like is None, "sheet": sheet}
        members = _members(demographics, keys, customers, asked)
        account.reading = replace(record, members_id=members.key, members_sheet=sheet)
    known = aged_for(match_customers(customers, members.demographics), lines, record.ages_this_year)
    return Inputs(lines, known if like else _banded(known, members), account, members)


def _members(
    source: Source, keys: Sequence[str | None], customers: pd.Index, asked: dict[str, Any]
) -> Members:
    """The members' list under the first of its possible `keys` that matches the receipts.

    `None` stands for the key that the reader would choose.
    """
    mismatches, doubts = [], []
    for key in dict.fromkeys(keys):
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
    for name, values in banded.items():
        if values.dtype != known[name].dtype:
            bands = "; ".join(values.cat.categories)
            members.notes_on_columns.append(f"{name!r} is put in bands: {bands}.")
    return banded
