"""The parts of the report, before they are laid out. All their text is plain, never markup."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from shopperlens.common.prose import escape

_TOPS = np.array([4, 6, 10, 16, 20, 30, 40, 50, 60, 80, 100]) / 100  # each halves to a whole 1%


@dataclass(frozen=True)
class Columns:
    """A column chart of shares, on a scale from 0 to `top`."""

    title: str
    shares: pd.Series
    top: float

    @staticmethod
    def scale_for(shares: pd.Series | pd.DataFrame) -> float:
        """A round top with room for all of them."""
        return float(_TOPS[np.searchsorted(_TOPS, min(np.nanmax(shares), 1))])


@dataclass(frozen=True)
class Card:
    """One question. It draws whichever of its parts are given."""

    title: str
    text: str = ""
    charts: list[Columns] = field(default_factory=list)
    bars: pd.DataFrame | None = None  # `share`, and perhaps a `remark`
    grid: pd.DataFrame | None = None  # shares, as a shaded table
    table: pd.DataFrame | None = None  # texts; its index has a name
    facts: dict[str, str] = field(default_factory=dict)
    command: str = ""
    wide: bool = False

    @property
    def drawn(self) -> bool:
        """Whether it has more than words."""
        frames = (self.bars, self.grid, self.table)
        return bool(self.facts or self.charts) or any(frame is not None for frame in frames)


@dataclass(frozen=True, repr=False)
class Section:
    """A question, its `finding` for the top of the page, and the detail."""

    title: str
    finding: str
    text: list[str] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)

    def _repr_markdown_(self) -> str:
        return f"**{escape(self.title)}.** {escape(self.finding)}"

    def __repr__(self) -> str:
        return f"Section({self.title!r})"
