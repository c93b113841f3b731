"""Finding a table's columns, by their titles or by usual names."""

import re
from collections.abc import Iterable, Sequence

from shopperlens.common.errors import InputError
from shopperlens.data.reading.formats.table import Table
from shopperlens.data.reading.names import usual_form
from shopperlens.data.tables.titles import plain


class ColumnDoubt(InputError):
    """Any doubt about which column has a role. Its message lists them, and names the flag."""

    def __init__(self, table: Table, problem: str, role: str) -> None:
        titles = ", ".join(repr(title) for title in table.header if title)
        self.problem = f"{table.name}: {problem}. Its columns are {titles}."
        none = "" if role in ("customer", "context") else ', or give "" if there is none'
        super().__init__(self.asking_for(f"--{role}-col", role, none))

    def asking_for(self, flag: str, keyword: str, otherwise: str = "") -> str:
        return f"{self.problem} Name the right one with {flag} ({keyword}= in Python){otherwise}."

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return InputError, (str(self),)  # so that it can pass between processes


def find(table: Table, title: str) -> int | None:
    """The place of the column with that title, in any letter case."""
    for same in (str.strip, str.casefold, plain):
        places = [i for i, cell in enumerate(table.header) if same(cell) == same(title) != ""]
        if places:
            _refuse_twins(table, places)
            return places[0]
    return None


def locate(table: Table, title: str, role: str) -> int:
    """`find`, for a column that the user named."""
    if (place := find(table, title)) is None:
        raise ColumnDoubt(table, f"there is no column {title!r}", role)
    return place


def candidates(table: Table, patterns: Sequence[str], taken: Iterable[int] = ()) -> list[int]:
    """The columns that fit the surest pattern that any fits. Empty ones are a last resort."""
    free = {*range(len(table.header))} - {*taken}
    names = {i: usual_form(table.header[i]) for i in sorted(free) if not _yes_or_no(table, i)}
    tiers = [[i for i, name in names.items() if re.fullmatch(p, name)] for p in patterns]
    filled = [[place for place in tier if table.sample(place)] for tier in tiers]
    return next(filter(None, filled + tiers), [])


def recognise(
    table: Table, role: str, patterns: Sequence[str], taken: Iterable[int] = ()
) -> int | None:
    """The place of the one column that is usual for a role, if there is one."""
    places = candidates(table, patterns, taken)
    if len({table.header[place] for place in places}) == 1:
        _refuse_twins(table, places)
    if differ(table, places):
        titles = " or ".join(repr(table.header[place]) for place in places)
        raise ColumnDoubt(table, f"the {role} could be {titles}", role)
    return places[0] if places else None


def first_of(table: Table, titles: Sequence[str], filled: bool = False) -> int | None:
    """The place of the first of these titles that is there; if asked, with something under it."""
    places = [place for title in titles if (place := find(table, title)) is not None]
    preferred = [place for place in places if filled and table.sample(place)]
    return next(iter(preferred + places), None)


def all_match(table: Table, place: int, pattern: str) -> bool:
    """Whether a column's first cells, of which there are some, all fit the pattern."""
    cells = table.sample(place)
    return bool(cells) and all(re.fullmatch(pattern, cell) for cell in cells)


def differ(table: Table, places: Sequence[int]) -> bool:
    """Whether the columns are more than copies of one."""
    return len({tuple(table.sample(place)) for place in places}) > 1


def _refuse_twins(table: Table, places: Sequence[int]) -> None:
    if differ(table, places):
        title = table.header[places[0]]
        raise InputError(f"{table.name} has several columns called {title!r}. Rename one.")


def _yes_or_no(table: Table, place: int) -> bool:
    answers = {cell.casefold() for cell in table.sample(place)}
    return bool(answers) and answers <= {"yes", "no", "y", "n", "true", "false", "ja", "nein"}
