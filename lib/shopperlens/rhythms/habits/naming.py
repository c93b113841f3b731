"""Plain names for segments: the days and hours that hold their visits, and set them apart."""

from itertools import combinations

import numpy as np

from shopperlens.common.prose import listed
from shopperlens.rhythms.names import distinct
from shopperlens.rhythms.tensor import WEEKDAYS

# Of a segment's visits, the share that must fall within what its name says. Few keep to an hour.
ON_ITS_DAYS, IN_ITS_HOURS = 0.5, 0.4
APART = 0.15  # by which that share must exceed the other segments'
DENSER = 3  # standard errors, by which it must exceed the share of evenly spread visits
DETAIL_COST = 0.05  # what a name gives up for each day or step that makes it less plain
WIDTH_COST = 0.5  # for the whole week or day: `Saturday` beats a `Weekend` with a quiet Sunday


def _day_names() -> dict[str, tuple[list[int], int]]:
    """Each name's weekdays, and how far it is from plain."""
    names = {day: ([number], 0) for number, day in enumerate(WEEKDAYS)}
    names |= {"Weekday": ([0, 1, 2, 3, 4], 0), "Weekend": ([5, 6], 0)}
    for pair in combinations(range(7), 2):
        names[listed(WEEKDAYS[day] for day in pair)] = [*pair], 1
    for start in range(7):
        for length in (3, 4):
            days = [(start + step) % 7 for step in range(length)]
            names[f"{WEEKDAYS[start]} to {WEEKDAYS[days[-1]]}"] = days, 2
    for three in combinations(range(7), 3):
        names[listed(WEEKDAYS[day] for day in three)] = [*three], 3
    return names


_DAYS = _day_names()
_HOURS = {
    "mornings": ([*range(5, 12)], 0),
    "afternoons": ([*range(12, 17)], 0),
    "evenings": ([*range(17, 24)], 0),
    "nights": ([22, 23, *range(5)], 1),
    "early mornings": ([*range(4, 9)], 1),
    "late mornings": ([9, 10, 11], 1),
    "midday": ([*range(10, 15)], 1),
    "late afternoons": ([*range(15, 19)], 1),
    "early evenings": ([17, 18, 19], 1),
    "late evenings": ([*range(20, 24)], 1),
    "mornings and evenings": ([*range(5, 11), *range(17, 22)], 2),
    "daytimes": ([*range(9, 17)], 4),
    "afternoons and evenings": ([*range(12, 22)], 5),
}


def name_habits(days: np.ndarray, hours: np.ndarray) -> list[str]:
    """From each segment's visits by weekday and by hour (zeros, if there are no times).

    >>> name_habits(np.array([[9, 8, 9, 9, 8, 1, 1], [1, 1, 1, 1, 1, 30, 2]]), np.zeros((2, 24)))
    ['Weekdays', 'Saturday']
    """
    if len(days) == 1:
        return ["Everyone"]
    names, details = [], []
    for segment in range(len(days)):
        day = _best(_DAYS, days, segment, ON_ITS_DAYS)
        time = _best(_HOURS, hours, segment, IN_ITS_HOURS)
        if day in ("Weekday", "Weekend") and not time:
            day += "s"
        name = f"{day} {time}".strip() or ("Any time" if hours.any() else "Any day")
        names.append(name[0].upper() + name[1:])
        peak = (
            f"{hours[segment].argmax():02}:00" if hours.any() else WEEKDAYS[days[segment].argmax()]
        )
        details.append(f"peak {peak}")
    return distinct(names, details)


def _best(
    names: dict[str, tuple[list[int], int]], visits: np.ndarray, segment: int, least: float
) -> str:
    """The true name that sets the segment furthest apart, or an empty text."""
    own, others = (
        counts / max(counts.sum(), 1)
        for counts in (visits[segment], visits.sum(0) - visits[segment])
    )
    merits = {}
    for name, (cells, detail) in names.items():
        share, lead = own[cells].sum(), own[cells].sum() - others[cells].sum()
        width = len(cells) / len(own)
        noise = np.sqrt(width * (1 - width) / max(visits[segment].sum(), 1))
        if share >= max(least, width + DENSER * noise) and lead >= APART:
            merits[name] = lead - DETAIL_COST * detail - WIDTH_COST * width
    return max(merits, key=merits.__getitem__, default="")
