"""A DVC stage: `python -m shopperlens.study.stages.run NOTEBOOK DATASET`.

It refits one notebook on one data set, and keeps the rendered notebook beside its results.
"""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
import papermill
from nbformat import NotebookNode
from traitlets.config import Config

from shopperlens.common.files import replacing
from shopperlens.study.stages.store import PIPELINE

KERNEL_ENVIRONMENT = {
    PIPELINE: "1",
    "JUPYTER_PREFER_ENV_PATH": "1",  # or a user's own python3 kernel would win
    # One thread, like the workers, so that the digits do not depend on the number of cores.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
# Seconds. The kernel has written everything, and would wait for joblib's helpers in vain.
SHUTDOWN_WAIT = 0.6


def run_stage(notebook: Path, dataset: str) -> None:
    """Run the notebook with `refit`, and remove the results that it no longer makes."""
    project = notebook.resolve().parent.parent
    folders = [project / root / dataset / notebook.stem for root in ("results", "figures")]
    for folder in folders:  # DVC expects them even of a notebook that is skipped
        folder.mkdir(parents=True, exist_ok=True)
    earlier = {file: file.stat().st_mtime_ns for folder in folders for file in folder.iterdir()}

    rendered = _refitted(notebook, dataset)

    for file, written in earlier.items():
        if file.is_file() and file.stat().st_mtime_ns == written:
            file.unlink()
    with replacing(project / "results" / dataset / notebook.name) as draft:
        draft.write_bytes(nbformat.writes(_for_keeping(rendered, dataset)).encode() + b"\n")


def _refitted(notebook: Path, dataset: str) -> NotebookNode:
    config = Config({"KernelManager": {"shutdown_wait_time": SHUTDOWN_WAIT}})
    with tempfile.TemporaryDirectory() as sockets:
        if os.name == "posix":  # over TCP, stages that start together can pick the same port
            config.KernelManager.update(transport="ipc", ip=f"{sockets}/kernel")
        return papermill.execute_notebook(
            str(notebook),
            None,
            {"dataset": dataset, "refit": True},
            cwd=notebook.parent,
            progress_bar=False,
            stderr_file=sys.stderr,  # the cells' own progress bars
            # Jupyter interrupts a kernel to shut it down, which the kernel may log as an error.
            extra_arguments=["--IPKernelApp.log_level=CRITICAL", "--HistoryManager.enabled=False"],
            config=config,
        )


def _for_keeping(rendered: NotebookNode, dataset: str) -> NotebookNode:
    """The same on every run, and set to draw from the stored fits when it is run where it lies."""
    kernel = rendered.metadata.kernelspec
    rendered.metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    for cell in rendered.cells:
        tags = cell.metadata.get("tags")
        cell.metadata = {"tags": tags} if tags else {}
        if tags == ["injected-parameters"]:
            cell.id = "injected-parameters"
            cell.source = f'dataset = "{dataset}"\nproject = "../.."'
        if cell.cell_type == "code":  # progress, and the exit of a skipped notebook, are left out
            cell.outputs = [output for output in cell.outputs if "data" in output]
    return nbformat.from_dict(rendered)


if __name__ == "__main__":
    os.environ.update(KERNEL_ENVIRONMENT)
    run_stage(Path(sys.argv[1]), sys.argv[2])
