import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_series_equal
from scipy import integrate, stats

import shopperlens as sl
from planted_habits import MONDAY, receipts
from shopperlens.rhythms.forecast import bgnbd
from shopperlens.rhythms.visits import Visits

TRUTH = r, alpha, a, b = 0.8, 30.0, 0.8, 3.0


def come_and_go(count, days=300):
    """Customers who follow BG/NBD."""
    rng = np.random.default_rng(0)
    gaps = rng.exponential(1 / rng.gamma(r, 1 / alpha, (count, 1)), (count, 150))
    gaps[:, 0] = rng.integers(days // 2, size=count)
    stay = np.arange(150) <= rng.geometric(rng.beta(a, b, (count, 1)).clip(1e-9))
    who, turn = np.nonzero(stay & (gaps.cumsum(axis=1) < days))
    return receipts(rng, who, gaps.cumsum(axis=1)[who, turn].astype(int))


@pytest.fixture(scope="module")
def shop():
    return come_and_go(8000)


@pytest.fixture(scope="module")
def forecast(shop):
    return sl.VisitForecast().fit(shop)


def test_bgnbd_recovers_planted_parameters(shop):
    visits = Visits.of(shop)
    found = bgnbd.fit(bgnbd.Histories.of(visits, visits.day.max()))
    np.testing.assert_allclose(found, TRUTH, rtol=0.25)


@pytest.mark.parametrize(("x", "span", "tenure"), [(0, 0, 40), (3, 50, 60), (6, 30, 120)])
def test_bgnbd_s_chance_is_the_integral_over_rates_and_chances_of_leaving(x, span, tenure):
    def over_rates(days):
        density = stats.gamma(r, scale=1 / alpha).pdf
        return integrate.quad(lambda rate: density(rate) * rate**x * np.exp(-rate * days), 0, 3)[0]

    stayed = stats.beta(a, b).expect(lambda p: (1 - p) ** x)
    left = stats.beta(a, b).expect(lambda p: p * (1 - p) ** (x - 1)) if x else 0
    came = stayed * (over_rates(tenure) - over_rates(tenure + 28))
    expected = came / (stayed * over_rates(tenure) + left * over_rates(span))
    histories = bgnbd.Histories(*np.array([[x], [span], [tenure]]))
    assert bgnbd.visit_chance(np.array(TRUTH), histories, 28)[0] == pytest.approx(expected, 1e-2)


def test_its_own_check_is_what_a_fit_to_the_earlier_weeks_scores(shop, forecast):
    later = shop["time"] > shop["time"].max() - pd.Timedelta(days=28)
    chances = sl.VisitForecast().fit(shop[~later]).predict_proba(shop[~later])
    came = chances.index.astype(int).isin(shop["customer"][later])
    check = forecast.quality_.iloc[0]
    assert check["log loss"] == pytest.approx(-np.log(chances.where(came, 1 - chances)).mean())
    assert check["learned"]
    bands = forecast.calibration_.query("customers > 300")
    np.testing.assert_allclose(bands["foretold"], bands["came"], atol=0.05)


def test_a_customer_s_chance_is_the_same_in_any_batch_and_after_saving(shop, forecast, tmp_path):
    forecast.save(tmp_path / "forecast")
    gone = shop.groupby("customer")["time"].max().idxmin()
    alone = sl.load(tmp_path / "forecast").predict_proba(shop[shop["customer"] == gone])
    assert_series_equal(alone, forecast.predict_proba(shop)[[str(gone)]])


def test_later_receipts_move_the_end_and_a_stray_date_does_not(shop, forecast):
    now = forecast.predict_proba(shop)
    next_month = shop[:1].assign(customer=-1, time=forecast.end_ + pd.Timedelta(days=30))
    later = forecast.predict_proba(pd.concat([shop, next_month])).drop("-1")
    assert later.mean() < 0.85 * now.mean()
    assert_series_equal(later, forecast.predict_proba(shop, end=next_month["time"].iloc[0]))
    stray = forecast.predict_proba(pd.concat([shop, next_month.assign(time=pd.Timestamp("2099"))]))
    assert np.isnan(stray["-1"])
    assert_series_equal(stray.drop("-1"), now)


def test_a_weekly_customer_who_stops_slips_and_then_is_gone(forecast):
    visits = pd.DataFrame({"customer": "a", "time": pd.date_range(MONDAY, periods=8, freq="7D")})
    ends = visits["time"].max() + pd.to_timedelta([-35, 0, 45, 200], "D")
    stages = [forecast.outlook(visits, end)["stage"]["a"] for end in ends]
    assert stages == ["new", "regular", "slipping", "gone"]


def test_too_little_history_is_said(shop):
    with pytest.raises(sl.InputError, match=r"too little history.* cover 55"):
        sl.VisitForecast().fit(shop[shop["time"] < MONDAY + pd.Timedelta(days=55)])
    assert sl.VisitForecast().fit(shop[shop["time"] < MONDAY + pd.Timedelta(days=56)]).end_
    with pytest.raises(sl.InputError, match="Under 10 customers"):
        sl.VisitForecast().fit(shop[shop["customer"] < 9])


def test_a_shop_to_which_everyone_or_nobody_returns():
    rng = np.random.default_rng(0)
    who, week = np.divmod(np.arange(40 * 20), 20)
    always, never = receipts(rng, who, 7 * week), receipts(rng, np.arange(800), 7 * week)
    assert sl.VisitForecast().fit(always).predict_proba(always).min() > 0.95
    assert sl.VisitForecast().fit(never).predict_proba(never).max() < 0.01
