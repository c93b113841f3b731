"""The logistic baseline, beside scikit-learn on the same features."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import shopperlens as sl


@pytest.mark.parametrize(("customers", "items"), [(60, 400), (60, 40), (600, 40)])
def test_it_is_a_regression_on_scaled_log_counts_however_few_the_customers(customers, items):
    rng = np.random.default_rng(0)
    bands = np.arange(customers) % 3
    counts = rng.poisson(rng.gamma(4, 0.5, (3, items))[bands])
    counts[1] = counts[0]  # twins, whose table of products has no Cholesky factor of its own
    names = pd.Index([f"c{number:03}" for number in range(customers)])
    who, what = np.repeat(np.indices(counts.shape).reshape(2, -1), counts.ravel(), axis=1)
    receipts = pd.DataFrame({"customer": names[who], "item": what})

    model = sl.Logistic(C=0.5).fit(receipts, pd.DataFrame({"band": bands}, names))

    features = np.log1p(counts) / np.sqrt(np.log1p(counts).var(axis=0).sum())
    theirs = LogisticRegression(alpha=2, tol=1e-9).fit(features, bands)
    np.testing.assert_allclose(
        model.predict_proba(receipts), theirs.predict_proba(features), atol=2e-3
    )


@pytest.mark.filterwarnings("ignore:.*[Ll]ine [Ss]earch")  # it starts at the best fit
@pytest.mark.parametrize("extra", [0, 1])
def test_customers_who_all_but_buy_the_same_get_the_base_rates(extra):
    names = [f"c{number:02}" for number in range(40)]
    lines = [(name, item) for name in names for item in range(300)] * 3 + [("c00", 0)] * extra
    receipts = pd.DataFrame(lines, columns=["customer", "item"])
    model = sl.Logistic(C=0.1).fit(receipts, pd.DataFrame({"band": [0, 1, 1, 1] * 10}, names))
    np.testing.assert_allclose(model.predict_proba(receipts)[1:], [[0.25, 0.75]] * 39, atol=0.02)
