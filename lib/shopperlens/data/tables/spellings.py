"""Spellings of one name, such as `Milk` and `MILK`."""

import unicodedata

import pandas as pd


def fold(text: str) -> str:
    """What spellings of one name share: `Milk`, `MILK` and `milk.` fold alike."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def folded(names: pd.Index) -> pd.Index:
    """`fold` of every name."""
    quick = pd.Series(names.str.lower().str.removesuffix("."))  # right for tidy ASCII
    others = names.str.contains(r"[^ -~]|^ | $|  ")
    slow = pd.Series([fold(name) for name in names[others].tolist()], quick.index[others], "str")
    return pd.Index(quick.mask(others, slow))


def commonest_spellings(lines: pd.Series) -> dict[str, str]:
    """Map each rarer spelling of a name to its commonest one, given each one's lines."""
    if folded(lines.index).is_unique:
        return {}
    ranked = lines.sort_index().sort_values(ascending=False, kind="stable").index
    commonest = ranked.to_series().groupby(folded(ranked).to_numpy()).transform("first")
    return commonest[commonest != ranked].to_dict()
