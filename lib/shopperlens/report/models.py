"""The fitted models together, and the table that they give: a row for every customer."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from shopperlens.common import archive
from shopperlens.common.errors import InputError
from shopperlens.data.tables.counts import Receipts
from shopperlens.data.tables.ids import by_customer
from shopperlens.demographics.baskets import Baskets
from shopperlens.report import engines
from shopperlens.rhythms.segmentation.segments import Segments

if TYPE_CHECKING:  # torch, which rhythms alone do not need
    from shopperlens.demographics.recommended.model import DemographicModel

SETTINGS = "models.json"
DEMOGRAPHICS = "demographics.shopperlens"
SEGMENTS = "segments.shopperlens"
FILES = [SETTINGS, DEMOGRAPHICS, SEGMENTS]
SOURCES = pd.CategoricalDtype(["declared", "inferred", "base rate", "unsure", "not predictable"])


class Scores(NamedTuple):
    table: pd.DataFrame
    probabilities: pd.DataFrame  # of every class; no columns if there is no model


@dataclass(frozen=True, repr=False, eq=False)
class Models:
    """What `fit_models` gives and `shopperlens report` saves. It holds no customer's ID."""

    demographics: "DemographicModel | None"
    segments: Segments | None
    attributes: list[str]
    confidence: float  # below which a value is left unknown
    notes: list[str]  # what was skipped or sampled

    def __post_init__(self) -> None:
        if not 0 <= self.confidence <= 1:
            raise InputError(f"confidence is {self.confidence}. Give a probability from 0 to 1.")

    def score(self, receipts: Receipts, known: pd.DataFrame | None = None) -> Any:
        """A row for every customer: segment, rhythm shares, and each attribute's value,
        probability and source. Values declared in `known` are kept, and sharpen the rest.

        pandas and DuckDB give a pandas frame. Spark gives a Spark frame, made on the executors.
        """
        if engines.on_spark(receipts):
            return engines.on_executors(receipts, partial(self.score, known=known), self.schema)
        return self.apply(receipts, known).table

    def apply(self, receipts: Receipts, known: pd.DataFrame | None = None) -> Scores:
        """`score` on one machine, with the probabilities behind it."""
        known = by_customer(pd.DataFrame() if known is None else known).rename(columns=str)
        parts = [self._batch(lines, known) for lines in engines.batches(receipts)]
        table = pd.concat(part.table for part in parts)
        probabilities = pd.concat(part.probabilities for part in parts)
        return Scores(table.sort_index(), probabilities.sort_index())

    @property
    def learned(self) -> list[str]:
        """The attributes that receipts were shown to predict. No other is inferred."""
        if self.demographics is None:
            return []
        return self.demographics.quality_.query("learned").index.tolist()

    @property
    def schema(self) -> pa.Schema:
        """The columns of `score`, after its index."""
        text, whole, number = pa.string(), pa.int64(), pa.float64()
        columns = [("customer", text), ("lines", whole)]
        if self.segments is not None:
            columns += [("segment", text), ("visits", whole)]
            columns += [(f"{name} share", number) for name in self.segments.rhythms.names]
        for name in self.attributes:
            taken = {title.casefold() for title, _ in columns}
            while taken & {f"{name}{end}".casefold() for end in ("", " probability", " source")}:
                name += " (attribute)"
            columns += [(name, text), (f"{name} probability", number), (f"{name} source", text)]
        return pa.schema(columns)

    def save(self, folder: str | Path) -> None:
        """Write a folder that `load_models` opens. `shopperlens.load` opens each half's file."""
        halves = {DEMOGRAPHICS: self.demographics, SEGMENTS: self.segments}
        files = {name: half for name, half in halves.items() if half is not None}
        for name, half in files.items():
            half.save(Path(folder, name))
        settings = {name: vars(self)[name] for name in ("attributes", "confidence", "notes")}
        with archive.replacing(Path(folder, SETTINGS)) as draft:
            draft.write_text(json.dumps(settings | {"files": list(files)}, indent=2))

    def _batch(self, receipts: pd.DataFrame, known: pd.DataFrame) -> Scores:
        lines = engines.line_counts(receipts)
        known = known.reindex(lines.index, columns=self.attributes)
        columns, probabilities, blind = [lines], pd.DataFrame(index=lines.index), False
        if self.segments is not None:
            columns += [column for _, column in self.segments.assign(receipts).round(4).items()]
        if self.demographics is not None and self.learned:
            baskets = Baskets(receipts)
            probabilities = self.demographics.predict_proba(baskets, known)
            blind = self.demographics.coverage(baskets)["base_rates"]
        for name in self.attributes:
            chances = probabilities[name] if name in self.learned else None
            columns += self._attribute(known[name], chances, blind)
        return Scores(
            pd.concat(columns, axis=1).set_axis(self.schema.names[1:], axis=1), probabilities
        )

    def _attribute(
        self, declared: pd.Series, chances: pd.DataFrame | None, blind: pd.Series | bool
    ) -> list[pd.Series]:
        """The value, its probability and its source. `blind` customers got only the base rates."""
        given = declared.notna()
        value, chance = declared.astype("str"), pd.Series(np.nan, declared.index)
        source = pd.Series("not predictable", declared.index)
        if chances is not None:
            sure = chances.max(axis=1) >= self.confidence
            chance = chances.max(axis=1).where(sure).round(4)
            value = value.where(given, chances.idxmax(axis=1).astype("str").where(sure))
            source = source.case_when([(blind, "base rate"), (sure, "inferred"), (~sure, "unsure")])
        return [value, chance.mask(given, 1.0), source.mask(given, "declared").astype(SOURCES)]


def load_models(folder: str | Path) -> Models:
    """Open the models that `shopperlens report` or `Models.save` wrote to a folder."""
    try:
        settings = json.loads(Path(folder, SETTINGS).read_bytes())
        files = settings.pop("files")
    except (OSError, ValueError, KeyError):
        raise InputError(
            f"{folder} has no readable {SETTINGS}. Name a folder that 'shopperlens report' wrote."
        ) from None
    halves = {name: archive.load(Path(folder, name)) for name in files}
    return Models(halves.get(DEMOGRAPHICS), halves.get(SEGMENTS), **settings)
