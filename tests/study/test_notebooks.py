"""The notebooks as a reader runs them: from stored results, and with changed settings."""

import pandas as pd
import pytest

from imports import ROOT
from notebook_runs import STOPPED, copy_of_project, run_all
from shopperlens.study.datasets.source import Source

pytestmark = pytest.mark.slow
STORED = ["02", "03", "04", "05", "06", "07", "08", "10", "11"]
QUICK = {"rank.restarts": 4, "rank.max_rank": 3, "rank.bootstraps": 10}


def contents(project):
    return {file: file.read_bytes() for file in (project / "results").rglob("*.*")}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = copy_of_project(tmp_path_factory.mktemp("project"))
    before = contents(folder)
    yield folder
    assert contents(folder) == before


@pytest.mark.parametrize("number", ["01", *STORED])
@pytest.mark.parametrize(("dataset", "title"), [("mvp", "MVP"), ("ta_feng", "Ta-Feng")])
def test_without_the_data_a_notebook_says_what_the_pipeline_s_did(project, dataset, title, number):
    said = run_all(number, project, dataset=dataset)[0]
    assert said[0].startswith(f"**Data: {title}")
    if dataset == "mvp" and number in ("06", "07", "10"):
        assert said[-1] == f"{STOPPED}the receipts have no dates."
        return
    rendered = pd.read_json(next(ROOT.glob(f"results/{dataset}/{number}*.ipynb")), typ="series")
    shown = [out["data"] for cell in rendered["cells"] for out in cell.get("outputs", [])]
    live = [text for text in said if "passed over" in text]
    assert len(live) == (number == "07")
    assert [text for text in said if text not in live] == [
        "".join(data["text/markdown"]) for data in shown if "text/markdown" in data
    ]


@pytest.mark.parametrize("number", ["09", "12", "13"])
def test_a_live_notebook_says_how_to_fetch_the_data(project, number):
    assert "python run.py ta_feng" in run_all(number, project, dataset="ta_feng")[0][-1]


def other_than(value):
    match value:
        case list():
            return value[:-1] or value * 2
        case dict():
            return {"seed": [1]}
        case str():
            return f"other {value}"
    return 2 if value is None else value * 2 or 1


@pytest.mark.parametrize("number", STORED)
def test_no_changed_setting_is_answered_by_the_stored_numbers(project, number, monkeypatch):
    """With the data away, a change must stop the notebook for a fit, or alter what it says."""
    monkeypatch.setattr(Source, "is_here", False)
    usual, made = run_all(number, project)
    assert not usual[-1].startswith(STOPPED)
    settings = {"seed": 0}
    for section in {*made["study"]._read} - {"seed"}:
        own = made["study"].settings(section)
        settings |= {f"{section}.{name}": value for name, value in own.items()}
    for path, value in settings.items():
        said = run_all(number, project, changes={path: other_than(value)})[0]
        assert [text for text in said if not text.startswith("*Changed")] != usual, path


def test_a_week_that_starts_on_sunday_has_the_same_rhythms(project):
    said, made = run_all("06", project, changes=QUICK | {"rank.first_day": "Sunday"})
    assert made["paper"].weekdays.index[0] == "Sunday"
    assert {"Saturday", "Sunday"} < {*made["paper"].weekdays.idxmax()}
    assert "patterns **appear**" in said[-1]


def test_a_fixed_rank_reaches_the_next_notebook_and_is_fitted_once(project):
    changes = QUICK | {"rank.fixed": 2}
    first, made = run_all("06", project, changes=changes)
    assert made["rhythms"].rank == 2
    assert any(text.startswith("*Fitting profiles") for text in first)
    again = run_all("06", project, changes=changes)[0]
    assert again == [text for text in first if not text.startswith("*Fitting")]
    stop = ("counted = ", "study.require(False, '')\ncounted = ")
    assert run_all("07", project, stop, changes=changes)[1]["names"] == made["rhythms"].names


def test_a_setting_typed_into_a_cell_is_not_answered_by_the_stored_numbers(project):
    typed = ('**study.settings("neural"))', '**study.settings("neural") | {"dimension": 1})')
    assert "python run.py mvp" in run_all("03", project, typed, dataset="mvp")[0][-1]
