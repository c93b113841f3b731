import pytest

import shopperlens as sl
from planted_shop import shop


@pytest.fixture(scope="session")
def tables():
    return shop()


@pytest.fixture(scope="session")
def models(tables):
    return sl.fit_models(*tables)
