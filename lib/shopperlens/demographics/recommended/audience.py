"""The make-up of groups of customers, from summed probabilities.

Counting top labels would lose the minority classes: a class that is 30% likely for everyone is
nobody's likeliest.
"""

import numpy as np
import pandas as pd

from shopperlens.demographics.labels import Labels, spans


def calibration(probabilities: np.ndarray, labels: Labels) -> pd.DataFrame:
    """For each class, out of sample: the probabilities' mean and variance, and the mean's error."""
    rows = []
    for span, codes in zip(spans(labels.sizes), labels.codes.T, strict=True):
        chances, codes = probabilities[codes >= 0, span], codes[codes >= 0]
        misses = chances - np.eye(chances.shape[1])[codes]
        rows.append([chances.mean(0), chances.var(0), np.square(misses).mean(0) / len(codes)])
    return pd.DataFrame(np.hstack(rows).T, columns=["mean", "variance", "error"])


def mix(probabilities: pd.DataFrame, groups: pd.Series, calibrated: pd.DataFrame) -> pd.DataFrame:
    """Each group's share of each class, with a 95% interval.

    The interval adds two variances: that of the customers' own outcomes, and that of a calibration
    line fitted to the labels, which grows as a group departs from the labelled customers.
    Declared values, of probability 0 or 1, add to neither.
    """

    def mean_by_group(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.groupby(groups, observed=True).mean()

    customers = groups.groupby(groups, observed=True).size()
    shares = mean_by_group(probabilities)
    doubt = probabilities * (1 - probabilities)
    of_outcomes = mean_by_group(doubt).div(customers, axis=0)

    mean, variance, error = calibrated.to_numpy().T
    inferred = mean_by_group(doubt > 0)  # the part of a group that declared nothing
    inferred_shares = mean_by_group(probabilities.where(doubt > 0, 0))
    departure = (inferred_shares - inferred * mean) ** 2 / variance.clip(1e-6)
    of_calibration = error * (inferred**2 + departure)  # its intercept's, and its slope's

    margin = 1.96 * np.sqrt(of_outcomes + of_calibration)
    ends = {"share": shares, "low": shares - margin, "high": shares + margin}
    table = pd.DataFrame({name: end.clip(0, 1).stack([0, 1]) for name, end in ends.items()})
    return table.assign(customers=np.repeat(customers.to_numpy(), shares.shape[1]))
