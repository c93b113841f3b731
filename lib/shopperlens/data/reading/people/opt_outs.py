"""Customers who opted out. If it is uncertain whom a list means, the run stops."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.reading.formats.files import every_row, find_files, is_path
from shopperlens.data.reading.people.listed import (
    Customers,
    Entries,
    entries_of,
    has_id,
    ids_in,
    kind_of_id,
    words_of,
)
from shopperlens.data.reading.people.nobody import LOST_DIGITS_REMEDY
from shopperlens.data.reading.record import Exclude, Options
from shopperlens.data.reading.values.cells import DAMAGED, as_typed
from shopperlens.data.tables.ids import loose
from shopperlens.data.tables.titles import plain

LENGTH_GAP = 3  # digits by which IDs of one kind may differ; phone numbers differ more from cards
_NOT_A_FILE = "a list of IDs given in Python"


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
        tables = every_row(exclude)
        lists = [(name, entries_of(name, rows, column, customers)) for name, rows in tables]
    else:
        names = exclude if isinstance(exclude, Iterable) else [exclude]
        cells = {row: as_typed(name).strip() for row, name in enumerate(names, 1)}
        lists = [("The opt-out list", Entries("", {row: c for row, c in cells.items() if c}))]
    for name, entries in lists:
        _refuse_unusable(name, entries, customers)
        _refuse_namesakes(name, entries, customers)
        if not column and plain(entries.title) != plain(customers.title):
            _refuse_foreign(name, entries, customers)
    listed = {name for _, entries in lists for name in entries.ids}
    return customers.matching(list(listed)).tolist(), len(listed)


def _refuse_unusable(name: str, entries: Entries, customers: Customers) -> None:
    """Refuse an entry that could not match its customer, even if they had shopped."""
    ids_have_gaps = customers.ids.str.contains(r"[\s,]").any()
    for row, cell in entries.cells.items():
        ids = ids_in(cell)
        if DAMAGED in ids:
            raise InputError(f"{name}, row {row}: the ID has lost digits. {LOST_DIGITS_REMEDY}")
        crowded = has_id(cell) and re.search(r"[\s,]", ids[0]) and not ids_have_gaps
        if crowded and not len(customers.matching(ids)):
            raise InputError(f"{name}, row {row}: it holds more than an ID. Give one on each line.")
        if (kind := kind_of_id(ids[0])) not in customers.kinds:
            raise InputError(
                f"{name}, row {row}: it names a customer by {kind}, and {customers.title!r} by "
                f"{' or '.join(sorted(customers.kinds))}, so they could not be left out. List them "
                "as that column does."
            )


def _refuse_namesakes(name: str, entries: Entries, customers: Customers) -> None:
    """Refuse a name that matches nobody, but may be a customer's written shorter or longer."""
    if "name" not in customers.kinds:
        return
    found = customers.matching(entries.ids)
    matched, as_ids = {*map(words_of, found)}, {*loose(found)}
    cells = pd.Series(entries.cells, dtype="str")
    for (row, cell), as_id in zip(cells.items(), loose(pd.Index(cells)), strict=True):
        absent = words_of(cell) not in matched and as_id not in as_ids
        if absent and not has_id(cell) and customers.namesake(cell):
            raise InputError(
                f"{name}, row {row}: no customer has just that name, but one has a longer or "
                f"shorter form of it. Write it as {customers.title!r} does, or remove the row if "
                "it is someone else."
            )


def _refuse_foreign(name: str, entries: Entries, customers: Customers) -> None:
    """Refuse numbers or codes that match nobody, and differ in their length or first letters."""
    if not entries.cells or customers.kinds - {"number", "code"}:
        return
    ours, theirs = customers.loose_ids, loose(pd.Index(entries.ids, dtype="str"))
    shortest, longest = ours.str.len().min() - LENGTH_GAP, ours.str.len().max() + LENGTH_GAP
    letters = ours.str.replace(r"\d.*", "", regex=True).unique()  # before the first digit
    alike = (theirs.str.len() >= shortest) & (theirs.str.len() <= longest)
    alike &= theirs.str.startswith(letters[0] if len(letters) == 1 else "")
    if not alike.any():
        raise InputError(
            f"{name}: nobody on the list is in the data, and its IDs look unlike those of "
            f"{customers.title!r}. If they are the same kind, put that title above them."
        )
