"""What exports say once an order, and not once a line."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa

from shopperlens.data.reading.values.cells import Column

_LONGEST = 5000  # lines in an order


def whole_orders(batches: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """The same lines, in batches that do not cut an order in two."""
    held = None
    for batch in filter(len, batches):
        if held is not None:
            key = "order" if "order" in batch.column_names else "customer"
            same = (held[key][-1].as_py(), "", None) if key == "order" else ("", None)
            ahead = (cell.as_py() for cell in batch[key][:_LONGEST])
            if rest := len([*takewhile(same.__contains__, ahead)]):
                moved = batch.slice(0, rest).to_pydict()  # rebuilt, to shed its dictionaries
                held = pa.concat_tables([held, pa.table(moved, batch.schema)])
                batch = batch.slice(rest)
            if not len(batch):
                continue
            yield held
        held = batch
    if held is not None:
        yield held


def latest(marked: np.ndarray) -> np.ndarray:
    """For each line, the nearest marked line at or above it."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))


def changes(values: np.ndarray) -> np.ndarray:
    """Mark the lines that differ from the one above."""
    return np.append(True, values[1:] != values[:-1])


def find_orders(
    order: Column | None, customer: Column, time: np.ndarray | None, bought: np.ndarray
) -> np.ndarray:
    """A number for each line that the lines of one order share.

    A `bought` line with no order number, customer or date continues the line above.
    """
    named = ~customer.equals("")
    dated = np.zeros_like(named) if time is None else ~np.isnan(time)
    if order is None:
        opens = named | dated | ~bought if time is not None else np.ones_like(named)
        if time is not None and _named_once(customer, named, time):
            opens &= named | ~bought
        return latest(opens)
    numbered = ~order.equals("")
    above = latest(numbered | named | dated | ~bought)
    orders = np.where(numbered, order.codes, len(order.values) + np.arange(len(named)))[above]
    agree = (customer.codes[donors(orders, named)] == customer.codes)[named].all()
    if agree and (time is None or (time[donors(orders, dated)] == time)[dated].all()):
        return orders
    opens = changes(orders)  # tills reuse their numbers: only neighbours belong together
    if time is not None:
        opens |= changes(time[latest(dated)] // 86_400) & dated
    above = latest(named)
    others = changes(customer.codes[above]) & ~changes(latest(opens)[above])
    if others.sum() > named.sum() / 20:  # a column that customers share does not number orders
        return find_orders(None, customer, time, bought)
    return latest(opens | others)


def _named_once(customer: Column, named: np.ndarray, time: np.ndarray) -> bool:
    """Whether blank customers follow their order's first line too regularly to be guests."""
    new = changes(time) & ~np.isnan(time)
    repeats = named & ~new & ~changes(customer.codes)
    if (new & ~named).any() or repeats.sum() > named.sum() / 20:
        return False
    by_chance = (~named).mean() * new.sum()  # guests who would have opened a new time
    return by_chance >= 4 or (min((~named).sum(), named.sum()) >= 2 and new[named].all())


def might_be_named_once(customer: Column) -> bool:
    """With no dates or order numbers to go by: many blanks, and no customer twice in a row."""
    blank = customer.equals("")
    many = blank.sum() >= max(2, len(blank) / 3) and not blank[0]
    return bool(many and (changes(customer.codes) | blank).all())


def donors(orders: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """For each line, a filled line of its order; or itself, if there is none."""
    giver = np.full(orders.max() + 1, -1)
    giver[orders[filled]] = np.flatnonzero(filled)
    return np.where(giver[orders] < 0, np.arange(len(orders)), giver[orders])


def carry(column: Column, orders: np.ndarray) -> Column:
    """Fill blank cells from their order's other lines."""
    blank = column.equals("")
    return column.take(np.where(blank, donors(orders, ~blank), np.arange(len(blank))))


def is_total(amount: np.ndarray, orders: np.ndarray, item: np.ndarray, least: int) -> bool:
    """Whether, in at least `least` orders of several items, the lines nearly always agree on it."""
    lines = pd.DataFrame({"amount": amount, "item": item}).groupby(orders)
    kinds = lines.nunique()
    several = (kinds["item"] > 1) & (kinds["amount"] > 0)
    if several.sum() < least or lines["amount"].first()[several].nunique() < least:
        return False
    return (kinds["amount"][several] == 1).mean() > 0.95


def is_unit_price(price: np.ndarray, quantity: np.ndarray, item: np.ndarray) -> bool:
    """Whether an item's price stays put, rather than grows, when more of it is bought."""
    lines = pd.DataFrame({"item": item, "price": price, "quantity": quantity}).query("quantity > 0")
    each = lines.assign(price=(lines["price"] / lines["quantity"]).round(2))
    as_is, divided = (len(frame.drop_duplicates(["item", "price"])) for frame in (lines, each))
    return as_is <= divided * 1.05
