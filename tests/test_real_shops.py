"""What the manual says of real shops. Each test is skipped unless its data has been fetched."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import shopperlens as sl
from imports import ROOT
from planted_habits import shuffled_within_weeks
from recount import assert_recounted, cards_of
from shopperlens.demographics.baskets import Baskets
from shopperlens.study.datasets import mvp, ta_feng

pytestmark = pytest.mark.slow


@cache
def tables(name):
    if not (ROOT / "data" / name).exists():
        pytest.skip(f"needs `python run.py {name}`")
    return {"mvp": mvp, "ta_feng": ta_feng}[name].tables(ROOT / "data" / name)[:2]


def test_ta_feng_has_a_weekend_and_a_weekday_habit_and_no_single_date():
    receipts = tables("ta_feng")[0]
    assert sl.HabitModel().fit(receipts).names == ["Weekdays", "Weekends"]
    rhythms = sl.choose_rank(sl.weekly_tensor(receipts), restarts=1, bootstraps=1).rhythms
    assert rhythms.names == ["Mon-Fri", "Sat-Sun"]
    assert rhythms.weeks.max(axis=None) < 0.15
    assert sl.HabitModel().fit(shuffled_within_weeks(receipts)).names == ["Everyone"]


def test_ta_feng_s_page_can_be_recounted_and_its_lift_holds(tmp_path):
    receipts, truth = tables("ta_feng")
    known = truth[["age"]].dropna().sample(frac=0.3, random_state=0)
    report = sl.write_report(receipts, known, out=tmp_path)
    assert_recounted(report, receipts, tmp_path)

    young = ["<25", "25-29", "30-34"]
    rest = truth["age"].dropna().drop(known.index).isin(young)
    chance = report.customers[[f"age={band} probability" for band in young]].sum(axis=1)
    lift = rest[chance[rest.index].nlargest(len(rest) // 10).index].mean() / rest.mean()
    stated = float(cards_of(report)["Age"].table.loc["34 or under", "Times as many"].split()[0])
    print(f"lift {lift:.2f}, stated {stated}")
    assert lift >= 1.8
    assert abs(stated - lift) <= 0.15


@pytest.mark.parametrize(("name", "column"), [("mvp", "category"), ("ta_feng", "subclass")])
@pytest.mark.parametrize("power", [3, 0], ids=["heavy shoppers declare", "random ones do"])
def test_audience_intervals_cover_the_truth(name, column, power):
    receipts, truth = tables(name)
    baskets = Baskets(receipts)
    truth = truth.reindex(baskets.customers)
    weights = pd.Series(baskets.counts("item").matrix.sum(axis=1)).rank().to_numpy() ** power
    is_class = pd.concat(
        {n: pd.get_dummies(c, dtype=float).where(c.notna()) for n, c in truth.items()}, axis=1
    )
    bought = baskets.counts(column)
    members = bought.matrix.sign().T
    with np.errstate(invalid="ignore"):
        shares = members @ is_class.fillna(0).to_numpy() / (members @ is_class.notna().to_numpy())
    by_group = pd.DataFrame(shares, bought.keys, is_class.columns).stack([0, 1])

    overall, widths, of_groups = [], [], []
    for seed in range(20):
        drawn = np.random.default_rng(seed).choice(len(truth), 1400, False, weights / weights.sum())
        model = sl.DemographicModel(seed=seed).fit(baskets, truth.iloc[drawn])
        mix = model.audience(baskets, truth.iloc[drawn])
        overall.append(is_class.mean()[mix.index].between(mix["low"], mix["high"]).mean())
        widths.append((mix["high"] - mix["low"]).mean() / 2)
        if seed < 3:
            mix = model.audience(baskets, truth.iloc[drawn], by=column).query("customers >= 50")
            of_groups.append(by_group[mix.index].between(mix["low"], mix["high"]).mean())
    print(
        f"covered {np.mean(overall):.3f} ± {np.mean(widths):.3f}; groups {np.mean(of_groups):.3f}"
    )
    assert np.mean(overall) >= (0.85 if power else 0.92)
    assert np.mean(widths) <= 0.06
    assert np.mean(of_groups) >= 0.8
