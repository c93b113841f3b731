"""What a report keeps of its customers, so that a later file is scored with all that came before.

It is personal data. It holds only what the models read: counts of lines by customer and hour, with
their amount and the items and context values that the models know; and the declared attributes.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shopperlens.common.errors import InputError
from shopperlens.data.tables.codes import encode, within
from shopperlens.data.tables.counts import Lines, Receipts
from shopperlens.data.tables.ids import loose
from shopperlens.data.tables.spellings import folded
from shopperlens.report.folder import revising
from shopperlens.report.models import Models

PURCHASES, DECLARED = "history.parquet", "declared.parquet"
FILES: list[str] = [PURCHASES, DECLARED]
_LINES = " lines"  # the count, beside the receipts' columns; no title starts with a space


@contextmanager
def recording(
    folder: Path, models: Models, declared: pd.DataFrame | None
) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Start a history in the folder, and give a function that adds a batch of receipts to it.

    A batch is written in another thread, while the caller goes on to score it.
    """
    if declared is not None:
        declared.dropna(how="all").astype("str").to_parquet(folder / DECLARED)
    known = models.demographics.known_values_ if models.demographics and models.learned else {}
    with ExitStack() as files, ThreadPoolExecutor(1) as beside:
        writers: list[pq.ParquetWriter] = []
        writing: Future = beside.submit(lambda: None)

        def write(receipts: pd.DataFrame) -> None:
            counts = _counts(receipts, known)
            if not writers:
                writer = pq.ParquetWriter(folder / PURCHASES, counts.schema, store_schema=False)
                writers.append(files.enter_context(writer))
            writers[0].write_table(counts)

        def add(receipts: pd.DataFrame) -> None:
            nonlocal writing
            writing.result()  # so that batches do not pile up in memory
            writing = beside.submit(write, receipts)

        yield add
        writing.result()


def _counts(receipts: pd.DataFrame, known: dict[str, pd.Index]) -> pa.Table:
    lines = Lines(receipts).frame.to_native().dropna(subset="customer")
    columns = {"customer": _text(lines["customer"])}
    columns |= {name: _text(lines[name], values) for name, values in known.items()}
    if "time" in lines:
        columns["time"] = pa.array(lines["time"].dt.floor("h").dt.as_unit("us"))
    if "quantity" in lines:  # only whether it was a purchase
        columns["quantity"] = pa.array(np.sign(lines["quantity"].astype(float)))
    if "amount" in lines:
        columns["amount"] = pa.array(lines["amount"].astype(float))
    alike = pa.table(columns).group_by(list(columns), use_threads=False)
    return alike.aggregate([([], "count_all")]).rename_columns([*columns, _LINES])


def _text(values: pd.Series, known: pd.Index | None = None) -> pa.DictionaryArray:
    """The values as text; blank where they are not `known` in any spelling."""
    codes, names = encode(values)
    kept = np.ones(len(names), bool) if known is None else within(folded(names), folded(known))
    codes = np.append(np.where(kept, kept.cumsum() - 1, -1), -1).astype("int32")[codes]
    return pa.DictionaryArray.from_arrays(
        codes, pa.array(names[kept].tolist(), pa.string()), codes < 0
    )


@dataclass(frozen=True)
class History:
    folder: Path

    @classmethod
    def of(cls, folder: Path) -> History | None:
        return cls(folder) if (folder / PURCHASES).exists() else None

    @cached_property
    def customers(self) -> pd.Index:
        return pd.Index(self._distinct("customer").to_pandas(), dtype="str")

    @property
    def everyone(self) -> pd.Index:
        """The customers, and the members who have yet to buy."""
        return (
            self.customers if self._declared is None else self.customers.union(self._declared.index)
        )

    @cached_property
    def days(self) -> pd.DatetimeIndex:
        """Those with a line, in order."""
        if "time" not in self._columns:
            return pd.DatetimeIndex([])
        return (
            pd.DatetimeIndex(self._distinct("time").to_pandas()).normalize().unique().sort_values()
        )

    def joined(self, new: Receipts, gone: list[str]) -> Receipts:
        """The new lines, and the history's but for those of the same customer's day, or of `gone`.

        `new` is a DuckDB relation. Without dates, a customer's new lines replace all their others.
        """
        if absent := {*self._columns} - {*new.columns, "quantity", _LINES}:
            raise InputError(
                f"The report's receipts had {min(absent)!r}, and these have none. Name that "
                "column, or give --no-history."
            )
        self._refuse_other_padding(Lines(new).customers)
        day = "CAST(time AS DATE)" if "time" in self._columns else "0"
        shared = ", ".join(_quoted(name, '"') for name in self._columns if name != _LINES)
        opted_out = ", ".join(_quoted(name, "'") for name in gone)
        return new.query(
            "new",
            f"""
            FROM new UNION ALL BY NAME
            SELECT {shared} FROM (
                SELECT *, {day} AS " day", unnest(range("{_LINES}")) AS " copy"
                FROM read_parquet({_quoted(str(self.folder / PURCHASES).replace("[", "[[]"), "'")})
            )
            ANTI JOIN (SELECT DISTINCT customer, {day} AS " day" FROM new) USING (customer, " day")
            ANTI JOIN (SELECT unnest([{opted_out}]::VARCHAR[]) AS customer) USING (customer)
            """,
        )

    def with_declared(self, new: pd.DataFrame | None, gone: list[str]) -> pd.DataFrame | None:
        """The declared values that the report had. Where a new list has a cell, that one stands."""
        if self._declared is None:
            return new
        kept = self._declared.drop(gone, errors="ignore")
        if new is None:
            return kept
        both = kept.astype(object).reindex(kept.index.union(new.index))
        for name in new.columns.intersection(kept.columns):
            both.loc[new.index, name] = new[name].astype(object)
        return both

    def erase(self, gone: list[str]) -> None:
        """Remove these customers from its files, for good."""
        for name in (name for name in FILES if gone and (self.folder / name).exists()):
            with (
                revising(self.folder, name) as draft,
                pq.ParquetFile(self.folder / name) as file,
                pq.ParquetWriter(draft, file.schema_arrow) as writer,
            ):
                for rows in file.iter_batches(1 << 20):
                    stay = pc.invert(pc.is_in(rows["customer"], pa.array(gone)))
                    writer.write_batch(rows.filter(stay))

    @cached_property
    def _declared(self) -> pd.DataFrame | None:
        if not (self.folder / DECLARED).exists():
            return None
        with self._explained():
            return pd.read_parquet(self.folder / DECLARED)

    @cached_property
    def _columns(self) -> list[str]:
        with self._explained():
            return pq.read_schema(self.folder / PURCHASES).names

    def _distinct(self, column: str) -> pa.Array:
        with self._explained(), pq.ParquetFile(self.folder / PURCHASES) as file:
            parts = [rows[0].unique() for rows in file.iter_batches(1 << 20, columns=[column])]
        return pa.concat_arrays(parts).unique().drop_null()

    def _refuse_other_padding(self, customers: pd.Index) -> None:
        """Refuse IDs that are the history's but for their zeros or case: each would count twice."""
        seen = within(customers, self.customers)
        near = within(loose(customers[~seen]), loose(self.customers.difference(customers)))
        if near.sum() > max(2, seen.sum() / 20):
            raise InputError(
                f"{near.sum():,} customers, such as {customers[~seen][near][0]!r}, differ from the "
                "report's only in leading zeros, letter case or punctuation. Write the IDs as the "
                "report's receipts did."
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except pa.ArrowException:
            raise InputError(
                f"The history in {self.folder} is damaged. Restore it, or give --no-history."
            ) from None


def _quoted(text: str, mark: str) -> str:
    """A name or a text for SQL."""
    return mark + text.replace(mark, mark * 2) + mark
