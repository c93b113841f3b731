"""What becomes of an export's lines: those left out, remarks, and the clean ones in store."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from shopperlens.common.errors import InputError
from shopperlens.data.reading.account import Tally
from shopperlens.data.reading.values.cells import Census, Column
from shopperlens.data.reading.values.dates import SECONDS_A_DAY
from shopperlens.data.tables.counts import ROLES

DAYS = 47_482  # from 1970 to 2100, outside which a date is a placeholder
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

    def only(self, lines: np.ndarray) -> "Clean":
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

    def files(self) -> list[Path]:
        """Put every batch on disk, as Parquet with the extra column `ROW`."""
        with ThreadPoolExecutor(_WRITERS) as pool:
            files = list(pool.map(self._on_disk, range(len(self._batches))))
        self._batches = [*files]
        return files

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


class Totals:
    """Counts of the clean lines."""

    def __init__(self) -> None:
        self.lines, self.returns = 0, 0
        self.by_value: dict[str, Census] = defaultdict(Census)  # for each column of text
        self.by_day = np.zeros(DAYS, int)

    def add(self, batch: Clean, times: int = 1) -> None:
        """Count the lines, or with `times` of -1, take them off again."""
        self.lines += times * len(batch.rows)
        self.returns += times * int(batch.returned.sum())
        for name, column in batch.texts.items():
            self.by_value[name].add(column, times)
        if "time" in batch.numbers:
            self.by_day += times * np.bincount(batch.days.clip(0, DAYS - 1), minlength=DAYS)


class Ledger:
    """One reading's lines, on their way to its account."""

    def __init__(self, store: Store) -> None:
        self.store, self.totals = store, Totals()
        self.left_out: dict[str, Tally] = defaultdict(Tally)
        self.remarks: dict[str, Tally] = defaultdict(Tally)
        self.notes: list[str] = []
        self.reductions: set[str] = set()  # the columns of discounts and refunds that were applied
        self.amount_rule = ""  # the first batch settles it
        self.anonymous_lines, self.anonymous_spend = 0, 0.0

    def count_anonymous(self, figures: dict[str, np.ndarray], lines: np.ndarray) -> None:
        """Count the marked lines as sales to nobody in particular."""
        self.anonymous_lines += int(lines.sum())
        if "amount" in figures:
            self.anonymous_spend += float(np.nansum(figures["amount"][lines]))

    def keep(self, batch: Clean) -> None:
        if len(batch.rows):
            self.store.append(batch)
            self.totals.add(batch)
