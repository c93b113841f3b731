"""Generated shoppers whose rhythms are known."""

import numpy as np
import pandas as pd

MONDAY = pd.Timestamp("2024-01-01")
PROFILES = np.array(
    [
        [5, 5, 5, 5, 3, 0.5, 0.5],
        [0.3, 0.3, 0.3, 0.3, 1, 10, 1],
        [0.5, 0.3, 0.3, 0.3, 0.3, 1, 10],
        [0.3, 0.3, 0.3, 1, 10, 1, 0.3],
    ]
)


def planted_factors(
    rank,
    customers=2000,
    weeks=40,
    seed=0,
    rate=1.0,
    spread=1.0,
    mixing=0.4,
    season=0.3,
    sizes=1.0,
    overlap=0.0,
):
    """Loadings (visits a week), weekday profiles and week profiles, a column a component.

    Volume is lognormal with this `spread`, and shares are Dirichlet(`mixing` x `sizes`).
    """
    rng = np.random.default_rng(seed)
    volume = rng.lognormal(0, spread, customers)
    shares = rng.dirichlet(np.ones(rank) * mixing * sizes, customers)
    weekdays = PROFILES[:rank] / PROFILES[:rank].sum(axis=1, keepdims=True)
    phase = 2 * np.pi * (np.arange(weeks)[:, None] / weeks + rng.random(rank))
    return (
        shares * (rate * volume / volume.mean())[:, None],
        (1 - overlap) * weekdays.T + overlap / 7,
        1 + season * np.sin(phase),
    )


def planted_tensor(rank, customers=2000, weeks=40, seed=0, basket=8.0, tail=0.7, **shape):
    """Poisson visits, each a lognormal basket of lines; `basket=None` gives the visits."""
    factors = planted_factors(rank, customers, weeks, seed, **shape)
    rng = np.random.default_rng([seed, 1])
    visits = rng.poisson(np.einsum("ir,jr,kr->ijk", *factors))
    if basket is None:
        return visits.astype(float)
    cells = np.repeat(np.arange(visits.size), visits.ravel())
    lines = np.ceil(basket * rng.lognormal(-(tail**2) / 2, tail, len(cells)))
    return np.bincount(cells, lines, visits.size).reshape(visits.shape)


def receipts_of(tensor, start=MONDAY):
    """A line for each unit of a tensor, at noon, worth 2.50."""
    customer, weekday, week = (
        np.repeat(places, tensor[tensor > 0].astype(int)) for places in np.nonzero(tensor)
    )
    names = np.array([f"c{number:06}" for number in range(len(tensor))])
    time = start + pd.to_timedelta(24 * (7 * week + weekday) + 12, unit="h")
    return pd.DataFrame({"customer": names[customer], "time": time, "amount": 2.5})


def scatter_visits(matrix, seed=0):
    """A dense customers x weekdays x weeks tensor with each customer's visits on random days."""
    days = np.random.default_rng(seed).permuted(matrix.toarray(), axis=1)
    return days.reshape(len(days), -1, 7).transpose(0, 2, 1)
