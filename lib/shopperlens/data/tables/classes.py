"""The classes of an attribute: making them from values, and placing later values among them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.tables import bands
from shopperlens.data.tables.codes import within
from shopperlens.data.tables.counts import Lines, Receipts
from shopperlens.data.tables.spellings import fold
from shopperlens.data.tables.titles import kind_of

MAX_CLASSES = 100  # more are codes or names, and nobody could read a report on them
MAX_STEPS = 10  # distinct numbers that stay classes of their own, as counts of children should
POSSIBLE_AGES = (1, 110)  # others are placeholders, such as 0 and 999
# Labels that mean the same, for any attribute and for some kinds.
_SAME = {
    None: {"1": "yes y true ja oui sí sì sim", "0": "no n false nein non não nee"},
    "gender": {
        "female": "f w woman women weiblich frau femme mujer féminin femenino femmina feminino "
        "vrouw 女 女性 여 여자 여성",
        "male": "m man men männlich mann h homme hombre masculin masculino maschio "
        "男 男性 남 남자 남성",
    },
    "marital status": {"married": "m", "single": "s", "divorced": "d", "widowed": "w"},
}


def class_keys(title: str, labels: Sequence[Any]) -> list[str]:
    """What labels of one class share.

    >>> class_keys("Gender", ["F", "female ", "M"]), class_keys("Kids", [1.0, "1", True, "Yes"])
    (['female', 'female', 'male'], ['1', '1', '1', '1'])
    """
    groups = _SAME[None] | _SAME.get(kind_of(title), {})
    same = {word: key for key, words in groups.items() for word in words.split()}
    texts = [re.sub(r"\s*[-\u2013\u2014]\s*", "-", fold(str(label))) for label in labels]
    if {"h", "hombre", "mujer"} & {*texts} and not {"f", "femme"} & {*texts} and "m" in same:
        same["m"] = same.get("mujer", same["m"])  # in Spanish
    return [same.get(text, re.sub(r"^(-?\d+)\.0$", r"\1", text)) for text in texts]


def has_births(demographics: pd.DataFrame) -> bool:
    """Whether a column holds dates, which stand for the age that they give."""
    return any(kind.kind == "M" for kind in demographics.dtypes)


def with_ages(demographics: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """Dates of birth as the bands of age on that day."""
    aged = demographics.copy()
    for title, born in demographics.items():
        if born.dtype.kind == "M":
            birthday_to_come = born.dt.month * 100 + born.dt.day > day.month * 100 + day.day
            years = day.year - born.dt.year - birthday_to_come
            aged[title] = age_bands(years.to_numpy(float, na_value=np.nan))
    return aged


def aged_for(
    demographics: pd.DataFrame, receipts: Receipts, this_year: bool = False
) -> pd.DataFrame:
    """`with_ages` on the receipts' last day, or at the end of `this_year`."""
    if not has_births(demographics):
        return demographics
    year_end = pd.Timestamp(pd.Timestamp.today().year, 12, 31)
    return with_ages(demographics, year_end if this_year else Lines(receipts).last_day)


def age_bands(years: np.ndarray) -> pd.Categorical:
    """Ages in years as bands. An impossible age is unknown."""
    possible = (years >= POSSIBLE_AGES[0]) & (years <= POSSIBLE_AGES[1])
    return bands.band(np.where(possible, np.floor(years), np.nan), bands.AGE_EDGES)


def with_bands(demographics: pd.DataFrame) -> pd.DataFrame:
    """Columns of many different numbers as bands: the usual ones for ages, or else quartiles."""
    banded = demographics.copy()
    for title, values in demographics.items():
        if values.dtype.kind in "iuf" and values.nunique() > MAX_STEPS:
            numbers = values.to_numpy(float, na_value=np.nan)
            if kind_of(str(title)) == "age":
                banded[title] = age_bands(numbers)
            else:
                banded[title] = bands.band(numbers, bands.quartile_edges(numbers))
    return banded


def classes_of(values: pd.Series | pd.Categorical) -> list[Any]:
    """The classes in use, in order, as values that a saved file can hold."""
    found = pd.Categorical(values).remove_unused_categories().categories.tolist()
    return [label if isinstance(label, str | int | float) else str(label) for label in found]


def on_terms(values: pd.Series, classes: Sequence[Any]) -> pd.Series:
    """Each value as the class that it spells, or the band that it falls in. Others stay.

    >>> on_terms(pd.Series(["Female", "m", "X"], name="Sex"), ["F", "M"]).tolist()
    ['F', 'M', 'X']
    """
    codes, found = pd.factorize(
        values.mask(np.isinf(values)) if values.dtype.kind == "f" else values
    )
    labels, title = found.tolist(), str(values.name)
    numbers = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").to_numpy(float)
    names = [str(name) for name in classes]
    ranged = any(np.diff(bands.limits(name))[0] > 0 for name in names)
    places = bands.find_bands(numbers, names) if ranged else np.full(len(labels), -1)

    by_text = {name: place for place, name in enumerate(names)}
    by_key = {key: place for place, key in enumerate(class_keys(title, classes))}
    rest = np.flatnonzero(places < 0)
    for row, key in zip(rest, class_keys(title, [labels[row] for row in rest]), strict=True):
        places[row] = by_text.get(str(labels[row]), by_key.get(key, -1))

    pairs = zip(labels, places, strict=True)
    placed = [label if place < 0 else classes[place] for label, place in pairs]
    return pd.Series(np.array([*placed, None], object)[codes], values.index, name=values.name)


def are_new_bands(labels: pd.Series, classes: Sequence[Any]) -> np.ndarray:
    """Mark the numbers or bands that lie clear of all the classes, as `65+` is of younger ones."""
    spans = [bands.limits(str(name)) for name in classes]

    def is_clear(label: str) -> bool:
        low, high = bands.limits(label)
        return all(low >= end or high <= start for start, end in spans)

    return labels.map({label: is_clear(label) for label in labels.unique()}).to_numpy(bool)


def refuse_ids(title: str, classes: Sequence[str], customers: pd.Index) -> None:
    """Refuse an attribute whose classes are customers, as those of `Referred by` are."""
    if all(name.isdecimal() and int(name) <= 2 * MAX_STEPS for name in classes):
        return  # levels or counts, which any IDs that start at 1 would include
    if within(pd.Index(classes, dtype="str"), customers).sum() >= max(1, len(classes) / 2):
        raise InputError(
            f"The values of {title!r} are customers' IDs, which a report may not show. "
            "Leave that attribute out."
        )
