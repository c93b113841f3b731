"""Every other public call, on generated receipts of one size and of ten times that size.

Each case runs in a process of its own. Its peak memory includes its data and its imports.
"""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import shopperlens as sl
from benchmarks import generated
from benchmarks.timing import timed


class Shop:
    """Generated receipts, and what is fitted to their first 3,000 customers."""

    def __init__(self, folder: str, customers: int, items: int, lines: int) -> None:
        self.folder = Path(folder)
        self.receipts, self.labels = generated.shoppers(customers, items, lines)
        self.few = self.receipts[self.receipts["customer"].cat.codes < 3000]

    @cached_property
    def model(self) -> Any:
        return sl.DemographicModel().fit(self.few, self.labels[:3000])

    @cached_property
    def tensor(self) -> Any:
        return sl.weekly_tensor(self.receipts)

    @cached_property
    def rhythms(self) -> Any:
        return sl.rank_sweep(sl.weekly_tensor(self.few), [3], 2).best(3)

    @cached_property
    def segments(self) -> Any:
        return sl.segment(self.rhythms, self.few)

    @cached_property
    def one(self) -> pd.DataFrame:
        return self.few[self.few["customer"].cat.codes == 0].astype({"customer": str, "item": str})

    @cached_property
    def csv(self) -> Path:
        self.receipts.to_csv(self.folder / "sales.csv", index=False)
        return self.folder / "sales.csv"

    @cached_property
    def members(self) -> Path:
        self.labels.to_csv(self.folder / "members.csv")
        return self.folder / "members.csv"

    def command(self, *words: object) -> None:
        program = Path(sys.executable).with_name("shopperlens")
        subprocess.run([program, *map(str, words)], check=True, capture_output=True)

    def report(self) -> None:
        self.command("report", self.csv, "--demographics", self.members, "--out", self.out)

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @cached_property
    def reported(self) -> Path:
        self.report()
        return self.out


TYPED = {"dtype": dict.fromkeys(["customer", "item"], "category"), "parse_dates": ["time"]}
FILE, MANY, MILLION = (10_000, 5_000, 49), (10_000, 5_000, 30), (100_000, 5_000, 10)
SPARSE, REPORT = (10_000, 100, 7), (3_000, 5_000, 33)
LONG, WIDE = (1_000, 5_000, 500), (5_000, 20_000, 100)
CUSTOMERS, ITEMS, LINES = range(3)
# What is timed: the smaller shop, which of its sizes grows tenfold, what is made first, the call.
CASES: dict[str, tuple[tuple[int, int, int], int, list[str], Callable[[Shop], Any]]] = {
    "`read_receipts`": (FILE, CUSTOMERS, ["csv"], lambda s: sl.read_receipts(s.csv)),
    "`pandas.read_csv`": (FILE, CUSTOMERS, ["csv"], lambda s: pd.read_csv(s.csv)),
    "`pandas.read_csv`, same types": (
        FILE,
        CUSTOMERS,
        ["csv"],
        lambda s: pd.read_csv(s.csv, **TYPED),
    ),
    "`read_demographics`": (
        MILLION,
        CUSTOMERS,
        ["members"],
        lambda s: sl.read_demographics(s.members),
    ),
    "`DemographicModel.fit`": (
        MANY,
        CUSTOMERS,
        [],
        lambda s: sl.DemographicModel().fit(s.receipts, s.labels),
    ),
    "The same, long histories": (
        LONG,
        LINES,
        [],
        lambda s: sl.DemographicModel().fit(s.receipts, s.labels),
    ),
    "The same, 20,000 and 200,000 items": (
        WIDE,
        ITEMS,
        [],
        lambda s: sl.DemographicModel().fit(s.receipts, s.labels),
    ),
    "`ETNA.fit`, an epoch": (
        MANY,
        CUSTOMERS,
        [],
        lambda s: sl.ETNA(max_epochs=1, patience=None).fit(s.receipts, s.labels),
    ),
    "An epoch, 20,000 and 200,000 items": (
        WIDE,
        ITEMS,
        [],
        lambda s: sl.ETNA(max_epochs=1, patience=None).fit(s.receipts, s.labels),
    ),
    "`predict_proba`, one customer": (
        WIDE,
        ITEMS,
        ["model", "one"],
        lambda s: s.model.predict_proba(s.one),
    ),
    "`predict_proba`, up to a million": (
        MILLION,
        CUSTOMERS,
        ["model"],
        lambda s: s.model.predict_proba(s.receipts),
    ),
    "`audience`": (MANY, CUSTOMERS, ["model"], lambda s: s.model.audience(s.receipts)),
    "`explain`, all customers": (
        REPORT,
        CUSTOMERS,
        ["model"],
        lambda s: s.model.explain(s.receipts),
    ),
    "`scores`": (MILLION, CUSTOMERS, [], lambda s: sl.scores(s.labels, s.labels[::-1])),
    "`weekly_tensor`": (MILLION, CUSTOMERS, [], lambda s: sl.weekly_tensor(s.receipts)),
    "`rank_sweep`, 2% filled": (SPARSE, CUSTOMERS, ["tensor"], lambda s: sl.rank_sweep(s.tensor)),
    "`choose_rank`, 2% filled": (SPARSE, CUSTOMERS, ["tensor"], lambda s: sl.choose_rank(s.tensor)),
    "`segment`": (
        (20_000, 100, 30),
        CUSTOMERS,
        ["rhythms"],
        lambda s: sl.segment(s.rhythms, s.receipts),
    ),
    "`transform`": (MILLION, CUSTOMERS, ["rhythms"], lambda s: s.rhythms.transform(s.receipts)),
    "`assign`": (MILLION, CUSTOMERS, ["segments"], lambda s: s.segments.assign(s.receipts)),
    "`association`": (
        MANY,
        CUSTOMERS,
        [],
        lambda s: sl.association(s.labels["age"], s.labels[["gender"]]),
    ),
    "`shopperlens check`": (FILE, CUSTOMERS, ["csv"], lambda s: s.command("check", s.csv)),
    "`shopperlens report`": (REPORT, CUSTOMERS, ["csv", "members"], Shop.report),
    "`shopperlens score`": (
        REPORT,
        CUSTOMERS,
        ["reported"],
        lambda s: s.command("score", s.out, s.csv, "--out", s.folder / "scored.csv"),
    ),
}


def measure(name: str, factor: int) -> tuple[int, float, float]:
    """The lines, the seconds and the peak gigabytes of one case."""
    sizes, grown, needs, call = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        shop = Shop(
            folder, *(size * factor if k == grown else size for k, size in enumerate(sizes))
        )
        for need in needs:
            getattr(shop, need)
        seconds, _ = timed(lambda: call(shop))
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return len(shop.receipts), seconds, peak / (2**30 if sys.platform == "darwin" else 2**20)


def run() -> Iterator[dict]:
    """A row a call."""
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        for name, (sizes, grown, *_) in CASES.items():
            (_, small, _), (lines, large, memory) = (
                pool.submit(measure, name, k).result() for k in (1, 10)
            )
            customers = sizes[0] * (10 if grown == CUSTOMERS else 1)
            yield {
                "Call": name,
                "Large input": f"{customers:,} customers, {lines / 1e6:.1f}M lines",
                "Small (s)": f"{small:.3f}",
                "Large (s)": f"{large:.3f}",
                "Growth": f"{large / small:.1f}x",
                "Peak (GB)": f"{memory:.1f}",
            }
