"""What to do: a few groups, each with its size, its worth, its usual time and its list."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import pandas as pd

from shopperlens.common.prose import listed
from shopperlens.data.tables.titles import kind_of
from shopperlens.report.listing import shortlist
from shopperlens.report.page import when
from shopperlens.report.page.lifts import shown_lifts
from shopperlens.report.page.privacy import SMALLEST, alone, names_for
from shopperlens.report.page.sections import Card, Section
from shopperlens.report.page.shop import Shop
from shopperlens.report.page.words import are, capital, money, percent

MOST = 4  # groups
MAX_STAGE = 1 / 3  # of the customers: a larger stage is the shop, and no group within it
MIN_CLASS = 0.1  # of the customers: a smaller class cannot fill a list of the top tenth
_STAGES = {
    "slipping": ("Win back those who are slipping", "They used to come, and are now overdue."),
    "new": ("Welcome new customers", "They first came in the last four weeks."),
    "gone": ("Try again with those who have gone", "They have long stayed away."),
    "regular": ("Keep your regulars", "They come often."),
}
_SAFE_IN_QUOTES = r"[\w\s=,.:;<>+/()&'#@-]+"  # double ones, in every shell


def section(shop: Shop) -> Section:
    title = "What to do"
    groups = chain(
        _by_stage(shop, "slipping", "new"),
        _by_class(shop),
        _by_worth(shop),
        _by_stage(shop, "gone", "regular"),
        _by_segment(shop),
    )
    cards = [*islice(groups, MOST)]
    if not cards:
        return Section(title, "There are too few customers to single out a group.")
    finding = f"{capital(listed(card.title[0].lower() + card.title[1:] for card in cards))}."
    text = (
        "Run a group's command in the report's folder to get its list, with each customer's best "
        "day and hour. Groups may overlap. Receipts cannot tell what a campaign will change: to "
        "find out, leave a random part of the list uncontacted, and compare."
    )
    return Section(title, finding, [text], cards)


def _by_stage(shop: Shop, *wanted: str) -> Iterator[Card]:
    stages = shop.customers["stage"]
    shown = alone(shop.stage_names)
    for stage in wanted:
        title, meaning = _STAGES[stage]
        if stage in shown and (stages == stage).mean() <= MAX_STAGE:
            group = shop.customers[stages == stage]
            coming = percent(group["visit chance"].mean())
            text = f"{meaning} Left alone, {coming} are expected in the next four weeks."
            yield _card(shop, group.index, title, text, f"--where stage={stage}", stage)


def _by_class(shop: Shop) -> Iterator[Card]:
    """The usual demographic class that a list finds best."""
    lifts, top = shown_lifts(shop), len(shop.customers) // 10
    usual = lifts["attribute"].map(lambda name: bool(kind_of(name))).astype(bool)
    lifts = lifts[usual & (lifts["share"] >= MIN_CLASS) & (lifts["low"] > 1)]
    if lifts.empty or top < SMALLEST:
        return
    best = lifts.loc[lifts["low"].idxmax()]
    own = shop.models.columns_of[best["attribute"]]
    found = shortlist(shop.customers, {own.title: best["classes"]}, shop.models, top)
    text = (
        f"About {percent(found.expected / len(found.table))} of this list should match, against "
        f"{percent(found.at_random / len(found.table))} of a random one. Those who said so "
        "come first."
    )
    title = f"Reach customers who {are(best['attribute'], best['name'])}"
    condition = f"{own.title}={','.join(best['classes'])}"
    if re.fullmatch(_SAFE_IN_QUOTES, condition):
        yield _card(
            shop, found.table.index, title, text, f'--where "{condition}" --top {top}', "reach"
        )
    else:  # a shell would read `$5` as its own
        columns = listed(f"“{own.chance_of(label)}”" for label in best["classes"])
        text += (
            f" To get it, take the top {top:,} of customers.csv by {columns}, and then by spend."
        )
        yield _card(shop, found.table.index, title, text)


def _by_worth(shop: Shop) -> Iterator[Card]:
    ranked_alike = shop.measure == "spend" or shop.customers["spend"].nunique() < 2  # by `list`
    if ranked_alike and (top := len(shop.customers) // 10) >= SMALLEST:
        best = shortlist(shop.customers, {}, shop.models, top).table.index
        text = f"They are the top tenth by {shop.worth}."
        yield _card(shop, best, "Thank your best customers", text, f"--top {top}", "best")


def _by_segment(shop: Shop) -> Iterator[Card]:
    """Those in which most customers have come often enough to show a habit."""
    segments = shop.customers["segment"]
    own = shop.customers["timing source"].eq("own visits").groupby(segments).mean()
    for number, name in enumerate(alone(names_for(segments)), 1):
        if own[name] >= 0.5:
            group, flags = segments.index[segments == name], f'--where "segment={name}"'
            title, text = f"Time your offers for “{name}”", "They come at times of their own."
            yield _card(shop, group, title, text, flags, f"segment-{number}")


def _card(
    shop: Shop, group: pd.Index, title: str, text: str, flags: str = "", file: str = ""
) -> Card:
    worth = shop.customers[shop.measure]
    total = worth[group].sum()
    amount = money(total) if shop.measure == "spend" else f"{total:,}"
    facts = {
        "Customers": f"{len(group):,} ({percent(len(group) / len(worth))})",
        capital(shop.worth): f"{amount} ({percent(total / worth.sum())})",
        **when.usual_time(shop, group),
    }
    command = f"shopperlens list . {flags} --out {file}.csv" if flags else ""
    return Card(title, text, facts=facts, command=command)
