"""Sentences, in which users' names stay text."""

import re
from collections.abc import Iterable


def listed(names: Iterable[object], empty: str = "none") -> str:
    """Join names as a sentence would.

    >>> listed(["tea", "jam", "milk"]), listed([], "nothing")
    ('tea, jam and milk', 'nothing')
    """
    *most, last = [str(name) for name in names] or [empty]
    return f"{', '.join(most)} and {last}" if most else last


def escape(text: object) -> str:
    """Make text safe to put in Markdown: no markup, formula or table border survives."""
    line = " ".join(str(text).split())
    return re.sub(r"[\\`*\[\]<>|$~&]|\b_|_\b", lambda mark: f"&#{ord(mark[0])};", line)
