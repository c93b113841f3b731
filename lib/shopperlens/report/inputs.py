"""The tables that a report or a scoring starts from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import narwhals as nw
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data import complete_journey
from shopperlens.data.customers import match_customers
from shopperlens.data.members import Members, read_members
from shopperlens.data.reading.account import Account
from shopperlens.data.reading.columns import ColumnDoubt
from shopperlens.data.reading.formats.files import Source, is_path
from shopperlens.data.reading.lines.roles import DESCRIPTION
from shopperlens.data.reading.people import opt_outs
from shopperlens.data.reading.people.listed import Customers
from shopperlens.data.reading.record import Exclude, Options, Reading
from shopperlens.data.receipts import store_receipts
from shopperlens.data.tables.classes import aged_for, with_bands
from shopperlens.data.tables.codes import within
from shopperlens.data.tables.counts import Lines, Receipts, from_polars
from shopperlens.data.tables.ids import by_customer
from shopperlens.report import engines, frames


@dataclass(frozen=True, repr=False)
class Inputs:
    """Receipts in any engine, the demographics of their customers, and what reading them found."""

    receipts: Receipts
    demographics: pd.DataFrame | None
    account: Account
    members: Members = field(default_factory=lambda: Members(""))
    described: Receipts | None = None  # the receipts with each item's `DESCRIPTION`, if it has one
    yet_to_buy: pd.DataFrame = field(default_factory=pd.DataFrame)  # members with no line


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

    Many lines are streamed into DuckDB, by way of the folder `scratch`. A frame that is already one
    of the two clean tables is taken as it is. `like` is the record of a report's own files.
    """
    if isinstance(receipts, Inputs):
        return receipts
    if isinstance(options.get("exclude"), Iterator):  # it is read for the members too
        options["exclude"] = list(options["exclude"])
    data = read_receipts(receipts, like, scratch, **options)
    data = with_members(data, demographics, members_id, members_sheet, attributes, like)
    lists = options.get("exclude"), options.get("exclude_col")
    return replace(data, yet_to_buy=_yet_to_buy(data, *lists))


def read_receipts(
    receipts: Source, like: Reading | None, scratch: Path | None, **options: Any
) -> Inputs:
    """`read`, for the receipts alone."""
    options = {name: value for name, value in options.items() if value is not None}
    receipts = from_polars(receipts)
    if frames.is_clean(receipts):
        if not options and not frames.needs_the_reader(receipts):
            account = frames.account_of(receipts)
            return Inputs(receipts, None, account, described=frames.described(receipts))
        options.setdefault("context", Lines(receipts).context)
    store, account = store_receipts(receipts, scratch, like=like, described=not like, **options)
    # Later files are joined to the history in DuckDB, however small they are.
    fits_in_memory = like is None and account.lines_used <= engines.FIT_LINES
    lines = store.as_frame() if fits_in_memory else store.as_relation()
    if DESCRIPTION not in lines.columns:
        return Inputs(lines, None, account)
    plain = nw.from_native(lines).drop(DESCRIPTION).to_native()
    return Inputs(plain, None, account, described=lines)


def with_members(
    data: Inputs,
    demographics: Source | None,
    members_id: str | None,
    members_sheet: str | int | None,
    attributes: Sequence[str] | None,
    like: Reading | None,
) -> Inputs:
    """Those inputs, with the demographics of their customers."""
    if demographics is None or (is_path(demographics) and not demographics):
        return data
    attributes = [attributes] if isinstance(attributes, str) else attributes
    record, customers = data.account.reading, Lines(data.receipts).customers
    if frames.is_indexed(demographics):
        members = frames.chosen(demographics, attributes)
    else:
        sheet = record.members_sheet if members_sheet is None else members_sheet
        usual_keys = [record.members_id, record.columns.get("customer")]
        keys = [members_id] if members_id else [*filter(None, usual_keys), None]
        asked = {"attributes": attributes, "all_required": like is None, "sheet": sheet}
        members = _members(demographics, keys, customers, asked)
        data.account.reading = replace(record, members_id=members.key, members_sheet=sheet)
    known = match_customers(customers, members.demographics)
    known = aged_for(known, data.receipts, record.ages_this_year)
    return replace(data, demographics=known if like else _banded(known, members), members=members)


def _yet_to_buy(data: Inputs, exclude: Exclude, exclude_col: str | None) -> pd.DataFrame:
    """The members who have no line in the receipts, unless that is because they opted out."""
    if data.demographics is None:
        return pd.DataFrame()
    listed = by_customer(data.members.demographics)
    absent = listed[~within(listed.index, data.demographics.index)]
    if absent.empty:
        return absent
    gone = opted_out(listed.index, data.account.reading, exclude, exclude_col)
    return absent.drop(gone, errors="ignore")


def opted_out(
    customers: pd.Index, report: Reading, exclude: Exclude, exclude_col: str | None
) -> list[str]:
    """Those of a report's customers who are on its opt-out list as it stands, or on `exclude`."""
    title, *others = {"customer": "customer", **report.columns}.values()
    given = Options(exclude=exclude, exclude_col=exclude_col)
    found = opt_outs.of_all_lists(given, report.options, Customers(customers, title, others))[0]
    return sorted({*found})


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
