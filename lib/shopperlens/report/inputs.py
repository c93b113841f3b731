"""The tables that a report or a scoring starts from, and the memory of how they were read."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data import complete_journey
from shopperlens.data.customers import match_customers, opt_outs
from shopperlens.data.members import load_demographics
from shopperlens.data.reading.account import Account
from shopperlens.data.receipts import scan_receipts
from shopperlens.data.tables.counts import CALENDAR_DAY, Lines, Receipts
from shopperlens.data.tables.ids import by_customer
from shopperlens.report import engines

MEMORY = "reading.json"
_DATE_FORMATS = {"day first": "%d/%m/%Y", "month first": "%m/%d/%Y"}
_DECIMALS = {"decimal comma": ",", "decimal point": "."}


@dataclass(frozen=True, repr=False)
class Memory:
    """How a report's files were read, which `read_again` needs."""

    account: Account
    reading: dict[str, Any] = field(default_factory=dict)  # the options that were given
    members_id: str | None = None
    notes: list[str] = field(default_factory=list)  # on the demographics

    def save(self, folder: Path) -> None:
        saved = vars(self) | {"account": self.account.to_dict()}
        (folder / MEMORY).write_text(json.dumps(saved, indent=2))

    @classmethod
    def load(cls, folder: Path) -> "Memory":
        try:
            saved = json.loads((folder / MEMORY).read_bytes())
            return cls(**saved | {"account": Account.from_dict(saved["account"])})
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{folder} has no readable {MEMORY}. Name a folder that 'shopperlens report' wrote."
            ) from None


@dataclass(frozen=True, repr=False)
class Inputs:
    """Receipts in any engine, the demographics of their customers, and how they were read."""

    receipts: Receipts
    demographics: pd.DataFrame | None
    memory: Memory


def example() -> Inputs:
    """The data that comes with the package."""
    receipts, account = complete_journey.receipts_and_account()
    memory = Memory(account, {"context": Lines(receipts).context})
    return Inputs(receipts, complete_journey.demographics(), memory)


def read(
    receipts: str | Path | Receipts | Inputs,
    demographics: str | Path | pd.DataFrame | None = None,
    members_id: str | None = None,
    scratch: Path | None = None,
    **reading: Any,
) -> Inputs:
    """Take each table as it is, or read it with the options of `read_receipts`.

    A file of receipts is streamed into DuckDB, by way of the folder `scratch`.
    """
    if isinstance(receipts, Inputs):
        return receipts
    reading = {name: value for name, value in reading.items() if value is not None}
    if isinstance(receipts, str | Path):
        lines, account = scan_receipts(receipts, scratch=scratch, **reading)
    else:
        lines, account = receipts, _account_of(receipts)
        reading = {"context": Lines(receipts).context}
    known, notes = None, list[str]()
    if isinstance(demographics, pd.DataFrame):
        known = match_customers(Lines(lines).customers, by_customer(demographics))
    elif demographics:
        column = account.columns.get("customer")
        listed = opt_outs(reading.get("exclude"), column)
        keys = [members_id] if members_id else [None, column]
        known, notes = _members(demographics, keys, listed, Lines(lines).customers)
    if isinstance(exclude := reading.pop("exclude", None), str | Path):
        reading["exclude"] = str(Path(exclude).expanduser().absolute())
    return Inputs(lines, known, Memory(account, reading, members_id, notes))


def _account_of(receipts: Receipts) -> Account:
    """The account of a table that needed no reading."""
    counts = engines.line_counts(receipts)
    account = Account([], {}, int(counts.sum()), {}, len(counts))
    if "time" in (lines := Lines(receipts)).schema and len(days := lines.count(CALENDAR_DAY).keys):
        account.first_date, account.last_date = (str(day.date()) for day in days[[0, -1]])
    return account


def read_again(
    folder: Path,
    receipts: str | Path,
    demographics: str | Path | None = None,
    members_id: str | None = None,
    **given: Any,
) -> Inputs:
    """Read a later file as the first was read, except where options are `given`.

    A month's dates or numbers may read both ways where the year's did not; the year settles them.
    """
    memory = Memory.load(folder)
    first = memory.account
    reading = memory.reading | {name: v for name, v in given.items() if v is not None}
    column = reading.get("customer") or first.columns.get("customer")
    lists = memory.reading.get("exclude"), given.get("exclude")
    reading["exclude"] = _still_opted_out(*lists, column)
    files = receipts, demographics, members_id or memory.members_id
    settled: dict[str, Any] = {
        "date_format": next(
            (v for k, v in _DATE_FORMATS.items() if k in (first.dates or "")), None
        ),
        "decimal": _DECIMALS.get(first.numbers or ""),
    }
    try:
        return read(*files, **reading)
    except InputError as error:
        asked = {k: v for k, v in settled.items() if v and f"--{k.replace('_', '-')}" in str(error)}
        if not asked.keys() - reading.keys():
            raise
    return read(*files, **settled | reading)


def _still_opted_out(earlier: str | None, newer: str | None, column: str | None) -> set[str]:
    """The report's own list, as it stands today, together with any new one."""
    if earlier and not Path(earlier).exists():
        if not newer:
            raise InputError(
                f"The report left out the customers listed in {earlier}, which is no longer "
                "there. Give today's list with --exclude."
            )
        earlier = None
    return opt_outs(earlier, column) | opt_outs(newer or None, column)


def _members(
    path: str | Path, keys: Sequence[str | None], listed: set[str], customers: pd.Index
) -> tuple[pd.DataFrame, list[str]]:
    """The members' list under the first of its possible `keys` that matches the receipts."""
    problems = []
    for key in keys:
        try:
            members, notes = load_demographics(path, key, exclude=listed)
            return match_customers(customers, members), notes
        except InputError as error:
            problems.append(str(error).replace("--customer-col", "--members-id-col"))
    raise InputError(min(problems, key=lambda problem: "--members-id-col" in problem))
