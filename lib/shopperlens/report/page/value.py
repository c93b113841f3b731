"""What customers are worth: by stage, by rank, lately, and those whom the receipts do not name."""

import pandas as pd

from shopperlens.report.activity import PERIODS
from shopperlens.report.page.privacy import SMALLEST, regroup
from shopperlens.report.page.sections import Card, Section
from shopperlens.report.page.shop import WORTH, Shop
from shopperlens.report.page.words import capital, change, day, money, percent
from shopperlens.rhythms.forecast.model import HORIZON
from shopperlens.rhythms.forecast.stages import MEANINGS

TOPS = {"The top 1%": 100, "The top tenth": 10, "The top fifth": 5, "The top half": 2}  # one in
_TOO_FEW = "There are too few customers to show this."


def section(shop: Shop) -> Section:
    title = "What customers are worth"
    if len(shop.customers) < 2 * SMALLEST:
        return Section(title, _TOO_FEW)
    ranks, recent = _concentration(shop), _recent(shop)
    cards = [_stages(shop), ranks, recent, _check(shop), _anonymous(shop)]
    finding = ranks.text + (f" {recent.text}" if recent.drawn else "")
    text = "Spend is after discounts and returns, in the receipts' own currency."
    if shop.measure != "spend":
        spent = shop.customers["spend"].abs().sum()
        why = "Refunds cancel much of the spend" if spent else "The receipts have no amounts"
        text = f"{why}, so worth is counted in purchases, one to a line."
    return Section(title, finding, [text], cards)


def _stages(shop: Shop) -> Card:
    title, customers = "Where customers stand", shop.customers
    if shop.fits.returns.fitted is None:
        return Card(title, shop.fits.returns.notes[0])
    names = shop.stage_names.sort_values(
        key=lambda shown: shown.duplicated(keep=False), kind="stable"
    )
    groups = customers.groupby(regroup(customers["stage"], names))  # merged ones come last
    sizes, worth = groups.size(), groups[shop.measure].sum()
    columns = {
        "Meaning": [
            MEANINGS.get(stage, "Stages too small to show apart.") for stage in sizes.index
        ],
        "Customers": sizes.map("{:,}".format),
        f"Share of {shop.worth}": (worth / customers[shop.measure].sum()).map(percent),
        f"{capital(shop.worth)} each": (worth / sizes).map(
            money if shop.measure == "spend" else "{:,.1f}".format
        ),
        "Expected in the next four weeks": groups["visit chance"].mean().map(percent),
    }
    table = pd.DataFrame(columns).rename(index=capital).rename_axis("Stage")
    return Card(
        title,
        f"On {day(shop.days[-1])}, from each one's chance of a visit.",
        table=table,
        wide=True,
    )


def _concentration(shop: Shop) -> Card:
    worth = shop.customers[shop.measure].sort_values(ascending=False)
    counts = {name: len(worth) // one_in for name, one_in in TOPS.items()}
    shares = {
        name: worth[:count].sum() / worth.sum()
        for name, count in counts.items()
        if count >= SMALLEST
    }
    named = next(name for name in shares if name != "The top 1%")
    text = f"{named} of customers account for {percent(shares[named])} of {shop.worth}."
    return Card(f"Share of {shop.worth}, by rank", text, bars=pd.DataFrame({"share": shares}))


def _recent(shop: Shop) -> Card:
    title = "The last four weeks"
    if shop.activity is None or (shop.days[-1] - shop.days[0]).days + 1 < 2 * HORIZON:
        return Card(title, "Comparing them with the four before needs eight weeks of dates.")
    if shop.fits.returns.fitted is None:
        return Card(title, shop.fits.returns.notes[0])
    activity = shop.activity.loc[shop.customers.index]
    totals = {"Customers": activity["visits"].gt(0).sum(), "Visits": activity["visits"].sum()}
    if totals["Customers"].min() < SMALLEST:
        return Card(title, _TOO_FEW)
    if shop.measure == "spend" and activity["spend"].sum().min() > 0:
        totals["Spend"] = activity["spend"].sum()
    rows = {name: [*(f"{n:,.0f}" for n in pair), change(*pair)] for name, pair in totals.items()}
    table = pd.DataFrame(rows, [*PERIODS, "Change"]).T.rename_axis("")
    name, (*_, moved) = rows.popitem()
    verb = "were" if name == "Visits" else "was"
    text = f"In the last four weeks, {name.lower()} {verb} {moved} against the four before."
    return Card(title, text, table=table)


def _check(shop: Shop) -> Card:
    title, forecast = "How well visits were foretold", shop.fits.returns.fitted
    if forecast is None:
        return Card(title, "There is no forecast to check.")
    text = "The forecast was first made without the last four weeks, and then checked on them."
    if not forecast.quality_["learned"].iloc[0]:
        text += (
            " It did not clearly beat giving everyone the same chance, so stages say little here."
        )
    bands = forecast.calibration_.query(f"customers >= {SMALLEST}")
    names = [f"{start:.0%} to {start + 0.25:.0%}" for start in bands.index]
    columns = {
        "Expected to come": bands["foretold"].map(percent),
        "Came": bands["came"].map(percent),
    }
    table = pd.DataFrame(columns).set_axis(pd.Index(names, name="Chance given"))
    return Card(title, text, table=table if len(table) else None)


def _anonymous(shop: Shop) -> Card:
    title, account = "Sales to nobody in particular", shop.data.account
    dropped = pd.Series({"spend": account.anonymous_spend, "lines": account.anonymous_lines})
    totals = dropped + shop.tills[dropped.index].sum()
    if not totals.any():
        return Card(title, "Every sale in these receipts names its customer.")
    measure = shop.measure if totals[shop.measure] > 0 else "lines"
    anonymous, named = totals[measure], shop.customers[measure].sum()
    text = "Lines with no customer, a guest or a till card count nowhere else on this page."
    shares = pd.Series({"Named customers": named, "Anonymous": anonymous}) / (named + anonymous)
    return Card(f"Share of {WORTH[measure]} that is anonymous", text, bars=shares.to_frame("share"))
