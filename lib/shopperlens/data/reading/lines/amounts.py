"""What each line cost: after discounts, and less refunds that have no line of their own."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shopperlens.common.errors import InputError
from shopperlens.data.reading.lines import orders
from shopperlens.data.reading.lines.export import Part
from shopperlens.data.reading.names import USUAL_NAMES, usual_form
from shopperlens.data.reading.record import Options

# The rules, and the columns that each needs.
LINE, ORDER_TOTAL, PRICE, UNIT_PRICE = "amount", "order total", "price", "price x quantity"
NEEDS = {
    LINE: ["amount"],
    ORDER_TOTAL: ["amount"],
    PRICE: ["price"],
    UNIT_PRICE: ["price", "quantity"],
}
_MONEY = r"(?i)amount|value|betrag|montant|import|[$€£¥₩]|\b(eur|usd|gbp|chf|[ac]ud|cad|jpy)"
EVIDENCE = 20_000  # lines from which the rule is chosen


@dataclass(frozen=True)
class Money:
    """The numbers of a batch's lines, by role."""

    part: Part
    values: dict[str, np.ndarray]
    customers: np.ndarray  # codes
    items: np.ndarray  # codes
    keep: np.ndarray  # the lines that are still standing
    orders: Callable[[np.ndarray | slice], np.ndarray] | None  # numbers the orders of some lines

    def choose_rule(self) -> str:
        """The user's rule, or that of the shop's earlier files, or the one that the lines show."""
        export, values = self.part.export, self.values
        if rule := _rule_given(export.options, values):
            return rule
        earlier, rule = export.earlier.columns, export.earlier.amount_rule
        if rule and all(_same_column(self.part, role, earlier) for role in NEEDS[rule]):
            return rule
        if "amount" in values:
            if "basket" in self.part.roles or not self._is_an_orders("amount"):
                return LINE
            if "price" not in values:
                return ORDER_TOTAL
        if "quantity" not in values:
            return PRICE
        some = self._some_lines
        certain = re.fullmatch(USUAL_NAMES["price"][0], usual_form(self.part.title("price")))
        steady = certain or orders.is_unit_price(
            values["price"][some], values["quantity"][some], self.items[some]
        )
        return UNIT_PRICE if steady else PRICE

    def paid(self, rule: str) -> np.ndarray:
        """Each line's amount."""
        values = self.values
        if rule == UNIT_PRICE:
            amount = values["price"] * values["quantity"]
        elif rule == ORDER_TOTAL:
            amount = self._of_order("amount") / self._sum_of_order(np.ones(len(self.keep))).clip(1)
        else:
            amount = values[rule]
        if not values.keys() - {"quantity", "amount", "price"}:
            return np.round(amount, 6) if rule == UNIT_PRICE else amount

        gross = amount
        if "discount" in values and self._before_discounts(rule):
            amount = self._less("discount", amount)
        if "refund" in values:
            amount = self._less("refund", amount)
        if any(role.startswith("order ") for role in values):
            amount = self._scaled(amount, self._paid_for_order(gross, amount))
        return np.round(amount, 6)

    def reductions(self, rule: str) -> list[str]:
        """The roles of the discounts and refunds that `paid` takes off."""
        roles = [role for role in self.values if role.endswith(("discount", "refund"))]
        applied = [role for role in roles if role != "discount" or self._before_discounts(rule)]
        return [role for role in applied if np.nan_to_num(self.values[role][self.keep]).any()]

    def _before_discounts(self, rule: str) -> bool:
        """A line's own total is net, unless the user, its title or its price says otherwise."""
        if self.part.export.options.discount or rule in (PRICE, UNIT_PRICE):
            return True
        values, discounted = self.values, np.nan_to_num(self.values["discount"]) != 0
        if "price" in values and "quantity" in values:
            return np.allclose(
                values["amount"][discounted], (values["price"] * values["quantity"])[discounted]
            )
        return usual_form(self.part.title("amount")).startswith("gross")

    def _less(self, role: str, amount: np.ndarray) -> np.ndarray:
        """The amounts less a discount or refund, of either sign. Neither can pass the amount."""
        off = np.abs(np.nan_to_num(self.values[role]))
        if not off[self.keep].any():
            return amount
        if role == "discount" and self._discount_is_a_rate(off):
            return amount * (1 - (off if off.max() < 1 else off / 100)).clip(0)
        if not self._described(role) and self._is_an_orders(role):
            return self._scaled(amount, self._sum_of_order(amount) - np.abs(self._of_order(role)))
        return np.sign(amount) * (np.abs(amount) - off).clip(0)

    def _discount_is_a_rate(self, off: np.ndarray) -> bool:
        part = self.part
        title, cells = part.title("discount"), "".join(part.table.sample(part.roles["discount"]))
        is_money = re.search(_MONEY, f"{title} {cells}")
        if "%" in cells and re.search(_MONEY, cells):
            raise InputError(f"{part.table.name}: {title!r} mixes money and percentages. Use one.")
        if "%" in title + cells or re.search("percent|pct|rate$", usual_form(title)):
            return True
        if (
            is_money
            or off.max() > 100
            or part.export.options.discount
            or self._described("discount")
        ):
            return False
        raise InputError(
            f"{part.table.name}: {title!r} may be money or a percentage. If it is money off the "
            f'line, give --discount-col "{title}" (discount= in Python); if a percentage, add % to '
            'its title; if the prices are after discounts, give --discount-col "".'
        )

    def _described(self, role: str) -> bool:
        return self.part.platform is not None and role in self.part.platform.columns

    def _paid_for_order(self, gross: np.ndarray, net: np.ndarray) -> np.ndarray:
        """For each line, what its order's goods cost, by what the order states of itself."""
        by_lines = self._sum_of_order(net)
        discounted = np.fmin(by_lines, self._sum_of_order(gross) - self._of_order("order discount"))
        subtotal = self._of_order("order subtotal")
        paid = np.where(np.isnan(subtotal), discounted, np.fmin(subtotal, by_lines))
        paid = np.fmin(paid, self._of_order("order total"))
        return paid - np.nan_to_num(self._of_order("order refund"))

    def _scaled(self, amount: np.ndarray, paid: np.ndarray) -> np.ndarray:
        """The amounts, each in proportion, so that they add up to what was `paid` for the order."""
        total = self._sum_of_order(amount)
        known = (total > 0) & ~np.isnan(paid)
        return amount * np.divide(paid.clip(0), total, out=np.ones(len(total)), where=known)

    def _is_an_orders(self, role: str) -> bool:
        """Whether a column states one figure for a whole order. Its title sets the evidence."""
        if self.orders is None:
            return False
        name, some = usual_form(self.part.title(role)), self._some_lines
        least = 1 if name.startswith(("order", "grand")) else 2 if "total" in name else 5
        figures = self.values[role][some]
        if role != "amount":  # that most orders have no discount says nothing
            figures = np.where(figures == 0, np.nan, figures)
        elif orders.is_stated_once(figures, self.orders(some)):
            return True
        return orders.is_total(figures, self.orders(some), self.items[some], least)

    @property
    def _some_lines(self) -> np.ndarray:
        """All the lines of some customers."""
        step = 1 + len(self.keep) // EVIDENCE
        return np.flatnonzero(self.keep & (self.customers % step == 0))

    @cached_property
    def _order(self) -> np.ndarray:
        return np.arange(len(self.keep)) if self.orders is None else self.orders(slice(None))

    def _of_order(self, role: str) -> np.ndarray:
        """For each line, the figure that a line of its order states, or NaN."""
        figures = self.values.get(role, np.full(len(self.keep), np.nan))
        return figures[orders.donors(self._order, ~np.isnan(figures))]

    def _sum_of_order(self, figures: np.ndarray) -> np.ndarray:
        return np.bincount(self._order, np.nan_to_num(figures) * self.keep)[self._order]


def _rule_given(options: Options, values: dict[str, np.ndarray]) -> str:
    if options.price and not options.amount:
        return UNIT_PRICE if "quantity" in values else PRICE
    if "amount" in values:
        return {"line": LINE, "order": ORDER_TOTAL}.get(options.amounts or "", "")
    return ""


def _same_column(part: Part, role: str, earlier: dict[str, str]) -> bool:
    return role in part.roles and usual_form(part.title(role)) == usual_form(earlier.get(role, ""))
