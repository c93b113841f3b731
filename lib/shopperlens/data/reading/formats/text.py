"""A text file as a table: its encoding, its separator and its header."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import filterfalse, islice, takewhile
from typing import NamedTuple

import chardet
import pyarrow as pa

from shopperlens.common.errors import InputError
from shopperlens.data.reading.formats import delimited
from shopperlens.data.reading.formats.delimited import Separator
from shopperlens.data.reading.formats.packed import Content
from shopperlens.data.reading.formats.table import (
    TOP,
    Block,
    Rows,
    Score,
    Table,
    explained,
    find_header,
)
from shopperlens.data.reading.values.cells import tidy

BLOCK = 1 << 24  # bytes parsed at once
MAX_LINE = 1 << 20  # bytes: a thousand times a wide export's
_HEAD = 1 << 17  # bytes in which the layout is sought
_QUOTED_LINES = 100  # after this many, a quote is taken never to close
_ESCAPED = re.compile(rb'(?<![^,;\t|\r\n])"((?:[^"\\\r\n]|\\.)*)"(?![^,;\t|\r\n])')


class Fit(NamedTuple):
    """How well a separator suits a file. Earlier fields matter more."""

    has_known_names: bool
    is_a_mark: bool  # and has known names: spaces also split titles into words that seem so
    mostly_even: bool
    known_names: int
    evenness: float  # the share of rows that are as wide as the header


class Layout(NamedTuple):
    fit: Fit
    separator: Separator
    rows: Rows
    header: int  # its place among the rows
    header_line: int  # the line on which it ends


def open_text(content: Content, score: Score, encoding: str | None) -> Table:
    """The table in a text file."""
    name, encoding = content.name, encoding or _detect_encoding(content)
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise _wrong_encoding(name, encoding) from None
    with _reading(name, encoding):
        head = next(_texts(content, encoding, _HEAD), b"").decode("utf-8-sig")
        if not head.strip():
            raise InputError(f"{name} is empty. Export it again.")
        if re.match(r'\s*(%PDF|<[?!a-zA-Z]|\[?\s*\{\s*")', head):
            raise InputError(f"{name} is PDF, HTML, XML or JSON. Save it as CSV, xlsx or Parquet.")
        _, separator, rows, header, skip = _best_layout(head, score)

    def blocks(places: Sequence[int]) -> Iterator[Block]:
        with _reading(name, encoding):
            texts = _texts(content, encoding, BLOCK, skip)
            yield from delimited.blocks(texts, separator, len(rows[header]), places, skip)

    def text() -> str:
        with _reading(name, encoding):
            return b"".join(_texts(content, encoding, BLOCK)).decode("utf-8-sig")

    note = f"The text is read as {encoding}. If names look wrong, give --encoding."
    note = "" if "utf" in encoding.lower() else note
    return Table(name, rows, header, blocks, content.size, separator == ",", text=text, note=note)


def _detect_encoding(content: Content) -> str:
    """Ask chardet, showing it the first cells that are not ASCII. Shown whole lines of figures
    and dates, it takes Korean for Western."""
    with content.open() as stream:
        chunks = iter(lambda: stream.read(1 << 20) + stream.readline(MAX_LINE), b"")
        chunk = next(filterfalse(_is_ascii, chunks), b"")
    cells = filterfalse(_is_ascii, re.split(rb"(?<!\0)[,;\t\r\n](?!\0)", chunk))
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(b"\n".join(dict.fromkeys(cells)), encoding_era=era, prefer_superset=True)
    return found["encoding"] or "utf-8"


def _is_ascii(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data


@contextmanager
def _reading(name: str, encoding: str) -> Iterator[None]:
    """Explain failures, and lift the csv module's limit on a cell for the while."""
    limit = csv.field_size_limit(1 << 30)
    try:
        with explained(name):
            yield
    except UnicodeError:
        raise _wrong_encoding(name, encoding) from None
    finally:
        csv.field_size_limit(limit)


def _wrong_encoding(name: str, encoding: str) -> InputError:
    return InputError(
        f"{name} is not text in the encoding {encoding!r}. Name the right one with --encoding "
        "(encoding= in Python), such as cp1252, or save the file as CSV UTF-8."
    )


def _best_layout(head: str, score: Score) -> Layout:
    marks = [mark for mark in delimited.SEPARATORS if mark in head or mark in (",", " ")]
    layouts = {mark: _layout(head, mark, score) for mark in marks}
    lines, header_line = re.split(r"\r\n?|\n", head), layouts[" "].header_line
    body = [*takewhile(str.strip, lines[header_line : header_line + 1000])]
    printed = _layout(head, delimited.column_starts(lines[header_line - 1], body), score)
    return max([*layouts.values(), printed], key=lambda layout: layout.fit)


def _layout(head: str, separator: Separator, score: Score) -> Layout:
    ends, raw = zip(*islice(delimited.records(head, separator), TOP), strict=True)
    rows = [[tidy(cell) for cell in row] for row in raw]
    header = find_header(rows, score)
    width, below = len(rows[header]), [row for row in rows[header + 1 :] if any(row)]
    evenness = sum(len(row) == width for row in below) / len(below) if below else 1
    known = score(rows[header]) if width > 1 else 0
    fit = Fit(
        has_known_names=known > 0,
        is_a_mark=known > 0 and not delimited.is_spaced(separator),
        mostly_even=evenness > 0.5 and width > 1,
        known_names=known,
        evenness=evenness,
    )
    return Layout(fit, separator, rows, header, ends[header])


def _texts(content: Content, encoding: str, size: int, skip: int = 0) -> Iterator[bytes]:
    """The text after `skip` lines as UTF-8, cut between lines and outside quotes."""
    with content.open() as stream:
        if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
            recoded = pa.transcoding_input_stream(pa.PythonFile(stream, "r"), encoding, "utf-8")
            stream = io.BufferedReader(recoded)
        while data := stream.read(size):
            more = [_rest_of_line(stream, content.name)]
            quotes = more[0].count(b'"') + (data.count(b'"') if b'"' in data else 0)
            while quotes % 2 and len(more) < _QUOTED_LINES:
                more.append(_rest_of_line(stream, content.name))
                quotes += more[-1].count(b'"')
            data = b"".join([data, *more])
            if b"\\" in data and b'\\"' in data:  # one byte is ten times quicker to look for
                data = _ESCAPED.sub(_double_quotes, data)
            if skip:
                ends = [end.end() for end in islice(re.finditer(rb"\r\n?|\n|$", data), skip)]
                data, skip = data[ends[-1] :], 0
            yield data


def _rest_of_line(stream: io.BufferedReader, name: str) -> bytes:
    """As `readline`, for any of the three line endings, and no further than the limit."""
    line = b""
    while (ahead := stream.peek(1)) and not line.endswith((b"\n", b"\r")):
        end = re.search(rb"[\r\n]", ahead)
        line += stream.read(end.end() if end else len(ahead))
        if len(line) > MAX_LINE:
            raise InputError(
                f"{name} has a line of over {MAX_LINE >> 20} MB, which is the limit. Check that it "
                "is a table, with a line for each row."
            )
    return line + stream.read(1) if line.endswith(b"\r") and ahead.startswith(b"\n") else line


def _double_quotes(cell: re.Match[bytes]) -> bytes:
    """A quoted cell whose inner quotes follow a backslash (as MySQL's do), in CSV's way."""
    return cell[0] if b'"' not in cell[1] else b'"%s"' % cell[1].replace(b'\\"', b'""')
