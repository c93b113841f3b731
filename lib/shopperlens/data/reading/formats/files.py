"""From a path, folder, glob or frame to tables with a header, whatever the kind of file."""

import filecmp
import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shopperlens.common.errors import InputError
from shopperlens.data.reading.formats import delimited, packed
from shopperlens.data.reading.formats.columnar import open_frame, open_parquet
from shopperlens.data.reading.formats.table import Rows, Score, Table, explained
from shopperlens.data.reading.formats.text import open_text
from shopperlens.data.reading.formats.workbooks import open_sheets
from shopperlens.data.reading.values.cells import as_typed, tidy

Source = Any  # a path, a folder or a glob; or a pandas or polars frame
_BOOKS = r"\.(xls[xmb]?|ods)$"
_TABLES = rf"(?i)\.(csv|tsv|txt|tab|psv|dat|parquet|pq|zip|gz|bz2|xz|zst)$|{_BOOKS}"


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def find_files(path: str | Path) -> list[Path]:
    """The file itself, or the tables in a folder or glob, in order of name."""
    path = Path(path).expanduser()
    if path.is_file():
        return [path]
    matches = [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    files: set[Path] = set()
    for match in matches:
        inside = (file for file in match.rglob("*") if _is_table(file.relative_to(match)))
        files.update(filter(Path.is_file, inside if match.is_dir() else [match]))
    found = sorted(file for file in files if not file.name.startswith("~$"))
    if not found:
        raise InputError(f"No CSV, text, Excel or Parquet file is at {path}. Check the path.")
    sizes: dict[int, Path] = {}
    for file in found:
        twin = sizes.setdefault(size := file.stat().st_size, file)
        if twin != file and size > 1000 and filecmp.cmp(twin, file, shallow=False):
            raise InputError(f"{file} is a copy of {twin}, so it would count twice. Remove one.")
    return found


def open_tables(
    source: Source, score: Score, encoding: str | None = None, sheet: str | int | None = None
) -> list[Table]:
    """Every table in `source`. The header is the early row that `score` rates highest."""
    if not is_path(source):
        return [open_frame(source)]
    tables = []
    for file in find_files(source):
        with explained(file.name):
            tables += _tables_in(file, score, encoding, sheet)
    if not tables:
        raise InputError(
            f"{source} holds no CSV, text or Excel file. Unpack it and name the table."
        )
    return tables


def every_row(source: Source) -> Iterator[tuple[str, Rows]]:
    """The name and all the rows of each small table in `source`, with no header set apart."""
    for table in open_tables(source, lambda row: 0, sheet="*"):
        rows: list[Any] = table.top[: table.start + 1]
        if table.text:  # any separator, so that no line is lost for not fitting the others
            text = re.sub(r"[;\t|]", ",", table.text())
            rows = [row for _, row in delimited.records(text, ",", 2)]
        else:
            for block in table.blocks(range(len(table.header))):
                rows += zip(*(column.to_pylist() for column in block.columns), strict=True)
        yield table.name, [[tidy(as_typed(cell)) for cell in row] for row in rows]


def _tables_in(
    file: Path, score: Score, encoding: str | None, sheet: str | int | None
) -> list[Table]:
    """A file's kind is known by its content, whatever its name."""
    with file.open("rb") as stream:
        magic = stream.read(8)
    if magic.startswith(b"PAR1"):
        return [open_parquet(file)]
    members = packed.members_of(file) if magic.startswith(b"PK\3\4") else {}
    if magic.startswith(b"\xd0\xcf") or {"[Content_Types].xml", "mimetype"} & {*members}:
        return open_sheets(packed.content_of(file, magic), score, sheet)
    if not members:
        return [open_text(packed.content_of(file, magic), score, encoding)]
    tables = []
    for name in sorted(name for name in members if _is_table(Path(name))):
        if re.search(_BOOKS, name.lower()):
            tables += open_sheets(members[name], score, sheet)
        else:
            tables.append(open_text(members[name], score, encoding))
    return tables


def _is_table(path: Path) -> bool:
    hidden = any(part.startswith((".", "__MACOSX", "_temporary")) for part in path.parts)
    return (
        not hidden
        and not path.name.lower().startswith("readme")
        and bool(re.search(_TABLES, path.name))
    )
