"""The files of a report's folder, and where another command may write."""

from pathlib import Path

from shopperlens.common.errors import InputError
from shopperlens.report import history, models
from shopperlens.report.table import CUSTOMERS, has_columns

PAGE = "report.html"
OUTPUTS = [PAGE, CUSTOMERS, *models.FILES, *history.FILES]


def refuse_to_replace(out: Path, folder: Path, columns: list[str], what: str) -> None:
    """Refuse a file of the report, or any other that is not a table of these columns."""
    if out.resolve() in [(folder / name).resolve() for name in OUTPUTS]:
        raise InputError(f"{out} belongs to the report. Give --out another name.")
    if out.exists() and not has_columns(out, columns):
        raise InputError(f"{out} exists and is not {what}. Give --out a new file.")
