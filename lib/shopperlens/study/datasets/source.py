"""A data set of the study, which is opened only when a fit needs it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.common.prose import escape
from shopperlens.study.datasets.entries import Dataset, open_dataset

ABOUT = {
    "complete_journey": "**Data: Complete Journey,** a year of grocery receipts that may be "
    'simulated. Neither paper used it. For ETNA\'s own data, set `dataset = "mvp"`.',
    "mvp": "**Data: MVP,** the loyalty programme on which ETNA's authors reported.",
    "ta_feng": "**Data: Ta-Feng,** four months of a supermarket in Taiwan. Neither paper used it.",
}


class NotFetched(InputError):
    """Something needs data that is not on this machine."""


@dataclass(frozen=True)
class Source:
    """An entry of `params.yaml`. Where its files are absent, its stored `facts` stand for them."""

    name: str
    entry: dict[str, Any]
    project: Path

    @property
    def about(self) -> str:
        """Which data this is, in Markdown."""
        return ABOUT.get(self.entry.get("loader", ""), f"**Data: {escape(self.name)}.**")

    @property
    def is_here(self) -> bool:
        packaged = self.entry.get("loader") == "complete_journey"
        return packaged or (self.project / self.entry["source"]).exists()

    def require(self) -> None:
        """Stop, with the remedy, unless the files are here."""
        if not self.is_here:
            loader = self.entry.get("loader")
            remedy = f"Run `python run.py {loader}`." if loader else "Check params.yaml."
            raise NotFetched(f"it needs the files in {escape(self.entry['source'])}. {remedy}")

    @cached_property
    def tables(self) -> Dataset:
        self.require()
        return open_dataset(self.entry, self.project)

    @cached_property
    def facts(self) -> dict[str, Any]:
        """`Dataset.facts`, which the first stage keeps."""
        stored = self.project / "results" / self.name / "01_data_prep/metrics.json"
        if not self.is_here and stored.exists():
            return json.loads(stored.read_bytes())
        return self.tables.facts

    @property
    def recipe(self) -> str:
        """See `stages.recipes`."""
        return self.facts["checksum"]

    @property
    def receipts(self) -> pd.DataFrame:
        return self.tables.receipts

    @property
    def demographics(self) -> pd.DataFrame | None:
        return self.tables.demographics

    @property
    def test(self) -> pd.Index | None:
        return self.tables.test
