"""Who buys at each store, or from each category."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from shopperlens.common.prose import listed
from shopperlens.data.tables.counts import Counts
from shopperlens.report.page.privacy import (
    SMALLEST,
    about,
    alone,
    names_for,
)
from shopperlens.report.page.sections import Card, Section
from shopperlens.report.page.shop import Shop
from shopperlens.report.page.who import LEVEL
from shopperlens.report.page.words import are, capital, percent

MIN_BUYERS = 50  # of a store or a category: the mix of fewer is mostly luck
NOTICEABLE = 0.03  # between two shares
ROWS = 8  # for one column


def section(shop: Shop) -> Section | None:
    """The mix of the customers who bought at each store, or of each category."""
    title, columns = "Who buys what, and where", [name for name in shop.bought if name != "item"]
    if shop.declared is None:
        return None
    if not columns:
        return Section(title, "No store or category was read. To compare them, give --context-col.")
    if not shop.models.learned:
        return Section(title, "Receipts reveal no attribute, so the buyers' mix is not estimated.")
    gaps = {column: _gaps(shop, shop.bought[column]) for column in columns}
    cards = [_gaps_card(column, found) for column, found in gaps.items()]
    clear = pd.concat(gaps, names=["column"]).query("clear").reset_index("column")
    finding = f"No {listed(columns).replace(' and ', ' or ')} has clearly different customers."
    if len(clear):
        best = clear.iloc[clear["gap"].argmax()]
        finding = (
            f"{capital(best['column'])} “{best['group']}” stands out most: an estimated "
            f"{percent(best['share'])} of its customers {are(best['attribute'], best['class'])}, "
            f"against {percent(best['overall'])} of all."
        )
    text = [
        "Each row is of the customers who bought it, or there, at least once, judged on all that "
        "they buy. It names the group that is most over-represented. A difference is called clear "
        "only if chance is unlikely to explain it."
    ]
    if shop.fits.sampled:
        text.append("These figures are from a random sample of the customers.")
    return Section(title, finding, text, cards)


def _gaps(shop: Shop, bought: Counts) -> pd.DataFrame:
    """For each value with enough buyers, its most over-represented class; the clear ones first."""
    buyers, everyone = bought.matrix.sign().sum(axis=0), len(bought.customers)
    enough = (buyers >= MIN_BUYERS) & (buyers <= everyone - SMALLEST)
    found = shop.audience(bought.select(keys=bought.keys[enough])).reset_index()
    overall = shop.probabilities.loc[bought.customers].mean()
    pairs = pd.MultiIndex.from_frame(found[["attribute", "class"]])
    found["overall"] = overall.reindex(pairs).to_numpy()
    smaller_side = found["customers"] * np.minimum(found["share"], 1 - found["share"])
    found = found[pairs.isin([*_shown_classes(shop)]) & (smaller_side >= SMALLEST)]

    by_sampling = (
        found["overall"] * (1 - found["overall"]) * (1 / found["customers"] - 1 / everyone)
    )
    noise = np.sqrt(((found["high"] - found["low"]) / 3.92) ** 2 + by_sampling)
    gap = found["share"] - found["overall"]
    needed = np.maximum(-ndtri(LEVEL / max(len(found), 1)) * noise, NOTICEABLE)
    found = found.assign(gap=gap, clear=gap > needed)
    return found.sort_values(["clear", "gap"], ascending=False, kind="stable").drop_duplicates(
        "group"
    )


def _shown_classes(shop: Shop) -> Iterator[tuple[str, object]]:
    for name, labels in shop.learned.items():
        yield from ((name, label) for label in alone(names_for(labels)))


def _gaps_card(column: str, gaps: pd.DataFrame) -> Card:
    if gaps.empty:
        return Card(f"By {column}", "Not shown: each value has too few customers, or nearly all.")
    shown = gaps[:ROWS]
    columns = {
        "Customers": shown["customers"].map(about),
        "Group": shown["attribute"] + ": " + shown["class"].astype(str),
        "Share here": shown["share"].map(percent),
        "Among all": shown["overall"].map(percent),
        "Difference": shown["clear"].map({True: "clear", False: "not clear"}),
    }
    table = pd.DataFrame(columns).set_axis(pd.Index(shown["group"], name=capital(column)))
    text = f"Clear differences: {gaps['clear'].sum():,} of the {len(gaps):,} that are large enough."
    return Card(f"By {column}", text, table=table, wide=True)
