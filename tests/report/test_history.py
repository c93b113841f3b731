"""`shopperlens score` on a later month, together with the report's history."""

import shutil

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import shopperlens as sl
from planted_shop import shop
from shopperlens.cli import main


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("months")
    receipts, members = shop(weeks=17)
    receipts.loc[0, ["item", "time"]] = "Engraving: Jane Smith", pd.Timestamp("2024-01-02 10:17")
    receipts.loc[1::40, "amount"] *= -1
    receipts = receipts[(receipts["customer"] != "c00200") | (receipts["time"] >= "2024-04-01")]
    for name, (start, end) in {
        "year": (1, 4),
        "month": (4, 6),
        "both": (1, 6),
        "overlap": (3, 6),
    }.items():
        kept = receipts["time"].dt.month.between(start, end - 1)
        receipts[kept].to_csv(folder / f"{name}.csv", index=False)
    receipts[receipts["time"] >= "2024-04-15"].to_csv(folder / "late.csv", index=False)
    members.to_csv(folder / "members.csv")
    sl.write_report(
        folder / "year.csv", folder / "members.csv", out=folder / "it's [1]", context=["aisle"]
    )
    return folder


@pytest.fixture(autouse=True)
def out(made, tmp_path, monkeypatch):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "it's [1]"


def score(*words):
    assert main(["score", "it's [1]", *words, "--out", "scores.csv"]) == 0
    return pd.read_csv("scores.csv", index_col="customer")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("file", ["month.csv", "overlap.csv", "both.csv"])
def test_a_month_gives_what_the_joined_files_give_and_adds_nothing(out, file, capsys):
    before = contents(out)
    joined = score("both.csv", "--no-history", "--demographics", "members.csv")
    assert_frame_equal(score(file), joined, check_exact=True)
    assert joined["gender source"].eq("declared").sum() == 180
    assert contents(out) == before
    said = capsys.readouterr().out
    assert "New since the report: 1." in said
    assert "gap" not in said


def test_the_new_file_s_day_stands(out):
    year = pd.read_csv("year.csv")
    year[:1].assign(amount=1000.0).to_csv("mended.csv", index=False)
    same_day = year["customer"].eq(year["customer"][0]) & year["time"].str.startswith("2024-01-02")
    spend = year["amount"][year["customer"].eq(year["customer"][0]) & ~same_day].sum() + 1000
    assert score("mended.csv")["spend"][year["customer"][0]] == pytest.approx(spend, abs=0.01)


@pytest.mark.parametrize("overlap", [0, 1, 500])
def test_a_gap_is_stated_whatever_overlaps_the_history(capsys, overlap):
    earlier = pd.read_csv("year.csv").sort_values("time").tail(overlap)
    pd.concat([earlier, pd.read_csv("late.csv")]).to_csv("late.csv", index=False)
    score("late.csv")
    assert "a gap of 14 days after 31 March 2024" in capsys.readouterr().out


def test_a_member_who_first_buys_later_keeps_their_values_unless_they_opted_out(out, tmp_path):
    year = pd.read_csv("year.csv")
    year[year["customer"] > "c00002"].to_csv("year.csv", index=False)
    (tmp_path / "out.txt").write_text("c00001\nc00003\n")
    sl.write_report("year.csv", "members.csv", out=out, exclude="out.txt")
    kept = pd.read_parquet(out / "declared.parquet").index.sort_values()
    assert kept[:3].tolist() == ["c00000", "c00002", "c00004"]
    (tmp_path / "out.txt").write_text("c00001\nc00002\nc00003\n")
    first = score("month.csv").loc["c00000"]
    assert first["gender source"] == "declared"
    assert first["gender"] == pd.read_csv("members.csv")["gender"][0]
    assert "c00002" not in pd.read_parquet(out / "declared.parquet").index
    with pytest.raises(sl.InputError, match="left out the customers in"):
        sl.write_report("year.csv", "members.csv", out=out)


def test_a_new_members_list_stands_and_the_others_keep_their_values():
    before = score("month.csv")
    pd.DataFrame({"customer": ["c00000", "c00001"], "gender": ["Male", None]}).to_csv(
        "new.csv", index=False
    )
    after = score("month.csv", "--demographics", "new.csv")
    assert after["gender"]["c00000"] == "M"
    assert after["gender source"][:3].tolist() == ["declared", "inferred", "declared"]
    assert after["age"][:180].equals(before["age"][:180])


def test_it_holds_only_what_the_models_read(out):
    kept = pd.read_parquet(out / "history.parquet")
    assert "Engraving: Jane Smith" not in set(kept["item"])
    assert not kept["time"].dt.minute.any()
    assert kept[" lines"].sum() == len(sl.read_receipts("year.csv"))


def test_opt_outs_are_left_out_and_erased_even_if_they_have_not_shopped_since(out, tmp_path):
    month = pd.read_csv("month.csv")
    month[month["customer"] != "c00007"].to_csv("month.csv", index=False)
    (tmp_path / "out.txt").write_text("c00007\n")
    assert "c00007" not in score("month.csv", "--exclude", "out.txt").index
    assert "c00007" not in set(pd.read_parquet(out / "history.parquet")["customer"])
    assert "c00007" not in pd.read_parquet(out / "declared.parquet").index
    assert main(["list", str(out), "--top", "999", "--out", "list.csv"]) == 0
    assert len(listed := set(pd.read_csv("list.csv")["customer"])) == 238
    assert "c00007" not in listed
    assert len(score("month.csv")) == 239
    sl.write_report("month.csv", out=out)  # the files still count as the report's own


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines.assign(customer=lines["customer"].str.upper()), "letter case"),
        (lambda lines: lines.drop(columns="amount"), "had 'amount'"),
    ],
)
def test_a_file_that_cannot_join_the_history_is_refused(change, message, capsys):
    change(pd.read_csv("month.csv")).to_csv("other.csv", index=False)
    assert main(["score", "it's [1]", "other.csv", "--out", "scores.csv"]) == 1
    assert message in capsys.readouterr().err


def test_a_folder_without_a_history_says_so(out, capsys):
    (out / "history.parquet").unlink()
    assert score("month.csv")["lines"].sum() < 4000
    assert "has no history" in capsys.readouterr().out


def test_opt_outs_that_can_be_read_only_once_stay_out_of_the_history(out):
    sl.write_report("year.csv", "members.csv", out=out, exclude=iter(["c00001"]))
    assert pd.read_parquet(out / "declared.parquet").index.sort_values()[1] == "c00002"
