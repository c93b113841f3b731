"""Receipts as the models see them: counts by customer, each made once."""

import calendar
import copy
from dataclasses import replace

import narwhals as nw
import pandas as pd

from shopperlens.data.tables.counts import Counts, Lines, Receipts

HOUR = "weekday and hour"
PRICE = "spend per line"


class Baskets:
    """Counts of some customers by *source*: a column, `HOUR` or `PRICE`.

    Models take one of these wherever they take receipts, so a study counts its lines once.
    """

    def __init__(self, receipts: Receipts, among: pd.Index | None = None) -> None:
        self.lines = Lines(receipts, among)
        self._counted: dict[str, Counts] = {"item": self.lines.count("item")}
        self.customers = self._counted["item"].customers

    @classmethod
    def of(cls, receipts: Receipts, among: pd.Index | None = None) -> Baskets:
        """Count receipts, unless that is done."""
        return receipts if isinstance(receipts, Baskets) else cls(receipts, among)

    @property
    def sources(self) -> list[str]:
        """All that these receipts can be counted by."""
        derived = {HOUR: "time", PRICE: "amount"}
        possible = [source for source, column in derived.items() if column in self.lines.schema]
        return ["item", *self.lines.context, *possible]

    def only(self, customers: pd.Index) -> Baskets:
        """The same baskets for these customers, in this order."""
        subset = copy.copy(self)
        subset.customers = customers
        return subset

    def with_items(self, bought: Counts) -> Baskets:
        """These baskets as if other items had been bought."""
        changed = self.only(bought.customers)
        changed._counted = self._counted | {"item": bought}
        return changed

    def counts(self, source: str, keys: pd.Index | None = None) -> Counts:
        """One source's counts; under `keys` if given, in whichever spelling."""
        if source not in self._counted:
            self._counted[source] = self._count(source)
        counted = self._counted[source]
        if keys is None or keys.equals(counted.keys):
            return counted.select(self.customers)
        return counted.spelled_as(keys, self.customers)

    def _count(self, source: str) -> Counts:
        if source == HOUR:
            self.lines.require("time")
            time = nw.col("time").dt
            hour = (time.weekday().cast(nw.Float64) - 1) * 24 + time.hour()  # a time may be missing
            counted = self.lines.count(hour)
            return replace(counted, keys=counted.keys.astype("int32"))
        if source == PRICE:  # two bands to each doubling of a line's amount
            self.lines.require("amount")
            amount = nw.col("amount").cast(nw.Float64).clip(2.0**-7, 2.0**40)  # from under a cent
            band = (amount.log(2) * 2 + 1e-9).floor()  # the nudge makes engines round 8.00 alike
            return self.lines.count(band)
        return self.lines.count(source)


def everyone(receipts: Receipts) -> pd.Index:
    """The customers of receipts, counted or not."""
    return receipts.customers if isinstance(receipts, Baskets) else Lines(receipts).customers


def uncounted(receipts: Receipts) -> Receipts:
    """The lines of receipts, counted or not."""
    return receipts.lines.frame.to_native() if isinstance(receipts, Baskets) else receipts


def key_names(source: str, keys: pd.Index) -> list[str]:
    """A source's keys in words."""
    if source == HOUR:
        return [f"{calendar.day_name[key // 24]} {key % 24:02}:00" for key in keys]
    if source == PRICE:
        return [f"{2 ** (key / 2):,.2f} to {2 ** (key / 2 + 0.5):,.2f}" for key in keys]
    return keys.tolist()
