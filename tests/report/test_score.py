"""`shopperlens score`, on a folder of models and the memory of their reading."""

from dataclasses import replace

import pandas as pd
import pytest

from shopperlens.cli import main
from shopperlens.report import inputs

HEADERS = {"customer": "Who", "item": "What"}


def export(receipts, path):
    receipts.rename(columns=HEADERS).to_csv(path, index=False, date_format="%d/%m/%Y %H:%M")


@pytest.fixture(autouse=True)
def folder(tables, models, tmp_path, monkeypatch):
    """A report on a year, and next month's file: every date of it reads both ways."""
    monkeypatch.chdir(tmp_path)
    receipts = tables[0][tables[0]["customer"] < "c00020"]
    export(receipts, "year.csv")
    export(receipts[receipts["time"].between("2024-02-02", "2024-02-12")], "month.csv")
    (tmp_path / "out.txt").write_text("c00001\n")
    reading = HEADERS | {"context": ["aisle"], "exclude": str(tmp_path / "out.txt")}
    record = inputs.read("year.csv", **reading).account.reading
    replace(models, reading=replace(record, classes=models.reading.classes)).save("out")


def score(*flags):
    return main(["score", "out", "month.csv", "--out", "scores.csv", *flags])


def scored():
    return pd.read_csv("scores.csv", index_col="customer")


def test_it_reads_as_the_report_did(tables, models):
    assert score() == 0
    month = tables[0][tables[0]["time"].between("2024-02-02", "2024-02-12")]
    expected = models.score(month[month["customer"] < "c00020"]).drop("c00001")
    for column in ("segment", "visit chance", "gender probability"):
        assert scored()[column].to_dict() == expected[column].to_dict()


def test_opt_outs_old_and_new_stay_out(tmp_path, capsys):
    (tmp_path / "out.txt").write_text("c00001\nc00002\n")
    (tmp_path / "more.txt").write_text("c00003\n")
    assert score("--exclude", "more.txt") == 0
    assert scored().index[:2].tolist() == ["c00000", "c00004"]
    (tmp_path / "out.txt").unlink()
    assert score() == 1
    assert "Give today's list with --exclude" in capsys.readouterr().err


def test_declared_values_are_kept(tables, capsys):
    tables[1][:10].assign(gender="M").rename_axis("Who").to_csv("members.csv")
    assert score("--demographics", "members.csv") == 0
    declared = scored().query("`gender source` == 'declared'")
    assert (len(declared), set(declared["gender"])) == (9, {"M"})
    tables[1][["gender"]].set_axis(["sex"], axis=1).to_csv("members.csv")
    assert score("--demographics", "members.csv") == 1
    assert "Name the columns as" in capsys.readouterr().err


@pytest.mark.parametrize("out", ["month.csv", "year.csv", "out.txt", "out/models.json"])
def test_it_writes_over_nothing_but_its_own_scores(tmp_path, capsys, out):
    before = (tmp_path / out).read_bytes()
    assert score("--out", out) == 1
    assert capsys.readouterr().err.count("\n") == 1
    assert (tmp_path / out).read_bytes() == before


def test_parquet_holds_the_same_table():
    assert [score(), score("--out", "s.parquet"), score("--out", "s.parquet")] == [0, 0, 0]
    assert pd.read_parquet("s.parquet")["age probability"].tolist() == list(
        scored()["age probability"]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out new", "Name the receipts"),
        ("year.csv --example --out new", "--example takes no file"),
        ("year.csv --out month.csv", "is a file"),
        (". --out new", "would be part of the input"),
        ("year.csv --demographics absent.csv --out new", "Check the path"),
    ],
)
def test_report_refuses_before_it_starts(capsys, arguments, message):
    assert main(["report", *arguments.split()]) == 1
    assert message in capsys.readouterr().err


def test_the_members_id_is_found_or_the_flag_is_named(tables, capsys):
    members = tables[1][:10].rename_axis("Ref")
    members.to_csv("members.csv")
    assert score("--demographics", "members.csv") == 1
    assert "--members-id-col" in capsys.readouterr().err
    assert score("--demographics", "members.csv", "--members-id-col", "Ref") == 0
    assert scored()["gender source"].eq("declared").sum() == 9
