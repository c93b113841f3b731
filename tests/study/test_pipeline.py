"""The notebooks, and the DVC stages that run them."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import yaml

from imports import ROOT
from made_up_mvp import write_mvp
from planted_shoppers import shoppers

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
STUDY = [notebook for notebook in NOTEBOOKS if notebook.stem[:2] not in ("09", "11", "12", "13")]


def sources(path):
    cells = nbformat.read(path, 4).cells
    return [cell.source for cell in cells if cell.id != "injected-parameters"]


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_s_outputs_are_kept_once_beside_its_results(notebook):
    assert not any(cell.get("outputs") for cell in nbformat.read(notebook, 4).cells)
    rendered = ROOT / "results/complete_journey" / notebook.name
    assert sources(rendered) == sources(notebook)
    cells = [cell for cell in nbformat.read(rendered, 4).cells if cell.cell_type == "code"]
    outputs = [output for cell in cells for output in cell.outputs]
    assert all(cell.execution_count for cell in cells)
    assert {output.output_type for output in outputs} == {"display_data"}
    assert any("image/png" in output.data for output in outputs)


def test_the_study_s_lanes_hold_every_stage_after_those_that_it_reads():
    script = runpy.run_path(str(ROOT / "run.py"))
    stages = yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"]
    *steps, summary = script["STEPS"]["study"]
    finished = []
    for step in steps:
        lanes = [lane.removeprefix(script["STAGES"]).split() for lane in step.split(" & ")]
        for lane in lanes:
            for place, name in enumerate(lane):
                deps = stages[name].get("do", stages[name])["deps"]
                read = {dep.split("/")[2] for dep in deps if dep.startswith("results/")}
                assert read <= {*finished, *lane[:place]}
        finished += [name for lane in lanes for name in lane]
    assert sorted(finished) == sorted(stages)
    assert summary == script["SUMMARY"]


def run(*words, cwd):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", *map(str, words)]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_nbval_fails_when_a_stored_number_is_changed(tmp_path):
    shutil.copytree(ROOT / "results/complete_journey", tmp_path / "results/complete_journey")
    shutil.copy(ROOT / "params.yaml", tmp_path)
    stored = tmp_path / "results/complete_journey/02_baselines/baseline_scores.csv"
    scores = pd.read_csv(stored)
    scores.loc[0, "HL"] += 0.1
    scores.to_csv(stored, index=False)
    rendered = "results/complete_journey/02_baselines.ipynb"
    done = run("pytest", "--nbval", "--nbval-current-env", rendered, cwd=tmp_path)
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
    params["contenders"] = {"GRU": {"max_epochs": [2], "width": [4]}}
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
        entry |= {"demographics": "members.csv", "members": {"attributes": list(demographics)}}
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
    assert sum(metrics(project, "shop", "04_ablations").values()) == 3 * 11 * 3
    for table in ("02_baselines/partial", "03_etna/table2_new_user", "08_recommended_model/scores"):
        assert "| GRU" in (project / f"results/shop/{table}.md").read_text("utf-8")
    assert "GRU" not in (project / "results/shop/04_ablations/verdicts.md").read_text("utf-8")
    weights = pd.read_csv(project / "results/shop/05_attention/weights.csv")
    ranked = weights.sort_values("weight").groupby(["attribute", "seed"]).tail(5)
    in_both_seeds = ranked.duplicated(["attribute", "item"]).sum()
    shared = metrics(project, "shop", "05_attention")["top items shared"]
    assert shared == pytest.approx(in_both_seeds / (3 * 5), abs=1e-4)
    assert "c00001" not in (project / "results/shop/01_data_prep.ipynb").read_text("utf-8")

    def stale():
        status = json.loads(run("dvc", "status", "--json", *stages, cwd=project).stdout)
        return sorted(int(stage[:2]) for stage in status)

    def stale_after_editing(name):
        before = (file := project / name).read_bytes()
        file.write_bytes(before + b"\n")
        found = stale()
        file.write_bytes(before)
        return found

    assert stale() == []
    assert stale_after_editing("lib/shopperlens/demographics/labels.py") == [2, 3, 4, 5, 8]
    assert stale_after_editing("lib/shopperlens/rhythms/tensor.py") == [6, 7, 10]
    assert stale_after_editing("lib/shopperlens/report/writing.py") == []
    assert stale_after_editing("lib/shopperlens/data/reading/values/dates.py") == [1]
    assert stale_after_editing("notebooks/05_attention.ipynb") == [5]
    edit_params(project, lambda params: params["attention"].update(top=6))
    assert stale() == [5]


@pytest.mark.slow
def test_a_notebook_that_the_data_cannot_support_says_why(project):
    add_shop(project, shoppers(40)[0])
    done = run("shopperlens.study.stages.run", "notebooks/03_etna.ipynb", "shop", cwd=project)
    assert done.returncode == 0, done.stderr[-3000:]
    rendered = (project / "results/shop/03_etna.ipynb").read_text("utf-8")
    assert "it needs the demographics" in rendered
    assert "SystemExit" not in rendered


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="Windows has only ports")
def test_a_stage_s_kernel_is_reached_by_a_file_since_two_could_pick_one_port(tmp_path):
    probe = (
        "import ipykernel\nassert ipykernel.get_connection_info(unpack=True)['transport'] == 'ipc'"
    )
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    notebook = nbformat.v4.new_notebook(metadata={"kernelspec": kernel})
    notebook.cells.append(nbformat.v4.new_code_cell(probe))
    (tmp_path / "notebooks").mkdir()
    nbformat.write(notebook, tmp_path / "notebooks/probe.ipynb")
    done = run("shopperlens.study.stages.run", "notebooks/probe.ipynb", "shop", cwd=tmp_path)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.slow
def test_with_a_training_file_mvp_runs_the_papers_split(project):
    write_mvp(project / "fetched", test=40, train=360)
    edit_params(project, lambda params: params.update(workers=1))  # the whole study has several
    assert run("shopperlens.study.datasets.mvp", "fetched", cwd=project).returncode == 0
    done = run("dvc", "repro", "pipelines/mvp/dvc.yaml:03_etna", cwd=project)
    assert done.returncode == 0, done.stderr[-3000:]
    table = (project / "results/mvp/03_etna/table2_new_user.md").read_text("utf-8")
    assert "The paper's split of 320 / 40 / 40" in table
    assert "(0.286)" in table
    assert "nan" not in table
