"""What is known of a customer just after each of their visits, and so on any later day."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.linalg.lapack import dtbtrs

from shopperlens.rhythms.forecast.bgnbd import Histories
from shopperlens.rhythms.visits import Visits

HALF_LIVES = (7, 28, 112)  # days, of the counts of recent visits


@dataclass(frozen=True)
class Standings:
    """An entry a visit, along the last axis."""

    who: np.ndarray
    day: np.ndarray
    first_day: np.ndarray
    next_day: np.ndarray  # infinite after the customer's last visit
    repeats: np.ndarray  # the customer's earlier visits
    recent: np.ndarray  # `HALF_LIVES` x entries: the visits so far, each faded by its age

    @classmethod
    def of(cls, visits: Visits) -> Standings:
        who, day = visits.who, visits.day
        repeats = np.arange(len(who)) - (visits.counts.cumsum() - visits.counts)[who]
        next_day = np.where(np.roll(repeats, -1) > 0, np.roll(day, -1), np.inf)
        recent = np.stack([_faded_counts(next_day - day, days) for days in HALF_LIVES])
        return cls(who, day, visits.first_day[who], next_day, repeats, recent)

    def on(self, day: int) -> Standings:
        """An entry for each customer who had come by that day: that of their latest visit."""
        latest = np.flatnonzero((self.day <= day) & (self.next_day > day))
        return Standings(*(getattr(self, f.name).take(latest, axis=-1) for f in fields(self)))

    def histories(self, end: int | np.ndarray) -> Histories:
        """As BG/NBD reads them, if no visit followed up to `end`."""
        return Histories(self.repeats, self.day - self.first_day, end - self.first_day)

    def recent_on(self, end: int | np.ndarray) -> np.ndarray:
        """`recent`, faded further up to `end`."""
        return self.recent * np.exp2((self.day - end) / np.array(HALF_LIVES)[:, None])


def _faded_counts(gaps: np.ndarray, half_life: int) -> np.ndarray:
    """count[k + 1] = 1 + count[k] * 2 ** (-gaps[k] / half_life). An infinite gap starts anew.

    That is a triangular system with one band under its diagonal. LAPACK's `dtbtrs` solves it by
    forward substitution, which is this very loop, compiled.
    """
    ones = np.ones(len(gaps))
    bands = np.column_stack([ones, -np.exp2(-gaps / half_life)]).T  # the diagonal, and below it
    return dtbtrs(bands, ones, uplo="L", diag="U")[0]
