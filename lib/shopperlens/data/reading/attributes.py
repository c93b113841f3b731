"""From a column of a members' list to classes, if it describes customers without naming them."""

import re
from collections.abc import Callable
from datetime import date

import numpy as np
import pandas as pd

from shopperlens.data.reading.names import DATE_LIKE, USUAL_NAMES, plain
from shopperlens.data.reading.values.cells import fold
from shopperlens.data.reading.values.numbers import decimal_mark, number
from shopperlens.data.tables import bands
from shopperlens.data.tables.classes import MAX_CLASSES

MAX_STEPS = 10  # distinct numbers that stay classes of their own
AGE = r"(customer|member)?(age|alter|edad|eta|idade|leeftijd)(in)?(years|yrs)?|年齢|年龄|나이|연령"
_BIRTH = (
    r".*(birth|geburt|naissance|nacimiento|nascita|nascimento|geboorte|生年|出生|생년).*|dob|yob"
    r"|born|jahrgang"
)
_GENDER = r"gender|sex|sexe|sexo|sesso|geschlecht|geslacht|性別|性别|성별"
ATTRIBUTE = (
    f"{AGE}|{_BIRTH}|{_GENDER}|.*(income|marital|married|children|kid|salary|agedesc|agegroup).*"
)
_PERSONAL = (
    r"(first|last|full|given|family|middle|sur|nick|user|customer|member|contact|vor|nach"
    r"|display)?names?"
    r"|nom|prenom|nombre|apellidos?|nome|cognome|naam|氏名|名前|姓名|이름|성명|tel|fax|cell|handy"
    r"|plz|cap|ssn|iban|ip"
    r"|.*(email|phone|mobile|telefon|address|adres|street|strasse|direccion|zip|postcode|postal"
    r"|passport|password).*"
    r"|notes?|comments?|remarks?|index|unnamed\d*|row|no|id|uuid|lat(itude)?|lon(gitude)?|lng"
)
_UNKNOWN = re.compile(
    r"|unknown|unk|n\.?/?a|#n/a|<na>|#[\w/]+[!?]|-?inf|null|nan|nat|\\n|[-?\u2013\u2014]+|missing"
    r"|undisclosed|unspecified"
    r"|not (known|given|stated|specified|provided|available|disclosed)|(prefer|rather) not.*"
    r"|declined|\(blank\)"
    r"|unbekannt|k\.? ?a|keine angabe|inconnue?|desconocido|sconosciuto|onbekend|不明|未知|미상"
)
_SAME = {"y": "yes", "true": "yes", "n": "no", "false": "no"}
_SAME_GENDER = {"f": "female", "woman": "female", "m": "male", "man": "male", "u": ""}
_CONTACT = r"\S+@\S+|[+(0](\d[-() ]{0,2}){8,}|\d{9,}|\d{3}[-. ]\d{3}[-.]\d{4}|https?:.*"
_DATED = r".*(date|datum|join|since|sign(ed)?up|created|regist|enrol).*"
_CODED = r".*(occupation|job|code|store|branch|region|city|type|category|segment|cluster).*"
_FIGURE = r"[$€£¥₩]? ?\d[\d.,' ]*(?i:e\+?\d+|k|€|y|yrs?|years?|jahre|ans|años|歳|岁|세)?"


class NotAnAttribute(Exception):
    """A column is skipped, for the reason given."""


def each(texts: pd.Series, rule: Callable[[str], object]) -> pd.Series:
    """`rule` of every text, worked out once for each distinct one."""
    codes, distinct = pd.factorize(texts)
    return pd.Series([*map(rule, distinct.tolist())]).take(codes).set_axis(texts.index)


def is_birth(title: str, texts: pd.Series) -> bool:
    """Birth dates or years, and not, say, the country or the month of birth."""
    years = r"\d{4}|\d[-/.]\w+[-/.]\d\d"
    return bool(re.fullmatch(_BIRTH, plain(title))) and _mostly(texts, f".*({years}).*")


def age(text: str, year: int) -> str:
    """The age reached in `year`. Only the year of birth is read, so day and month need no order."""
    if found := re.search(r"(?<!\d)(1[89]\d\d|20\d\d)(?:\d{4})?(?!\d)", text):
        born = int(found[1])
    elif found := re.match(r"\d\d?[-/. ]\w+[-/. ](\d\d)(?!\d)", text):
        born = year - (year - int(found[1])) % 100
    elif re.fullmatch(r"\d{5}", text):  # a spreadsheet's day number
        born = date.fromordinal(date(1899, 12, 30).toordinal() + int(text)).year
    else:
        return ""
    return str(year - born) if born > 1901 else ""


def tidy_labels(title: str, texts: pd.Series) -> pd.Series:
    """The commonest spelling for each class, and missing values for the unknown."""
    name = plain(title)
    personal = re.fullmatch("|".join([_PERSONAL, *USUAL_NAMES["customer"][:2]]), name)
    if personal and not _mostly(texts, "(?i:yes|no|y|n|true|false|0|1)"):
        raise NotAnAttribute("it is a name, a contact detail or an ID")
    if _mostly(texts, _CONTACT):
        raise NotAnAttribute("it holds contact details or IDs")
    if _mostly(texts, rf"({DATE_LIKE}).*|(19|20)\d\d[01]\d[0-3]\d") or (
        re.fullmatch(_DATED, name) and _mostly(texts, r"\d{4}.*")
    ):
        raise NotAnAttribute("it holds dates")
    if (kinds := texts.nunique()) > 10 * MAX_CLASSES:  # too many for spelling to matter
        if not _mostly(texts, _FIGURE, 0.75):
            raise NotAnAttribute(f"its {kinds:,} different values are too many to be classes")
        return texts.where(texts.str.contains(r"\d"))
    same = _SAME | (_SAME_GENDER if re.fullmatch(_GENDER, name) else {})
    known = ["na"] * bool(re.search("region|continent|country|market", name))
    spelling: dict[str, str | None] = {"": None}
    labels = {}
    for text, _ in sorted(texts.value_counts().items(), key=lambda pair: (-pair[1], pair[0])):
        label = re.sub(r"^(\d+)\.0$", r"\1", text)
        key = re.sub(r"\s*[-\u2013\u2014]\s*", "-", fold(label))
        label = key if key in ("true", "false") else label
        key = "" if _UNKNOWN.fullmatch(key) and key not in known else same.get(key, key)
        labels[text] = spelling.setdefault(key, label)
    return each(texts, labels.get).astype("str")


def classify(title: str, labels: pd.Series, notes: list[str]) -> pd.Categorical:
    """The labels as classes, ordered if they have an order. Numbers are put in bands."""
    name, classes = plain(title), sorted(labels.dropna().unique().tolist())
    if not classes:
        raise NotAnAttribute("it is empty")
    unique = len(classes) == labels.count() >= 5 and not re.fullmatch(ATTRIBUTE, name)
    if (unique and _mostly(labels, r"\d{5,}") and len({*map(len, classes)}) == 1) or (
        len(classes) > MAX_STEPS and re.search(r"(?i:[ _](id|no|nr))$|[a-z]I[Dd]$", title)
    ):
        raise NotAnAttribute("it holds IDs")
    if name.endswith("name") and len(classes) > labels.count() / 2:
        raise NotAnAttribute("it holds names")
    coded = bool(re.fullmatch(f"{_CODED}|{_GENDER}", name)) and not re.match("age|inc", name)
    if not coded and (banded := _banded(name, labels, classes)) is not None:
        notes.append(f"{title!r} is put in bands: {'; '.join(banded.categories)}.")
        if lost := labels.count() - banded.notna().sum():
            notes.append(f"Impossible values of {title!r}, taken as unknown: {lost:,}.")
        return banded
    order = None if coded and all(map(str.isdigit, classes)) else bands.in_order(classes)
    most = min(MAX_CLASSES, max(MAX_STEPS, labels.count() / 2))
    if len(classes) > most or (unique and not order):
        raise NotAnAttribute(f"its {len(classes):,} different values are too many to be classes")
    return pd.Categorical(labels, order or classes, ordered=bool(order))


def _banded(name: str, labels: pd.Series, classes: list[str]) -> pd.Categorical | None:
    """Bands of an age in years, or of any other number with many values."""
    aged = re.fullmatch(AGE, name)
    if not _mostly(labels, _FIGURE, 0.75) or not (aged or len(classes) > MAX_STEPS):
        return None
    marks = {decimal_mark(text) for text in classes if not text.isdigit()} - {""}
    thousands = all(re.search(r"\.\d{3}|^\D*\d{1,3}\D*$", text) for text in classes)
    mark = marks.pop() if len(marks) == 1 else "," if thousands else "."
    values = each(labels.fillna(""), lambda text: number(text, mark)).to_numpy(float)
    if aged and np.nanmax(values) > MAX_STEPS:  # smaller ones number the bands
        possible = (values >= 1) & (values <= 110)
        return bands.band(np.where(possible, np.floor(values), np.nan), bands.AGE_EDGES)
    if len(np.unique(values)) <= MAX_STEPS:
        return None
    if len(classes) == len(labels) == np.nanmax(values) - np.nanmin(values) + 1:
        raise NotAnAttribute("it numbers the rows")
    return bands.band(values, bands.quartile_edges(values))


def _mostly(texts: pd.Series, pattern: str, share: float = 0.5) -> bool:
    filled = texts[texts.notna() & (texts != "")]
    return bool(filled.str.fullmatch(pattern).sum() > share * len(filled))
