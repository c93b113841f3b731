"""The exports of known platforms, described as data. To add one, add it to a list here."""

from collections.abc import Sequence
from dataclasses import dataclass

from shopperlens.data.tables.titles import plain


@dataclass(frozen=True)
class Platform:
    """An export that is known by the `signature` in its header.

    `columns` gives each role's titles, the best first; no titles means that there is no such
    column. A main role that is left out, or whose titles are absent, is guessed as usual.
    """

    name: str
    signature: tuple[str, ...]
    columns: dict[str, tuple[str, ...]]


RECEIPTS = (
    Platform(
        "Shopify's orders",
        ("Name", "Lineitem name", "Lineitem quantity"),
        {
            "customer": ("Email",),
            "order": ("Name",),
            "item": ("Lineitem sku", "Lineitem name"),
            "description": ("Lineitem name",),
            "time": ("Created at",),
            "quantity": ("Lineitem quantity",),
            "amount": (),
            "price": ("Lineitem price",),
            "discount": ("Lineitem discount",),
            "order discount": ("Discount Amount",),
            "order subtotal": ("Subtotal",),  # after all discounts, before shipping
            "order total": ("Total",),
            "order refund": ("Refunded Amount",),
        },
    ),
    Platform(
        "Square's item details",
        ("Item", "Qty", "Gross Sales", "Net Sales", "Transaction ID"),
        {
            "customer": ("Customer ID",),
            "order": ("Transaction ID",),
            "item": ("SKU", "Item"),
            "description": ("Item",),
            "time": ("Date",),
            "clock": ("Time",),
            "quantity": ("Qty",),
            "amount": ("Net Sales",),
        },
    ),
    Platform(
        "WooCommerce's orders, a row a product",
        ("Order Number", "Item Name", "Item Cost"),
        {
            "customer": ("Customer User ID", "Email (Billing)"),
            "order": ("Order Number",),
            "item": ("SKU", "Item Name"),
            "description": ("Item Name",),
            "time": ("Order Date",),
            "quantity": ("Quantity (- Refund)", "Quantity"),
            "amount": (),
            "price": ("Item Cost",),  # after discounts
        },
    ),
    Platform(
        "WooCommerce's analytics of orders",
        ("Order #", "Product(s)", "Items sold"),
        {
            "customer": ("Customer",),
            "order": ("Order #",),
            "item": ("Product(s)",),
            "basket": ("Product(s)",),  # it lists a whole order's items and quantities
            "time": ("Date",),
            "quantity": ("Items sold",),
            "amount": ("Net Sales",),
        },
    ),
)
# A customers' list is keyed by what the same platform's receipts have.
MEMBERS = (
    Platform(
        "Shopify's customers", ("Email", "Total Spent", "Total Orders"), {"customer": ("Email",)}
    ),
    Platform("Square's customers", ("Square Customer ID",), {"customer": ("Square Customer ID",)}),
)


def platform_of(header: Sequence[str], platforms: Sequence[Platform]) -> Platform | None:
    """The platform whose signature the header holds."""
    titles = {*map(plain, header)}
    return next((one for one in platforms if {*map(plain, one.signature)} <= titles), None)
