"""Do segments say more than the obvious rule, the weekend share of visits?"""

import numpy as np
import pandas as pd

from shopperlens.data.tables.counts import Counts, Lines, Receipts
from shopperlens.rhythms.segmentation.clustering import variance_explained
from shopperlens.rhythms.segmentation.segmenting import alternate_weeks
from shopperlens.rhythms.segmentation.segments import Segments

MIN_VISITS = 5  # in each half: shares of fewer are mostly luck
MIN_CUSTOMERS = 50  # about five to each pairing of a band and a segment


def against_weekend_share(segments: Segments, receipts: Receipts) -> pd.DataFrame:
    """How well segments, as many equal bands of the weekend share, and both together foretell
    when customers come. Customers are grouped by odd weeks and judged on even ones.

    A cell is the variance explained, adjusted for the number of groups, among customers with five
    visits in both halves. The table is empty if there are fewer than 50 of them.
    """
    seen, unseen = alternate_weeks(segments.rhythms.count(Lines(receipts)))
    before, after = _weekday_visits(seen), _weekday_visits(unseen)
    regular = np.minimum(before.sum(axis=1), after.sum(axis=1)) >= MIN_VISITS
    columns = ["share of visits", "weekend bands", "segments", "both"]
    if regular.sum() < MIN_CUSTOMERS:
        return pd.DataFrame(columns=columns)
    before, after = (v[regular] / v[regular].sum(axis=1, keepdims=True) for v in (before, after))
    k = len(segments.names)
    weekend_share = pd.Series(before[:, 5:].sum(axis=1).round(9))  # so that equal shares tie
    band = np.ceil(k * weekend_share.rank(pct=True)).to_numpy()
    segment = segments.place(seen)["segment"].cat.codes.to_numpy()[regular]
    foretold = {
        "at the weekend": after[:, 5:].sum(axis=1),
        "Sunday less Saturday": after[:, 6] - after[:, 5],
        "on all seven days": after,
    }
    rows = [
        [name, *(_adjusted(values, groups) for groups in (band, segment, k * band + segment))]
        for name, values in foretold.items()
    ]
    return pd.DataFrame(rows, columns=columns)


def _adjusted(values: np.ndarray, groups: np.ndarray) -> float:
    freedom = (len(groups) - 1) / max(len(groups) - len(set(groups)), 1)
    return 1 - (1 - variance_explained(values, groups)) * freedom


def _weekday_visits(daily: Counts) -> np.ndarray:
    """Customers x 7, Monday first."""
    return daily.matrix.sign() @ np.eye(7)[daily.keys.day_of_week]
