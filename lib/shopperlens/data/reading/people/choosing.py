"""Which columns of a members' list are read: its customers, and its attributes."""

import re
from collections.abc import Sequence

from shopperlens.common.errors import InputError
from shopperlens.data.reading import columns, platforms
from shopperlens.data.reading.formats.table import Table
from shopperlens.data.reading.names import USUAL_NAMES, header_score, roles_named
from shopperlens.data.reading.people.attributes import holds_births
from shopperlens.data.tables.titles import CODED, kind_of, names_birth, plain

USUAL = "*"  # among the attributes asked for, it stands for the usual demographics
AGE = "Age"  # the attribute that a date of birth gives
_SOMEONE_ELSE = "child|kid|baby|pet|dog|cat$|^cat|spouse|partner|expected|due|kind|enfant|hij[oa]"
_OF_A_SALE = {"item", "description", "quantity", "price", "order"}


def score(row: Sequence[str], named: Sequence[str | None]) -> int:
    """How much a row looks like the header of a members' list, rather than of receipts."""
    roles = roles_named(row)
    keyed = "customer" in roles or "id" in map(plain, row)
    attributes = sum(bool(kind_of(cell) or names_birth(cell)) for cell in row if len(cell) < 200)
    known = 2 * attributes + (2 if keyed else 0)
    return header_score(row, named, max(0, known - 1 if roles & _OF_A_SALE else known))


def key_column(table: Table) -> int:
    """The column of customers. One of few values, such as a kind of `Membership`, cannot be it."""
    if platform := platforms.platform_of(table.header, platforms.MEMBERS):
        return columns.locate(table, platform.columns["customer"][0], "customer")
    best, surer, card, *rest = USUAL_NAMES["customer"]
    samples = [table.sample(place) for place in range(len(table.header))]
    few = [place for place, cells in enumerate(samples) if len({*cells}) <= len(cells) / 2]
    for taken in (few, []):
        key = columns.recognise(table, "customer", (best, surer, f"{card}|id", *rest), taken)
        if key is not None:
            return key
    raise columns.ColumnDoubt(table, "no column looks like the customer", "customer")


def attribute_columns(
    table: Table, key: int, wanted: Sequence[str], required: bool
) -> dict[str, str]:
    """The title of each wanted attribute's column, by the attribute's name."""
    usual = _usual(table, key)
    chosen: dict[str, str] = {}
    for name in wanted:
        if name == USUAL:
            chosen |= usual
        elif (place := columns.find(table, name)) is not None and place != key:
            title = table.header[place]
            chosen[AGE if is_births(table, title) else title] = title
        elif plain(name) == plain(AGE) and AGE in usual:
            chosen[AGE] = usual[AGE]
        elif not required and (twins := [t for t in usual if kind_of(t) == kind_of(name)]):
            if not {*map(plain, wanted)} & {plain(twins[0])}:
                raise InputError(
                    f"{table.name} has {twins[0]!r} where the models have {name!r}. "
                    "Name the columns as the report's members' list did."
                )
        elif required:
            titles = [title for title in table.header if title]
            raise InputError(f"{table.name} has no attribute {name!r}. Its columns are {titles}.")
    return chosen


def is_births(table: Table, title: str) -> bool:
    """Whether that column holds dates or years of birth."""
    cells = table.sample(table.header.index(title))
    own = names_birth(title) and not re.search(_SOMEONE_ELSE, plain(title))
    return own and (not cells or holds_births(cells))


def _usual(table: Table, key: int) -> dict[str, str]:
    """The usual demographics. A code yields to its label, and a date of birth to an age."""
    titles = [title for place, title in enumerate(table.header) if place != key]
    kinds = {title: kind for title in titles if (kind := kind_of(title))}
    born = [title for title in titles if is_births(table, title)]
    if born:  # an age that nobody gave does not hide it
        blank = {title for title in kinds if not table.sample(table.header.index(title))}
        kinds = {t: kind for t, kind in kinds.items() if not (kind == "age" and t in blank)}
    codes = {title for title in kinds if re.search(f"{CODED}$", plain(title))}
    in_words = {kind for title, kind in kinds.items() if title not in codes}
    found = {}
    for title in titles:
        if title in kinds and not (title in codes and kinds[title] in in_words):
            found[title] = title
        elif title in born[:1] and "age" not in kinds.values():
            found[AGE] = title
    return found
