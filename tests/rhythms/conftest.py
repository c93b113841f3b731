import pytest

import shopperlens as sl
from planted_rhythms import planted_tensor, receipts_of


@pytest.fixture(scope="session")
def shop():
    """Generated receipts of 400 customers over 20 weeks, with three rhythms."""
    return receipts_of(planted_tensor(3, 400, 20, basket=3, rate=1.5, spread=0.8))


@pytest.fixture(scope="session")
def rhythms(shop):
    return sl.rank_sweep(sl.weekly_tensor(shop), [3], restarts=8).best(3)


@pytest.fixture(scope="session")
def segments(rhythms, shop):
    return sl.segment(rhythms, shop)
