"""All that the page is drawn from. Till cards are left out here, once, for every section."""

from dataclasses import dataclass
from functools import cached_property

import narwhals as nw
import pandas as pd

from shopperlens.data.reading.lines.roles import DESCRIPTION
from shopperlens.data.reading.names import roles_named
from shopperlens.data.tables.codes import rows_of
from shopperlens.data.tables.counts import Counts, Lines
from shopperlens.report.fitting import Fits
from shopperlens.report.inputs import Inputs
from shopperlens.report.models import Models
from shopperlens.report.page.privacy import SMALLEST, merged, regroup, sizes_of
from shopperlens.report.tills import TILL_CARD

WORTH = {"spend": "spend", "lines": "purchases"}  # each measure, in a word


@dataclass(frozen=True, repr=False)
class Shop:
    data: Inputs
    fits: Fits
    models: Models
    table: pd.DataFrame  # as `Models.score` gives it
    probabilities: pd.DataFrame
    activity: pd.DataFrame | None  # see `report.activity`
    days: pd.DatetimeIndex  # with a sale

    @cached_property
    def customers(self) -> pd.DataFrame:
        """The rows of `table` that are people."""
        return self.table[self.table["stage"] != TILL_CARD]

    @cached_property
    def tills(self) -> pd.DataFrame:
        return self.table[self.table["stage"] == TILL_CARD]

    @cached_property
    def declared(self) -> pd.DataFrame | None:
        known = self.data.demographics
        return None if known is None else known.drop(self.tills.index, errors="ignore")

    @cached_property
    def learned(self) -> pd.DataFrame:
        """The columns of `declared` that receipts predict."""
        known = pd.DataFrame() if self.declared is None else self.declared
        return known.rename(columns=str)[self.models.learned]

    def audience(self, groups: Counts) -> pd.DataFrame:
        """`DemographicModel.audience` for groups of these customers."""
        assert self.models.demographics is not None
        lines = self.customers["lines"][groups.customers].to_numpy()
        chances = self.probabilities.loc[groups.customers]
        return self.models.demographics.audience_of(chances, lines, groups)

    @cached_property
    def measure(self) -> str:
        """The column that says what a customer is worth: `spend`, or else `lines`.

        Shares of spend mean little if it is blank, or if refunds cancel a third of it.
        """
        spend = self.customers["spend"]
        return "spend" if spend.sum() > spend.abs().sum() / 2 else "lines"

    @property
    def worth(self) -> str:
        return WORTH[self.measure]

    @cached_property
    def segments(self) -> pd.Series | None:
        """Each customer's segment as the page names it, if two are large enough to show."""
        labels = self.customers["segment"]
        names = merged(sizes_of(labels))
        return regroup(labels, names) if names.nunique() > 1 else None

    @cached_property
    def stage_names(self) -> pd.Series:
        """The name to show each stage under. A small one joins one that calls for no action."""
        sizes = sizes_of(self.customers["stage"])
        apart = sizes.index.isin(["new", "slipping", "gone"]) & (sizes >= SMALLEST)
        if sizes[~apart].sum() < SMALLEST:
            return merged(sizes)
        return merged(sizes[~apart]).reindex(sizes.index).fillna(sizes.index.to_series())

    def visits_of(self, customers: pd.Index, by: str) -> pd.Series | None:
        """The shares of those customers' visits by `weekday` or `hour`, if the shop has such."""
        habits = self.fits.when.fitted
        if habits is None or self.activity is None or (by == "hour" and not habits.timed):
            return None
        visits = rows_of(self.activity[by], customers).sum()
        visits = visits[habits.weekdays.index] if by == "weekday" else visits
        return visits / visits.sum() if visits.any() else None

    @cached_property
    def bought(self) -> dict[str, Counts]:
        """What the sampled customers bought, by item and by context column. A column that
        describes the items only names them."""
        lines = Lines(self.fits.sample)
        columns = [name for name in lines.context if "description" not in roles_named([name])]
        return {name: lines.count(name) for name in ["item", *columns] if name in lines.schema}

    def product_names(self, items: list[str]) -> dict[str, str]:
        """For each item, the description that most of its buyers saw, if enough of them did."""
        if self.data.described is None or not items:
            return {}
        columns = {"customer": "customer", "item": "item", "name": DESCRIPTION}
        texts = {name: nw.col(title).cast(nw.String) for name, title in columns.items()}
        if Lines(self.data.described).schema["item"].is_float():  # 12.0 is the item `12`
            texts["item"] = texts["item"].str.replace(r"\.0$", "")
        lines = Lines(self.data.described).frame.filter(texts["item"].is_in(items))
        seen = lines.select(**texts).drop_nulls().unique()
        buyers = seen.group_by("item", "name").agg(nw.len()).lazy().collect().to_pandas()
        ranked = buyers[buyers["len"] >= SMALLEST].sort_values(["len", "name"])
        return dict(zip(ranked["item"], ranked["name"], strict=True))  # the last one stays
