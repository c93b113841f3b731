"""Text in a CSV file that a spreadsheet shows, and does not run."""

import re

import pandas as pd

# A spreadsheet that expects semicolons or tabs starts a new cell at each one, even within quotes.
_CELL_START = r"(^|[;\t\r\n])"
_SIGNED_NUMBER = r"[-+]\d+(?:\.\d+)?$"  # it runs nothing
_OPERATORS = "-+=@\uff0d\uff0b\uff1d\uff20"  # the full-width ones run in East Asian locales
FORMULA = rf'(?!{_SIGNED_NUMBER})[\s"]*[{_OPERATORS}]'


def guard(texts: pd.Series, risky: str = FORMULA) -> pd.Series:
    """Put an apostrophe before every cell that starts as the pattern `risky` does.

    >>> guard(pd.Series(["007", "=1+1", "+4477", "-2+3", "x;=1+1"])).tolist()
    ['007', "'=1+1", '+4477', "'-2+3", "x;'=1+1"]
    """
    place = re.compile(f"{_CELL_START}(?={risky})")
    texts, found = texts.astype("str"), filter(place.search, texts.dropna().unique().tolist())
    changed = {text: place.sub(r"\1'", text) for text in found}
    return texts.map(changed).fillna(texts).astype("str") if changed else texts


def unguard(texts: pd.Series, risky: str = FORMULA) -> pd.Series:
    """Undo `guard`. A text that had such an apostrophe of its own loses it, unless `risky` covers
    apostrophes too."""
    marked = texts.str.contains("'", regex=False, na=False)
    place = re.compile(f"{_CELL_START}'(?={risky})")
    return texts.mask(marked, texts[marked].map(lambda text: place.sub(r"\1", text))).astype("str")
