"""The fitted models together, and the table that they give: a row for every customer."""

import json
import tempfile
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from shopperlens.common import archive
from shopperlens.common.display import as_html
from shopperlens.common.errors import InputError
from shopperlens.common.files import checksum, move_all
from shopperlens.data.reading.record import Options, Reading
from shopperlens.data.tables.classes import aged_for, on_terms
from shopperlens.data.tables.codes import rows_of
from shopperlens.data.tables.counts import Lines, Receipts
from shopperlens.data.tables.ids import by_customer, refuse_other_names, refuse_strangers
from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.recommended.model import DemographicModel
from shopperlens.report import columns, engines
from shopperlens.report.columns import NUMBER, TEXT, WHOLE, AttributeColumns
from shopperlens.report.tills import TILL_CARD, TillRule
from shopperlens.rhythms.forecast.model import VisitForecast
from shopperlens.rhythms.habits.model import HabitModel
from shopperlens.rhythms.segmentation.segments import Segments

SETTINGS = "models.json"
DEMOGRAPHICS = "demographics.shopperlens"
SEGMENTS = "segments.shopperlens"
FORECAST = "forecast.shopperlens"
READING = "reading.json"
FILES: list[str] = [SETTINGS, DEMOGRAPHICS, SEGMENTS, FORECAST, READING]


class Scores(NamedTuple):
    table: pd.DataFrame
    probabilities: pd.DataFrame  # of every class; no columns if there is no model


@dataclass(frozen=True, repr=False, eq=False)
class Models:
    """What `fit_models` gives and `shopperlens report` saves. It holds no customer's ID."""

    demographics: DemographicModel | None
    segments: HabitModel | Segments | None  # `Segments` in a folder of format 1 or 2
    attributes: list[str]
    confidence: float  # below which a value is left unknown
    notes: list[str]  # what was skipped or sampled
    reading: Reading = field(default_factory=Reading)  # to read later files `like` the first
    forecast: VisitForecast | None = None
    tills: TillRule | None = None
    first_columns: bool = False  # the table is that of formats 1 and 2, which programs may expect

    def __post_init__(self) -> None:
        if not 0 <= self.confidence <= 1:
            raise InputError(f"confidence is {self.confidence}. Give a probability from 0 to 1.")

    def score(self, receipts: Receipts, known: pd.DataFrame | None = None) -> Any:
        """A row for every customer: their value and habits, and each attribute's value, source and
        probabilities. Values declared in `known` are kept, and sharpen the rest.

        Spark gives a Spark frame, made on the executors. Other engines give a pandas frame.
        """
        known = self.on_own_terms(known, receipts)
        end = self.last_day(engines.trading_days(receipts)) if self.forecast else None
        work = partial(self._table, known=known, end=end)
        if engines.on_spark(receipts):
            return engines.on_executors(receipts, work, self.schema)
        return pd.concat(map(work, engines.batches(receipts))).sort_index()

    def score_batch(
        self, receipts: pd.DataFrame, known: pd.DataFrame, end: pd.Timestamp | None
    ) -> Scores:
        """`score` for whole customers in memory, given `on_own_terms` and `last_day` of all."""
        lines = Lines(receipts).totals()
        table = self._of_visits(receipts, lines, end)
        people = lines.index[table["stage"] != TILL_CARD] if "stage" in table else lines.index
        known, probabilities, blind = rows_of(known, people), pd.DataFrame(index=people), False
        if self.demographics is not None and self.learned:
            baskets = Baskets(receipts).only(people)
            probabilities = self.demographics.predict_proba(baskets, known)
            blind = self.demographics.coverage(baskets)["base_rates"]
        parts = [lines.rename("lines"), table]
        for name, own in self.columns_of.items():
            chances = probabilities[name] if name in self.learned else None
            values = own.values(known[name], chances, blind, self.confidence)
            parts.append(rows_of(values, lines.index))
        return Scores(pd.concat(parts, axis=1), probabilities)

    def last_day(self, days: pd.DatetimeIndex) -> pd.Timestamp | None:
        """The day after which visits are foretold: the last of these, or of the fit's."""
        if self.forecast is None:
            return None
        return max([self.forecast.end_, *days[-1:]])

    @property
    def learned(self) -> list[str]:
        """The attributes that receipts were shown to predict. No other is inferred."""
        if self.demographics is None:
            return []
        return self.demographics.quality_.query("learned").index.tolist()

    @cached_property
    def columns_of(self) -> dict[str, AttributeColumns]:
        """Each attribute's columns, under titles that no other column has in any letter case."""
        taken, found = {*self._leading_columns}, {}
        for name in self.attributes:
            classes = [] if self.first_columns else self.reading.classes.get(name, [])
            own = AttributeColumns(name, classes)
            while {*map(str.casefold, taken)} & {*map(str.casefold, own.types)}:
                own = replace(own, title=f"{own.title} (attribute)")
            found[name], taken = own, taken | {*own.types}
        return found

    @property
    def schema(self) -> pa.Schema:
        """The columns of `score`, after its index."""
        of_attributes = (pair for own in self.columns_of.values() for pair in own.types.items())
        return pa.schema([*self._leading_columns.items(), *of_attributes])

    def save(self, folder: str | Path) -> None:
        """Write a folder that `load_models` opens, or leave it as it was.

        `shopperlens.load` opens each model's file.
        """
        folder = Path(folder).expanduser()
        if folder.is_file():
            raise InputError(f"{folder} is a file. Name a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        reading = self._reading_for(folder)
        parts = {DEMOGRAPHICS: self.demographics, SEGMENTS: self.segments, FORECAST: self.forecast}
        with tempfile.TemporaryDirectory(prefix=".shopperlens-models-", dir=folder) as name:
            draft, files = Path(name), {}
            for file, part in (parts | {READING: reading}).items():
                if part is not None:
                    part.save(draft / file)
                    files[file] = checksum(draft / file)
            names = ("attributes", "confidence", "notes", "first_columns")
            settings = {name: getattr(self, name) for name in names}
            settings["tills"] = self.tills and asdict(self.tills)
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

    def on_own_terms(self, known: pd.DataFrame | None, receipts: Receipts) -> pd.DataFrame:
        """`under_own_classes`, for a table that must be of these customers and attributes."""
        known = by_customer(pd.DataFrame() if known is None else known)
        refuse_other_names(known.rename(columns=str), self.attributes)
        if len(known) and not engines.has_any_of(receipts, known.index):
            refuse_strangers(engines.some_customers(receipts), known.index)
        return self.under_own_classes(known, receipts)

    def under_own_classes(self, known: pd.DataFrame, receipts: Receipts) -> pd.DataFrame:
        """Declared values under the classes and bands that these models were fitted with."""
        known = known.rename(columns=str).reindex(columns=self.attributes)
        known = aged_for(known, receipts, self.reading.ages_this_year)
        for name, classes in self.reading.classes.items():
            known[name] = on_terms(known[name], classes)
        return known

    @property
    def _leading_columns(self) -> dict[str, pa.DataType]:
        leading = {"customer": TEXT, "lines": WHOLE}
        if isinstance(self.segments, Segments):
            shares = {f"{name} share": NUMBER for name in self.segments.rhythms.names}
            return leading | {"segment": TEXT, "visits": WHOLE} | shares
        return leading if self.first_columns else leading | columns.OF_VISITS

    def _of_visits(
        self, receipts: pd.DataFrame, lines: pd.Series, end: pd.Timestamp | None
    ) -> pd.DataFrame:
        if isinstance(self.segments, Segments):
            placed = self.segments.assign(receipts).round(4)
            return placed.set_axis([*self._leading_columns][2:], axis=1)
        if self.first_columns:
            return pd.DataFrame(index=lines.index)
        return columns.of_visits(receipts, lines, self.segments, self.forecast, self.tills, end)

    def _table(
        self, receipts: pd.DataFrame, known: pd.DataFrame, end: pd.Timestamp | None
    ) -> pd.DataFrame:
        return self.score_batch(receipts, known, end).table

    def __repr__(self) -> str:
        parts = ("demographics", "segments", "forecast")
        return f"Models({', '.join(f'{part}={getattr(self, part)!r}' for part in parts)})"

    def _repr_html_(self) -> str:
        fitted = (self.demographics, self.segments, self.forecast)
        return as_html(*self.notes) + "".join(model._repr_html_() for model in fitted if model)


def load_models(folder: str | Path) -> Models:
    """Open the models that `shopperlens report` or `Models.save` wrote to a folder."""
    folder = Path(folder).expanduser()
    try:
        saved = json.loads((folder / SETTINGS).read_bytes())
        version, files = saved.get("version", 1), saved["files"]
        settings = list(saved["attributes"]), float(saved["confidence"]), list(saved["notes"])
        rule = TillRule(**saved["tills"]) if saved.get("tills") else None
    except OSError, AttributeError, KeyError, TypeError, ValueError:
        raise InputError(
            f"{folder} has no readable {SETTINGS}. Name a folder that 'shopperlens report' or "
            "Models.save wrote."
        ) from None
    archive.refuse_newer(version, folder)
    names = (DEMOGRAPHICS, SEGMENTS, FORECAST)
    who, when, returns = (archive.load(folder / name) if name in files else None for name in names)
    if version == 1:
        return Models(who, when, *settings, _reading_of_format_1(folder, who), first_columns=True)
    for name in (name for name in names if name in files):
        if checksum(folder / name) != files[name]:
            raise InputError(
                f"{folder / name} is not the file that was saved with the others there. "
                "Restore the folder, or fit again."
            )
    reading, first_columns = Reading.load(folder / READING), saved.get("first_columns", True)
    return Models(who, when, *settings, reading, returns, rule, first_columns)


def _reading_of_format_1(folder: Path, model: DemographicModel | None) -> Reading:
    """Only a report's folder had a record then, and only the model knew the classes."""
    reading = Reading(Options(context=model.context_ if model else ()), ages_this_year=True)
    if (folder / READING).exists():
        reading = Reading.load(folder / READING)
    attributes = model.attributes_ if model else []
    return replace(reading, classes={attribute.name: attribute.classes for attribute in attributes})
