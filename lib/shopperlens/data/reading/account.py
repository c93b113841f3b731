"""The account of a reading: what was read, how, and what was left out. It names no customer."""

from dataclasses import dataclass, field
from typing import Any

from shopperlens.data.reading.record import Reading

EXAMPLES = 5  # rows or files to name: enough to find the cause


@dataclass
class Tally:
    """A number of lines, and where the first few are."""

    lines: int = 0
    rows: list[str] = field(default_factory=list)

    def add(self, rows: Any, file: str = "") -> None:
        self.lines += len(rows)
        suffix = f" of {file}" if file else ""
        self.rows += [f"{row}{suffix}" for row in rows[: EXAMPLES - len(self.rows)]]

    @property
    def where(self) -> str:
        """Such as `rows 3, 9`."""
        more = ", ..." if self.lines > len(self.rows) else ""
        return f"{'rows' if self.lines > 1 else 'row'} {', '.join(self.rows)}{more}"


@dataclass
class Account:
    """Lines read = lines used + lines left out, by reason. Blank rows are not lines."""

    files: list[str]
    columns: dict[str, str]  # role -> the column, or how it was worked out
    lines_used: int
    left_out: dict[str, Tally]
    customers: int
    items: int | None = None
    first_date: str | None = None
    last_date: str | None = None
    dates: str | None = None  # how they were read
    numbers: str | None = None
    anonymous_lines: int = 0  # sales with no customer, or a guest; they are among those left out
    anonymous_spend: float = 0.0
    notes: list[str] = field(default_factory=list)
    reading: Reading = field(default_factory=Reading)  # to read later files `like` these

    @property
    def lines_left_out(self) -> int:
        return sum(tally.lines for tally in self.left_out.values())

    @property
    def lines_read(self) -> int:
        return self.lines_used + self.lines_left_out

    def __str__(self) -> str:
        more = f" and {len(self.files) - EXAMPLES:,} more" if self.files[EXAMPLES:] else ""
        facts = [
            ("Files", ", ".join(self.files[:EXAMPLES]) + more),
            ("Columns", ""),
            *((f"  {role}", name) for role, name in self.columns.items()),
            ("Lines read", f"{self.lines_read:,}"),
            ("  used", f"{self.lines_used:,}"),
            ("  left out", f"{self.lines_left_out:,}"),
            *(("", f"{t.lines:,} {reason} ({t.where})") for reason, t in self.left_out.items()),
            ("Customers", f"{self.customers:,}"),
            ("Items", self.items and f"{self.items:,}"),
            ("Dates", self.first_date and f"{self.first_date} to {self.last_date}"),
            ("  read as", self.dates),
            ("Numbers", self.numbers),
            *(("Note", note) for note in self.notes),
        ]
        return "\n".join(f"{name:<11} {fact}".rstrip() for name, fact in facts if fact is not None)
