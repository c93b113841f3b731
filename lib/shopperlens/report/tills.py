"""Till and staff cards, which stand for many shoppers. No model learns from one, or scores one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shopperlens.data.tables.counts import Lines, Receipts
from shopperlens.report import engines

TILL_CARD = "till card"  # its stage in the customers' table
# A till card has this many times the lines of the 90th-percentile customer, and this share of all
# lines. The keenest customers of a shop where most come once reach the first, but not the second.
TIMES, SHARE = 15, 0.01


@dataclass(frozen=True)
class TillRule:
    """Over `lines` in up to `days` days, or at that pace for longer. It holds no card's ID."""

    lines: float
    days: int

    @classmethod
    def of(cls, receipts: Receipts) -> TillRule:
        lines, days = Lines(receipts).totals(), engines.trading_days(receipts)
        heavy = np.quantile(lines, 0.9, method="lower") if len(lines) else 0
        span = (days[-1] - days[0]).days + 1 if len(days) else 1
        return cls(float(max(TIMES * max(heavy, 1), SHARE * lines.sum())), span)

    def marks(self, lines: pd.Series, days: pd.Series | int = 0) -> pd.Series:
        """Which cards are tills', from their lines and the days from their first to their last."""
        return lines > self.lines * np.maximum(days / self.days, 1)

    def without_them(self, receipts: Receipts) -> Receipts:
        """The lines of the other customers, in the receipts that the rule is of."""
        lines = Lines(receipts).totals()
        cards = lines.index[self.marks(lines)]
        if cards.empty:
            return receipts
        if isinstance(receipts, pd.DataFrame):
            return engines.fetch(receipts, lines.index.difference(cards))
        return Lines(receipts).of_customers(cards, listed=False).to_native()
