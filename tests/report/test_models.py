import csv
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import shopperlens as sl
from shopperlens.report import fitting
from shopperlens.report.models import Models
from shopperlens.report.table import has_columns, write_table


def test_every_customer_has_a_row_that_says_where_each_value_is_from(tables, models):
    receipts, demographics = tables
    stranger = receipts[:2].assign(customer="new", item="kelp", aisle="sea")
    table = models.score(pd.concat([receipts, stranger]), demographics)
    assert table.index.tolist() == [*sorted(receipts["customer"].unique()), "new"]
    assert table["gender source"].tolist() == ["declared"] * 180 + ["inferred"] * 60 + ["base rate"]
    assert table["gender"][:180].tolist() == demographics["gender"].tolist()
    expected = models.demographics.predict_proba(receipts, demographics)["gender"]
    assert table["gender"][:240].tolist() == expected.idxmax(axis=1).tolist()
    assert table["gender probability"][:240].tolist() == expected.max(axis=1).round(4).tolist()
    assert table.filter(like="age=").sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-3)
    assert table["gender=F probability"][:240].tolist() == expected["F"].round(4).tolist()
    assert table.columns.tolist() == models.schema.names[1:]


def test_what_was_not_learned_is_not_inferred(tables, models):
    table = models.score(*tables)
    assert table["pet source"].tolist() == ["declared"] * 180 + ["not predictable"] * 60
    assert table[["pet", "pet probability"]][180:].isna().all(axis=None)


def test_below_the_confidence_a_value_is_unknown(tables, models):
    table = replace(models, confidence=0.7).score(tables[0])
    sure = models.score(tables[0])["age probability"] >= 0.7
    assert 0 < sure.mean() < 1
    assert table["age"].notna().equals(sure)
    assert set(table["age source"][~sure]) == {"unsure"}


def test_saved_models_score_alike_and_name_nobody(tables, models, tmp_path):
    models.save(tmp_path)
    assert_frame_equal(sl.load_models(tmp_path).score(*tables), models.score(*tables))
    assert not any(b"c00007" in file.read_bytes() for file in tmp_path.iterdir())
    with pytest.raises(sl.InputError, match="Name a folder"):
        sl.load_models(tmp_path / "elsewhere")


def test_an_attribute_cannot_take_another_column_s_name(tables, models):
    clashing = Models(None, models.segments, ["Segment", "lines"], 0, [])
    table = clashing.score(tables[0], tables[1].rename(columns={"pet": "Segment"}))
    assert table.columns.str.casefold().is_unique
    assert set(table["segment"]) == set(models.segments.names)
    assert set(table["Segment (attribute)"].dropna()) == {"cat", "dog"}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda lines: lines.drop(columns="time"), "no dates"),
        (lambda lines: lines[lines["time"] < "2024-01-08"], "from week to week"),
        (lambda lines: lines[lines["customer"] < "c00009"], "at least 10 customers"),
    ],
)
def test_habits_are_skipped_with_the_reason(tables, change, reason):
    fit = fitting.fit_all(change(tables[0]), None).when
    assert fit.fitted is None
    assert reason in fit.notes[0]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda lines, members: (lines, None), "No members' list"),
        (lambda lines, members: (lines.drop(columns="item"), members), "no items"),
        (lambda lines, members: (lines, members[:12]), "Under 30 customers"),
        (lambda lines, members: (lines, members[["pet"]].assign(pet="cat")), "two groups"),
    ],
)
def test_predictions_are_skipped_with_the_reason(tables, change, reason):
    fit = fitting.fit_demographics(*change(*tables))
    assert fit.fitted is None
    assert reason in fit.notes[0]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    ids = pd.Index(["007", "NA", "+4477", "=A1", "@x"], name="customer")
    table = pd.DataFrame({"=kind": ["=1+1", "우유", "-2+3", None, "$5 deal$"], "p": -0.5}, ids)
    write_table(table, path := tmp_path / "customers.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(path.read_text("utf-8-sig").splitlines())) == [
        ["customer", "'=kind", "p"],
        ["007", "'=1+1", "-0.5"],
        ["NA", "우유", "-0.5"],
        ["+4477", "'-2+3", "-0.5"],
        ["'=A1", "", "-0.5"],
        ["'@x", "$5 deal$", "-0.5"],
    ]
    assert has_columns(path, ["customer", "=kind", "p"])
    assert not has_columns(path, ["customer", "name"])


def test_a_later_batch_is_foretold_from_the_end_of_all_the_receipts(tables, models):
    later = tables[0][:1].assign(customer="new", time=pd.Timestamp("2024-05-01"))
    receipts = pd.concat([tables[0], later])
    expected = models.forecast.predict_proba(receipts, "2024-05-01").round(4)
    assert models.score(receipts)["visit chance"].tolist() == expected.tolist()


def test_fitting_and_scoring_need_no_gpl_package():
    code = """
import sys; sys.modules["kmedoids"] = None
import tempfile, shopperlens as sl, planted_shop
with tempfile.TemporaryDirectory() as out:
    assert len(sl.write_report(planted_shop.shop()[0], out=out).models.segments.names) == 2
"""
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1], check=True)


def test_declared_values_of_nobody_or_of_nothing_are_refused(tables, models):
    with pytest.raises(sl.InputError, match="No customer with declared values"):
        models.score(tables[0], tables[1].rename(index="x{}".format))
    with pytest.raises(sl.InputError, match="Name the columns"):
        models.score(tables[0], tables[1][["pet"]].set_axis(["beast"], axis=1))
    with pytest.raises(sl.InputError, match="Name the columns"):
        models.score(tables[0], tables[1].rename(columns={"gender": "Sex"}))


def test_a_save_that_fails_leaves_the_old_folder_whole(tables, models, tmp_path, monkeypatch):
    models.save(tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    other = replace(models, demographics=sl.DemographicModel(seed=1).fit(*tables))
    monkeypatch.setattr(sl.HabitModel, "save", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        other.save(tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before

    other.demographics.save(tmp_path / "demographics.shopperlens")
    with pytest.raises(sl.InputError, match="not the file that was saved with the others"):
        sl.load_models(tmp_path)


@pytest.mark.parametrize("text", ["[]", "{}", '{"files": 3}', "null"])
@pytest.mark.parametrize("name", ["models.json", "reading.json"])
def test_damaged_settings_give_a_message(models, tmp_path, name, text):
    models.save(tmp_path)
    (tmp_path / name).write_text(text)
    with pytest.raises(sl.InputError, match=name):
        sl.load_models(tmp_path)


def test_no_cell_runs_whatever_the_spreadsheet_s_separator(tmp_path):
    texts = ["x;=1+1;", "\uff1d1+1", "a\t@b", 'x;"=1"', "a;b"]
    write_table(pd.DataFrame({"kind": texts}), path := tmp_path / "customers.csv")
    assert pd.read_csv(path)["kind"].tolist() == [
        "x;'=1+1;",
        "'\uff1d1+1",
        "a\t'@b",
        'x;\'"=1"',
        "a;b",
    ]
