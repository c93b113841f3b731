"""The make-up of groups of customers, from summed probabilities.

Counting top labels would lose the minority classes: a class that is 30% likely for everyone is
nobody's likeliest.
"""

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.tables.counts import Counts
from shopperlens.demographics.labels import Labels, spans

# Of the shop's usual goods that so many purchases should hold. On the real sets a week or a store
# holds over 0.8 of that, and a single category under 0.3.
MIN_RANGE = 0.7


def calibration(probabilities: np.ndarray, labels: Labels, lines: np.ndarray) -> pd.DataFrame:
    """For each class, out of sample: the probabilities' mean and variance, and the mean's error.

    Also the labelled customers' log lines, and the slope of the model's misses along them.
    """
    tables = []
    for span, codes in zip(spans(labels.sizes), labels.codes.T, strict=True):
        chances, volume = probabilities[codes >= 0, span], np.log1p(lines[codes >= 0])
        misses = chances - np.eye(chances.shape[1])[codes[codes >= 0]]
        spread = max(volume.std(), 0.1)
        table = {
            "mean": chances.mean(0),
            "variance": chances.var(0),
            "error": np.square(misses).mean(0) / len(misses),
            "volume": volume.mean(),
            "volume spread": spread,
            "volume slope": (volume - volume.mean()) / spread @ misses / len(misses),
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)


def mix(
    probabilities: pd.DataFrame, lines: np.ndarray, groups: Counts, calibrated: pd.DataFrame
) -> pd.DataFrame:
    """Each group's share of each class, with a 95% interval. Groups may overlap.

    The interval adds three variances. One is of the customers' own outcomes. The others are of two
    lines fitted to the labels, along the probabilities and along volume, and grow as a group
    departs from the labelled customers in either. Declared values add to none.
    """
    members = groups.matrix.sign().T  # groups x customers
    customers = members.sum(axis=1)[:, None]

    def mean(values: np.ndarray) -> np.ndarray:
        return members @ values / customers

    chances, known = probabilities.to_numpy(), {n: c.to_numpy() for n, c in calibrated.items()}
    doubt = chances * (1 - chances)
    inferred = doubt > 0
    variance = mean(doubt) / customers

    departure = mean(inferred * (chances - known["mean"])) ** 2 / known["variance"].clip(1e-6)
    variance += known["error"] * (mean(inferred) ** 2 + departure)  # its intercept's and slope's
    if "volume" in known:  # models of formats 1 and 2 did not measure it
        heavier = (np.log1p(lines)[:, None] - known["volume"]) / known["volume spread"]
        variance += (known["error"] + known["volume slope"] ** 2) * mean(inferred * heavier) ** 2

    shares, margin = mean(chances), 1.96 * np.sqrt(variance)
    ends = {"share": shares, "low": shares - margin, "high": shares + margin}
    group, place = np.divmod(np.arange(shares.size), shares.shape[1])
    classes = probabilities.columns[place]
    index = pd.MultiIndex(
        [groups.keys, *classes.levels], [group, *classes.codes], names=["group", *classes.names]
    )
    table = pd.DataFrame({name: end.clip(0, 1).ravel() for name, end in ends.items()}, index)
    return table.assign(customers=np.repeat(customers.astype("int64"), shares.shape[1]))


def range_of_goods(bought: Counts, buyers: np.ndarray) -> tuple[float, float]:
    """The share of the labelled customers' purchases whose item these customers bought too; and
    the least that whole histories of that many purchases would give."""
    usual, here = (
        buyers / max(buyers.sum(), 1),
        np.bincount(bought.matrix.indices, None, len(buyers)),
    )
    chance = 1 - (1 - usual) ** here.sum()  # that an item turns up at all
    noise = np.sqrt(np.square(usual) @ (chance * (1 - chance)))
    return usual[here > 0].sum(), MIN_RANGE * usual @ chance - 3 * noise


def refuse_filtered(bought: Counts, buyers: np.ndarray) -> None:
    """Refuse receipts that hold only some kinds of goods: each history would mislead the model."""
    found, least = range_of_goods(bought, buyers)
    if found < least:
        raise InputError(
            f"These receipts are unlike those that the model learned from: their items make up "
            f"only {found:.0%} of what customers usually buy, as if they were filtered. Give whole "
            "histories, and for the buyers of a category or store, name its column: by='category'."
        )
