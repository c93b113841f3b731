"""What the page adds up for any group of customers: their days, hours, and last eight weeks."""

import narwhals as nw
import numpy as np
import pandas as pd

from shopperlens.data.tables.counts import Lines
from shopperlens.rhythms.forecast.model import HORIZON
from shopperlens.rhythms.habits.model import HabitModel
from shopperlens.rhythms.tensor import WEEKDAYS
from shopperlens.rhythms.visits import HOURS, Visits, date_of, day_number

PERIODS = ["Four weeks before", "Last four weeks"]


def activity(receipts: pd.DataFrame, habits: HabitModel | None, end: pd.Timestamp) -> pd.DataFrame:
    """A row a customer, under `weekday` and `hour`, and by period under `visits` and `spend`."""
    lines, visits = Lines(receipts), habits.visits(receipts) if habits else Visits.of(receipts)
    starts = day_number(end) + 1 - HORIZON * np.array([2, 1, 0])
    period = np.searchsorted(starts, visits.day, side="right") - 1
    parts = {
        "weekday": pd.DataFrame(visits.table(visits.weekday, 7), columns=WEEKDAYS),
        "hour": pd.DataFrame(visits.table(visits.hour, HOURS)),
        "visits": pd.DataFrame(visits.table(np.where(period < 2, period, -1), 2), columns=PERIODS),
    }
    parts = {name: counts.astype("int32") for name, counts in parts.items()}
    if "amount" in lines.schema:
        begun = (nw.col("time") >= date_of(start).to_pydatetime() for start in starts)
        spend = lines.count(nw.sum_horizontal(part.cast(nw.Int8) for part in begun), "spend")
        by_period = spend.select(keys=pd.Index([1, 2], dtype=spend.keys.dtype)).matrix.toarray()
        parts["spend"] = pd.DataFrame(by_period, columns=PERIODS)
    return pd.concat(parts, axis=1).set_axis(visits.customers)
