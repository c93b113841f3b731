"""From an entry of `params.yaml` to the two clean tables."""

from pathlib import Path
from typing import Any

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data import complete_journey
from shopperlens.data.customers import match_customers
from shopperlens.data.members import load_demographics
from shopperlens.data.reading.account import Account, Tally
from shopperlens.data.receipts import load_receipts
from shopperlens.study.datasets import mvp

_STUDY_KEYS = {"source", "receipts", "demographics", "members", "paper_item", "settings"}
_READER_KEYS = {"customer", "item", "time", "quantity", "amount", "context", "date_format"}
_READER_KEYS |= {"timezone", "encoding", "sheet", "decimal", "exclude"}


def load_tables(entry: dict[str, Any], project: Path) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The receipts and, if there are any, the demographics."""
    return load_dataset(entry, project)[:2]


def load_dataset(
    entry: dict[str, Any], project: Path
) -> tuple[pd.DataFrame, pd.DataFrame | None, Account]:
    """The two tables, and the account of every line left out."""
    source = project / entry["source"]
    if entry.get("loader") == "complete_journey":
        receipts, account = complete_journey.receipts_and_account()
        return receipts, complete_journey.demographics(), account
    if entry.get("loader") == "mvp":
        receipts, demographics, padding = mvp.tables(source)
        left_out = {"that are padding": Tally(padding)} if padding else {}
        return (
            receipts,
            demographics,
            Account(["MVP"], {}, len(receipts), left_out, len(demographics)),
        )
    return _own_files(entry, source)


def test_customers(entry: dict[str, Any], customers: pd.Index) -> pd.Index | None:
    """The data set's own test set, if it comes with one."""
    return mvp.test_users(customers) if entry.get("loader") == "mvp" else None


def _own_files(
    entry: dict[str, Any], folder: Path
) -> tuple[pd.DataFrame, pd.DataFrame | None, Account]:
    if "receipts" not in entry or (set(entry) - _STUDY_KEYS - _READER_KEYS):
        raise InputError(
            f"A data set in params.yaml has the keys {sorted(entry)}. It needs source and "
            f"receipts, and may have {sorted(_STUDY_KEYS | _READER_KEYS)}."
        )
    options = {key: value for key, value in entry.items() if key in _READER_KEYS}
    options["exclude"] = folder / options["exclude"] if "exclude" in options else None
    receipts, account = load_receipts(folder / entry["receipts"], **options)
    if "demographics" not in entry:
        return receipts, None, account
    members = {"exclude": options["exclude"], **entry.get("members", {})}
    demographics, notes = load_demographics(folder / entry["demographics"], **members)
    account.notes += notes
    return receipts, match_customers(receipts["customer"], demographics), account
