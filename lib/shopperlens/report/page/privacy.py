"""No group of fewer than ten customers is shown, or can be worked out by subtraction.

Small groups are merged, not blanked: a blank beside a total gives itself away.
"""

import numpy as np
import pandas as pd

SMALLEST = 10  # customers: the usual floor for cells of published statistics
MOST = 12  # groups that a reader can take in
_NAMED = 3  # classes that one name can list and still fit a chart


def merged(
    counts: pd.Series | pd.DataFrame, ordered: bool = False, smallest: int = SMALLEST
) -> pd.Series:
    """The name to show each row of `counts` under, so that no cell is below `smallest`.

    The weakest row joins the smallest other, or its smaller neighbour if they are `ordered`.

    >>> merged(pd.Series({"F": 60, "M": 40, "X": 3})).tolist()
    ['F', 'M or other', 'M or other']
    """
    cells = pd.DataFrame(counts).to_numpy()
    groups = [[row] for row in range(len(cells))]
    while len(groups) > 1:
        sums = np.array([cells[group].sum(axis=0) for group in groups])
        weak = int(sums.min(axis=1).argmin())
        if sums[weak].min() >= smallest and len(groups) <= MOST:
            break
        near = [k for k in range(len(groups)) if k != weak and (not ordered or abs(k - weak) == 1)]
        first, second = sorted([weak, min(near, key=lambda k: sums[k].sum())])
        groups[first] = sorted(groups[first] + groups.pop(second))
    names = pd.Series("", counts.index, dtype="str")
    for group in groups:
        sizes = {str(counts.index[row]): cells[row].sum() for row in group}
        names.iloc[group] = _range_name(list(sizes)) if ordered else _pool_name(sizes)
    return names


def _range_name(classes: list[str]) -> str:
    return " or ".join(classes) if len(classes) <= _NAMED else f"{classes[0]} to {classes[-1]}"


def _pool_name(sizes: dict[str, int]) -> str:
    """A small class is never named: that it exists may point to someone."""
    shown = [name for name, size in sizes.items() if size >= SMALLEST]
    if len(shown) > _NAMED:
        return "other"
    return " or ".join(shown if len(shown) == len(sizes) else [*shown, "other"])


def regroup(labels: pd.Series, names: pd.Series) -> pd.Series:
    """Labels under the `names` that `merged` gave, in the same order."""
    kind = pd.CategoricalDtype(names.unique(), getattr(labels.dtype, "ordered", False))
    return labels.astype(object).map(names).astype(kind)


def sizes_of(labels: pd.Series) -> pd.Series:
    """The customers in each class that has any, in the classes' order."""
    sizes = labels.astype("category").value_counts(sort=False)
    return sizes.set_axis(sizes.index.tolist())[sizes.to_numpy() > 0]


def names_for(labels: pd.Series) -> pd.Series:
    """`merged`, for an attribute's labels."""
    return merged(sizes_of(labels), is_ordered(labels))


def is_ordered(labels: pd.Series) -> bool:
    return getattr(labels.dtype, "ordered", False)


def alone(names: pd.Series) -> pd.Index:
    """The classes that `merged` joined to no other, if it left two groups to show."""
    return names.index[~names.duplicated(keep=False) & (names.nunique() > 1)]


def about(customers: int) -> str:
    """A count that tells nothing when taken from a total."""
    return f"about {customers // SMALLEST * SMALLEST:,}"
