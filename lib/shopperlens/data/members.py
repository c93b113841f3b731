"""Read a members' list into demographics: a row a customer, a column an attribute."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.reading import columns
from shopperlens.data.reading.account import Tally
from shopperlens.data.reading.formats.files import Source, open_tables
from shopperlens.data.reading.formats.table import Table
from shopperlens.data.reading.people import choosing, nobody, opt_outs
from shopperlens.data.reading.people.attributes import NotAnAttribute, births, classify, tidy_labels
from shopperlens.data.reading.people.listed import Customers
from shopperlens.data.reading.record import Exclude
from shopperlens.data.reading.values.cells import DAMAGED, Column
from shopperlens.data.tables.classes import refuse_ids, with_ages
from shopperlens.data.tables.titles import kind_of, plain

MAX_BIRTHDAYS = 5  # that a customer may have within one export of receipts
_ADD = "--attribute NAME (attributes= in Python)"


@dataclass
class Members:
    """Demographics, and what reading them found. The notes hold no customer's ID."""

    key: str  # the title of the column of customers
    demographics: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes_on_columns: list[str] = field(default_factory=list)
    notes_on_rows: list[str] = field(default_factory=list)

    def note_unused(self, titles: list[str]) -> None:
        if titles:
            listed = ", ".join(map(repr, titles))
            self.notes_on_columns.append(f"Not used: {listed}. To add one, give {_ADD}.")


def read_demographics(path: Source, customer: str | None = None, **options: Any) -> pd.DataFrame:
    """The attributes of each customer, from any file or frame that `read_receipts` takes.

    Only usual demographics are taken, unless `attributes` names the columns. The options are those
    of `read_members`. `load_demographics` also says what was skipped.
    """
    return read_members(path, customer, **options).demographics


def load_demographics(path: Source, *given: Any, **options: Any) -> tuple[pd.DataFrame, list[str]]:
    """The demographics, and notes on how they were read."""
    members = read_members(path, *given, **options)
    return members.demographics, members.notes_on_rows + members.notes_on_columns


def read_members(
    path: Source,
    customer: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    exclude: Exclude = None,
    year: int | None = None,
    attributes: str | Sequence[str] | None = None,
    exclude_col: str | None = None,
    all_required: bool = True,
) -> Members:
    """Read the `attributes` named, among which `*` stands for the usual ones.

    Ages come in bands, and other numbers as numbers. Dates of birth come as dates under `Age`, for
    a model to take at the receipts' last day; with `year`, as bands of the age reached in it.
    """
    wanted = [attributes] if isinstance(attributes, str) else [*(attributes or [choosing.USUAL])]
    named = [customer, *wanted]
    tables = open_tables(path, lambda row: choosing.score(row, named), encoding, sheet)
    first = tables[0]
    key = columns.locate(first, customer, "customer") if customer else choosing.key_column(first)
    titles = choosing.attribute_columns(first, key, wanted, all_required)
    members = Members(first.header[key])

    cells = pd.concat([_cells(table, titles, members) for table in tables]).fillna("")
    everyone = Customers(cells.index.unique(), members.key)
    if everyone.ids.empty:
        raise InputError(f"{first.name} has no customers below its header. Check the export.")
    cells = cells.drop(opt_outs.opted_out(exclude, exclude_col, everyone)[0])

    asked_for = {*map(plain, wanted)} if all_required else set()
    frame = _attributes(first, titles, cells, everyone.ids, asked_for, members)
    members.note_unused([t for t in first.header if t and t not in (members.key, *titles.values())])
    if frame.columns.empty and all_required:
        notes = " ".join(members.notes_on_columns)
        raise InputError(f"{first.name} has no attribute, such as gender or age. {notes}".strip())
    frame.attrs["attributes"] = list(frame)  # so that a report takes them all
    members.demographics = with_ages(frame, pd.Timestamp(year, 12, 31)) if year else frame
    return members


def _attributes(
    table: Table,
    titles: dict[str, str],
    cells: pd.DataFrame,
    ids: pd.Index,
    asked_for: set[str],
    members: Members,
) -> pd.DataFrame:
    """The columns that can be attributes. One that cannot is noted; or refused, if `asked_for`."""
    found = {}
    for name, title in titles.items():
        try:
            found[name] = _attribute(table, title, cells[name], ids, members)
        except NotAnAttribute as why:
            if plain(title) in asked_for:
                raise InputError(f"{table.name}: {title!r} is no attribute: {why}.") from None
            members.notes_on_columns.append(f"{title!r} is not used: {why}.")
    return pd.DataFrame(found, cells.index.unique()).sort_index()


def _attribute(table: Table, title: str, texts: pd.Series, ids: pd.Index, members: Members) -> Any:
    """One value for each customer."""
    if choosing.is_births(table, title):
        born = _one_each(table.name, title, births(texts))
        if born.isna().all():
            raise NotAnAttribute("it gives no year of birth")
        members.notes_on_columns.append(f"{choosing.AGE!r} comes from {title!r}.")
        return born.array
    labels = _one_each(table.name, title, tidy_labels(title, texts))
    values = classify(title, labels)
    if isinstance(values, pd.Categorical):
        # Usual numbers, such as counts and codes, may well be among IDs that start at 1.
        classes = [c for c in values.categories if not (kind_of(title) and c.isdecimal())]
        refuse_ids(title, classes, ids)
        if kind_of(title) == "age" and not {*values.categories} & {*labels.dropna().unique()}:
            members.notes_on_columns.append(
                f"{title!r} is put in bands: {'; '.join(values.categories)}."
            )
    if lost := labels.count() - pd.notna(values).sum():
        members.notes_on_columns.append(
            f"Impossible values of {title!r}, taken as unknown: {lost:,}."
        )
    return values


def _cells(table: Table, titles: dict[str, str], members: Members) -> pd.DataFrame:
    """The attributes as tidy text, indexed by customer, without the rows that are nobody's."""
    key = columns.locate(table, members.key, "customer")
    found = {name: columns.find(table, title) for name, title in titles.items()}
    places = {name: place for name, place in found.items() if place is not None}
    frames = [pd.DataFrame(columns=[*titles], index=pd.Index([], dtype="str"), dtype="str")]
    unnamed, broken = Tally(), Tally()
    for block in table.blocks([key, *places.values()]):
        ids = Column.of(block.columns[0], ids=True)
        if (damaged := block.rows[ids.equals(DAMAGED)]).size:
            raise InputError(
                f"{table.name}, row {damaged[0]}: the ID looks like 9.00719E+15, so it has lost "
                f"digits. {nobody.LOST_DIGITS_REMEDY}"
            )
        texts = [Column.of(cells).series() for cells in block.columns[1:]]
        frame = pd.DataFrame(dict(zip(places, texts, strict=True)), range(len(block.rows)))
        filled = frame.ne("").any(axis=1).to_numpy(bool)
        remark = ids.matches("[#`].*|.* .* .*") & ~filled  # such as `300 rows exported`
        no_customer = ids.matches(f"|{nobody.GUEST}|{nobody.TOTAL}")
        header = ids.matches(re.sub(r"[\W_]+", ".?", members.key))
        frames.append(frame.set_axis(pd.Index(ids.series()))[~(remark | no_customer | header)])
        unnamed.add(block.rows[no_customer & filled])
        broken.add(block.broken)
    for why, tally in (("no customer", unnamed), ("cells that do not fit the header", broken)):
        if tally.lines:
            members.notes_on_rows.append(
                f"Rows of {table.name} left out with {why}: {tally.lines:,} ({tally.where})."
            )
    return pd.concat(frames).rename_axis("customer")


def _one_each(file: str, title: str, labels: pd.Series) -> pd.Series:
    """One label a customer. A repeated row may fill a gap, but not disagree."""
    if labels.index.is_unique:
        return labels
    known = labels.dropna()
    known = known[~known.rename("label").reset_index().duplicated().to_numpy()]
    if kind_of(title) == "age" and known.str.isdecimal().all():
        ages = known.astype(float).groupby(level=0)
        if (ages.max() - ages.min() <= MAX_BIRTHDAYS).all():
            known = ages.max().map("{:.0f}".format).astype("str")
    if (twice := known.index[known.index.duplicated()]).size:
        first, second = known[twice[0]].astype("str")[:2]
        raise InputError(
            f"{file}: customer {twice[0]!r} has rows that disagree on {title!r}: "
            f"{first!r} and {second!r}. Give each customer one value."
        )
    return known.reindex(labels.index.unique())
