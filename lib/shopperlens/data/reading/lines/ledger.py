"""What becomes of an export's lines: those left out, remarks, and the clean ones in store."""

from collections import defaultdict

import numpy as np

from shopperlens.data.reading.account import Tally
from shopperlens.data.reading.lines.store import Clean, Store
from shopperlens.data.reading.values.cells import Census

DAYS = 47_482  # from 1970 to 2100, outside which a date is a placeholder


class Totals:
    """Counts of the clean lines."""

    def __init__(self) -> None:
        self.lines, self.returns = 0, 0
        self.by_value: dict[str, Census] = defaultdict(Census)  # for each column of text
        self.by_day = np.zeros(DAYS, int)

    def add(self, batch: Clean, times: int = 1) -> None:
        """Count the lines, or with `times` of -1, take them off again."""
        self.lines += times * len(batch.rows)
        self.returns += times * int(batch.returned.sum())
        for name, column in batch.texts.items():
            self.by_value[name].add(column, times)
        if "time" in batch.numbers:
            self.by_day += times * np.bincount(batch.days.clip(0, DAYS - 1), minlength=DAYS)


class Ledger:
    """One reading's lines, on their way to its account."""

    def __init__(self, store: Store) -> None:
        self.store, self.totals = store, Totals()
        self.left_out: dict[str, Tally] = defaultdict(Tally)
        self.remarks: dict[str, Tally] = defaultdict(Tally)
        self.notes: list[str] = []
        self.reductions: set[str] = set()  # the columns of discounts and refunds that were applied
        self.amount_rule = ""  # the first batch settles it
        self.anonymous_lines, self.anonymous_spend = 0, 0.0

    def count_anonymous(self, figures: dict[str, np.ndarray], lines: np.ndarray) -> None:
        """Count the marked lines as sales to nobody in particular."""
        self.anonymous_lines += int(lines.sum())
        if "amount" in figures:
            self.anonymous_spend += float(np.nansum(figures["amount"][lines]))

    def keep(self, batch: Clean) -> None:
        if len(batch.rows):
            self.store.append(batch)
            self.totals.add(batch)
