"""The rules that turn an export's lines into receipts, a batch at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from shopperlens.common.errors import InputError
from shopperlens.data import columns, customers, dates, orders
from shopperlens.data.account import Tally
from shopperlens.data.cells import DAMAGED, Column, commonest_spellings
from shopperlens.data.numbers import numbers
from shopperlens.data.sources import Source

BROKEN = "with cells that do not fit the header"
NO_DATE = "with no readable date"
NO_NUMBER = "with a quantity or amount that is no number, kept without it"
LOST_DIGITS = "with an ID or code that a spreadsheet rounded"
OPTED_OUT = "of customers who opted out"
_NO_SALE = (
    r"(wc-|order_)?(cancell?ed|cancell?ation|void(ed)?|refund(ed)?|return(ed)?|failed|declined"
    r"|expired"
    r"|draft|checkout-draft|trash|storn(o|iert)|retoure?|annulée?|remboursée?|cancelad[oa]"
    r"|anulad[oa]"
    r"|annullato|geannuleerd|view|cart|remove_from_cart)"
)
_NO = r"|0([.,]0+)?|n|no|nein|non|f|false|none|null|n/?a|nan|nat|-|not .*|0000-00-00.*"
_DAYS = 47_482  # 1970 to 2100


@dataclass(frozen=True)
class Findings:
    """What only the whole table shows, and so takes a second pass to act on."""

    days: tuple[int, int] = (1, _DAYS - 1)
    nobody: tuple[str, ...] = ()
    opted_out: tuple[str, ...] = ()
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)


class Pass:
    """One pass over the lines. Iterating gives clean batches, and fills the tallies."""

    def __init__(self, source: Source, listed: set[str], findings: Findings) -> None:
        self.source, self.listed, self.findings = source, listed, findings
        self.left_out: dict[str, Tally] = defaultdict(Tally)
        self.remarks: dict[str, Tally] = defaultdict(Tally)
        self.examples: dict[str, str] = {}
        self.days = np.zeros(_DAYS, int)
        self.used = 0
        self.amount = ""  # "amount", "price", "price x quantity" or "order total"
        self.seen: set[str] = set()  # opted-out customers met
        self._counts: dict[str, list[pa.Table]] = defaultdict(list)

    def __iter__(self) -> Iterator[pa.Table]:
        for part in self.source.parts:
            self.part = part
            for batch in part.lines():
                yield self._clean(batch)
            self._tally(self.left_out, BROKEN, self.part.broken)

    def counts(self, name: str) -> pd.Series:
        """The number of lines used, for each value of a text column."""
        table = self._merge(name)
        return pd.Series(table["lines"].to_numpy(), pd.Index(table["value"].to_pandas()))

    def review(self) -> Findings:
        """What this pass, made with no findings, has shown."""
        lines = self.counts("customer")
        days = self.findings.days
        if (
            self.days.any()
            and self.days[slice(*(usual := dates.usual_days(self.days)))].sum()
            + self.days[usual[1]]
            < self.days.sum()
        ):
            days = usual
        spellings = {}
        for name in self._counts.keys() - {"customer"}:
            counts = self.counts(name)
            if found := commonest_spellings(
                zip(counts.index.tolist(), counts.tolist(), strict=True)
            ):
                spellings[name] = found
        near = customers.opted_out(lines.index, self.listed - self.seen) if self.listed else ()
        return Findings(days, tuple(customers.placeholders(lines)), tuple(near), spellings)

    def _clean(self, batch: pa.Table) -> pa.Table:
        self.rows = batch["row"].to_numpy()
        self.keep = np.ones(len(batch), bool)
        text = {
            role: Column.of(batch[role], ids=role in ("customer", "item", "order"))
            for role in batch.column_names
            if role not in ("row", "time", "clock", "quantity", "amount", "price")
        }
        values = self._numbers(batch)
        time = self._time(batch) if "time" in batch.column_names else None
        if "description" in text and (lost := text["item"].among(["", DAMAGED])).any():
            lost &= ~text["description"].equals("")
            text["item"] = text["item"].patch(lost, text["description"])
            self._tally(
                self.remarks,
                "with no usable item code, named by their description",
                self.rows[lost],
            )
        self._drop_furniture(batch, text, values)
        order, time = self._share_within_orders(batch, text, time)
        self._drop_unusable(text, values, time)
        amount = self._amount(text, values, order, time)
        keep = slice(None) if self.keep.all() else self.keep

        self.used += int(self.keep.sum())

        clean = {}
        for name in ("customer", "item", *(role for role in text if role.startswith("context:"))):
            if name in text:
                column = text[name].take(keep).rename(self.findings.spellings.get(name, {}))
                self._count(name, column)
                clean[name] = column.arrow()
        if time is not None:
            self.days += np.bincount((time[keep] / dates.DAY).astype(int), minlength=_DAYS)
            clean["time"] = pa.array(np.rint(time[keep] * 1e6).astype("int64"), pa.timestamp("us"))
        for name, cells in (("quantity", values.get("quantity")), ("amount", amount)):
            if cells is not None:
                clean[name] = pa.array(cells[keep], from_pandas=True)
        names = [name for name in columns.MAIN if name in clean]
        names += [name for name in clean if name not in names]
        return pa.table({name.removeprefix("context:"): clean[name] for name in names})

    def _numbers(self, batch: pa.Table) -> dict[str, np.ndarray]:
        values, self.unread = {}, np.zeros(len(batch), bool)
        for role in ("quantity", "amount", "price"):
            if role in batch.column_names:
                values[role], unread = numbers(batch[role], self.part.decimal)
                self.unread |= unread
        return values

    def _time(self, batch: pa.Table) -> np.ndarray:
        time = self.source.calendar.read(batch["time"])
        self.misdated = np.isnan(time)
        if self.misdated.any():
            cells = Column.of(batch["time"])
            self.misdated &= ~cells.equals("")
            self.source.check_order(self.part, cells.take(self.misdated), self.rows[self.misdated])
        if "clock" in batch.column_names:
            clock = np.nan_to_num(dates.time_of_day(batch["clock"]))
            time = np.where(time % dates.DAY == 0, time + clock, time)
        return time

    def _drop_furniture(
        self, batch: pa.Table, text: dict[str, Column], values: dict[str, np.ndarray]
    ) -> None:
        """Blank rows, the headers of joined files, and totals."""
        customer, header = text["customer"], self.part.table.header
        unnamed = customer.equals("")
        if unnamed.any():
            rest = batch.drop_columns("row").filter(unnamed)
            self.keep[unnamed] = ~np.all([Column.of(cells).equals("") for cells in rest.columns], 0)
        names = "|".join(re.sub(r"[\W_]+", ".?", name) for name in header if columns.plain(name))
        titled = customer.matches(names) if names else np.zeros_like(unnamed)
        for line in np.flatnonzero(titled)[:1000]:
            titled[line] = self.part.is_header(batch.slice(line, 1).to_pylist()[0])
        self._drop("that repeat the header", titled)
        total = customer.matches(f"{customers.TOTAL}|[^@]+ total|total [^@]+")
        if "item" in text:
            total &= text["item"].equals("") | customer.matches(customers.TOTAL)
            total |= text["item"].matches(customers.TOTAL) & (
                unnamed | np.isnan(values.get("quantity", np.nan))
            )
        self._drop("of totals", total)

    def _share_within_orders(
        self, batch: pa.Table, text: dict[str, Column], time: np.ndarray | None
    ) -> tuple[np.ndarray | None, np.ndarray | None]:
        """Give each line what its order states only once. Returns the orders and the times."""
        customer = text["customer"]
        unnamed = customer.equals("") & self.keep
        if "order" not in text and not unnamed.any():
            return None, time
        bought = self.keep & (~text["item"].equals("") if "item" in text else False)
        if time is not None:
            bought &= ~self.misdated
        elif "order" not in text:
            many = unnamed.sum() >= max(2, len(unnamed) / 3) and not unnamed[0]
            if many and (orders.changes(customer.codes) | customer.equals("")).all():
                raise InputError(
                    f"{self.part.table.name}, row {self.rows[unnamed][0]}: the customer seems to "
                    f"be "
                    "given on each order's first line only. Fill it down, add the order number, "
                    "or write 'guest' where there is no customer."
                )
        order = orders.find_orders(text.get("order"), customer, time, bought)
        text["customer"] = orders.carry(customer, order)
        carried = unnamed & ~text["customer"].equals("")
        self._tally(self.remarks, "given the customer of their order", self.rows[carried])
        if time is not None and (undated := np.isnan(time) & ~self.misdated).any():
            time = np.where(undated, time[orders.donors(order, ~np.isnan(time))], time)
        for role in text:
            if role.startswith(("status:", "context:", "cancelled:cancelledat")):
                filled = ~text[role].equals("")
                lines = np.bincount(order[filled], minlength=order.max() + 1)
                usual = role.startswith("cancelled") or filled[orders.changes(order)].mean() > 0.5
                if usual and lines.max() == 1:
                    text[role] = orders.carry(text[role], order)
        return order, time

    def _drop_unusable(
        self, text: dict[str, Column], values: dict[str, np.ndarray], time: np.ndarray | None
    ) -> None:
        customer, findings = text["customer"], self.findings
        if self.listed:
            listed = customer.among([*self.listed, *findings.opted_out])
            self.seen.update(customer.values.take(np.unique(customer.codes[listed])).to_pylist())
            self._drop(OPTED_OUT, listed)
        self._drop("with no customer", customer.equals(""))
        self._drop(
            "of guests or a placeholder customer",
            customer.matches(customers.NOBODY) | customer.among(findings.nobody),
        )
        self._drop(LOST_DIGITS, customer.equals(DAMAGED))
        for role, column in text.items():
            if role.startswith(("status:", "cancelled:")):
                undone = column.matches(_NO_SALE) if role[0] == "s" else ~column.matches(_NO)
                self._drop(f"cancelled or not a sale, by {self.part.name(role)!r}", undone)
        if "quantity" in values:
            self._drop("returned, or with a quantity of zero", values["quantity"] <= 0)
        for role in values.keys() & {"amount", "price"}:
            self._drop("with a negative amount", values[role] < 0)
        if time is not None:
            self._drop(NO_DATE, np.isnan(time))
            first, last = findings.days
            stray = self.keep & ((time < first * dates.DAY) | (time >= (last + 1) * dates.DAY))
            if stray.any():
                self.examples.setdefault("stray", str(np.datetime64(int(time[stray][0]), "s"))[:10])
                self._drop(f"dated far from the rest, such as {self.examples['stray']}", stray)
        if "item" in text:
            self._drop("with no item", text["item"].equals(""))
            self._drop(LOST_DIGITS, text["item"].equals(DAMAGED))
        self._tally(self.remarks, NO_NUMBER, self.rows[self.unread & self.keep])

    def _amount(
        self,
        text: dict[str, Column],
        values: dict[str, np.ndarray],
        order: np.ndarray | None,
        time: np.ndarray | None,
    ) -> np.ndarray | None:
        """What each line cost. The first batch settles how that is worked out."""
        if not values.keys() & {"amount", "price"}:
            return None
        if "order" not in text and self.amount in ("", "order total"):
            order = text["customer"].codes
            if time is not None:
                order = pd.factorize(pd.factorize(time)[0] * len(text["customer"].values) + order)[
                    0
                ]
        if not self.amount:
            self.amount = self._choose_amount(text, values, order, time is not None)
        if self.amount == "price x quantity":
            return np.round(values["price"] * values["quantity"], 6)
        if self.amount == "order total" and order is not None:
            amount = values["amount"][orders.donors(order, ~np.isnan(values["amount"]))]
            return amount / np.bincount(order, self.keep).clip(1)[order]
        return values[self.amount]

    def _choose_amount(
        self,
        text: dict[str, Column],
        values: dict[str, np.ndarray],
        order: np.ndarray | None,
        dated: bool,
    ) -> str:
        some = np.flatnonzero(self.keep)[:20_000]
        item = text["item"].codes[some] if "item" in text else some
        if "amount" in values:
            name = columns.plain(self.part.name("amount"))
            least = 1 if re.match("order|grand", name) else 2 if "total" in name else 5
            if (
                order is None
                or not (dated or "order" in text)
                or not orders.is_order_total(values["amount"][some], order[some], item, least)
            ):
                return "amount"
            if "price" not in values:
                return "order total"
        if "quantity" not in values:
            return "price"
        certain = re.fullmatch(columns.ROLES["price"][0], columns.plain(self.part.name("price")))
        unit = certain or orders.is_unit_price(
            values["price"][some], values["quantity"][some], item
        )
        return "price x quantity" if unit else "price"

    def _drop(self, reason: str, lines: np.ndarray) -> None:
        if lines.any():
            self._tally(self.left_out, reason, self.rows[lines & self.keep])
            self.keep &= ~lines

    def _tally(self, tallies: dict[str, Tally], reason: str, rows: np.ndarray) -> None:
        if len(rows):
            tallies[reason].add(rows, self.part.table.name if self.source.parts[1:] else "")

    def _count(self, name: str, column: Column) -> None:
        lines = np.bincount(column.codes, minlength=len(column.values))
        self._counts[name].append(
            pa.table({"value": column.values, "lines": lines}).filter(lines > 0)
        )
        if len(self._counts[name]) > 16:
            self._merge(name)

    def _merge(self, name: str) -> pa.Table:
        parts = self._counts[name]
        if len(parts) > 1:
            table = pa.concat_tables(parts).combine_chunks()
            coded = table["value"].combine_chunks().dictionary_encode()
            lines = np.bincount(coded.indices.to_numpy(), table["lines"].to_numpy()).astype(int)
            parts[:] = [pa.table({"value": coded.dictionary, "lines": lines})]
        return parts[0]
