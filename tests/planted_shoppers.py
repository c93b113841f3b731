"""Generated shoppers whose demographics are planted in what they buy."""

import numpy as np
import pandas as pd

AGES = ["young", "middle", "old"]


def shoppers(count=300, items=40, lines=25, strength=0.8, seed=0):
    """Receipts and demographics. Gender and age tilt the items; `pet` is noise."""
    rng = np.random.default_rng(seed)
    gender, age = rng.integers(2, size=count), rng.integers(3, size=count)
    tilts = np.random.default_rng(99).normal(size=(2, items)) * strength
    taste = np.exp(np.outer(gender - 0.5, tilts[0]) + np.outer(age - 1, tilts[1]) / 2)
    bought = rng.poisson(lines * taste / taste.sum(axis=1, keepdims=True))
    bought[:, 0] += 1
    who, what = (np.repeat(axis, bought[bought > 0]) for axis in np.nonzero(bought))
    names = np.array([f"c{k:05}" for k in range(count)])
    receipts = pd.DataFrame(
        {
            "customer": names[who],
            "item": np.array([f"item {k}" for k in range(items)])[what],
            "time": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(24 * 70, size=len(who)), "h"),
            "amount": (1 + what % 7).astype(float),
            "aisle": np.array([f"aisle {k}" for k in range(6)])[what % 6],
        }
    )
    demographics = pd.DataFrame(
        {
            "gender": np.array(["F", "M"])[gender],
            "age": pd.Categorical.from_codes(age, AGES, ordered=True),
            "pet": rng.choice(["cat", "dog"], count),
        },
        index=pd.Index(names, name="customer"),
    )
    return receipts, demographics


def hide(demographics, share, seed=0):
    """The same frame with that share of its labels missing."""
    return demographics.mask(np.random.default_rng(seed).random(demographics.shape) < share)
