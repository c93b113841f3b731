"""When customers come: the shop's own shares by day and hour, and then the segments'."""

import pandas as pd

from shopperlens.common.prose import listed
from shopperlens.report.page import signs
from shopperlens.report.page.sections import Card, Columns, Section
from shopperlens.report.page.shop import Shop
from shopperlens.report.page.words import hour, percent

EVEN = 0.02  # of the visits: if no day is further than this above an even share, none stands out
_TITLES = {"weekday": "Share of visits, by day", "hour": "Share of visits, by starting hour"}


def usual_time(shop: Shop, group: pd.Index) -> dict[str, str]:
    """A group's busiest day and hour, as facts."""
    facts = {}
    if (days := shop.visits_of(group, "weekday")) is not None:
        busiest = f"{days.idxmax()} ({percent(days.max())} of visits)"
        even = _is_even(days, shop.customers["visits"][group].sum())
        facts["Usual day"] = f"{busiest}, not clearly ahead" if even else busiest
    if (hours := shop.visits_of(group, "hour")) is not None:
        facts["Usual time"] = f"{hour(hours.idxmax())} ({percent(hours.max())} of visits)"
    return facts


def shop_section(shop: Shop) -> Section:
    title, everyone = "When customers come", shop.customers.index
    if (days := shop.visits_of(everyone, "weekday")) is None:
        return Section(title, shop.fits.when.notes[0])
    finding = f"{days.idxmax()} is the busiest day, with {percent(days.max())} of visits."
    if _is_even(days, shop.customers["visits"].sum()):
        finding = "No day of the week is much busier than the others."
    text = [
        "A visit is a day on which a customer bought something. Its hour is that of the first line."
    ]
    if closed := days.index[days == 0].tolist():
        text.append(f"These customers made no visit on {listed(closed)}.")
    if (hours := shop.visits_of(everyone, "hour")) is None:
        text.append("The receipts have no times of day, so there is no chart of hours.")
    else:
        finding += f" The busiest hour is {hour(hours.idxmax())}, with {percent(hours.max())}."
    charts = _charts(shop, {"all": everyone})["all"]
    return Section(title, finding, text, [Card("All customers", charts=charts, wide=True)])


def segments_section(shop: Shop) -> Section | None:
    title, habits = "Shopping habits", shop.fits.when.fitted
    if habits is None:
        return None  # the section before gives the reason
    if len(habits.names) == 1:
        finding = "Customers do not fall into groups with days or hours of their own."
        return Section(title, finding)
    if (segments := shop.segments) is None:
        return Section(title, "There are too few customers to show their segments.")
    groups = {name: members.index for name, members in segments.groupby(segments)}
    worth, charts = shop.customers[shop.measure], _charts(shop, groups)
    bought = signs.facts(shop, {"segment": segments})
    cards = [
        Card(
            name,
            f"{len(members):,} customers ({percent(len(members) / len(worth))}), with "
            f"{percent(worth[members].sum() / worth.sum())} of {shop.worth}.",
            charts[name],
            facts=bought.get(("segment", name), {}),
            wide=habits.timed,
        )
        for name, members in groups.items()
    ]
    named = listed(f"{name} ({percent(len(group) / len(worth))})" for name, group in groups.items())
    own = shop.customers["timing source"].eq("own visits").mean()
    text = [
        "Each customer is in the segment that best fits their own visits, so later visits will "
        f"lean less than these charts do. For {percent(own)} of customers, their own visits say "
        "enough to set their best day or hour apart from the shop's.",
        _on_goods(shop, bool(bought)),
        *shop.fits.when.notes,
    ]
    return Section(title, f"Customers form {len(groups)} segments: {named}.", text, cards)


def _on_goods(shop: Shop, any_found: bool) -> str:
    if not shop.bought:
        return "The receipts name no items, so nothing is said of what a segment buys."
    if not any_found:
        return "No segment clearly buys more of anything than the others do."
    return f"Under a segment is what it buys more of, if anything clearly is. {signs.MEANING}"


def _is_even(days: pd.Series, visits: int) -> bool:
    """Whether the busiest day is barely above an even share of the open days, or within chance."""
    even = 1 / max((days > 0).sum(), 2)
    return days.max() - even < max(EVEN, 3 * (even * (1 - even) / visits) ** 0.5)


def _charts(shop: Shop, groups: dict[str, pd.Index]) -> dict[str, list[Columns]]:
    """Each group's charts, on scales that all the groups share."""
    charts: dict[str, list[Columns]] = {name: [] for name in groups}
    for by, title in _TITLES.items():
        found = {name: shop.visits_of(members, by) for name, members in groups.items()}
        shares = pd.DataFrame({name: own for name, own in found.items() if own is not None})
        for name, own in shares.rename(index=lambda label: str(label)[:3]).items():
            charts[name].append(Columns(title, own, Columns.scale_for(shares)))
    return charts
