"""The fits of notebook 06, as tables that hold no customer. Notebook 07 goes on from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from shopperlens.rhythms.components import Rhythms
from shopperlens.rhythms.factorisation.rank import RankChoice, choose_rank
from shopperlens.rhythms.factorisation.sweep import Sweep, rank_sweep
from shopperlens.rhythms.tensor import TooFewWeeks, WeeklyTensor, weekly_tensor
from shopperlens.study.datasets.source import Source
from shopperlens.study.rhythms import control


@dataclass(frozen=True)
class Factorisations:
    """The settings are the `rank` section of `params.yaml`. Each fit is made once, when needed."""

    data: Source
    seed: int
    device: str
    measure: str
    first_day: str
    max_rank: int
    restarts: int
    bootstraps: int
    paper_rank: int
    fixed: int | None

    @cached_property
    def tensor(self) -> WeeklyTensor:
        return weekly_tensor(self.data.receipts, self.measure, self.first_day)

    @property
    def ranks(self) -> range:
        return range(1, max(self.max_rank, self.paper_rank, self.fixed or 1) + 1)

    def describe(self) -> dict[str, Any]:
        """Whether there is a tensor, and a sentence on it or on why not."""
        try:
            tensor = self.tensor
        except TooFewWeeks as reason:
            return {"made": False, "text": str(reason)}
        customers, _, weeks = tensor.shape
        text = (
            f"The tensor has **{customers:,} customers by 7 days by {weeks} weeks**, from "
            f"{tensor.weekdays[0]} {tensor.weeks[0]:%Y-%m-%d}. It counts {tensor.measure} and sums "
            f"to {tensor.matrix.sum():,.0f}; {tensor.matrix.nnz / (7 * weeks * customers):.1%} of "
            "its cells are filled."
        )
        return {"made": True, "text": " ".join([text, *tensor.notes()])}

    def runs(self) -> pd.DataFrame:
        """Every restart of every rank, by the paper's solver."""
        return self._sweep.table

    def paper_profiles(self) -> pd.DataFrame:
        """The best run at the paper's rank. See `pooled`."""
        return _profiles(self._sweep.best(self.paper_rank))

    def with_control(self) -> pd.DataFrame:
        """Its components, beside those of customers who are shuffled within days."""
        shuffled = control.shuffled_within_days(self.tensor, self.seed)
        sweeps = {"real": self._sweep, "shuffled": self._by_pivoting(shuffled, [self.paper_rank])}
        return pd.concat(
            control.components(sweep, self.paper_rank).assign(customers=name)
            for name, sweep in sweeps.items()
        )

    def evidence(self) -> pd.DataFrame:
        """`choose_rank`'s table."""
        return self._choice.table

    def profiles(self) -> pd.DataFrame:
        """Of the rank that is fixed, or else chosen. See `pooled`."""
        return _profiles(self._sweep.best(self.fixed) if self.fixed else self._choice.rhythms)

    def pooled(self, profiles: pd.DataFrame) -> Rhythms:
        """Stored profiles as rhythms whose one customer is the whole shop: enough to draw."""
        table = profiles.set_index("of").rename_axis(index=None, columns="rhythm")
        weeks = table[7:-1].set_axis(pd.to_datetime(table.index[7:-1]))
        return Rhythms(
            table[-1:], table[:7], weeks, self.measure, pd.DatetimeIndex([]), pd.Index([])
        )

    def placed(self, profiles: pd.DataFrame) -> Rhythms:
        """Stored profiles as rhythms with every customer's loadings."""
        return Rhythms.from_table(self.tensor, self.pooled(profiles).profiles)

    @cached_property
    def _sweep(self) -> Sweep:
        return self._by_pivoting(self.tensor, list(self.ranks))

    @cached_property
    def _choice(self) -> RankChoice:
        fitting = {"restarts": self.restarts, "seed": self.seed, "bootstraps": self.bootstraps}
        return choose_rank(self.tensor, self.ranks, device=self.device, **fitting)

    def _by_pivoting(self, tensor: WeeklyTensor, ranks: list[int]) -> Sweep:
        return rank_sweep(tensor, ranks, self.restarts, self.seed, "bpp", self.device)


def _profiles(rhythms: Rhythms) -> pd.DataFrame:
    """A column a rhythm, and a row for each weekday, each week, and its whole volume."""
    weeks = rhythms.weeks.rename(index=lambda week: f"{week:%Y-%m-%d}")
    volume = rhythms.customers.sum().to_frame("volume").T
    return pd.concat([rhythms.weekdays, weeks, volume]).rename_axis("of").reset_index()
