"""The customers' table as a file: CSV that a spreadsheet takes as text, or Parquet."""

import csv
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from shopperlens.common.errors import InputError
from shopperlens.common.files import replacing
from shopperlens.common.spreadsheets import guard, unguard

CUSTOMERS = "customers.csv"


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write `Models.score`'s table whole, or not at all."""
    table = table.reset_index()
    with replacing(path) as draft:
        if path.suffix.lower() == ".parquet":
            table.to_parquet(draft, index=False)
        else:
            _write_csv(table, draft)


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    texts = table.select_dtypes(exclude="number").astype("str").apply(guard)
    table[texts.columns] = texts
    header = guard(table.columns.to_series())
    distinct = pd.concat(
        [header, *(column.dropna().drop_duplicates() for _, column in texts.items())]
    )
    # Without the byte-order mark, Excel takes UTF-8 for the local code page.
    encoding = "utf-8" if distinct.str.isascii().all() else "utf-8-sig"
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(header)
    quotes = "needed" if distinct.str.contains(r'[",\r\n]').any() else "none"  # round every text
    with path.open("ab") as file:
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quotes)
        cells = map(_with_point, pa.Table.from_pandas(table, preserve_index=False).columns)
        pyarrow.csv.write_csv(pa.table([*cells], [*table]), file, options)


def _with_point(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow would write the number 3.0 as 3, and a reader might then take it for a count."""
    if not pa.types.is_floating(cells.type):
        return cells
    texts = cells.cast(pa.string())
    whole = pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-"))
    return pc.binary_join_element_wise(texts, pc.if_else(whole, ".0", ""), "")


def read_table(path: Path, schema: pa.Schema) -> pd.DataFrame:
    """The way back from `write_table`, for a table of those columns."""
    if not has_columns(path, schema.names):
        raise InputError(
            f"{path} is missing, or lacks these models' columns. Name a file that 'shopperlens "
            "report' or 'score' wrote with them, as it was written."
        )
    if path.suffix.lower() == ".parquet":
        table = pq.read_table(path)
    else:
        names = pyarrow.csv.ReadOptions(column_names=schema.names, skip_rows=1)
        types = pyarrow.csv.ConvertOptions(
            column_types=schema, null_values=[""], strings_can_be_null=True
        )
        table = pyarrow.csv.read_csv(
            path, names, pyarrow.csv.ParseOptions(newlines_in_values=True), types
        )
    frame = table.cast(schema).to_pandas(
        types_mapper={pa.int64(): pd.Int64Dtype()}.get, ignore_metadata=True
    )
    if path.suffix.lower() != ".parquet":
        texts = frame.select_dtypes("str")
        frame[texts.columns] = texts.apply(unguard)
    return frame.set_index("customer")


def has_columns(path: Path, names: list[str]) -> bool:
    """Whether a file is a table that `write_table` made under these names."""
    try:
        if path.suffix.lower() == ".parquet":
            return pq.read_schema(path).names == names
        with path.open(encoding="utf-8-sig", newline="") as file:
            return next(csv.reader(file), None) == guard(pd.Series(names)).tolist()
    except (OSError, UnicodeError, csv.Error, pa.ArrowException):
        return False
