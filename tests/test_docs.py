"""The docs' examples run, their links lead somewhere, and the README's figures are the results'."""

import doctest
import importlib
import json
import re

import pandas as pd
import pytest

from imports import LIB, ROOT
from planted_shoppers import shoppers

PAGES = [ROOT / "README.md", ROOT / "results/README.md", *sorted((ROOT / "docs").glob("*.md"))]
README = PAGES[0].read_text(encoding="utf-8")


def examples(page):
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [block for block in blocks if "pyspark" not in block]  # the Spark tests cover those


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    receipts, demographics = shoppers(400)
    names = {
        "customer": "Card",
        "item": "SKU",
        "time": "Date",
        "aisle": "Category",
        "amount": "Amount",
    }
    receipts.rename(columns=names).assign(Quantity=1).to_csv(folder / "sales.csv", index=False)
    members = demographics[:300][["gender", "age"]].rename(columns=str.title).rename_axis("Card")
    members.assign(Age=22 + 20 * members["Age"].cat.codes).to_excel(folder / "members.xlsx")
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.name
)
def test_examples_run(page, folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)
    assert len(names) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_docstring_examples_hold():
    files = [file for file in LIB.rglob("*.py") if ">>>" in file.read_text(encoding="utf-8")]
    for file in files:
        module = importlib.import_module(".".join(file.relative_to(LIB).with_suffix("").parts))
        assert doctest.testmod(module).failed == 0, file.name


def row(text, name):
    line = next(line for line in text.splitlines() if re.match(rf"\|\s*\**{name}\**\s*\|", line))
    return [cell.strip(" *") for cell in line.split("|")[2:-1]]


@pytest.mark.parametrize("model", ["POP", "ETNA", "Logistic", "Boosting", "Recommended"])
def test_the_readmes_scores_are_the_results(model):
    expected = []
    for dataset in ("mvp", "complete_journey"):
        table = (ROOT / "results" / dataset / "08_recommended_model/scores.md").read_text("utf-8")
        hamming, _, _, log_loss = row(table, model)[:4]
        expected += [hamming, log_loss]
    assert row(README, model) == expected


def test_the_readmes_sentences_hold():
    def text(name):
        return (ROOT / "results" / name).read_text("utf-8")

    def numbers(stage):
        return json.loads(text(f"complete_journey/{stage}/metrics.json"))

    verdicts = text("mvp/04_ablations/verdicts.md")
    assert row(verdicts, "Attention helps")[2].startswith("supported")
    assert "supported" not in "".join(row(verdicts, "ETNA beats the paper's baselines"))
    assert "supported" not in "".join(row(verdicts, "ETNA beats every baseline, ours too"))
    assert json.loads(text("mvp/05_attention/metrics.json"))["top items shared"] > 0.5

    ladder = pd.read_csv(ROOT / "results/mvp/04_ablations/distinct_items.csv")
    etn, once, etna = ladder.groupby("model")["HL"].mean()[["ETN", "ETN, each item once", "ETNA"]]
    assert etn - once > once - etna
    curve = pd.read_csv(ROOT / "results/mvp/08_recommended_model/curve.csv")
    loss = curve.groupby(["model", "share"])["log loss"].mean()
    assert loss["Recommended", 0.125] < loss["ETNA", 1.0]

    assert (numbers("06_ntf_rank")["rank"], numbers("06_ntf_rank")["rank_by_paper_rule"]) == (3, 1)
    assert numbers("07_clusters")["log_volume_explained_by_paper_clusters"] > 0.5
