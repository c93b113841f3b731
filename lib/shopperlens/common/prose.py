"""Text for notebooks, in which users' names stay text."""

import re
from collections.abc import Iterable

import pandas as pd


def escape(text: object) -> str:
    """Make a name safe to put in Markdown: no markup, formula or table border survives."""
    line = " ".join(str(text).split())
    return re.sub(r"[\\`*\[\]<>|$~&]|\b_|_\b", lambda mark: f"&#{ord(mark[0])};", line)


def listed(names: Iterable[object], empty: str = "none") -> str:
    """Join names as a sentence would, escaped: `a, b and c`."""
    *most, last = [escape(name) for name in names] or [empty]
    return f"{', '.join(most)} and {last}" if most else last


def markdown_table(frame: pd.DataFrame, digits: int = 3) -> str:
    """Draw a frame as a Markdown table. A named index is shown; a bare one is not."""

    def cell(value: object) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, float):
            return f"{round(value, digits) + 0.0:,.{digits}f}"
        return f"{value:,}" if type(value) is int else escape(value)

    flat = frame.reset_index(drop=not any(frame.index.names))
    headers = [" ".join(map(str, c)) if isinstance(c, tuple) else c for c in flat.columns]
    cells = flat.astype(object).map(cell).set_axis([escape(name) for name in headers], axis=1)
    return cells.to_markdown(index=False, disable_numparse=True)
