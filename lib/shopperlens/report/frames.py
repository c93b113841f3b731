"""Frames that are already one of the two clean tables, and so need no reader."""

from collections.abc import Sequence
from contextlib import suppress

import narwhals as nw
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.members import Members
from shopperlens.data.reading.account import Account, Tally
from shopperlens.data.reading.formats.files import Source
from shopperlens.data.reading.lines.roles import DESCRIPTION
from shopperlens.data.reading.names import roles_named
from shopperlens.data.reading.people.attributes import tidy_labels
from shopperlens.data.reading.people.choosing import AGE, USUAL
from shopperlens.data.reading.record import Options, Reading
from shopperlens.data.tables.counts import Lines, Receipts
from shopperlens.data.tables.titles import kind_of, names_birth
from shopperlens.report import engines


def is_clean(receipts: Source) -> bool:
    """Whether a frame has the columns of the clean receipts, with values of the right types."""
    with suppress(InputError):
        lines = Lines(receipts)
        present = [role for role in ("item", "time", "quantity", "amount") if role in lines.schema]
        for role in present:
            lines.require(role)
        return "item" in present or "time" in present
    return False


def needs_the_reader(receipts: Receipts) -> bool:
    """Times in UTC do, so that it asks for the shop's zone."""
    if not isinstance(receipts, pd.DataFrame) or "time" not in receipts:
        return False
    return str(getattr(receipts["time"].dtype, "tz", "")) == "UTC"


def described(receipts: Receipts) -> Receipts | None:
    """The receipts with a copy, as `DESCRIPTION`, of the context column that describes items."""
    lines = Lines(receipts)
    titles = [title for title in lines.context if "description" in roles_named([title])]
    if not titles or "item" not in lines.schema:
        return None
    return lines.frame.with_columns(nw.col(titles[0]).alias(DESCRIPTION)).to_native()


def is_indexed(demographics: Source) -> bool:
    """Whether a frame is indexed by customer, as the clean demographics are."""
    if not isinstance(demographics, pd.DataFrame):
        return False
    return bool(demographics.index.name) or not pd.api.types.is_integer_dtype(demographics.index)


def chosen(demographics: pd.DataFrame, attributes: Sequence[str] | None) -> Members:
    """The attributes asked for; or else the usual ones, and those that a reader was asked for."""
    asked_earlier = demographics.attrs.get("attributes", [])
    wanted = [USUAL, *asked_earlier] if attributes is None else attributes
    if absent := {*(attributes or [])} - {USUAL, *demographics}:
        raise InputError(f"The demographics have no {min(absent)!r}, only {list(demographics)}.")
    births = [t for t in demographics.select_dtypes("datetime") if names_birth(str(t))]
    if (
        births
        and births[0] not in wanted
        and not any(kind_of(str(t)) == "age" for t in demographics)
    ):
        demographics = demographics.rename(columns={births[0]: AGE})  # as the reader titles it
    kept = [t for t in demographics if t in wanted or (USUAL in wanted and kind_of(str(t)))]
    members = Members("", demographics[kept].copy())
    for title, cells in members.demographics.select_dtypes("str").items():
        members.demographics[title] = tidy_labels(str(title), cells.fillna(""))
    members.note_unused([str(title) for title in demographics if title not in kept])
    if not kept:
        notes = " ".join(members.notes_on_columns)
        raise InputError(f"The demographics have no attribute, such as gender or age. {notes}")
    return members


def account_of(receipts: Receipts) -> Account:
    """The account of a table that needed no reading."""
    lines = Lines(receipts)
    sizes = lines.frame.select(all=nw.len(), named=nw.col("customer").count()).lazy().collect()
    account = Account([], {}, int(sizes["named"].item()), {}, len(lines.customers))
    account.reading = Reading(Options(context=lines.context))
    nobody = Lines(
        lines.frame.filter(nw.col("customer").is_null()).with_columns(customer=nw.lit(0))
    )
    account.anonymous_lines = int(nobody.totals().sum())
    if unnamed := int(sizes["all"].item()) - account.lines_used:
        account.left_out["with no customer"] = Tally(unnamed)
    if "amount" in lines.schema:
        account.anonymous_spend = float(nobody.totals("spend").sum())
    if len(days := engines.trading_days(receipts)):
        account.first_date, account.last_date = (str(day.date()) for day in days[[0, -1]])
    return account
