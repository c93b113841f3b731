"""Delimited or space-aligned text, a block of lines at a time."""

import csv
import io
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import IO

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from shopperlens.common.errors import InputError

BLOCK = 1 << 24  # characters
SEPARATORS = (",", ";", "\t", "|", "  ", " ")  # two spaces stand for two or more
Opener = Callable[[], IO[bytes]]
csv.field_size_limit(BLOCK)


def detect_encoding(opener: Opener) -> str:
    """Ask chardet, showing it the first cells that are not plain ASCII."""
    with opener() as stream:
        chunks = iter(lambda: stream.read(1 << 20) + stream.readline(1 << 16), b"")
        lines = next((chunk for chunk in chunks if not chunk.isascii()), b"").splitlines()
    telling = b"\n".join(islice((line for line in lines if not line.isascii()), 2000))
    cells = b" ".join(cell for cell in re.split(rb"[,;\t\n]", telling) if not cell.isascii())
    with opener() as stream:
        sample = cells or stream.read(1024)
    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(sample, encoding_era=era, prefer_superset=True)["encoding"] or "utf-8"


def blocks(opener: Opener, encoding: str, size: int, skip: int = 0) -> Iterator[str]:
    """The text after `skip` lines, cut between lines and outside quotes."""
    with io.TextIOWrapper(opener(), encoding, newline="") as stream:
        deque(islice(stream, skip), maxlen=0)
        while text := stream.read(size):
            more = [stream.readline()]
            quotes = more[0].count('"') + (text.count('"') if '"' in text else 0)
            while quotes % 2 and len(more) < 100:
                more.append(stream.readline())
                quotes += more[-1].count('"')
            yield "".join([text, *more])


def records(text: str, separator: str, width: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each record's last line, counted from 1, and its cells.

    A quote that is never closed, or that would swallow whole lines, is taken as plain text.
    """
    lines, done = io.StringIO(text, newline="").readlines(), 0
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


def batches(
    texts: Iterator[str], separator: str, width: int, places: Sequence[int], row: int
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


def _parse(text: str, separator: str, width: int, places: Sequence[int]) -> tuple:
    kind, names = pa.dictionary(pa.int32(), pa.string()), [str(place) for place in places]
    quoted = '"' in text
    if " " not in separator and not (quoted and f'{separator} "' in text):
        with suppress(pa.ArrowInvalid):  # a ragged block is read line by line, below
            data = text.encode()
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=len(data) + 1,
                    column_names=[*map(str, range(width))],
                ),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, kind),
                    include_columns=[*dict.fromkeys(names)],
                ),
            )
            count = len(table)
            if not quoted or count == text.count("\n") + (text[-1] != "\n"):
                return [table[name] for name in names], np.arange(count) + 1, np.arange(0), count
    rows, broken, count = [], [], 0
    cells_at: list[list[str]] = [[] for _ in places]
    for count, cells in records(text, separator, width):
        if len(cells) != width and "".join(cells).strip():
            shifted = " " in separator or "".join(cells[width:]).strip()
            if shifted:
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
