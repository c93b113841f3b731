"""Clean lines in store, and the way from there to pandas or DuckDB."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
lazy import duckdb
lazy from duckdb import DuckDBPyRelation

from shopperlens.common.errors import InputError
from shopperlens.data.reading.values.cells import Column
from shopperlens.data.reading.values.dates import SECONDS_A_DAY
from shopperlens.data.tables.counts import ROLES

DUCKDB_MEMORY = "3GB"  # beyond which it works on disk, leaving room for a fit on a laptop
MAX_BYTES = 8 << 30  # read into memory
HELD_WHILE_STREAMING = 1 << 29  # bytes of clean lines that stay in memory before any go to disk
_WRITERS = 4  # threads, beyond which the disk is the limit
ROW = " row"  # beside the receipts' columns in store; no title starts with a space


@dataclass(frozen=True)
class Clean:
    """A batch of clean lines. Time is in microseconds since 1970; a return is negative."""

    texts: dict[str, Column]  # the customer, the item and the context
    numbers: dict[str, np.ndarray]  # time, quantity and amount
    rows: np.ndarray
    label: str  # of its file

    @cached_property
    def days(self) -> np.ndarray:
        """Since 1970; all 0 if there are no dates."""
        time = self.numbers.get("time")
        return np.zeros(len(self.rows), int) if time is None else time // (SECONDS_A_DAY * 10**6)

    @cached_property
    def returned(self) -> np.ndarray:
        marks = [self.numbers[role] < 0 for role in ("quantity", "amount") if role in self.numbers]
        return np.logical_or.reduce([np.zeros(len(self.rows), bool), *marks])

    def only(self, lines: np.ndarray) -> Clean:
        """The marked lines."""
        if lines.all():
            return self
        places = np.flatnonzero(lines)
        texts = {name: column.take(places) for name, column in self.texts.items()}
        numbers = {name: values[places] for name, values in self.numbers.items()}
        return Clean(texts, numbers, self.rows[places], self.label)

    def table(self) -> pa.Table:
        """The columns of the receipts, in their order."""
        found = {name: column.arrow() for name, column in self.texts.items()}
        for name, values in self.numbers.items():
            kind = pa.timestamp("us") if name == "time" else pa.float64()
            found[name] = pa.array(values, kind, from_pandas=name != "time")
        return pa.table({name: found[name] for name in (*ROLES, *found) if name in found})


class Store:
    """Clean batches: in memory, or with a `folder`, on disk once they are many."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder, self.held = folder, 0
        self._batches: list[Clean | Path] = []
        self._labels: list[str] = []

    def append(self, batch: Clean) -> None:
        bytes_a_line = 4 * len(batch.texts) + 8 * (len(batch.numbers) + 2)  # with its row and day
        self.held += len(batch.rows) * bytes_a_line
        if self.folder is None:
            refuse_too_large(self.held)
        self._labels.append(batch.label)
        self._batches.append(batch)
        if self.held > HELD_WHILE_STREAMING and self.folder:
            self._batches[-1] = self._write(len(self._batches) - 1, batch)

    def replace(self, place: int, batch: Clean) -> None:
        on_disk = isinstance(self._batches[place], Path)
        self._batches[place] = self._write(place, batch) if on_disk else batch

    def __iter__(self) -> Iterator[Clean]:
        for batch, label in zip(self._batches, self._labels, strict=True):
            yield _read(batch, label) if isinstance(batch, Path) else batch

    def as_frame(self) -> pd.DataFrame:
        """All the lines, in memory."""
        table = pa.concat_tables(batch.table() for batch in self)
        frame = {
            name: _categorical(cells) if pa.types.is_dictionary(cells.type) else cells.to_numpy()
            for name, cells in zip(table.column_names, table.columns, strict=True)
        }
        shares_arrows_memory = table["customer"].num_chunks == 1  # which is read-only
        return pd.DataFrame(frame, copy=False).copy(deep=shares_arrows_memory)

    def as_relation(self) -> DuckDBPyRelation:
        """All the lines, as Parquet files in the `folder`."""
        with ThreadPoolExecutor(_WRITERS) as pool:
            self._batches = [*pool.map(self._on_disk, range(len(self._batches)))]
        connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "temp_directory": str(Path(str(self.folder), "spill")),
                "memory_limit": DUCKDB_MEMORY,
            }
        )
        with suppress(duckdb.InvalidInputException):  # Jupyter may have no bar to hide
            connection.execute("SET enable_progress_bar = false")
        return connection.read_parquet([*map(str, self._batches)]).project(f'* EXCLUDE ("{ROW}")')

    def _on_disk(self, place: int) -> Path:
        batch = self._batches[place]
        return batch if isinstance(batch, Path) else self._write(place, batch)

    def _write(self, place: int, batch: Clean) -> Path:
        table, path = batch.table(), Path(str(self.folder), f"{place:06}.parquet")
        pq.write_table(
            table.append_column(ROW, pa.array(batch.rows)),
            path,
            store_schema=False,
            use_dictionary=table.column_names,
            column_encoding={ROW: "DELTA_BINARY_PACKED"},
        )
        return path


def _read(path: Path, label: str) -> Clean:
    texts = [field.name for field in pq.read_schema(path) if field.type == pa.string()]
    table = pq.read_table(path, read_dictionary=texts)
    numbers = {
        name: (table[name].cast(pa.int64()) if name == "time" else table[name]).to_numpy()
        for name in table.column_names
        if name not in texts
    }
    rows = numbers.pop(ROW)
    return Clean({name: Column.of(table[name]) for name in texts}, numbers, rows, label)


def refuse_too_large(size: float) -> None:
    """Refuse to hold that many bytes in memory."""
    if size > MAX_BYTES:
        raise InputError(
            f"These receipts are over {MAX_BYTES >> 30} GB when expanded, which is the limit for "
            "holding them in memory. Use the command line or scan_receipts, which stream them."
        )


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
