"""Every other public call, on generated receipts of one size and of ten times that size.

Each case runs in a process of its own, so that none finds memory that another has warmed.
"""

import multiprocessing
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import shopperlens as sl
from benchmarks import generated
from benchmarks.timing import shopperlens, timed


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
    def habits(self) -> Any:
        return sl.HabitModel().fit(self.few)

    @cached_property
    def forecast(self) -> Any:
        return sl.VisitForecast().fit(self.few)

    @cached_property
    def csv(self) -> Path:
        self.receipts.to_csv(self.folder / "sales.csv", index=False)
        return self.folder / "sales.csv"

    @cached_property
    def members(self) -> Path:
        self.labels.to_csv(self.folder / "members.csv")
        return self.folder / "members.csv"

    def report(self) -> Path:
        shopperlens("report", self.csv, "--demographics", self.members, "--out", self.folder / "r")
        return self.folder / "r"

    @cached_property
    def reported(self) -> Path:
        return self.report()

    def score(self) -> None:
        shopperlens("score", self.reported, self.csv, "--out", self.folder / "scores.csv")

    def list(self) -> None:
        shopperlens("list", self.reported, "--where", "gender=F", "--out", self.folder / "list.csv")


class Case(NamedTuple):
    customers: int  # of the smaller shop
    lines: int  # a customer
    needs: str  # the attributes of `Shop` that are made before the clock starts
    call: Callable[[Shop], Any]


def fit(model: Any, shop: Shop) -> Any:
    return model.fit(shop.receipts, shop.labels)


ITEMS = 5_000
CASES = {
    "shopperlens check": Case(10_000, 49, "csv", lambda s: shopperlens("check", s.csv)),
    "shopperlens report": Case(3_000, 33, "csv members", Shop.report),
    "shopperlens score": Case(3_000, 33, "reported", Shop.score),
    "shopperlens list": Case(3_000, 33, "reported", Shop.list),
    "read_receipts": Case(10_000, 49, "csv", lambda s: sl.read_receipts(s.csv)),
    "read_demographics": Case(100_000, 1, "members", lambda s: sl.read_demographics(s.members)),
    "DemographicModel.fit": Case(10_000, 30, "", lambda s: fit(sl.DemographicModel(), s)),
    "ETNA.fit": Case(10_000, 30, "", lambda s: fit(sl.ETNA(max_epochs=1, patience=None), s)),
    "predict_proba": Case(100_000, 10, "model", lambda s: s.model.predict_proba(s.receipts)),
    "audience": Case(10_000, 30, "model", lambda s: s.model.audience(s.receipts, by="aisle")),
    "explain": Case(3_000, 33, "model", lambda s: s.model.explain(s.receipts)),
    "scores": Case(100_000, 1, "", lambda s: sl.scores(s.labels, s.labels[::-1])),
    "HabitModel.fit": Case(10_000, 30, "", lambda s: sl.HabitModel().fit(s.receipts)),
    "HabitModel.assign": Case(100_000, 10, "habits", lambda s: s.habits.assign(s.receipts)),
    "VisitForecast.fit": Case(10_000, 30, "", lambda s: sl.VisitForecast().fit(s.receipts)),
    "VisitForecast.outlook": Case(
        100_000, 10, "forecast", lambda s: s.forecast.outlook(s.receipts)
    ),
    "weekly_tensor": Case(100_000, 10, "", lambda s: sl.weekly_tensor(s.receipts)),
    "rank_sweep": Case(10_000, 7, "tensor", lambda s: sl.rank_sweep(s.tensor)),
    "choose_rank": Case(10_000, 7, "tensor", lambda s: sl.choose_rank(s.tensor)),
    "segment": Case(20_000, 30, "rhythms", lambda s: sl.segment(s.rhythms, s.receipts)),
    "Rhythms.transform": Case(100_000, 10, "rhythms", lambda s: s.rhythms.transform(s.receipts)),
    "Segments.assign": Case(100_000, 10, "segments", lambda s: s.segments.assign(s.receipts)),
    "association": Case(10_000, 1, "", lambda s: sl.association(s.labels["age"], s.labels)),
}


def measure(name: str, factor: int) -> tuple[int, float]:
    """The lines and the seconds of one case."""
    case = CASES[name]
    for public in sl.__all__:  # so that no run pays for imports
        getattr(sl, public)
    with tempfile.TemporaryDirectory() as folder:
        shop = Shop(folder, factor * case.customers, ITEMS, case.lines)
        for need in case.needs.split():
            getattr(shop, need)
        return len(shop.receipts), timed(lambda: case.call(shop))[0]


def run() -> Iterator[dict]:
    """A row a call."""
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        for name, case in CASES.items():
            (_, small), (lines, large) = (pool.submit(measure, name, k).result() for k in (1, 10))
            yield {
                "Call": f"`{name}`",
                "Customers": f"{10 * case.customers:,}",
                "Lines": f"{lines / 1e6:.1f}M",
                "Seconds": f"{large:.2f}",
                "At a tenth": f"{small:.3f}",
                "Growth": f"{large / small:.1f}x",
            }
