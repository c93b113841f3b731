import re

import numpy as np
import pandas as pd
import pytest

import shopperlens as sl
from shopperlens.report.page import who
from shopperlens.report.page.privacy import MOST, about, merged


@pytest.mark.parametrize("ordered", [False, True])
def test_no_merged_cell_is_small_unless_one_group_is_left(ordered):
    rng = np.random.default_rng(0)
    for _ in range(60):
        counts = pd.DataFrame(rng.geometric(0.04, size=(rng.integers(1, 14), rng.integers(1, 4))))
        shown = counts.groupby(merged(counts, ordered)).sum()
        assert len(shown) <= MOST
        assert len(shown) == 1 or shown.min(axis=None) >= 10


def test_large_groups_are_left_alone_and_ordered_ones_join_a_neighbour():
    counts = pd.Series({"young": 4, "adult": 90, "middle": 12, "old": 30})
    assert merged(counts, ordered=True).unique().tolist() == ["young or adult", "middle", "old"]
    assert merged(counts).unique().tolist() == ["middle or other", "adult", "old"]
    assert merged(counts[1:]).tolist() == ["adult", "middle", "old"]


def test_a_count_cannot_be_subtracted_from_its_total():
    assert about(2465) == about(2469) == "about 2,460"


def people(**classes):
    labels = np.repeat(list(classes), list(classes.values()))
    return pd.DataFrame({"kind": pd.Categorical(labels)}, [f"c{k}" for k in range(len(labels))])


def test_a_small_cell_is_merged_across_all_segments():
    members = people(a=100, b=100, c=40)
    segments = pd.Series(["x", "y"] * 100 + ["x"] * 37 + ["y"] * 3, members.index)
    section = who.in_segments(segments, members)
    grid = section.cards[0].grid
    assert grid.index.tolist() == ["a or c", "b"]
    assert grid.loc["a or c"].tolist() == pytest.approx([87 / 137, 53 / 103])
    assert section.finding.startswith("The segments differ in kind")


def sections(tables, out, members):
    return {s.title: s for s in sl.write_report(tables[0], members, out=out).sections}


def test_a_small_minority_hides_the_majority_too(tables, tmp_path):
    found = sections(tables, tmp_path, tables[1][["gender"]].assign(gender=["F"] * 176 + ["M"] * 4))
    assert found["Who customers are"].finding.startswith("Too few")
    assert not any(card.drawn for card in found["What receipts reveal"].cards)


def test_a_small_class_that_was_learned_gets_no_figure_or_sign(tables, tmp_path):
    ages = tables[1]["age"].astype(str)
    rare = ages.index[ages == "old"][8:]
    found = sections(tables, tmp_path, ages.drop(rare).to_frame())
    assert "age" in found["What receipts reveal"].finding
    assert not re.search(r"\bold\b", (tmp_path / "report.html").read_text("utf-8"))


def test_a_small_stage_gets_no_group_and_is_not_named(tables, tmp_path):
    late = tables[0][:3].assign(customer=["x", "y", "z"], time=tables[0]["time"].max())
    report = sl.write_report(pd.concat([tables[0], late]), out=tmp_path)
    assert report.customers["stage"].eq("new").sum() == 3
    assert not re.search(r"stage=new|>New<|>3</td>", report.page)
