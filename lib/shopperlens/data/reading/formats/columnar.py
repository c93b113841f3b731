"""Parquet files and data frames as tables. Their dates and numbers keep their types."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from shopperlens.common.errors import InputError
from shopperlens.data.reading.formats.table import TOP, Block, Rows, Table, explained
from shopperlens.data.reading.values.cells import as_typed, tidy

BATCH = 1 << 20  # lines of Parquet


def open_parquet(file: Path) -> Table:
    """The table in a Parquet file."""
    with pq.ParquetFile(file) as source:
        names, rows = source.schema_arrow.names, source.metadata.num_rows
        first = next(source.iter_batches(TOP), None)

    def blocks(places: Sequence[int]) -> Iterator[Block]:
        wanted, done = [names[place] for place in places], 0
        with (
            explained(file.name),
            pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20) as source,
        ):
            for batch in source.iter_batches(BATCH, columns=[*dict.fromkeys(wanted)]):
                columns = [pa.chunked_array([batch[name]]) for name in wanted]
                yield Block(columns, np.arange(len(batch)) + done + 1)
                done += len(batch)

    top = _top(names, first.columns if first else [])
    return Table(file.name, top, 0, blocks, size=40 * rows)  # the bytes of a clean line


def open_frame(frame: Any) -> Table:
    """The table in a pandas or polars frame. A named index counts as columns."""
    if isinstance(frame, pd.DataFrame):
        frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
        names, columns = list(map(str, frame)), [_to_arrow(column) for _, column in frame.items()]
    else:
        try:
            table = nw.from_native(frame).lazy().collect().to_arrow()
        except TypeError:
            raise InputError(f"Give a path or a data frame, not {type(frame).__name__}.") from None
        names, columns = table.column_names, table.columns

    def blocks(places: Sequence[int]) -> Iterator[Block]:
        yield Block([columns[place] for place in places], np.arange(len(columns[0])) + 1)

    return Table("The data frame", _top(names, [column[:TOP] for column in columns]), 0, blocks)


def _to_arrow(column: pd.Series) -> pa.ChunkedArray:
    kind = column.cat.categories.dtype if column.dtype == "category" else column.dtype
    if isinstance(kind, pd.PeriodDtype | pd.IntervalDtype):
        column = column.astype("str")
    try:
        cells = pa.array(column, from_pandas=True)
    except pa.ArrowException, OverflowError:  # values of several types
        cells = pa.array(["" if pd.isna(cell) else as_typed(cell) for cell in column], pa.string())
    return (
        pa.chunked_array(cells) if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    )


def _top(names: list[str], columns: list[Any]) -> Rows:
    rows = zip(*(column.to_pylist() for column in columns), strict=True)
    return [[tidy(as_typed(cell)) for cell in row] for row in [names, *rows]]
