"""From a column of a members' list to an attribute: classes, numbers or dates of birth."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa

from shopperlens.common.errors import InputError
from shopperlens.data.reading.values import dates
from shopperlens.data.reading.values.numbers import decimal_mark, number
from shopperlens.data.tables import bands
from shopperlens.data.tables.classes import MAX_CLASSES, MAX_STEPS, age_bands, class_keys
from shopperlens.data.tables.titles import kind_of, plain

FIRST_BIRTH = 1902  # earlier years are placeholders, as is Square's 0000 for no year
_UNKNOWN = re.compile(
    r"|unknown|unk|n\.?/?a|#n/a|<na>|#[\w/]+[!?]|-?inf|null|nan|nat|\\n|[-?\u2013\u2014]+|missing"
    r"|undisclosed|unspecified|declined|\(blank\)"
    r"|not (known|given|stated|specified|provided|available|disclosed)|(prefer|rather) not.*"
    r"|unbekannt|k\.? ?a|keine angabe|inconnue?|desconocido|sconosciuto|onbekend|不明|未知|미상"
)
_CONTACT = r"\S+@\S+|[+(0](\d[-() ]{0,2}){8,}|\d{9,}|\d{3}[-. ]\d{3}[-.]\d{4}|https?:.*"
_CODED = r".*(code|store|branch|region|city|type|segment|cluster).*"  # numbers that have no order
_FIGURE = r"-?[$€£¥₩]? ?\d[\d.,' ]*(?i:e\+?\d+|k|€|y|yrs?|years?|jahre|ans|años|歳|岁|세)?"


class NotAnAttribute(InputError):
    """A column cannot be used, for the reason given."""


def holds_births(cells: list[str]) -> bool:
    """Birth dates or years, and not, say, the country or the month of birth."""
    return _mostly(pd.Series(cells, dtype="str"), r".*(\d{4}|\d[-/.]\w+[-/.]\d\d).*")


def births(texts: pd.Series) -> pd.Series:
    """Dates of birth. A bare year is its first day, which gives the age reached in each year."""
    proofs = dates.proven_orders(pa.array(texts.unique().tolist(), pa.string()))
    order = "mdy" if "mdy" in proofs else "dmy"  # a wrong guess moves a birthday by months at most
    return pd.to_datetime(_each(texts, lambda text: _birth(text, order))).astype("datetime64[us]")


def _birth(text: str, order: str) -> date | None:
    text, born = re.sub(r"[ t]+\d\d?:.*", "", text.lower()), None
    if re.fullmatch(r"\d{5}", text):  # a spreadsheet's day number
        born = date(1899, 12, 30) + timedelta(int(text))
    elif year := re.search(r"(?<!\d)(1[89]|20)\d\d(?=\d{4}$|\D|$)", text):
        born = date(int(year[0]), 1, 1)
    with suppress(ValueError, OverflowError):
        born = dates.day_of(text, "" if text.isdecimal() else order)[0]
    if born and born > date.today() and not re.search(r"\d{4}", text):  # a year of two digits
        born = born.replace(year=born.year - 100)
    return born if born and FIRST_BIRTH <= born.year <= date.today().year else None


def tidy_labels(title: str, texts: pd.Series) -> pd.Series:
    """The commonest spelling for each class, and missing values for the unknown."""
    if _mostly(texts, _CONTACT) and kind_of(title) != "income":
        raise NotAnAttribute("it holds contact details or IDs")
    if (kinds := texts.nunique()) > 10 * MAX_CLASSES:  # too many for spelling to matter
        if not _mostly(texts, _FIGURE, 0.75):
            raise NotAnAttribute(f"its {kinds:,} different values are too many to be classes")
        return texts.where(texts.str.contains(r"\d"))
    commonest_first = texts.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    found = commonest_first.index.tolist()
    spelling: dict[str, str] = {}
    labels: dict[str, str | None] = {}
    for text, key in zip(found, class_keys(title, found), strict=True):
        label = text.lower() if text.lower() in ("true", "false") else text.removesuffix(".0")
        labels[text] = None if _is_unknown(title, key) else spelling.setdefault(key, label)
    return _each(texts, labels.get).astype("str")


def _is_unknown(title: str, key: str) -> bool:
    if key == "na" and re.search("region|continent|country|market", plain(title)):
        return False  # North America, or Namibia
    return bool(_UNKNOWN.fullmatch(key)) or (key == "u" and kind_of(title) == "gender")


def classify(title: str, labels: pd.Series) -> pd.Categorical | np.ndarray:
    """Ages in bands, many other numbers as they are, and the rest as classes, in order if any."""
    classes, kind = sorted(labels.dropna().unique().tolist()), kind_of(title)
    if not classes:
        raise NotAnAttribute("it is empty")
    coded = kind in ("gender", "occupation") or (not kind and re.fullmatch(_CODED, plain(title)))
    if not coded and _mostly(labels, _FIGURE, 0.75):
        values = _numbers(labels, classes)
        if kind == "age" and np.nanmax(values) > MAX_STEPS:  # smaller ones number the bands
            return age_bands(values)
        if len(np.unique(values[~np.isnan(values)])) > MAX_STEPS:
            return values
        if not np.isnan(values[labels.notna()]).any():  # `$45,000` and `45000` are one class
            labels = _each(pd.Series(values, labels.index).fillna(np.inf), _figure).astype("str")
            classes = sorted(labels.dropna().unique().tolist())
    order = None if coded and all(map(str.isdigit, classes)) else bands.in_order(classes)
    all_differ = not kind and len(classes) == labels.count() >= 5
    if len(classes) > min(MAX_CLASSES, max(MAX_STEPS, labels.count() / 2)) or (
        all_differ and not order
    ):
        raise NotAnAttribute(f"its {len(classes):,} different values are too many to be classes")
    return pd.Categorical(labels, order or classes, ordered=bool(order))


def _numbers(labels: pd.Series, classes: list[str]) -> np.ndarray:
    marks = {decimal_mark(text) for text in classes if not text.isdigit()} - {""}
    in_thousands = all(re.search(r"\.\d{3}|^\D*\d{1,3}\D*$", text) for text in classes)
    mark = marks.pop() if len(marks) == 1 else "," if in_thousands else "."
    figures = labels.where(labels.str.fullmatch(_FIGURE), "")
    return _each(figures, lambda text: number(text, mark)).to_numpy(float)


def _figure(value: float) -> str | None:
    return None if np.isinf(value) else f"{value:.15g}"


def _each(values: pd.Series, rule: Callable[..., object]) -> pd.Series:
    """`rule` of every value, worked out once for each distinct one."""
    codes, distinct = pd.factorize(values)
    return pd.Series([*map(rule, distinct.tolist())]).take(codes).set_axis(values.index)


def _mostly(texts: pd.Series, pattern: str, share: float = 0.5) -> bool:
    counts = texts.value_counts(sort=False).drop("", errors="ignore")
    return bool(counts[counts.index.str.fullmatch(pattern)].sum() > share * counts.sum())
