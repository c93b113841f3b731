"""What exports say once an order, and not once a line."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shopperlens.data.reading.values.cells import Column
from shopperlens.data.reading.values.dates import SECONDS_A_DAY

_LONGEST = 5000  # lines in an order; a longer run of one number is no order
EXCEPTIONS = 1 / 20  # the share of lines or orders that may break a rule which still holds
_BASKET_ITEM = r"^(?P<quantity>-?[\d.]+) ?\x{d7} (?P<item>.*)$"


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


def split_baskets(lines: pa.Table) -> tuple[pa.Table, np.ndarray]:
    """A line for each item of a `basket` such as `2 x Jam, 1 x Tea`, and its share of the cost."""
    baskets = Column.of(lines["basket"])
    marked = pc.replace_substring_regex(baskets.values, r", (-?[\d.]+ ?\x{d7} )", "\n\\1")
    entries = pc.split_pattern(marked.take(baskets.codes), "\n")
    basket, texts = pc.list_parent_indices(entries).to_numpy(), pc.list_flatten(entries)
    parts = pc.extract_regex(texts, _BASKET_ITEM)
    item = pc.coalesce(pc.struct_field(parts, "item"), texts)
    quantity = pc.struct_field(parts, "quantity").cast(pa.float64()).fill_null(1)
    units = np.abs(quantity.to_numpy()).clip(1e-9)

    split = lines.take(basket)
    for role, cells in (("item", item), ("quantity", quantity)):
        if role in split.column_names:
            split = split.drop_columns(role).append_column(role, cells)
    return split, units / np.bincount(basket, units)[basket]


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
        if time is None:
            return np.arange(len(named))
        return latest(
            named | ~bought if _named_once(customer, named, time) else named | dated | ~bought
        )

    numbered = ~order.equals("")
    own_number = np.where(numbered, order.codes, len(order.values) + np.arange(len(named)))
    orders = own_number[latest(numbered | named | dated | ~bought)]
    one_time = time is None or _agree(time, dated, orders)
    if one_time and _agree(customer.codes, named, orders):
        return orders

    # Tills reuse their numbers, so only neighbours on one day belong together.
    opens = changes(orders)
    if time is not None:
        opens |= changes(time[latest(dated)] // SECONDS_A_DAY) & dated
    last_named = latest(named)
    new_customer = changes(customer.codes[last_named])
    same_order = ~changes(latest(opens)[last_named])
    intruders = new_customer & same_order
    if intruders.sum() > EXCEPTIONS * named.sum():  # what customers share does not number orders
        return find_orders(None, customer, time, bought)
    return latest(opens | intruders)


def _agree(values: np.ndarray, filled: np.ndarray, orders: np.ndarray) -> bool:
    """Whether each order's filled lines all have one value."""
    return bool((values[donors(orders, filled)] == values)[filled].all())


def _named_once(customer: Column, named: np.ndarray, time: np.ndarray) -> bool:
    """Whether blank customers follow their order's first line too regularly to be guests."""
    new = changes(time) & ~np.isnan(time)
    repeats = named & ~new & ~changes(customer.codes)
    if (new & ~named).any() or repeats.sum() > EXCEPTIONS * named.sum():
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


def is_stated_once(figures: np.ndarray, orders: np.ndarray) -> bool:
    """Whether orders of several lines, of which there are some, each state a figure on one."""
    several = np.bincount(orders) > 1
    stated = np.bincount(orders, ~np.isnan(figures))[several]
    return bool(several.any() and (stated == 1).mean() > 1 - EXCEPTIONS)


def is_total(amount: np.ndarray, orders: np.ndarray, item: np.ndarray, least: int) -> bool:
    """Whether, in at least `least` orders of several items, the lines nearly always agree on it."""
    lines = pd.DataFrame({"amount": amount, "item": item}).groupby(orders)
    kinds = lines.nunique()
    several = (kinds["item"] > 1) & (kinds["amount"] > 0)
    if several.sum() < least or lines["amount"].first()[several].nunique() < least:
        return False
    return (kinds["amount"][several] == 1).mean() > 1 - EXCEPTIONS


def is_unit_price(price: np.ndarray, quantity: np.ndarray, item: np.ndarray) -> bool:
    """Whether an item's price stays put, rather than grows, when more of it is bought."""
    lines = pd.DataFrame({"item": item, "price": price, "quantity": quantity}).query("quantity > 0")
    each = lines.assign(price=(lines["price"] / lines["quantity"]).round(2))
    as_is, divided = (len(frame.drop_duplicates(["item", "price"])) for frame in (lines, each))
    return as_is <= divided * (1 + EXCEPTIONS)
