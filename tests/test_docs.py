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


def stored(name):
    return (ROOT / "results" / name).read_text("utf-8")


def metric(folder, name):
    return json.loads(stored(f"{folder}/metrics.json"))[name]


def verdicts(claim):
    return [cell.partition(":")[0] for cell in row(stored("mvp/04_ablations/verdicts.md"), claim)]


def mean_scores(name, by, score):
    return pd.read_csv(ROOT / "results" / name).groupby(by)[score].mean()


def tuned_etna_is_best_and_steady():
    files = ["02_baselines/neural_scores.csv", "03_etna/scores.csv", "04_ablations/scores.csv"]
    tuned = pd.concat(mean_scores(f"mvp/{f}", ["setting", "model"], "HL")["tuned"] for f in files)
    return (
        tuned.idxmin() == "ETNA"
        and verdicts("Attention helps")[2] == "supported"
        and metric("mvp/05_attention", "top items shared") > 0.5
    )


def the_papers_three_days_appear():
    profiles = pd.read_csv(ROOT / "results/complete_journey/06_ntf_rank/paper_profiles.csv")
    weekday, saturday, sunday = profiles[:7].idxmax()
    return weekday < 5 and (saturday, sunday) == (5, 6)


def etna_beats_no_tuned_baseline():
    claims = ["ETNA beats the paper's baselines", "ETNA beats every baseline, ours too"]
    return not any("supported" in verdicts(claim) for claim in claims)


def distinct_items_give_most_of_the_lead():
    loss = mean_scores("mvp/04_ablations/distinct_items.csv", "model", "HL")
    return loss["ETN"] - loss["ETN, each item once"] > loss["ETN, each item once"] - loss["ETNA"]


def the_papers_rules_fail():
    ranks = [metric("complete_journey/06_ntf_rank", n) for n in ("rank_by_paper_rule", "rank")]
    by_volume = metric("complete_journey/07_clusters", "log_volume_explained_by_paper_clusters")
    return ranks == [1, 3] and by_volume > 0.5


def recommended_leads():
    def best(dataset):
        table = stored(f"{dataset}/08_recommended_model/scores.md")
        models = ["POP", "ETNA", "Logistic", "Boosting", "Recommended"]
        return min(models, key=lambda model: float(row(table, model)[3].split()[0]))

    return best("mvp") == best("complete_journey") == "Recommended"


def an_eighth_of_the_labels_is_enough():
    loss = mean_scores("mvp/08_recommended_model/curve.csv", ["model", "share"], "log loss")
    return loss["Recommended", 0.125] < loss["ETNA", 1.0]


FINDINGS = {
    "On MVP, ETNA tuned beats its simpler relatives, and its attention is fairly stable between "
    "seeds.": tuned_etna_is_best_and_steady,
    "Complete Journey has the second paper's weekday, Saturday and Sunday "
    "rhythms.": the_papers_three_days_appear,
    "ETNA does not beat a tuned logistic regression, or the paper's own SVD "
    "baseline.": etna_beats_no_tuned_baseline,
    "Most of its lead over ETN comes from counting each item once, not from "
    "attention.": distinct_items_give_most_of_the_lead,
    "The second paper's rule finds one rhythm where there are three, and its clusters mostly sort "
    "heavy from light buyers.": the_papers_rules_fail,
    "`DemographicModel` has the lowest loss on both data sets, with nothing to "
    "tune.": recommended_leads,
    "On MVP it passes ETNA with an eighth of the labels.": an_eighth_of_the_labels_is_enough,
}


def test_every_finding_in_the_readme_has_a_check():
    section = README.partition("## Findings")[2].partition("\n## ")[0]
    bullets = " ".join(re.findall(r"^- \*\*.*?\*\* (.*)", section, re.MULTILINE))
    sentences = re.split(r"(?<=\.) ", bullets)
    assert [text for text in sentences if not text.startswith("See ")] == list(FINDINGS)


@pytest.mark.parametrize("check", FINDINGS.values(), ids=lambda check: check.__name__)
def test_a_finding_holds(check):
    assert check()
