"""Real platforms' exports, under their full headers."""

import pandas as pd
import pytest

import shopperlens as sl
from exports import CASES, read_text
from shopperlens.data.customers import match_customers
from shopperlens.data.receipts import load_receipts


@pytest.mark.parametrize(
    ("name", "items", "customers", "spend"),
    [
        ("shopify_refund", "Tea Jam Jam", 2, 11.00),
        ("shopify_discounts", "MUG PEN BAG", 1, 51.75),
        ("woocommerce_no_sku", "Tea Jam Soap Rice Tea", 3, 19.00),
        ("woocommerce_sku", "T1 J1 S1", 2, 12.00),
        ("woocommerce_analytics", "JAM TEA PEN HAT HAT MUG", 3, 76.00),
        ("square_sales", "Hat Tea Jam Bag", 2, 42.00),
        ("long_column_names", "X001 X002 X003", 2, 22.00),
        ("short_column_names", "P1 P2", 2, 230.00),
    ],
)
def test_items_customers_and_spend(name, items, customers, spend):
    receipts, account = load_receipts(CASES / f"{name}.csv")
    assert receipts["item"].tolist() == items.split()
    assert account.customers == customers
    assert receipts["amount"].sum() == pytest.approx(spend)
    assert receipts["time"].dt.year.eq(2024).all()


def shopify(**order):
    """The paid order of the case file: 69.00 before its lines' discounts."""
    table = pd.read_csv(CASES / "shopify_discounts.csv").query("Name == '#1002'")
    for title, value in order.items():
        title = title.replace("_", " ")
        table[title] = value if title.startswith("Lineitem") else [value, None, None]
    return sl.read_receipts(table)["amount"].tolist()


def test_shopify_s_discounts_and_partial_refunds():
    assert shopify() == [18, 3.75, 30]
    assert shopify(Lineitem_discount=0) == [18, 3.75, 30]
    assert shopify(Lineitem_discount=0, Subtotal=None) == [18, 3.75, 30]
    assert sum(shopify(Financial_Status="partially_refunded", Refunded_Amount=30)) == pytest.approx(
        21.75
    )
    assert shopify(Lineitem_discount=0, Discount_Amount=5, Subtotal=69, Total=69) == [24, 5, 40]


def test_a_square_refund_lowers_spend():
    table = pd.read_csv(CASES / "square_sales.csv")
    refund = table[:1].assign(Date="2024-01-09", Qty=-1, **{"Net Sales": "-$15.0"})
    refund = refund.assign(**{"Event Type": "Refund", "Transaction ID": "T3"})
    assert sl.read_receipts(pd.concat([table, refund]))["amount"].tolist() == [15, 4, 3, 20, -15]


def test_a_basket_keeps_commas_in_names_and_shares_its_cost_by_units(tmp_path):
    text = (CASES / "woocommerce_analytics.csv").read_text("utf-8").replace("PEN", "Pen, red")
    receipts = read_text(tmp_path, text)[0][2:4]
    assert receipts["item"].tolist() == ["Pen, red", "HAT"]
    assert receipts["quantity"].tolist() == [2, 1]
    assert receipts["amount"].tolist() == pytest.approx([40 / 3, 20 / 3])


def test_a_platform_s_customers_match_its_receipts():
    def known(sales, members, **options):
        receipts = sl.read_receipts(CASES / sales)
        return match_customers(
            receipts["customer"], sl.read_demographics(CASES / members, **options)
        )

    shopify = known("shopify_discounts.csv", "shopify_customers.csv")
    assert shopify.iloc[:, 0].to_dict() == {"c1@example.com": "F"}
    assert known("square_sales.csv", "square_customers.csv", year=2024)["Age"].to_dict() == {
        "ZX1": "65+"
    }
    assert pd.isna(sl.read_demographics(CASES / "square_customers.csv").loc["ZX0", "Age"])
