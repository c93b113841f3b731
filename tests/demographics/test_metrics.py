from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import shopperlens as sl
from planted_shoppers import hide
from shopperlens.demographics.metrics import auc, probability_scores
from shopperlens.study.etna.published import TABLE_2

TEST_FILE = [6, 344, 119, 947, 190, 218, 150, 110, 61, 847, 314, 1647, 162, 244, 112, 132]
ALL_USERS = [
    131,
    3169,
    1248,
    9508,
    1679,
    2262,
    1642,
    1069,
    457,
    8712,
    3092,
    16454,
    1720,
    2332,
    1155,
    1398,
]


def users(counts):
    return pd.DataFrame(np.repeat(list(product(range(2), range(4), range(2))), counts, axis=0))


def commonest(truth):
    return truth.apply(lambda column: np.full(len(column), column.mode()[0]))


def test_pop_gives_the_papers_new_user_row():
    truth = users(TEST_FILE)
    assert sl.scores(truth, commonest(truth)).to_dict() == pytest.approx(
        TABLE_2["new user"].loc["POP"].to_dict(), abs=6e-4
    )


def test_pop_gives_the_papers_partial_label_row():
    truth = users(ALL_USERS)
    mean = sum(sl.scores(hide(truth, 0.5, seed), commonest(truth)) for seed in range(5)) / 5
    assert mean.to_dict() == pytest.approx(TABLE_2["partial label"].loc["POP"].to_dict(), abs=3e-3)


def slow_scores(truth, predicted):
    pairs = []
    for customer, row in truth.dropna(how="all").iterrows():
        hidden = row.dropna()
        pairs.append((set(hidden.items()), set(predicted.loc[customer, hidden.index].items())))
    values = [np.mean([len(true - guess) / len(true) for true, guess in pairs])]
    kinds = [set(kind) for kind in {frozenset(true) for true, _ in pairs}]
    hits = np.array([sum(t == g == kind for t, g in pairs) for kind in kinds])
    support = np.array([sum(t == kind for t, _ in pairs) for kind in kinds])
    claimed = np.array([max(1, sum(g == kind for _, g in pairs)) for kind in kinds])
    for weights in (None, support):
        p, r = (np.average(hits / n, weights=weights) for n in (claimed, support))
        values += [p, r, 2 * p * r / (p + r)]
    return values


@pytest.mark.parametrize("seed", range(5))
def test_scores_match_a_slow_twin_in_any_order(seed):
    rng = np.random.default_rng(seed)
    truth = pd.DataFrame(rng.choice(list("abc"), (80, 1 + seed)))
    predicted = hide(truth.mask(rng.random(truth.shape) < 0.3, "b"), 0.05, seed + 9)
    truth = hide(truth, 0.3, seed)
    assert sl.scores(truth, predicted.iloc[::-1, ::-1]).tolist() == pytest.approx(
        slow_scores(truth, predicted)
    )


def test_forty_attributes_do_not_overflow():
    truth = pd.DataFrame(np.random.default_rng(0).integers(9, size=(30, 40)))
    predicted = truth.copy()
    predicted.iloc[:15, 0] += 1
    assert sl.scores(truth, predicted)["wR"] == pytest.approx(0.5)


def test_a_customer_without_a_prediction_is_an_error():
    truth = pd.DataFrame({"age": ["old", "young"]}, ["a", "b"])
    with pytest.raises(sl.InputError, match=r"customers of the truth have no prediction.*'b'"):
        sl.scores(truth, truth[:1])


def test_log_loss_and_auc_match_scikit_learn():
    rng = np.random.default_rng(0)
    truth = pd.DataFrame({"age": rng.choice(list("abc"), 200)})
    chances = rng.dirichlet([1, 1, 1], 200)
    ours = probability_scores(
        truth, pd.DataFrame(chances, columns=pd.MultiIndex.from_product([["age"], list("abc")]))
    )
    assert ours["log loss"] == pytest.approx(log_loss(truth["age"], chances))
    assert ours["AUC age"] == pytest.approx(roc_auc_score(truth["age"], chances, multi_class="ovr"))


def test_auc_counts_a_tie_as_half_and_passes_over_an_empty_class():
    rng = np.random.default_rng(0)
    codes, score = rng.integers(2, size=100), rng.integers(4, size=100) / 4
    chances = np.column_stack([1 - score, score, np.zeros(100)])
    assert auc(chances, codes) == pytest.approx(roc_auc_score(codes, score))
    assert np.isnan(auc(chances, np.zeros(100, int)))


@pytest.mark.parametrize("same", [[True, False], ["true", "false"], [1.0, 0.0], ["1", "0"]])
def test_labels_match_whatever_type_holds_them(same):
    truth, predicted = pd.DataFrame({0: same}, dtype=object), pd.DataFrame({"0": [1, 0]})
    assert sl.scores(truth, predicted)["HL"] == 0
    assert sl.scores(truth, 1 - predicted)["HL"] == 1
