"""How many patterns customers' own visits bear out. Segments and rhythms are both judged here.

A habit recurs: some of a customer's weeks foretell their others. So a mixture is fitted to half of
the customers, and each of the rest has one half of their weeks foretold from the other. What the
same steps gain on a shuffled shop is taken off, since that comes from the shop's calendar.
"""

import numpy as np
import pandas as pd

from shopperlens.rhythms.habits.mixture import Blending, Cells, Grower
from shopperlens.rhythms.habits.shuffling import shuffled
from shopperlens.rhythms.visits import Visits

MAX_CUSTOMERS, MAX_VISITS = 20_000, 400_000  # behind a fit; more would change it little
MIN_CUSTOMERS = 10  # who came back; fewer cannot be halved and still give a standard error
STANDARD_ERRORS = 3
# Bits a visit. Less is no use, and comes even without habits: those who come twice in a day have an
# earlier first purchase. The weakest real shop that was tried gains over three times as much.
LEAST_BITS = 0.005
ENOUGH_BITS = 0.03  # a visit: what a small but plainly separate group adds, at the least


def weigh(
    visits: Visits,
    cells: Cells,
    blending: Blending,
    sizes: list[int],
    min_share: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row for each number of patterns in `sizes`, from 1 up, judged on returning customers.

    `gain` is in bits a visit over one pattern, less `gain_shuffled`. A size is `accepted` if what
    it has `added` to the last one accepted is above `gain_needed`. On real shops the gain creeps up
    with every pattern, so beside being clear of noise, each must add `min_share` of the gain, or
    else `ENOUGH_BITS`.
    """
    real = control = np.zeros((max(sizes), 1))
    if len(visits.customers) >= MIN_CUSTOMERS:
        half = rng.permutation(len(visits.customers)) % 2 == 0
        real, control = (
            _gains(shop, half, cells, blending, max(sizes), rng) / len(visits)
            for shop in (visits, shuffled(visits, rng))
        )
    net, rows, last = real - control, [], 1
    for size in sizes:
        gain, added = net[size - 1].sum(), net[size - 1] - net[last - 1]
        noise = added.std() * np.sqrt(len(added))
        worth = min(min_share * gain, ENOUGH_BITS) * (size - last)
        needed = max(worth, STANDARD_ERRORS * noise, LEAST_BITS if last == 1 and size > 1 else 0)
        accepted = size == 1 or added.sum() > needed
        last = size if accepted else last
        verdict = "accepted" if accepted else "gains too little"
        rows.append([gain, control[size - 1].sum(), added.sum(), needed, verdict])
    return pd.DataFrame(rows, sizes, ["gain", "gain_shuffled", "added", "gain_needed", "verdict"])


def chosen_size(evidence: pd.DataFrame) -> int:
    """The last size that `weigh` accepted."""
    return int(evidence.index[evidence["verdict"] == "accepted"].max())


def _gains(
    visits: Visits,
    half: np.ndarray,
    cells: Cells,
    blending: Blending,
    most: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Sizes x customers: the bits gained over one pattern, by mixtures of the other customers."""
    odd, even = (
        cells.count(visits.only(side)) for side in (visits.in_odd_half, ~visits.in_odd_half)
    )
    bits = np.zeros((most, len(half)))
    for judged in (half, ~half):
        grower = Grower((odd + even)[~judged], cells, blending)
        first, second = odd[judged], even[judged]
        for size, mixture in enumerate(grower.grow(most, rng)):
            bits[size, judged] = mixture.foretell(first, second) + mixture.foretell(second, first)
    return bits - bits[0]
