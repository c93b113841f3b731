"""`sl.write_report`, in the caller's process."""

import tempfile

import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

import shopperlens as sl


def test_paths_and_frames_give_the_same_report(tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    tables[0].to_csv("sales.csv", index=False)
    tables[1].to_csv("members.csv")
    report = sl.write_report("sales.csv", "members.csv", out="paths", context=["aisle"])
    assert not list((tmp_path / "scratch").iterdir())

    receipts = sl.read_receipts("sales.csv", context=["aisle"])
    sl.write_report(receipts, sl.read_demographics("members.csv"), out="frames")
    from_paths, from_frames = (pd.read_csv(f"{out}/customers.csv") for out in ("paths", "frames"))
    assert_frame_equal(from_frames, from_paths)
    assert from_paths["segment"].tolist() == report.customers["segment"].tolist()
    assert "2 segments: Weekdays" in repr(report)


def test_a_frame_gives_only_usual_attributes_unless_others_were_asked_for(tables, tmp_path):
    receipts, members = tables[0].drop(columns="time"), tables[1]
    assert sl.write_report(receipts, members, out=tmp_path).models.attributes == ["gender", "age"]
    asked = sl.read_demographics(members, attributes=["pet"])
    assert sl.write_report(receipts, asked, out=tmp_path).models.attributes == ["pet"]


def test_clean_frames_get_the_readers_care(tables, tmp_path):
    receipts, members = tables[0], tables[1][["gender"]].copy()
    members[:50] = members[:50].replace({"F": "Female", "M": "Male"})
    report = sl.write_report(pl.from_pandas(receipts.drop(columns="time")), members, out=tmp_path)
    assert report.models.demographics.context_ == ["aisle"]
    assert report.models.reading.classes == {"gender": ["F", "M"]}
    with pytest.raises(sl.InputError, match="in UTC"):
        sl.write_report(receipts.assign(time=receipts["time"].dt.tz_localize("UTC")), out=tmp_path)


def test_models_saved_over_a_report_keep_its_opt_outs(tables, models, tmp_path):
    (listed := tmp_path / "out.txt").write_text("c00001")
    sl.write_report(tables[0][:200], out=tmp_path / "out", exclude=listed)
    models.save(tmp_path / "out")
    assert sl.load_models(tmp_path / "out").reading.options.exclude == str(listed)
