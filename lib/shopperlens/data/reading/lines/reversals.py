"""Purchases that were undone on the same day, as a slip at the till is."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shopperlens.data.reading.lines.ledger import DAYS
from shopperlens.data.reading.lines.store import Clean, Store
from shopperlens.data.tables.spellings import folded

_ALIKE = ["visit", "item", "quantity", "amount"]


def find_reversals(store: Store) -> dict[int, np.ndarray]:
    """By batch, the lines of purchases and of the returns that undo them.

    A pair has the same customer, item, day, quantity and amount, and may lie in different files.
    Of like purchases, the latest is the first to be undone.
    """
    lines = _near_returns(store).sort_values("time", ascending=False, kind="stable")
    if "item" in lines:
        codes, items = pd.factorize(lines["item"])
        lines["item"] = pd.factorize(folded(items))[0][codes]
    alike = lines.groupby([*lines.columns.intersection(_ALIKE)], dropna=False, sort=False).ngroup()
    returns = np.bincount(alike, lines["returned"])
    pairs = np.minimum(returns, np.bincount(alike) - returns)
    turn = alike.groupby(2 * alike + lines["returned"], sort=False).cumcount()
    undone = lines[turn < pairs[alike]]
    return {batch: places.to_numpy() for batch, places in undone.groupby("batch")["line"]}


def _near_returns(store: Store) -> pd.DataFrame:
    """A row for each line of a customer's day that has a return."""
    names: list[pa.Array] = []
    days = []
    for batch in store:
        returns = batch.only(batch.returned)
        names.append(returns.texts["customer"].values.take(returns.texts["customer"].codes))
        days.append(returns.days)
    coded = pa.concat_arrays(names).dictionary_encode()
    visits = pa.array(coded.indices.to_numpy().astype("int64") * DAYS + np.concatenate(days))

    tables = []
    for place, batch in enumerate(store):
        column = batch.texts["customer"]
        customer = pc.index_in(column.values, coded.dictionary).fill_null(-1).cast(pa.int64())
        visit = customer.to_numpy()[column.codes] * DAYS + batch.days
        near = pc.is_in(pa.array(visit), visits).to_numpy(zero_copy_only=False)
        where = {"batch": np.full(near.sum(), place), "line": np.flatnonzero(near)}
        tables.append(pa.table(where | {"visit": visit[near]} | _describe(batch.only(near))))
    return pa.concat_tables(tables).to_pandas()


def _describe(batch: Clean) -> dict[str, np.ndarray | pa.Array]:
    found = {"returned": batch.returned, "time": batch.numbers.get("time", batch.days)}
    if item := batch.texts.get("item"):
        found["item"] = item.values.take(item.codes)
    for role in ("quantity", "amount"):
        if role in batch.numbers:
            found[role] = np.abs(batch.numbers[role]).round(3)
    return found
