"""The sheets of a workbook as tables."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook

from shopperlens.common.errors import InputError
from shopperlens.data.reading.formats.packed import Content, expanded_size, refuse_expansion
from shopperlens.data.reading.formats.table import TOP, Block, Score, Table, find_header
from shopperlens.data.reading.values.cells import as_typed, tidy

MAX_BYTES = 1 << 30  # expanded: a full sheet of some twenty columns, which takes 2 GB to read
_FULL = (1 << 16, 1 << 20)  # the rows that a sheet of xls, or of xlsx, can hold
_XLS_1904 = b"\x22\x00\x02\x00\x01\x00"  # the record DATEMODE, set


def open_sheets(content: Content, score: Score, sheet: str | int | None) -> list[Table]:
    """The sheet that is named, or else the one with the best header; with `*`, all like it."""
    data = _within_limits(content)
    book, from_1904 = CalamineWorkbook.from_filelike(io.BytesIO(data)), _counts_from_1904(data)
    found = {}
    for title in _titles(book, content.name, sheet):
        cells = _cells(book, title, merges=b"opendocument" not in data[:100])
        top = [[tidy(as_typed(cell)) for cell in row] for row in cells[:TOP]]
        if any(map(any, top)):
            name = content.name if len(book.sheet_names) == 1 else f"{content.name}, sheet {title}"
            note = f"{name} fills a sheet, so lines may be cut off." if len(cells) in _FULL else ""
            start = find_header(top, score)
            blocks = partial(_blocks, cells, start + 1)
            found[title] = Table(name, top, start, blocks, from_1904=from_1904, note=note)
    if not found:
        raise InputError(f"{content.name} is empty. Export it again.")

    best = max((table.header for table in found.values()), key=score)
    fitting = [
        title
        for title, table in found.items()
        if score(table.header) == score(best) or len({*best} - {*table.header}) <= len(best) / 4
    ]
    if len(fitting) > 1 and sheet != "*":
        raise InputError(
            f"{content.name} has several sheets that could be the table: {fitting}. Name one with "
            "--sheet, or for a members' list --members-sheet (sheet= in Python), or give "
            '"*" to read them all.'
        )
    return [found[title] for title in fitting]


def _within_limits(content: Content) -> bytes:
    size, data = content.size, b""
    if size <= MAX_BYTES:
        with content.open() as stream:
            data = stream.read()
    if zipfile.is_zipfile(io.BytesIO(data)):
        size = expanded_size(zipfile.ZipFile(io.BytesIO(data)))
        refuse_expansion(content.name, size, len(data))
    if size > MAX_BYTES:
        raise InputError(
            f"{content.name} is a workbook that expands to over {MAX_BYTES >> 30} GB, which is the "
            "limit. Save it as CSV or Parquet."
        )
    return data


def _counts_from_1904(data: bytes) -> bool:
    """Whether the workbook has the date system of old Macs. calamine applies it to date cells."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return _XLS_1904 in data[: 1 << 13]
    archive = zipfile.ZipFile(io.BytesIO(data))
    settings = archive.read("xl/workbook.xml") if "xl/workbook.xml" in archive.namelist() else b""
    return bool(re.search(rb"date1904=.(1|true)", settings))


def _titles(book: CalamineWorkbook, name: str, sheet: str | int | None) -> list[str]:
    if sheet in (None, "*"):
        return book.sheet_names
    for place, title in enumerate(book.sheet_names):
        if sheet == place or str(sheet).casefold() == title.casefold():
            return [title]
    raise InputError(f"{name} has no sheet {sheet!r}, only {book.sheet_names}. Name one of those.")


def _cells(book: CalamineWorkbook, title: str, merges: bool) -> list[list[Any]]:
    page = book.get_sheet_by_name(title, load_merged_cells=merges)
    cells = page.to_python(skip_empty_area=False)
    for (first, place), (last, _) in page.merged_cell_ranges or ():
        for row in cells[first + 1 : last + 1]:  # a merged cell speaks for all its rows
            row[place : place + 1] = cells[first][place : place + 1]
    return cells


def _blocks(cells: list[list[Any]], skip: int, places: Sequence[int]) -> Iterator[Block]:
    """A sheet's columns: typed if every filled cell is a number or a date, and otherwise text."""
    numbers = [k for k in range(skip, len(cells)) if any(str(cell).strip() for cell in cells[k])]
    columns = []
    for place in places:
        column = [None if cells[k][place] == "" else cells[k][place] for k in numbers]
        if {*map(type, column)} - {type(None)} not in ({float}, {datetime}):
            column = [as_typed(cell) for cell in column]
        columns.append(pa.chunked_array([pa.array(column)]))
    yield Block(columns, np.array(numbers, int) + 1)
