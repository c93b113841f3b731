"""The customers' table as a file: CSV that a spreadsheet takes as text, or Parquet."""

import csv
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from shopperlens.common.errors import InputError
from shopperlens.common.files import replacing
from shopperlens.common.spreadsheets import guard, unguard

CUSTOMERS = "customers.csv"
_COPY = (
    "COPY rows TO $path (FORMAT csv, COMPRESSION none, NEW_LINE '\\n', "
    "HEADER false, PREFIX $header, SUFFIX $end)"
)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write `Models.score`'s table whole, or not at all."""
    table = table.reset_index()
    with replacing(path) as draft:
        if path.suffix.lower() == ".parquet":
            table.to_parquet(draft, index=False)
        else:
            _write_csv(table, draft)


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    """By DuckDB, which writes as pandas does and many times sooner."""
    texts = table.select_dtypes(exclude="number").astype("str").apply(guard)
    table[texts.columns] = texts
    titles = guard(table.columns.to_series())
    header = pd.DataFrame(columns=titles).to_csv(index=False, lineterminator="\n")
    columns = [titles, *(column.dropna() for _, column in texts.items())]
    if not all(column.str.isascii().all() for column in columns):
        header = "\ufeff" + header  # or Excel takes UTF-8 for the local code page
    if table.empty:
        path.write_bytes(header.encode())
        return
    rows = table.set_axis(range(table.shape[1]), axis=1)  # DuckDB would rename `a` beside `A`
    with duckdb.connect() as connection:
        connection.register("rows", pa.Table.from_pandas(rows, preserve_index=False))
        try:
            connection.execute(_COPY, {"path": str(path), "header": header, "end": "\n"})
        except duckdb.IOException as error:  # such as a full disk
            raise OSError(str(error)) from None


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
    except OSError, UnicodeError, csv.Error, pa.ArrowException:
        return False
