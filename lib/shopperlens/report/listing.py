"""The customers likeliest to meet some conditions: what `shopperlens list` does."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.reading.record import Exclude
from shopperlens.data.tables.codes import within
from shopperlens.data.tables.titles import kind_of
from shopperlens.report import conditions, inputs
from shopperlens.report.conditions import Conditions
from shopperlens.report.models import Models, load_models
from shopperlens.report.outputs import refuse_to_replace
from shopperlens.report.table import CUSTOMERS, read_table, write_table
from shopperlens.report.tills import TILL_CARD

COLUMNS = ["match chance", "best day", "best hour", "segment", "stage", "spend", "last visit"]
LIKELY = 0.5  # the least chance on a list of no stated length


class Shortlist(NamedTuple):
    table: pd.DataFrame
    expected: float  # to match
    at_random: float  # in a random list as long


def shortlist(
    table: pd.DataFrame, wanted: Conditions, models: Models, top: int | None = None
) -> Shortlist:
    """The `top` customers by their chance of meeting the conditions, and then by spend."""
    table = table[table["stage"] != TILL_CARD]
    chance = conditions.chance_of_all(table, wanted, models).round(4)
    ranked = table.assign(**{"match chance": chance}).sort_values(
        ["match chance", "spend", "lines"], ascending=False, kind="stable"
    )[COLUMNS]
    listed = (
        ranked[ranked["match chance"] > 0][:top]
        if top
        else ranked[ranked["match chance"] >= LIKELY]
    )
    return Shortlist(
        listed, listed["match chance"].sum(), chance.sum() * len(listed) / max(len(table), 1)
    )


def write_list(
    folder: Path,
    out: Path,
    where: Sequence[str] = (),
    top: int | None = None,
    scores: Path | None = None,
    exclude: Exclude = None,
    exclude_col: str | None = None,
) -> str:
    """Write the list from a report's customers, or from later `scores`. Gives the text to print."""
    folder, out = folder.expanduser(), out.expanduser()
    models = load_models(folder)
    if models.first_columns:
        raise InputError(f"{folder} is of an older format, with no lists. Run the report again.")
    wanted = conditions.parse(where, models)
    refuse_to_replace(out, folder, ["customer", *COLUMNS], "a list")
    table = read_table((scores or folder / CUSTOMERS).expanduser(), models.schema)
    gone = inputs.opted_out(table.index, models.reading, exclude, exclude_col)
    found = shortlist(table[~within(table.index, pd.Index(gone, dtype="str"))], wanted, models, top)
    write_table(found.table, out)

    lines = [f"Wrote {len(found.table):,} customers to {out}"]
    if wanted:
        lines.append(
            f"About {found.expected:,.0f} of them are expected to match; of as many drawn at "
            f"random, {found.at_random:,.0f}."
        )
    for name, own in models.columns_of.items():
        if own.title in wanted and not (kind_of(name) and name in models.learned):
            why = "receipts do not predict it" if kind_of(name) else "it is no usual demographic"
            lines.append(f"Only declared values of {name!r} are used, since {why}.")
    if gone:
        lines.append(f"Left out because they opted out: {len(gone):,}.")
    return "\n".join(lines)
