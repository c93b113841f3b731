"""The fitted models together, and the table that they give: a row for every customer."""

import json
import tempfile
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from shopperlens.common import archive
from shopperlens.common.errors import InputError
from shopperlens.common.files import checksum, move_all
from shopperlens.data.reading.record import Options, Reading
from shopperlens.data.tables.classes import aged_for, on_terms
from shopperlens.data.tables.counts import Receipts
from shopperlens.data.tables.ids import by_customer, refuse_other_names, refuse_strangers
from shopperlens.demographics.baskets import Baskets
from shopperlens.report import engines
from shopperlens.rhythms.segmentation.segments import Segments

if TYPE_CHECKING:  # torch, which rhythms alone do not need
    from shopperlens.demographics.recommended.model import DemographicModel

SETTINGS = "models.json"
DEMOGRAPHICS = "demographics.shopperlens"
SEGMENTS = "segments.shopperlens"
READING = "reading.json"
FILES = [SETTINGS, DEMOGRAPHICS, SEGMENTS, READING]
SOURCES = pd.CategoricalDtype(["declared", "inferred", "base rate", "unsure", "not predictable"])


class Scores(NamedTuple):
    table: pd.DataFrame
    probabilities: pd.DataFrame  # of every class; no columns if there is no model
    unseen: int = 0  # lines of items that the model does not know


@dataclass(frozen=True, repr=False, eq=False)
class Models:
    """What `fit_models` gives and `shopperlens report` saves. It holds no customer's ID."""

    demographics: "DemographicModel | None"
    segments: Segments | None
    attributes: list[str]
    confidence: float  # below which a value is left unknown
    notes: list[str]  # what was skipped or sampled
    reading: Reading = field(default_factory=Reading)  # to read later files `like` the first

    def __post_init__(self) -> None:
        if not 0 <= self.confidence <= 1:
            raise InputError(f"confidence is {self.confidence}. Give a probability from 0 to 1.")

    def score(self, receipts: Receipts, known: pd.DataFrame | None = None) -> Any:
        """A row for every customer: segment, rhythm shares, and each attribute's value,
        probability and source. Values declared in `known` are kept, and sharpen the rest.

        pandas and DuckDB give a pandas frame. Spark gives a Spark frame, made on the executors.
        """
        if not engines.on_spark(receipts):
            return self.apply(receipts, known).table
        work = partial(self._table, known=self._on_own_terms(known, receipts))
        return engines.on_executors(receipts, work, self.schema)

    def apply(self, receipts: Receipts, known: pd.DataFrame | None = None) -> Scores:
        """`score` on one machine, with the probabilities behind it."""
        known = self._on_own_terms(known, receipts)
        parts = [self._batch(lines, known) for lines in engines.batches(receipts)]
        table = pd.concat(part.table for part in parts)
        probabilities = pd.concat(part.probabilities for part in parts)
        unseen = sum(part.unseen for part in parts)
        return Scores(table.sort_index(), probabilities.sort_index(), unseen)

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
        """Write a folder that `load_models` opens, or leave it as it was.

        `shopperlens.load` opens each half's file.
        """
        folder = Path(folder).expanduser()
        if folder.is_file():
            raise InputError(f"{folder} is a file. Name a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        reading = self._reading_for(folder)
        parts = {DEMOGRAPHICS: self.demographics, SEGMENTS: self.segments, READING: reading}
        with tempfile.TemporaryDirectory(prefix=".shopperlens-models-", dir=folder) as name:
            draft, files = Path(name), {}
            for file, part in parts.items():
                if part is not None:
                    part.save(draft / file)
                    files[file] = checksum(draft / file)
            settings = {name: vars(self)[name] for name in ("attributes", "confidence", "notes")}
            settings |= {"version": archive.VERSION, "files": files}
            (draft / SETTINGS).write_text(json.dumps(settings, indent=2))
            old = [(folder / f, draft / f"old {f}") for f in FILES if (folder / f).exists()]
            move_all(old + [(draft / file, folder / file) for file in [*files, SETTINGS]])

    def _reading_for(self, folder: Path) -> Reading:
        """Models that read no file keep what a report's folder knows of files and opt-outs."""
        own = self.reading
        if own.columns or not (folder / READING).exists():
            return own
        earlier = Reading.load(folder / READING)
        options = replace(earlier.options, context=own.options.context)
        return replace(
            earlier, options=options, classes=own.classes, ages_this_year=own.ages_this_year
        )

    def _on_own_terms(self, known: pd.DataFrame | None, receipts: Receipts) -> pd.DataFrame:
        """Declared values under the classes and bands that these models were fitted with."""
        known = by_customer(pd.DataFrame() if known is None else known).rename(columns=str)
        refuse_other_names(known, self.attributes)
        if len(known) and not engines.has_any_of(receipts, known.index):
            refuse_strangers(engines.some_customers(receipts), known.index)
        known = known.reindex(columns=self.attributes)
        known = aged_for(known, receipts, self.reading.ages_this_year)
        for name, classes in self.reading.classes.items():
            known[name] = on_terms(known[name], classes)
        return known

    def _table(self, receipts: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
        return self._batch(receipts, known).table

    def _batch(self, receipts: pd.DataFrame, known: pd.DataFrame) -> Scores:
        lines = engines.line_counts(receipts)
        known = known.reindex(lines.index)
        columns, probabilities, blind, unseen = [lines], pd.DataFrame(index=lines.index), False, 0
        if self.segments is not None:
            columns += [column for _, column in self.segments.assign(receipts).round(4).items()]
        if self.demographics is not None and self.learned:
            baskets = Baskets(receipts)
            probabilities = self.demographics.predict_proba(baskets, known)
            coverage = self.demographics.coverage(baskets)
            blind, unseen = coverage["base_rates"], int(coverage["unseen"].sum())
        for name in self.attributes:
            chances = probabilities[name] if name in self.learned else None
            columns += self._attribute(known[name], chances, blind)
        table = pd.concat(columns, axis=1).set_axis(self.schema.names[1:], axis=1)
        return Scores(table, probabilities, unseen)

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
    folder = Path(folder).expanduser()
    try:
        saved = json.loads((folder / SETTINGS).read_bytes())
        version, files = saved.get("version", 1), saved["files"]
        settings = list(saved["attributes"]), float(saved["confidence"]), list(saved["notes"])
    except (OSError, AttributeError, KeyError, TypeError, ValueError):
        raise InputError(
            f"{folder} has no readable {SETTINGS}. Name a folder that 'shopperlens report' or "
            "Models.save wrote."
        ) from None
    archive.refuse_newer(version, folder)
    who, when = (archive.load(folder / f) if f in files else None for f in (DEMOGRAPHICS, SEGMENTS))
    if version == 1:
        return Models(who, when, *settings, _reading_of_format_1(folder, who))
    for file in (file for file in (DEMOGRAPHICS, SEGMENTS) if file in files):
        if not (folder / file).is_file() or checksum(folder / file) != files[file]:
            raise InputError(
                f"{folder / file} is not the file that was saved with the others there. "
                "Restore the folder, or fit again."
            )
    return Models(who, when, *settings, Reading.load(folder / READING))


def _reading_of_format_1(folder: Path, model: "DemographicModel | None") -> Reading:
    """Only a report's folder had a record then, and only the model knew the classes."""
    reading = Reading(Options(context=model.context_ if model else ()), ages_this_year=True)
    if (folder / READING).exists():
        reading = Reading.load(folder / READING)
    attributes = model.attributes_ if model else []
    return replace(reading, classes={attribute.name: attribute.classes for attribute in attributes})
