"""`VisitForecast`: each customer's chance of a visit in the next four weeks.

BG/NBD gives first odds. A logistic regression, trained on the shop's own earlier four-week windows,
then corrects them for what it cannot see: a change of pace, a regular who is late, a slow season.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit
lazy from matplotlib.figure import Figure

from shopperlens.common.errors import InputError
from shopperlens.common.threads import one_thread
from shopperlens.data.tables.counts import Receipts
from shopperlens.rhythms.fitted import Fitted
from shopperlens.rhythms.forecast import bgnbd
from shopperlens.rhythms.forecast.stages import stages
from shopperlens.rhythms.forecast.standings import Standings
from shopperlens.rhythms.softmax import fit_weights, mean_gain
from shopperlens.rhythms.tensor import TooFewWeeks
from shopperlens.rhythms.visits import Visits, date_of, day_number
lazy from shopperlens.rhythms.forecast import plots

HORIZON = 28  # days
MIN_DAYS = 2 * HORIZON  # one window to learn from, and one to be checked on
MIN_CUSTOMERS = 10  # before the window of the check
MAX_CUSTOMERS, MAX_VISITS = 50_000, 2_000_000  # behind a fit; more would change it little
WINDOWS = 8  # to train on, a week apart; each counts half as much as one `HORIZON` later
MIN_PAST = 21  # days before a window: after fewer, nobody can be told from a newcomer
PENALTY = 50.0  # some hundreds of customers' worth, so that a small shop stays close to BG/NBD
SUREST = 1e-4  # no chance is nearer to 0 or 1


class TooLittleHistory(TooFewWeeks):
    """The receipts are sound, but too few to train a forecast and check it."""


@dataclass(eq=False)
class VisitForecast(Fitted):
    """The chance that a customer visits in the 28 days after the receipts end.

    `seed` draws the customers whom it learns from, if there are over 50,000.
    """

    seed: int = 0

    @one_thread()
    def fit(self, receipts: Receipts, y: object = None) -> Self:
        """Learn from at least eight weeks of receipts. The last four first serve as a check.

        `y` is for scikit-learn's pipelines, and is not used.
        """
        visits = Visits.of(receipts).usual()
        start, end = int(visits.day.min()), int(visits.day.max())
        visits = visits.sample(MAX_CUSTOMERS, MAX_VISITS, np.random.default_rng(self.seed))
        if end - start + 1 < MIN_DAYS:
            raise TooLittleHistory(
                f"There is too little history for a forecast of visits: it needs {MIN_DAYS} days, "
                f"and the receipts cover {end - start + 1}."
            )
        if np.median(np.diff(np.flatnonzero(np.bincount(visits.day - start)))) > HORIZON / 2:
            raise TooLittleHistory("The dates are weeks apart, so they do not show single visits.")
        standings, cut = Standings.of(visits), end - HORIZON
        earlier = standings.on(cut)
        came = earlier.next_day <= end
        if len(came) < MIN_CUSTOMERS:
            raise TooLittleHistory(
                f"Under {MIN_CUSTOMERS} customers came before the last four weeks: too little "
                "history for a forecast of visits."
            )
        with ThreadPoolExecutor() as pool:
            checked, odds = pool.map(partial(_Odds.fit, standings, start), [cut, end])
        foretold = checked.chances(earlier, cut)
        self.learned_ = {
            "end": end,
            "odds": asdict(odds),
            "quality": _score(foretold, came),
            "calibration": _calibration(foretold, came),
        }
        return self

    @property
    def end_(self) -> pd.Timestamp:
        """The last day of the receipts that it was fitted to."""
        return date_of(self._state["end"])

    @property
    def calibration_(self) -> pd.DataFrame:
        """In the check, by band of chance: the `customers`, the share `foretold`, who `came`."""
        return self._state["calibration"]

    def predict_proba(self, receipts: Receipts, end: object = None) -> pd.Series:
        """Each customer's chance of a visit in the 28 days after `end`, from all their receipts.

        By default that is the last day of these receipts or of the fitted ones, whichever is
        later. Give it when later receipts come in batches. No visit up to it means no chance (NaN).
        """
        return self.outlook(receipts, end)["visit chance"]

    def outlook(self, receipts: Receipts, end: object = None) -> pd.DataFrame:
        """Each customer's `visit chance`, as `predict_proba` gives it, and `stage`."""
        visits = Visits.of(receipts)
        last = self._last_day(visits, end)
        return pd.concat(self._outlook(some, last) for some in visits.batches())

    def plot(self) -> Figure:
        """Draw `calibration_`."""
        return plots.calibration(self.calibration_)

    def _shown(self) -> list[str | pd.DataFrame]:
        check = f"Checked on the 28 days up to {self.end_.date()}, from the days before them:"
        return [check, self.quality_, self.calibration_]

    def _outlook(self, visits: Visits, last: int) -> pd.DataFrame:
        odds, past = _Odds(**self._state["odds"]), Standings.of(visits).on(last)
        now, then = odds.chances(past, last), odds.chances(past, past.day)
        found = {"visit chance": now, "stage": stages(past, now, then, last - HORIZON)}
        by_place = pd.DataFrame(found, past.who).reindex(range(len(visits.customers)))
        return by_place.set_axis(visits.customers)

    def _last_day(self, visits: Visits, end: object) -> int:
        if end is None:
            latest = int(visits.usual().day.max()) if len(visits) else self._state["end"]
            return max(latest, self._state["end"])
        try:
            return day_number(end)
        except TypeError, ValueError, AttributeError:
            raise InputError(f"end is {end!r}. Give a date, such as '2024-12-31'.") from None


@dataclass(frozen=True)
class _Odds:
    parameters: np.ndarray  # BG/NBD's
    weights: np.ndarray  # of the clues

    @classmethod
    def fit(cls, standings: Standings, start: int, end: int) -> _Odds:
        """From the visits between two days alone. With no room for a window, it is BG/NBD."""
        parameters = bgnbd.fit(standings.on(end).histories(end))
        cuts = range(end - HORIZON, start + MIN_PAST - 1, -7)[:WINDOWS]
        nobody = standings.on(start - 1)
        clues, outcomes = [_clues(parameters, nobody, end)], [np.empty((2, 0))]
        for cut in cuts:
            past = standings.on(cut)
            came = past.next_day <= cut + HORIZON
            clues.append(_clues(parameters, past, cut))
            outcomes.append(np.stack([~came, came]) * 0.5 ** ((cuts[0] - cut) / HORIZON))
        for_coming = np.hstack(clues)[:, None]  # the one option beside staying away
        return cls(parameters, fit_weights(for_coming, np.hstack(outcomes), for_coming[0], PENALTY))

    def chances(self, customers: Standings, end: int | np.ndarray) -> np.ndarray:
        clues = _clues(self.parameters, customers, end)
        return expit(clues[0] + self.weights @ clues).clip(SUREST, 1 - SUREST)


def _clues(parameters: np.ndarray, customers: Standings, end: int | np.ndarray) -> np.ndarray:
    """Clues x customers, the first being BG/NBD's log-odds. `end` is one day, or one each."""
    histories = repeats, span, tenure = customers.histories(end)
    first_chance = bgnbd.visit_chance(parameters, histories, HORIZON).clip(SUREST, 1 - SUREST)
    away = tenure - span
    usual_gap = (span + HORIZON) / (repeats + 1)
    return np.stack(
        [
            np.log(first_chance / (1 - first_chance)),
            *np.log(customers.recent_on(end) + 0.3),
            np.log1p(away),
            np.log((away + 7) / usual_gap) ** 2 / 4,  # how far from due they are, early or late
            repeats == 0,
            np.full(len(away), 3.0),  # the intercept, large so that the penalty hardly holds it
        ]
    )


def _score(chances: np.ndarray, came: np.ndarray) -> pd.DataFrame:
    """The log loss, beside that of one chance for everyone, at the rate that proved true."""
    rate = came.mean().clip(SUREST, 1 - SUREST)
    losses, base = (-np.log(np.where(came, p, 1 - p)) for p in (chances, rate))
    row = {"customers": len(came), "came": came.mean(), "foretold": chances.mean()}
    row |= {"log loss": losses.mean(), "base log loss": base.mean()}
    row |= mean_gain(base - losses, np.ones(len(came)))
    return pd.DataFrame([row | {"learned": row["low"] > 0}], ["visit"])


def _calibration(chances: np.ndarray, came: np.ndarray) -> pd.DataFrame:
    band = pd.Index(np.minimum(chances * 4, 3).astype(int) / 4, name="chance from")
    bands = pd.DataFrame({"foretold": chances, "came": came}).groupby(band)
    return bands.mean().assign(customers=bands.size())
