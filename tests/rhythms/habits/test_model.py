import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import shopperlens as sl
from planted_habits import keeping, receipts, without_habits


@pytest.fixture(scope="module")
def shop():
    """Two thirds come on weekday mornings, and a third on Saturday evenings."""
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(300), 2 + rng.poisson(12, 300))
    late = who % 3 == 0
    day = keeping(rng, np.where(late, 5, rng.integers(5, size=len(who))), 0.9, range(7))
    hour = np.where(late, rng.integers(17, 23, len(who)), rng.integers(6, 12, len(who)))
    return receipts(rng, who, 7 * rng.integers(20, size=len(who)) + day, hour)


@pytest.fixture(scope="module")
def habits(shop):
    return sl.HabitModel().fit(shop)


def test_planted_habits_are_found_named_and_foretold(shop, habits):
    assert habits.names == ["Weekday mornings", "Saturday evenings"]
    members = habits.assign(shop)
    late = members.index.astype(int) % 3 == 0
    assert members["segment"].eq("Saturday evenings").tolist() == late.tolist()
    assert members["best day"][late].eq("Saturday").all()
    assert members["best hour"][late].between(17, 22).all()
    assert habits.predict_proba(shop)["Saturday"][late].mean() == pytest.approx(0.86, abs=0.05)
    assert habits.predict_proba(shop, "hour").sum(axis=1).to_numpy() == pytest.approx(1)
    assert habits.quality_["learned"].to_dict() == {"weekday": True, "hour": True}


def test_its_tables_can_be_recounted(shop, habits):
    lines = shop.assign(segment=shop["customer"].astype(str).map(habits.assign(shop)["segment"]))
    visits = lines.sort_values("time").groupby(["customer", lines["time"].dt.date]).head(1)
    for shares, when in (
        (habits.weekdays, visits["time"].dt.day_name()),
        (habits.hours, visits["time"].dt.hour),
    ):
        counted = pd.crosstab(when, visits["segment"], normalize="columns")
        np.testing.assert_allclose(shares, counted.reindex(shares.index, fill_value=0))
    spend = lines.groupby("segment")["amount"].sum()
    np.testing.assert_allclose(habits.table["share of spend"], spend / spend.sum())


def test_basket_sizes_and_the_order_of_lines_change_nothing(shop, habits):
    heavy = shop[shop["time"].dt.day == 9]
    other = sl.HabitModel().fit(pd.concat([shop, *[heavy] * 50]).sample(frac=1, random_state=0))
    assert_frame_equal(other.predict_proba(shop), habits.predict_proba(shop))


def test_a_customer_s_answer_is_the_same_in_any_batch_and_after_saving(shop, habits, tmp_path):
    habits.save(tmp_path / "habits")
    saved, some = sl.load(tmp_path / "habits"), shop[shop["customer"].isin([7, 30])]
    assert_frame_equal(saved.assign(some), habits.assign(shop).loc[["30", "7"]])
    expected = habits.predict_proba(shop, "hour").loc[["30", "7"]]
    assert_frame_equal(saved.predict_proba(some, "hour"), expected)
    assert_frame_equal(saved.hours, habits.hours)


def test_someone_who_only_returned_goods_is_like_the_shop(shop, habits):
    row = habits.assign(shop[:1].assign(amount=-3.0)).iloc[0]
    assert (row["visits"], row["timing source"]) == (0, "shop")
    assert habits.assign(shop)["timing source"].eq("own visits").mean() > 0.95
    assert habits.assign(shop[:0]).empty


def test_without_habits_everyone_has_the_shop_s_chances():
    rng = np.random.default_rng(0)
    lines = receipts(rng, *without_habits(rng, 500), hour=12)
    habits = sl.HabitModel().fit(lines)
    assert (habits.names, habits.hours) == (["Everyone"], None)
    assert len(habits.predict_proba(lines).round(9).drop_duplicates()) == 1
    assert set(habits.assign(lines)["timing source"]) == {"shop"}
    with pytest.raises(sl.InputError, match="no times of day"):
        habits.predict_proba(lines, "hour")


def test_lines_with_no_time_are_not_night_visits(shop):
    dated = shop["time"].dt.normalize().where(shop["customer"] % 2 == 0, shop["time"])
    habits = sl.HabitModel().fit(shop.assign(time=dated))
    assert habits.names == ["Weekday mornings", "Saturday evenings"]
    assert not habits.hours.loc[0].any()


def test_customers_who_differ_in_how_many_days_they_come_still_have_habits():
    who, day = np.divmod(np.arange(100 * 70), 70)
    came = (day % 7 < 5) == (who % 2 == 0)
    lines = receipts(np.random.default_rng(0), who[came], day[came])
    assert sl.HabitModel().fit(lines).names == ["Weekdays", "Weekends"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[lines["time"] < "2021-01-09"], "from week to week"),
        (lambda lines: lines[lines["time"].dt.day_of_week == 5], "Every date is a Saturday"),
        (lambda lines: lines.drop(columns="time"), "no 'time' column"),
        (lambda lines: lines[:0], "No line"),
    ],
)
def test_what_cannot_show_habits_is_refused(shop, change, message):
    with pytest.raises(sl.InputError, match=message):
        sl.HabitModel().fit(change(shop))


@pytest.mark.parametrize("customers", [1, 5])
def test_a_handful_of_customers_are_one_segment(shop, customers):
    assert sl.HabitModel().fit(shop[shop["customer"] < customers]).names == ["Everyone"]
