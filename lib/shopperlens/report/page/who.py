"""The report on who customers are: by segment, as predicted, and in all."""

import pandas as pd

from shopperlens.common.prose import listed
from shopperlens.demographics.baskets import HOUR, PRICE
from shopperlens.demographics.recommended.model import DemographicModel
from shopperlens.report.fitting import Fit
from shopperlens.report.models import Scores
from shopperlens.report.page.privacy import SMALLEST, about, merged, regroup
from shopperlens.report.page.sections import Card, Section, percent
from shopperlens.rhythms.association import association

LEVEL = 0.05  # the chance of calling any difference clear when there is none
NOTICEABLE = 0.01  # a gain in accuracy that still shows as a whole percentage
SIGNS = 4  # names shown for a class
_TOO_SMALL = "Not shown: there are not two groups large enough to show."


def in_segments(segments: pd.Series | None, demographics: pd.DataFrame | None) -> Section | None:
    """Declared values only: inferred ones draw on shopping days, so they would differ by design."""
    if segments is None or demographics is None:
        return None
    declared = pd.DataFrame({name: _shown(labels) for name, labels in demographics.items()})
    tests = association(segments, declared).table.set_index("attribute")
    differing = tests[tests["p_holm"] < LEVEL].sort_values("cramers_v", ascending=False).index
    grids = {name: _by_segment(labels, segments) for name, labels in declared.items()}
    cards = [
        Card(name, _TOO_SMALL)
        if grid is None
        else Card(name, _gap(grid) if name in differing else "No clear difference.", grid=grid)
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


def predictions(fit: Fit[DemographicModel], demographics: pd.DataFrame | None) -> Section:
    """How often each attribute is predicted rightly, and the purchases that point to each class."""
    title, model = "What receipts reveal", fit.fitted
    if model is None or demographics is None:
        return Section(title, fit.notes[0])
    quality = model.quality_
    # A sign should be common enough to act on: bought by one labelled customer in 20, or by 100.
    min_buyers = min(max(SMALLEST, quality["labels"].max() // 20), 100)
    signs = model.top_items(SIGNS, min_buyers)
    signs = signs[~signs["source"].isin([HOUR, PRICE])]
    cards, gains = [], {}
    for name, labels in demographics.items():
        sizes = _sizes(labels)
        alone, large = _alone(merged(sizes, _ordered(labels))), sizes.index[sizes >= SMALLEST]
        if name not in quality.index:
            cards.append(Card(name, "Not predicted: it has no two groups to tell apart."))
            continue
        right, guessed, learned = quality.loc[name, ["accuracy", "base accuracy", "learned"]]
        if not learned:
            cards.append(Card(name, "Receipts did not predict it, so it is never inferred."))
        elif sizes.idxmax() not in alone:  # its share would give away the size of the rest
            cards.append(Card(name, "Receipts help, but the groups are too small for figures."))
        else:
            gains[name] = right - guessed
            text = "How often the answer is right."
            if gains[name] < NOTICEABLE:
                text = "Receipts improve the odds for each customer, but seldom change the answer."
            shares = {"From receipts": right, f"Always saying “{sizes.idxmax()}”": guessed}
            mine = signs[(signs["attribute"] == name) & signs["class"].isin(large)]
            facts = {
                f"Signs of “{label}”": _names(rows)
                for label, rows in mine.groupby("class", sort=False)
            }
            cards.append(Card(name, text, bars=pd.DataFrame({"share": shares}), facts=facts))
    finding = "These receipts do not reveal who a customer is, so nothing is inferred."
    if learned := quality.query("learned").index.tolist():
        finding = f"What customers buy helps to tell {listed(learned)}."
    if gains and max(gains.values()) >= NOTICEABLE:
        best = quality.loc[max(gains, key=gains.__getitem__)]
        finding += (
            f" For {best.name} the answer is right {percent(best['accuracy'])} of the time, "
            f"against {percent(best['base accuracy'])} for always naming the largest group."
        )
    tested = "Each answer was tested on customers whose details the model had not seen."
    return Section(title, finding, [tested, *fit.notes], cards)


def audience(
    fit: Fit[DemographicModel], scores: Scores, demographics: pd.DataFrame | None
) -> Section | None:
    """The mix of all customers where it can be estimated, and else of those who declared."""
    title, model = "The audience", fit.fitted
    if demographics is None:
        return None
    learned = [] if model is None else model.quality_.query("learned").index
    mix = model.audience_of(scores.probabilities) if model and len(learned) else pd.DataFrame()
    cards = []
    largest_estimated: list[str] = []
    largest_declared: list[str] = []
    for name, labels in demographics.items():
        sizes = _sizes(labels)
        names = merged(sizes, _ordered(labels))
        if names.nunique() < 2:
            cards.append(Card(name, _TOO_SMALL))
            continue
        declared = sizes.groupby(names, sort=False).sum() / sizes.sum()
        bars = declared.to_frame("share")
        text = f"Of those who gave it: {about(sizes.sum())} customers."
        estimated = name in learned and len(scores.table) - sizes.sum() >= SMALLEST
        if estimated:
            bars = mix.loc[name].groupby(names).sum().clip(upper=1).reindex(declared.index).dropna()
            bars["remark"] = [
                f"likely {percent(row['low'])} to {percent(row['high'])}; "
                f"{percent(declared[label])} of those who gave it"
                for label, row in bars.iterrows()
            ]
            text = f"All customers: {about(sizes.sum())} gave it, and the rest are estimated."
        cards.append(Card(name, text, bars=bars))
        top = bars["share"].idxmax()
        largest = largest_estimated if estimated else largest_declared
        largest.append(f"{name} “{top}” ({percent(bars['share'][top])})")
    if largest_estimated:
        among = "Across all customers, the largest groups are estimated to be"
        notes = ["Estimates add up each customer's chances of being in a group."]
        if model and model.labelled_vs_rest_.get("unlike"):
            notes.append(
                "Customers who gave their details shop differently from the rest, so the estimates "
                "are less certain than their ranges suggest."
            )
        return Section(title, f"{among} {listed(largest_estimated[:4])}.", notes, cards)
    if largest_declared:
        among = "Among customers who gave their details, the largest groups are"
        return Section(title, f"{among} {listed(largest_declared[:4])}.", cards=cards)
    return Section(title, "Too few customers gave their details to describe the audience.")


def _sizes(labels: pd.Series) -> pd.Series:
    sizes = labels.astype("category").value_counts(sort=False)
    return sizes.set_axis(sizes.index.tolist())[sizes.to_numpy() > 0]


def _ordered(labels: pd.Series) -> bool:
    return getattr(labels.dtype, "ordered", False)


def _shown(labels: pd.Series) -> pd.Series:
    return regroup(labels, merged(_sizes(labels), _ordered(labels)))


def _alone(names: pd.Series) -> pd.Index:
    """The classes that were merged with no other."""
    return names.index[~names.duplicated(keep=False)]


def _by_segment(labels: pd.Series, segments: pd.Series) -> pd.DataFrame | None:
    """Classes x segments, in shares. It only merges further, so subtraction tells nothing new."""
    counts = pd.crosstab(labels, segments.reindex(labels.index))
    if counts.empty:
        return None
    pools = merged(counts.sum(), smallest=4 * SMALLEST)
    counts = counts.T.groupby(pools.to_numpy(), sort=False).sum().T
    counts = counts.groupby(merged(counts, _ordered(labels)).to_numpy(), sort=False).sum()
    return counts / counts.sum() if min(counts.shape) > 1 else None


def _gap(grid: pd.DataFrame) -> str:
    """The class whose share differs most between segments. Of two classes, the first."""
    row = grid.loc[(grid.max(axis=1) - grid.min(axis=1)).round(9).idxmax()]
    return (
        f"“{row.name}” makes up {percent(row.max())} of the {row.idxmax()} segment and "
        f"{percent(row.min())} of the {row.idxmin()} segment."
    )


def _names(signs: pd.DataFrame) -> str:
    """The strongest names, taken in turn from each column that has strong ones."""
    signs = signs[signs["effect"] >= signs["effect"].max() / 10].drop_duplicates("name")
    signs = signs.iloc[signs.groupby("source").cumcount().argsort(kind="stable")[:SIGNS]]
    return " · ".join(
        name if source == "item" else f"{source}: {name}"
        for source, name in zip(signs["source"], signs["name"], strict=True)
    )
