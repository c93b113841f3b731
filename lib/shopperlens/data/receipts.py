"""Read an export into receipts: a pandas frame, or a DuckDB relation if it is large."""

import atexit
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
lazy from duckdb import DuckDBPyRelation

from shopperlens.data.reading.account import Account
from shopperlens.data.reading.formats.files import Source
from shopperlens.data.reading.lines import summary
from shopperlens.data.reading.lines.cleaning import clean
from shopperlens.data.reading.lines.export import Export
from shopperlens.data.reading.lines.ledger import Ledger
from shopperlens.data.reading.lines.review import review
from shopperlens.data.reading.lines.store import Store, refuse_too_large
from shopperlens.data.reading.people import opt_outs
from shopperlens.data.reading.people.listed import Customers
from shopperlens.data.reading.record import Exclude, Reading


def read_receipts(
    path: Source,
    customer: str | None = None,
    item: str | None = None,
    time: str | None = None,
    quantity: str | None = None,
    amount: str | None = None,
    context: str | Sequence[str] | None = None,
    date_format: str | None = None,
    timezone: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    exclude: Exclude = None,
    **more: Any,
) -> pd.DataFrame:
    """A row a line, from delimited text, a workbook, Parquet, a folder, a glob or a data frame.

    Columns with usual names need not be named, and `""` says that a role has no column. Only the
    `context` columns that are named are kept. `timezone` is the shop's, for times that state a
    zone. `exclude` is a file or a list of customers who opted out. `more` takes the other fields
    of `reading.record.Options`, and `like`, the `reading` of earlier files or of saved models.

    A return is a row with a negative amount. `load_receipts` also gives the account of lines.
    """
    columns = {"customer": customer, "item": item, "time": time, "context": context}
    numbers = {"quantity": quantity, "amount": amount, "decimal": decimal}
    dates = {"date_format": date_format, "timezone": timezone}
    file = {"encoding": encoding, "sheet": sheet}
    return load_receipts(path, exclude=exclude, **columns, **numbers, **dates, **file, **more)[0]


def load_receipts(path: Source, **options: Any) -> tuple[pd.DataFrame, Account]:
    """The receipts and their account. The options are those of `read_receipts`."""
    store = Store()
    account = _read(path, store, **options)
    return store.as_frame(), account


def scan_receipts(
    path: Source, scratch: Path | None = None, **options: Any
) -> tuple[DuckDBPyRelation, Account]:
    """As `load_receipts`, in bounded memory.

    The lines wait in a temporary folder, within `scratch` if that is given, until Python exits.
    """
    store, account = store_receipts(path, scratch, **options)
    return store.as_relation(), account


def store_receipts(path: Source, scratch: Path | None, **options: Any) -> tuple[Store, Account]:
    """`scan_receipts`, for a caller who will choose between a frame and a relation."""
    folder = Path(tempfile.mkdtemp(prefix="shopperlens-", dir=scratch))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    store = Store(folder)
    return store, _read(path, store, **options)


def check_receipts(path: Source, **options: Any) -> Account:
    """The account alone, in bounded memory."""
    with tempfile.TemporaryDirectory(prefix="shopperlens-") as folder:
        return _read(path, Store(Path(folder)), **options)


def _read(
    source: Source, store: Store, like: Reading | None = None, described: bool = False, **given: Any
) -> Account:
    """Put the clean lines in the store; if `described`, with each item's description."""
    earlier = like or Reading()
    unlisted = replace(earlier.options, exclude=None, exclude_col=None)
    export, ledger = Export(source, unlisted.but(**given), earlier), Ledger(store)
    if described:
        export.describe_items()
    if store.folder is None:
        refuse_too_large(sum(part.table.size for part in export.parts))
    clean(export, ledger)
    summary.refuse_if_misread(export, ledger)
    summary.refuse_negative_spending(export, ledger)

    titles = export.titles["customer"], export.first.table.header
    customers = Customers(ledger.totals.by_value["customer"].total().index, *titles)
    gone, notes = opt_outs.of_all_lists(export.options, earlier.options, customers)
    review(ledger, export.options.keep, gone)
    ledger.notes += notes
    summary.refuse_if_empty(export, ledger)
    return summary.account_of(export, ledger)
