import duckdb
import numpy as np
import pandas as pd
import pytest

import shopperlens as sl
from planted_rhythms import planted_tensor, receipts_of
from shopperlens.rhythms import tensor as module

FORTNIGHT = pd.date_range("2024-01-01", periods=14)


def lines(times, customer="a", **columns):
    return pd.DataFrame({"customer": customer, "time": pd.to_datetime(list(times)), **columns})


@pytest.mark.parametrize("seed", range(3))
def test_receipts_count_back_to_their_tensor_in_any_order(seed):
    planted = planted_tensor(2, 30, 6, seed, rate=6, spread=0.3)
    receipts = receipts_of(planted).sample(frac=1, random_state=seed)
    np.testing.assert_array_equal(sl.weekly_tensor(receipts).values, planted)


def test_duckdb_counts_as_pandas_does(shop):
    ours, theirs = (sl.weekly_tensor(r, "amount") for r in (shop, duckdb.from_df(shop)))
    np.testing.assert_array_equal(ours.values, theirs.values)
    assert ours.customers.equals(theirs.customers)


@pytest.mark.parametrize(
    ("measure", "saturday"), [("lines", 2), ("visits", 1), ("quantity", 5), ("amount", 7.5)]
)
def test_measures_leave_returns_out(measure, saturday):
    bought = lines(
        ["2024-01-06 09:00", "2024-01-06 18:00", "2024-01-08 09:00"],
        "b",
        quantity=[2, 3, -2],
        amount=[3, 4.5, -3],
    )
    receipts = pd.concat([lines(FORTNIGHT, quantity=1, amount=1.0), bought])
    values = sl.weekly_tensor(receipts, measure).values[1]
    assert values[5, 0] == values.sum() == saturday


def test_the_week_may_start_on_another_day():
    tensor = sl.weekly_tensor(lines(pd.date_range("2024-01-01", "2024-01-22")), first_day="sunday")
    assert tensor.weekdays[[0, -1]].tolist() == ["Sunday", "Saturday"]
    assert tensor.weeks.tolist() == [pd.Timestamp("2024-01-07"), pd.Timestamp("2024-01-14")]
    assert tensor.partial_week_days.sum() == 8


def test_empty_weeks_between_sales_are_kept():
    values = sl.weekly_tensor(lines(["2024-01-01", "2024-12-30"])).values
    assert np.flatnonzero(values[0, 0]).tolist() == [0, 52]


@pytest.mark.parametrize("date", ["1900-01-01", "1970-01-01", "2099-12-31"])
def test_a_stray_date_is_named_and_set_aside(date):
    tensor = sl.weekly_tensor(lines([*FORTNIGHT, pd.Timestamp(date)]))
    assert tensor.shape == (1, 7, 2)
    assert date in tensor.notes()[0]


def test_closing_days_and_gaps_give_zeros_where_they_belong():
    planted = planted_tensor(2, 60, 6, rate=5, spread=0.3)
    planted[:, 6] = planted[:, :, 2] = planted[:, 1, 4] = 0
    latecomer = lines(["2024-02-12"], "z")
    tensor = sl.weekly_tensor(pd.concat([receipts_of(planted), latecomer]))
    assert tensor.shape == (61, 7, 6)
    assert tensor.closed_weekdays == ["Sunday"]
    assert tensor.days_without_sales.strftime("%d").tolist() == [*map(str, range(15, 21)), "30"]
    for solver in ("hals", "bpp"):
        fit = sl.rank_sweep(tensor, [2], restarts=2, solver=solver).best(2)
        assert all(np.isfinite(f).all(axis=None) for f in (fit.customers, fit.weekdays, fit.weeks))
        assert not fit.weekdays.loc["Sunday"].any()
        assert not fit.weeks.iloc[2].any()
        assert not fit.customers.loc["z"].any()


def test_a_last_week_that_lacks_only_its_closing_day_is_whole():
    assert sl.weekly_tensor(lines(FORTNIGHT[FORTNIGHT.day_of_week < 6])).shape == (1, 7, 2)


@pytest.mark.parametrize("tills", [1, 12])
def test_till_cards_are_set_aside_and_counted(shop, tills):
    days = pd.date_range("2024-01-01", periods=140).repeat(30)
    receipts = pd.concat([shop, *(lines(days, f"till {n}") for n in range(tills))])
    tensor = sl.weekly_tensor(receipts)
    assert tensor.dominant_cards.tolist() == [4200] * tills
    assert "till 0" not in " ".join(tensor.notes())
    np.testing.assert_array_equal(tensor.values, sl.weekly_tensor(shop).values)
    assert "till 0" in sl.weekly_tensor(receipts, keep_dominant=True).customers


@pytest.mark.parametrize(
    ("receipts", "options", "message"),
    [
        (lines(FORTNIGHT[:7]), {}, "two whole weeks"),
        (lines(FORTNIGHT[2:]), {}, "two whole weeks"),
        (lines(FORTNIGHT, quantity=-1), {}, "No line has"),
        (lines(FORTNIGHT[:0]), {}, "No line has"),
        (lines(FORTNIGHT), {"measure": "baskets"}, "lines, visits"),
        (lines(FORTNIGHT), {"measure": "amount"}, "no 'amount' column"),
        (lines(FORTNIGHT), {"first_day": "Mon"}, "Monday"),
        (lines(FORTNIGHT).drop(columns="time"), {}, "no 'time' column"),
        (lines(pd.date_range("1980", "2024", freq="MS")), {}, "limit is 1,600"),
    ],
)
def test_bad_receipts_name_the_cause(receipts, options, message):
    with pytest.raises(sl.InputError, match=message):
        sl.weekly_tensor(receipts, **options)


def test_a_dense_tensor_too_large_is_refused_but_still_fits(shop, monkeypatch):
    monkeypatch.setattr(module, "MAX_DENSE_BYTES", 1000)
    tensor = sl.weekly_tensor(shop)
    with pytest.raises(sl.InputError, match=r"Use \.matrix"):
        _ = tensor.values
    assert sl.rank_sweep(tensor, [1], restarts=1).best(1).rank == 1
