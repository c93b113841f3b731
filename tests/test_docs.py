"""The docs' examples run, and their links lead somewhere."""

import doctest
import importlib
import re

import pytest

from imports import LIB, ROOT
from planted_shoppers import shoppers

PAGES = [
    ROOT / "README.md",
    ROOT / "results/README.md",
    ROOT / "notebooks/README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


def examples(page):
    if page.name == "benchmark.md":
        return []  # the leaderboard's tests run these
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


# For each page with examples, a fact about what they make.
LEFT_BY_EXAMPLES = {
    "README.md": lambda made: made["model"].quality_.loc["Gender", "learned"],
    "contributing.md": lambda made: made["guesses"]["Gender"].nunique() == 2,
    "habits.md": lambda made: made["chances"].between(0.5, 1).all(),
    "reference.md": lambda made: len(made["probabilities"]) == len(made["members"]) == 400,
    "report.md": lambda made: made["customers"]["Gender source"].eq("declared").sum() == 300,
    "rhythms.md": lambda made: made["segments"].names == ["Wednesday", "Saturday"],
    "scale.md": lambda made: made["customers"]["lines"].sum() == made["account"].lines_used,
    "your-data.md": lambda made: made["known"].shape == (300, 2),
}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.name
)
def test_examples_run_and_give_sound_results(page, folder, monkeypatch):
    monkeypatch.chdir(folder)
    made = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), made)
    assert LEFT_BY_EXAMPLES[page.name](made)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_docstring_examples_hold():
    files = [file for file in LIB.rglob("*.py") if ">>>" in file.read_text(encoding="utf-8")]
    for file in files:
        module = importlib.import_module(".".join(file.relative_to(LIB).with_suffix("").parts))
        assert doctest.testmod(module).failed == 0, file.name
