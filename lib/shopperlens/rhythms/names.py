"""Names that components and segments give themselves."""

from itertools import groupby

import numpy as np
import pandas as pd

ALL_WEEK = "All week"
QUIETER = 0.7  # of the peak: a day below it is plainly quieter


def name_components(weekdays: pd.DataFrame, weeks: pd.DataFrame) -> list[str]:
    """Name each column by its busy days. Namesakes are told apart by their peak week."""
    peaks = [
        f"peak {week:%Y-%m-%d}" if hasattr(week, "day") else f"peak {week}"
        for week in weeks.idxmax()
    ]
    names = []
    for _, profile in weekdays.items():
        name = busy_days(profile)
        if name == ALL_WEEK and len(peaks) > 1 and profile.min() < QUIETER * profile.max():
            name = busy_days(profile >= profile.mean())  # what sets it apart from the others
        names.append(name)
    return distinct(names, peaks)


def busy_days(profile: pd.Series) -> str:
    """The days with at least half of the peak, as runs that may wrap around the week.

    >>> days = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
    >>> busy_days(pd.Series([5, 1, 4, 0, 0, 3, 5], days))
    'Wed/Sat-Mon'
    """
    busy = (profile >= profile.max() / 2).to_numpy()
    days = [day if isinstance(day, str) else f"day {day}" for day in profile.index]
    if busy.all():
        return ALL_WEEK
    if busy.sum() == 1:
        return days[busy.argmax()]
    short = [day[:3] if day.isalpha() else day for day in days]
    start = busy.argmin() if busy[-1] else 0  # a quiet day, if a run may wrap around the week
    order = np.roll(np.arange(len(busy)), -start)
    runs = [[short[day] for day in run] for on, run in groupby(order, busy.__getitem__) if on]
    return "/".join(run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def name_segments(medoids: pd.DataFrame, typical: np.ndarray) -> list[str]:
    """Name each row by the rhythms it leans to, compared with the `typical` shares.

    A segment that leans less than a third as far as the most marked one is `Mixed`.
    """
    if len(medoids) == 1:
        return ["Everyone"]
    leans = medoids - typical
    names, details = [], []
    for (_, lean), (_, shares) in zip(leans.iterrows(), medoids.iterrows(), strict=True):
        marked = lean.max() >= leans.max(axis=None) / 3
        names.append(" + ".join(lean.index[lean >= lean.max() / 2]) if marked else "Mixed")
        details.append(f"{shares[lean.idxmax()]:.0%}" + ("" if marked else f" {lean.idxmax()}"))
    return distinct(names, details)


def distinct(names: list[str], details: list[str]) -> list[str]:
    """Namesakes get their detail in brackets and, if that is not enough, their number."""
    for suffixes in (details, [str(place + 1) for place in range(len(names))]):
        pairs = zip(names, suffixes, strict=True)
        names = [name if names.count(name) == 1 else f"{name} ({more})" for name, more in pairs]
    return names
