"""A report's headline numbers, recounted from the receipts and customers.csv with plain pandas."""

import pandas as pd


def cards_of(report):
    return {card.title: card for section in report.sections for card in section.cards}


def assert_recounted(report, receipts, folder):
    """`receipts` has no returns, and text IDs."""
    table = pd.read_csv(folder / "customers.csv", dtype={"customer": str}, index_col="customer")
    table = table[table["stage"] != "till card"]
    lines = receipts.astype({"customer": str}).loc[lambda r: r["customer"].isin(set(table.index))]
    lines = lines.assign(day=lines["time"].dt.normalize(), worth=lines.get("amount", 1))
    visits = lines.groupby(["customer", "day"])["time"].min().reset_index()
    worth, cards = lines.groupby("customer")["worth"].sum(), cards_of(report)
    findings = {section.title: section.finding for section in report.sections}
    word = "spend" if "amount" in lines else "purchases"

    assert f"{len(table):,} customers" in report.page
    assert table["visits"].to_dict() == visits["customer"].value_counts().to_dict()
    assert (
        table["last visit"].to_dict()
        == visits.groupby("customer")["day"].max().astype(str).to_dict()
    )
    if "amount" in lines:
        assert f"spent {worth.sum():,.0f}," in report.page
        assert (table["spend"] - worth).abs().max() < 0.006
    top = worth.nlargest(len(worth) // 10).sum() / worth.sum()
    assert (
        f"top tenth of customers account for {top:.0%} of {word}"
        in findings["What customers are worth"]
    )

    for back, column in enumerate(["Last four weeks", "Four weeks before"]):
        recent = lines[(lines["day"].max() - lines["day"]).dt.days // 28 == back]
        shown = cards["The last four weeks"].table[column]
        assert shown["Customers"] == f"{recent['customer'].nunique():,}"
        assert shown["Visits"] == f"{len(recent.drop_duplicates(['customer', 'day'])):,}"
        assert "amount" not in lines or shown["Spend"] == f"{recent['worth'].sum():,.0f}"

    for stage, row in cards["Where customers stand"].table.iterrows():
        if " or " not in stage:
            assert row["Customers"] == f"{table['stage'].eq(stage.lower()).sum():,}"
    groups = {"All customers": table, **dict(iter(table.groupby("segment")))}
    for name in groups.keys() & cards.keys():
        times = visits.loc[visits["customer"].isin(set(groups[name].index)), "time"]
        for chart, when in zip(
            cards[name].charts,
            (times.dt.day_name().str[:3], times.dt.hour.astype(str)),
            strict=False,
        ):
            counted = when.value_counts(normalize=True).reindex(chart.shares.index, fill_value=0)
            assert (chart.shares - counted).abs().max() < 1e-9
