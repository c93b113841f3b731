"""Fitted segments, and how customers are assigned to them. Needs no torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
lazy from matplotlib.figure import Figure

from shopperlens.common import archive
from shopperlens.common.display import as_html
from shopperlens.data.tables.counts import Counts, Lines, Receipts
from shopperlens.rhythms.components import Rhythms
lazy from shopperlens.rhythms import plots_segments


@dataclass(frozen=True, repr=False, eq=False)
class Segments:
    """Groups of customers with like rhythms, made by `segment`. They hold no customer's ID."""

    rhythms: Rhythms
    typical: np.ndarray  # the average customer's shares
    prior_visits: float  # how many visits' worth of `typical` every customer starts with
    medoids: pd.DataFrame  # segments x rhythms, in shares
    table: pd.DataFrame  # a row a segment: its size, and its shares of customers and spend
    weekdays: pd.DataFrame  # weekdays x segments: the share of its purchases on each
    evidence: pd.DataFrame  # a row for each k tried: silhouette, stability, volume_explained

    @property
    def names(self) -> list[str]:
        return self.medoids.index.tolist()

    @property
    def stability(self) -> float:
        """The mean adjusted Rand index between these segments and those of resampled customers."""
        return float(self.evidence.set_index("k")["stability"][len(self.medoids)])

    def assign(self, receipts: Receipts) -> pd.DataFrame:
        """A row for every customer in `receipts`: `segment`, `visits`, and a share for each rhythm.

        A customer with no visit that counts has the typical shares. No customer affects another.
        """
        return self.place(self.rhythms.count(Lines(receipts)))

    def place(self, daily: Counts) -> pd.DataFrame:
        """`assign`, from the result of `Rhythms.count`."""
        loadings = self.rhythms.place(daily).to_numpy()
        shares = steady_shares(loadings, daily, self.typical, self.prior_visits)
        segment = pd.Categorical.from_codes(nearest(shares, self.medoids.to_numpy()), self.names)
        members = {"segment": segment, "visits": np.diff(daily.matrix.indptr).astype("int64")}
        members.update(zip(self.rhythms.names, shares.T, strict=True))
        return pd.DataFrame(members, daily.customers)

    def save(self, path: str | Path) -> None:
        """Write a file that `shopperlens.load` opens."""
        archive.save(path, "Segments", {**vars(self), "rhythms": self.rhythms.state()})

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Segments:
        return cls(**{**state, "rhythms": Rhythms.restore(state["rhythms"])})

    def plot(self) -> Figure:
        """Draw each segment's days and size."""
        return plots_segments.segments(self.weekdays, self.table, self.rhythms.names)

    def _repr_html_(self) -> str:
        return as_html(repr(self), self.table)

    def __repr__(self) -> str:
        return f"Segments({self.names})"


def steady_shares(
    loadings: np.ndarray, daily: Counts, typical: np.ndarray, prior_visits: float
) -> np.ndarray:
    """(n own shares + m typical) / (n + m), for n visits and m `prior_visits`.

    n is Kish's effective number, so one huge basket and nine small ones count as few visits.
    """
    volume, visits = loadings.sum(axis=1), np.zeros(len(loadings))
    placed = volume > 0
    sums, squares = daily.matrix.sum(axis=1), daily.matrix.power(2).sum(axis=1)
    visits[placed] = sums[placed] ** 2 / squares[placed]
    own = loadings * (visits / np.where(placed, volume, 1))[:, None]
    return (own + prior_visits * typical) / (visits + prior_visits)[:, None]


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The row number of each point's nearest centre."""
    return cdist(points, centres).argmin(axis=1)
