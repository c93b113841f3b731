"""Tables that are keyed by customer, and whether two of them name customers alike."""

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.tables.codes import are_distinct, as_text, within
from shopperlens.data.tables.counts import from_polars
from shopperlens.data.tables.titles import kind_of, plain


def by_customer(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """A frame under text IDs, one row a customer. A `customer` column serves as the index."""
    if (
        converted := from_polars(table, any_engine=True)
    ) is not table and "customer" not in converted:
        raise InputError(f"The table has no 'customer' column, only {[*converted]}. Rename one.")
    table = converted
    if not isinstance(table, pd.DataFrame | pd.Series):
        raise InputError(
            f"Give a pandas frame or series indexed by customer, not a {type(table).__name__}."
        )
    frame = pd.DataFrame(table)
    if (twice := frame.columns[frame.columns.duplicated()]).size:
        raise InputError(f"Two columns are called {twice[0]!r}. Rename one.")
    if "customer" in frame.columns:
        frame = frame.set_index("customer")
    if isinstance(frame.index, pd.MultiIndex):
        raise InputError("The index has several levels. Index the table by customer alone.")
    frame = frame.set_axis(as_text(frame.index).rename("customer"))[frame.index.notna()]
    if are_distinct(frame.index):
        return frame
    rows = frame.groupby(level=0, sort=False)
    clashes = rows.nunique().gt(1).stack()
    if clashes.any():
        customer, attribute = clashes.idxmax()
        raise InputError(f"The rows of customer {customer!r} disagree on {attribute!r}. Keep one.")
    return rows.first()


def column_by_customer(values: pd.DataFrame | pd.Series, name: str) -> pd.Series:
    """`by_customer` for the argument `name`, which gives each customer one value."""
    values = from_polars(values, any_engine=True)
    values = values if isinstance(values, pd.DataFrame) else pd.Series(values).rename(name)
    frame = by_customer(values)
    if frame.shape[1] != 1:
        raise InputError(f"`{name}` has the columns {frame.columns.tolist()}. Give one of them.")
    return frame.iloc[:, 0]


def refuse_mismatch(shoppers: pd.Index, members: pd.Index) -> None:
    """Refuse if under 5% of the shorter list match, or if the two pad their IDs differently."""
    only_left = shoppers[~within(shoppers, members)].unique()
    only_right = members[~within(members, shoppers)].unique()
    found = len(shoppers) - len(only_left)
    near = within(loose(only_left), loose(only_right)).sum()
    if found < max(1, min(len(shoppers), len(members)) / 20) or near > max(2, found / 20):
        hint = f" Another {near:,} differ only in leading zeros, letter case or punctuation."
        raise InputError(
            f"Only {found:,} customers are in both the receipts ({len(shoppers):,}) and the "
            f"demographics ({len(members):,}).{hint if near else ''} The receipts have "
            f"{only_left[:5].tolist()}, the demographics {only_right[:5].tolist()}. Write the IDs "
            "the same way in both, or name the columns that hold the same IDs."
        )


def refuse_other_names(known: pd.DataFrame, attributes: list[str]) -> None:
    """Refuse declared attributes that would go unused for the way that they are named."""
    others = known.columns.difference(attributes)
    absent = {*attributes} - {*known}
    misspelt = {kind_of(t) or plain(t) for t in others} & {kind_of(t) or plain(t) for t in absent}
    if not known.empty and (misspelt or len(others) == known.shape[1]):
        raise InputError(
            f"The declared attributes are {known.columns.tolist()}, but the model's are "
            f"{attributes}. Name the columns as the model's are named."
        )


def refuse_strangers(shoppers: pd.Index, known: pd.Index) -> None:
    """Refuse declared values that belong to none of the shoppers: they would go unused."""
    if len(known) and len(shoppers) and not within(known, shoppers).any():
        raise InputError(
            f"No customer with declared values is in the receipts. The receipts have "
            f"{shoppers[:5].tolist()}, and `known` has {known[:5].tolist()}. Write the IDs the "
            "same way in both, or leave `known` out."
        )


def loose(names: pd.Index) -> pd.Index:
    """IDs less their letter case, punctuation and leading zeros."""
    return names.str.lower().str.replace(r"[-.,_' #]", "", regex=True).str.lstrip("0")
