"""A generated shop with both halves planted: items tell gender, and gender tilts the weekday."""

import numpy as np
import pandas as pd

from planted_shoppers import shoppers


def shop(count=240, weeks=12, lines=50):
    """Receipts, and the demographics of three quarters of the customers."""
    receipts, demographics = shoppers(count, lines=lines, strength=1.2)
    rng, size = np.random.default_rng(0), len(receipts)
    contrary = np.arange(count) % 4 == 0
    saturday = (demographics["gender"].eq("F") ^ contrary).reindex(receipts["customer"])
    usual = np.where(saturday, 5, rng.integers(4, size=size))
    day = np.where(rng.random(size) < 0.85, usual, rng.integers(7, size=size))
    hours = 24 * (day + 7 * rng.integers(weeks, size=size)) + rng.integers(24, size=size)
    receipts["time"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h")
    return receipts, demographics[: count * 3 // 4]
