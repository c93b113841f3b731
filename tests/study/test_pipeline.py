"""The notebooks, the DVC stages that run them, and the direction of imports."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import yaml

from imports import LIB, ROOT, closure, imported
from made_up_mvp import write_mvp
from planted_shoppers import shoppers

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
STUDY = NOTEBOOKS[:8]
STAGES = {
    name: stage.get("do", stage)
    for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"].items()
}
MVP = yaml.safe_load((ROOT / "pipelines/mvp/dvc.yaml").read_bytes())["stages"]
MAY_IMPORT = {
    "common": set(),
    "data": {"common"},
    "demographics": {"common", "data"},
    "rhythms": {"common", "data"},
    "report": {"common", "data", "demographics", "rhythms"},
}


def code_of(stage):
    places = [ROOT / dep for dep in stage["deps"] if dep.startswith("lib/")]
    files = {f for place in places for f in (place.glob("*.py") if place.is_dir() else [place])}
    return {file for file in files if file.name != "__init__.py"}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(package):
    files = list((LIB / "shopperlens" / package).rglob("*.py"))
    used = {found for file in files for found in imported(file.read_text(encoding="utf-8"))}
    packages = {file.relative_to(LIB / "shopperlens").parts[0] for file in used}
    assert packages - {package} <= MAY_IMPORT[package]


@pytest.mark.parametrize("notebook", STUDY, ids=lambda path: path.stem)
def test_a_stage_lists_just_the_code_and_settings_that_it_reads(notebook):
    first = notebook == STUDY[0]
    read = {
        f for f in closure(notebook, () if first else ["datasets.py"]) if f.name != "__init__.py"
    }
    assert code_of(STAGES[notebook.stem]) == read
    if notebook.stem in MVP:
        assert code_of(MVP[notebook.stem]) == read
        assert MVP[notebook.stem]["params"][1:] == STAGES[notebook.stem]["params"][1:]

    text = "".join(cell.source for cell in nbformat.read(notebook, 4).cells)
    text += "".join(file.read_text(encoding="utf-8") for file in read)
    sections = set(yaml.safe_load((ROOT / "params.yaml").read_bytes()))
    listed = {name.partition(".")[0] for name in STAGES[notebook.stem]["params"]}
    assert listed - {"datasets", "device", "seed"} == {
        s for s in sections if f'settings("{s}")' in text
    }


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_committed_with_clean_outputs(notebook):
    cells = [cell for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "code"]
    outputs = [output for cell in cells for output in cell.outputs]
    assert all(cell.execution_count for cell in cells)
    assert {output.output_type for output in outputs} == {"display_data"}
    assert any("image/png" in output.data or "image/svg+xml" in output.data for output in outputs)


def run(*words, cwd):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", *map(str, words)]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_nbval_fails_when_a_stored_number_is_changed(tmp_path):
    shutil.copytree(ROOT / "results/complete_journey", tmp_path / "results/complete_journey")
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    shutil.copy(ROOT / "params.yaml", tmp_path)
    stored = tmp_path / "results/complete_journey/02_baselines/baseline_scores.csv"
    scores = pd.read_csv(stored)
    scores.loc[0, "HL"] += 0.1
    scores.to_csv(stored, index=False)
    done = run(
        "pytest", "--nbval", "--nbval-current-env", "notebooks/02_baselines.ipynb", cwd=tmp_path
    )
    assert done.returncode == 1
    assert "Cell outputs differ" in done.stdout


@pytest.fixture
def project(tmp_path):
    """A copy of the project as a zip download gives it, with small settings and no data set."""
    for name in ("notebooks", "lib", "pipelines"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / ".dvc").mkdir()
    for name in ("dvc.yaml", ".dvcignore", ".dvc/config"):
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / ".dvc/config.local").write_text("[core]\nno_scm = true\n")
    params = yaml.safe_load((ROOT / "params.yaml").read_bytes())
    params["datasets"] = {}
    params["splits"] = {"folds": 3, "repeats": 1, "observed": [0.5, 0.9], "masks": 2}
    params["baselines"] = {"POP": {}, "SVD": {}, "Logistic": {"C": [1, 4]}}
    params["neural"] |= {"dimension": 8, "learning_rate": 0.03, "patience": 3}
    params["neural_grid"] = {"stop_on": ["log loss"]}
    params["etna"] = {"curve": [0.5, 1.0]}
    params["attention"] |= {"seeds": 2, "top": 5}
    params["recommended"] = {
        "curve": [0.5, 1.0],
        "logistic": {},
        "boosting": {"learning_rate": [0.5]},
    }
    params["rank"] |= {"max_rank": 3, "restarts": 3, "bootstraps": 10}
    params["clusters"] |= {"max_k": 5}
    (tmp_path / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))
    return tmp_path


def edit_params(project, change):
    params = yaml.safe_load((project / "params.yaml").read_bytes())
    change(params)
    (project / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))


def add_shop(project, receipts, demographics=None):
    (project / "data/shop").mkdir(parents=True)
    receipts.to_csv(project / "data/shop/sales.csv", index=False)
    entry = {"source": "data/shop", "receipts": "sales.csv", "context": ["aisle"]}
    if demographics is not None:
        demographics.to_csv(project / "data/shop/members.csv")
        entry["demographics"] = "members.csv"
    edit_params(project, lambda params: params["datasets"].update(shop=entry))


def metrics(project, dataset, stage):
    return json.loads((project / "results" / dataset / stage / "metrics.json").read_bytes())


@pytest.mark.slow
def test_one_entry_runs_the_whole_study_on_generated_shoppers(project):
    add_shop(project, *shoppers(300, strength=1.2))
    stages = [f"{notebook.stem}@shop" for notebook in STUDY]
    done = run("dvc", "repro", *stages, cwd=project)
    assert done.returncode == 0, done.stderr[-3000:]

    popular = metrics(project, "shop", "02_baselines")["HL POP"]
    assert popular == pytest.approx((1 / 2 + 2 / 3 + 1 / 2) / 3, abs=0.06)
    assert metrics(project, "shop", "03_etna")["ETNA HL"] < popular - 0.15
    assert metrics(project, "shop", "08_recommended_model")["recommended HL"] < popular - 0.2
    assert sum(metrics(project, "shop", "04_ablations").values()) == 21
    assert metrics(project, "shop", "05_attention")["top items shared"] >= 0
    assert "c00001" not in (project / "results/shop/01_data_prep.ipynb").read_text("utf-8")

    def stale():
        return set(json.loads(run("dvc", "status", "--json", *stages, cwd=project).stdout))

    assert stale() == set()
    edit_params(project, lambda params: params["attention"].update(top=6))
    with (project / "lib/shopperlens/demographics/head.py").open("a") as module:
        module.write("# changed\n")
    assert stale() == {"05_attention@shop", "08_recommended_model@shop"}


@pytest.mark.slow
def test_a_notebook_that_the_data_cannot_support_says_why(project):
    add_shop(project, shoppers(40)[0])
    done = run("shopperlens.study.stages.run", "notebooks/03_etna.ipynb", "shop", cwd=project)
    assert done.returncode == 0, done.stderr[-3000:]
    rendered = (project / "results/shop/03_etna.ipynb").read_text("utf-8")
    assert "it needs the demographics" in rendered
    assert "SystemExit" not in rendered


@pytest.mark.slow
def test_with_a_training_file_mvp_runs_the_papers_split(project):
    write_mvp(project / "fetched", test=40, train=360)
    assert run("shopperlens.study.datasets.mvp", "fetched", cwd=project).returncode == 0
    done = run("dvc", "repro", "pipelines/mvp/dvc.yaml:03_etna", cwd=project)
    assert done.returncode == 0, done.stderr[-3000:]
    table = (project / "results/mvp/03_etna/table2_new_user.md").read_text("utf-8")
    assert "The paper's split of 320 / 40 / 40" in table
    assert "(0.286)" in table
    assert "nan" not in table
