"""Each customer's purchases in order, and padded batches of them for any PyTorch module."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from shopperlens.data.tables.codes import encode, places_in
from shopperlens.data.tables.spellings import folded
from shopperlens.demographics.baskets import Baskets

HOURS_A_WEEK = 168
_MONDAY = pd.Timestamp("2001-01-01")


class Padded(NamedTuple):
    """Customers x purchases, oldest first, with the padding on the right."""

    items: Tensor  # numbered from 1; 0 is padding
    mask: Tensor  # true for a purchase
    days: Tensor  # before the customer's last purchase; zeros, if there are no times
    hours: Tensor  # of the week, from 0 on Monday to 167; zeros, if there are no times

    def to(self, device: torch.device) -> Padded:
        return Padded(*(part.to(device) for part in self))


@dataclass(frozen=True)
class Histories:
    """The purchases of customer `k` are entries `ends[k] - lengths[k]` to `ends[k]`."""

    items: np.ndarray
    days: np.ndarray
    hours: np.ndarray
    ends: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, baskets: Baskets, items: pd.Index) -> Histories:
        """Of these `items`, in order of time and then of item; with no times, of the rows."""
        timed = "time" in baskets.lines.schema
        lines = baskets.lines.purchases("customer", "item", *(["time"] if timed else []))
        who = _places(lines["customer"], baskets.customers)
        what = _places(lines["item"], items, any_spelling=True)
        time = (
            lines["time"].fillna(lines["time"].min()) if timed else pd.Series(_MONDAY, lines.index)
        )
        days = ((time - _MONDAY) / pd.Timedelta(days=1)).to_numpy(float, na_value=0)
        order = np.lexsort([what, days, who] if timed else [who])
        order = order[(who[order] >= 0) & (what[order] >= 0)]

        lengths = np.bincount(who[order], minlength=len(baskets.customers))
        ends, days = lengths.cumsum(), days[order]
        before_last = days[ends[who[order]] - 1] - days
        hours = np.floor(days * 24 + 1e-6).astype("int64") % HOURS_A_WEEK
        return cls(what[order] + 1, before_last.astype("float32"), hours, ends, lengths)

    def last(self, customers: np.ndarray, most: int) -> Padded:
        """Those customers' last purchases."""
        return self.slices(self.ends[customers], self.lengths[customers].clip(max=most))

    def slices(self, ends: np.ndarray, lengths: np.ndarray) -> Padded:
        """The runs of entries that have these ends and lengths."""
        steps = np.arange(max(lengths.max(), 1))
        mask = steps < lengths[:, None]
        places = np.where(mask, (ends - lengths)[:, None] + steps, 0)
        items, days, hours = (
            np.where(mask, a[places], 0) for a in (self.items, self.days, self.hours)
        )
        return Padded(*map(torch.from_numpy, (items.astype("int64"), mask, days, hours)))

    def batches(self, customers: np.ndarray, size: int) -> list[np.ndarray]:
        """Those of the customers who bought something, in batches of like length."""
        customers = customers[self.lengths[customers] > 0]
        by_length = customers[np.argsort(self.lengths[customers], kind="stable")]
        return [by_length[start : start + size] for start in range(0, len(by_length), size)]


def _places(values: pd.Series, among: pd.Index, any_spelling: bool = False) -> np.ndarray:
    codes, names = encode(values)
    places = places_in(among, names)
    if any_spelling:
        places = np.where(places >= 0, places, places_in(folded(among), folded(names)))
    return np.append(places, -1)[codes]
