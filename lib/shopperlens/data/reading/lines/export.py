"""The tables of one export, and how each writes its dates and numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopperlens.common.errors import InputError
from shopperlens.data.reading import columns, platforms
from shopperlens.data.reading.formats.files import Source, open_tables
from shopperlens.data.reading.formats.table import Table
from shopperlens.data.reading.lines.orders import whole_orders
from shopperlens.data.reading.lines.roles import MARKS, Roles, assign, description
from shopperlens.data.reading.names import header_score
from shopperlens.data.reading.record import NAMED_ROLES, Options, Reading
from shopperlens.data.reading.values import dates
from shopperlens.data.reading.values.calendar import Calendar
from shopperlens.data.reading.values.cells import Column
from shopperlens.data.reading.values.numbers import decimal_mark
from shopperlens.data.tables.titles import plain

NUMBERS = ["quantity", "amount", "price", "discount", "refund"]
NUMBERS += ["order discount", "order subtotal", "order total", "order refund"]
AGREEMENT = 0.8  # of the numbers that prove a decimal mark, which must prove the same one
_FORMAT = "--date-format dd/mm/yyyy or mm/dd/yyyy (date_format= in Python)"


class Export:
    """Every table in a source. They must give the same roles to the same columns."""

    def __init__(self, source: Source, options: Options, earlier: Reading) -> None:
        self.options, self.earlier = options, earlier
        named = [*(getattr(options, role) for role in NAMED_ROLES), *options.context]
        first, *rest = open_tables(
            source, lambda row: header_score(row, named), options.encoding, options.sheet
        )
        self.first = Part(first, assign(first, options, earlier.columns), self)
        self.parts = [self.first, *(Part(table, self._same_roles(table), self) for table in rest)]

    def describe_items(self) -> None:
        """Read each item's description too, if every table has one."""
        columns = [description(part.table, part.roles) for part in self.parts]
        if all(columns):
            for part, column in zip(self.parts, columns, strict=True):
                part.roles |= column

    @property
    def name(self) -> str:
        others = " and the files with it" if len(self.parts) > 1 else ""
        return self.first.table.name + others

    @property
    def titles(self) -> dict[str, str]:
        """The title of each role's column, other than context and marks."""
        return {role: self.first.title(role) for role in self.first.roles if ":" not in role}

    def _same_roles(self, table: Table) -> Roles:
        roles = {}
        for role in (role for role in self.first.roles if not role.startswith(MARKS)):
            if (place := columns.find(table, self.first.title(role))) is None:
                raise InputError(
                    f"{table.name} has the columns {table.header}, but {self.first.table.name} has "
                    f"{self.first.table.header}. Give them the same names, or pick the receipts "
                    "with a pattern such as 'sales*.csv'."
                )
            roles[role] = place
        own = assign(table, self.options, self.titles)  # with marks and discounts of its own
        extra = (*MARKS, "discount", "refund", "order ")
        return {role: place for role, place in own.items() if role.startswith(extra)} | roles


class Part:
    """One table of an export, with its columns under the names of their roles.

    A doubt about its dates or numbers is settled by the user, or else by its own other values,
    the export's other tables, or the shop's earlier files, in that order.
    """

    def __init__(self, table: Table, roles: Roles, export: Export) -> None:
        self.table, self.roles, self.export = table, roles, export
        self.platform = platforms.platform_of(table.header, platforms.RECEIPTS)
        self.broken = np.arange(0)  # the rows that do not fit the header, once all are read
        self.mark = export.options.decimal  # the decimal one, once it is needed
        stated = [self.title(role) for role in ("time", "clock") if role in roles]
        if (place := columns.find(table, "time zone")) is not None and len(
            {*table.sample(place)}
        ) == 1:
            stated += table.sample(place)[:1]
        self.calendar = Calendar(export.options, self._find_order, stated, table.from_1904)

    @property
    def label(self) -> str:
        """The name to put beside a row number, if there are several tables."""
        return self.table.name if len(self.export.parts) > 1 else ""

    def title(self, role: str) -> str:
        return self.table.header[self.roles[role]]

    def lines(self) -> Iterator[pa.Table]:
        """The raw lines, in batches of whole orders, with their `row` numbers."""

        def batches() -> Iterator[pa.Table]:
            for cells, rows, broken in self.table.blocks([*self.roles.values()]):
                self.broken = np.append(self.broken, broken)
                yield pa.table([*cells, rows], [*self.roles, "row"])

        return whole_orders(batches())

    def is_header(self, line: dict[str, object]) -> bool:
        """Whether a line is the header again. One in another order is refused."""
        cells = {role: plain(str(line[role])) for role in self.roles}
        names = {plain(title) for title in self.table.header} - {""}
        if sum(cell in names for cell in cells.values()) < 2:
            return False
        if any(cell != plain(self.title(role)) for role, cell in cells.items()):
            raise InputError(
                f"{self.table.name}, row {line['row']}: another header starts here, with other "
                "columns. Keep the tables as separate files in one folder, and name the folder."
            )
        return True

    def decimal(self, doubtful: str) -> str:
        """The decimal mark, for a number such as `1.250`."""
        if not self.mark:
            proven = self._proven_mark or _agreed(part._proven_mark for part in self.export.parts)
            usual = "." if self.table.comma_separated else ""
            self.mark = proven or self.export.earlier.decimal or usual
        if not self.mark:
            raise InputError(
                f"{self.table.name}: the number {doubtful!r} may have decimals or thousands, and "
                'the others do not settle it. Give --decimal "." or "," (decimal= in Python).'
            )
        return self.mark

    @property
    def mark_seen(self) -> str:
        """The decimal mark that was needed, or else that the first rows prove, if any."""
        places = [self.roles[role] for role in NUMBERS if role in self.roles]
        return self.mark or _vote(chain.from_iterable(map(self.table.sample, places))) or ""

    @cached_property
    def _proven_mark(self) -> str:
        places = [self.roles[role] for role in NUMBERS if role in self.roles]
        for block in self.table.blocks(places):
            texts = [Column.of(c).values for c in block.columns if not pa.types.is_floating(c.type)]
            if (mark := _vote(text for some in texts for text in some.to_pylist())) is not None:
                return mark
        return ""

    def _find_order(self, texts: pa.StringArray) -> str:
        """Whether the day or the month comes first, for dates such as these."""
        order = self._order_proven_by(texts) or self._proven_order
        order = order or _agreed(part._proven_order for part in self.export.parts)
        if order := order or self.export.earlier.date_order:
            return order
        for some in self._dates():
            for text in some.to_pylist():
                if (fields := re.match(dates.NUMERIC, text)) and int(fields[1]) != int(fields[3]):
                    raise InputError(
                        f"{self._where}: {text!r} could be day first or month first, and so could "
                        f"every other date: the order is ambiguous. Settle it with {_FORMAT}."
                    )
        return "dmy"  # 01/01 reads the same either way

    @cached_property
    def _proven_order(self) -> str:
        return next(filter(None, map(self._order_proven_by, self._dates())), "")

    def _order_proven_by(self, texts: pa.StringArray) -> str:
        proofs = dates.proven_orders(texts)
        if len(proofs) > 1:
            ways = " and ".join(f"{text!r} {dates.ORDERS[way]}" for way, text in proofs.items())
            raise InputError(
                f"{self._where}: the order of the dates is ambiguous, as they read {ways}. "
                "Write them all one way, or give --date-format (date_format= in Python)."
            )
        return next(iter(proofs), "")

    def _dates(self) -> Iterator[pa.StringArray]:
        for block in self.table.blocks([self.roles["time"]]):
            yield Column.of(block.columns[0]).values

    @property
    def _where(self) -> str:
        return f"{self.table.name}, column {self.title('time')!r}"

    def refuse_other_order(self, unread: Column, rows: np.ndarray) -> None:
        """Refuse dates that would read the other way round: their neighbours may be misread."""
        order = self.calendar.order or "dmy"
        texts = pc.replace_substring(unread.values.take(np.unique(unread.codes)), ".", "/")
        for other, text in dates.proven_orders(texts).items():
            if other not in (order, "ymd") and order[0] != "y":
                row = rows[unread.matches(re.sub(r"\W", ".", text) + ".*")][0]
                raise InputError(
                    f"{self.table.name}, row {row}: {text!r} is {dates.ORDERS[other]}, but the "
                    f"column is read {dates.ORDERS[order]}. Write all dates one way, or give "
                    f"{_FORMAT}."
                )

    def refuse_half_converted(self, texts: pa.StringArray) -> None:
        """A spreadsheet in another locale swaps day and month where it can, and leaves the rest."""

        def matching(pattern: str, among: pa.StringArray = texts) -> pa.StringArray:
            return among.filter(pc.match_substring_regex(among, pattern))

        converted = matching(r"^\d{4}-\d\d-\d\d")
        months = pc.utf8_slice_codeunits(converted, 5, 7).unique()
        past_the_twelfth = matching(r"^.{8}(1[3-9]|[23])", converted)
        if len(months) < 2 or len(past_the_twelfth) or not len(matching(dates.NUMERIC)):
            return
        if not len(matching(r"^(0?\d|1[0-2])[-/](0?\d|1[0-2])[-/]")):  # it left none that it could
            raise InputError(
                f"{self._where}: a spreadsheet has turned only some of the dates into date cells, "
                "probably swapping their day and month. Use the file as it was exported."
            )


def _vote(texts: Iterable[str]) -> str | None:
    """The decimal mark that the texts prove: none if they disagree, and `None` if they are mute."""
    votes = Counter(filter(None, map(decimal_mark, texts)))
    if not votes:
        return None
    return next((mark for mark in votes if votes[mark] >= AGREEMENT * votes.total()), "")


def _agreed(answers: Iterable[str]) -> str:
    """The one answer that is given, or an empty text."""
    given = set(answers) - {""}
    return given.pop() if len(given) == 1 else ""
