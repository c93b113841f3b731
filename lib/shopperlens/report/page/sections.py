"""The parts of the report, before they are laid out. All their text is plain, never markup."""

from dataclasses import dataclass, field

import pandas as pd

from shopperlens.common.prose import escape
from shopperlens.data.reading.account import Account


@dataclass(frozen=True)
class Card:
    """One small chart. It draws whichever of its parts are given."""

    title: str
    text: str = ""
    days: pd.Series | None = None  # shares by weekday, as columns
    weeks: pd.Series | None = None  # shares by week, as a line
    bars: pd.DataFrame | None = None  # `share`, and perhaps a `remark`
    grid: pd.DataFrame | None = None  # shares, as a shaded table
    facts: dict[str, str] = field(default_factory=dict)

    @property
    def drawn(self) -> bool:
        """Whether it has more than words."""
        return bool(self.facts) or any(p is not None for p in (self.days, self.bars, self.grid))


@dataclass(frozen=True, repr=False)
class Section:
    """A question, its `finding` for the top of the page, and the detail."""

    title: str
    finding: str
    text: list[str] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)

    def _repr_markdown_(self) -> str:
        return "\n\n".join([f"**{escape(self.finding)}**", *map(escape, self.text)])

    def __repr__(self) -> str:
        return f"Section({self.title!r})"


def percent(share: float) -> str:
    """A whole percentage that never rounds some to none, or most to all."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def day(date: object) -> str:
    """Such as `3 February 2024`."""
    return f"{pd.Timestamp(date):%d %B %Y}".lstrip("0")


def lines(account: Account, notes_on_members: list[str]) -> Section:
    """The account of lines, without the file names and row numbers that `check` prints."""
    counts = {"Lines read": account.lines_read, "Lines used": account.lines_used}
    counts |= {f"Left out: {why}": tally.lines for why, tally in account.left_out.items()}
    cards = [Card("Receipts", facts={name: f"{count:,}" for name, count in counts.items()})]
    if notes_on_members:
        cards.append(Card("Members' list", " ".join(notes_on_members)))
    used = "All" if not account.lines_left_out else f"{account.lines_used:,} of the"
    text = ["A line is one row of a receipt."]
    text += [f"Dates were read as: {account.dates}."] if account.dates else []
    finding = f"{used} {account.lines_read:,} receipt lines were used."
    return Section("What was counted", finding, text, cards)
