"""The report on when customers shop: rhythms and segments."""

import pandas as pd

from shopperlens.common.prose import listed
from shopperlens.report.fitting import Fit
from shopperlens.report.page.privacy import SMALLEST, merged, regroup
from shopperlens.report.page.sections import Card, Section, day, percent
from shopperlens.rhythms.segmentation.segmenting import MIN_STABILITY
from shopperlens.rhythms.segmentation.segments import Segments

EVEN = 0.03  # the gap between the busiest day and the quietest, as a share of the week
_MEASURES = {"lines": "purchases", "visits": "visits", "quantity": "units sold", "amount": "spend"}


def rhythms(fit: Fit[Segments]) -> Section:
    """The weekly patterns, a card each; or the one pattern of all customers together."""
    title, segmented = "When customers shop", fit.fitted
    if segmented is None:
        return Section(title, fit.notes[0])
    found, what = segmented.rhythms, _MEASURES[segmented.rhythms.measure]
    span = f"{len(found.weeks):,} whole weeks from {day(found.weeks.index[0])}"
    legend = f"Share of {what} on each day, then week by week."
    followers = segmented.typical * segmented.table["customers"].sum()
    if found.rank > 1 and followers.min() >= SMALLEST:
        mix = [f"{n} ({percent(s)})" for n, s in zip(found.names, segmented.typical, strict=True)]
        finding = (
            f"There are {found.rank} weekly rhythms. The average customer splits their {what} "
            f"among {listed(mix)}."
        )
        text = (
            "A rhythm is a pattern of shopping days that comes back week after week. One customer "
            f"can mix several. These were found in {span}."
        )
        cards = [
            Card(name, legend, found.weekdays[name], found.weeks[name]) for name in found.names
        ]
        return Section(title, finding, [text, *fit.notes], cards)

    days = _volumes(segmented).sum(axis=1)
    finding = "These receipts show no separate weekly rhythms, only one common pattern."
    if found.rank > 1:
        finding = "There are too few customers to show separate weekly rhythms."
    if days.max() - days.min() < EVEN:
        finding += " All days of the week are about equally busy."
    else:
        finding += f" The busiest day is {days.idxmax()}, with {percent(days.max())} of {what}."
    card = Card("All customers", legend, days, found.weeks @ segmented.typical)
    return Section(title, finding, [f"This is based on {span}.", *fit.notes], [card])


def shown_segments(fit: Fit[Segments], table: pd.DataFrame) -> pd.Series | None:
    """Each customer's segment as the report names it, if two are large enough to show."""
    if fit.fitted is None or (names := merged(fit.fitted.table["customers"])).nunique() < 2:
        return None
    return regroup(table["segment"], names)


def segments(fit: Fit[Segments], table: pd.DataFrame) -> Section | None:
    """The size, spend and days of each segment. `table` is what `Models.score` gives."""
    title, found = "Segments", fit.fitted
    if found is None or len(found.names) == 1:
        return None
    if (shown := shown_segments(fit, table)) is None:
        return Section(title, "There are too few customers to show segments.")
    names, sizes = merged(found.table["customers"]), shown.value_counts(sort=False)
    measure = found.rhythms.measure
    weight = "spend" if found.table.get("share of spend", pd.Series()).sum() > 0 else measure
    worth = found.table[f"share of {weight}"].groupby(names).sum()
    what = _MEASURES.get(weight, weight)
    days = _volumes(found).T.groupby(names).sum().T

    def size(name: str) -> str:
        return (
            f"{percent(sizes[name] / len(table))} of customers and {percent(worth[name])} of {what}"
        )

    largest = sizes.idxmax()
    finding = f"Customers form {len(sizes)} segments. The largest, {largest}, has {size(largest)}."
    text = [
        "Each customer is in the segment whose mix of rhythms is nearest their own, however much "
        "they buy. Customers with few visits are taken to be close to the average."
    ]
    if found.stability < MIN_STABILITY:
        text.append("The borders are soft: other customers would have drawn them differently.")
    cards = [
        Card(name, f"{count:,} customers: {size(name)}.", days=days[name] / days[name].sum())
        for name, count in sizes.items()
    ]
    return Section(title, finding, text, cards)


def _volumes(found: Segments) -> pd.DataFrame:
    """Weekdays x segments, as shares of all purchases."""
    return found.weekdays * found.table[f"share of {found.rhythms.measure}"]
