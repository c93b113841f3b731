"""Who the customers are: in all, and by segment."""

import pandas as pd

from shopperlens.common.prose import listed
from shopperlens.data.tables.counts import Counts
from shopperlens.report.page.privacy import (
    SMALLEST,
    about,
    is_ordered,
    merged,
    names_for,
    regroup,
    sizes_of,
)
from shopperlens.report.page.sections import Card, Section
from shopperlens.report.page.shop import Shop
from shopperlens.report.page.words import are, capital, percent
from shopperlens.rhythms.association import association

LEVEL = 0.05  # the chance of calling any difference clear when there is none
_TOO_SMALL = "Not shown: there are not two groups large enough to show."


def mix_section(shop: Shop) -> Section:
    """The mix of all customers where it can be estimated, beside that of the members."""
    title, declared, model = "Who customers are", shop.declared, shop.fits.who.fitted
    if declared is None:
        return Section(title, shop.fits.who.notes[0])
    cards = []
    largest: dict[str, list[str]] = {"Everyone": [], "Members": []}
    for name, labels in declared.items():
        if names_for(labels).nunique() < 2:
            cards.append(Card(capital(str(name)), _TOO_SMALL))
            continue
        shares, table = _mix(shop, str(name), labels)
        text = f"{capital(about(labels.count()))} members gave it."
        cards.append(Card(capital(str(name)), text, table=table))
        largest[shares.name].append(f"{percent(shares.max())} {are(str(name), shares.idxmax())}")
    if largest["Everyone"]:
        among = "Across all customers, an estimated"
        notes = [
            *_members_worth(shop, declared),
            "Estimates add up each customer's chances. Under each is its likely range.",
        ]
        if model and model.labelled_vs_rest_.get("unlike"):
            notes.append(
                "Members shop differently from the rest, so the estimates are less certain."
            )
        return Section(title, f"{among} {listed(largest['Everyone'][:4])}.", notes, cards)
    if largest["Members"]:
        among = "Among customers who gave their details,"
        notes = [
            *_members_worth(shop, declared),
            "The rest are not estimated: there are too few, or receipts do not tell.",
        ]
        return Section(title, f"{among} {listed(largest['Members'][:4])}.", notes, cards)
    return Section(title, "Too few customers gave their details to describe them.")


def _members_worth(shop: Shop, declared: pd.DataFrame) -> list[str]:
    worth = shop.customers[shop.measure]
    gave = declared.reindex(worth.index).notna().any(axis=1)
    if min(gave.sum(), (~gave).sum()) < SMALLEST:
        return []
    shares = percent(gave.mean()), percent(worth[gave].sum() / worth.sum())
    return [f"Members are {shares[0]} of customers, with {shares[1]} of {shop.worth}."]


def _mix(shop: Shop, name: str, labels: pd.Series) -> tuple[pd.Series, pd.DataFrame]:
    """The shares of the widest group that is known, and the table of all the groups."""
    sizes, names = sizes_of(labels), names_for(labels)
    members = (sizes.groupby(names, sort=False).sum() / sizes.sum()).rename("Members")
    table = members.map(percent).to_frame().rename_axis("Group")
    if name not in shop.models.learned or len(shop.customers) - sizes.sum() < SMALLEST:
        return members, table
    gave = labels.reindex(shop.probabilities.index).notna()
    for title, kept in {"Non-members": ~gave, "Everyone": gave | True}.items():
        group = Counts.of_labels(pd.Series(title, gave.index).where(kept))
        found = shop.audience(group).loc[title].loc[name].rename(index=str)
        found = found.groupby(names.rename(index=str)).sum().clip(upper=1)
        found = found.reindex(members.index).dropna()
        table[title] = found.apply("{0.share:.0%}\n{0.low:.0%} to {0.high:.0%}".format, axis=1)
    return found["share"].rename("Everyone"), table.fillna("")


def in_segments(segments: pd.Series | None, demographics: pd.DataFrame | None) -> Section | None:
    """Declared values only: inferred ones draw on shopping days, so they would differ by design."""
    if segments is None or demographics is None:
        return None
    declared = pd.DataFrame(
        {name: regroup(labels, names_for(labels)) for name, labels in demographics.items()}
    )
    tests = association(segments, declared).table.set_index("attribute")
    differing = tests[tests["p_holm"] < LEVEL].sort_values("cramers_v", ascending=False).index
    grids = {name: _by_segment(labels, segments) for name, labels in declared.items()}
    cards = [
        Card(capital(str(name)), _TOO_SMALL)
        if grid is None
        else Card(
            capital(str(name)),
            _gap(grid) if name in differing else "No clear difference.",
            grid=grid,
        )
        for name, grid in grids.items()
    ]
    finding = "The segments show no clear difference in who their customers are."
    if len(differing):
        most = f", most of all in {differing[0]}" if len(differing) > 1 else ""
        grid = grids[differing[0]]
        finding = f"The segments differ in {listed(differing)}{most}"
        finding += "." if grid is None else f": {_gap(grid)}"
    text = (
        "These are shares of the customers who gave each detail, so every column adds up to 100%. "
        "A difference is called clear only if chance is unlikely to explain it."
    )
    return Section("Who is in each segment", finding, [text], cards)


def _by_segment(labels: pd.Series, segments: pd.Series) -> pd.DataFrame | None:
    """Classes x segments, in shares. It only merges further, so subtraction tells nothing new."""
    counts = pd.crosstab(labels, segments.reindex(labels.index))
    if counts.empty:
        return None
    pools = merged(counts.sum(), smallest=4 * SMALLEST)
    counts = counts.T.groupby(pools.to_numpy(), sort=False).sum().T
    counts = counts.groupby(merged(counts, is_ordered(labels)).to_numpy(), sort=False).sum()
    return counts / counts.sum() if min(counts.shape) > 1 else None


def _gap(grid: pd.DataFrame) -> str:
    """The class whose share differs most between segments. Of two classes, the first."""
    row = grid.loc[(grid.max(axis=1) - grid.min(axis=1)).round(9).idxmax()]
    return (
        f"“{row.name}” makes up {percent(row.max())} of the {row.idxmax()} segment and "
        f"{percent(row.min())} of the {row.idxmin()} segment."
    )
