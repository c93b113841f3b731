"""The report on when customers shop: rhythms and segments."""

import pandas as pd

from shopperlens.report.fitting import Fit
from shopperlens.report.privacy import merged, regroup
from shopperlens.report.sections import Card, Section, day, percent, series
from shopperlens.rhythms.segmenting import MIN_STABILITY
from shopperlens.rhythms.segments import Segments

_MEASURES = {"lines": "purchases", "visits": "visits", "quantity": "units sold", "amount": "spend"}


def rhythms(fit: Fit[Segments]) -> Section:
    """The weekly patterns, a card each."""
    title = "When customers shop"
    if fit.fitted is None:
        return Section(title, fit.notes[0])
    found, what = fit.fitted.rhythms, _MEASURES[fit.fitted.rhythms.measure]
    span = f"{len(found.weeks):,} whole weeks from {day(found.weeks.index[0])}"
    days = found.weekdays
    if found.rank == 1:  # the plain count says it better than a fit that heavy buyers pull on
        days = fit.fitted.weekdays.set_axis(found.names, axis=1)
        busiest = days.iloc[:, 0]
        finding = (
            "These receipts show no separate weekly rhythms, only one common pattern. Its busiest "
            f"day is {busiest.idxmax()}, with {percent(busiest.max())} of {what}."
        )
        text = f"Over {span}, no group of customers kept reliably to days of its own."
    else:
        mix = [f"{n} ({percent(s)})" for n, s in zip(found.names, fit.fitted.typical, strict=True)]
        finding = (
            f"There are {found.rank} weekly rhythms. The average customer splits their {what} "
            f"among {series(mix)}."
        )
        text = (
            "A rhythm is a pattern of shopping days that comes back week after week. One "
            f"customer can mix several. These were found in {span}."
        )
    cards = [
        Card(
            name if found.rank > 1 else "The common pattern",
            f"Share of {what} on each day, then week by week.",
            days=days[name],
            weeks=found.weeks[name],
        )
        for name in found.names
    ]
    return Section(title, finding, [text, *fit.notes], cards)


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
    worth, what = (
        found.table[f"share of {weight}"].groupby(names).sum(),
        _MEASURES.get(weight, weight),
    )
    days = (found.weekdays * found.table[f"share of {measure}"]).T.groupby(names).sum().T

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
