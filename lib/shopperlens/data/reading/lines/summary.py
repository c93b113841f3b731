"""From a reading's ledger to its account, or to the reason why the export is not understood."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.reading.account import Account
from shopperlens.data.reading.lines import amounts, cleaning
from shopperlens.data.reading.lines.export import Export
from shopperlens.data.reading.lines.ledger import Ledger
from shopperlens.data.reading.lines.roles import CONTEXT, day_numbers
from shopperlens.data.reading.people.nobody import LOST_DIGITS_REMEDY
from shopperlens.data.reading.people.opt_outs import remembered
from shopperlens.data.reading.record import Reading
from shopperlens.data.reading.values import calendar
from shopperlens.data.tables.counts import ROLES
from shopperlens.data.tables.days import why_no_weekdays

FEW = 5  # faulty lines that are only counted, if others are sound
_DAY_ONE = "give the date of day 1 with --day-one (day_one= in Python), such as 2024-01-01"
# For each fault, the share of the lines used at which it stops the reading, and the remedy.
_FAULTS = {
    cleaning.BROKEN: (
        1 / 4,
        "Export the file again, with quotes around cells that hold the separator.",
    ),
    cleaning.LOST_DIGITS: (1 / 4, f"They look like 9.00719E+15. {LOST_DIGITS_REMEDY}"),
    cleaning.NO_DATE: (
        1 / 4,
        "Give --date-format (date_format= in Python), such as dd/mm/yyyy, or name another column "
        'with --time-col ("" means none).',
    ),
    cleaning.NO_NUMBER: (
        1 / 2,
        'Name the columns with --quantity-col and --amount-col ("" means none).',
    ),
}


def refuse_if_misread(export: Export, ledger: Ledger) -> None:
    """A few unreadable lines are counted. Many mean that the export is not understood."""
    first, options, used = export.first, export.options, ledger.totals.lines
    tallies = ledger.left_out | ledger.remarks
    for fault, (share, remedy) in _FAULTS.items():
        tally = tallies.get(fault)
        if tally and tally.lines > share * used and (tally.lines >= FEW or tally.lines > used):
            what = fault.partition(",")[0]
            if fault == cleaning.NO_DATE:
                what += f" in {first.title('time')!r}"
                cells = first.table.sample(first.roles["time"])
                if cells and all(re.match(calendar.DAY_NUMBER, cell) for cell in cells):
                    remedy = f"If it numbers the days, {_DAY_ONE}."
            raise InputError(
                f"{export.name} has too many lines {what}: {tally.lines:,} ({tally.where}). "
                f"{remedy}"
            )
    refuse_if_empty(export, ledger)
    zones_met = {zone for part in export.parts for zone in part.calendar.zones_met}
    if zones_met == {"UTC"} and not options.timezone:
        raise InputError(
            f"{export.name}: the times are in UTC, so their days and hours depend on where the "
            "shop is. Give its zone with --timezone (timezone= in Python), such as Europe/London, "
            "or UTC."
        )


def refuse_if_empty(export: Export, ledger: Ledger) -> None:
    """Refuse an export of which no line is left."""
    if not ledger.totals.lines:
        reasons = ledger.left_out.items()
        why = "; ".join(f"{tally.lines:,} {reason} ({tally.where})" for reason, tally in reasons)
        raise InputError(
            f"{export.name} has no usable lines: {why or 'nothing is below the header'}. "
            'Check the export, and name the right columns (--item-col "" says there is none).'
        )


def refuse_negative_spending(export: Export, ledger: Ledger) -> None:
    """Refuse as many returns as purchases, unless the user has said what the amounts are."""
    totals = ledger.totals
    enough = totals.lines * (0.5 if totals.lines < 50 else 0.45)  # a small file may be one return
    if totals.returns > enough and ledger.amount_rule and not export.options.amounts:
        raise InputError(
            f"{export.name}: most lines are negative ({totals.returns:,} of "
            f"{totals.lines:,}). If spending is written so, as on a bank statement, give --amounts "
            "negative (amounts= in Python). If they are all returns, give --amounts line."
        )


def account_of(export: Export, ledger: Ledger) -> Account:
    """The account, with the record of how the export was read."""
    totals, titles = ledger.totals, export.titles
    customers = totals.by_value["customer"].total()
    files = [part.table.name for part in export.parts]
    account = Account(
        files, _columns(export, ledger), totals.lines, dict(ledger.left_out), len(customers)
    )
    account.anonymous_lines, account.anonymous_spend = (
        ledger.anonymous_lines,
        round(ledger.anonymous_spend, 4),
    )
    account.reading = _record(export, ledger)
    account.notes = [*_notes(export, ledger), *ledger.notes]
    if "item" in titles:
        account.items = len(totals.by_value["item"].total())
    if "time" in titles:
        days = pd.DatetimeIndex(np.flatnonzero(totals.by_day).astype("datetime64[D]"))
        account.first_date, account.last_date = (str(day.date()) for day in days[[0, -1]])
        account.dates = calendar.describe([part.calendar for part in export.parts])
        account.notes += filter(None, [why_no_weekdays(days)])
    if account.columns.keys() & {"quantity", "amount"}:
        styles = {"decimal comma" if p.mark_seen == "," else "decimal point" for p in export.parts}
        account.numbers = " and ".join(sorted(styles))
    if len(customers) >= 50 and customers.max() > totals.lines / 5:  # ten times an even share
        account.notes.append(
            f"One customer has {customers.max() / totals.lines:.0%} of the lines. If that is a "
            "card for guests, leave it out with --exclude."
        )
    return account


def _record(export: Export, ledger: Ledger) -> Reading:
    last = export.parts[-1]  # a later file is likeliest to be written as the last one is
    return replace(
        export.earlier,
        options=replace(export.options, exclude=remembered(export.options.exclude)),
        columns=export.titles,
        date_order=next(filter(None, (p.calendar.order for p in reversed(export.parts))), ""),
        decimal=last.mark_seen,
        amount_rule=ledger.amount_rule,
    )


def _columns(export: Export, ledger: Ledger) -> dict[str, str]:
    """Each role's column, or how it was worked out."""
    titles = export.titles
    shown = {role: titles[role] for role in (*ROLES, "order") if role in titles}
    if "clock" in titles and "time" in titles:
        shown["time"] += f" + {titles['clock']}"
    if ledger.amount_rule:
        shown["amount"] = " x ".join(titles[role] for role in amounts.NEEDS[ledger.amount_rule])
    if export.options.context:
        context = (export.first.title(CONTEXT + name) for name in export.options.context)
        shown["context"] = ", ".join(context)
    return shown


def _notes(export: Export, ledger: Ledger) -> list[str]:
    first, titles = export.first, export.titles
    notes = [f"Read as {first.platform.name}."] if first.platform else []
    notes += [f"Lines {what}: {t.lines:,} ({t.where})." for what, t in ledger.remarks.items()]
    notes += dict.fromkeys(part.table.note for part in export.parts if part.table.note)
    if "item" not in titles:
        notes.append("No item column, so no demographics. If there is one, give --item-col.")
    if "time" not in titles:
        numbered = day_numbers(first.table, first.roles.values())
        remedy = "If there is one, give --time-col."
        if numbered is not None:
            remedy = f"If {first.table.header[numbered]!r} numbers the days, {_DAY_ONE}."
        notes.append(f"No date column, so no rhythms. {remedy}")
    if not ledger.amount_rule:
        notes.append(
            "No amount column, so no spend. If there is one, give --amount-col or --price-col."
        )
    if ledger.amount_rule == amounts.ORDER_TOTAL:
        notes.append(f"{titles['amount']!r} is an order's total, so its lines share it equally.")
    if ledger.reductions:
        notes.append(f"Taken off the amounts: {', '.join(map(repr, sorted(ledger.reductions)))}.")
    if returns := ledger.totals.returns:
        notes.append(
            f"Returns, which lower spend and are no purchases: {returns:,} of the lines used."
        )
    return notes
