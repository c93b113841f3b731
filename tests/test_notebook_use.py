"""What someone in a notebook expects: displays, plots, polars and pipelines."""

import matplotlib.pyplot as plt
import polars as pl
import pytest
from IPython.core.formatters import DisplayFormatter
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import shopperlens as sl
from planted_shop import shop

RECEIPTS, MEMBERS = shop()
MEMBERS = MEMBERS.assign(gender=MEMBERS["gender"].replace({"F": "<b>$F$</b>"}))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    report = sl.write_report(RECEIPTS, MEMBERS, out=tmp_path_factory.mktemp("report"))
    tensor = sl.weekly_tensor(RECEIPTS)
    choice = sl.choose_rank(tensor, [2], restarts=2, bootstraps=2)
    paper = [
        sl.rank_sweep(tensor, [1, 2], 2),
        choice,
        choice.rhythms,
        sl.segment(choice.rhythms, RECEIPTS),
    ]
    models = report.models
    return [report, models, models.demographics, models.segments, models.forecast, *paper]


def test_results_show_themselves_and_names_stay_text(results):
    for result in results:
        html = DisplayFormatter().format(result)[0]["text/html"]
        assert "<table" in html or "&lt;table" in html
        assert "<b>$F" not in html


def test_results_plot_with_one_call_and_leave_the_style_alone(results):
    style = dict(plt.rcParams)
    for result in results[2:]:
        figure = result.plot().figure
        figure.canvas.draw()
        assert all(ax.get_title("left") and (ax.lines or ax.patches) for ax in figure.axes)
        plt.close(figure)
    assert dict(plt.rcParams) | {"backend": None} == style | {"backend": None}


@pytest.mark.parametrize("lazy", [False, True])
def test_polars_frames_work_for_both_tables(lazy):
    receipts, members = pl.from_pandas(RECEIPTS), pl.from_pandas(MEMBERS[["gender"]].reset_index())
    receipts = receipts.lazy() if lazy else receipts
    expected = sl.fit_models(RECEIPTS, MEMBERS[["gender"]]).score(RECEIPTS, MEMBERS[["gender"]])
    assert_frame_equal(sl.fit_models(receipts, members).score(receipts, members), expected)
    chances = sl.DemographicModel().fit(receipts, members).predict_proba(receipts, members)
    assert chances["gender", "M"].round(4).tolist() == expected["gender=M probability"].tolist()


@pytest.mark.parametrize(
    "model",
    [sl.DemographicModel(), sl.ETNA(max_epochs=2), sl.HabitModel(), sl.VisitForecast()],
    ids=repr,
)
def test_a_model_is_a_step_of_a_pipeline(model):
    pipeline = make_pipeline(FunctionTransformer(lambda lines: lines[::2]), model)
    found = clone(pipeline).fit(RECEIPTS, MEMBERS).predict_proba(RECEIPTS)
    assert found.equals(clone(model).fit(RECEIPTS[::2], MEMBERS).predict_proba(RECEIPTS[::2]))
