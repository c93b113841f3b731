"""Customers who opted out. If it is uncertain whom a list means, the run stops."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.reading.formats.files import every_row, find_files, is_path
from shopperlens.data.reading.formats.table import Rows
from shopperlens.data.reading.names import DATE_LIKE, USUAL_NAMES, fits, roles_named
from shopperlens.data.reading.nobody import LOST_DIGITS_REMEDY
from shopperlens.data.reading.record import Exclude, Options
from shopperlens.data.reading.values.cells import DAMAGED, as_typed, tidy_id
from shopperlens.data.tables.counts import within
from shopperlens.data.tables.ids import loose
from shopperlens.data.tables.titles import plain

LENGTH_GAP = 3  # digits by which IDs of one kind may differ; phone numbers differ more from cards
_BARE = (
    "id",
    "no",
    "nr",
    "number",
    "index",
    "row",
    "line",
)  # titles that may as well number the rows
_NOT_A_FILE = "a list of IDs given in Python"
_ADDRESS = r"[^\s<(:]+@[^\s>)]+"
_FLAG = "--exclude-col (exclude_col= in Python)"


@dataclass(frozen=True)
class Customers:
    """The IDs in some data, the title of their column, and those of its other columns."""

    ids: pd.Index
    title: str
    other_titles: Sequence[str] = ()

    def matching(self, listed: Sequence[str]) -> pd.Index:
        """Those listed. An entry that is not there as typed matches in any case or padding."""
        entries = pd.Index(listed, dtype="str")
        absent = entries[~within(entries, self.ids)]
        return self.ids[within(self.ids, entries) | within(loose(self.ids), loose(absent))]


@dataclass(frozen=True)
class Entries:
    """One column of an opt-out list."""

    title: str
    cells: dict[int, str]  # by row

    @property
    def ids(self) -> list[str]:
        """Each cell's ID, or the address inside one such as `Ann <ann@shop.com>`."""
        found = [re.findall(_ADDRESS, cell) or [cell] for cell in self.cells.values()]
        return [tidy_id(name) for names in found for name in names]

    @property
    def counts_rows(self) -> bool:
        numbers = list(self.cells.values())
        return any(numbers == [str(k + start) for k in range(len(numbers))] for start in (0, 1))


def remembered(exclude: Exclude) -> str | None:
    """What a record keeps of a list: its path, and never its IDs."""
    if exclude is None or (isinstance(exclude, str) and not exclude):
        return None
    return str(Path(str(exclude)).expanduser().absolute()) if is_path(exclude) else _NOT_A_FILE


def of_all_lists(
    given: Options, earlier: Options, customers: Customers
) -> tuple[list[str], list[str]]:
    """The customers on the given list, and on the earlier one as it stands today; and notes."""
    lists = [given] if remembered(given.exclude) else []
    if earlier.exclude == remembered(given.exclude):  # the same list again
        lists = [
            replace(options, exclude_col=given.exclude_col or earlier.exclude_col)
            for options in lists
        ]
    elif earlier.exclude:
        if _is_there(str(earlier.exclude)):
            lists.append(earlier)
        elif not lists:
            raise InputError(
                f"The report left out the customers listed in {earlier.exclude}, which is no "
                "longer there. Give today's list with --exclude."
            )
    found, notes = [], []
    for options in lists:
        some, listed = opted_out(options.exclude, options.exclude_col, customers)
        nobody = " Nobody on the list is in these receipts." if listed and not some else ""
        notes.append(f"Opt-outs listed: {listed:,}. Found and left out: {len(some):,}.{nobody}")
        found += some
    return found, notes


def _is_there(path: str) -> bool:
    try:
        return bool(find_files(path))
    except InputError:
        return False


def opted_out(exclude: Exclude, column: str | None, customers: Customers) -> tuple[list[str], int]:
    """The customers whom `exclude` lists, and the number of its entries."""
    if not remembered(exclude):
        return [], 0
    if is_path(exclude) or hasattr(exclude, "columns"):
        lists = {name: _entries(name, rows, column, customers) for name, rows in every_row(exclude)}
    else:
        names = exclude if isinstance(exclude, Iterable) else [exclude]
        cells = {row: as_typed(name).strip() for row, name in enumerate(names, 1)}
        lists = {"The opt-out list": Entries("", {row: c for row, c in cells.items() if c})}
    for name, entries in lists.items():
        _refuse_other_kinds(name, entries, customers, trusted=bool(column))
    found = customers.matching([name for entries in lists.values() for name in entries.ids])
    return found.tolist(), len(
        {cell for entries in lists.values() for cell in entries.cells.values()}
    )


def _entries(name: str, rows: Rows, column: str | None, customers: Customers) -> Entries:
    """The column of a list that names customers."""
    header, body = _split(rows, column, customers)
    cells = [cell for row in body.values() for cell in row if cell]
    if len(body) == 1 and not header and cells[0] not in ("0", "1"):  # one row, and not numbered
        ids = [word for cell in cells for word in (cell.split() if _only_ids(cell) else [cell])]
        body = {place: [name] for place, name in enumerate(ids, 1)}
    elif not header and all("@" in cell for cell in cells):
        body = {place: [cell] for place, cell in enumerate(cells, 1)}
    width = max(map(len, [header, *body.values()]))
    titles = header + [""] * (width - len(header))
    columns = [
        Entries(title, {row: cells[k] for row, cells in body.items() if cells[k:] and cells[k]})
        for k, title in enumerate(titles)
    ]
    if not body:
        return Entries("", {})
    chosen = _named(name, columns, column) if column else _certain(columns, customers)
    if chosen is None:
        shown = [entries.title or f"column {k}" for k, entries in enumerate(columns, 1)]
        raise InputError(
            f"{name}: it is uncertain which of {shown} holds the customers who opted out, as "
            f"{customers.title!r} names them. Name the column with {_FLAG}, or give one "
            "ID on each line."
        )
    if blank := [row for row in body if row not in chosen.cells]:
        raise InputError(
            f"{name}, row {blank[0]}: there is no ID under {chosen.title!r}, so that customer "
            "could not be left out. Fill it in, or remove the row."
        )
    return chosen


def _split(
    rows: Rows, column: str | None, customers: Customers
) -> tuple[list[str], dict[int, list[str]]]:
    """The header, if there is one, and the filled rows below it by number."""
    filled = {number: row for number, row in enumerate(rows, 1) if any(row)}
    given = {plain(title) for title in (column, customers.title) if title}
    named_in_words = "name" in _kinds(customers.ids)
    header: list[str] = []
    for number, row in list(filled.items()):
        has_titles = given & {*map(plain, row)} or roles_named(row)
        is_data = any("@" in cell or cell.isdecimal() for cell in row) or roles_named(header)
        is_words = not named_in_words and not any(_has_id(cell.partition(" ")[0]) for cell in row)
        if is_data or not (has_titles or is_words) or len(customers.matching(row[:1])):
            break
        header = filled.pop(number)  # the last such row: titles come before it
    if not filled and not (given & {*map(plain, header)} or roles_named(header)):
        return [], {number: row for number, row in enumerate(rows, 1) if any(row)}  # all names
    return header, {number: row for number, row in filled.items() if row != header}


def _named(name: str, columns: list[Entries], title: str) -> Entries:
    for entries in columns:
        if plain(entries.title) == plain(title):
            return entries
    titles = [entries.title for entries in columns]
    raise InputError(f"{name} has no column {title!r}, only {titles}. Name one with {_FLAG}.")


def _certain(columns: list[Entries], customers: Customers) -> Entries | None:
    """The one column that can be meant, if the titles and the values leave no doubt."""
    kinds, own = _kinds(customers.ids), plain(customers.title)
    filled = [entries for entries in columns if entries.cells]

    def could_be_ids(entries: Entries) -> bool:
        cells = [cell for cell in entries.cells.values() if not re.match(DATE_LIKE, cell)]
        return bool(cells) and ("name" in kinds or any(map(_has_id, cells)))

    def titled_otherwise(entries: Entries) -> bool:
        name = plain(entries.title)
        if name == own:
            return False
        if name in _BARE:  # beside other columns, it may number the list's own rows
            return len(filled) > 1
        elsewhere = name and name in map(plain, customers.other_titles)
        return bool(elsewhere or roles_named([entries.title]) - {"customer"} or "phone" in name)

    possible = [entries for entries in filled if could_be_ids(entries)] or filled
    if own not in _BARE and all(entries.title for entries in possible):
        for entries in filled:
            if plain(entries.title) == own:
                return entries
    if len(filled) > 1:
        possible = [entries for entries in possible if not entries.counts_rows]
    if len(possible) > 1:  # then the title must say so, and no other column may match anyone
        matching = [entries for entries in possible if len(customers.matching(entries.ids))]
        usual = [
            entries
            for entries in possible
            if fits(plain(entries.title), USUAL_NAMES["customer"])
            and _kinds(pd.Index(entries.ids, dtype="str")) & kinds
        ]
        possible = usual if all(entries in usual for entries in matching) else []
    if any(entries.title for entries in filled) and not all(entries.title for entries in possible):
        return None  # the rows do not fit the header
    return possible[0] if len(possible) == 1 and not titled_otherwise(possible[0]) else None


def _refuse_other_kinds(name: str, entries: Entries, customers: Customers, trusted: bool) -> None:
    """Refuse entries that could never match, and a list that matches nobody and looks foreign."""
    kinds, ids_have_gaps = _kinds(customers.ids), customers.ids.str.contains(r"[\s,]").any()
    for row, cell in entries.cells.items():
        if tidy_id(cell) == DAMAGED:
            raise InputError(f"{name}, row {row}: the ID has lost digits. {LOST_DIGITS_REMEDY}")
        crowded = "@" not in cell and re.search(r"[\s,]", cell) and not ids_have_gaps
        if crowded and _has_id(cell) and not len(customers.matching([tidy_id(cell)])):
            raise InputError(f"{name}, row {row}: it holds more than an ID. Give one on each line.")
        own = {_kind(entry) for entry in Entries("", {row: cell}).ids}
        if not own & kinds:
            raise InputError(
                f"{name}, row {row}: it names a customer by {' or '.join(sorted(own))}, and "
                f"{customers.title!r} by {' or '.join(sorted(kinds))}, so they could not be left "
                "out. List them as that column does."
            )
    trusted |= plain(entries.title) == plain(customers.title)
    if entries.cells and not trusted and not len(customers.matching(entries.ids)):
        ours, theirs = loose(customers.ids), loose(pd.Index(entries.ids, dtype="str"))
        lengths = ours.str.len()
        as_long = (
            theirs.str.len()
            .to_series()
            .between(lengths.min() - LENGTH_GAP, lengths.max() + LENGTH_GAP)
        )
        letters = ours.str.replace(r"\d.*", "", regex=True).unique()  # before the first digit
        prefix = letters[0] if len(letters) == 1 else ""
        if kinds <= {"number", "code"} and not (
            as_long.any() and theirs.str.startswith(prefix).any()
        ):
            raise InputError(
                f"{name}: nobody on the list is in the data, and its IDs look unlike those of "
                f"{customers.title!r}. If they are the same kind, put that title above them."
            )


def _has_id(text: str) -> bool:
    return bool(re.search(r"\d|@", text))


def _only_ids(cell: str) -> bool:
    return bool(cell) and all(map(_has_id, cell.split()))


def _kind(name: str) -> str:
    if "@" in name:
        return "e-mail"
    if re.fullmatch(r"[-\d.,_' #+]+", name):
        return "number"
    return "code" if _has_id(name) else "name"


def _kinds(names: pd.Index) -> set[str]:
    """The kinds of ID among them. Digits and letters are made alike first, to spare the work."""
    shapes = names.str.replace(r"\d+", "0", regex=True).str.replace(r"[A-Za-z]+", "a", regex=True)
    return {_kind(shape) for shape in shapes.unique()}
