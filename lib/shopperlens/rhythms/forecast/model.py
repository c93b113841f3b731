"""`VisitForecast`: each customer's chance of a visit in the next four weeks.

BG/NBD gives first odds. A logistic regression, trained on the shop's own earlier four-week windows,
then corrects them for what it cannot see: a change of pace, a regular who is late, a slow season.
"""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from shopperlens.common.errors import InputError
from shopperlens.common.threads import one_thread
from shopperlens.data.tables.counts import Receipts
from shopperlens.rhythms.fitted import Fitted
from shopperlens.rhythms.forecast import bgnbd
from shopperlens.rhythms.forecast.stages import stages
from shopperlens.rhythms.softmax import fit_weights, mean_gain
from shopperlens.rhythms.tensor import TooFewWeeks
from shopperlens.rhythms.visits import Visits, date_of, day_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HORIZON = 28  # days
MIN_DAYS = 2 * HORIZON  # one window to learn from, and one to be checked on
MIN_CUSTOMERS = 10  # before the window of the check
MAX_CUSTOMERS, MAX_VISITS = 50_000, 2_000_000  # behind a fit; more would change it little
WINDOWS = 8  # to train on, a week apart; each counts half as much as one `HORIZON` later
MIN_PAST = 21  # days before a window: after fewer, nobody can be told from a newcomer
HALF_LIVES = (7, 28, 112)  # days, of the counts of recent visits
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
        if np.median(np.diff(np.unique(visits.day))) > HORIZON / 2:
            raise TooLittleHistory("The dates are weeks apart, so they do not show single visits.")
        earlier, came = _window(visits, end - HORIZON)
        if len(came) < MIN_CUSTOMERS:
            raise TooLittleHistory(
                f"Under {MIN_CUSTOMERS} customers came before the last four weeks: too little "
                "history for a forecast of visits."
            )
        foretold = _Odds.fit(earlier, start, end - HORIZON).chances(earlier, end - HORIZON)
        self.learned_ = {
            "end": end,
            "odds": asdict(_Odds.fit(_until(visits, end), start, end)),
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
        visits, odds = Visits.of(receipts), _Odds(**self._state["odds"])
        last = self._last_day(visits, end)
        past = _until(visits, last)
        now, then = odds.chances(past, last), odds.chances(past, past.last_day)
        found = {"visit chance": now, "stage": stages(past, now, then, last - HORIZON)}
        return pd.DataFrame(found, past.customers).reindex(visits.customers)

    def plot(self) -> "Figure":
        """Draw `calibration_`."""
        from shopperlens.rhythms.forecast import plots

        return plots.calibration(self.calibration_)

    def _shown(self) -> list[str | pd.DataFrame]:
        check = f"Checked on the 28 days up to {self.end_.date()}, from the days before them:"
        return [check, self.quality_, self.calibration_]

    def _last_day(self, visits: Visits, end: object) -> int:
        if end is None:
            latest = int(visits.usual().day.max()) if len(visits) else self._state["end"]
            return max(latest, self._state["end"])
        try:
            return day_number(end)
        except (TypeError, ValueError, AttributeError):
            raise InputError(f"end is {end!r}. Give a date, such as '2024-12-31'.") from None


@dataclass(frozen=True)
class _Odds:
    parameters: np.ndarray  # BG/NBD's
    weights: np.ndarray  # of the clues

    @classmethod
    def fit(cls, visits: Visits, start: int, end: int) -> "_Odds":
        """From customers' visits between two days. With no room for a window, it is BG/NBD."""
        parameters = bgnbd.fit(bgnbd.Histories.of(visits, end))
        cuts = range(end - HORIZON, start + MIN_PAST - 1, -7)[:WINDOWS]
        clues, outcomes = [_clues(parameters, visits, end)[:0]], [np.empty((0, 2))]
        for cut in cuts:
            past, came = _window(visits, cut)
            clues.append(_clues(parameters, past, cut))
            outcomes.append(np.column_stack([~came, came]) * 0.5 ** ((cuts[0] - cut) / HORIZON))
        for_coming = np.concatenate(clues)
        options = np.stack([np.zeros_like(for_coming), for_coming], axis=1)  # to stay away, to come
        first_odds = options[:, :, 0]
        return cls(parameters, fit_weights(options, np.concatenate(outcomes), first_odds, PENALTY))

    def chances(self, visits: Visits, end: int | np.ndarray) -> np.ndarray:
        clues = _clues(self.parameters, visits, end)
        return expit(clues[:, 0] + clues @ self.weights).clip(SUREST, 1 - SUREST)


def _clues(parameters: np.ndarray, visits: Visits, end: int | np.ndarray) -> np.ndarray:
    """Customers x clues, the first being BG/NBD's log-odds. `end` is one day, or one each."""
    histories = repeats, span, tenure = bgnbd.Histories.of(visits, end)
    first_chance = bgnbd.visit_chance(parameters, histories, HORIZON).clip(SUREST, 1 - SUREST)
    away = tenure - span
    age = (visits.last_day + away)[visits.who] - visits.day
    ages = np.arange(age.max(initial=0) + 1)
    recent = [np.bincount(visits.who, (0.5 ** (ages / days))[age]) for days in HALF_LIVES]
    usual_gap = (span + HORIZON) / (repeats + 1)
    return np.column_stack(
        [
            logit(first_chance),
            *(np.log(count + 0.3) for count in recent),
            np.log1p(away),
            np.log((away + 7) / usual_gap) ** 2 / 4,  # how far from due they are, early or late
            repeats == 0,
            np.full(len(away), 3.0),  # the intercept, large so that the penalty hardly holds it
        ]
    )


def _until(visits: Visits, day: int) -> Visits:
    """The customers who had come by that day, with their visits up to it."""
    past = visits.only(visits.day <= day)
    return past.of_customers(past.counts > 0)


def _window(visits: Visits, cut: int) -> tuple[Visits, np.ndarray]:
    """`_until` the cut, and whether each of those customers came in the next four weeks."""
    came = visits.only((visits.day > cut) & (visits.day <= cut + HORIZON)).counts > 0
    return _until(visits, cut), came[(visits.counts > 0) & (visits.first_day <= cut)]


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
