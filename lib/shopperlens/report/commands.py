"""What `shopperlens report` and `shopperlens score` do. Each returns the text to print."""

import os
import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NoReturn

import psutil
from nbclient.exceptions import DeadKernelError
from papermill.exceptions import PapermillExecutionError

from shopperlens.common.errors import InputError
from shopperlens.data.reading.files import find_files
from shopperlens.report import inputs, models
from shopperlens.report.folder import publishing
from shopperlens.report.page.layout import PAGE
from shopperlens.report.table import CUSTOMERS, has_columns, write_table
from shopperlens.study.stages.run import execute

OUTPUTS = [PAGE, CUSTOMERS, inputs.MEMORY, *models.FILES]
_PACKAGE = Path(__file__).parent.parent


def report(
    out: Path,
    receipts: str | None,
    demographics: str | None,
    reading: dict[str, Any],
    **settings: Any,
) -> str:
    """Run notebook 09 on these files, or on the example, and put what it writes in `out`."""
    out = out.expanduser().absolute()
    reading = reading | {"exclude": _absolute(reading.get("exclude"))}
    for path in filter(None, (receipts, demographics, reading["exclude"])):
        _keep_apart(path, [out / name for name in OUTPUTS])
    files = {"receipts": _absolute(receipts), "demographics": _absolute(demographics)}
    with publishing(out, OUTPUTS) as draft:
        _run_notebook(files | settings | {"reading": reading, "out": str(draft)})
        memory = inputs.recall(draft)  # written last, so the rest is whole
    notes = [f"{'Note':<11} {note}" for note in memory["notes"]]
    account = [str(memory["account"]), *notes, ""] if receipts else []
    return "\n".join([*account, f"Open {out / PAGE}"])


def score(
    folder: Path,
    out: Path,
    receipts: str,
    demographics: str | None,
    members_id: str | None,
    reading: dict[str, Any],
) -> str:
    """Apply the models in `folder` to later receipts, and write a row for every customer."""
    folder, out = folder.expanduser(), out.expanduser()
    saved = models.load_models(folder)
    _keep_apart(receipts, [out])
    if out.resolve() in [(folder / name).resolve() for name in OUTPUTS]:
        raise InputError(f"{out} belongs to the report. Give --out another name.")
    if out.exists() and not has_columns(out, saved.schema.names):
        raise InputError(f"{out} exists and is not these models' scores. Give --out a new file.")
    read = inputs.read_again(folder, receipts, demographics, members_id, **reading)
    if read.demographics is not None and not {*saved.attributes} & {*read.demographics}:
        raise InputError(
            f"{demographics} has the attributes {list(read.demographics)}, and the models have "
            f"{saved.attributes}. Name the columns as the report's members' list did."
        )
    table = saved.score(read.receipts, read.demographics)
    write_table(table, out)
    lines = [str(read.account), "", f"Wrote {len(table):,} customers to {out}"]
    if blind := table.filter(like=" source").eq("base rate").any(axis=1).sum():
        lines.append(f"{blind:,} bought nothing that the models know, and are marked 'base rate'.")
    return "\n".join(lines)


def _run_notebook(parameters: dict[str, Any]) -> None:
    """The notebook is in the package once installed, and beside `lib` in a checkout."""
    places = (root / "notebooks" / "09_report.ipynb" for root in (_PACKAGE, _PACKAGE.parent.parent))
    notebook = next(filter(Path.exists, places))
    with ExitStack() as undo:
        # The kernel's temporary files hold the lines, and must go even if it is killed.
        undo.callback(os.environ.update, TMPDIR=tempfile.gettempdir())
        os.environ["TMPDIR"] = undo.enter_context(tempfile.TemporaryDirectory("", "shopperlens-"))
        for stop in (signal.SIGINT, signal.SIGTERM):
            undo.callback(signal.signal, stop, signal.signal(stop, _interrupt))
        try:
            execute(notebook, parameters)
        except PapermillExecutionError as error:
            if error.ename in ("InputError", "OSError", "FileNotFoundError", "PermissionError"):
                raise InputError(error.evalue) from None
            raise
        except DeadKernelError:
            raise OSError("The analysis was stopped from outside, or ran out of memory.") from None


def _interrupt(*_: object) -> NoReturn:
    """End our kernel at once. Asked politely in mid-cell, it prints a traceback."""
    for kernel in psutil.Process().children():
        kernel.kill()
    raise KeyboardInterrupt


def _absolute(path: str | None) -> str | None:
    """The notebook runs in its own folder."""
    return str(Path(path).expanduser().absolute()) if path else None


def _keep_apart(source: str, outputs: list[Path]) -> None:
    """Refuse to write over an input, or where the next run would take it for one."""
    read, folder = {file.resolve() for file in find_files(source)}, Path(source).expanduser()
    for output in map(Path.resolve, outputs):
        if output in read or output.is_relative_to(folder.resolve()):
            raise InputError(f"{output} would be part of the input {source}. Give another --out.")
