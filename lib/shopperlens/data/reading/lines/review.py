"""What only the whole export shows, and so is mended once all its lines are clean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shopperlens.data.reading.lines.cleaning import GUESTS, RETURNED
from shopperlens.data.reading.lines.ledger import DAYS, Ledger
from shopperlens.data.reading.lines.reversals import find_reversals
from shopperlens.data.reading.lines.roles import DESCRIPTION
from shopperlens.data.reading.lines.store import Clean
from shopperlens.data.reading.people import nobody
from shopperlens.data.tables.days import usual_days
from shopperlens.data.tables.spellings import commonest_spellings

_POSSIBLE_DAYS = (1, DAYS - 2)  # the first and the last also count all that lie beyond them


@dataclass(frozen=True)
class Findings:
    opted_out: Sequence[str]
    placeholders: Sequence[str]
    days: tuple[int, int] | None  # the first and last real one, if any line lies outside
    reversals: dict[int, np.ndarray]  # lines by batch
    spellings: dict[str, dict[str, str]]  # by column


def review(ledger: Ledger, keep: Sequence[str], opted_out: Sequence[str]) -> None:
    """Drop and respell lines in the ledger's store, but for the guesses that are to `keep` off."""
    totals = ledger.totals
    lines = {name: census.total() for name, census in totals.by_value.items()}
    customers = lines.pop("customer")
    lines.pop(DESCRIPTION, None)
    spellings = {} if "spellings" in keep else {n: commonest_spellings(c) for n, c in lines.items()}
    found = Findings(
        opted_out=opted_out,
        placeholders=[] if "guests" in keep else nobody.placeholders(customers),
        days=_real_days(totals.by_day, "strays" in keep),
        reversals=find_reversals(ledger.store)
        if totals.returns and "reversals" not in keep
        else {},
        spellings={name: rarer for name, rarer in spellings.items() if rarer},
    )
    if merged := sum(map(len, found.spellings.values())):
        ledger.notes.append(
            f"Names merged with a commoner spelling, such as another letter case: {merged:,}."
        )
    if totals.returns or any(vars(found).values()):
        for place, batch in enumerate(ledger.store):
            if (mended := _mend(batch, place, found, ledger)) is not batch:
                ledger.store.replace(place, mended)


def _real_days(lines: np.ndarray, keep_strays: bool) -> tuple[int, int] | None:
    possible = lines.copy()
    possible[[0, -1]] = 0
    usual = None if keep_strays else usual_days(possible)
    return usual or (_POSSIBLE_DAYS if lines[[0, -1]].any() else None)


def _mend(batch: Clean, place: int, found: Findings, ledger: Ledger) -> Clean:
    keep = np.ones(len(batch.rows), bool)

    def drop(reason: str, lines: np.ndarray) -> None:
        if (lines := lines & keep).any():
            ledger.left_out[reason].add(batch.rows[lines], batch.label)
            keep[lines] = False

    drop("of customers who opted out", batch.texts["customer"].among(found.opted_out))
    placeholders = batch.texts["customer"].among(found.placeholders) & keep
    ledger.count_anonymous(batch.numbers, placeholders)
    drop(GUESTS, placeholders)
    if found.days:
        stray = keep & ((batch.days < found.days[0]) | (batch.days > found.days[1]))
        if stray.any():
            drop(_stray_reason(ledger, batch.days[stray][0]), stray)
    undone = np.zeros(len(keep), bool)
    undone[found.reversals.get(place, [])] = True
    drop("bought and reversed on the same day", undone)
    refunded = batch.numbers["amount"] < 0 if "amount" in batch.numbers else np.False_
    drop(RETURNED, batch.returned & ~refunded)

    if not keep.all():
        ledger.totals.add(batch.only(~keep), times=-1)
    batch = batch.only(keep)
    for name, rarer in found.spellings.items():
        respelled = batch.texts[name].rename(rarer)
        ledger.totals.by_value[name].add(batch.texts[name], times=-1)
        ledger.totals.by_value[name].add(respelled)
        batch = replace(batch, texts=batch.texts | {name: respelled})
    return batch


def _stray_reason(ledger: Ledger, day: int) -> str:
    """One reason for all stray lines, with the first of their dates."""
    start = "dated far from the rest, such as "
    earlier = (reason for reason in ledger.left_out if reason.startswith(start))
    return next(earlier, f"{start}{np.datetime64(int(day), 'D')}")
