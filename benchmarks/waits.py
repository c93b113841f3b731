"""What an analyst waits for, beside its peers: the report, the forecast and the reader."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from lifetimes import BetaGeoFitter
from lifetimes.utils import summary_data_from_transaction_data

import shopperlens as sl
from benchmarks import generated
from benchmarks.timing import PROGRAM, timed
from shopperlens.data import complete_journey
from shopperlens.rhythms.forecast.model import HORIZON
from shopperlens.study.datasets import ta_feng

TA_FENG = Path("data/ta_feng")


def report(folder: Path) -> Iterator[dict]:
    """Whole processes, from one CSV file and the ages of half of the customers.

    The script is timed as anyone would start it, and held to one thread, which suits it better.
    """
    sales, members = folder / "ta_feng.csv", folder / "members.csv"
    lines = pd.read_parquet(TA_FENG / ta_feng.FILE)
    lines.drop(columns=["age", "area"]).to_csv(sales, index=False)
    ages = lines.groupby("CUSTOMER_ID")["age"].first()
    ages.sample(frac=0.5, random_state=0).to_csv(members)

    flags = ["--demographics", members, "--context-col", "subclass", "--out", folder / "report"]
    ours = [PROGRAM, "report", sales, *flags]
    script = [sys.executable, Path(__file__).with_name("script.py"), sales, members, folder / "out"]
    usual = {name: value for name, value in os.environ.items() if "_NUM_THREADS" not in name}
    for threads, environment in {"default threads": usual, "one thread": os.environ}.items():
        start = partial(subprocess.run, env=environment, check=True, capture_output=True)
        yield {
            "work": "`report`, Ta-Feng, half labelled",
            "peer": f"[A script](../benchmarks/script.py), {threads}",
            "ours_s": timed(partial(start, ours))[0],
            "peer_s": timed(partial(start, script))[0],
        }


def forecast(shop: str, receipts: pd.DataFrame) -> dict:
    """Both sides start from the receipts, and end with a figure for each customer."""

    def by_lifetimes() -> pd.Series:
        summary = summary_data_from_transaction_data(receipts, "customer", "time")
        histories = summary["frequency"], summary["recency"], summary["T"]
        model = BetaGeoFitter(penalizer_coef=0.001).fit(*histories)
        return model.predict(HORIZON, *histories)

    return {
        "work": f"`VisitForecast`, {shop}",
        "peer": "lifetimes",
        "ours_s": timed(lambda: sl.VisitForecast().fit(receipts).predict_proba(receipts))[0],
        "peer_s": timed(by_lifetimes)[0],
    }


def reader(folder: Path) -> dict:
    """Both sides give categories, dates and numbers."""
    file = folder / "generated.csv"
    generated.shoppers(100_000, 5_000, 49)[0].to_csv(file, index=False)
    types = dict.fromkeys(["customer", "item", "aisle"], "category")
    return {
        "work": "`read_receipts`, 5 million generated lines",
        "peer": "`pandas.read_csv`",
        "ours_s": timed(lambda: sl.read_receipts(file, context=["aisle"]))[0],
        "peer_s": timed(lambda: pd.read_csv(file, dtype=types, parse_dates=["time"]))[0],
    }


def run() -> Iterator[dict]:
    """A row a comparison. Those on Ta-Feng need `python run.py ta_feng` first."""
    with tempfile.TemporaryDirectory() as folder:
        if TA_FENG.exists():
            yield from report(Path(folder))
            yield forecast("Ta-Feng", ta_feng.tables(TA_FENG)[0])
        yield forecast("Complete Journey", complete_journey.receipts())
        yield reader(Path(folder))
