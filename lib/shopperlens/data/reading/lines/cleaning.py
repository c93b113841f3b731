"""The rules that turn an export's rows into receipts, a batch at a time."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from shopperlens.common.errors import InputError
from shopperlens.data.reading.lines import orders, statuses
from shopperlens.data.reading.lines.amounts import Money
from shopperlens.data.reading.lines.export import NUMBERS, Export, Part
from shopperlens.data.reading.lines.ledger import Ledger
from shopperlens.data.reading.lines.roles import BARE_TYPE, CONTEXT, MARKS
from shopperlens.data.reading.lines.store import Clean
from shopperlens.data.reading.people import nobody
from shopperlens.data.reading.values.cells import DAMAGED, Column
from shopperlens.data.reading.values.dates import SECONDS_A_DAY
from shopperlens.data.reading.values.numbers import numbers
from shopperlens.data.tables.titles import plain

BROKEN = "with cells that do not fit the header"
NO_DATE = "with no readable date"
NO_NUMBER = "with a quantity or amount that is no number, kept without it"
LOST_DIGITS = "with an ID or code that a spreadsheet rounded"
GUESTS = "of guests or a placeholder customer"
RETURNED = "returned, with no amount to take off spend"
_NULL = ["", "NULL", "\\N", "#N/A", "nan", "NaN", "<NA>"]  # as programs write an empty cell


def clean(export: Export, ledger: Ledger) -> None:
    """Enter every row of the export in the ledger."""
    for part in export.parts:
        for lines in part.lines():
            ledger.keep(_Batch(lines, part, ledger).clean())
        if len(part.broken):
            ledger.left_out[BROKEN].add(part.broken, part.label)


class _Batch:
    """Some lines on their way through the rules. `keep` marks those still standing."""

    def __init__(self, lines: pa.Table, part: Part, ledger: Ledger) -> None:
        share = None
        if "basket" in part.roles:
            lines, share = orders.split_baskets(lines)
        self.lines, self.part, self.ledger, self.options = lines, part, ledger, part.export.options
        self.rows, self.keep = lines["row"].to_numpy(), np.ones(len(lines), bool)
        self.misdated, self.no_number, self.returned = np.zeros((3, len(lines)), bool)
        self.anonymous = np.zeros(len(lines), bool)  # sales that lack only their customer
        self.text: dict[str, Column] = {}
        self.values: dict[str, np.ndarray] = {}
        self.order: np.ndarray | None = None
        self.time = self._read_time() if "time" in part.roles else None
        for role in part.roles:
            if role in NUMBERS:
                self.values[role] = self._read_numbers(role)
            elif role not in ("time", "clock", "basket"):
                self.text[role] = Column.of(lines[role], ids=role in ("customer", "item", "order"))
        if share is not None and "amount" in self.values:
            self.values["amount"] = np.round(self.values["amount"] * share, 6)

    def clean(self) -> Clean:
        self._name_items_without_code()
        self._drop_repeated_headers()
        if "totals" not in self.options.keep:
            self._drop("of totals", self._totals())
        self._share_within_orders()
        self._drop_by_customer()
        self._drop_what_was_no_sale()
        self._drop_incomplete()
        figures = self._signed_figures(self.keep)
        if self.returned.any():
            signed = np.any([values < 0 for values in figures.values()], axis=0)
            self._drop(RETURNED, self.returned & ~signed)
        if self.anonymous.any():
            self.ledger.count_anonymous(self._signed_figures(self.anonymous), self.anonymous)
        self._remark(NO_NUMBER, self.no_number)

        if self.time is not None:
            figures["time"] = (np.where(self.keep, self.time, 0) * 1e6).round().astype("int64")
        texts = {
            role.removeprefix(CONTEXT): column
            for role, column in self.text.items()
            if role in ("customer", "item") or role.startswith(CONTEXT)
        }
        return Clean(texts, figures, self.rows, self.part.label).only(self.keep)

    def _read_numbers(self, role: str) -> np.ndarray:
        values, unread = numbers(self.lines[role], self.part.decimal)
        if role in ("quantity", "amount", "price"):
            self.no_number |= unread
        spending_is_negative = self.options.amounts == "negative" and role in ("amount", "price")
        return 0 - values if spending_is_negative else values

    def _read_time(self) -> np.ndarray:
        calendar, cells = self.part.calendar, self.lines["time"]
        clock = calendar.times_of_day(self.lines["clock"]) if "clock" in self.part.roles else None
        time = calendar.read(cells, clock)
        if len(calendar.forms) > 1:
            self.part.refuse_half_converted(Column.of(cells).values)
        if np.isnan(time).any():
            texts = Column.of(cells)
            self.misdated = unread = np.isnan(time) & ~texts.equals("")
            self.part.refuse_other_order(texts.take(unread), self.rows[unread])
        if clock is not None and (untimed := np.isnan(clock.seconds)).any():
            at_midnight = untimed & (time % SECONDS_A_DAY == 0)
            self._remark("with no readable time of day, put at midnight", at_midnight)
        return time

    def _name_items_without_code(self) -> None:
        if (description := self.text.get("description")) and "item" in self.text:
            lost = self.text["item"].among([*_NULL, DAMAGED]) & ~description.equals("")
            if lost.any():
                self.text["item"] = self.text["item"].patch(lost, description)
                self._remark("with no usable item code, named by their description", lost)

    def _drop_repeated_headers(self) -> None:
        """Those of joined files."""
        titles = [re.sub(r"[\W_]+", ".{0,3}", t) for t in self.part.table.header if plain(t)]
        titled = self.text["customer"].says("|".join(titles) or "-")
        if titled.any():
            titled[titled] = [*map(self.part.is_header, self.lines.filter(titled).to_pylist())]
            self._drop("that repeat the header", titled)

    def _totals(self) -> np.ndarray:
        """Mark the rows that sum others. An item may be called `Total`, and still be bought."""
        customer, item = self.text["customer"], self.text.get("item")
        subtotal = customer.says("[^@]+ total|total [^@]+")
        if item is None:
            return customer.says(nobody.TOTAL) | subtotal
        totals = customer.says(nobody.TOTAL) | (subtotal & item.equals(""))
        called_total = item.says(nobody.TOTAL)
        worded = called_total | item.says("(sum|total) .*|.* total")
        if not worded.any():
            return totals
        quantity = self.values.get("quantity")
        totals |= called_total & (customer.equals("") if quantity is None else np.isnan(quantity))
        figures = self.values.get("amount", quantity)
        return totals if figures is None else totals | (worded & _sums_others(figures, worded))

    def _share_within_orders(self) -> None:
        """Give each line what its order states only once."""
        text, time, customer = self.text, self.time, self.text["customer"]
        unnamed = customer.equals("") & self.keep
        if self.options.order == "" or ("order" not in text and not unnamed.any()):
            return
        clueless = time is None and "order" not in text
        if clueless and orders.might_be_named_once(customer.take(self.keep)):
            raise InputError(
                f"{self.part.table.name}, row {self.rows[unnamed][0]}: the customer seems to be "
                "given on each order's first line only. Fill it down, add the order number, or "
                "write 'guest' where there is no customer."
            )
        has_item = ~text["item"].equals("") if "item" in text else False
        bought = self.keep & ~self.misdated & has_item
        self.order = order = orders.find_orders(text.get("order"), customer, time, bought)
        text["customer"] = orders.carry(customer, order)
        self._remark("given the customer of their order", unnamed & ~text["customer"].equals(""))
        if time is not None and (undated := np.isnan(time) & ~self.misdated).any():
            self.time = np.where(undated, time[orders.donors(order, ~np.isnan(time))], time)
        for role in text:
            if role.startswith((*MARKS, CONTEXT)) and self._is_stated_once(role, order):
                text[role] = orders.carry(text[role], order)

    def _is_stated_once(self, role: str, order: np.ndarray) -> bool:
        """Whether a column speaks for a whole order, on one of its lines."""
        stated = np.bincount(order[~self.text[role].equals("")], minlength=1)
        in_most_orders = stated.sum() > np.count_nonzero(np.bincount(order)) / 2
        return bool(stated.max() == 1 and (in_most_orders or role == "cancelled:cancelledat"))

    def _drop_by_customer(self) -> None:
        customer = self.text["customer"]
        standing = self.keep.copy()
        self._drop("with no customer", customer.equals(""))
        if "guests" not in self.options.keep:
            self._drop(GUESTS, customer.says(nobody.GUEST))
        self.anonymous = standing & ~self.keep
        self._drop(LOST_DIGITS, customer.equals(DAMAGED))

    def _drop_what_was_no_sale(self) -> None:
        for role in ("quantity", "amount", "price"):
            if role in self.values:
                self.returned |= self.values[role] < 0
        if BARE_TYPE in self.text:
            self._refuse_doubtful_returns()
        marks = {r: statuses.judge(r, self.text[r]) for r in self.text if r.startswith(MARKS)}
        for found in marks.values():
            self.returned |= found.returned
        for role, found in marks.items():
            sales = found.undone & ~self.returned
            dropped = found.unpaid | sales | self._returns_of(sales)
            self._drop(f"cancelled or not a sale, by {self.part.title(role)!r}", dropped)
        if "quantity" in self.values:
            self._drop("with a quantity of zero", (self.values["quantity"] == 0) & ~self.returned)

    def _refuse_doubtful_returns(self) -> None:
        first_cells = self.part.table.sample(self.part.roles[BARE_TYPE])
        doubtful = statuses.may_be_tickets(self.text[BARE_TYPE], first_cells)
        if (rows := self.rows[doubtful & self.keep & ~self.returned]).size:
            title = self.part.title(BARE_TYPE)
            raise InputError(
                f"{self.part.table.name}, row {rows[0]}: {title!r} says 'Return' and nothing is "
                f"negative, so it may be a refund or a kind of ticket. For refunds, give "
                f'--status-col "{title}" (status= in Python); for purchases, --status-col "".'
            )

    def _returns_of(self, sales: np.ndarray) -> np.ndarray:
        """Mark the returns of these sales, which would take their money off a second time."""
        if not (sales.any() and self.returned.any()):
            return np.zeros(len(sales), bool)
        codes = [self.text[role].codes for role in ("customer", "item") if role in self.text]
        sizes = [np.abs(self.values[r]) for r in ("quantity", "amount") if r in self.values]
        alike = pd.MultiIndex.from_arrays([*codes, *sizes])
        theirs = alike.isin(alike[sales])
        if order := self.text.get("order"):
            theirs |= np.isin(order.codes, order.codes[sales]) & ~order.equals("")
        return self.returned & theirs

    def _drop_incomplete(self) -> None:
        if self.time is not None:
            self._drop(NO_DATE, np.isnan(self.time))
        if item := self.text.get("item"):  # a refund needs none
            self._drop("with no item", item.among(_NULL) & ~self.returned)
            self._drop(LOST_DIGITS, item.equals(DAMAGED))

    def _signed_figures(self, lines: np.ndarray) -> dict[str, np.ndarray]:
        """The quantity and the amount, right for the marked lines, and negative on a return."""
        figures = {"quantity": self.values["quantity"]} if "quantity" in self.values else {}
        if self.values.keys() & {"amount", "price"} and lines.any():
            customers = self.text["customer"].codes
            items = self.text["item"].codes if "item" in self.text else np.arange(len(customers))
            ordered = "order" in self.text or (self.time is not None and "item" in self.text)
            numbering = self._orders if ordered or self.options.amounts == "order" else None
            money = Money(self.part, self.values, customers, items, lines, numbering)
            rule = self.ledger.amount_rule = self.ledger.amount_rule or money.choose_rule()
            figures["amount"] = money.paid(rule)
            self.ledger.reductions.update(map(self.part.title, money.reductions(rule)))
        if not self.returned.any():
            return figures
        return {name: np.where(self.returned, -np.abs(v), v) for name, v in figures.items()}

    def _orders(self, lines: np.ndarray | slice) -> np.ndarray:
        """The orders of some lines: by their number if they have one, or by customer and time."""
        customer, moment = self.text["customer"], np.zeros(len(self.keep))
        if "order" in self.text and self.order is not None:
            moment = self.order
        elif self.time is not None:
            moment = self.time
        moments = pd.factorize(moment[lines], use_na_sentinel=False)[0]
        return pd.factorize(moments * len(customer.values) + customer.codes[lines])[0]

    def _drop(self, reason: str, lines: np.ndarray) -> None:
        self.anonymous &= ~lines
        if lines.any() and (lines := lines & self.keep).any():
            self.ledger.left_out[reason].add(self.rows[lines], self.part.label)
            self.keep &= ~lines

    def _remark(self, what: str, lines: np.ndarray) -> None:
        if lines.any() and (lines := lines & self.keep).any():
            self.ledger.remarks[what].add(self.rows[lines], self.part.label)


def _sums_others(figures: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Mark the figures that sum several lines: all those since the last total, or all there are."""
    bought = np.where(totals, 0, np.nan_to_num(figures))
    run = np.cumsum(totals) - totals
    several = np.bincount(run, ~totals)[run] > 1
    of_run = several & np.isclose(figures, np.bincount(run, bought)[run])
    return of_run | (np.isclose(figures, bought.sum()) & ((~totals).sum() > 1))
