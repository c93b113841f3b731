"""The files of one export, and how they write their dates and numbers."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopperlens.common.errors import InputError
from shopperlens.data.reading import columns
from shopperlens.data.reading.formats.files import Table, open_tables
from shopperlens.data.reading.lines.orders import whole_orders
from shopperlens.data.reading.names import header_score, plain
from shopperlens.data.reading.values import dates
from shopperlens.data.reading.values.cells import Column
from shopperlens.data.reading.values.numbers import decimal_mark
from shopperlens.data.tables.counts import ROLES

_FORMAT = "--date-format '%d/%m/%Y' or '%m/%d/%Y' (date_format= in Python)"


class Part:
    """One table of an export, with its columns under the names of their roles."""

    def __init__(
        self, table: Table, roles: dict[str, int], decimal: str | None, hold: bool
    ) -> None:
        self.table, self.roles, self.mark, self.hold = table, roles, decimal, hold
        self.broken = np.arange(0)
        self._held: list[pa.Table] | None = None

    def name(self, role: str) -> str:
        return self.table.header[self.roles[role]]

    def lines(self) -> Iterator[pa.Table]:
        """The raw lines in batches. With `hold`, the file is read only once."""
        if self._held is not None:
            yield from self._held
            return
        held = []
        for batch in whole_orders(self._read()):
            held += [batch] * self.hold
            yield batch
        self._held = held if self.hold else None

    def _read(self) -> Iterator[pa.Table]:
        broken = [np.arange(0)]
        for cells, rows, misfits in self.table.batches([*self.roles.values()]):
            broken.append(misfits)
            yield pa.table([*cells, rows], [*self.roles, "row"])
        self.broken = np.concatenate(broken)

    def is_header(self, line: dict[str, object]) -> bool:
        """Whether a line is the header again. One in another order is refused."""
        cells = {role: plain(str(line[role])) for role in self.roles}
        names = {plain(name) for name in self.table.header} - {""}
        if sum(cell in names for cell in cells.values()) < 2:
            return False
        if any(cell != plain(self.name(role)) for role, cell in cells.items()):
            raise InputError(
                f"{self.table.name}, row {line['row']}: another header starts here, with other "
                "columns. Keep the tables as separate files in one folder, and name the folder."
            )
        return True

    def decimal(self, doubtful: str) -> str:
        """The decimal mark, which the file's other numbers must prove for one like `1.250`."""
        if self.mark:
            return self.mark
        votes: Counter[str] = Counter()
        for batch in self.lines():
            for role in {"quantity", "amount", "price"} & {*self.roles}:
                if not pa.types.is_floating(batch[role].type):
                    votes.update(
                        filter(None, map(decimal_mark, Column.of(batch[role]).values.to_pylist()))
                    )
            if votes:
                break
        if not votes and self.table.separator == ",":
            votes["."] = 1
        self.mark = next((mark for mark in votes if votes[mark] >= 0.8 * votes.total()), None)
        if not self.mark:
            raise InputError(
                f"{self.table.name}: the number {doubtful!r} may have decimals or thousands, and "
                "the others do not settle it. Give --decimal '.' or ',' (decimal= in Python)."
            )
        return self.mark

    def number_style(self) -> str:
        """How the numbers are written, in words."""
        roles = {"quantity", "amount", "price"} & {*self.roles}
        marks = {
            decimal_mark(cell) for role in roles for cell in self.table.sample(self.roles[role])
        }
        return "decimal comma" if "," in ({self.mark} if self.mark else marks) else "decimal point"


class Source:
    """Every table at a path. They must give the same roles to the same columns."""

    def __init__(
        self,
        path: str | Path,
        hold: bool,
        *,
        context: str | Sequence[str] | None = None,
        date_format: str | None = None,
        timezone: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        **given: str | None,
    ) -> None:
        if unknown := given.keys() - {*ROLES}:
            raise TypeError(f"Unknown options: {sorted(unknown)}")
        if decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
        named: Mapping[str, str | None] = dict.fromkeys(ROLES) | given
        context = [context] if isinstance(context, str) else [*(context or ())]
        if clash := {*context} & {*ROLES}:
            raise InputError(
                f"A context column cannot be called {min(clash)!r}, as a role is. "
                f"Ask for it as {min(clash).upper()!r}."
            )
        self.calendar = dates.Calendar(date_format, timezone, self._find_order)
        names = [*named.values(), *context]
        first, *rest = open_tables(path, lambda row: header_score(row, names), encoding, sheet)
        self.parts = [Part(first, columns.assign(first, named, context), decimal, hold)]
        for table in rest:
            try:
                roles = {
                    role: columns.locate(table, self.parts[0].name(role), role)
                    for role in self.parts[0].roles
                    if not role.startswith(("status:", "cancelled:"))
                }
            except InputError:
                raise InputError(
                    f"{table.name} has the columns {table.header}, but {first.name} has "
                    f"{first.header}. Give them the same names, or pick the receipts with a "
                    "pattern such as 'sales*.csv'."
                ) from None
            taken = [place for role, place in roles.items() if not role.startswith("context:")]
            roles |= columns.cancellations(table, taken)
            self.parts.append(Part(table, roles, decimal, hold))

    def label(self, part: Part) -> str:
        """The name to put beside a row number, if there are several tables."""
        return part.table.name if len(self.parts) > 1 else ""

    def _find_order(self) -> str:
        """Whether the day or the month comes first, from the first dates that prove it."""
        example = ""
        for part in self.parts:
            for batch in part.lines():
                texts = Column.of(batch["time"]).values
                proofs = dates.proven_orders(texts)
                where = f"{part.table.name}, column {part.name('time')!r}"
                if len(proofs) > 1:
                    ways = " and ".join(
                        f"{text!r} {dates.ORDERS[order]}" for order, text in proofs.items()
                    )
                    raise InputError(
                        f"{where}: the order of the dates is ambiguous, as they read {ways}. "
                        "Write them all one way, or give --date-format (date_format= in Python)."
                    )
                if proofs:
                    _refuse_half_converted(texts, where)
                    return next(iter(proofs))
                found = (re.match(dates.NUMERIC, text) for text in texts.to_pylist())
                doubtful = (
                    match.string for match in found if match and int(match[1]) != int(match[3])
                )
                example = example or next((f"{where}: {text!r}" for text in doubtful), "")
        if not example:
            return "dmy"  # 01/01 reads the same either way
        raise InputError(
            f"{example} could be day first or month first, and so could every other date: the "
            f"order is ambiguous. Settle it with {_FORMAT}."
        )

    def check_order(self, part: Part, unread: Column, rows: np.ndarray) -> None:
        """Refuse dates that would read the other way round: their neighbours may be misread."""
        order = self.calendar.order or "dmy"
        texts = pc.replace_substring(unread.values.take(np.unique(unread.codes)), ".", "/")
        for other, text in dates.proven_orders(texts).items():
            if other not in (order, "ymd") and order[0] != "y":
                row = rows[unread.matches(re.sub(r"\W", ".", text) + ".*")][0]
                raise InputError(
                    f"{part.table.name}, row {row}: {text!r} is {dates.ORDERS[other]}, but the "
                    f"column is read {dates.ORDERS[order]}. Write all dates one way, or give "
                    f"{_FORMAT}."
                )


def _refuse_half_converted(texts: pa.StringArray, where: str) -> None:
    """A spreadsheet in another locale swaps day and month where it can, and leaves the rest."""
    converted = texts.filter(pc.match_substring_regex(texts, r"^\d{4}-\d\d-\d\d"))
    late = pc.match_substring_regex(converted, r"^.{8}(1[3-9]|[23])").true_count
    either = pc.match_substring_regex(texts, r"^(0?\d|1[0-2])[-/](0?\d|1[0-2])[-/]").true_count
    months = len(pc.utf8_slice_codeunits(converted, 5, 7).unique())
    if months >= 3 and not late and not either:
        raise InputError(
            f"{where}: a spreadsheet has turned only some of the dates into date cells, probably "
            "swapping their day and month. Use the file as it was exported."
        )
