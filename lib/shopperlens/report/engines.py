"""Whole customers, a memory-sized batch at a time, out of pandas, DuckDB or Spark."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
lazy from pyspark.sql import functions
lazy from pyspark.sql.pandas.types import from_arrow_schema

from shopperlens.data.tables.codes import as_text, encode, within
from shopperlens.data.tables.counts import Lines, Receipts, from_polars
from shopperlens.data.tables.days import are_usual

# The most that one fit reads: a laptop can hold it, and more would change a fit little.
FIT_LINES, FIT_CUSTOMERS = 5_000_000, 200_000
BATCH_LINES = 2_000_000  # scored at once: under 2 GB, as on a small executor


def on_spark(receipts: Receipts) -> bool:
    return Lines(receipts).frame.implementation.is_spark_like()


def trading_days(receipts: Receipts) -> pd.DatetimeIndex:
    """The days with a purchase by a customer, less stray ones. None, if there are no dates."""
    lines = Lines(receipts)
    if "time" not in lines.schema:
        return pd.DatetimeIndex([])
    lines.require("time")
    sold = lines.by_shop(lines.day)
    days = pd.DatetimeIndex(sold.index)
    return days[are_usual((days - days[0]).days.to_numpy(), sold.to_numpy())] if len(days) else days


def in_memory_if_small(receipts: Receipts) -> Receipts:
    """Receipts that one fit would read whole are fetched once, and not for every count."""
    lines = Lines(receipts)
    small = lines.in_memory or (
        lines.frame.implementation.is_duckdb() and len(receipts) <= FIT_LINES
    )
    return fetch(receipts) if small else receipts


def has_any_of(receipts: Receipts, customers: pd.Index) -> bool:
    """Whether any of these customers has a line."""
    lines = Lines(receipts)
    if on_spark(receipts):
        return not lines.of_customers(customers).to_native().isEmpty()
    return bool(within(customers, lines.customers).any())


def some_customers(receipts: Receipts) -> pd.Index:
    """A few customers, to show in a message."""
    first = Lines(receipts).frame.select("customer").drop_nulls().head(100).lazy().collect()
    return as_text(pd.Index(first["customer"].to_list())).unique()


def sample(lines: pd.Series, seed: int, most: int = FIT_CUSTOMERS) -> pd.Index:
    """As many of these customers as one fit reads, drawn at random: usually all."""
    drawn = lines.iloc[np.random.default_rng(seed).permutation(len(lines))[:most]]
    return drawn.index[drawn.cumsum() - drawn < FIT_LINES].sort_values()


def fetch_sample(receipts: Receipts, seed: int) -> tuple[pd.DataFrame, int | None]:
    """The lines that one fit reads; and the number of their customers, unless that is everyone."""
    lines = Lines(receipts).totals()
    customers = sample(lines, seed)
    if len(customers) == len(lines):
        return fetch(receipts), None
    return fetch(receipts, customers), len(customers)


def fetch(receipts: Receipts, customers: pd.Index | None = None) -> pd.DataFrame:
    """The lines of some customers, or of all, in pandas."""
    lines = Lines(receipts, customers)
    if not lines.in_memory:
        return _to_pandas(lines.frame.lazy().collect(backend="pyarrow").to_native())
    receipts = from_polars(receipts)
    if customers is None:
        return receipts
    rows, names = encode(receipts["customer"])
    return receipts[np.append(within(names, customers), False)[rows]]


def batches(receipts: Receipts) -> Iterator[pd.DataFrame]:
    """Every customer's lines in exactly one pandas frame. DuckDB deals them out in one pass."""
    lines = Lines(receipts)
    relation = lines.frame.to_native()
    if not lines.frame.implementation.is_duckdb() or (count := len(relation)) <= BATCH_LINES:
        yield fetch(receipts)
        return
    dealt = relation.project(f"*, hash(customer) % {count // BATCH_LINES + 1} AS _batch")
    with tempfile.TemporaryDirectory(prefix="shopperlens-") as folder:
        dealt.write_parquet(str(Path(folder, "lines")), partition_by=["_batch"])
        for batch in sorted(Path(folder, "lines").iterdir()):
            yield _to_pandas(pq.read_table(batch, partitioning=None))


def on_executors(
    receipts: Receipts, work: Callable[[pd.DataFrame], pd.DataFrame], schema: pa.Schema
) -> Any:
    """A Spark frame of what `work` makes of each batch. No line comes to the driver."""

    def apply(lines: pa.Table) -> pa.Table:
        done = work(_to_pandas(lines)).reset_index()
        return pa.Table.from_pandas(done, preserve_index=False).cast(schema)

    frame = Lines(receipts).frame.to_native().dropna(subset="customer")
    batch = functions.pmod(functions.xxhash64("customer"), frame.count() // BATCH_LINES + 1)
    return frame.groupBy(batch).applyInArrow(apply, from_arrow_schema(schema))


def _to_pandas(lines: pa.Table) -> pd.DataFrame:
    """With each text's categories in order, so that no count must sort them again."""
    frame = lines.to_pandas(strings_to_categorical=True, date_as_object=False)
    for name, column in frame.select_dtypes("category").items():
        frame[name] = pd.Categorical.from_codes(*encode(column, text=False), validate=False)
    return frame
