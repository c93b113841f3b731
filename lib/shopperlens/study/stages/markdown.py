"""Markdown for notebooks, in which users' names stay text."""

from collections.abc import Iterable

import pandas as pd

from shopperlens.common.prose import escape, listed


def escaped_list(names: Iterable[object], empty: str = "none") -> str:
    """`a, b and c`, safe to put in a finding."""
    return escape(listed(names, empty))


def markdown_table(frame: pd.DataFrame, digits: int = 3) -> str:
    """Draw a frame as a Markdown table. A named index is shown; a bare one is not."""

    def cell(value: object) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, float):
            return f"{round(value, digits) + 0.0:,.{digits}f}"  # adding zero turns -0.0 into 0.0
        return f"{value:,}" if type(value) is int else escape(value)

    def header(name: object) -> str:
        return escape(" ".join(map(str, name)) if isinstance(name, tuple) else name)

    flat = frame.reset_index(drop=not any(frame.index.names))
    cells = flat.astype(object).map(cell).set_axis([header(name) for name in flat], axis=1)
    return cells.to_markdown(index=False, disable_numparse=True)
