"""Generated receipts of any size, for timing."""

import numpy as np
import pandas as pd


def shoppers(customers: int, items: int, lines: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Heavy-tailed customers with about `lines` each, whose gender and age tilt their items."""
    rng = np.random.default_rng(0)
    gender, age = rng.integers(2, size=customers), rng.integers(6, size=customers)
    who = np.repeat(
        np.arange(customers), 1 + rng.poisson(lines * rng.lognormal(-0.4, 0.9, customers))
    )
    tilts, popularity = rng.normal(size=(2, items)) / lines**0.5, 1 / (np.arange(items) + 20)
    what, kind = np.empty(len(who), int), (gender * 6 + age)[who]
    for k in range(12):
        taste = popularity * np.exp(2 * tilts[0] * (k // 6) + tilts[1] * (k % 6 - 2.5))
        what[kind == k] = rng.choice(items, (kind == k).sum(), p=taste / taste.sum())
    names = pd.Index([f"c{k:07}" for k in range(customers)], name="customer")
    day = np.where(rng.random(len(who)) < 0.5, who % 3 + 4, rng.integers(7, size=len(who)))
    receipts = {
        "customer": pd.Categorical.from_codes(who, names.rename(None)),
        "item": pd.Categorical.from_codes(what, [f"item {k}" for k in range(items)]),
        "time": pd.Timestamp("2024-01-01")
        + pd.to_timedelta(day + 7 * rng.integers(52, size=len(who)), "D"),
        "amount": 0.5 + what % 40 / 4,
        "aisle": pd.Categorical.from_codes(what % 50, [f"aisle {k}" for k in range(50)]),
    }
    labels = {
        "gender": pd.Categorical.from_codes(gender, ["F", "M"]),
        "age": pd.Categorical.from_codes(age, [f"{k}0s" for k in range(2, 8)], ordered=True),
    }
    return pd.DataFrame(receipts), pd.DataFrame(labels, names)
