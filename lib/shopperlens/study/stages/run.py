"""Run a notebook by papermill. As a program, given a notebook and a data set, it is a DVC stage."""

import os
import sys
from pathlib import Path
from typing import Any

import nbformat
import papermill

from shopperlens.common.archive import replacing


def execute(notebook: Path, parameters: dict[str, Any], progress: bool = True) -> Any:
    """The executed notebook, without the timings and paths that would differ between runs."""
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # or a user's own python3 kernel would win
    # PyTorch's idle threads spin for milliseconds, which on a busy machine slows a fit tenfold.
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")
    done = papermill.execute_notebook(
        str(notebook),
        None,
        parameters,
        cwd=notebook.parent,
        progress_bar={"desc": notebook.stem} if progress else False,
        extra_arguments=["--IPKernelApp.log_level=ERROR", "--HistoryManager.enabled=False"],
    )
    done.metadata = {"kernelspec": done.metadata.kernelspec, "language_info": {"name": "python"}}
    for cell in done.cells:
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
        if _injected(cell):
            cell.id = "injected-parameters"
        if any(output.get("ename") == "SystemExit" for output in cell.get("outputs", [])):
            cell.outputs = [out for out in cell.outputs if out.output_type == "display_data"]
    return nbformat.from_dict(done)


def run_stage(notebook: Path, dataset: str) -> None:
    """Refit one notebook on one data set, and keep it rendered beside its results."""
    project = notebook.resolve().parent.parent
    folders = [project / root / dataset / notebook.stem for root in ("results", "figures")]
    for folder in folders:  # DVC expects them even of a notebook that is skipped
        folder.mkdir(parents=True, exist_ok=True)
    earlier = {file: file.stat().st_mtime_ns for folder in folders for file in folder.iterdir()}
    done = execute(notebook, {"dataset": dataset, "refit": True})
    for file, written in earlier.items():
        if file.is_file() and file.stat().st_mtime_ns == written:  # this run did not make it
            file.unlink()
    _write(done, project / "results" / dataset / notebook.name)
    if papermill.inspect_notebook(str(notebook))["dataset"]["default"] == f'"{dataset}"':
        # The notebook itself shows this data set, so its stored outputs follow the new results.
        done.cells = [cell for cell in done.cells if not _injected(cell)]
        for count, cell in enumerate((c for c in done.cells if c.cell_type == "code"), start=1):
            cell.execution_count = count
        _write(done, notebook)


def _injected(cell: Any) -> bool:
    return "injected-parameters" in cell.metadata.get("tags", [])


def _write(notebook: Any, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(nbformat.writes(notebook).encode() + b"\n")


if __name__ == "__main__":
    run_stage(Path(sys.argv[1]), sys.argv[2])
