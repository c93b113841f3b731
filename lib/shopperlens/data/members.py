"""Read a members' list into demographics: a row a customer, a categorical column an attribute."""

import re
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data import bands, columns, customers
from shopperlens.data.account import Tally
from shopperlens.data.cells import DAMAGED, Column, fold
from shopperlens.data.numbers import decimal_mark, number
from shopperlens.data.tables import Table, open_tables

MAX_CLASSES = 100
MAX_STEPS = 10  # distinct numbers that stay classes of their own
_AGE = r"(customer|member)?(age|alter|edad|eta|idade|leeftijd)(in)?(years|yrs)?|年齢|年龄|나이|연령"
_BIRTH = (
    r".*(birth|geburt|naissance|nacimiento|nascita|nascimento|geboorte|生年|出生|생년).*|dob|yob"
    r"|born|jahrgang"
)
_GENDER = r"gender|sex|sexe|sexo|sesso|geschlecht|geslacht|性別|性别|성별"
_ATTRIBUTE = f"{_AGE}|{_BIRTH}|{_GENDER}|.*(income|marital|married|children|kid|agedesc|agegroup).*"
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
    r"|unknown|unk|n\.?/?a|#n/a|<na>|#\w+[!?]|null|nan|nat|\\n|[-?\u2013\u2014]+|missing"
    r"|undisclosed|unspecified"
    r"|not (known|given|stated|specified|provided|available|disclosed)|(prefer|rather) not.*"
    r"|declined|\(blank\)"
    r"|unbekannt|k\.? ?a|keine angabe|inconnue?|desconocido|sconosciuto|onbekend|不明|未知|미상"
)
_SAME = {"y": "yes", "true": "yes", "n": "no", "false": "no"}
_SAME_GENDER = {"f": "female", "woman": "female", "m": "male", "man": "male", "u": ""}


class _Skip(Exception):
    """A column is not an attribute, for the reason given."""


def read_demographics(
    path: str | Path,
    customer: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    exclude: customers.Exclude = None,
    year: int | None = None,
) -> pd.DataFrame:
    """The attributes of each customer, from any kind of file that `read_receipts` takes.

    Birth dates become the age reached in `year`, which is this year unless given.
    `load_demographics` also gives notes on the bands made and the columns skipped.
    """
    return load_demographics(**locals())[0]


def load_demographics(
    path: str | Path,
    customer: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    exclude: customers.Exclude = None,
    year: int | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """The demographics, and notes that hold no customer's ID."""
    notes: list[str] = []
    tables = open_tables(path, lambda row: _score(row, customer), encoding, sheet)
    name = tables[0].name
    cells = pd.concat([_cells(table, tables[0], customer, notes) for table in tables]).fillna("")
    cells = cells.drop(customers.opted_out(cells.index.unique(), customers.opt_outs(exclude)))
    if cells.empty and cells.columns.size:
        raise InputError(f"{name} has no customers below its header. Check the export.")
    attributes = {}
    aged = any(re.fullmatch(_AGE, columns.plain(title)) for title in cells)
    for title, texts in cells.items():
        try:
            if re.fullmatch(_BIRTH, columns.plain(title)) and _is_birth(texts):
                if aged:
                    raise _Skip("the age is given already")
                aged, year = True, year or date.today().year
                notes.append(f"'Age' is the age reached in {year}, from {title!r}.")
                title, texts = "Age", _each(texts, lambda text, year=year: _age(text, year))
            labels = _labels(title, texts)
            attributes[title] = _classes(title, _one_each(name, title, labels), notes)
        except _Skip as why:
            notes.append(f"{title!r} is not used: {why}.")
    if not attributes:
        raise InputError(
            f"{name} has no attribute, such as gender or age. {' '.join(notes)}".strip()
        )
    return pd.DataFrame(attributes, cells.index.unique()).sort_index(), notes


def _score(row: Any, customer: str | None) -> int:
    attributes = sum(bool(re.fullmatch(_ATTRIBUTE, columns.plain(cell))) for cell in row)
    usual = min(2, columns.header_score(row, [], f"id|{_ATTRIBUTE}"))
    named = 10 * bool(customer and columns.plain(customer) in map(columns.plain, row))
    return named + usual + attributes * bool(usual)


def _cells(table: Table, first: Table, customer: str | None, notes: list[str]) -> pd.DataFrame:
    """The table as tidy text, indexed by customer, without the rows that are nobody's."""
    if customer:
        key: int | None = columns.locate(table, customer, "customer")
    else:
        usual = columns.ROLES["customer"]
        key = columns.recognise(table, "customer", (*usual[:4], "id", *usual[4:]))
    if key is None:
        raise columns.refuse(table, "no column looks like the customer", "customer")
    titles = {columns.plain(title): title for title in first.header} if table is not first else {}
    places = [i for i, title in enumerate(table.header) if title and i != key]
    names = [titles.get(columns.plain(table.header[i]), table.header[i]) for i in places]
    if twice := [title for title in names if names.count(title) > 1]:
        raise InputError(f"{table.name} has two columns called {twice[0]!r}. Rename one.")
    frames = [pd.DataFrame(columns=names, index=pd.Index([], dtype="str"), dtype="str")]
    tallies = {"with no customer": Tally(), "with cells that do not fit the header": Tally()}
    for cells, rows, broken in table.batches([key, *places]):
        ids = Column.of(cells[0], ids=True)
        if (damaged := rows[ids.equals(DAMAGED)]).size:
            raise InputError(
                f"{table.name}, row {damaged[0]}: the ID looks like 9.00719E+15, so it has lost "
                f"digits. {customers.REMEDY}"
            )
        frame = pd.DataFrame(
            {n: _series(Column.of(c)) for n, c in zip(names, cells[1:], strict=True)},
            range(len(rows)),
        )
        frame.index, filled = pd.Index(_series(ids)), frame.ne("").any(axis=1).to_numpy()
        nobody = ids.matches(f"|{customers.NOBODY}|{customers.TOTAL}") | (
            ids.matches("[#`].*|.* .* .*") & ~filled
        )
        header = ids.matches(re.sub(r"[\W_]+", ".?", table.header[key]))
        frames.append(frame[~nobody & ~header])
        for tally, found in zip(tallies.values(), (rows[nobody & filled], broken), strict=True):
            tally.add(found)
    notes += [
        f"Rows of {table.name} left out {why}: {t.lines:,} ({t.where})."
        for why, t in tallies.items()
        if t.lines
    ]
    return pd.concat(frames).rename_axis("customer")


def _series(column: Column) -> pd.Series:
    return column.values.take(column.codes).to_pandas().astype("str")


def _each(texts: pd.Series, rule: Any) -> pd.Series:
    codes, distinct = pd.factorize(texts)
    return pd.Series([rule(text) for text in distinct]).take(codes).set_axis(texts.index)


def _is_birth(texts: pd.Series) -> bool:
    """Birth dates or years, and not, say, the country or the month of birth."""
    return texts[texts != ""].head(200).str.contains(r"\d{4}|\d[-/.]\w+[-/.]\d\d").mean() > 0.5


def _age(text: str, year: int) -> str:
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


def _labels(title: str, texts: pd.Series) -> pd.Series:
    """One spelling for each class, and missing values for the unknown."""
    name = columns.plain(title)
    if re.fullmatch("|".join([_PERSONAL, *columns.ROLES["customer"][:2]]), name) and not (
        texts.head(200).str.fullmatch("(?i)|yes|no|y|n|true|false|0|1").all()
    ):
        raise _Skip("it is a name, a contact detail or an ID")
    same = _SAME | (_SAME_GENDER if re.fullmatch(_GENDER, name) else {})
    place = re.search("region|continent|country|market", name)

    def key(text: str) -> str:
        text = re.sub(r"\s*[-\u2013\u2014]\s*", "-", re.sub(r"^(\d+)\.0$", r"\1", fold(text)))
        return (
            ""
            if _UNKNOWN.fullmatch(text) and not (place and text == "na")
            else same.get(text, text)
        )

    spelling: dict[str, str | None] = {"": None}
    for text, _ in sorted(texts.value_counts().items(), key=lambda pair: (-pair[1], pair[0])):
        spelling.setdefault(key(text), re.sub(r"^(\d+)\.0$", r"\1", text))
    labels = _each(texts, lambda text: spelling[key(text)]).astype("str")
    some = labels.dropna().head(200)
    if some.empty:
        raise _Skip("it is empty")
    for pattern, why in (
        (
            r"\S+@\S+|(\+|\(|0)(\d[-() ]{0,2}){8,}|\d{9,}|\d{3}[-. ]\d{3}[-.]\d{4}|https?:.*",
            "contact details or IDs",
        ),
        (f"({columns.DATE_LIKE}).*|(19|20)\\d\\d[01]\\d[0-3]\\d", "dates"),
    ):
        if some.str.fullmatch(pattern).mean() > 0.5:
            raise _Skip(f"it holds {why}")
    if (
        re.search(
            r"(?i:date|joined|since|signup|created|registered)$|(?i:[ _](id|no|number|nr))$"
            r"|[a-z]I[Dd]$",
            title,
        )
        and len(spelling) > MAX_STEPS
    ):
        raise _Skip("it holds dates or IDs")
    if not _numeric(labels) and len(spelling) - 1 > min(
        MAX_CLASSES, max(MAX_STEPS, labels.count() / 2)
    ):
        raise _Skip(f"it has {len(spelling) - 1:,} different values, too many to be classes")
    return labels


def _numeric(labels: pd.Series) -> bool:
    figures = labels.dropna().str.fullmatch(
        r"[^\d<>]{0,1}\d[\d.,' ]*(?i:k|€|y|yrs?|years?|jahre|ans|años|歳|岁|세)?"
    )
    return bool(figures.all() or (figures.mean() >= 0.8 and labels.nunique() > MAX_STEPS))


def _one_each(file: str, title: str, labels: pd.Series) -> pd.Series:
    """One label a customer. A repeated row may fill a gap, but not disagree."""
    if labels.index.is_unique:
        return labels
    known = labels.dropna()
    known = known[~known.rename("label").reset_index().duplicated().to_numpy()]
    if (twice := known.index[known.index.duplicated()]).size:
        raise InputError(
            f"{file}: customer {twice[0]!r} has rows that disagree on {title!r}: "
            f"{' and '.join(map(repr, known[twice[0]]))}. Keep one row for each customer."
        )
    return known.reindex(labels.index.unique())


def _classes(title: str, labels: pd.Series, notes: list[str]) -> pd.Categorical:
    classes = sorted(labels.dropna().unique())
    if _numeric(labels):
        marks = {decimal_mark(text) for text in classes} - {""}
        grouped = all(re.fullmatch(r"\D*\d{1,3}(\.\d00|\.\d{3} ?€)?\D*", text) for text in classes)
        mark = marks.pop() if len(marks) == 1 else "," if grouped else "."
        values = _each(labels.fillna(""), lambda text: number(text, mark)).to_numpy(float)
        edges: Any = None
        if re.fullmatch(_AGE, columns.plain(title)) and np.nanmax(values) > 2 + MAX_STEPS:
            values = np.where((values >= 1) & (values <= 110), np.floor(values), np.nan)
            edges = bands.AGE_EDGES
        elif len(classes) > MAX_STEPS:
            if (
                len(classes) == len(labels)
                and np.nanmax(values) - np.nanmin(values) == len(labels) - 1
            ):
                raise _Skip("it numbers the rows")
            edges = bands.quartile_edges(values)
        if edges:
            banded = bands.band(values, edges)
            notes.append(f"{title!r} is put in bands: {'; '.join(banded.categories)}.")
            if lost := labels.count() - banded.notna().sum():
                notes.append(
                    f"Values of {title!r} that are impossible or no number, taken as unknown: "
                    f"{lost:,}."
                )
            return banded
    order = bands.in_order(classes) if not re.fullmatch(_GENDER, columns.plain(title)) else None
    return pd.Categorical(labels, order or classes, ordered=bool(order))
