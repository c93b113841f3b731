"""Read an export into receipts: a pandas frame, or a DuckDB relation if it is large."""

import atexit
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shopperlens.common.errors import InputError
from shopperlens.data import customers
from shopperlens.data.reading.account import Account
from shopperlens.data.reading.formats.files import find_files
from shopperlens.data.reading.lines import cleaning
from shopperlens.data.reading.lines.cleaning import Findings, Pass
from shopperlens.data.reading.lines.export import Source
from shopperlens.data.tables.counts import ROLES

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

MAX_BYTES = 8 << 30  # of files read into memory
DUCKDB_MEMORY = "3GB"
_REMEDIES = {
    cleaning.BROKEN: "Export the file again, with quotes around cells that hold the separator.",
    cleaning.LOST_DIGITS: f"They look like 9.00719E+15. {customers.REMEDY}",
    cleaning.NO_DATE: "Give --date-format (date_format= in Python), such as '%d/%m/%Y', or name "
    "another column with --time-col ('' means none).",
    cleaning.NO_NUMBER: "Name the columns with --quantity-col and --amount-col ('' means none).",
}
Result = TypeVar("Result")


def read_receipts(
    path: str | Path,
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
    exclude: customers.Exclude = None,
) -> pd.DataFrame:
    """A row for each line bought, from delimited text, a workbook, Parquet, a folder or a glob.

    Columns with usual names need not be named, and `""` says that a role has no column. Only the
    `context` columns that are named are kept. `timezone` is the shop's, for times that state a
    zone. `exclude` is a file or a list of customers who opted out.

    `load_receipts` also gives the account of what was left out, and why.
    """
    return load_receipts(**locals())[0]


def load_receipts(path: str | Path, **options: Any) -> tuple[pd.DataFrame, Account]:
    """The receipts and their account. The options are those of `read_receipts`."""
    if sum(file.stat().st_size for file in find_files(path)) > MAX_BYTES:
        raise InputError(
            f"{path} is over {MAX_BYTES >> 30} GB, too much to hold in memory. Use the command "
            "line or scan_receipts, which stream it."
        )
    batches, account = _read(path, list, hold=True, **options)
    table = pa.concat_tables(batches)
    frame = {
        name: _categorical(cells) if pa.types.is_dictionary(cells.type) else cells.to_numpy()
        for name, cells in zip(table.column_names, table.columns, strict=True)
    }
    return pd.DataFrame(frame, copy=False).copy(deep=len(batches) == 1), account


def scan_receipts(
    path: str | Path, scratch: Path | None = None, **options: Any
) -> tuple["DuckDBPyRelation", Account]:
    """As `load_receipts`, in bounded memory.

    The lines wait in a temporary folder, within `scratch` if that is given, until Python exits.
    """
    import duckdb

    folder = Path(tempfile.mkdtemp(prefix="shopperlens-", dir=scratch))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)

    def spool(batches: Iterator[pa.Table]) -> None:
        if (first := next(batches, None)) is not None:
            with pq.ParquetWriter(
                folder / "lines.parquet", first.schema, store_schema=False
            ) as out:
                for batch in chain([first], batches):
                    out.write_table(batch, row_group_size=1 << 20)

    _, account = _read(path, spool, hold=False, **options)
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(folder / "spill"),
            "memory_limit": DUCKDB_MEMORY,
        }
    )
    with suppress(duckdb.InvalidInputException):  # Jupyter without ipywidgets has no bar to hide
        connection.execute("SET enable_progress_bar = false")
    return connection.read_parquet(str(folder / "lines.parquet")), account


def check_receipts(path: str | Path, **options: Any) -> Account:
    """The account alone, in bounded memory."""
    return _read(path, lambda batches: sum(map(len, batches)), hold=False, **options)[1]


def _read(
    path: str | Path,
    gather: Callable[[Iterator[pa.Table]], Result],
    hold: bool,
    exclude: customers.Exclude = None,
    **options: Any,
) -> tuple[Result, Account]:
    source = Source(path, hold, **options)
    listed = customers.opt_outs(exclude, source.parts[0].name("customer"))
    done = Pass(source, listed, Findings())
    result = gather(iter(done))
    _refuse_if_misread(done)
    if (findings := done.review()) != Findings():
        done = Pass(source, listed, findings)
        result = gather(iter(done))
        _refuse_if_misread(done)
    return result, _account(done)


def _refuse_if_misread(done: Pass) -> None:
    """A few unreadable lines are counted. Many mean that the file is not understood."""
    name = done.source.parts[0].table.name + " and the files with it" * (len(done.source.parts) > 1)
    for reason, tally in (done.left_out | done.remarks).items():
        many = tally.lines > done.used / (2 if reason == cleaning.NO_NUMBER else 4)
        if reason in _REMEDIES and many and (tally.lines >= 5 or tally.lines > done.used):
            column = (
                f" in {done.source.parts[0].name('time')!r}" if reason == cleaning.NO_DATE else ""
            )
            raise InputError(
                f"{name} has too many lines {reason.partition(',')[0]}{column}: "
                f"{tally.lines:,} ({tally.where}). {_REMEDIES[reason]}"
            )
    if not done.used:
        why = "; ".join(f"{t.lines:,} {reason} ({t.where})" for reason, t in done.left_out.items())
        raise InputError(
            f"{name} has no usable lines: {why or 'nothing is below the header'}. "
            "Check the export, and name the right columns (--item-col '' says there is none)."
        )


def _account(done: Pass) -> Account:
    parts, lines = done.source.parts, done.counts["customer"].total()
    names = {role: parts[0].name(role) for role in parts[0].roles}
    shown = {role: names[role] for role in (*ROLES, "order") if role in names}
    if "clock" in names:
        shown["time"] += f" + {names['clock']}"
    if done.amount.startswith("price"):
        shown["amount"] = " x ".join(names[role] for role in done.amount.split(" x "))
    if context := [name for role, name in names.items() if role.startswith("context:")]:
        shown["context"] = ", ".join(context)
    account = Account(
        [part.table.name for part in parts], shown, done.used, dict(done.left_out), len(lines)
    )
    notes = account.notes
    notes += [f"Lines {what}: {t.lines:,} ({t.where})." for what, t in done.remarks.items()]
    notes += dict.fromkeys(part.table.note for part in parts if part.table.note)
    if "item" in names:
        account.items = len(done.counts["item"].total())
    else:
        notes.append("No item column, so no demographics. If there is one, give --item-col.")
    if "time" in names:
        days = np.flatnonzero(done.days)[[0, -1]].astype("datetime64[D]")
        account.first_date, account.last_date = map(str, days)
        account.dates = done.source.calendar.describe()
    else:
        notes.append("No date column, so no rhythms. If there is one, give --time-col.")
    if shown.keys() & {"quantity", "amount"}:
        account.numbers = " and ".join(sorted({part.number_style() for part in parts}))
    if done.amount == "order total":
        notes.append(f"{names['amount']!r} is an order's total, so its lines share it equally.")
    if merged := sum(map(len, done.findings.spellings.values())):
        notes.append(
            f"Names merged with a commoner spelling, such as another letter case: {merged:,}."
        )
    if done.listed:
        notes.append(
            f"Opt-outs listed: {len(done.listed):,}. Found and left out: {len(done.seen):,}."
        )
    if len(lines) >= 50 and lines.max() > done.used / 5:
        notes.append(
            f"One customer has {lines.max() / done.used:.0%} of the lines. If that is a card for "
            "guests, leave it out with --exclude."
        )
    return account


def _categorical(cells: pa.ChunkedArray) -> pd.Categorical:
    """Text as a categorical of the values in use, sorted."""
    coded = cells.combine_chunks()
    codes = (coded.indices.fill_null(-1) if coded.null_count else coded.indices).to_numpy()
    used = np.zeros(len(coded.dictionary) + 1, bool)
    used[codes] = True
    ranked = pc.array_sort_indices(coded.dictionary).to_numpy()
    ranked = ranked[used[ranked]]
    places = np.full(len(used), -1, "int32")
    places[ranked] = np.arange(len(ranked))
    names = pd.Index(coded.dictionary.take(ranked).to_pandas(), dtype="str")
    return pd.Categorical.from_codes(places[codes], names, validate=False)
