"""Every sentence of the README's findings, and the study's paper, against the stored results."""

import json
import re

import pandas as pd
import pytest

from imports import ROOT
from shopperlens.study.comparing import intervals
from shopperlens.study.leaderboard import board
from shopperlens.study.stages.tables import read_csv
from shopperlens.study.summary import paper

README = (ROOT / "README.md").read_text(encoding="utf-8")
SECTION = README.partition("## Findings")[2].partition("\n## ")[0]
DATED = ["complete_journey", "ta_feng"]
CHECKS = {}


def finding(sentence):
    return lambda check: CHECKS.setdefault(sentence, check)


def table(name):
    return read_csv(ROOT / "results" / f"{name}.csv")


def metrics(stage):
    return json.loads((ROOT / "results" / stage / "metrics.json").read_bytes())


def judged(dataset, claim):
    rows = table(f"{dataset}/04_ablations/judged").query("claim == @claim")
    assert len(rows)
    return rows


def gap(dataset, first, second, metric="log loss"):
    """First minus second, both tuned, on new customers."""
    files = ["02_baselines/baseline_scores", "02_baselines/neural_scores", "03_etna/scores"]
    runs = pd.concat(table(f"{dataset}/{name}") for name in [*files, "04_ablations/scores"])
    models = dict(list(runs.query("setting == 'tuned' and task == 'new user'").groupby("model")))
    return intervals.difference(models[first], models[second], metric)


def log_losses(dataset):
    return board.ranked(board.stored_entries(ROOT, dataset))["log loss"]


@finding(
    "It beats the paper's plain SVD baseline and its own relative ETN, though its lead over SVD is "
    "smaller than published."
)
def etna_beats_plain_svd():
    on_svd = judged("mvp", "ETNA beats SVD")
    assert (on_svd.query("metric == 'HL'")["low"] > 0).all()
    assert on_svd["verdict"].eq("smaller than published").mean() > 2 / 3
    assert judged("mvp", "ETNA beats ETN")["verdict"].eq("supported").mean() > 2 / 3


@finding("It loses to an SVD or a logistic regression on reweighted counts, even when it is tuned.")
def etna_loses_to_reweighted_counts():
    for rival in ("SVD, reweighted", "Logistic"):
        assert all(gap("mvp", "ETNA", rival, metric)["low"] > 0 for metric in ("HL", "log loss"))


@finding("Attention and counting each item once each give most of its lead over ETN.")
def either_change_gives_most():
    for metric in ("HL", "log loss"):
        gaps = intervals.differences(table("mvp/04_ablations/two_by_two"), "ETN", metric)
        assert (gaps["high"] < 0).all()
        assert (gaps["mean"] / gaps["mean"]["both (ETNA)"] > 0.6).all()


@finding("The linear ETN of the paper's equations does not beat JNE on new customers.")
def the_linear_etn_does_not_beat_jne():
    for dataset in board.TITLES:
        assert (judged(dataset, "ETN beats JNE")["low"] <= 0).all()
        assert gap(dataset, "ETN", "JNE")["high"] > 0


@finding(
    "The one in the released code is not linear, and does beat it in log loss on MVP and Ta-Feng, "
    "though not clearly on Complete Journey."
)
def the_released_etn_does():
    assert all(gap(name, "ETN, as released", "JNE")["high"] < 0 for name in ("mvp", "ta_feng"))
    ends = gap("complete_journey", "ETN, as released", "JNE")
    assert ends["low"] < 0 < ends["high"]


@finding(
    "That explains the paper's Table 3 in part: its gains in F1 return at 90% observed, but not "
    "at 50%."
)
def table_3_is_explained_in_part():
    text = (ROOT / "results/mvp/04_ablations/released_etn.md").read_text("utf-8")
    for share, verdict in {"90%": "supported", "50%": "smaller than published"}.items():
        assert re.findall(rf"\| {share} +\| \w+F1 .*\| (.*?) +\|\n", text) == [verdict] * 2


@finding(
    "On Ta-Feng, ETNA does not clearly beat ETN, JNE or SVD on any of the paper's three main "
    "scores, at its settings or tuned."
)
def etna_does_not_lead_on_ta_feng():
    for rival in ("ETN", "JNE", "SVD"):
        assert (judged("ta_feng", f"ETNA beats {rival}")["low"] < 0).all()


@finding("Untuned and stopped on log loss, it leads ETN slightly in weighted F1 and log loss.")
def it_leads_slightly_in_the_two_by_two():
    runs = table("ta_feng/04_ablations/two_by_two")
    f1, loss = (
        intervals.differences(runs, "ETN", m).loc["both (ETNA)"] for m in ("wF1", "log loss")
    )
    assert 0 < f1["low"] < f1["high"] < 0.02
    assert -0.02 < loss["low"] < loss["high"] < 0


@finding("Its attention is fairly stable between seeds on MVP, and unstable on Complete Journey.")
def attention_is_stable_only_on_mvp():
    assert metrics("mvp/05_attention")["top items shared"] > 0.6
    assert metrics("complete_journey/05_attention")["top items shared"] < 0.4


@finding(
    "The second paper's method finds its weekday, Saturday and Sunday patterns in Complete "
    "Journey, but also finds a Saturday and a Sunday among shuffled customers."
)
def the_three_patterns_appear():
    found = metrics("complete_journey/06_ntf_rank")
    assert found["paper_patterns_appear"]
    assert found["control_finds_both_days"]


@finding("On Ta-Feng, two of its three patterns are single dates.")
def two_patterns_are_dates():
    assert metrics("ta_feng/06_ntf_rank")["paper_components_that_are_dates"] == 2


@finding(
    "Its rule picks three patterns on neither, and its clusters mostly sort heavy from light "
    "buyers."
)
def the_papers_rules_fail():
    for name in DATED:
        assert metrics(f"{name}/06_ntf_rank")["rank_by_paper_rule"] != 3
        assert metrics(f"{name}/07_clusters")["log_volume_explained_by_paper_clusters"] > 0.5


@finding("Days and hours do go with demographics, weakly.")
def when_goes_with_who():
    links = pd.concat({name: table(f"{name}/10_habits/links") for name in DATED}, names=["data"])
    least = links.groupby(["data", "by"])["p_given_volume_holm"].min()
    assert len(least) == 3
    assert (least < 0.05).all()
    assert links["cramers_v"].max() < 0.2


@finding(
    "`DemographicModel` has the lowest log loss on all three data sets, with nothing to tune, and "
    "still leads when it is given only ETNA's column of items, with any times and amounts."
)
def recommended_leads():
    for name in board.TITLES:
        ranked = log_losses(name).index.drop(["Logistic, any columns", "Boosting"], errors="ignore")
        assert log_losses(name).index[0] == "Recommended"
        assert ranked[1] == "Recommended, one column"


@finding("On MVP it passes ETNA with an eighth of the labels.")
def an_eighth_of_the_labels_is_enough():
    few = table("mvp/08_recommended_model/curve").query("model == 'Recommended' and share == 0.125")
    tuned = table("mvp/03_etna/scores").query("model == 'ETNA' and setting == 'tuned'")
    assert intervals.difference(few, tuned, "log loss")["high"] < 0


@finding("`HabitModel` and `VisitForecast` foretell later visits better than each rival.")
def the_models_of_when_lead():
    for name in DATED:
        for contest, ours in {"timing": "HabitModel", "returning": "VisitForecast"}.items():
            leads = table(f"{name}/10_habits/{contest}").set_index("model")["lead low"]
            assert (leads.drop(ours) > 0).all()


def test_every_finding_in_the_readme_has_a_check():
    bullets = " ".join(re.findall(r"^- \*\*.*?\*\* (.*)", SECTION, re.MULTILINE))
    assert re.split(r"(?<=\.) ", bullets) == list(CHECKS)


@pytest.mark.parametrize("check", CHECKS.values(), ids=lambda check: check.__name__)
def test_a_finding_holds(check):
    check()


def test_the_readme_s_scores_are_the_leaderboard_s():
    rows = [line.replace("*", "").split("|")[1:-1] for line in SECTION.splitlines() if "±" in line]
    assert len(rows) > 4
    losses = [log_losses(name) for name in board.TITLES]
    for model, _, *cells in rows:
        assert [cell.strip() for cell in cells] == [own[model.strip()] for own in losses]


def test_ta_feng_has_nearly_six_times_mvp_s_labels():
    sizes = [metrics(f"{name}/01_data_prep")["labelled"] for name in ("ta_feng", "mvp")]
    assert 5.5 < sizes[0] / sizes[1] < 6


def test_the_paper_and_the_leaderboard_are_of_the_stored_results():
    for path, text in paper.pages(ROOT).items():
        assert path.read_text("utf-8") == text
    assert 6 <= paper.pages(ROOT)[ROOT / "results/README.md"].count("![") <= 8
