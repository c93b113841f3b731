"""How much better than chance a list of the likeliest customers is, on held-out labels."""

import numpy as np
import pandas as pd

from shopperlens.demographics.labels import Attribute, Labels, spans

TOP = 0.1  # of the customers
MANY_BANDS = 5  # from which a list is more often wanted for a range of them than for one
COLUMNS = ["attribute", "first", "last", "share", "listed", "found", "lift", "low", "high"]


def lifts(probabilities: np.ndarray, labels: Labels) -> pd.DataFrame:
    """A row for the classes from `first` to `last`: their `share` of the labelled customers, the
    share `found` among the top tenth, and the ratio of the two with its 95% interval."""
    rows = []
    for attribute, span, codes in zip(
        labels.attributes, spans(labels.sizes), labels.codes.T, strict=True
    ):
        chances, codes = probabilities[codes >= 0, span], codes[codes >= 0]
        for first, last in _ranges(attribute, labels.base_rates[span]):
            wanted = (codes >= first) & (codes <= last)
            order = np.argsort(-chances[:, first : last + 1].sum(axis=1), kind="stable")
            listed = wanted[order[: max(1, round(TOP * len(order)))]]
            names = [str(attribute.classes[end]) for end in (first, last)]
            shares = [wanted.mean(), len(listed), listed.mean()]
            rows.append([attribute.name, *names, *shares, *_ratio(listed, wanted)])
    return pd.DataFrame(rows, columns=COLUMNS)


def _ranges(attribute: Attribute, rates: np.ndarray) -> list[tuple[int, int]]:
    """Each class alone; and of many bands, the lowest and the highest third of the customers."""
    ranges = [(place, place) for place in range(len(rates))]
    if attribute.ordered and len(rates) >= MANY_BANDS:
        low, high = (int(np.abs(side.cumsum() - 1 / 3).argmin()) for side in (rates, rates[::-1]))
        ranges += [(0, low), (len(rates) - 1 - high, len(rates) - 1)]
    return [*dict.fromkeys(ranges)]


def _ratio(listed: np.ndarray, everyone: np.ndarray) -> tuple[float, float, float]:
    """The ratio of two shares, and its 95% interval by Katz's method on the log scale.

    Half a hit is added to each, so that a list with none still has an upper end.
    """
    logs, variance = [], 0.0
    for hits in (listed, everyone):
        logs.append(np.log((hits.sum() + 0.5) / (len(hits) + 0.5)))
        variance += 1 / (hits.sum() + 0.5) - 1 / (len(hits) + 0.5)
    ratio, margin = listed.mean() / everyone.mean(), 1.96 * np.sqrt(variance)
    low, high = np.exp(logs[0] - logs[1] + np.array([-margin, margin]))
    return ratio, min(low, ratio), max(high, ratio)
