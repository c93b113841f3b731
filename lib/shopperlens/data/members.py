"""Read a members' list into demographics: a row a customer, a categorical column an attribute."""

import re
from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data import customers
from shopperlens.data.reading import columns
from shopperlens.data.reading.account import Tally
from shopperlens.data.reading.attributes import (
    AGE,
    ATTRIBUTE,
    NotAnAttribute,
    age,
    classify,
    each,
    is_birth,
    tidy_labels,
)
from shopperlens.data.reading.formats.files import Table, open_tables
from shopperlens.data.reading.names import USUAL_NAMES, header_score, plain
from shopperlens.data.reading.values.cells import DAMAGED, Column

MAX_BIRTHDAYS = 5  # within one export of receipts


def read_demographics(
    path: str | Path, customer: str | None = None, **options: Any
) -> pd.DataFrame:
    """The attributes of each customer, from any kind of file that `read_receipts` takes.

    The options are those of `load_demographics`, which also says what it banded and skipped.
    """
    return load_demographics(path, customer, **options)[0]


def load_demographics(
    path: str | Path,
    customer: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    exclude: customers.Exclude = None,
    year: int | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """The demographics, and notes that hold no customer's ID.

    Birth dates become the age reached in `year`, which is this year unless given.
    """
    notes: list[str] = []
    tables = open_tables(path, lambda row: _score(row, customer), encoding, sheet)
    name = tables[0].name
    cells = pd.concat([_cells(table, tables[0], customer, notes) for table in tables]).fillna("")
    listed = customers.opt_outs(exclude, customer)
    cells = cells.drop(customers.opted_out(cells.index.unique(), listed))
    if cells.empty and cells.columns.size:
        raise InputError(f"{name} has no customers below its header. Check the export.")
    attributes, of_sales = {}, _of_sales(cells)
    aged = any(re.fullmatch(AGE, plain(title)) for title in cells)
    for title, texts in cells.items():
        try:
            if title in of_sales:
                raise NotAnAttribute("it describes a purchase")
            if is_birth(title, texts):
                if aged:
                    raise NotAnAttribute("the age is given already")
                aged, year = True, year or date.today().year
                notes.append(f"'Age' is the age reached in {year}, from {title!r}.")
                title, texts = "Age", each(texts, partial(age, year=year))
            labels = _one_each(name, title, tidy_labels(title, texts), bool(of_sales))
            attributes[title] = classify(title, labels, notes)
        except NotAnAttribute as why:
            notes.append(f"{title!r} is not used: {why}.")
    if not attributes:
        raise InputError(
            f"{name} has no attribute, such as gender or age. {' '.join(notes)}".strip()
        )
    return pd.DataFrame(attributes, cells.index.unique()).sort_index(), notes


def _score(row: Sequence[str], customer: str | None) -> int:
    attributes = sum(bool(re.fullmatch(ATTRIBUTE, plain(cell))) for cell in row)
    usual = min(2, header_score(row, [], f"id|{ATTRIBUTE}"))
    named = 10 * bool(customer and plain(customer) in map(plain, row))
    return named + usual + attributes * bool(usual)


def _key(table: Table) -> int:
    """The column of customers. One of few values, such as a kind of `Membership`, cannot be it."""
    best, surer, card, *rest = USUAL_NAMES["customer"]
    samples = [table.sample(place) for place in range(len(table.header))]
    few = [place for place, cells in enumerate(samples) if len({*cells}) <= len(cells) / 2]
    for taken in (few, []):
        key = columns.recognise(table, "customer", (best, surer, f"{card}|id", *rest), taken)
        if key is not None:
            return key
    raise columns.refuse(table, "no column looks like the customer", "customer")


def _cells(table: Table, first: Table, customer: str | None, notes: list[str]) -> pd.DataFrame:
    """The table as tidy text, indexed by customer, without the rows that are nobody's."""
    key = columns.locate(table, customer, "customer") if customer else _key(table)
    titles = {plain(title): title for title in first.header} if table is not first else {}
    places = [i for i, title in enumerate(table.header) if title and i != key]
    names = [titles.get(plain(table.header[i]), table.header[i]) for i in places]
    if twice := [title for title in names if names.count(title) > 1]:
        raise InputError(f"{table.name} has two columns called {twice[0]!r}. Rename one.")
    frames = [pd.DataFrame(columns=names, index=pd.Index([], dtype="str"), dtype="str")]
    tallies = {"with no customer": Tally(), "with cells that do not fit the header": Tally()}
    for cells, rows, broken in table.batches([key, *places]):
        ids = Column.of(cells[0], ids=True)
        if (damaged := rows[ids.equals(DAMAGED)]).size:
            raise InputError(
                f"{table.name}, row {damaged[0]}: the ID looks like 9.00719E+15, so it has lost "
                f"digits. {customers.REMEDY}"
            )
        frame = pd.DataFrame(
            {n: Column.of(c).series() for n, c in zip(names, cells[1:], strict=True)},
            range(len(rows)),
        )
        frame.index, filled = pd.Index(ids.series()), frame.ne("").any(axis=1).to_numpy()
        nobody = ids.matches(f"|{customers.NOBODY}|{customers.TOTAL}") | (
            ids.matches("[#`].*|.* .* .*") & ~filled
        )
        header = ids.matches(re.sub(r"[\W_]+", ".?", table.header[key]))
        frames.append(frame[~nobody & ~header])
        for tally, found in zip(tallies.values(), (rows[nobody & filled], broken), strict=True):
            tally.add(found)
    notes += [
        f"Rows of {table.name} left out {why}: {t.lines:,} ({t.where})."
        for why, t in tallies.items()
        if t.lines
    ]
    return pd.concat(frames).rename_axis("customer")


def _of_sales(cells: pd.DataFrame) -> list[str]:
    """If the table is the receipts, with the attributes on every line: its columns of the sale."""
    roles = {
        title: role
        for title in cells
        for role in ("item", "category", "description", "quantity", "amount", "price", "order")
        if re.fullmatch("|".join(USUAL_NAMES[role]), plain(title))
    }
    repeats = len(cells) > 1.5 * cells.index.nunique()
    return [*roles] if repeats or {"item", "quantity", "price"} & {*roles.values()} else []


def _one_each(file: str, title: str, labels: pd.Series, on_receipts: bool) -> pd.Series:
    """One label a customer. A repeated row may fill a gap, but not disagree."""
    if labels.index.is_unique:
        return labels
    known = labels.dropna()
    known = known[~known.rename("label").reset_index().duplicated().to_numpy()]
    if on_receipts and re.fullmatch(AGE, plain(title)) and known.str.isdecimal().all():
        ages = known.astype(float).groupby(level=0)
        if (ages.max() - ages.min() <= MAX_BIRTHDAYS).all():
            known = ages.max().map("{:.0f}".format).astype("str")
    if (twice := known.index[known.index.duplicated()]).size:
        if on_receipts and not re.fullmatch(ATTRIBUTE, plain(title)):
            raise NotAnAttribute("it changes from one of a customer's lines to another")
        raise InputError(
            f"{file}: customer {twice[0]!r} has rows that disagree on {title!r}: "
            f"{' and '.join(map(repr, known[twice[0]][:2]))}. Give each customer one value."
        )
    return known.reindex(labels.index.unique())
