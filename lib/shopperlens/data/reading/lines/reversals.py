"""Purchases that were undone on the same day, as a slip at the till is."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from shopperlens.data.reading.lines.ledger import DAYS, Clean, Store
from shopperlens.data.tables.counts import places_in
from shopperlens.data.tables.spellings import folded


def find_reversals(store: Store) -> dict[int, np.ndarray]:
    """By batch, the lines of purchases and of the returns that undo them.

    A pair has the same customer, item, day, quantity and amount, and may lie in different files.
    """
    returns = _describe((batch, batch.returned) for batch in store)
    customers = pd.Index(returns["customer"].unique())
    customer = places_in(customers, pd.Index(returns["customer"])).astype("int64")
    visits = customer * DAYS + returns["day"].to_numpy()
    purchases = _describe((batch, _on_visits(batch, customers, visits)) for batch in store)

    alike = list(returns.columns.difference(["batch", "line", "time"]))
    for lines in (returns, purchases):  # the latest of like purchases is the first to be undone
        latest_first = lines.sort_values("time", ascending=False, kind="stable")
        lines["turn"] = latest_first.groupby(alike, dropna=False).cumcount()
    pairs = returns.merge(purchases, on=[*alike, "turn"], suffixes=(" returned", " bought"))
    batches = np.append(pairs["batch returned"], pairs["batch bought"])
    lines = np.append(pairs["line returned"], pairs["line bought"])
    return {int(batch): lines[batches == batch] for batch in np.unique(batches)}


def _on_visits(batch: Clean, customers: pd.Index, visits: np.ndarray) -> np.ndarray:
    """Mark the purchases of those customers' days, each numbered as customer * DAYS + day."""
    column = batch.texts["customer"]
    customer = places_in(customers, pd.Index(column.values.to_pandas()))[column.codes]
    marked = (customer >= 0) & ~batch.returned
    own = customer[marked].astype("int64") * DAYS + batch.days[marked]
    marked[marked] = pd.Index(own).isin(visits)  # by hashing, where numpy would sort
    return marked


def _describe(marked: Iterable[tuple[Clean, np.ndarray]]) -> pd.DataFrame:
    """A row for each marked line: where it is, and what a reversal must match."""
    frames = []
    for place, (whole, lines) in enumerate(marked):
        batch = whole.only(lines)
        frame = pd.DataFrame({"batch": place, "line": np.flatnonzero(lines), "day": batch.days})
        frame["time"] = batch.numbers.get("time", 0)
        frame["customer"] = batch.texts["customer"].series()
        if item := batch.texts.get("item"):
            frame["item"] = item.series()
        for role in {"quantity", "amount"} & {*batch.numbers}:
            frame[role] = np.abs(batch.numbers[role]).round(3)
        frames.append(frame)
    found = pd.concat(frames, ignore_index=True)
    if "item" in found:
        codes, items = pd.factorize(found["item"])
        found["item"] = folded(items)[codes]
    return found
