"""Matching the customers of two files."""

from typing import Any

import pandas as pd
import pyarrow as pa

from shopperlens.common.errors import InputError
from shopperlens.data.reading.people.nobody import LOST_DIGITS_REMEDY
from shopperlens.data.reading.values.cells import DAMAGED, Column
from shopperlens.data.tables.codes import as_text
from shopperlens.data.tables.ids import refuse_mismatch


def match_customers(customers: Any, demographics: pd.DataFrame) -> pd.DataFrame:
    """The demographics of those of the receipts' `customers` who have any, under the same IDs."""
    ours = as_text(pd.Index(pd.Series(customers).dropna().unique().tolist()))
    demographics = demographics[demographics.index.notna()]
    left, right = (
        pd.Index(Column.of(pa.chunked_array([side.tolist()], pa.string()), ids=True).series())
        for side in (ours, as_text(demographics.index))
    )
    if DAMAGED in left or DAMAGED in right:
        raise InputError(
            f"Some customer IDs look like 9.00719E+15: they have lost digits. {LOST_DIGITS_REMEDY}"
        )
    if (twice := right[right.duplicated()]).size:
        raise InputError(f"Customer {twice[0]!r} has two rows of demographics. Keep one.")
    refuse_mismatch(left.unique(), right)
    found = right.get_indexer(left) >= 0
    rows = demographics.iloc[right.get_indexer(left[found])]
    return rows.set_axis(ours[found].rename("customer")).sort_index()
