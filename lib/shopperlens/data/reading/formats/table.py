"""A table of any format, and the search for its header."""

import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError

from shopperlens.common.errors import InputError

TOP = 100  # rows in which the header is sought, and from which columns are recognised
Rows = list[list[str]]
Score = Callable[[Sequence[str]], int]  # how much a row looks like the wanted header
_UNREADABLE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class Block(NamedTuple):
    """Some rows of some columns. Rows that are blank in every column are not among them."""

    columns: list[pa.ChunkedArray]
    rows: np.ndarray  # their numbers
    broken: np.ndarray = np.arange(0)  # those of rows that do not fit the header


@dataclass(frozen=True)
class Table:
    """A file, sheet or frame. `top` holds its first rows as text; `top[start]` is the header."""

    name: str
    top: Rows
    start: int
    blocks: Callable[[Sequence[int]], Iterator[Block]]  # of the columns at these places
    size: float = 0  # bytes, roughly, once it is expanded
    comma_separated: bool = False
    from_1904: bool = False  # whether its day numbers count from then, and not from 1900
    text: Callable[[], str] | None = None  # all of it, if it is a text file
    note: str = ""

    @property
    def header(self) -> list[str]:
        return self.top[self.start]

    @cached_property
    def rows(self) -> Rows:
        """The first rows below the header, each at least as long as it."""
        return [row + [""] * (len(self.header) - len(row)) for row in self.top[self.start + 1 :]]

    def sample(self, place: int) -> list[str]:
        """The first filled cells of a column."""
        return [row[place] for row in self.rows if row[place]]


def find_header(rows: Rows, score: Score) -> int:
    """The best-scoring row. If no name is known, the first that is about as full as any."""
    filled = [sum(map(bool, row)) for row in rows]
    enough = min(2, max(filled))  # a title has one cell
    marks = [score(row) if cells >= enough else 0 for row, cells in zip(rows, filled, strict=True)]
    if max(marks):
        return max(range(len(marks)), key=lambda place: (marks[place], filled[place]))
    return next(place for place, cells in enumerate(filled) if cells >= 0.6 * max(filled))


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn a library's failure to read a file into a message."""
    try:
        yield
    except (*_UNREADABLE, CalamineError, pa.ArrowException) as error:
        raise InputError(
            f"{name} cannot be read ({error}). If it is damaged, locked or has a password, "
            "export it again as CSV, xlsx or Parquet."
        ) from None
