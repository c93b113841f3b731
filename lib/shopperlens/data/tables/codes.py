"""IDs and names as text, and as places in a list. These are the quick ways to do so in pandas."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def encode(values: pd.Series | pd.Index, text: bool = True) -> tuple[np.ndarray, pd.Index]:
    """Each value's place among the sorted distinct values, or -1 if it is missing."""
    codes, distinct, used = _coded(values)
    if isinstance(distinct, pd.DatetimeIndex):
        distinct = distinct.tz_localize(None)
    places = np.full(len(distinct) + 1, -1, "int32")  # the last one is a missing value's
    distinct = distinct if len(used) == len(distinct) else distinct[used]
    places[used], names = _sorted(as_text(distinct) if text else distinct)
    return places.take(codes), pd.Index(names.array)  # a new index, which no other thread is using


def _coded(values: pd.Series | pd.Index) -> tuple[np.ndarray, pd.Index, np.ndarray]:
    """Codes, what they stand for, and those that are in use."""
    array = values.array
    if not isinstance(array, pd.Categorical):
        codes, distinct = pd.factorize(array)
        return codes, pd.Index(distinct), np.arange(len(distinct))
    codes, used = array.codes.astype(np.intp), np.zeros(len(array.categories) + 1, bool)
    used[codes] = True
    return codes, array.categories, np.flatnonzero(used[:-1])


def _sorted(names: pd.Index) -> tuple[np.ndarray, pd.Index]:
    if _ascending(names):  # as the readers' categories are
        return np.arange(len(names)), names
    return pd.factorize(names, sort=True)


def _ascending(names: pd.Index) -> bool:
    """Whether they are texts, each after the one before."""
    if names.dtype != "str":
        return False
    texts = pa.array(names)
    return bool(pc.all(pc.less(texts[:-1], texts[1:])).as_py())


def are_distinct(names: pd.Index) -> bool:
    """`names.is_unique`, which would turn text into Python objects first."""
    return _ascending(names) or len(names.array.unique()) == len(names)


def as_text(names: pd.Index) -> pd.Index:
    """IDs and names as text. The number 17850.0 is `17850`."""
    if names.dtype.kind == "f" or names.dtype == object:
        whole = (f"{v:.0f}" if isinstance(v, float) and v.is_integer() else v for v in names)
        names = pd.Index(whole, dtype=object, name=names.name)
    return names.astype("str")


def within(names: pd.Index | pd.Series, among: pd.Index) -> np.ndarray:
    """`names.isin(among)`, which for text runs a loop in Python."""
    are_texts = among.dtype == names.dtype == "str"  # of which `places_in` allows twins
    return places_in(among if are_texts else among.unique(), names) >= 0


def places_in(have: pd.Index, want: pd.Index) -> np.ndarray:
    """`have.get_indexer(want)`, which would turn text into Python objects first."""
    if have.dtype == want.dtype == "str":  # of twins in `have`, this takes the first
        return pc.index_in(pa.array(want), pa.array(have)).fill_null(-1).to_numpy()
    return have.get_indexer(want)


def rows_of[Table: (pd.DataFrame, pd.Series)](table: Table, names: pd.Index) -> Table:
    """`table.reindex(names)`, by way of `places_in`."""
    by_place = table.reset_index(drop=True).reindex(places_in(table.index, names))
    return by_place.set_axis(names)
