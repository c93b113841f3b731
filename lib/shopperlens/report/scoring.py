"""Applying a report's models to later receipts: what `shopperlens score` does."""

import tempfile
from pathlib import Path
from typing import Any

from shopperlens.common.errors import InputError
from shopperlens.report import inputs
from shopperlens.report.folder import keep_apart
from shopperlens.report.models import load_models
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
        data = inputs.read_again(folder, receipts, demographics, scratch=Path(scratch), **reading)
        if data.demographics is not None and not {*models.attributes} & {*data.demographics}:
            raise InputError(
                f"{demographics} has the attributes {list(data.demographics)}, and the models "
                f"have {models.attributes}. Name the columns as the report's members' list did."
            )
        table = models.score(data.receipts, data.demographics)
    write_table(table, out)

    lines = [str(data.memory.account), "", f"Wrote {len(table):,} customers to {out}"]
    if blind := table.filter(like=" source").eq("base rate").any(axis=1).sum():
        lines.append(f"{blind:,} bought nothing that the models know, and are marked 'base rate'.")
    return "\n".join(lines)
