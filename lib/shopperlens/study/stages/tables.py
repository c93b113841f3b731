"""Stored tables: CSV from which every name comes back as it was typed."""

import io
from pathlib import Path

import pandas as pd

from shopperlens.common.spreadsheets import guard, unguard

# Beside formulas, what would not come back from a CSV file as text, such as `007` or `true`.
_NOT_PLAIN_TEXT = r"[\W\d_]|(?i:true|false|nan|inf|infinity)$"


def as_csv(frame: pd.DataFrame) -> bytes:
    """Without the index, and to six digits."""
    texts = frame.select_dtypes(exclude=["number", "bool"]).astype("str")
    guarded = {name: guard(column, _NOT_PLAIN_TEXT) for name, column in texts.items()}
    text = frame.assign(**guarded).to_csv(index=False, float_format="%.6g", lineterminator="\n")
    return text.encode()


def read_csv(source: Path | bytes) -> pd.DataFrame:
    """The way back from `as_csv`."""
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    frame = pd.read_csv(file, keep_default_na=False, na_values=[""])
    texts = frame.select_dtypes("str")
    return frame.assign(
        **{name: unguard(column, _NOT_PLAIN_TEXT) for name, column in texts.items()}
    )
