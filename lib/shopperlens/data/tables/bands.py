"""Put an attribute's classes in order, and turn ages and other numbers into bands."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from shopperlens.data.reading.values.cells import fold
from shopperlens.data.reading.values.numbers import number

AGE_EDGES = (25, 35, 45, 55, 65)
_SCALES = (
    "none < very low < low|lower < lower middle|low-medium < medium|mid|middle|average|moderate < "
    "upper middle|medium-high < high|upper < very high",
    "small < medium < large",
    "niedrig|bajo|baja|faible|bas|basso|laag < mittel|medio|media|moyen|midden < hoch|alto|alta"
    "|élevé|hoog",
    "child < teen|teenager|youth < young|young adult < adult < middle[- ]aged? < old|older|senior"
    "|elderly",
    "basic|standard < bronze < silver < gold < platinum < diamond",
    "never < rarely < sometimes|occasionally < often < always",
    "primary|basic < secondary|high school < college|some college < bachelor'?s?|graduate"
    "|graduation < master'?s? < phd|doctorate",
)  # fmt: skip
_FIGURE = r"(\d+(?:[.,]\d+)?) ?(k\b|m\b)?"
_BAND = r"\W*[\d.,]+ ?\S*|\D*[\d.,]+\D{0,3}([-~\u2013\u2014]| (to|bis|a|à|and) )\D{0,4}[\d.,]+\D*"
_BELOW = r"<|≤|under|below|less|up to|younger|unter|bis|moins|menos|meno|미만|이하|未満|以下"
_ABOVE = r">|≥|\+|over|above|more|older|plus|über|más|이상|以上"


def in_order(classes: Sequence[str]) -> list[str] | None:
    """The classes from least to most, or None if they have no order.

    >>> in_order(["100-124K", "Under 15K", "250K+", "15-24K"])
    ['Under 15K', '15-24K', '100-124K', '250K+']
    """
    for scale in _SCALES:
        steps = scale.split(" < ")
        ranks = [
            next((i for i, step in enumerate(steps) if re.fullmatch(step, fold(name))), -1)
            for name in classes
        ]
        if min(ranks) >= 0:
            return [name for _, name in sorted(zip(ranks, classes, strict=True))]
    places = {name: _place(fold(name)) for name in classes}
    if any(np.isnan(place[0]) for place in places.values()):
        return None
    return sorted(classes, key=places.__getitem__)


def _place(text: str) -> tuple[float, int]:
    """A band's first figure, and whether the band lies below it, starts at it or lies above it."""
    if re.fullmatch(r"(none|no)\b.*", text):
        return 0, -1
    side = -1 if re.search(_BELOW, text) else 1 if re.search(_ABOVE, text) else 0
    text = re.sub(r"(?<=\d)[., ](?=\d{3}(?!\d))", "", text)
    figures = re.findall(_FIGURE, text)
    if not figures or not (side or re.fullmatch(_BAND, text)):
        return np.nan, 0
    value, unit = number(figures[0][0]), figures[0][1]
    unit = unit or (figures[-1][1] if value <= number(figures[-1][0]) else "")  # 15-24K
    return value * {"k": 1e3, "m": 1e6}.get(unit, 1), 0 if len(figures) > 1 else side


def band(values: np.ndarray, edges: Sequence[float]) -> pd.Categorical:
    """Ordered bands that start at `edges`, less the empty ones."""
    whole = bool((values[~np.isnan(values)] % 1 == 0).all())
    names = [
        f"{low:,.10g}-{high - whole:,.10g}" if high - whole > low else f"{low:,.10g}"
        for low, high in pairwise(edges)
    ]
    names = [f"Under {edges[0]:,.10g}", *names, f"{edges[-1]:,.10g}+"]
    codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))
    return pd.Categorical.from_codes(codes, names, ordered=True).remove_unused_categories()


def quartile_edges(values: np.ndarray) -> list[float]:
    """Round numbers near the quartiles."""
    quartiles = np.nanquantile(values, [0.25, 0.5, 0.75], method="higher")
    above = values[values > np.nanmin(values)].min()
    return sorted({float(f"{max(edge, above):.3g}") for edge in quartiles})
