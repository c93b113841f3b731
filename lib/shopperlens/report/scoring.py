"""Applying a report's models to later receipts: what `shopperlens score` does."""

import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.reading.people.choosing import AGE
from shopperlens.data.tables.titles import names_birth, plain
from shopperlens.report import inputs
from shopperlens.report.folder import keep_apart
from shopperlens.report.models import load_models
from shopperlens.report.page.sections import percent
from shopperlens.report.table import has_columns, write_table
from shopperlens.report.writing import OUTPUTS


def write_scores(
    folder: Path, receipts: str, demographics: str | None, out: Path, **reading: Any
) -> str:
    """Write a row for every customer, and return the text to print."""
    folder, out = folder.expanduser(), out.expanduser()
    models = load_models(folder)
    keep_apart(receipts, [out])
    if out.resolve() in [(folder / name).resolve() for name in OUTPUTS]:
        raise InputError(f"{out} belongs to the report. Give --out another name.")
    if out.exists() and not has_columns(out, models.schema.names):
        raise InputError(f"{out} exists and is not these models' scores. Give --out a new file.")

    with tempfile.TemporaryDirectory(prefix="shopperlens-") as scratch:
        data = inputs.read(
            receipts,
            demographics,
            attributes=models.attributes,
            like=models.reading,
            scratch=Path(scratch),
            **reading,
        )
        scores = models.apply(data.receipts, _under_own_names(data.demographics, models.attributes))
    table = scores.table
    write_table(table, out)

    lines = [str(data.account), "", f"Wrote {len(table):,} customers to {out}"]
    if scores.unseen:
        share = percent(scores.unseen / table["lines"].sum())
        lines.append(f"Lines of items that the models do not know: {share}.")
    if blind := table.filter(like=" source").eq("base rate").any(axis=1).sum():
        lines.append(f"{blind:,} bought nothing that the models know, and are marked 'base rate'.")
    return "\n".join(lines)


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
