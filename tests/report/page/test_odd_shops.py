"""Receipts and members' lists that are unusual, but that the page must still be true of."""

import numpy as np
import pandas as pd
import pytest

import shopperlens as sl
from planted_shop import shop
from recount import cards_of


@pytest.fixture(scope="module")
def tables():
    return shop(weeks=17)


def test_true_and_false_beside_numbers_are_classes_like_any_other(tables, tmp_path):
    receipts, members = tables
    sizes = members["age"].astype("category").cat.codes.astype(int)
    flags = pd.DataFrame({"kids": members["gender"].eq("F"), "household size": sizes + 1})
    report = sl.write_report(receipts, flags, out=tmp_path)
    assert report.models.learned == ["kids", "household size"]
    assert "children" in repr(report)
    assert "have kids" not in report.page
    assert report.customers["kids source"].eq("declared").sum() == len(flags)


def test_everyone_has_a_stage_and_returns_are_lines(tables, tmp_path):
    receipts = tables[0]
    refund = receipts[:1].assign(customer="refunded", amount=-2.0)
    undated = receipts[:1].assign(customer="undated", time=pd.NaT)
    report = sl.write_report(pd.concat([receipts, refund, undated]), out=tmp_path)
    sizes = cards_of(report)["Where customers stand"].table["Customers"].astype(int)
    assert sizes.sum() == receipts["customer"].nunique() + 2
    assert report.account.lines_used == len(receipts) + 2


@pytest.mark.parametrize(("refunded", "said"), [(0, "have no amounts"), (1.98, "Refunds cancel")])
def test_spend_that_adds_up_to_little_gives_way_to_purchases(tables, tmp_path, refunded, said):
    receipts = tables[0].assign(amount=float(bool(refunded)))
    back = receipts[receipts["customer"].str[-1] < "5"].assign(amount=-refunded)
    report = sl.write_report(pd.concat([receipts, back]), out=tmp_path)
    assert said in report.page
    assert "% of spend" not in report.page


def test_anonymous_lines_without_amounts_are_still_counted(tables, tmp_path):
    receipts = tables[0]
    nobody = receipts[: len(receipts) // 4].assign(customer=None, amount=np.nan)
    report = sl.write_report(pd.concat([receipts, nobody]), out=tmp_path)
    bars = cards_of(report)["Share of purchases that is anonymous"].bars["share"]
    assert bars["Anonymous"] == pytest.approx(0.2, abs=0.001)


def test_item_codes_that_became_floats_keep_their_names(tables, tmp_path):
    receipts, members = tables
    coded = receipts.assign(item=receipts["item"].str[5:].astype(float))
    report = sl.write_report(
        coded.assign(description="Best " + receipts["item"]), members, out=tmp_path
    )
    assert "Best item" in report.page


def test_a_frame_s_dates_of_birth_give_ages_and_one_with_no_attribute_says_so(tables, tmp_path):
    receipts, members = tables
    born = pd.DataFrame({"birth date": pd.Timestamp("1994-01-01")}, members.index)
    assert sl.write_report(receipts, born, out=tmp_path).customers["Age"].iloc[0] == "25-34"
    with pytest.raises(sl.InputError, match=r"no attribute.*Not used: 'tier'"):
        sl.write_report(receipts, pd.DataFrame({"tier": "gold"}, members.index), out=tmp_path)
