"""What the user said of their files, and the record of how those were read."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from shopperlens.common.archive import VERSION, refuse_newer
from shopperlens.common.errors import InputError
from shopperlens.data.tables.counts import ROLES

NAMED_ROLES = (*ROLES, "price", "discount", "order", "status")
AMOUNTS = ("line", "order", "negative")
GUESSES = ("guests", "strays", "totals", "spellings", "reversals")
Exclude = str | Path | Iterable[object] | None


@dataclass(frozen=True)
class Options:
    """What the user said, which outranks every guess. `None` leaves a choice to the reader."""

    # Columns by role. An empty text says that there is none.
    customer: str | None = None
    item: str | None = None
    time: str | None = None
    quantity: str | None = None
    amount: str | None = None  # what a line cost
    price: str | None = None  # what one unit cost
    discount: str | None = None  # what to take off a line
    order: str | None = None
    status: str | None = None  # marks lines that were no sale
    context: Sequence[str] = ()

    date_format: str | None = None
    day_one: str | None = None  # the date of day 1, if days are numbered
    timezone: str | None = None  # the shop's
    decimal: str | None = None
    amounts: str | None = None  # each is a `line`'s, an `order`'s, or `negative` for spending
    keep: Sequence[str] = ()  # which of `GUESSES` may not drop or change a line
    encoding: str | None = None
    sheet: str | int | None = None
    exclude: Exclude = None
    exclude_col: str | None = None

    def __post_init__(self) -> None:
        for name, value in (("context", self.context), ("keep", self.keep)):
            object.__setattr__(self, name, (value,) if isinstance(value, str) else tuple(value))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        if self.amounts not in (None, *AMOUNTS):
            raise InputError(f"amounts is {self.amounts!r}. Use one of {', '.join(AMOUNTS)}.")
        if not {*self.keep} <= {*GUESSES}:
            raise InputError(f"keep is {list(self.keep)}. Choose from {', '.join(GUESSES)}.")
        if clash := {*self.context} & {*ROLES}:
            raise InputError(
                f"A context column cannot be called {min(clash)!r}, as a role is. "
                f"Ask for it as {min(clash).upper()!r}."
            )

    def but(self, **given: Any) -> Options:
        """These options, except where others are given."""
        return replace(self, **{name: value for name, value in given.items() if value is not None})


@dataclass(frozen=True)
class Reading:
    """How a shop's files were read. It is saved with the models, and applied to later files.

    The user's `options` always hold. The rest was found in the first files, and holds unless a
    later file lacks that column or proves that it writes its dates or numbers another way.
    Spellings need no field: a model takes any spelling of its own items and classes.
    """

    options: Options = field(default_factory=Options)
    columns: dict[str, str] = field(default_factory=dict)  # role -> title
    date_order: str = ""  # such as `dmy`
    decimal: str = ""
    amount_rule: str = ""  # see `amounts.py`
    members_id: str | None = None
    members_sheet: str | int | None = None
    ages_this_year: bool = False  # as in format 1, and not on the receipts' last day
    classes: dict[str, list[Any]] = field(default_factory=dict)  # attribute -> classes or bands

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({"version": VERSION, **asdict(self)}, indent=2, default=str))

    @classmethod
    def load(cls, path: Path) -> Reading:
        try:
            saved = json.loads(path.read_bytes())
            refuse_newer(version := saved.pop("version", 1), path)
            saved = _from_format_1(saved) if version == 1 else saved
            return cls(**saved | {"options": Options(**saved["options"])})
        except InputError:
            raise
        except AttributeError, KeyError, TypeError, ValueError:
            raise InputError(f"{path} is damaged. Restore it, or run the report again.") from None


def _from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept the options, and what was found only as the account's words."""
    account, options = saved["account"], saved["reading"]
    dates = account["dates"] or ""
    if "left in UTC" in dates:
        options["timezone"] = "UTC"
    orders = {"day first": "dmy", "month first": "mdy"}
    return {
        "options": options,
        "columns": {"customer": title} if (title := account["columns"].get("customer")) else {},
        "date_order": next((order for words, order in orders.items() if words in dates), ""),
        "decimal": {"decimal comma": ",", "decimal point": "."}.get(account["numbers"], ""),
        "members_id": saved["members_id"],
        "ages_this_year": True,
    }
