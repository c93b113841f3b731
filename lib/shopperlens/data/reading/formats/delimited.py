"""Delimited or space-aligned text, from blocks of lines to columns."""

import csv
import io
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from shopperlens.data.reading.formats.table import Block

Separator = str | tuple[int, ...]  # a mark; two spaces for two or more; or where columns start
SEPARATORS = (",", ";", "\t", "|", "  ", " ")
_UNSEEN = " \t\xa0\ufeff\x1a\0"  # what a blank row may hold
_TEXT = pa.dictionary(pa.int32(), pa.string())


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
                if end > done + 1 and _whole_rows(lines[done:end], separator, width):
                    break
                done = end
                yield done, cells
        if done < len(lines):
            line, done = lines[done].rstrip("\r\n"), done + 1
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            yield done, cells if len(cells) == width else line.split(separator)


def _whole_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether each line has cells enough to be a row by itself."""
    return width > 1 and all(line.count(separator) >= width - 1 for line in lines)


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


def blocks(
    texts: Iterator[bytes], separator: Separator, width: int, places: Sequence[int], row: int
) -> Iterator[Block]:
    """The columns at `places`, from texts that follow row number `row`."""
    workers = min(4, os.cpu_count() or 1)  # more would wait for the cleaning
    with ThreadPoolExecutor(workers) as pool:
        waiting: deque[Future] = deque()
        while True:
            for text in islice(texts, workers + 1 - len(waiting)):
                waiting.append(pool.submit(_parse, text, separator, width, places))
            if not waiting:
                return
            (columns, rows, broken), count = waiting.popleft().result()
            yield Block(columns, rows + row, broken + row)
            row += count


def _parse(
    data: bytes, separator: Separator, width: int, places: Sequence[int]
) -> tuple[Block, int]:
    """A block, and the number of lines in it. Arrow reads it, unless it is ragged."""
    quoted = b'"' in data
    if not is_spaced(separator) and not (quoted and f'{separator} "'.encode() in data):
        with suppress(pa.ArrowInvalid):
            columns = _by_arrow(data, str(separator), width, places)
            count = len(columns[0])
            if not quoted or count == data.count(b"\n") + (not data.endswith(b"\n")):
                return _without_blank_rows(columns, data, str(separator)), count
    return _line_by_line(data, separator, width, places)


def _by_arrow(data: bytes, mark: str, width: int, places: Sequence[int]) -> list[pa.ChunkedArray]:
    every, wanted = [str(place) for place in range(width)], [str(place) for place in places]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=every),
        pyarrow.csv.ParseOptions(delimiter=mark, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            check_utf8=not data.isascii(),
            column_types=dict.fromkeys(wanted, _TEXT),
            include_columns=[*{*wanted}],
        ),
    )
    return [table[name] for name in wanted]


def _without_blank_rows(columns: list[pa.ChunkedArray], data: bytes, mark: str) -> Block:
    """A row that is blank in our columns may have cells in others, so its line is looked at."""
    rows, blank = np.arange(len(columns[0])) + 1, np.ones(len(columns[0]), bool)
    for column in columns:
        coded = column.combine_chunks()
        empty = pc.equal(pc.utf8_trim_whitespace(coded.dictionary), "")
        if not empty.true_count:
            return Block(columns, rows)
        blank &= empty.to_numpy(zero_copy_only=False)[coded.indices.to_numpy()]
    lines = data.splitlines()
    for row in np.flatnonzero(blank):
        blank[row] = not lines[row].strip(f' \t"{mark}'.encode())
    return Block([column.filter(~blank) for column in columns], rows[~blank])


def _line_by_line(
    data: bytes, separator: Separator, width: int, places: Sequence[int]
) -> tuple[Block, int]:
    rows, broken, count = [], [], 0
    unfinished = 0 if data.endswith((b"\n", b"\r")) else len(data.splitlines())  # the last line
    kept: list[list[str]] = [[] for _ in places]
    for count, cells in records(data.decode(), separator, width):
        if not "".join(cells).strip(_UNSEEN):
            continue
        if len(cells) != width:
            cut_off = len(cells) < width and count == unfinished
            if cut_off or is_spaced(separator) or "".join(cells[width:]).strip():
                broken.append(count)
                continue
            cells += [""] * (width - len(cells))
        rows.append(count)
        for column, place in zip(kept, places, strict=True):
            column.append(cells[place])
    columns = [pa.chunked_array([pa.array(column, _TEXT)]) for column in kept]
    return Block(columns, np.array(rows, int), np.array(broken, int)), count
