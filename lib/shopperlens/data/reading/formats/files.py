"""From a path, folder or glob to tables with a header, whatever the kind of file."""

import bz2
import filecmp
import glob
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from shopperlens.common.errors import InputError
from shopperlens.data.reading.formats import delimited
from shopperlens.data.reading.values.cells import as_typed, tidy

BATCH = 1 << 20  # lines of Parquet
MAX_WORKBOOK_BYTES = 500 << 20
_BOOKS = r"\.(xls[xmb]?|ods)$"
_TABLES = rf"(?i)\.(csv|tsv|txt|tab|psv|dat|parquet|pq|zip|gz|bz2|xz|zst)$|{_BOOKS}"
_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
Rows = list[list[str]]
Score = Callable[[Sequence[str]], int]  # how much a row looks like the wanted header
Block = tuple[list[pa.ChunkedArray], np.ndarray, np.ndarray]  # columns, their rows, broken rows


@dataclass(frozen=True)
class Table:
    """A file or sheet. `top` holds its first rows as text, and `top[start]` is the header."""

    name: str
    top: Rows
    start: int
    read: Callable[[Sequence[int]], Iterator[Block]]
    separator: delimited.Separator = ""
    encoding: str | None = None
    text: Callable[[], Iterator[bytes]] | None = None
    note: str = ""

    @property
    def header(self) -> list[str]:
        return self.top[self.start]

    def sample(self, place: int) -> list[str]:
        """The first filled cells of a column."""
        return [row[place] for row in self.top[self.start + 1 :] if row[place:] and row[place]]

    def batches(self, places: Sequence[int]) -> Iterator[Block]:
        with _explained(self.name, self.encoding):
            yield from self.read(places)


def find_files(path: str | Path) -> list[Path]:
    """The file itself, or the tables in a folder or glob, in order of name."""
    path = Path(path).expanduser()
    if path.is_file():
        return [path]
    matches = [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    files: set[Path] = set()
    for match in matches:
        inside = (file for file in match.rglob("*") if _is_table(file.relative_to(match)))
        files.update(filter(Path.is_file, inside if match.is_dir() else [match]))
    found = sorted(file for file in files if not file.name.startswith("~$"))
    if not found:
        raise InputError(f"No CSV, text, Excel or Parquet file is at {path}. Check the path.")
    sizes: dict[int, Path] = {}
    for file in found:
        twin = sizes.setdefault(size := file.stat().st_size, file)
        if twin != file and size > 1000 and filecmp.cmp(twin, file, shallow=False):
            raise InputError(f"{file} is a copy of {twin}, so it would count twice. Remove one.")
    return found


def open_tables(
    path: str | Path, score: Score, encoding: str | None = None, sheet: str | int | None = None
) -> list[Table]:
    """Every table at `path`. The header is the early row that `score` rates highest."""
    tables = []
    for file in find_files(path):
        with _explained(file.name, encoding):
            with file.open("rb") as stream:
                magic = stream.read(8)
            members = _members(file) if magic.startswith(b"PK\3\4") else {}
            if magic.startswith(b"PAR1"):
                tables.append(_parquet(file))
            elif magic.startswith(b"\xd0\xcf") or {"[Content_Types].xml", "mimetype"} & {*members}:
                tables += _sheets(file.name, partial(_unpack, file, magic), score, sheet)
            elif members:
                for name in filter(lambda name: _is_table(Path(name)), sorted(members)):
                    label = f"{file.name}/{name}"
                    if re.search(_BOOKS, name.lower()):
                        tables += _sheets(label, members[name], score, sheet)
                    else:
                        tables.append(_text(label, members[name], score, encoding))
            else:
                tables.append(_text(file.name, partial(_unpack, file, magic), score, encoding))
    if not tables:
        raise InputError(f"{path} holds no CSV, text or Excel file. Unpack it and name the table.")
    return tables


def every_row(path: str | Path) -> Iterator[tuple[str, Rows]]:
    """The name and all the rows of each small table at `path`, with no header set apart."""
    for table in open_tables(path, lambda row: 0, sheet="*"):
        if table.text:  # any separator, so that no line is lost for not fitting the others
            with _explained(table.name, table.encoding):
                text = re.sub(r"[;\t|]", ",", b"".join(table.text()).decode("utf-8-sig"))
            rows = [row for _, row in delimited.records(text, ",", 2)]
            yield table.name, [[tidy(cell) for cell in row] for row in rows]
            continue
        rows = table.top[: table.start + 1]
        for cells, *_ in table.batches(range(len(table.header))):
            columns = ([tidy(as_typed(cell)) for cell in column.to_pylist()] for column in cells)
            rows += map(list, zip(*columns, strict=True))
        yield table.name, rows


def _is_table(path: Path) -> bool:
    hidden = any(part.startswith((".", "__MACOSX", "_temporary")) for part in path.parts)
    return (
        not hidden
        and not path.name.lower().startswith("readme")
        and bool(re.search(_TABLES, path.name))
    )


def _members(file: Path) -> dict[str, delimited.Opener]:
    with zipfile.ZipFile(file) as archive:
        return {name: partial(_member, file, name) for name in archive.namelist()}


def _member(file: Path, name: str) -> Any:
    with zipfile.ZipFile(file) as archive:
        return archive.open(name)


def _unpack(file: Path, magic: bytes) -> Any:
    if magic.startswith(b"\x28\xb5\x2f\xfd"):
        return io.BufferedReader(pa.input_stream(file, "zstd"))
    return next((how for mark, how in _UNPACKERS.items() if magic.startswith(mark)), open)(
        file, "rb"
    )


@contextmanager
def _explained(name: str, encoding: str | None) -> Iterator[None]:
    try:
        with delimited.long_cells():
            yield
    except UnicodeError:
        raise delimited.refuse_encoding(name, encoding) from None
    except (
        OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile,
        CalamineError, pa.ArrowException,
    ) as error:  # fmt: skip
        raise InputError(
            f"{name} cannot be read ({error}). If it is damaged, locked or has a password, "
            "export it again as CSV, xlsx or Parquet."
        ) from None


def _header(rows: Rows, score: Score) -> int:
    """The best-scoring row. If no name is known, the first that is about as full as any."""
    filled = [sum(map(bool, row)) for row in rows[:100]]
    marks = [
        score(row) if n >= min(2, max(filled)) else 0 for row, n in zip(rows, filled, strict=False)
    ]
    if max(marks):
        return max(range(len(marks)), key=lambda i: (marks[i], filled[i]))
    return next(i for i, n in enumerate(filled) if n >= 0.6 * max(filled))


def _text(name: str, opener: delimited.Opener, score: Score, encoding: str | None) -> Table:
    encoding = encoding or delimited.detect_encoding(opener)
    try:
        with _explained(name, encoding):
            head = next(delimited.blocks(opener, encoding, 1 << 17), b"").decode("utf-8-sig")
    except LookupError:
        raise delimited.refuse_encoding(name, encoding) from None
    if not head.strip():
        raise InputError(f"{name} is empty. Export it again.")
    if re.match(r'\s*(%PDF|<[?!a-zA-Z]|\[?\s*\{\s*")', head):
        raise InputError(f"{name} is PDF, HTML, XML or JSON. Save it as CSV, xlsx or Parquet.")
    layouts = [_layout(head, separator, score) for separator in delimited.SEPARATORS]
    lines, skip = re.split(r"\r\n?|\n", head), layouts[-1][-1]
    body = [*takewhile(str.strip, lines[skip : skip + 1000])]
    layouts.append(_layout(head, delimited.column_starts(lines[skip - 1], body), score))
    _, separator, rows, start, skip = max(layouts, key=lambda layout: layout[0])

    def read(places: Sequence[int]) -> Iterator[Block]:
        texts = delimited.blocks(opener, encoding, delimited.BLOCK, skip)
        return delimited.batches(texts, separator, len(rows[start]), places, skip)

    text = partial(delimited.blocks, opener, encoding, delimited.BLOCK)
    note = f"The text is read as {encoding}. If names look wrong, give --encoding."
    return Table(
        name, rows, start, read, separator, encoding, text, note * ("utf" not in encoding.lower())
    )


def _layout(head: str, separator: delimited.Separator, score: Score) -> tuple[Any, ...]:
    """How well a separator fits; itself; the rows; the header's place and its last line."""
    ends, raw = zip(*islice(delimited.records(head, separator), 100), strict=True)
    rows = [[tidy(cell) for cell in row] for row in raw]
    start = _header(rows, score)
    width, below = len(rows[start]), [row for row in rows[start + 1 :] if any(row)]
    even = sum(len(row) == width for row in below) / len(below) if below else 1
    known, marked = score(rows[start]) * (width > 1), not delimited.is_spaced(separator)
    fit = (bool(known), marked and bool(known), even > 0.5 and width > 1, known, even)
    return fit, separator, rows, start, ends[start]


def _parquet(file: Path) -> Table:
    with pq.ParquetFile(file) as source:
        names = source.schema_arrow.names
        first = next(source.iter_batches(100), None)
    rows = (
        [[tidy(as_typed(cell)) for cell in row.values()] for row in first.to_pylist()]
        if first
        else []
    )

    def read(places: Sequence[int]) -> Iterator[Block]:
        wanted, done = [names[place] for place in places], 0
        with pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20) as source:
            for batch in source.iter_batches(BATCH, columns=[*dict.fromkeys(wanted)]):
                columns = [pa.chunked_array([batch[name]]) for name in wanted]
                yield columns, np.arange(len(batch)) + done + 1, np.arange(0)
                done += len(batch)

    return Table(file.name, [[tidy(name) for name in names], *rows], 0, read)


def _sheets(
    name: str, opener: delimited.Opener, score: Score, sheet: str | int | None
) -> list[Table]:
    with opener() as stream:
        data = stream.read(MAX_WORKBOOK_BYTES + 1)
    if len(data) > MAX_WORKBOOK_BYTES:
        raise InputError(f"{name} is a workbook of over 500 MB. Save it as CSV or Parquet.")
    merges = b"opendocument" not in data[:100]
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    titles = book.sheet_names
    if sheet not in (None, "*"):
        chosen = [
            title
            for i, title in enumerate(titles)
            if sheet == i or str(sheet).casefold() == title.casefold()
        ]
        if not chosen:
            raise InputError(
                f"{name} has no sheet {sheet!r}, only {titles}. Name one with --sheet."
            )
        titles = chosen[:1]
    found = {}
    for title in titles:
        page = book.get_sheet_by_name(title, load_merged_cells=merges)
        cells = page.to_python(skip_empty_area=False)
        for (first, place), (last, _) in page.merged_cell_ranges or ():
            for row in cells[first + 1 : last + 1]:  # a merged cell speaks for all its rows
                row[place : place + 1] = cells[first][place : place + 1]
        top = [[tidy(as_typed(cell)) for cell in row] for row in cells[:100]]
        if any(map(any, top)):
            start = _header(top, score)
            label = name if len(book.sheet_names) == 1 else f"{name}, sheet {title}"
            note = f"{label} fills a sheet, so lines may be cut off." * (
                len(cells) in (1 << 16, 1 << 20)
            )
            found[title] = Table(label, top, start, partial(_cells, cells, start + 1), note=note)
    if not found:
        raise InputError(f"{name} is empty. Export it again.")
    best = max((table.header for table in found.values()), key=score)
    fitting = [
        title
        for title, table in found.items()
        if score(table.header) == score(best) or len({*best} - {*table.header}) <= len(best) / 4
    ]
    if len(fitting) > 1 and sheet != "*":
        raise InputError(
            f"{name} has several sheets that could be the table: {fitting}. Name one with --sheet "
            "(sheet= in Python), or give '*' to read them all."
        )
    return [found[title] for title in fitting]


def _cells(rows: list[list[Any]], skip: int, places: Sequence[int]) -> Iterator[Block]:
    """A sheet's columns: typed if every filled cell is a number or a date, and otherwise text."""
    columns = []
    for place in places:
        cells = [None if row[place] == "" else row[place] for row in rows[skip:]]
        if {*map(type, cells)} - {type(None)} not in ({float}, {datetime}):
            cells = [as_typed(cell) for cell in cells]
        columns.append(pa.chunked_array([pa.array(cells)]))
    yield columns, np.arange(skip, len(rows)) + 1, np.arange(0)
