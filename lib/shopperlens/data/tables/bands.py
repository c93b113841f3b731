"""Bands of numbers, such as `25-34`. A band's name is all that is needed to apply it again."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from shopperlens.data.tables.spellings import fold

AGE_EDGES = (25, 35, 45, 55, 65)  # as market research has them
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
_FIGURE = r"((?:^-|(?<=-)-|(?<=under )-)?\d+(?:[.,]\d+)?) ?(k\b|m\b)?"
_THOUSANDS_MARK = r"(?<=\d)(?<!\b0)[., ](?=\d{3}(?!\d))"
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
    spans = {name: limits(name) for name in classes}
    return None if np.isnan(list(spans.values())).any() else sorted(classes, key=spans.__getitem__)


def limits(name: str) -> tuple[float, float]:
    """The lowest and highest figure of a band, or NaN if the name is no band.

    >>> [limits(name) for name in ("Under 25", "15-24K", "51,700+", "3")]
    [(-inf, 25.0), (15000.0, 24000.0), (51700.0, inf), (3.0, 3.0)]
    """
    text = re.sub(_THOUSANDS_MARK, "", fold(name))
    if re.fullmatch(r"(none|no)\b.*", text):
        return -np.inf, 0.0
    below, above = re.search(_BELOW, text), re.search(_ABOVE, text)
    figures = re.findall(_FIGURE, text)
    if not figures or not (below or above or re.fullmatch(_BAND, text)):
        return np.nan, np.nan
    (first, first_unit), (last, last_unit) = figures[0], figures[-1]
    low, high = float(first.replace(",", ".")), float(last.replace(",", "."))
    if not first_unit and low <= high:  # 15-24K
        first_unit = last_unit
    scale = {"": 1.0, "k": 1e3, "m": 1e6}
    low, high = low * scale[first_unit], high * scale[last_unit]
    if len(figures) == 1 and below:
        return -np.inf, high
    return (low, np.inf) if len(figures) == 1 and above else (low, high)


def find_bands(values: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Each value's place among named bands, or -1. A band that ends at 34 holds 34.5."""
    places = np.full(len(values), -1)
    spans = [(*limits(name), place) for place, name in enumerate(names)]
    for low, high, place in sorted(span for span in spans if not np.isnan(span[0])):
        end = high if low == -np.inf and high else high + 1  # `Under 25` does not hold 25
        places[(values >= low) & (values < end)] = place
    return places


def band(values: np.ndarray, edges: Sequence[float]) -> pd.Categorical:
    """Ordered bands that start at `edges`, less the empty ones."""
    step = 1 if (values[~np.isnan(values)] % 1 == 0).all() else 0  # from a band's end to the next
    inner = [_band_name(low, high - step) for low, high in pairwise(edges)]
    names = [f"Under {_figure(edges[0])}", *inner, f"{_figure(edges[-1])}+"]
    codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))
    return pd.Categorical.from_codes(codes, names, ordered=True).remove_unused_categories()


def quartile_edges(values: np.ndarray) -> list[float]:
    """Round numbers near the quartiles."""
    quartiles = np.nanquantile(values, [0.25, 0.5, 0.75], method="higher")
    second_lowest = values[values > np.nanmin(values)].min()  # so that no band is empty
    return sorted({float(f"{max(edge, second_lowest):.3g}") for edge in quartiles})


def _band_name(low: float, high: float) -> str:
    return f"{_figure(low)}-{_figure(high)}" if high > low else _figure(low)


def _figure(value: float) -> str:
    return f"{value:,.10f}".rstrip("0").rstrip(".")
