"""Numbers as people write them: `$1,200.50`, `2,55`, `(40.00)`, `3 pcs`."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopperlens.data.reading.values.cells import Column, flags

EITHER_WAY = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9]*$"  # 1.250 is 1.25 or 1250
_PARTS = re.compile(r"(\D*?)((?:\d[\d.,' ]*|(?<![^\W\d])[.,])?\d+)(e[-+]?\d+)?(\D*)")
_GROUPED = re.compile(r"\d*|[1-9]\d{0,2}(?:([.,' ])\d{2,3})*[.,' ]\d{3}")


def numbers(cells: pa.ChunkedArray, decimal: Callable[[str], str]) -> tuple[np.ndarray, np.ndarray]:
    """Each line's number or NaN, and which lines hold something that is no number.

    `decimal` is asked for the decimal mark only if a value, which it is given, reads both ways.
    """
    kind = cells.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        typed = cells.cast(pa.float64(), safe=False).to_numpy()
        return np.where(np.isinf(typed), np.nan, typed), np.isinf(typed)
    column = Column.of(cells)
    texts = column.values
    unsure = pc.match_substring_regex(texts, EITHER_WAY)
    mark = decimal(texts.filter(unsure)[0].as_py()) if unsure.true_count else "."
    plain = pc.and_not(pc.match_substring_regex(texts, r"^-?[0-9]+(\.[0-9]+)?$"), unsure)
    values = np.empty(len(texts))
    values[flags(plain)] = texts.filter(plain).cast(pa.float64()).to_numpy()
    values[~flags(plain)] = [number(t, mark) for t in texts.filter(pc.invert(plain)).to_pylist()]
    values[np.isinf(values)] = np.nan
    unread = np.isnan(values) & flags(pc.not_equal(texts, ""))
    return values[column.codes], column.where(pa.array(unread))


@lru_cache(maxsize=1 << 17)
def number(text: str, decimal: str = ".") -> float:
    """The number in a cell, or NaN. `decimal` settles only those that read both ways.

    >>> [number(text) for text in ("$1,200.50", "-$40.00", "2,55", "1.234,5 €", "(3)", "45K")]
    [1200.5, -40.0, 2.55, 1234.5, -3.0, 45000.0]
    """
    if text.isdecimal():
        return float(text) if len(text) < 300 else np.nan  # or it would be infinite
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    text = re.sub(r"[.,]-+(?!\d)", "", re.sub("[\u2010-\u2015\u2212\u25b2\u25b3]", "-", text))
    parts = _PARTS.fullmatch(text)
    if not parts or "#" in text:
        return np.nan
    before, digits, exponent, after = parts.groups("")
    mark = decimal_mark(digits + exponent) or decimal
    whole, _, fraction = digits.partition(mark)
    if not _GROUPED.fullmatch(whole) or not (fraction or "0").isdigit():
        return np.nan
    value = float(re.sub(r"\D", "", whole) + "." + fraction + exponent)
    if np.isinf(value):
        return np.nan
    return (-value if _is_negative(before, after) else value) * (1000 if after == "k" else 1)


def _is_negative(before: str, after: str) -> bool:
    """From the text on either side of the digits. A hyphen within a word is no sign."""
    leading = re.search(r"(^|\W)-|-\W*$", before)
    trailing = re.search(r"-\W*$|^- ?[a-z]{3}$", after)  # `40-`, `40 €-` or `40- EUR`
    in_brackets = "(" in before and ")" in after
    return bool(leading or trailing or in_brackets or after.strip() == "cr")


def decimal_mark(text: str) -> str:
    """The decimal mark that a value proves, or an empty text if it proves none."""
    marks = re.findall(r"[.,](?=\d)", text)
    if not marks or re.match(EITHER_WAY, text):
        return "." if marks == [","] and re.search("[£¥₩円원]|^-?[$]", text) else ""
    return marks[-1] if marks.count(marks[-1]) == 1 else ".,".replace(marks[-1], "")
