"""What the page says, against plain pandas and planted answers."""

import shlex

import numpy as np
import pandas as pd
import pytest

import shopperlens as sl
from planted_shop import shop
from recount import assert_recounted, cards_of
from shopperlens.cli import main
from shopperlens.data import complete_journey
from shopperlens.data.tables.counts import Lines
from shopperlens.report.page.signs import find_signs


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    """A shop that some have left and some have just found, with guests and a till card."""
    folder = tmp_path_factory.mktemp("page")
    receipts, members = shop(400, weeks=24, lines=60)
    number, time = receipts["customer"].str[1:].astype(int), receipts["time"]
    left = (number % 5 == 0) & (
        time > pd.Timestamp("2024-02-01") + pd.to_timedelta(number // 4, "D")
    )
    receipts = receipts[~left & ~((number % 13 == 1) & (time < "2024-05-25"))]
    others = [receipts[::9].assign(customer="TILL"), receipts[::20].assign(customer=None)]
    receipts = pd.concat([receipts, *others], ignore_index=True)
    named = receipts.rename(columns={"item": "SKU"}).assign(Description="Best " + receipts["item"])
    named.assign(SKU=named["SKU"].str.replace("item ", "90")).to_csv(folder / "s.csv", index=False)
    report = sl.write_report(
        folder / "s.csv", members, out=folder / "out", item="SKU", context=["aisle"]
    )
    return report, receipts, folder / "out"


def test_its_numbers_can_be_recounted(export):
    assert_recounted(*export)


@pytest.mark.slow
def test_so_can_those_of_complete_journey(tmp_path):
    receipts = complete_journey.receipts()
    assert_recounted(sl.write_report(receipts, out=tmp_path), receipts, tmp_path)


def test_a_till_card_is_anonymous_everywhere(export):
    report, receipts, folder = export
    row = report.customers.loc["TILL"]
    assert row["stage"] == "till card"
    assert row.drop(["lines", "visits", "spend", "last visit", "stage"]).isna().all()
    nobody = receipts["customer"].isna() | receipts["customer"].eq("TILL")
    bars = cards_of(report)["Share of spend that is anonymous"].bars["share"]
    assert bars["Anonymous"] == pytest.approx(
        receipts["amount"][nobody].sum() / receipts["amount"].sum(), 1e-4
    )
    assert "One card has far more lines" in report.page
    without = sl.HabitModel().fit(receipts[~nobody])
    np.testing.assert_allclose(report.models.segments.table, without.table)
    assert sl.load_models(folder).score(receipts.assign(item="x"))["stage"]["TILL"] == "till card"


def test_each_command_gives_its_group(export, monkeypatch, tmp_path):
    report, _, folder = export
    monkeypatch.chdir(folder)
    actions = report.sections[0].cards
    assert [card.title.split()[0] for card in actions] == ["Welcome", "Reach", "Thank", "Try"]
    for card in actions:
        assert main([*shlex.split(card.command)[1:-1], str(tmp_path / "list.csv")]) == 0
        listed = pd.read_csv(tmp_path / "list.csv")
        assert card.facts["Customers"].startswith(f"{len(listed):,} (")
        assert card.facts["Spend"].startswith(f"{listed['spend'].sum():,.0f} (")


def test_those_who_left_are_slipping_or_gone(export):
    table = export[0].customers.drop("TILL")
    number = table.index.str[1:].astype(int)
    left = (number % 5 == 0) & (number % 13 != 1) & (number < 280)
    assert table["stage"][left].isin(["slipping", "gone"]).all()
    assert table["stage"][number % 5 != 0].isin(["slipping", "gone"]).mean() < 0.03


def test_signs_are_products_by_name_apart_from_other_columns(export):
    facts = cards_of(export[0])["Gender: F"].facts
    assert facts["Products"].startswith("Best item ")
    assert "aisle" not in facts["Products"]


def test_a_sign_s_lift_is_over_all_who_declared(tables):
    receipts, labels = tables[0], tables[1]["gender"]
    lines = receipts["customer"].value_counts()
    found = find_signs({"gender": labels}, {"item": Lines(receipts).count("item")}, lines)
    assert len(found) >= 4
    for sign in found.to_dict("records"):
        bought = labels.index.isin(receipts["customer"][receipts["item"] == sign["value"]])
        assert sign["lift"] == pytest.approx(bought[labels == sign["class"]].mean() / bought.mean())


def test_random_columns_and_classes_seldom_get_a_sign():
    """Heavier shoppers meet more tills and more items, and one class is of heavier shoppers."""
    shown = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        lines = pd.Series(1 + rng.poisson(rng.lognormal(3, 1, 800))).rename(index=str)
        who = lines.index.repeat(lines)
        receipts = Lines(
            pd.DataFrame(
                {
                    "customer": who,
                    "item": rng.zipf(1.2, len(who)) % 900,
                    "till": rng.integers(40, size=len(who)),
                }
            )
        )
        labels = {
            "random": pd.Series(rng.choice(4, 800, p=[0.6, 0.25, 0.1, 0.05]), lines.index),
            "heavy": pd.Series(rng.random(800) < lines.rank(pct=True), lines.index),
        }
        bought = {column: receipts.count(column) for column in ("item", "till")}
        shown.append(len(find_signs(labels, bought, lines)) > 0)
    assert np.mean(shown) <= 0.05


def test_a_part_that_is_absent_gives_its_reason(tables, tmp_path):
    page = sl.write_report(tables[0][["customer", "item"]], out=tmp_path).page
    for reason in ("have no dates", "have no amounts", "No members&#39; list"):
        assert reason in page


def test_a_class_that_a_shell_would_misread_gets_a_filter_and_no_command(tables, tmp_path):
    income = tables[1]["gender"].map({"F": "$10,000 `up`", "M": "$5"}).rename("income")
    card = sl.write_report(tables[0], income.to_frame(), out=tmp_path).sections[0].cards[0]
    assert card.title.startswith("Reach")
    assert not card.command
    assert "customers.csv by “income=$" in card.text
