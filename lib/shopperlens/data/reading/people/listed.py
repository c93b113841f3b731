"""Which cells of an opt-out list name its customers. If that is uncertain, the run stops."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.reading import platforms
from shopperlens.data.reading.formats.table import Rows
from shopperlens.data.reading.names import DATE_LIKE, roles_named
from shopperlens.data.reading.values.cells import tidy_id
from shopperlens.data.tables.codes import within
from shopperlens.data.tables.ids import loose
from shopperlens.data.tables.titles import plain

_BARE = ("id", "no", "nr", "number", "index", "row", "line")  # these may number the list's own rows
_A_CHOICE = "opt|unsub|consent|exclu|marketing"  # in the title of a column of yes and no
_ADDRESS = r"[^\s<(:,;]+@[^\s>),;]+"
_FLAG = "--exclude-col (exclude_col= in Python)"
Body = dict[int, list[str]]  # rows by number


@dataclass(frozen=True)
class Customers:
    """The IDs in some data, the title of their column, and those of its other columns."""

    ids: pd.Index
    title: str
    other_titles: Sequence[str] = ()

    def matching(self, listed: Sequence[str]) -> pd.Index:
        """Those listed. An entry that is not there as typed matches in any case or padding, and
        a person's name in any order of its words."""
        entries = pd.Index(listed, dtype="str")
        absent = entries[~within(entries, self.ids)]
        found = within(self.ids, entries) | within(self.loose_ids, loose(absent))
        if "name" in self.kinds:
            names = {words_of(name) for name in absent if not has_id(name)} - {frozenset()}
            found |= np.array([words in names for words in self.words], bool)
        return self.ids[found]

    def namesake(self, entry: str) -> bool:
        """Whether a name is part of a customer's, or theirs part of it, as `A. Lee` is."""
        own = words_of(entry)
        sharing = {words for word in own for words in self._by_word.get(word, [])}
        return any(_abbreviates(own, words) or _abbreviates(words, own) for words in sharing)

    @cached_property
    def words(self) -> list[frozenset[str]]:
        return [*map(words_of, self.ids.tolist())]

    @cached_property
    def _by_word(self) -> dict[str, list[frozenset[str]]]:
        names = defaultdict(list)
        for words in self.words:
            for word in words:
                names[word].append(words)
        return names

    @cached_property
    def loose_ids(self) -> pd.Index:
        return loose(self.ids)

    @cached_property
    def kinds(self) -> set[str]:
        """The kinds of ID. Digits and letters are made alike first, to spare the work."""
        shapes = self.ids.str.replace(r"\d+", "0", regex=True)
        return {*map(kind_of_id, shapes.str.replace("[A-Za-z]+", "a", regex=True).unique())}


@dataclass(frozen=True)
class Entries:
    """One column of a list."""

    title: str
    cells: dict[int, str]  # by row

    @property
    def ids(self) -> list[str]:
        return [name for cell in self.cells.values() for name in ids_in(cell)]

    @property
    def counts_rows(self) -> bool:
        numbers = list(self.cells.values())
        return any(numbers == [str(k + start) for k in range(len(numbers))] for start in (0, 1))


def ids_in(cell: str) -> list[str]:
    """The cell's ID, or the addresses inside one such as `Ann <ann@shop.com>`."""
    return [tidy_id(name) for name in re.findall(_ADDRESS, cell) or [cell]]


def words_of(name: str) -> frozenset[str]:
    """The words of a name, in no order, letter case or accent."""
    return frozenset(map(plain, re.split(r"[\s,.;-]+", name))) - {""}


def _abbreviates(short: frozenset[str], full: frozenset[str]) -> bool:
    """Whether each word of one name is in the other, whole or as its initial."""
    return short <= full | {word[0] for word in full}


def kind_of_id(name: str) -> str:
    if "@" in name:
        return "e-mail"
    if re.fullmatch(r"[-\d.,_' #+]+", name):
        return "number"
    return "code" if has_id(name) else "name"


def has_id(text: str) -> bool:
    """Whether a text has more than words."""
    return bool(re.search(r"\d|@", text))


def entries_of(name: str, rows: Rows, column: str | None, customers: Customers) -> Entries:
    """The column of a list that names customers."""
    header, body = _split(rows, column, customers)
    if not body:
        return Entries("", {})
    columns = _columns(header, body if column else _one_a_row(header, body))
    if not column:
        _refuse_choices(name, columns)
    chosen = _named(name, columns, column) if column else _certain(columns, customers)
    if chosen is None:
        shown = [entries.title or f"column {k}" for k, entries in enumerate(columns, 1)]
        raise InputError(
            f"{name}: it is uncertain which of {shown} holds the customers who opted out, as "
            f"{customers.title!r} names them. Name the column with {_FLAG}, or give one ID on "
            "each line."
        )
    if blank := {row for entries in columns for row in entries.cells} - {*chosen.cells}:
        raise InputError(
            f"{name}, row {min(blank)}: there is no ID under {chosen.title!r}, so that customer "
            "could not be left out. Fill it in, or remove the row."
        )
    return chosen


def _split(rows: Rows, column: str | None, customers: Customers) -> tuple[list[str], Body]:
    """The header, if there is one, and the filled rows below it."""
    titles = {plain(title) for title in (column, customers.title, "name") if title}

    def has_titles(row: list[str]) -> bool:
        return bool(titles & {*map(plain, row)} or roles_named(row))

    filled = {number: row for number, row in enumerate(rows, 1) if any(row)}
    body, header = dict(filled), list[str]()
    for number, row in filled.items():  # the header is the last row before the data
        starts_with_id = any(has_id(cell.partition(" ")[0]) for cell in row)
        is_words = "name" not in customers.kinds and not starts_with_id
        is_data = any("@" in cell or cell.isdecimal() for cell in row)
        if has_titles(header) or is_data or len(customers.matching(row[:1])):
            break
        if not (has_titles(row) or is_words):
            break
        header = body.pop(number)
    if not body and not has_titles(header):  # those were people's names, and no titles
        return [], filled
    return header, {number: row for number, row in body.items() if row != header}


def _one_a_row(header: list[str], body: Body) -> Body:
    """IDs that were typed along a row, or addresses anyhow, as a single column."""
    cells = [cell for row in body.values() for cell in row if cell]
    if not header and len(body) == 1 and cells[0] not in ("0", "1"):  # which may number the row
        words = [cell.split() if all(map(has_id, cell.split())) else [cell] for cell in cells]
        return {place: [word] for place, word in enumerate(chain(*words), 1)}
    if len(header) <= 1 and all("@" in cell for cell in cells):
        return {place: [cell] for place, cell in enumerate(cells, 1)}
    return body


def _columns(header: list[str], body: Body) -> list[Entries]:
    titles = header + [""] * (max(map(len, body.values())) - len(header))
    return [
        Entries(title, {row: cells[k] for row, cells in body.items() if cells[k:] and cells[k]})
        for k, title in enumerate(titles)
    ]


def _named(name: str, columns: list[Entries], title: str) -> Entries:
    for entries in columns:
        if plain(entries.title) == plain(title):
            return entries
    titles = [entries.title for entries in columns]
    raise InputError(f"{name} has no column {title!r}, only {titles}. Name one with {_FLAG}.")


def _refuse_choices(name: str, columns: list[Entries]) -> None:
    """Refuse a list of everyone's choices, of whom only some opted out."""
    for entries in columns:
        answers = {cell.casefold()[0] for cell in entries.cells.values()}
        if re.search(_A_CHOICE, plain(entries.title)) and answers in ({*"yn"}, {*"tf"}, {*"01"}):
            raise InputError(
                f"{name}: {entries.title!r} says that only some of its customers opted out. Keep "
                f"just their rows; or, to leave out all of them, name their column with {_FLAG}."
            )


def _certain(columns: list[Entries], customers: Customers) -> Entries | None:
    """The one column that can be meant, if the titles and the values leave no doubt."""
    filled = [
        entries
        for entries in columns
        if not all(re.match(DATE_LIKE, cell) for cell in entries.cells.values())
    ]
    if len(filled) == 1:
        return None if _names_something_else(filled[0].title, customers) else filled[0]
    with_ids = [entries for entries in filled if any(map(has_id, entries.cells.values()))]
    if not any(entries.title for entries in columns):  # then only remarks may follow the IDs
        is_first = with_ids == filled[:1] and filled
        return filled[0] if is_first and not filled[0].counts_rows else None
    if not all(entries.title for entries in with_ids):  # the rows do not fit the header
        return None

    platform = platforms.platform_of([entries.title for entries in columns], platforms.MEMBERS)
    for title in (customers.title, *(platform.columns["customer"] if platform else ())):
        for entries in filled:
            if plain(entries.title) == plain(title) and plain(title) not in _BARE:
                return entries
    usual = [entries for entries in filled if _could_be_meant(entries, customers)]
    others = [entries for entries in with_ids if entries not in usual and not entries.counts_rows]
    if len(usual) == 1 and not any(len(customers.matching(entries.ids)) for entries in others):
        return usual[0]
    return None


def _could_be_meant(entries: Entries, customers: Customers) -> bool:
    """Whether a column has a usual title for customers, and IDs of the same kind."""
    titled = "customer" in roles_named([entries.title]) or plain(entries.title) == "name"
    same_kind = customers.kinds & {*map(kind_of_id, entries.ids)}
    return bool(titled and same_kind) and not _names_something_else(entries.title, customers)


def _names_something_else(title: str, customers: Customers) -> bool:
    """Whether a title is that of an order, a phone, or another of the data's own columns."""
    name = plain(title)
    if not name or name == plain(customers.title) or name in _BARE:
        return False
    elsewhere = name in map(plain, customers.other_titles)
    return bool(elsewhere or roles_named([title]) - {"customer"} or "phone" in name)
