"""Audiences and lists that do not mislead."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import shopperlens as sl
from planted_shoppers import shoppers

RECEIPTS, TRUTH = shoppers(4000, lines=8)


@pytest.fixture(scope="module")
def model():
    return sl.DemographicModel().fit(RECEIPTS, TRUTH[:2000])


def test_a_column_s_groups_are_its_buyers_with_their_whole_histories(model):
    aisle = RECEIPTS["aisle"][0]
    buyers = RECEIPTS["customer"][RECEIPTS["aisle"] == aisle]
    expected = model.audience(RECEIPTS[RECEIPTS["customer"].isin(set(buyers))])
    assert_frame_equal(model.audience(RECEIPTS, by="aisle").loc[aisle], expected)
    with pytest.raises(sl.InputError, match="context column"):
        model.audience(RECEIPTS, by="amount")


def test_receipts_filtered_to_some_goods_are_refused(model):
    with pytest.raises(sl.InputError, match="Give whole histories"):
        model.audience(RECEIPTS[RECEIPTS["aisle"] == RECEIPTS["aisle"][0]])


def test_the_interval_widens_when_heavier_shoppers_declare(model):
    weights = RECEIPTS["customer"].value_counts().rank() ** 3
    heavy = TRUTH.sample(2000, weights=weights, replace=True, random_state=0)
    heavy = heavy[~heavy.index.duplicated()]
    widths = []
    for known in (heavy, TRUTH[: len(heavy)]):
        mix = sl.DemographicModel().fit(RECEIPTS, known).audience(RECEIPTS, known)
        widths.append((mix["high"] - mix["low"]).mean())
    assert widths[0] > 1.2 * widths[1]


def test_a_list_s_lift_holds_on_customers_who_did_not_declare(model):
    chances = model.predict_proba(RECEIPTS)[2000:]
    for row in model.lifts_.query("attribute != 'pet'").itertuples():
        wanted = TRUTH[row.attribute][2000:] == row.first
        top = chances[row.attribute, row.first].nlargest(200).index
        assert wanted[top].mean() / wanted.mean() == pytest.approx(row.lift, abs=row.high - row.low)


def test_many_bands_get_lifts_for_their_lowest_and_highest_third():
    bands = pd.qcut(np.arange(4000), 6, labels=list("abcdef"))
    lifts = sl.DemographicModel().fit(RECEIPTS, pd.DataFrame({"band": bands}, TRUTH.index)).lifts_
    assert (lifts["first"] + lifts["last"]).tolist()[6:] == ["ab", "ef"]
