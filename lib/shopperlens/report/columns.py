"""The columns of the customers' table: their names, and their values for a batch of customers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from shopperlens.data.tables.counts import Lines
from shopperlens.demographics.labels import class_numbers
from shopperlens.report.tills import TILL_CARD, TillRule
from shopperlens.rhythms.forecast.model import VisitForecast
from shopperlens.rhythms.forecast.stages import STAGES
from shopperlens.rhythms.habits.model import HabitModel
from shopperlens.rhythms.visits import DAY_ZERO, Visits

TEXT, WHOLE, NUMBER = pa.string(), pa.int64(), pa.float64()
SOURCES = pd.CategoricalDtype(["declared", "inferred", "base rate", "unsure", "not predictable"])
OF_VISITS = {
    "segment": TEXT,
    "visits": WHOLE,
    "spend": NUMBER,
    "last visit": TEXT,
    "visit chance": NUMBER,
    "stage": TEXT,
    "best day": TEXT,
    "best hour": WHOLE,
    "timing source": TEXT,
}
_COUNTED = ["visits", "spend", "last visit"]  # which a till card has too
_BLANK_TYPES = {TEXT: "str", WHOLE: "Int64", NUMBER: "float64"}


@dataclass(frozen=True)
class AttributeColumns:
    """One attribute's columns. `title` is its name, unless another column has that."""

    title: str
    classes: list[Any]  # those that have a column of their own

    @property
    def source(self) -> str:
        return f"{self.title} source"

    def chance_of(self, label: object) -> str:
        return f"{self.title}={label} probability"

    @property
    def types(self) -> dict[str, pa.DataType]:
        own = {self.title: TEXT, f"{self.title} probability": NUMBER, self.source: TEXT}
        return own | {self.chance_of(label): NUMBER for label in self.classes}

    def values(
        self,
        declared: pd.Series,
        chances: pd.DataFrame | None,
        blind: pd.Series | bool,
        confidence: float,
    ) -> pd.DataFrame:
        """`chances` is `None` if it was not learned. `blind` customers got only the base rates."""
        given = declared.notna()
        value, chance = declared.astype("str"), pd.Series(np.nan, declared.index)
        source = pd.Series("not predictable", declared.index)
        each = np.full((len(declared), len(self.classes)), np.nan)
        if chances is not None:
            sure = chances.max(axis=1) >= confidence
            chance = chances.max(axis=1).where(sure).round(4)
            value = value.where(given, chances.idxmax(axis=1).astype("str").where(sure))
            source = source.case_when([(blind, "base rate"), (sure, "inferred"), (~sure, "unsure")])
            named = chances.rename(columns=str).reindex(
                columns=[*map(str, self.classes)], fill_value=0
            )
            each[:] = named.round(4)
        if self.classes:
            places = class_numbers(declared[given], self.classes)
            each[given] = places[:, None] == np.arange(len(self.classes))
        columns = [value, chance.mask(given, 1.0), source.mask(given, "declared").astype(SOURCES)]
        return pd.DataFrame(dict(zip(self.types, [*columns, *each.T], strict=True)))


def of_visits(
    receipts: pd.DataFrame,
    lines: pd.Series,
    habits: HabitModel | None,
    forecast: VisitForecast | None,
    rule: TillRule | None,
    end: pd.Timestamp | None,
) -> pd.DataFrame:
    """The columns `OF_VISITS`. One that the receipts cannot fill is blank."""
    table, counted, days = pd.DataFrame(index=lines.index), Lines(receipts), 0
    if "amount" in counted.schema:
        table["spend"] = counted.totals("spend").round(2)
    if "time" in counted.schema or habits or forecast:
        visits = Visits.of(receipts)
        last = (DAY_ZERO.to_datetime64().astype("datetime64[D]") + visits.last_day).astype(str)
        table["visits"] = visits.counts
        table["last visit"] = pd.Series(last, lines.index, "str").where(visits.counts > 0)
        days = pd.Series(visits.last_day - visits.first_day + 1, lines.index)
        if habits:
            table = table.join(habits.assign(visits).drop(columns="visits"))
        if forecast:
            outlook = forecast.outlook(visits, end).round(4)
            table = table.join(outlook.fillna({"stage": "occasional"}))  # those with no visit
    for name, kind in OF_VISITS.items():
        if name not in table:
            table[name] = pd.Series(index=lines.index, dtype=_BLANK_TYPES[kind])
    table["stage"] = table["stage"].astype(pd.CategoricalDtype([*STAGES, TILL_CARD]))
    if rule is not None and (cards := rule.marks(lines, days)).any():
        table.loc[cards, table.columns.difference(_COUNTED)] = None
        table.loc[cards, "stage"] = TILL_CARD
    return table[[*OF_VISITS]]
