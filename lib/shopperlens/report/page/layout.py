"""The sections in their order, as one HTML file with no script and nothing to fetch."""

import jinja2

from shopperlens.report.page import actions, buyers, counted, lifts, value, when, who
from shopperlens.report.page.privacy import SMALLEST
from shopperlens.report.page.sections import Section
from shopperlens.report.page.shop import Shop
from shopperlens.report.page.words import day, money, percent


def sections_of(shop: Shop) -> list[Section]:
    """A section that would only repeat the reason of the one before it is left out."""
    sections = [
        actions.section(shop),
        value.section(shop),
        when.shop_section(shop),
        when.segments_section(shop),
        who.mix_section(shop),
        buyers.section(shop),
        who.in_segments(shop.segments, shop.declared),
        lifts.section(shop),
        lifts.signs_section(shop),
        counted.section(shop),
    ]
    return list(filter(None, sections))


def as_page(shop: Shop, sections: list[Section]) -> str:
    """The template escapes every text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["percent"] = percent
    template = environment.get_template("page.html")
    return template.render(summary=_summary(shop), sections=sections, smallest=SMALLEST)


def _summary(shop: Shop) -> str:
    count = len(shop.customers)
    summary = f"{count:,} customers" if count >= SMALLEST else "A handful of customers"
    if count >= SMALLEST and shop.measure == "spend":
        summary += f" spent {money(shop.customers['spend'].sum())}"
    if len(shop.days):
        summary += f", from {day(shop.days[0])} to {day(shop.days[-1])}"
    return summary
