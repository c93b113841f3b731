import pandas as pd
import pytest

from shopperlens import InputError
from shopperlens.study.stages.markdown import escaped_list, markdown_table
from shopperlens.study.stages.store import PIPELINE
from shopperlens.study.stages.study import Study

NAMES = ["007", "=1+1", "NA", "true", "'quoted", "우유", "1e5", "None", "x;=1", "a;'b"]
PARAMS = """
device: cpu
seed: 0
rank: {fixed: null, restarts: 20}
datasets: {shop: {source: ., receipts: sales.csv, settings: {rank: {restarts: 5}}}}
"""
FITS = []


@pytest.fixture
def project(tmp_path):
    (tmp_path / "params.yaml").write_text(PARAMS)
    (tmp_path / "sales.csv").write_text("customer,item\nA1,tea\nA2,jam\n")
    FITS.clear()
    return tmp_path


def as_stage(project):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(PIPELINE, "1")
        return Study("stage", "shop", True, project)


def lines_times(data, times):
    FITS.append(times)
    return pd.DataFrame({"value": [len(data.receipts) * times]})


def value(study, times=1):
    return study.stored("table", lines_times, study.data, times)["value"].item()


def test_a_stored_table_comes_back_as_typed_without_a_refit(project):
    table = pd.DataFrame({"name": NAMES, "id": "007", "value": 1 / 3})
    fitted = as_stage(project).stored("table", table.copy)
    pd.testing.assert_frame_equal(fitted, table)
    assert Study("stage", "shop", False, project).stored("table", table.copy).equals(fitted)
    assert not (project / ".cache").exists()
    assert "\n=" not in (project / "results/shop/stage/table.csv").read_text("utf-8")


def test_a_fit_serves_only_its_own_settings_and_data(project):
    assert value(as_stage(project)) == value(Study("stage", "shop", False, project)) == 2
    assert value(Study("stage", "shop", False, project), 3) == 6
    assert value(Study("stage", "shop", False, project), 3) == 6
    assert FITS == [1, 3]
    (project / "sales.csv").write_text("customer,item\nA1,tea\n")
    assert value(Study("stage", "shop", False, project)) == 1
    assert (project / "results/shop/stage/table.csv").read_text() == "value\n2\n"


@pytest.mark.parametrize("refit", [False, True])
def test_only_the_pipeline_writes_results(project, refit):
    for _ in range(2):
        study = Study("stage", "shop", refit, project)
        study.table("table", pd.DataFrame({"value": [value(study)]}), "Caption")
        study.metrics({"value": 1})
    assert len(FITS) == 1 + refit
    assert {path.name for path in project.iterdir()} == {"params.yaml", "sales.csv", ".cache"}


def test_a_change_outranks_the_data_set_s_own_settings_and_a_slip_is_refused(project):
    assert Study("stage", "shop", False, project).settings("rank")["restarts"] == 5
    changed = Study("stage", "shop", False, project, changes={"rank.restarts": 7, "seed": 3})
    assert (changed.settings("rank"), changed.seed) == ({"fixed": None, "restarts": 7}, 3)
    for slip in ("rank.restart", "restarts", "seed.x.y"):
        with pytest.raises(InputError, match="has no setting"):
            Study("stage", "shop", False, project, changes={slip: 1})


def test_a_fit_may_not_read_settings_that_its_key_lacks(project):
    study = Study("stage", "shop", False, project)
    with pytest.raises(InputError, match="before a fit"):
        study.stored("table", lambda: pd.DataFrame([study.settings("rank")]))


def test_names_stay_text_in_markdown():
    table = markdown_table(pd.DataFrame({"<b>": ["a|b", "$5 deal$", "*tea*", "[x](y)"]}))
    assert not set(table) & set("<>$*[")
    assert {line.count("|") for line in table.splitlines()} == {2}


def test_a_name_s_comma_does_not_split_a_list():
    assert escaped_list(["Tea", "Milk, whole", "*Jam*"]) == "Tea, Milk, whole and &#42;Jam&#42;"
