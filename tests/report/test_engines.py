"""DuckDB and Spark give what pandas gives."""

import os
import re
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import shopperlens as sl
from shopperlens.data.tables.counts import Lines
from shopperlens.report import engines
from shopperlens.rhythms.visits import Visits

ZONE = "Asia/Tokyo"  # of the engines' sessions: far from UTC, so that a slip moves days


@pytest.fixture(scope="module")
def spark():
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": "4",
            "spark.sql.adaptive.enabled": "false",
            "spark.sql.session.timeZone": ZONE,
            "spark.scheduler.minRegisteredResourcesRatio": "1",
        }
        builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
        with builder.getOrCreate() as session:
            yield session


@pytest.fixture(params=["duckdb", pytest.param("spark", marks=pytest.mark.spark)])
def into_engine(request, tmp_path):
    def convert(receipts):
        receipts.to_parquet(path := str(tmp_path / "lines.parquet"), coerce_timestamps="us")
        if request.param == "spark":
            return request.getfixturevalue("spark").read.parquet(path)
        return duckdb.connect().execute(f"SET TimeZone = '{ZONE}'").read_parquet(path)

    return convert


def local(scores):
    if isinstance(scores, pd.DataFrame):
        return scores
    return scores.toArrow().to_pandas().set_index("customer").sort_index()


def assert_same_scores(got, expected):
    text = dict.fromkeys(expected.select_dtypes(exclude="number"), "str")
    types = text | {"best hour": "Int64"}  # Spark gives int64 if none is missing
    assert_frame_equal(local(got).astype(types), expected.astype(types), atol=1.5e-4)


def test_fits_and_transforms_match(into_engine, tables, models):
    receipts, demographics = tables
    lines = into_engine(receipts)
    expected = models.demographics.predict_proba(receipts)
    fitted = sl.DemographicModel().fit(lines, demographics)
    assert_frame_equal(fitted.predict_proba(lines), expected, atol=1e-6)
    rhythms = sl.rank_sweep(sl.weekly_tensor(receipts), [2], restarts=2).best(2)
    assert_frame_equal(rhythms.transform(lines), rhythms.transform(receipts))
    habits, forecast = sl.HabitModel().fit(lines), sl.VisitForecast().fit(lines)
    assert_frame_equal(habits.table, models.segments.table)
    assert_frame_equal(
        habits.predict_proba(lines, "hour"), models.segments.predict_proba(receipts, "hour")
    )
    assert_frame_equal(forecast.outlook(lines), models.forecast.outlook(receipts))


@pytest.mark.parametrize("zone", [None, ZONE])
def test_days_and_hours_are_the_wall_clock(into_engine, tables, models, zone):
    receipts = tables[0]
    lines = into_engine(receipts.assign(time=receipts["time"].dt.tz_localize(zone)))
    tensor, expected = sl.weekly_tensor(lines), sl.weekly_tensor(receipts)
    assert tensor.weeks.equals(expected.weeks)
    np.testing.assert_array_equal(tensor.values, expected.values)
    assert_same_scores(models.score(lines), models.score(receipts))


def test_a_day_whose_midnight_is_skipped_keeps_its_lines(into_engine, request):
    times = pd.date_range("2024-09-02 12:00", periods=14)  # Chile's summer time starts on the 8th
    lines = into_engine(pd.DataFrame({"customer": "a", "time": times}))
    if engines.on_spark(lines):
        lines.sparkSession.conf.set("spark.sql.session.timeZone", "America/Santiago")
        request.addfinalizer(
            lambda: lines.sparkSession.conf.set("spark.sql.session.timeZone", ZONE)
        )
    assert sl.weekly_tensor(lines).values.tolist() == [[[1, 1]] * 7]
    assert Visits.of(lines).hour.tolist() == [12] * 14


def test_declared_values_of_nobody_are_refused(into_engine, tables, models):
    with pytest.raises(sl.InputError, match="No customer with declared values"):
        models.score(into_engine(tables[0]), tables[1].rename(index="x{}".format))


def test_batches_give_the_same_scores(into_engine, tables, models, monkeypatch):
    receipts, demographics = tables
    nobody = receipts[:3].assign(customer=None)
    expected = models.score(receipts, demographics)
    monkeypatch.setattr(engines, "BATCH_LINES", len(receipts) // 3)
    lines = into_engine(pd.concat([receipts, nobody]))
    assert_same_scores(models.score(lines, demographics), expected)


def test_a_sample_is_the_same_in_every_engine_and_stated(into_engine, tables, monkeypatch):
    receipts, demographics = tables
    monkeypatch.setattr(engines, "FIT_LINES", len(receipts) // 2)
    fetch, fetched = engines.fetch, []
    monkeypatch.setattr(engines, "fetch", lambda *a: fetched.append(fetch(*a)) or fetched[-1])
    models = sl.fit_models(into_engine(receipts), demographics)
    in_pandas = engines.sample(Lines(receipts).totals(), seed=0)
    assert 0.45 < receipts["customer"].isin(in_pandas).mean() < 0.55
    assert sorted(fetched[0]["customer"].unique()) == in_pandas.tolist()
    assert all(len(frame) < len(receipts) for frame in fetched)
    assert sum("random sample of about 100 customers" in note for note in models.notes) == 2


def test_duckdb_deals_out_whole_customers(tables, monkeypatch):
    monkeypatch.setattr(engines, "BATCH_LINES", len(tables[0]) // 3)
    batches = list(engines.batches(duckdb.from_df(tables[0])))
    assert len(batches) == 4
    assert sum(batch["customer"].nunique() for batch in batches) == 240
    assert sum(map(len, batches)) == len(tables[0])


@pytest.mark.spark
def test_two_executor_processes_do_the_work(spark, tables, monkeypatch):
    import pyarrow as pa

    def whereabouts(lines):
        return pd.DataFrame({"process": os.getpid()}, lines["customer"].unique().tolist())

    monkeypatch.setattr(engines, "BATCH_LINES", 500)
    schema = pa.schema({"index": pa.string(), "process": pa.int64()})
    done = engines.on_executors(spark.createDataFrame(tables[0]), whereabouts, schema).toArrow()
    processes = set(done["process"].to_pylist())
    assert len(done) == 240
    assert len(processes) >= 2
    assert os.getpid() not in processes


@pytest.mark.spark
def test_the_manual_s_example(spark, tables, models, tmp_path):
    receipts, demographics = tables
    receipts.to_parquet(tmp_path / "receipts.parquet", coerce_timestamps="us")
    demographics.to_excel(tmp_path / "members.xlsx")
    manual = (Path(__file__).parents[2] / "docs" / "scale.md").read_text(encoding="utf-8")
    (code,) = [b for b in re.findall(r"```python\n(.*?)```", manual, re.S) if "pyspark" in b]
    exec(code.replace('"/shared/', f'"{tmp_path}/'), {})
    written = pd.read_parquet(tmp_path / "scores.parquet").set_index("customer").sort_index()
    declared = sl.read_demographics(tmp_path / "members.xlsx")
    assert_same_scores(written, sl.fit_models(receipts, declared).score(receipts, declared))
