"""Time `shopperlens report` and `score` on generated receipts, and watch their memory.

python benchmarks/scale.py                                       100 million lines in Parquet
python benchmarks/scale.py --lines 1e6 --customers 3e4 --csv     a million in one CSV
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

ITEMS, WEEKS, MEMBERS = 20_000, 52, 0.3
AGES = [f"{decade}0-{decade}9" for decade in range(2, 8)]


def generate(folder: Path, lines: int, customers: int, csv: bool) -> Path:
    """A year of sales in calendar order, so each customer's lines lie all over the files.

    Customers are heavy-tailed, each leans to some days, and gender and age tilt their items.
    """
    rng = np.random.default_rng(0)
    names = pd.Index([f"{k:08}" for k in range(customers)], name="customer")
    gender, age = rng.integers(2, size=customers), rng.integers(len(AGES), size=customers)
    members = pd.DataFrame({"gender": np.array(["F", "M"])[gender], "age": np.array(AGES)[age]})
    members.set_axis(names)[rng.random(customers) < MEMBERS].to_csv(folder / "members.csv")
    volume, habit = rng.lognormal(0, 0.9, customers), rng.integers(3, size=customers)
    items = pd.Index([f"item {k}" for k in range(ITEMS)])
    aisles = pd.Index([f"aisle {k}" for k in range(50)])
    sales = folder / ("sales.csv" if csv else "sales")
    if not csv:
        sales.mkdir()
    for week, size in enumerate(np.diff(np.linspace(0, lines, WEEKS + 1).astype(int))):
        visitor = rng.choice(customers, size // 4, p=volume / volume.sum())
        everyone = np.arange(week, customers, WEEKS)  # at least one visit each
        visitor[: len(everyone)] = everyone
        own = np.where(habit[visitor], 4 + habit[visitor], rng.integers(5, size=len(visitor)))
        day = np.where(rng.random(len(own)) < 0.6, own, rng.integers(7, size=len(own)))
        minute = 1440 * (7 * week + day) + rng.integers(480, 1320, size=len(day))
        visit = np.append(np.arange(len(day)), rng.integers(len(day), size=size - len(day)))
        visit = visit[np.lexsort([visit, minute[visit]])]
        who, what = visitor[visit], (ITEMS ** rng.random(size)).astype(int)
        what = np.where(rng.random(size) < 0.05, what - what % 2 + gender[who], what)
        what = np.where(rng.random(size) < 0.1, what - what % 12 + 2 * age[who] + what % 2, what)
        frame = pd.DataFrame(
            {
                "customer": names[who],
                "item": items[what % ITEMS],
                "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(minute[visit], "min"),
                "amount": 0.5 + what % 37 / 4,
                "aisle": aisles[what % 50],
            }
        )
        if csv:
            frame.to_csv(sales, mode="a", header=not week, index=False)
        else:
            frame.to_parquet(sales / f"week-{week:02}.parquet")
    return sales


def measure(*arguments: object) -> str:
    """Run a command. Its memory is the most that it and its children held at once."""
    command = [Path(sys.executable).with_name("shopperlens"), *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"shopperlens {arguments[0]} failed.")
    return f"| `{arguments[0]}` | {time.perf_counter() - start:,.0f} s | {peak / 1e9:.1f} GB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lines", type=float, default=1e8)
    parser.add_argument("--customers", type=float, default=1e6)
    parser.add_argument("--csv", action="store_true")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sales = generate(folder, int(flags.lines), int(flags.customers), flags.csv)
        out, scores = folder / "out", folder / "scores.parquet"
        members = "--demographics", folder / "members.csv"
        rows = [
            measure("report", sales, *members, "--context-col", "aisle", "--out", out),
            measure("score", out, sales, *members, "--out", scores),
        ]
        scored = pd.read_parquet(scores)
    print(f"{scored['lines'].sum():,} generated lines of {len(scored):,} customers", end=", ")
    print(f"{os.cpu_count()} cores, load {psutil.getloadavg()[1]:.1f}\n")
    print("| Command | Time | Peak memory |", "|---|---|---|", *rows, "", sep="\n")
    print(scored["segment"].value_counts().to_string())
    print(scored["gender source"].value_counts().to_string())


if __name__ == "__main__":
    main()
