"""From receipts to sparse customer-by-something counts, in whichever engine holds the lines."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from shopperlens.common.errors import InputError
from shopperlens.data.tables.codes import encode, places_in, within
from shopperlens.data.tables.spellings import folded

Receipts = Any  # a pandas or polars frame, a DuckDB relation or a Spark data frame
ROLES = ("customer", "item", "time", "quantity", "amount")
_HOUR = 3_600_000_000  # microseconds


@dataclass(frozen=True)
class Counts:
    """What each customer bought of each key. Both labels are sorted; customers are text."""

    customers: pd.Index
    keys: pd.Index
    matrix: sparse.csr_array  # customers x keys, float64

    @classmethod
    def of_labels(cls, labels: pd.Series) -> Counts:
        """A one under each customer's label, if they have one. Labels keep their own order."""
        places, keys = pd.factorize(labels, sort=True)
        return cls(labels.index, keys, _mover(places, len(keys)))

    def select(self, customers: pd.Index | None = None, keys: pd.Index | None = None) -> Counts:
        """The same counts under other labels: those absent here get zeros."""
        matrix = self.matrix
        if customers is not None and not customers.equals(self.customers):
            matrix = _rows(matrix, places_in(self.customers, customers))
        if keys is not None and not keys.equals(self.keys):
            matrix = matrix @ _mover(places_in(keys, self.keys), len(keys))
        matrix.sort_indices()
        return Counts(
            self.customers if customers is None else customers,
            self.keys if keys is None else keys,
            matrix,
        )

    def spelled_as(self, keys: pd.Index, customers: pd.Index) -> Counts:
        """As `select`, but a key of ours that is not among `keys` counts under another spelling
        of itself that is: `MILK` as `Milk`."""
        places = places_in(keys, self.keys)
        all_found = (places >= 0).sum() == len(keys)
        if self.keys.dtype == keys.dtype == "str" and not (all_found and self._folded.is_unique):
            by_spelling = places_in(folded(keys), self._folded)
            places = np.where(places >= 0, places, by_spelling)
        matrix = self.select(customers).matrix @ _mover(places, len(keys))
        matrix.sort_indices()
        return Counts(customers, keys, matrix)

    @cached_property
    def _folded(self) -> pd.Index:
        return folded(self.keys)


class Lines:
    """Receipts, ready to be counted several ways. `among` keeps only those customers.

    A return (a quantity of zero or less, or a negative amount) is no purchase and no visit. It
    only lowers `spend`. Every customer with a line keeps a row.

    >>> receipts = pd.DataFrame({"customer": ["a", "a", "b"], "item": ["tea", "tea", "jam"]})
    >>> Lines(receipts).count("item").matrix.toarray()
    array([[0., 2.],
           [1., 0.]])
    """

    def __init__(self, receipts: Receipts, among: pd.Index | None = None) -> None:
        try:
            frame = nw.from_native(_typed(receipts))
        except TypeError:
            raise InputError(
                f"Receipts must be a data frame, not {type(receipts).__name__}. "
                "Use read_receipts to read a file."
            ) from None
        self.schema = frame.collect_schema()
        self.require("customer")
        self.in_memory = frame.implementation.is_pandas()
        if self.schema.get("time") == nw.Date:
            frame = frame.with_columns(nw.col("time").cast(nw.Datetime()))
        elif self.in_memory and getattr(self.schema.get("time"), "time_zone", None):
            frame = frame.with_columns(nw.col("time").dt.replace_time_zone(None))
        elif getattr(self.schema.get("time"), "time_zone", None):  # the session's wall clock
            frame = frame.with_columns(nw.col("time").cast(nw.Datetime()))
        self.frame, self.among = frame, among
        if among is not None and not self.in_memory:
            self.frame = self.of_customers(among)

    def of_customers(self, customers: pd.Index, listed: bool = True) -> Any:
        """The frame with those customers' lines alone; or unless `listed`, with the others'."""
        if not self.frame.implementation.is_spark_like():
            is_listed = self.customer_as_text.is_in(customers.tolist())
            return self.frame.filter(is_listed if listed else ~is_listed)
        # Spark plans a filter on many literal IDs very slowly, so they are sent as a small table.
        lines = self.frame.with_columns(_id=self.customer_as_text).to_native()
        ids = lines.sparkSession.createDataFrame(pd.DataFrame({"_id": customers}), "_id string")
        kept = lines.join(ids.hint("broadcast"), "_id", "semi" if listed else "anti")
        return nw.from_native(kept.drop("_id"))

    @property
    def customer_as_text(self) -> nw.Expr:
        """Each line's customer, as results are keyed."""
        whole = self.schema["customer"].is_numeric()
        return (nw.col("customer").cast(nw.Int64) if whole else nw.col("customer")).cast(nw.String)

    @property
    def context(self) -> list[str]:
        """The columns that have no fixed role."""
        return [name for name in self.schema if name not in ROLES]

    @property
    def customers(self) -> pd.Index:
        """Everyone with a line, sorted."""
        return self._customers[1] if self.in_memory else self.totals().index

    @property
    def day(self) -> nw.Expr:
        """Each line's calendar day, to count by."""
        if self.in_memory:
            return nw.col("time").dt.truncate("1d")
        # Spark truncates in the session's zone, where summer time may skip a midnight.
        return nw.col("time").cast(nw.Date).cast(nw.Datetime())

    def purchases(self, *columns: str) -> pd.DataFrame:
        """Those columns of the lines that are purchases, in pandas."""
        bought = self.frame.with_columns(_bought=self._is_purchase).filter(nw.col("_bought"))
        return bought.select(*columns).lazy().collect().to_pandas()

    def by_shop(self, key: str | nw.Expr, measure: str = "lines") -> pd.Series:
        """`count`, summed over the customers within the engine."""
        named = self.frame.filter(~nw.col("customer").is_null())
        counted = Lines(named.with_columns(customer=nw.lit(0))).count(key, measure)
        return pd.Series(counted.matrix.sum(axis=0), counted.keys)

    def hours_bought(self) -> Counts:
        """An entry for each hour of the clock in which a customer bought. Keys count from 1970."""
        self.require("time")
        time = nw.col("time").dt
        if self.in_memory:
            return self._cells("lines", _key=time.timestamp("us") // _HOUR).thinned().counts()
        # Spark's own timestamps pass through the session's zone, so the clock's fields are sent.
        year, day, hour = (
            field.cast(nw.Int64) for field in (time.year(), time.ordinal_day(), time.hour())
        )
        counted = self.count(year * 10_000 + (day - 1) * 24 + hour)
        years, hours = np.divmod(counted.keys.to_numpy("int64"), 10_000)
        starts = (years - 1970).astype("datetime64[Y]").astype("datetime64[h]").astype("int64")
        return Counts(counted.customers, pd.Index(starts + hours), counted.matrix)

    @property
    def last_day(self) -> pd.Timestamp:
        """The day on which the receipts end; today, if they have no dates."""
        last = pd.NaT
        if "time" in self.schema:
            self.require("time")
            last = self.frame.select(nw.col("time").max()).lazy().collect().item()
        return (pd.Timestamp.today() if pd.isna(last) else pd.Timestamp(last)).normalize()

    def require(self, column: str) -> None:
        """Refuse receipts that lack a column, or hold the wrong kind of value in it."""
        if column not in self.schema:
            raise InputError(
                f"The receipts have no {column!r} column, only {list(self.schema)}. "
                f"Rename the right one, or name it in read_receipts."
            )
        kind = self.schema[column]
        if (column == "time" and kind not in (nw.Datetime, nw.Date)) or (
            column in ("quantity", "amount") and not kind.is_numeric()
        ):
            raise InputError(
                f"The {column!r} column holds {kind} values. Convert it, or use read_receipts."
            )

    def count(self, key: str | nw.Expr, measure: str = "lines") -> Counts:
        """Sum the `lines`, `quantity` or `amount` bought, or `spend`, by customer and `key`.

        A column's values are taken as text. An expression's keep their type.
        """
        if isinstance(key, str):
            self.require(key)
        value = nw.col(key) if isinstance(key, str) else key
        return self._cells(measure, _key=value).counts(text=isinstance(key, str))

    def totals(self, measure: str = "lines") -> pd.Series:
        """Every customer's sum of a measure of `count`. Lines are whole numbers."""
        return self._cells(measure).sums().astype("int64" if measure == "lines" else "float64")

    def _cells(self, measure: str, **key: nw.Expr) -> _Cells:
        """A cell for each line, or for each customer and key where an engine can add them up."""
        lines = self.frame.with_columns(_total=self._weight(measure), **key)
        if self.in_memory:
            cells, (rows, customers) = lines.to_native(), self._customers
        else:
            lines = lines.with_columns(nw.col("_total").cast(nw.Float64))
            summed = lines.group_by("customer", *key).agg(nw.col("_total").sum())
            cells = summed.lazy().collect().to_pandas()
            rows, customers = encode(cells["customer"])
        return _Cells(cells, rows, customers.rename("customer"))

    @cached_property
    def _customers(self) -> tuple[np.ndarray, pd.Index]:
        rows, customers = encode(self.frame["customer"].to_native())
        if self.among is None:
            return rows, customers
        wanted = customers[within(customers, self.among)]
        return np.append(wanted.get_indexer(customers), -1).astype("int32")[rows], wanted

    @property
    def _is_purchase(self) -> nw.Expr:
        returns = {"quantity": nw.col("quantity") <= 0, "amount": nw.col("amount") < 0}
        bought = nw.lit(True)
        for column, returned in returns.items():
            if column in self.schema:
                self.require(column)
                bought &= ~returned.fill_null(False).cast(nw.Boolean)
        return bought

    def _weight(self, measure: str) -> nw.Expr:
        if measure == "lines":
            return self._is_purchase
        column = "amount" if measure == "spend" else measure
        self.require(column)
        value = nw.col(column).cast(nw.Float64)
        value = nw.when(value.is_finite()).then(value).otherwise(0.0)
        if measure != "spend":
            return nw.when(self._is_purchase).then(value).otherwise(0.0)
        if "quantity" not in self.schema:
            return value
        self.require("quantity")  # some tills write a return's amount without its sign
        return nw.when(nw.col("quantity") < 0).then(value.abs() * -1).otherwise(value)


def from_polars(table: Any, any_engine: bool = False) -> Any:
    """A polars frame, lazy or not, in pandas; or one of `any_engine`. The rest is left as it is."""
    if isinstance(table, pd.DataFrame):
        return table
    frame = nw.from_native(table, pass_through=True)
    is_frame = isinstance(frame, nw.DataFrame | nw.LazyFrame)
    if is_frame and (any_engine or frame.implementation.is_polars()):
        return frame.lazy().collect().to_pandas()
    return table


def _typed(receipts: Receipts) -> Receipts:
    """A pandas frame under text names, with types for times and numbers held as Python objects."""
    if not isinstance(receipts, pd.DataFrame):
        return from_polars(receipts)
    if (receipts := receipts.rename(columns=str)).columns.has_duplicates:
        raise InputError(f"The receipts repeat a column: {[*receipts]}. Rename one.")
    readers = {"time": pd.to_datetime, "quantity": pd.to_numeric, "amount": pd.to_numeric}
    for name, read in readers.items():
        if name in receipts and receipts[name].dtype == object:
            kind = pd.api.types.infer_dtype(receipts[name])
            if kind.startswith("date") == (name == "time"):
                with suppress(ValueError, TypeError):  # `require` then names the column
                    receipts[name] = read(receipts[name])
    return receipts


@dataclass(frozen=True)
class _Cells:
    """Numbers that are yet to be added up by customer."""

    table: pd.DataFrame  # a `_total` for each cell, and perhaps a `_key`
    rows: np.ndarray  # each cell's place among `customers`, or -1
    customers: pd.Index

    def sums(self) -> pd.Series:
        totals = self.table["_total"].to_numpy()
        sums = np.bincount(self.rows + 1, totals, len(self.customers) + 1)[1:]
        return pd.Series(sums, self.customers)

    def counts(self, text: bool = False) -> Counts:
        """The sums by key. Keys under which nothing was bought are left out."""
        rows, totals = self.rows, self.table["_total"].to_numpy()
        columns, keys = encode(self.table["_key"], text)
        kept = (rows >= 0) & (columns >= 0) & (totals != 0)
        if not kept.all():
            rows, columns, totals = rows[kept], columns[kept], totals[kept]
        matrix = _added_up(rows, columns, totals, (len(self.customers), len(keys)))
        used = np.flatnonzero(np.bincount(matrix.indices, minlength=len(keys)))
        matrix = matrix if len(used) == len(keys) else matrix[:, used]
        return Counts(self.customers, keys[used], matrix)

    def thinned(self) -> _Cells:
        """Without the cells that repeat the one before, if most do, as the lines of baskets may."""
        table = self.table[["_key", "_total"]]
        columns = [self.rows, *(table[name].to_numpy() for name in table)]
        differs = np.ones(len(table), bool)
        differs[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
        if 2 * np.count_nonzero(differs) > len(differs):
            return self
        heads = np.flatnonzero(differs)
        return _Cells(table.take(heads), self.rows[heads], self.customers)


def _added_up(
    rows: np.ndarray, columns: np.ndarray, totals: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """The matrix of the totals, with repeated cells added and each row in order."""
    if totals.dtype != bool:
        return sparse.coo_array((totals.astype(float), (rows, columns)), shape).tocsr()
    # Single lines need only be counted, and NumPy sorts numbers far sooner than SciPy sorts cells.
    height, width = shape
    kind = sparse.get_index_dtype(maxval=(height + 1) * width)
    cells = rows.astype(kind) * width + columns
    cells.sort()
    starts = np.searchsorted(cells, np.arange(height + 1, dtype=kind) * width).astype("int32")
    cells %= max(width, 1)
    matrix = sparse.csr_array((np.ones(len(cells)), cells.astype("int32"), starts), shape)
    matrix.sum_duplicates()
    return matrix


def _rows(matrix: sparse.csr_array, places: np.ndarray) -> sparse.csr_array:
    """Those rows. An empty one is put last, for -1 to pick."""
    height, width = matrix.shape
    starts = np.append(matrix.indptr, matrix.indptr[-1])
    return sparse.csr_array((matrix.data, matrix.indices, starts), (height + 1, width))[places]


def _mover(places: np.ndarray, width: int) -> sparse.csr_array:
    """A row for each of `places`, with a 1 in that column; an empty row for -1."""
    found = np.flatnonzero(places >= 0)
    return sparse.csr_array(
        (np.ones(len(found)), (found, places[found])), shape=(len(places), width)
    )
