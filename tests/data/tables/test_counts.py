from datetime import date
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from shopperlens.common.errors import InputError
from shopperlens.data import complete_journey
from shopperlens.data.tables.counts import Lines


def receipts(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "customer": rng.choice(["007", "7", "NA", "it's", None], 200),
            "item": rng.choice(["tea", "우유", "=1+1", None], 200),
            "time": pd.Timestamp("2024-02-03") + pd.to_timedelta(rng.integers(99, size=200), "h"),
            "quantity": rng.choice([-2, 0, 1, 3, np.nan], 200),
            "amount": rng.choice([-1, 0, 2.5, np.nan], 200),
        }
    )


@pytest.mark.parametrize("engine", [lambda frame: frame, duckdb.from_df], ids=["pandas", "duckdb"])
@pytest.mark.parametrize("measure", ["lines", "quantity", "amount"])
@pytest.mark.parametrize("among", [None, ["007", "it's", "absent"]])
def test_counts_match_a_pivot_table(engine, measure, among):
    frame = receipts(0)
    bought = frame[~(frame["quantity"] <= 0) & ~(frame["amount"] < 0)].assign(lines=1.0)
    bought = bought[bought["customer"].isin(among)] if among else bought
    lines = Lines(engine(frame), among and pd.Index(among))
    for key, values in (("item", bought["item"]), (lines.day, bought["time"].dt.normalize())):
        counts = lines.count(key, measure)
        expected = bought.groupby(["customer", values])[measure].sum().unstack(fill_value=0)
        assert counts.customers.tolist() == expected.index.tolist()
        assert counts.keys.tolist() == expected.columns.tolist()
        np.testing.assert_array_equal(counts.matrix.toarray(), expected)


def test_an_arrow_table_is_counted_as_a_frame_is():
    frame = receipts(0).dropna()
    assert Lines(pa.table(frame)).totals().equals(Lines(frame).totals())


def test_a_customer_with_only_returns_keeps_a_row():
    frame = pd.DataFrame({"customer": [17850.0, 2.0], "item": "tea", "quantity": [1, -1]})
    counts = Lines(frame).count("item")
    assert dict(zip(counts.customers, counts.matrix.sum(axis=1), strict=True)) == {
        "17850": 1,
        "2": 0,
    }


def test_dates_as_text_are_refused():
    with pytest.raises(InputError, match="'time' column holds"):
        Lines(pd.DataFrame({"customer": ["a"], "time": ["03/02/2024"]})).require("time")


def test_complete_journey_is_accounted_for_and_on_local_time():
    lines, account = complete_journey.receipts_and_account()
    assert (account.lines_read, account.customers) == (1_469_307, 2_469)
    assert account.lines_used == len(lines)
    assert lines["time"].dt.hour.between(7, 23).mean() > 0.95
    assert complete_journey.demographics().isna().sum().tolist() == [0, 137, 0, 0]


def test_python_objects_count_as_their_types_do():
    columns = {
        "customer": [2**53, 2**53 + 1, 7.0, np.nan],
        "time": [date(2024, 2, 3)] * 4,
        "amount": [Decimal("1.5"), 2, 3.0, None],
        0: "a column with a number for its name",
    }
    lines = Lines(pd.DataFrame(columns, dtype=object))
    spent = lines.count(lines.day, "amount")
    assert spent.customers.tolist() == ["7", str(2**53), str(2**53 + 1)]
    assert spent.keys.tolist() == [pd.Timestamp("2024-02-03")]
    assert spent.matrix.toarray().ravel().tolist() == [3, 1.5, 2]
    assert lines.context == ["0"]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("order", [["customer", "time"], ["time"], ["item"]])
def test_hours_bought_do_not_depend_on_how_a_basket_s_lines_stand(seed, order):
    rng, lines = np.random.default_rng(seed), receipts(seed)[["customer", "item"]]
    lines["time"] = pd.Timestamp("1970-01-02") + pd.to_timedelta(rng.integers(60, size=200), "h")
    lines["time"] = lines["time"].mask(rng.random(200) < 0.05)
    lines["quantity"] = rng.choice([-1, 1], 200)
    bought = lines[lines["quantity"] > 0].dropna(subset=["customer", "time"])
    hours = (bought["time"] - pd.Timestamp(0)) // pd.Timedelta("1h")

    found = Lines(lines.sort_values(order)).hours_bought()
    rows, columns = found.matrix.nonzero()
    assert {*zip(found.customers[rows], found.keys[columns], strict=True)} == {
        *zip(bought["customer"], hours, strict=True)
    }
