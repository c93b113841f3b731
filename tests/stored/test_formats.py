"""What each release saved still opens, and gives the answers that it gave. See `write.py`."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import shopperlens as sl
from shopperlens.cli import main
from shopperlens.common import archive

MODELS = ["POP", "SVD", "Logistic", "Boosting", "JNE", "SNE", "SEP", "ETN", "ETNA"]
MODELS += ["released ETNA", "DemographicModel"]


@pytest.fixture(autouse=True, params=range(1, archive.VERSION + 1), ids="format {}".format)
def stored(request, tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{request.param}.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def receipts():
    return pd.read_parquet("receipts.parquet")


@pytest.fixture
def members():
    return pd.read_parquet("members.parquet")


def assert_answer(found, name):
    expected = pd.read_parquet(f"answers/{name}.parquet")
    assert_frame_equal(found, expected, check_column_type=False, check_index_type=False, atol=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_a_model(name, receipts, members):
    model = sl.load(f"models/{name}.shopperlens")
    assert_answer(model.predict_proba(receipts, known=members[:20]), name)


def test_what_the_recommended_model_says_of_itself(receipts):
    model = sl.load("models/DemographicModel.shopperlens")
    assert_answer(model.audience(receipts), "audience")
    assert_answer(model.top_items(), "top items")
    assert_answer(model.explain(receipts, "c00007"), "explanation")
    assert model.summary() == Path("answers/summary.txt").read_text()


def test_rhythms_and_segments(receipts):
    assert_answer(sl.load("rhythms.shopperlens").transform(receipts), "loadings")
    assert_answer(sl.load("segments.shopperlens").assign(receipts), "segments")


def test_a_folder_of_models(receipts, members):
    assert_answer(sl.load_models("saved").score(receipts, known=members), "saved")


@pytest.mark.parametrize(
    ("flags", "answer"), [([], "month"), (["--demographics", "members.csv"], "declared")]
)
def test_a_report_scores_a_later_month(flags, answer):
    assert main(["score", "report", "month.csv", *flags, "--out", "scores.csv"]) == 0
    assert_frame_equal(pd.read_csv("scores.csv"), pd.read_csv(f"answers/{answer}.csv"), atol=2e-4)


def test_an_older_folder_says_what_it_lacks(capsys):
    older = not Path("answers/list.csv").exists()
    assert main(["score", "report", "month.csv", "--out", "scores.csv"]) == 0
    assert ("has no history" in capsys.readouterr().out) == older
    assert main(["list", "report", "--where", "gender=F", "--top", "50", "--out", "l.csv"]) == older
    assert older or pd.read_csv("l.csv").equals(pd.read_csv("answers/list.csv"))


def test_a_folder_that_is_saved_again_gives_the_same_table(receipts, members):
    sl.load_models("saved").save("again")
    assert_answer(sl.load_models("again").score(receipts, known=members), "saved")


def test_a_new_report_may_replace_it():
    assert main(["report", "year.csv", "--customer-col", "Who", "--out", "report"]) == 0
    assert not Path("report/demographics.shopperlens").exists()


def test_format_1_keeps_taking_ages_by_the_current_year():
    version = json.loads(Path("report/models.json").read_bytes()).get("version", 1)
    for folder in ("report", "saved"):
        assert sl.load_models(folder).reading.ages_this_year == (version == 1)
