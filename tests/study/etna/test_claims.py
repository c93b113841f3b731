from itertools import product

import numpy as np
import pandas as pd
import pytest

from shopperlens.study.etna import claims


@pytest.mark.parametrize(
    ("low", "high", "beats", "alike"),
    [
        (0.004, 0.02, "supported", "undecided"),
        (0.015, 0.02, "supported", "reversed"),
        (0.001, 0.005, "smaller than published", "supported"),
        (-0.004, 0.006, "smaller than published", "supported"),
        (-0.004, 0.02, "undecided", "undecided"),
        (-0.03, -0.011, "reversed", "reversed"),
        (0.0004, 0.0096, "undecided", "supported"),  # it prints as +0.000 to +0.010
    ],
)
def test_a_gain_is_judged_against_zero_and_the_published_size(low, high, beats, alike):
    assert [claims.judge(low, high, 0.01, kind) for kind in (False, True)] == [beats, alike]


def test_cells_that_print_alike_get_the_same_verdict():
    rng = np.random.default_rng(0)
    for low, width, size in rng.uniform([-0.003, 0, 0], 0.003, (500, 3)):
        printed = (float(f"{figure:.3f}") for figure in (low, low + width, size))
        assert claims.judge(low, low + width, size) == claims.judge(*printed)


def test_gains_have_the_right_sign_and_the_paper_s_size():
    rows = [
        {"model": model, "split": split, "block": block, "HL": loss, "macF1": -loss, "wF1": loss}
        for model, loss in {"ETNA": 0.29, "ETN": 0.3}.items()
        for split, block in product(range(2), range(3))
    ]
    runs = pd.DataFrame(rows).assign(setting="tuned", task="new user", share=1.0)
    judged = claims.verdicts(runs).query("setting == 'New user'")
    assert judged["size"].tolist() == pytest.approx([0.009, 0.017, 0.024])
    assert judged["verdict"].tolist() == ["supported", "smaller than published", "reversed"]
    cell = claims.verdict_table(judged)["HL"].iloc[0]
    assert cell == "supported: +0.010 (+0.010 to +0.010); paper +0.009"
