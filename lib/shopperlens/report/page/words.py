"""Numbers and dates as a person would write them."""

import pandas as pd

from shopperlens.data.tables.titles import kind_of

_ANSWERS = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}


def percent(share: float) -> str:
    """A whole percentage that never rounds some to none, or most to all."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def money(amount: float) -> str:
    """In the receipts' own currency, which they do not name."""
    return f"{amount:,.2f}" if abs(amount) < 100 else f"{amount:,.0f}"


def change(before: float, after: float) -> str:
    """Such as `up 4%`."""
    if before <= 0:
        return "not comparable"
    rise = after / before - 1
    return "level" if abs(rise) < 0.005 else f"{'up' if rise > 0 else 'down'} {abs(rise):,.0%}"


def day(date: object) -> str:
    """Such as `3 February 2024`."""
    return f"{pd.Timestamp(date):%d %B %Y}".lstrip("0")


def hour(start: int) -> str:
    """Such as `17:00 to 18:00`."""
    return f"{start:02}:00 to {start + 1:02}:00"


def are(attribute: str, label: object) -> str:
    """What customers of a class are or have, to follow `who` or a share.

    >>> are("Age", "55+"), are("Kids", "no"), are("Sex", "F"), are("Marital status", "single")
    ('are aged 55+', 'have no children', 'have Sex “F”', 'are single')
    >>> are("Kids", True), are("Married", False)
    ('have children', 'have “no” for Married')
    """
    kind, text = kind_of(attribute), str(label)
    answer = _ANSWERS.get(text.lower())
    has_figure = any(mark.isdigit() for mark in text)
    if kind == "children" and answer:
        return "have children" if answer == "yes" else "have no children"
    if answer:
        return f"have “{answer}” for {attribute}"
    if kind in ("age", "income") and has_figure and len(text) > 1:
        return f"are aged {text}" if kind == "age" else f"have an income of {text}"
    if kind in ("age", "gender", "marital status") and text.isalpha() and len(text) > 3:
        return f"are {text.lower()}"
    return f"have {attribute} “{text}”"


def capital(text: str) -> str:
    """The text, to start a sentence or a title."""
    return text[:1].upper() + text[1:]
