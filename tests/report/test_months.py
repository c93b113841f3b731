"""A shop's later files, against the folder of its first report."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import shopperlens as sl
from exports import CASES, save_book
from shopperlens.cli import main

DATES = [
    "%Y-%m-%d %H:%M",
    "%d/%m/%Y %H:%M",
    "%m/%d/%Y %I:%M %p",
    "%d.%m.%Y %H:%M",
    "%d %b %Y %H:%M",
]
CASINGS = [str.upper, str.title, str.lower, "{}.".format]
GENDERS = [{"F": "Female", "M": "Male"}, {"F": "f", "M": "m"}, {"F": "WOMAN", "M": "MAN"}]


@pytest.fixture(scope="module")
def shop(tables, tmp_path_factory):
    folder = tmp_path_factory.mktemp("months")
    receipts = tables[0].assign(amount=tables[0]["amount"] + 0.5)
    members = tables[1].assign(income=np.arange(180) * 300.0 + 20_000)
    receipts.to_csv(folder / "sales.csv", index=False)
    members[:120].to_csv(folder / "members.csv")
    sl.write_report(
        folder / "sales.csv", folder / "members.csv", out=folder / "out", context="aisle"
    )
    return folder / "out", receipts, members


def score(report, folder, name):
    files = [report, folder / f"{name}.csv", "--demographics", folder / f"{name}-members.csv"]
    assert main(["score", *map(str, files), "--out", str(folder / f"{name}-scores.csv")]) == 0
    return pd.read_csv(folder / f"{name}-scores.csv")


@pytest.mark.parametrize("seed", range(4))
def test_a_month_in_any_spelling_case_and_date_form_scores_as_the_clean_one(shop, tmp_path, seed):
    (report, receipts, members), rng = shop, np.random.default_rng(seed)
    for _, month in receipts.groupby(receipts["time"].dt.month):
        month.to_csv(tmp_path / "clean.csv", index=False)
        members.to_csv(tmp_path / "clean-members.csv")
        messy, title = month.sample(frac=1, random_state=seed), rng.choice(CASINGS)
        for name in ("item", "aisle"):
            respelled = messy[name].map(rng.choice(CASINGS))
            messy[name] = respelled.where(rng.random(len(messy)) < 0.8, messy[name])
        separator, decimal = rng.choice([";,", ",.", "\t."])
        form = {
            "sep": separator,
            "decimal": decimal,
            "encoding": str(rng.choice(["utf-8", "utf-16"])),
        }
        messy.rename(columns=title).to_csv(
            tmp_path / "messy.csv", index=False, date_format=str(rng.choice(DATES)), **form
        )
        spelled = members.assign(gender=members["gender"].map(rng.choice(GENDERS)))
        spelled.assign(age=members["age"].map(str.upper)).rename(columns=title).to_csv(
            tmp_path / "messy-members.csv", **form
        )
        clean = score(report, tmp_path, "clean")
        assert clean["gender source"].isin(["declared", "inferred"]).all()
        assert clean["income"].nunique() == 4
        assert_frame_equal(score(report, tmp_path, "messy"), clean)


def test_new_item_codes_get_the_base_rate_and_their_share_is_stated(shop, tmp_path, capsys):
    report, receipts, members = shop
    receipts.assign(item="new", aisle="new").to_csv(tmp_path / "new.csv", index=False)
    members[:5].to_csv(tmp_path / "new-members.csv")
    assert set(score(report, tmp_path, "new")["gender source"][120:]) == {"base rate"}
    assert "models do not know: 100%" in capsys.readouterr().out


def test_a_folder_of_saved_models_scores_too(shop, models, tmp_path):
    models.save(tmp_path / "saved")
    shop[1].to_csv(tmp_path / "sales.csv", index=False)
    shop[2].to_csv(tmp_path / "sales-members.csv")
    expected = models.score(shop[1], shop[2])["gender probability"]
    assert score(tmp_path / "saved", tmp_path, "sales")["gender probability"].tolist() == list(
        expected
    )


def test_opt_outs_given_as_ids_are_asked_for_again(shop, tmp_path, capsys):
    few = shop[1][shop[1]["customer"] < "c00005"]
    report = sl.write_report(few, out=tmp_path / "out", exclude=["c00001"])
    assert "c00001" not in report.customers.index
    assert b"c00001" not in (tmp_path / "out/reading.json").read_bytes()
    few.to_csv(tmp_path / "few.csv", index=False)
    assert (
        main(
            [
                "score",
                *(str(tmp_path / n) for n in ("out", "few.csv")),
                "--out",
                str(tmp_path / "s.csv"),
            ]
        )
        == 1
    )
    assert "Give today's list with --exclude" in capsys.readouterr().err


def test_two_sheets_of_one_workbook_are_found_or_named(tmp_path):
    sales = [["Card", "SKU", "Date", "Sex"], [7, "tea", "2019-04-30", "F"]]
    members = [["Card", "Sex", "Born", "Tier"], [7, "F", "1994-05-01", "gold"]]
    book = save_book(tmp_path / "a.xlsx", Members=members, Sales=sales)
    report = sl.write_report(book, book, out=tmp_path / "out")
    assert report.customers.loc["7", ["lines", "Sex", "Age"]].tolist() == [1, "F", "Under 25"]
    book = save_book(book, Old=members, New=members, Sales=sales)
    command = ["report", str(book), "--demographics", str(book), "--out", str(tmp_path / "out")]
    assert main(command) == 1
    assert (
        main([*command, "--sheet", "Sales", "--members-sheet", "New", "--attribute", "Tier"]) == 0
    )
    assert sl.load_models(tmp_path / "out").attributes == ["Sex", "Age", "Tier"]


@pytest.mark.parametrize(("step", "reason"), [("MS", "same day of its month"), ("7D", "a Monday")])
def test_monthly_and_weekly_dates_give_no_weekday_finding(tmp_path, step, reason):
    days = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=12, freq=step)})
    receipts = days.merge(pd.DataFrame({"customer": range(20)}), how="cross")
    assert reason in repr(sl.write_report(receipts, out=tmp_path))
    assert "busiest" not in (tmp_path / "report.html").read_text("utf-8")
    assert "same day of its month" in repr(
        sl.write_report(CASES / "monthly_dates.csv", out=tmp_path)
    )
