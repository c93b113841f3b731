"""From an entry of `params.yaml` to a data set."""

import hashlib
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data import complete_journey
from shopperlens.data.customers import match_customers
from shopperlens.data.members import load_demographics
from shopperlens.data.reading.account import Account, Tally
from shopperlens.data.reading.record import Options
from shopperlens.data.receipts import load_receipts
from shopperlens.data.tables.classes import aged_for, with_bands
from shopperlens.data.tables.counts import Lines
from shopperlens.study.datasets import mvp, ta_feng

_STUDY_KEYS = {"source", "receipts", "demographics", "members", "paper_item", "settings"}
_READER_KEYS = {option.name for option in fields(Options)}


@dataclass(frozen=True, repr=False)
class Dataset:
    """The two clean tables, and the account of every line left out."""

    receipts: pd.DataFrame
    demographics: pd.DataFrame | None
    account: Account = field(default_factory=lambda: Account([], {}, 0, {}, 0))
    test: pd.Index | None = None  # its own test customers, if it comes with them

    @cached_property
    def labelled(self) -> pd.Index:
        """The customers who have both a line and a known attribute."""
        known = pd.DataFrame() if self.demographics is None else self.demographics
        return Lines(self.receipts).customers.intersection(known.dropna(how="all").index)

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Its sizes, and a checksum. Later stages depend on these, and not on the readers."""
        return {
            "lines": len(self.receipts),
            "customers": len(Lines(self.receipts).customers),
            "labelled": len(self.labelled),
            "tested": 0 if self.test is None else len(self.labelled.intersection(self.test)),
            "has items": "item" in self.receipts,
            "has dates": "time" in self.receipts,
            "checksum": self._checksum(),
        }

    def _checksum(self) -> str:
        digest = hashlib.sha256()
        test = None if self.test is None else self.test.to_frame()
        for table in (self.receipts, self.demographics, test):
            if table is None:
                continue
            order = [
                list(kind.categories) for kind in table.dtypes if getattr(kind, "ordered", False)
            ]
            digest.update(repr((list(table), order)).encode())
            digest.update(pd.util.hash_pandas_object(table).to_numpy().tobytes())
        return digest.hexdigest()[:16]


def open_dataset(entry: dict[str, Any], project: Path) -> Dataset:
    """Read the data set that an entry describes."""
    source = project / entry["source"]
    if entry.get("loader") == "complete_journey":
        receipts, account = complete_journey.receipts_and_account()
        return Dataset(receipts, complete_journey.demographics(), account)
    if entry.get("loader") == "mvp":
        receipts, demographics, padding = mvp.tables(source)
        left_out = {"that are padding": Tally(padding)} if padding else {}
        account = Account(["MVP"], {}, len(receipts), left_out, len(demographics))
        return Dataset(receipts, demographics, account, mvp.test_users(demographics.index))
    if entry.get("loader") == "ta_feng":
        return Dataset(*ta_feng.tables(source))
    return _own_files(entry, source)


def _own_files(entry: dict[str, Any], folder: Path) -> Dataset:
    if "receipts" not in entry or (set(entry) - _STUDY_KEYS - _READER_KEYS):
        raise InputError(
            f"A data set in params.yaml has the keys {sorted(entry)}. It needs source and "
            f"receipts, and may have {sorted(_STUDY_KEYS | _READER_KEYS)}."
        )
    options = {key: value for key, value in entry.items() if key in _READER_KEYS}
    options["exclude"] = folder / options["exclude"] if "exclude" in options else None
    receipts, account = load_receipts(folder / entry["receipts"], **options)
    if "demographics" not in entry:
        return Dataset(receipts, None, account)
    members = entry.get("members", {})
    demographics, notes = load_demographics(folder / entry["demographics"], **members)
    account.notes += notes
    known = match_customers(receipts["customer"], demographics)  # so without those who opted out
    return Dataset(receipts, with_bands(aged_for(known, receipts)), account)
