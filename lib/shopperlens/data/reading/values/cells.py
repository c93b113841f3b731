"""Columns of cells, held as their distinct values so that a rule runs once a value."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

DAMAGED = "\0"  # stands for an ID whose digits a spreadsheet rounded away
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\ufeff]")
_UNTIDY = r"""[^ -~]|^ | $|  |^="|^'"""
_EXPONENT = r"^[0-9](?:[.,][0-9]+[eE]\+?|[eE]\+)[0-9]{1,2}$"


def tidy(text: str) -> str:
    """The text without stray spaces, unseen characters or a spreadsheet's `="007"` guard."""
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
    return re.sub(r"""^="(.*)"$|^'([0-9]+)$""", r"\1\2", text)


def tidy_id(text: str) -> str:
    """An ID as typed, less what passing through a spreadsheet or a float added to it.

    >>> [tidy_id(text) for text in (" 17850.0", "007", "1e+05", "Ann@Shop.com")]
    ['17850', '007', '100000', 'ann@shop.com']
    """
    text = tidy(text)
    if re.match(_EXPONENT, text):  # spreadsheets round numbers of 12 digits or more
        number = Decimal(text.replace(",", "."))
        digits, power = len(number.as_tuple().digits), number.adjusted()
        if power >= 15 or (power >= 11 and digits <= power):
            return DAMAGED
        return str(int(number)) if number == int(number) else text
    if re.fullmatch(r"\S+@\S+\.\S+", text):
        return text.lower()
    return re.sub(r"^(-?[0-9]+)[.,]00?$", r"\1", text)


def as_typed(cell: Any) -> str:
    """A typed cell as text. A float too long to be exact keeps its exponent, to show that."""
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.0f}" if abs(cell) < 1e15 else f"{cell:.15e}"
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None or cell != cell else str(cell)


def flags(mask: pa.Array) -> np.ndarray:
    return mask.to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Column:
    """Line `i` holds the text `values[codes[i]]`. An empty text is a blank cell."""

    codes: np.ndarray
    values: pa.StringArray

    @classmethod
    def of(cls, cells: pa.ChunkedArray, ids: bool = False) -> Column:
        """Tidy cells of any type, as IDs or as plain text."""
        if pa.types.is_string_view(cells.type):  # as polars has them
            cells = cells.cast(pa.string())
        if pa.types.is_nested(cells.type) or pa.types.is_null(cells.type) or not len(cells):
            cells = pa.chunked_array([[*map(as_typed, cells.to_pylist())]], pa.string())
        coded = pc.dictionary_encode(cells)
        coded = coded.chunk(0) if coded.num_chunks == 1 else coded.combine_chunks()
        values, codes = coded.dictionary, coded.indices
        if pa.types.is_floating(values.type) or "binary" in str(values.type):
            values = pa.array(map(as_typed, values.to_pylist()), pa.string())
        values = values.cast(pa.string())
        values = values.fill_null("") if values.null_count else values
        if codes.null_count:
            codes = codes.cast(pa.int32()).fill_null(len(values))
            values = pa.concat_arrays([values, pa.array([""])])
        column = cls(codes.to_numpy().astype("int32", copy=False), values)
        if not pc.ascii_is_alnum(values).false_count:
            return column
        if ids:
            return column.rewrite(rf"{_UNTIDY}|[.,]00?$|{_EXPONENT}|[A-Z].*@|@.*[A-Z]", tidy_id)
        return column.rewrite(_UNTIDY, tidy)

    def rewrite(self, pattern: str, rule: Callable[[str], str]) -> Column:
        """Apply `rule` to the values in which `pattern` is found."""
        return self._rewrite(pc.match_substring_regex(self.values, pattern), rule)

    def rename(self, names: dict[str, str]) -> Column:
        if not names:
            return self
        return self._rewrite(pc.is_in(self.values, pa.array(names, pa.string())), names.__getitem__)

    def _rewrite(self, chosen: pa.Array, rule: Callable[[str], str]) -> Column:
        if not chosen.true_count:
            return self
        new = pa.array(map(rule, self.values.filter(chosen).to_pylist()), pa.string())
        return _merged(self.codes, pc.replace_with_mask(self.values, chosen, new))

    def patch(self, lines: np.ndarray, other: Column) -> Column:
        """This column, with the cells of `other` on the marked lines."""
        codes = np.where(lines, other.codes + len(self.values), self.codes)
        return _merged(codes, pa.concat_arrays([self.values, other.values]))

    def take(self, lines: np.ndarray | slice) -> Column:
        return Column(self.codes[lines], self.values)

    def where(self, chosen: pa.Array) -> np.ndarray:
        """Mark the lines that hold one of the chosen values."""
        if not chosen.true_count:
            return np.zeros(len(self.codes), bool)
        return flags(chosen)[self.codes]

    def equals(self, text: str) -> np.ndarray:
        return self.where(pc.equal(self.values, text))

    def among(self, texts: Iterable[str]) -> np.ndarray:
        return self.where(pc.is_in(self.values, pa.array(texts, pa.string())))

    def matches(self, pattern: str) -> np.ndarray:
        """Mark the lines whose whole cell fits `pattern`, in any letter case."""
        return self.where(pc.match_substring_regex(self.values, f"(?i)^(?:{pattern})$"))

    def says(self, words: str) -> np.ndarray:
        """As `matches`, and faster, for a pattern that no plain number fits."""
        wordy = pc.invert(pc.ascii_is_decimal(self.values))
        found = pc.match_substring_regex(self.values.filter(wordy), f"(?i)^(?:{words})$")
        return self.where(pc.replace_with_mask(wordy, wordy, found))

    def series(self) -> pd.Series:
        return self.values.take(self.codes).to_pandas().astype("str")

    def arrow(self) -> pa.DictionaryArray:
        """The column for Arrow, with nulls for blank cells."""
        blank = self.equals("")
        codes = pa.array(self.codes, pa.int32(), mask=blank if blank.any() else None)
        return pa.DictionaryArray.from_arrays(codes, self.values, safe=False)


class Census:
    """The number of lines that hold each value, over many batches."""

    def __init__(self) -> None:
        self.parts: list[pa.Table] = []

    def add(self, column: Column, times: int = 1) -> None:
        lines = times * np.bincount(column.codes, minlength=len(column.values))
        table = pa.table({"value": column.values, "lines": lines})
        self.parts.append(table.filter((lines != 0) & flags(pc.not_equal(column.values, ""))))
        if len(self.parts) > 16:  # to bound the memory
            self.total()

    def total(self) -> pd.Series:
        """Lines by value."""
        table = pa.concat_tables(self.parts)
        if len(self.parts) > 1:
            coded = table["value"].combine_chunks().dictionary_encode()
            lines = np.bincount(coded.indices.to_numpy(), table["lines"].to_numpy()).astype(int)
            table = pa.table({"value": coded.dictionary, "lines": lines}).filter(lines != 0)
            self.parts = [table]
        return pd.Series(table["lines"].to_numpy(), pd.Index(table["value"].to_pandas()))


def _merged(codes: np.ndarray, values: pa.StringArray) -> Column:
    coded = values.dictionary_encode()
    return Column(coded.indices.to_numpy()[codes], coded.dictionary)
