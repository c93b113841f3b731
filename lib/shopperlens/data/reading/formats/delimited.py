"""Delimited or space-aligned text, a block of lines at a time."""

import codecs
import csv
import io
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import filterfalse, islice, pairwise
from typing import IO, Any

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from shopperlens.common.errors import InputError

BLOCK = 1 << 24  # bytes
MAX_LINE = 1 << 24  # bytes
Separator = str | tuple[int, ...]  # a mark; two spaces for two or more; or where columns start
SEPARATORS = (",", ";", "\t", "|", "  ", " ")
Opener = Callable[[], IO[bytes]]
_ESCAPED = re.compile(rb'(?<![^,;\t|\r\n])"((?:[^"\\\r\n]|\\.)*)"(?![^,;\t|\r\n])')


@contextmanager
def long_cells() -> Iterator[None]:
    """Lift the csv module's limit on a cell, which is the whole process's, and put it back."""
    limit = csv.field_size_limit(MAX_LINE)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def detect_encoding(opener: Opener) -> str:
    """Ask chardet, showing it the first cells that are not plain ASCII."""
    with opener() as stream:
        chunks = iter(lambda: stream.read(1 << 20) + stream.readline(1 << 16), b"")
        chunk = next((chunk for chunk in chunks if not _is_plain(chunk)), b"")
    lines = islice(filterfalse(_is_plain, chunk.split(b"\n")), 2000)
    cells = (cell for line in lines for cell in re.split(rb"[,;\t\r]", line) if not _is_plain(cell))
    wide = chunk.count(0) > len(chunk) / 8  # UTF-16 cannot be cut into cells before it is decoded
    sample = chunk[:4096] if wide else b"\n".join(dict.fromkeys(cells))
    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(sample, encoding_era=era, prefer_superset=True)["encoding"] or "utf-8"


def _is_plain(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data


def blocks(opener: Opener, encoding: str, size: int, skip: int = 0) -> Iterator[bytes]:
    """The text after `skip` lines as UTF-8, cut between lines and outside quotes."""
    with opener() as raw:
        stream: Any = raw
        if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
            recoded = pa.transcoding_input_stream(pa.PythonFile(raw, "r"), encoding, "utf-8")
            stream = io.BufferedReader(recoded)
        while data := stream.read(size):
            more = [stream.readline()]
            quotes = more[0].count(b'"') + (data.count(b'"') if b'"' in data else 0)
            while quotes % 2 and len(more) < 100:
                more.append(stream.readline())
                quotes += more[-1].count(b'"')
            data = b"".join([data, *more])
            if b'\\"' in data:
                data = _ESCAPED.sub(_double_quotes, data)
            if skip:
                ends = [end.end() for end in islice(re.finditer(rb"\r\n?|\n|$", data), skip)]
                data, skip = data[ends[-1] :], 0
            yield data


def _double_quotes(cell: re.Match[bytes]) -> bytes:
    """A quoted cell whose inner quotes follow a backslash (as MySQL's do), in CSV's way."""
    return cell[0] if b'"' not in cell[1] else b'"%s"' % cell[1].replace(b'\\"', b'""')


def records(text: str, separator: Separator, width: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each record's last line, counted from 1, and its cells.

    A quote that is never closed, or that would swallow whole lines, is taken as plain text.
    """
    lines, done = io.StringIO(text, newline="").readlines(), 0
    if isinstance(separator, tuple):
        yield from enumerate((_slice(line.rstrip(), separator) for line in lines), 1)
        return
    if separator == "  ":
        yield from enumerate((re.split(r"\s{2,}", line.strip()) for line in lines), 1)
        return
    if separator == " ":
        lines = [line.strip() + "\n" for line in lines]
    while done < len(lines):
        start, rest = done, map(lines.__getitem__, range(done, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            for cells in reader:
                end = start + reader.line_num
                if end > done + 1 and 0 < width - 1 <= min(
                    line.count(separator) for line in lines[done:end]
                ):
                    break
                done = end
                yield done, cells
        if done < len(lines):
            line, done = lines[done].rstrip("\r\n"), done + 1
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            yield done, cells if len(cells) == width else line.split(separator)


def column_starts(header: str, body: Sequence[str]) -> tuple[int, ...]:
    """Where a printed table's columns start: at gaps in the header that run all the way down."""
    words, starts = [word.span() for word in re.finditer(r"\S+", header)], [0]
    flush_right = all(len(line.rstrip()) == len(header.rstrip()) for line in body)
    for (left, end), (start, right) in pairwise(words):
        gaps = [i for i in range(end, start) if not any(line[i : i + 1].strip() for line in body)]
        filled = (any(line[a:b].strip() for line in body) for a, b in ((left, end), (start, right)))
        if gaps and (start - end > 1 or all(filled)):  # or else one name of two words
            starts.append(start if start - 1 in gaps and not flush_right else gaps[0] + 1)
    return tuple(starts)


def _slice(line: str, starts: tuple[int, ...]) -> list[str]:
    if any(line[start - 1 : start].strip() for start in starts[1:]):
        return [line]  # a cell runs over its column's edge
    return [line[start:end] for start, end in pairwise([*starts, None])]


def is_spaced(separator: Separator) -> bool:
    return isinstance(separator, tuple) or " " in separator


def batches(
    texts: Iterator[bytes], separator: Separator, width: int, places: Sequence[int], row: int
) -> Iterator[tuple[list[pa.ChunkedArray], np.ndarray, np.ndarray]]:
    """The columns at `places`, their row numbers, and the rows that do not fit the header."""
    workers = min(4, os.cpu_count() or 1)
    with ThreadPoolExecutor(workers) as pool:
        waiting: deque[Future] = deque()
        while True:
            for text in islice(texts, workers + 1 - len(waiting)):
                waiting.append(pool.submit(_parse, text, separator, width, places))
            if not waiting:
                return
            columns, rows, broken, count = waiting.popleft().result()
            yield columns, rows + row, broken + row
            row += count


def _parse(data: bytes, separator: Separator, width: int, places: Sequence[int]) -> tuple:
    kind, names = pa.dictionary(pa.int32(), pa.string()), [str(place) for place in places]
    quoted = b'"' in data
    if not is_spaced(separator) and not (quoted and f'{separator} "'.encode() in data):
        with suppress(pa.ArrowInvalid):  # a ragged block is read line by line, below
            every = [str(place) for place in range(width)]
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=every
                ),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    check_utf8=not data.isascii(),
                    column_types=dict.fromkeys(names, kind),
                    include_columns=[*{*names}],
                ),
            )
            count = len(table)
            if not quoted or count == data.count(b"\n") + (not data.endswith(b"\n")):
                return [table[name] for name in names], np.arange(count) + 1, np.arange(0), count
    rows, broken, count, last = [], [], 0, len(data.splitlines())
    cells_at: list[list[str]] = [[] for _ in places]
    for count, cells in records(data.decode(), separator, width):
        if len(cells) != width and "".join(cells).strip():
            cut_off = len(cells) < width and count == last and not data.endswith((b"\n", b"\r"))
            if cut_off or is_spaced(separator) or "".join(cells[width:]).strip():
                broken.append(count)
                continue
        cells += [""] * (width - len(cells))
        rows.append(count)
        for kept, place in zip(cells_at, places, strict=True):
            kept.append(cells[place])
    columns = [pa.chunked_array([pa.array(kept, kind)]) for kept in cells_at]
    return columns, np.array(rows, int), np.array(broken, int), count


def refuse_encoding(name: str, encoding: str | None) -> InputError:
    return InputError(
        f"{name} is not text in the encoding {encoding!r}. Name the right one with --encoding "
        "(encoding= in Python), such as cp1252, or save the file as CSV UTF-8."
    )
