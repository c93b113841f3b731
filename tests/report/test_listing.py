"""`shopperlens list`."""

import re

import numpy as np
import pandas as pd
import pytest

import shopperlens as sl
from planted_shop import shop
from planted_shoppers import shoppers
from shopperlens.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three quarters have declared. `Tier` follows gender, as children do for nine in ten."""
    folder = tmp_path_factory.mktemp("lists")
    receipts, members = shop(800, lines=6)
    members = members.assign(Tier=members["gender"].map({"F": "=gold", "M": "tin, mostly"}))
    (folder / "out.txt").write_text("c00001\n")
    attributes = ["*", "Tier"]
    sl.write_report(
        receipts, members, out=folder / "r", attributes=attributes, exclude=folder / "out.txt"
    )
    return folder


def listed(folder, *words):
    assert main(["list", str(folder / "r"), *words, "--out", str(folder / "list.csv")]) == 0
    return pd.read_csv(folder / "list.csv", index_col="customer")


def customers(folder):
    return pd.read_csv(folder / "r/customers.csv", index_col="customer")


def test_it_ranks_by_the_chance_and_says_how_many_should_match(folder, capsys):
    found = listed(
        folder, "--where", "AGE=young,old", "--where", "segment=saturday", "--top", "280"
    )
    table = customers(folder)
    chance = table[["age=young probability", "age=old probability"]].sum(axis=1)
    chance *= table["segment"] == "Saturday"
    np.testing.assert_allclose(found["match chance"], chance.nlargest(280), atol=2e-4)
    assert found["best day"].equals(table["best day"][found.index])
    expected, at_random = map(int, re.findall(r"(?:About|random,) (\d+)", capsys.readouterr().out))
    assert expected == round(found["match chance"].sum())
    assert at_random == round(280 * chance.mean())


def test_linked_attributes_are_not_taken_as_independent(tmp_path, capsys):
    receipts, truth = shoppers(3000, lines=6)
    agree = np.random.default_rng(0).random(3000) < 0.95
    truth = truth[["gender"]].assign(
        children=np.where(truth["gender"].eq("F") == agree, "yes", "no")
    )
    sl.write_report(receipts, truth[:1000], out=tmp_path / "r")
    found = listed(tmp_path, "--where", "gender=female", "--where", "children=yes", "--top", "3000")
    matches = truth.loc[found.index].eq(["F", "yes"]).all(axis=1).sum()
    assert found["match chance"].sum() == pytest.approx(matches, rel=0.06)


def test_only_usual_demographics_are_taken_as_inferred(folder, capsys):
    table = customers(folder)
    assert table["Tier source"].eq("inferred").any()
    for label, shown in (("tin, mostly", "tin, mostly"), ("=gold", "'=gold")):
        found = listed(folder, "--where", f"tier={label}", "--top", "800")
        declared = table["Tier"].eq(shown) & table["Tier source"].eq("declared")
        assert set(found.index) == set(table.index[declared])
    assert "Only declared values of 'Tier'" in capsys.readouterr().out


def test_it_honours_today_s_opt_outs(folder):
    best = listed(folder, "--top", "5").index
    assert best.equals(customers(folder)["spend"].nlargest(5).index)
    (folder / "out.txt").write_text(f"c00001\n{best[0]}\n")
    (folder / "more.txt").write_text(f"{best[1]}\n")
    assert listed(folder, "--top", "3", "--exclude", str(folder / "more.txt")).index.equals(
        best[2:]
    )
    (folder / "out.txt").write_text("c00001\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--where height=tall", "with one of the names"),
        ("--where age", "is not NAME=VALUE"),
        ("--where age=ancient", "has no value 'ancient'"),
        ("--where age=old --where age=young", "two conditions"),
        ("--out r/customers.csv", "belongs to the report"),
        ("--out out.txt", "is not a list"),
        ("--scores out.txt", "lacks these models' columns"),
    ],
)
def test_a_mistake_gets_a_message(folder, monkeypatch, capsys, words, message):
    monkeypatch.chdir(folder)
    assert main(["list", "r", "--out", "new.csv", *words.split()]) == 1
    assert message in capsys.readouterr().err
