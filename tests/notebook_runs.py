"""Run All in this process, which spares each notebook a kernel's start and its figures' pixels."""

import shutil

import matplotlib.pyplot as plt
import nbformat
import pytest

from imports import ROOT
from shopperlens.study.datasets.source import NotFetched
from shopperlens.study.stages import study

STOPPED = "stopped: "


def copy_of_project(folder):
    """What a clone has for the notebooks: no fetched data, and no rows of its customers."""
    shutil.copy(ROOT / "params.yaml", folder)
    shutil.copytree(ROOT / "results", folder / "results", ignore=shutil.ignore_patterns("*.ipynb"))
    for dataset in ("mvp", "ta_feng"):
        for file in (folder / "results" / dataset).rglob("*.customers.*"):
            file.unlink()
    return folder


def run_all(number, project, typed=("", ""), **parameters):
    """What a notebook says, and its variables. `typed` replaces some of its code."""
    said, variables = [], {"__name__": "__main__"}
    notebook = nbformat.read(next(ROOT.glob(f"notebooks/{number}*.ipynb")), 4)
    first, *cells = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    assert any(typed[0] in cell for cell in cells)
    exec(first, variables)
    variables |= {"project": str(project), **parameters}
    with pytest.MonkeyPatch.context() as patch, plt.rc_context():
        patch.setattr(study.Study, "say", lambda _, text: said.append(text))
        patch.setattr(study.Study, "figure", lambda _, name, figure: plt.close(figure))
        try:
            for place, cell in enumerate(cells):
                file = project / f".cache/cell-{number}-{place}.py"
                file.parent.mkdir(exist_ok=True)
                file.write_text(source := cell.replace(*typed), "utf-8")
                exec(compile(source, file, "exec"), variables)
        except (study.Skipped, NotFetched) as reason:
            said.append(f"{STOPPED}{reason}")
    return said, variables
