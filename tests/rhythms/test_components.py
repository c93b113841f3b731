import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.optimize import nnls

import shopperlens as sl
from planted_rhythms import MONDAY
from shopperlens.rhythms.names import busy_days
from shopperlens.rhythms.tensor import WEEKDAYS


def later(receipts):
    return receipts.assign(time=receipts["time"] + pd.Timedelta(weeks=30))


@pytest.mark.parametrize(
    ("profile", "name"),
    [
        ([0, 0, 0, 0, 1, 5, 1], "Saturday"),
        ([4, 4, 4, 3, 1, 0, 0], "Mon-Thu"),
        ([4, 0, 0, 0, 0, 0, 4], "Sun-Mon"),
        ([4, 0, 4, 0, 0, 0, 0], "Mon/Wed"),
        ([3, 3, 3, 3, 4, 5, 3], "All week"),
    ],
)
def test_profiles_name_themselves(profile, name):
    assert busy_days(pd.Series(profile, WEEKDAYS)) == name


def test_order_and_scale_do_not_depend_on_the_seed(shop, rhythms):
    other = sl.rank_sweep(sl.weekly_tensor(shop), [3], restarts=8, seed=7).best(3)
    assert other.names[1:] == ["Saturday", "Sunday"]
    assert_frame_equal(other.weekdays, rhythms.weekdays, atol=5e-3)
    np.testing.assert_allclose([other.weekdays.sum(), other.weeks.sum()], 1)
    assert other.customers.sum().sum() == pytest.approx(len(shop), rel=0.1)


def test_the_training_receipts_give_back_the_loadings_despite_part_weeks_and_strays(shop):
    receipts = shop[shop["time"].between("2024-01-04", "2024-05-15")].copy()
    receipts.loc[receipts.index[0], "time"] = pd.Timestamp("1900-01-01")
    fit = sl.rank_sweep(sl.weekly_tensor(receipts, first_day="Sunday"), [3], restarts=2).best(3)
    assert_frame_equal(fit.transform(receipts), fit.customers, rtol=1e-9)


def test_later_weeks_fit_weekday_totals(shop, rhythms):
    month = later(shop[shop["time"] < MONDAY + pd.Timedelta(days=31)])
    totals = pd.crosstab(month["customer"], month["time"].dt.day_of_week)
    expected = [nnls(rhythms.weekdays, row)[0] for row in totals.to_numpy(float)]
    np.testing.assert_allclose(rhythms.transform(month), expected, atol=1e-9)


def test_a_file_that_spans_both_adds_the_two_parts(shop, rhythms):
    both = rhythms.transform(pd.concat([shop, later(shop)]))
    assert_frame_equal(both, rhythms.customers + rhythms.transform(later(shop)))


def test_one_line_and_one_return_keep_their_rows(rhythms):
    sunday = pd.Timestamp("2025-03-02")
    placed = rhythms.transform(
        pd.DataFrame({"customer": ["a", "b"], "time": sunday, "amount": [1, -1]})
    )
    assert placed.loc["a"].idxmax() == "Sunday"
    assert not placed.loc["b"].any()
    assert rhythms.transform(pd.DataFrame({"customer": "a", "time": [sunday]})[:0]).empty


def test_a_customer_is_placed_alike_in_any_batch_and_engine(shop, segments):
    receipts = pd.concat([shop.iloc[::2], later(shop.iloc[1::2])]).sample(frac=1, random_state=0)
    receipts = receipts[(receipts["customer"] < "c000300") | (receipts["time"] > "2024-12-01")]
    for place in (segments.rhythms.transform, segments.assign):
        chunks = pd.concat(place(c) for _, c in receipts.groupby(receipts["customer"].str[:5]))
        assert_frame_equal(chunks, place(receipts), check_exact=True)
        assert_frame_equal(place(duckdb.from_df(receipts)), chunks, check_exact=True)


def test_saved_rhythms_are_the_same(shop, rhythms, tmp_path):
    rhythms.save(tmp_path / "rhythms.zip")
    loaded = sl.load(tmp_path / "rhythms.zip")
    assert_frame_equal(loaded.customers, rhythms.customers)
    assert_frame_equal(loaded.transform(later(shop)), rhythms.transform(later(shop)))


def test_profiles_rebuild_the_fit(shop, rhythms):
    rebuilt = sl.Rhythms.from_table(sl.weekly_tensor(shop), rhythms.profiles)
    assert_frame_equal(rebuilt.customers, rhythms.customers)


def test_assigning_needs_no_fitting_or_plotting_library():
    code = "import sys, shopperlens; shopperlens.Segments; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "matplotlib", "sklearn", "kmedoids"} & set(loaded)
