"""The rules that turn an export's lines into receipts, a batch at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from shopperlens.common.errors import InputError
from shopperlens.data import customers
from shopperlens.data.reading.account import Tally
from shopperlens.data.reading.lines import orders
from shopperlens.data.reading.lines.export import Part, Source
from shopperlens.data.reading.names import USUAL_NAMES, plain
from shopperlens.data.reading.values import dates
from shopperlens.data.reading.values.cells import DAMAGED, Census, Column, commonest_spellings
from shopperlens.data.reading.values.numbers import numbers
from shopperlens.data.tables.counts import ROLES
from shopperlens.data.tables.days import usual_days

BROKEN = "with cells that do not fit the header"
NO_DATE = "with no readable date"
NO_NUMBER = "with a quantity or amount that is no number, kept without it"
LOST_DIGITS = "with an ID or code that a spreadsheet rounded"
_NO_SALE = (  # also within a status such as `Shipped - Returned to seller`
    r"(.* - |wc-|order[_ ]|fully[_ ])?(cancell?ed|cancell?ation|void(ed)?|refund(ed)?|return(ed)?"
    r"|failed|declined|expired|unavailable|draft|checkout-draft|trash|storn(o|iert)|retoure?"
    r"|annulée?|remboursée?|cancelad[oa]|anulad[oa]|annullato|geannuleerd)( (by|to) .*| - .*)?"
)
_BROWSING = r"(page_?)?view|pv|fav|click|(add_?to_?|remove_?from_?)?cart"
_NULL = ["", "NULL", "\\N", "#N/A", "nan", "NaN", "<NA>"]  # as programs write an empty cell
_NO = r"|\D?0([.,]0+)?( ?\D)?|n|no|nein|non|f|false|none|null|n/?a|nan|nat|-|not .*|0000-00-00.*"
DAYS = 47_482  # from 1970 to 2100


@dataclass(frozen=True)
class Findings:
    """What only the whole table shows, and so takes a second pass to act on."""

    days: tuple[int, int] = (1, DAYS - 1)
    nobody: tuple[str, ...] = ()
    opted_out: tuple[str, ...] = ()
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)


class Pass:
    """One pass over an export. Iterating gives clean batches, and fills the tallies."""

    def __init__(self, source: Source, listed: set[str], findings: Findings) -> None:
        self.source, self.listed, self.findings = source, listed, findings
        self.left_out: dict[str, Tally] = defaultdict(Tally)
        self.remarks: dict[str, Tally] = defaultdict(Tally)
        self.counts: dict[str, Census] = defaultdict(Census)  # of the lines used
        self.days = np.zeros(DAYS, int)
        self.used = 0
        self.amount = ""  # "amount", "price", "price x quantity" or "order total"
        self.stray = ""  # the first date that is far from the rest
        self.seen: set[str] = set()  # the opted-out customers met

    def __iter__(self) -> Iterator[pa.Table]:
        for part in self.source.parts:
            for lines in part.lines():
                yield _Batch(lines, part, self).clean()
            if len(part.broken):
                self.left_out[BROKEN].add(part.broken, self.source.label(part))

    def review(self) -> Findings:
        """What this pass, made with no findings, has shown."""
        lines = {name: census.total() for name, census in self.counts.items()}
        shoppers = lines.pop("customer")
        spellings = {name: commonest_spellings(counts.to_dict()) for name, counts in lines.items()}
        return Findings(
            usual_days(self.days) or self.findings.days,
            tuple(customers.placeholders(shoppers)),
            tuple(customers.opted_out(shoppers.index, self.listed, self.seen)),
            {name: found for name, found in spellings.items() if found},
        )


class _Batch:
    """Some lines on their way through the rules. `keep` marks those still standing."""

    def __init__(self, lines: pa.Table, part: Part, run: Pass) -> None:
        self.lines, self.part, self.run = lines, part, run
        self.rows, self.keep = lines["row"].to_numpy(), np.ones(len(lines), bool)
        self.text: dict[str, Column] = {}
        self.values: dict[str, np.ndarray] = {}
        self.time: np.ndarray | None = None
        self.order: np.ndarray | None = None
        self.misdated, self.no_number = ~self.keep, ~self.keep
        for role in part.roles:
            if role in ("quantity", "amount", "price"):
                self.values[role], unread = numbers(lines[role], part.decimal)
                self.no_number |= unread
            elif role == "time":
                self.time = self._read_time()
            elif role != "clock":
                self.text[role] = Column.of(lines[role], ids=role in ("customer", "item", "order"))

    def clean(self) -> pa.Table:
        self._name_items_without_code()
        self._drop_furniture()
        self._share_within_orders()
        self._drop_by_customer()
        self._drop_what_was_not_bought()
        self._drop_incomplete()
        run, keep = self.run, slice(None) if self.keep.all() else self.keep
        run.used += int(self.keep.sum())
        clean = {}
        for role, column in self.text.items():
            if role in ("customer", "item") or role.startswith("context:"):
                column = column.take(keep).rename(run.findings.spellings.get(role, {}))
                run.counts[role].add(column)
                clean[role.removeprefix("context:")] = column.arrow()
        if self.time is not None:
            micro = (self.time[keep] * 1e6).round().astype("int64")
            run.days += np.bincount(micro // (dates.SECONDS_A_DAY * 10**6), minlength=DAYS)
            clean["time"] = pa.array(micro, pa.timestamp("us"))
        for role, cells in (("quantity", self.values.get("quantity")), ("amount", self._amount())):
            if cells is not None:
                clean[role] = pa.array(cells[keep], from_pandas=True)
        return pa.table({name: clean[name] for name in (*ROLES, *clean) if name in clean})

    def _read_time(self) -> np.ndarray:
        time = self.run.source.calendar.read(self.lines["time"])
        if np.isnan(time).any():
            cells = Column.of(self.lines["time"])
            self.misdated = unread = np.isnan(time) & ~cells.equals("")
            self.run.source.check_order(self.part, cells.take(unread), self.rows[unread])
        if "clock" in self.part.roles:
            clock = dates.time_of_day(self.lines["clock"])
            bare = time % dates.SECONDS_A_DAY == 0
            self._remark("with no readable time of day, put at midnight", bare & np.isnan(clock))
            time = np.where(bare, time + np.nan_to_num(clock), time)
        return time

    def _name_items_without_code(self) -> None:
        if description := self.text.get("description"):
            lost = self.text["item"].among([*_NULL, DAMAGED]) & ~description.equals("")
            if lost.any():
                self.text["item"] = self.text["item"].patch(lost, description)
                self._remark("with no usable item code, named by their description", lost)

    def _drop_furniture(self) -> None:
        """Blank rows, the headers of joined files, and totals."""
        customer, item = self.text["customer"], self.text.get("item")
        if (unnamed := customer.equals("")).any():
            rest = self.lines.drop_columns("row").filter(unnamed).columns
            self.keep[unnamed] = ~np.all([Column.of(cells).equals("") for cells in rest], axis=0)
        names = filter(plain, self.part.table.header)
        titled = customer.says("|".join(re.sub(r"[\W_]+", ".{0,3}", name) for name in names) or "-")
        if titled.any():
            titled[titled] = [*map(self.part.is_header, self.lines.filter(titled).to_pylist())]
            self._drop("that repeat the header", titled)
        total = customer.says(f"{customers.TOTAL}|[^@]+ total|total [^@]+")
        if item:
            total &= item.equals("") | customer.says(customers.TOTAL) if total.any() else False
            uncounted = unnamed | np.isnan(self.values.get("quantity", np.nan))
            total |= item.says(customers.TOTAL) & uncounted
        self._drop("of totals", total)

    def _share_within_orders(self) -> None:
        """Give each line what its order states only once."""
        text, time, customer = self.text, self.time, self.text["customer"]
        unnamed = customer.equals("") & self.keep
        if "order" not in text and not unnamed.any():
            return
        clueless = time is None and "order" not in text
        if clueless and orders.might_be_named_once(customer.take(self.keep)):
            raise InputError(
                f"{self.part.table.name}, row {self.rows[unnamed][0]}: the customer seems to be "
                "given on each order's first line only. Fill it down, add the order number, or "
                "write 'guest' where there is no customer."
            )
        bought = (
            self.keep & ~self.misdated & (~text["item"].equals("") if "item" in text else False)
        )
        self.order = order = orders.find_orders(text.get("order"), customer, time, bought)
        text["customer"] = orders.carry(customer, order)
        self._remark("given the customer of their order", unnamed & ~text["customer"].equals(""))
        if time is not None and (undated := np.isnan(time) & ~self.misdated).any():
            self.time = np.where(undated, time[orders.donors(order, ~np.isnan(time))], time)
        for role in text:
            if role.startswith(("status:", "context:", "cancelled:cancelledat")):
                stated = np.bincount(order[~text[role].equals("")], minlength=1)
                usual = stated.sum() > np.count_nonzero(np.bincount(order)) / 2
                if stated.max() == 1 and (usual or role.startswith("cancelled")):
                    text[role] = orders.carry(text[role], order)

    def _drop_by_customer(self) -> None:
        customer, run = self.text["customer"], self.run
        if run.listed:
            listed = customer.among([*run.listed, *run.findings.opted_out])
            run.seen.update(customer.values.take(np.unique(customer.codes[listed])).to_pylist())
            self._drop("of customers who opted out", listed)
        self._drop("with no customer", customer.equals(""))
        nobody = customer.says(customers.NOBODY) | customer.among(run.findings.nobody)
        self._drop("of guests or a placeholder customer", nobody)
        self._drop(LOST_DIGITS, customer.equals(DAMAGED))

    def _drop_what_was_not_bought(self) -> None:
        for role, column in self.text.items():
            if role.startswith(("status:", "cancelled:")):
                words = _NO_SALE + f"|{_BROWSING}" * bool(re.search("event|behavio", role))
                undone = column.matches(words) if "status:" in role else ~column.matches(_NO)
                self._drop(f"cancelled or not a sale, by {self.part.name(role)!r}", undone)
        if "quantity" in self.values:
            self._drop("returned, or with a quantity of zero", self.values["quantity"] <= 0)
        for role in ("amount", "price"):
            if role in self.values:
                self._drop("with a negative amount", self.values[role] < 0)

    def _drop_incomplete(self) -> None:
        if (time := self.time) is not None:
            self._drop(NO_DATE, np.isnan(time))
            first, last = self.run.findings.days
            stray = self.keep & (
                (time < first * dates.SECONDS_A_DAY) | (time >= (last + 1) * dates.SECONDS_A_DAY)
            )
            if stray.any():
                day = np.datetime64(int(time[stray][0] // dates.SECONDS_A_DAY), "D")
                self.run.stray = self.run.stray or str(day)
                self._drop(f"dated far from the rest, such as {self.run.stray}", stray)
        if item := self.text.get("item"):
            self._drop("with no item", item.among(_NULL))
            self._drop(LOST_DIGITS, item.equals(DAMAGED))
        self._remark(NO_NUMBER, self.no_number)

    def _amount(self) -> np.ndarray | None:
        """What each line cost. The first batch settles how that is worked out."""
        values, run = self.values, self.run
        if not values.keys() & {"amount", "price"}:
            return None
        run.amount = run.amount or self._choose_amount()
        if run.amount == "price x quantity":
            return np.round(values["price"] * values["quantity"], 6)
        if run.amount == "order total":
            order = self._orders(slice(None))
            total = values["amount"][orders.donors(order, ~np.isnan(values["amount"]))]
            return total / np.bincount(order, self.keep).clip(1)[order]
        return values[run.amount]

    def _choose_amount(self) -> str:
        step = 1 + len(self.keep) // 20_000  # all the lines of some customers
        some = np.flatnonzero(self.keep & (self.text["customer"].codes % step == 0))
        item = self.text["item"].codes[some] if "item" in self.text else some
        values = {role: cells[some] for role, cells in self.values.items()}
        if "amount" in values:
            name = plain(self.part.name("amount"))
            least = 1 if re.match("order|grand", name) else 2 if "total" in name else 5
            ordered = "order" in self.text or (self.time is not None and "item" in self.text)
            if not (ordered and orders.is_total(values["amount"], self._orders(some), item, least)):
                return "amount"
            if "price" not in values:
                return "order total"
        if "quantity" not in values:
            return "price"
        certain = re.fullmatch(USUAL_NAMES["price"][0], plain(self.part.name("price")))
        unit = certain or orders.is_unit_price(values["price"], values["quantity"], item)
        return "price x quantity" if unit else "price"

    def _orders(self, lines: np.ndarray | slice) -> np.ndarray:
        """The orders of some lines: by their number if they have one, or by customer and time."""
        if "order" in self.text and self.order is not None:
            moment = self.order[lines]
        else:
            moment = pd.factorize(np.asarray(self.time)[lines])[0]
        customer = self.text["customer"]
        return pd.factorize(moment * len(customer.values) + customer.codes[lines])[0]

    def _drop(self, reason: str, lines: np.ndarray) -> None:
        if lines.any() and (lines := lines & self.keep).any():
            self.run.left_out[reason].add(self.rows[lines], self.run.source.label(self.part))
            self.keep &= ~lines

    def _remark(self, what: str, lines: np.ndarray) -> None:
        if lines.any() and (lines := lines & self.keep).any():
            self.run.remarks[what].add(self.rows[lines], self.run.source.label(self.part))
