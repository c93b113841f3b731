"""Applying a report's models to later receipts: what `shopperlens score` does."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.reading.people.choosing import AGE
from shopperlens.data.tables.counts import Lines, Receipts
from shopperlens.data.tables.spellings import folded
from shopperlens.data.tables.titles import names_birth, plain
from shopperlens.report import engines, inputs
from shopperlens.report.folder import keep_apart, revising
from shopperlens.report.history import History
from shopperlens.report.models import Models, load_models
from shopperlens.report.outputs import refuse_to_replace
from shopperlens.report.page.words import day, percent
from shopperlens.report.table import CUSTOMERS, has_columns, read_table, write_table

MOVES = 3  # between stages: the commonest ones are named
HOLIDAY = np.timedelta64(3, "D")  # from one sale to the next: any shop may close for so long


def write_scores(
    folder: Path,
    receipts: str,
    demographics: str | None,
    out: Path,
    history: bool = True,
    members_id: str | None = None,
    members_sheet: str | None = None,
    **reading: Any,
) -> str:
    """Write a row for every customer, and return the text to print."""
    folder, out = folder.expanduser(), out.expanduser()
    models, stored = load_models(folder), History.of(folder)
    keep_apart(receipts, [out])
    refuse_to_replace(out, folder, models.schema.names, "these models' scores")
    past, gone = stored if history else None, []
    if stored:
        lists = reading.get("exclude"), reading.get("exclude_col")
        gone = inputs.opted_out(stored.everyone, models.reading, *lists)

    with tempfile.TemporaryDirectory(prefix="shopperlens-") as scratch:
        new = inputs.read_receipts(receipts, models.reading, Path(scratch), **reading)
        data = replace(new, receipts=past.joined(new.receipts, gone)) if past else new
        data = inputs.with_members(
            data, demographics, members_id, members_sheet, models.attributes, models.reading
        )
        known = _under_own_names(data.demographics, models.attributes)
        table = models.score(data.receipts, past.with_declared(known, gone) if past else known)
        unknown = _unknown_share(new.receipts, models)
        span = [*_span(past, engines.trading_days(new.receipts))] if past else []
    write_table(table, out)

    lines = [str(data.account), "", f"Wrote {len(table):,} customers to {out}"]
    if past:
        lines += [*span, *_changes(folder, table, models)]
    elif history:
        lines.append("The folder has no history, so these receipts were scored alone.")
    if unknown:
        lines.append(f"Lines of items that the models do not know: {percent(unknown)}.")
    if blind := table.filter(like=" source").eq("base rate").any(axis=1).sum():
        lines.append(f"{blind:,} bought nothing that the models know, and are marked 'base rate'.")
    if stored and gone:
        stored.erase(gone)
        _erase_rows(folder, models, gone)
        lines.append(f"Removed from the report's files because they opted out: {len(gone):,}.")
    return "\n".join(lines)


def _erase_rows(folder: Path, models: Models, gone: list[str]) -> None:
    """From the report's own table, so that no later list has them."""
    if has_columns(folder / CUSTOMERS, models.schema.names):
        table = read_table(folder / CUSTOMERS, models.schema)
        with revising(folder, CUSTOMERS) as draft:
            write_table(table.drop(gone, errors="ignore"), draft)


def _unknown_share(receipts: Receipts, models: Models) -> float:
    if models.demographics is None or not models.learned:
        return 0
    bought = Lines(receipts).by_shop("item")
    known = folded(bought.index).isin(folded(models.demographics.items_))
    return bought[~known].sum() / max(bought.sum(), 1)


def _span(past: History, new: pd.DatetimeIndex) -> Iterator[str]:
    """What the history adds, and any days that neither it nor the new receipts cover."""
    if past.days.empty:
        yield "With no dates, a customer's new lines take the place of those in the history."
        return
    yield f"They were scored with the report's history, which ends on {day(past.days[-1])}."
    since = past.days[-1:].append(new[new > past.days[-1]])
    steps = since[1:] - since[:-1]
    if len(steps) and steps.max() > np.diff(past.days).max(initial=HOLIDAY):
        yield (
            f"There is a gap of {steps.max().days - 1:,} days after {day(since[steps.argmax()])}, "
            "so customers look as if they had stayed away. Give all the files since the report, as "
            "a folder or a pattern."
        )


def _changes(folder: Path, table: pd.DataFrame, models: Models) -> Iterator[str]:
    """Against the report's own table, if that is still as it was written."""
    try:
        before = read_table(folder / CUSTOMERS, models.schema)
    except InputError:
        return
    before, now = before.align(table, join="inner", axis=0)
    yield f"New since the report: {len(table) - len(now):,}."
    for column in ("segment", "stage"):
        if column in now and now[column].notna().any():
            pairs = pd.concat([before[column], now[column].astype("str")], axis=1, keys=[0, 1])
            moves = pairs[pairs[0] != pairs[1]].value_counts()
            named = [f"{count:,} from {a} to {b}" for (a, b), count in moves[:MOVES].items()]
            most = f", among them {'; '.join(named)}" if named else ""
            yield f"Of the other {len(now):,}, {moves.sum():,} changed {column}{most}."


def _under_own_names(known: pd.DataFrame | None, attributes: list[str]) -> pd.DataFrame | None:
    """The attributes of a later members' list, titled as the first one's were."""
    if known is None:
        return None
    if known.columns.empty:
        raise InputError(
            f"The members' list has none of the models' attributes, {attributes}. "
            "Name the columns as the report's members' list did."
        )
    own = {plain(AGE): name for name in attributes if names_birth(name)}  # as a reader titles it
    own |= {plain(name): name for name in attributes}
    return known.rename(columns=lambda title: own.get(plain(title), title))
