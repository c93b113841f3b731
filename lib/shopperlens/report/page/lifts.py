"""What receipts reveal: how good a list of each class is, and the purchases that point to it."""

import re

import pandas as pd

from shopperlens.common.prose import listed
from shopperlens.report.page import signs
from shopperlens.report.page.privacy import SMALLEST, alone, names_for, regroup
from shopperlens.report.page.sections import Card, Section
from shopperlens.report.page.shop import Shop
from shopperlens.report.page.words import are, capital, percent


def shown_lifts(shop: Shop) -> pd.DataFrame:
    """`DemographicModel.lifts_` of what was learned and may be shown, with `classes` and `name`."""
    model, rows = shop.fits.who.fitted, []
    if model is not None and shop.declared is not None:
        declared = shop.declared.rename(columns=str)
        shown = {name: {*map(str, alone(names_for(labels)))} for name, labels in declared.items()}
        order = {own.name: [*map(str, own.classes)] for own in model.attributes_}
        for row in model.lifts_.to_dict("records"):
            name, classes = row["attribute"], order[row["attribute"]]
            classes = classes[classes.index(row["first"]) : classes.index(row["last"]) + 1]
            large = {*classes} <= shown[name]
            if large and name in shop.models.learned and row["listed"] >= SMALLEST:
                rows.append(row | {"classes": classes, "name": _name(classes, order[name])})
    columns = ["attribute", "classes", "name", "share", "found", "lift", "low", "high"]
    return pd.DataFrame(rows, columns=columns)


def _name(classes: list[str], order: list[str]) -> str:
    """Of one class, or of a range that reaches one end of the `order`."""
    if len(classes) == 1:
        return classes[0]
    lowest = classes[0] == order[0]
    name = classes[-1] if lowest else classes[0]
    if band := re.fullmatch(r"(\d+)-(\d+)", name):  # of 45-49, only the outer end is named
        name = band[2] if lowest else band[1]
    return f"{name} or under" if lowest else f"{name} or over"


def section(shop: Shop) -> Section | None:
    title, model, declared = "What receipts reveal", shop.fits.who.fitted, shop.declared
    if declared is None:
        return None  # the section on who they are gives the reason
    if model is None:
        return Section(title, shop.fits.who.notes[0])
    lifts, cards = shown_lifts(shop), []
    for name in map(str, declared):
        if name not in model.quality_.index:
            cards.append(Card(capital(name), "Not predicted: it has no two groups to tell apart."))
        elif name not in shop.models.learned:
            cards.append(
                Card(capital(name), "Receipts did not predict it, so it is never inferred.")
            )
        elif (own := lifts[lifts["attribute"] == name]).empty:
            cards.append(
                Card(capital(name), "Receipts help, but the groups are too small for figures.")
            )
        else:
            cards.append(Card(capital(name), table=_table(own)))
    if not shop.models.learned:
        finding = "These receipts do not reveal who a customer is, so nothing is inferred."
        return Section(title, finding, cards=cards)
    finding = f"What customers buy helps to tell {listed(shop.models.learned)}."
    if len(clear := lifts[lifts["low"] > 1]):
        best = clear.loc[clear["low"].idxmax()]
        finding += (
            f" A list of the likeliest tenth holds {best['lift']:.1f} times as many customers who "
            f"{are(best['attribute'], best['name'])} as a random list does."
        )
    text = (
        "Customers were ranked by a model that had not seen their details, and the top tenth were "
        "then checked. Under each figure is the range in which the true one very likely lies."
    )
    if model.labelled_vs_rest_.get("unlike"):
        text += (
            " Members shop differently from the rest, so lists of other customers may do less well."
        )
    return Section(title, finding, [text, *shop.fits.who.notes], cards)


def signs_section(shop: Shop) -> Section | None:
    title = "Signs in the basket"
    if not shop.models.learned:
        return None
    labels = {name: regroup(values, names_for(values)) for name, values in shop.learned.items()}
    found = signs.facts(shop, labels)
    if not found:
        return Section(title, "No single product clearly marks a group, though whole baskets help.")
    cards = [
        Card(f"{capital(name)}: {label}", facts=facts) for (name, label), facts in found.items()
    ]
    attributes = listed(dict.fromkeys(name for name, _ in found))
    finding = f"Some purchases clearly point to a customer's {attributes}."
    text = (
        "Each sign was picked on half of the members, and held on the other half among customers "
        f"who buy about as much. A group that is not here has no clear sign. {signs.MEANING}"
    )
    return Section(title, finding, [text], cards)


def _table(lifts: pd.DataFrame) -> pd.DataFrame:
    ranges = lifts.apply("{0.lift:.1f}\n{0.low:.1f} to {0.high:.1f}".format, axis=1)
    columns = {
        "In a random list": lifts["share"].map(percent),
        "In the top tenth": lifts["found"].map(percent),
        "Times as many": ranges,
    }
    return pd.DataFrame(columns).set_axis(pd.Index(lifts["name"], name="Group"))
