"""Customer IDs: those that are nobody, those who opted out, and matching two files."""

import re
from collections.abc import Iterable, Set
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from shopperlens.common.errors import InputError
from shopperlens.data.reading.formats.files import every_row
from shopperlens.data.reading.names import USUAL_NAMES, plain
from shopperlens.data.reading.values.cells import DAMAGED, Column, as_typed, tidy_id
from shopperlens.data.tables.counts import as_text
from shopperlens.data.tables.ids import loose, refuse_mismatch

NOBODY = (
    r"(guest|anonymous|anon|walk[- ]?in|cash|unknown|default|no|non)([- _]?(customer|member|user))"
    r"|guest( checkout)?|anonymous|walk[- ]?in|cash( sale)?|unknown|none|null|nan|#?n/a|<na>|\\n|-+"
    r"|-1|\?"
    r"|#(ref!|value!)|\(blank\)|gast|laufkund(e|schaft)|invité|anonyme?|invitado|anónimo|ospite"
    r"|비회원|非会員|散客"
)
TOTAL = (
    r"((grand|sub|overall|report|daily)[- ]?)?(totals?|totale|totaal|sum|summe|gesamt(summe"
    r"|ergebnis)?)"
    r"( général| general)?:?|合計|合计|总计|総計|小計|합계|총계|итого"
)
REMEDY = "Export the file again with that column as text, and do not save it from a spreadsheet."
Exclude = str | Path | Iterable[object] | None


def placeholders(lines: pd.Series) -> list[str]:
    """The IDs such as 0, 99999 and NA that stand for nobody, from each ID's number of lines.

    They do if they have far more lines than any other. So does 0 when IDs do not count up from it.
    """
    doubtful = lines.index.str.fullmatch("0+|9{3,}|NA")
    if not doubtful.any() or doubtful.all():
        return []
    others = lines[~doubtful]
    from_zero = others.index.str.fullmatch("0*[1-9]").any()
    return [
        name
        for name, count in lines[doubtful].items()
        if count > max(3 * others.max(), 5) or (name[0] == "0" and not from_zero)
    ]


def read_opt_outs(path: str | Path, column: str | None = None) -> set[str]:
    """The customers listed in a file, with or without a header.

    Under a header, `column` and those with usual names are taken. With none, every cell is.
    """
    listed: set[str] = set()
    usual = "|".join([*USUAL_NAMES["customer"], "id", plain(column or "id") or "id"])
    for name, rows in every_row(path):
        places: list[int] = []
        width = 0
        for number, row in enumerate(rows, 1):
            titles = [i for i, cell in enumerate(row) if re.fullmatch(usual, plain(cell))]
            if titles and not any(re.search(r"\d|@", cell) for cell in row):
                places, width = titles, len(row)
                continue
            cells = [row[i] for i in places if i < len(row)] if len(row) <= width else []
            ids = {
                tidy_id(name) for cell in (cells if any(cells) else row) for name in _named(cell)
            }
            if DAMAGED in ids:
                raise InputError(f"{name}, row {number}: the ID has lost digits. {REMEDY}")
            listed |= ids
    return listed - {""}


def _named(cell: str) -> list[str]:
    """The cell, and the IDs inside one such as `17 18` or `Ann <ann@shop.com>`."""
    words = cell.split() if all(re.search(r"\d|@", word) for word in cell.split()) else []
    return [cell, *words, *re.findall(r"[^\s<(]+@[^\s>)]+", cell)]


def opt_outs(exclude: Exclude, column: str | None = None) -> set[str]:
    """The IDs of an `exclude=` argument: a file, or the IDs themselves."""
    if isinstance(exclude, str | Path):
        return read_opt_outs(exclude, column)
    return set() if exclude is None else {tidy_id(as_typed(name)) for name in exclude} - {""}


def opted_out(customers: pd.Index, listed: set[str], seen: Set[str] = frozenset()) -> pd.Index:
    """The listed customers. An entry that is not there as typed matches in any case or padding."""
    if not listed - seen or customers.empty:
        return customers[:0]
    by_mail = customers.str.contains("@")
    kinds = {"@" in name for name in listed if re.search(r"\d|@", name)}
    if (
        kinds
        and not seen
        and not kinds
        & {
            bool(by_mail.any()),
            bool(by_mail.all()),
        }
    ):
        raise InputError(
            "The opt-out list and the data name customers differently, one by e-mail and one by "
            "ID, so nobody would be left out. List them as the customer column does."
        )
    absent = pd.Index([*listed - seen], dtype="str").difference(customers)
    return customers[customers.isin(listed) | loose(customers).isin(loose(absent))]


def match_customers(customers: Any, demographics: pd.DataFrame) -> pd.DataFrame:
    """The demographics of those of the receipts' `customers` who have any, under the same IDs."""
    ours = as_text(pd.Index(pd.Series(customers).dropna().unique().tolist()))
    demographics = demographics[demographics.index.notna()]
    left, right = (
        pd.Index(Column.of(pa.chunked_array([side.tolist()], pa.string()), ids=True).series())
        for side in (ours, as_text(demographics.index))
    )
    if DAMAGED in left or DAMAGED in right:
        raise InputError(
            f"Some customer IDs look like 9.00719E+15: they have lost digits. {REMEDY}"
        )
    if (twice := right[right.duplicated()]).size:
        raise InputError(f"Customer {twice[0]!r} has two rows of demographics. Keep one.")
    refuse_mismatch(left.unique(), right)
    found = right.get_indexer(left) >= 0
    rows = demographics.iloc[right.get_indexer(left[found])]
    return rows.set_axis(ours[found].rename("customer")).sort_index()
