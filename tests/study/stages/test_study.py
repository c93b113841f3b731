import pandas as pd
import pytest

from shopperlens.study.stages.markdown import markdown_table
from shopperlens.study.stages.study import Study

NAMES = ["007", "=1+1", "NA", "true", "'quoted", "우유", "1e5", "None", "x;=1", "a;'b"]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "params.yaml").write_text("device: cpu\nseed: 0\ndatasets: {shop: {}}")
    return tmp_path


def test_a_stored_table_comes_back_as_typed_without_a_refit(project):
    table = pd.DataFrame({"name": NAMES, "id": "007", "value": 1 / 3})
    fitted = Study("stage", "shop", True, project).stored("table", lambda: table)
    pd.testing.assert_frame_equal(fitted, table)
    assert Study("stage", "shop", False, project).stored("table", pytest.fail).equals(fitted)
    assert "\n=" not in (project / "results/shop/stage/table.csv").read_text("utf-8")


def test_without_refit_nothing_is_written(project):
    study = Study("stage", "shop", False, project)
    study.table("table", study.stored("table", lambda: pd.DataFrame({"value": [1]})), "Caption")
    study.metrics({"value": 1})
    assert [path.name for path in project.iterdir()] == ["params.yaml"]


def test_names_stay_text_in_markdown():
    table = markdown_table(pd.DataFrame({"<b>": ["a|b", "$5 deal$", "*tea*", "[x](y)"]}))
    assert not set(table) & set("<>$*[")
    assert {line.count("|") for line in table.splitlines()} == {2}
