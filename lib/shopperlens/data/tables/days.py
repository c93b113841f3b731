"""The dates of the receipts: which belong to their period, and whether they are true days."""

import numpy as np
import pandas as pd

GAP = 366  # days without a sale that part two stretches: a seasonal shop is shut for fewer
FAR = 3650  # days: a placeholder such as 1970 or 2099, which may stand on many lines
MIN_SHARE, MIN_SHARE_IF_FAR = 1 / 100, 1 / 3  # of the lines, for a stretch to be real


def usual_days(lines: np.ndarray) -> tuple[int, int] | None:
    """The first and last real day, from the lines on each day, if any lines lie outside them."""
    if not (days := np.flatnonzero(lines)).size:
        return None
    stretches = np.split(days, np.flatnonzero(np.diff(days) > GAP) + 1)
    main = max(stretches, key=lambda stretch: lines[stretch].sum())
    kept = [main]
    for stretch in stretches:
        far = max(stretch[0] - main[-1], main[0] - stretch[-1]) > FAR
        if lines[stretch].sum() >= lines.sum() * (MIN_SHARE_IF_FAR if far else MIN_SHARE):
            kept.append(stretch)
    first, last = int(min(part[0] for part in kept)), int(max(part[-1] for part in kept))
    return None if (first, last) == (days[0], days[-1]) else (first, last)


def are_usual(days: np.ndarray, lines: np.ndarray | None = None) -> np.ndarray:
    """Mark the day numbers that lie within `usual_days`. Each has one line, or its `lines`."""
    since = days - days.min()
    first, last = usual_days(np.bincount(since, lines)) or (0, since.max())
    return (since >= first) & (since <= last)


def why_no_weekdays(days: pd.DatetimeIndex) -> str | None:
    """The reason, if the dates stand for months or weeks and so say nothing of weekdays."""
    if len(days) < 3:  # two may agree by chance
        return None
    if days.day.nunique() == 1 or days.is_month_end.all():
        return "Every date is the same day of its month, so the receipts do not show weekdays."
    if days.day_of_week.nunique() == 1:
        weekday = days[0].day_name()
        return f"Every date is a {weekday}, as in weekly totals, so weekdays cannot be compared."
    return None
