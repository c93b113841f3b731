"""Sharing out a prediction among the purchases that caused it.

The scores are sums over purchases, and the head bends them only gently. Walking the head's inputs
from the average customer's to this one's, in small steps, charges each input with the change in
log-odds that it made, so the charges add up exactly. A purchase gets its part of each input's.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import logit

from shopperlens.data.tables.codes import within
from shopperlens.data.tables.counts import Counts
from shopperlens.demographics.baskets import key_names
from shopperlens.demographics.recommended.scorer import Scorer
from shopperlens.demographics.recommended.volume import MEASURES, scores_and_volumes

Chances = Callable[[np.ndarray], np.ndarray]
STEPS = 4  # the head is nearly linear, so few are needed, and the sum is exact with any number
NUDGE = 0.01  # of a score, to measure the head's slope
START = ("start", "the average customer")


def slopes(chances: Chances, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Change in log-odds charged to each input (customers x inputs x classes), per unit for the
    scores and whole for the two volumes; and the log-odds at the start."""
    here = np.zeros_like(inputs)
    start = before = _log_odds(chances(here))
    charges = np.zeros((*inputs.shape, start.shape[1]))
    columns = list(range(inputs.shape[1]))
    for step in range(1, STEPS + 1):
        columns.reverse()  # so that no input always goes first
        for column in columns:
            here[:, column] = inputs[:, column] * step / STEPS
            after = _log_odds(chances(here))
            charges[:, column] += after - before
            before = after
    scores, of_scores = scores_and_volumes(inputs)[0], scores_and_volumes(charges)[0]
    of_scores /= np.where(scores == 0, 1, scores)[..., None]
    return charges, start


def parts(
    scorers: dict[str, Scorer], counts: dict[str, Counts], charges: np.ndarray, start: np.ndarray
) -> pd.DataFrame:
    """A row a part of a customer's log-odds, a column a class."""
    customers = counts["item"].customers
    slope, of_volumes = scores_and_volumes(charges)

    def rows(who: pd.Index, source: str, names: object, values: np.ndarray) -> pd.DataFrame:
        labels = pd.DataFrame({"customer": who, "source": source, "name": names})
        return pd.DataFrame(values, pd.MultiIndex.from_frame(labels))

    found = [
        rows(customers, *START, start),
        rows(customers, "volume", "how much they buy", of_volumes.sum(axis=1)),
    ]
    for source, scorer in scorers.items():
        bought = counts[source].matrix
        owner, added = bought.tocoo().row, scorer.parts(bought)
        names = np.array(key_names(source, scorer.keys.index), dtype=object)[bought.indices]
        moved = np.einsum("ct,ctk->ck", added, slope[owner])
        absent = (bought > 0) @ scorer.average - scorer.average.sum(axis=0)
        found.append(rows(customers[owner], source, names, moved))
        missed = np.einsum("ct,ctk->ck", absent, slope)
        found.append(rows(customers, source, "(all they did not buy)", missed))
    return pd.concat(found).sort_index(level=0, sort_remaining=False, kind="stable")


def reset(explained: pd.DataFrame, customers: pd.Index, base_rates: np.ndarray) -> pd.DataFrame:
    """Leave these customers, of whom nothing is known, with the base rates as their one part."""
    theirs = within(explained.index.get_level_values("customer"), customers)
    first = explained.index.droplevel("customer").isin([START])
    explained.loc[theirs & first] = _log_odds(base_rates)
    return explained[~theirs | first]


def effects(scorers: dict[str, Scorer], chances: Chances, labelled: int) -> pd.DataFrame:
    """What each name adds to its buyers' log-odds, on the mean: a row a (source, name, buyers)."""
    targets = scorers["item"].average.shape[1]
    nudges = NUDGE * np.eye(targets, targets + MEASURES)
    slope = (_log_odds(chances(nudges)) - _log_odds(chances(-nudges))) / (2 * NUDGE)
    found = []
    for source, scorer in scorers.items():
        buyers = scorer.keys["buyers"].to_numpy()
        labels = pd.DataFrame(
            {"source": source, "name": key_names(source, scorer.keys.index), "buyers": buyers}
        )
        values = scorer.average * (labelled / buyers)[:, None] @ slope
        found.append(pd.DataFrame(values, pd.MultiIndex.from_frame(labels)))
    return pd.concat(found)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.clip(1e-15, 1 - 1e-15))
