import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from scipy.special import logit
from sklearn.linear_model import Ridge

import shopperlens as sl
from planted_shoppers import hide, shoppers
from shopperlens.demographics.metrics import probability_scores
from shopperlens.demographics.recommended import head, ridge

RECEIPTS, TRUTH = shoppers(4000, strength=0.4)
KNOWN, NEW = TRUTH[:1500], TRUTH[1500:]


@pytest.fixture(scope="module")
def model():
    return sl.DemographicModel().fit(RECEIPTS, KNOWN)


def loss(fit, truth=NEW, receipts=RECEIPTS, known=None):
    return probability_scores(truth, fit.predict_proba(receipts, known)[list(truth)])["log loss"]


@pytest.mark.parametrize("block", [ridge.BLOCK, 40])
def test_ridge_matches_scikit_learn_for_every_fold_and_strength(monkeypatch, block):
    monkeypatch.setattr(ridge, "BLOCK", block)
    monkeypatch.setattr(ridge, "TOLERANCE", 1e-6)
    rng = np.random.default_rng(0)
    view = sparse.random_array((90, 30), density=0.2, rng=rng, format="csr")
    targets, folds = rng.normal(size=(90, 10)), np.arange(90) % 3
    targets[rng.random(90) < 0.3, 9] = np.nan
    kernel = ridge.Kernel([view[:, :10] * 2, view[:, 10:]], [0.5, 1], torch.device("cpu"))
    scores, duals = ridge.cross_fit(kernel, targets, folds)
    dense, known = view.toarray(), np.isfinite(targets[:, 9])
    for k, strength in enumerate(ridge.STRENGTHS):
        rows = known & (folds != 1)
        expected = Ridge(strength).fit(dense[rows], targets[rows, 9]).predict(dense[folds == 1])
        np.testing.assert_allclose(
            scores[folds == 1, 9, k], expected - targets[rows, 9].mean(), atol=1e-3
        )
        parts = [known & (folds != fold) for fold in range(3)]
        weights = np.mean([Ridge(strength).fit(dense[p], targets[p, 9]).coef_ for p in parts], 0)
        np.testing.assert_allclose(dense.T @ duals[:, 9, k], weights, atol=1e-3)


def test_the_head_learns_the_same_in_parts(model, monkeypatch):
    monkeypatch.setattr(head, "ROWS_AT_ONCE", 400)
    in_parts = sl.DemographicModel().fit(RECEIPTS, KNOWN).predict_proba(RECEIPTS)
    monkeypatch.undo()
    np.testing.assert_allclose(in_parts, model.predict_proba(RECEIPTS), atol=2e-3)


def test_it_does_as_well_as_logistic_regression_tuned_in_hindsight(model):
    rivals = [sl.Logistic(weighting=w, C=c) for w in ("log", "tf-idf") for c in (0.1, 1, 10)]
    assert loss(model) < min(loss(rival.fit(RECEIPTS, KNOWN)) for rival in rivals)


def test_on_a_weak_binary_attribute_it_keeps_up_with_tuned_logistic_regression():
    gains = np.zeros(2)
    for seed in range(6):
        receipts, truth = shoppers(3600, items=200, lines=40, strength=0.15, seed=seed)
        receipts, known, rest = receipts[["customer", "item"]], truth[["gender"]][:600], truth[600:]

        def loss_on(labels, model, known=known, receipts=receipts):
            chances = model.fit(receipts, known).predict_proba(receipts)
            return probability_scores(labels, chances)["log loss"]

        grid = [sl.Logistic(weighting=w, C=c) for w in ("log", "tf-idf") for c in (0.3, 1, 4)]
        tuned = min(grid, key=lambda model: loss_on(known[450:], model, known[:450]))
        gains += [
            loss_on(rest, sl.POP()) - loss_on(rest, m) for m in (sl.DemographicModel(), tuned)
        ]
    assert gains[0] >= 0.9 * gains[1] > 0


def test_its_own_check_foretells_new_customers(model):
    assert model.quality_["learned"].to_dict() == {"gender": True, "age": True, "pet": False}
    assert model.quality_["log loss"].sum() == pytest.approx(loss(model), abs=0.06)
    assert "pet cannot be predicted" in model.summary()
    assert "unlike" not in model.summary()


def test_it_is_calibrated(model):
    chance = model.predict_proba(RECEIPTS).loc[NEW.index, ("gender", "F")]
    bins = (
        pd.DataFrame({"said": chance, "was": NEW["gender"] == "F"})
        .groupby(pd.qcut(chance, 5))
        .mean()
    )
    assert (bins["said"] - bins["was"]).abs().mean() < 0.03


@pytest.mark.parametrize(("labels", "seed"), [(150, 0), (600, 1), (1500, 2)])
def test_on_shuffled_labels_it_learns_nothing_and_says_so(labels, seed):
    shuffled = TRUTH.sample(frac=1, random_state=seed).set_axis(TRUTH.index)
    fit, base = (kind().fit(RECEIPTS, shuffled[:labels]) for kind in (sl.DemographicModel, sl.POP))
    assert loss(fit, shuffled[1500:]) < 1.01 * loss(base, shuffled[1500:])
    assert fit.summary().count("nothing was learned") == 3


@pytest.mark.parametrize("column", ["time", "amount", "aisle"])
def test_each_kind_of_input_is_read(column):
    rng = np.random.default_rng(0)
    cat = (RECEIPTS["customer"].map(TRUTH["pet"]) == "cat") & (rng.random(len(RECEIPTS)) < 0.2)
    mark = {"time": pd.Timestamp("2024-01-06 03:00"), "amount": 99.0, "aisle": "aisle 2"}[column]
    receipts = RECEIPTS.assign(**{column: RECEIPTS[column].mask(cat, mark)})
    assert sl.DemographicModel().fit(receipts, KNOWN[:500]).quality_.loc["pet", "AUC"] > 0.8


def test_order_of_classes_helps():
    receipts, truth = shoppers(2300, strength=0.3, seed=1)
    fine = truth["age"].cat.codes * 3 + np.random.default_rng(0).integers(4, size=len(truth))
    frames = [
        pd.DataFrame({"age": pd.Categorical(fine, ordered=flag)}, truth.index)
        for flag in (True, False)
    ]
    ordered, unordered = (
        loss(sl.DemographicModel().fit(receipts, f[:300]), f[300:], receipts) for f in frames
    )
    assert ordered < unordered - 0.01


def test_declared_attributes_sharpen_the_rest():
    flip = np.random.default_rng(0).random(len(TRUTH)) < 0.1
    linked = TRUTH.assign(garden=(TRUTH["pet"] == "dog") ^ flip)
    fit = sl.DemographicModel().fit(RECEIPTS, hide(linked[:1500], 0.4))
    garden = linked[1500:][["garden"]]
    assert loss(fit, garden) > 0.68
    assert loss(fit, garden, known=linked[["pet"]]) < 0.35  # the entropy of a 10% flip is 0.325


def test_unknown_is_answered_below_the_confidence(model):
    sure = model.predict_proba(RECEIPTS)["age"].max(axis=1) >= 0.6
    assert 0 < sure.mean() < 1
    assert model.predict(RECEIPTS, confidence=0.6)["age"].notna().equals(sure)


def test_explanations_add_up_to_the_log_odds(model):
    receipts = pd.concat(
        [RECEIPTS[:300], RECEIPTS[:1].assign(customer="new", item="kelp", aisle="sea")]
    )
    parts = model.explain(receipts)
    np.testing.assert_allclose(
        parts.groupby("customer").sum(), logit(model.predict_proba(receipts)), atol=1e-9
    )
    own = model.explain(RECEIPTS, "c00003")
    pd.testing.assert_frame_equal(own, parts.loc[["c00003"]])
    bought = set(RECEIPTS.query("customer == 'c00003'")["item"])
    assert set(own.xs("item", level="source").index.get_level_values("name")) == bought | {
        "(all they did not buy)"
    }


def test_top_items_are_the_planted_ones(model):
    shares = pd.crosstab(
        RECEIPTS["item"], RECEIPTS["customer"].map(TRUTH["gender"]), normalize="index"
    )
    top = model.top_items(3).query("source == 'item' and `class` == 'M'")
    assert len(top) == 3
    assert set(top["name"]) <= set(shares["M"].nlargest(6).index)


def test_audience_intervals_cover_the_true_mix(model):
    receipts = RECEIPTS[RECEIPTS["customer"].isin(NEW.index)]
    groups = pd.Series(np.arange(len(NEW)) % 25, NEW.index)
    table = model.audience(receipts, by=groups).xs("age", level="attribute")
    true = pd.crosstab(groups, NEW["age"], normalize="index").stack().to_numpy()
    assert ((table["low"] <= true) & (true <= table["high"])).mean() >= 0.9
    assert (table["high"] - table["low"]).max() < 0.2


def test_an_audience_that_is_all_declared_is_exact(model):
    row = model.audience(RECEIPTS, known=TRUTH).loc[("gender", "F")]
    assert row[["share", "low", "high"]].tolist() == pytest.approx(
        [(TRUTH["gender"] == "F").mean()] * 3
    )


@pytest.mark.parametrize(
    "restated",
    [
        TRUTH["age"].astype(str),
        TRUTH["age"].cat.codes * 20 + 20 + np.arange(len(TRUTH)) % 20,
        TRUTH["age"] == "old",
    ],
    ids=["the same", "in years", "coarser"],
)
def test_a_column_that_restates_an_attribute_is_refused_by_name(restated):
    with pytest.raises(sl.InputError, match="'Age group' restates the attribute 'age'"):
        sl.DemographicModel().fit(
            RECEIPTS.assign(**{"Age group": RECEIPTS["customer"].map(restated)}), KNOWN
        )


def test_a_home_store_or_a_receipt_number_is_no_restatement(model):
    number = RECEIPTS["customer"].str[1:].astype(int)
    receipts = RECEIPTS.assign(store=number % 30, card=number, chain="ours")
    assert loss(sl.DemographicModel().fit(receipts, KNOWN), receipts=receipts) < 1.01 * loss(model)


def test_it_says_when_the_labelled_shop_unlike_the_rest():
    heavy = RECEIPTS["customer"].value_counts().index[:800]
    for labelled in (TRUTH.loc[heavy], TRUTH[TRUTH["gender"] == "F"]):
        assert "shop unlike the rest" in sl.DemographicModel().fit(RECEIPTS, labelled).summary()


def test_a_class_of_one_member_is_skipped_with_the_reason():
    known = KNOWN[:200].copy()
    known.iloc[0, 0] = "X"
    fit = sl.DemographicModel().fit(RECEIPTS, known)
    assert fit.skipped_ == {"gender: X": "the class has a single member"}
    assert fit.predict(RECEIPTS, known=known).iloc[0]["gender"] == "X"


def test_a_short_file_still_beats_the_base_rates(model):
    fortnight = RECEIPTS[RECEIPTS["time"] < "2024-01-15"]
    truth = NEW[NEW.index.isin(fortnight["customer"])]
    assert loss(model, truth, fortnight) < loss(sl.POP().fit(RECEIPTS, KNOWN), truth, fortnight)


@pytest.mark.parametrize("share", [0.3, 0.7])
def test_a_restatement_is_found_where_many_lines_say_unknown(share):
    said = hide(TRUTH, share)["gender"].fillna("not given")
    with pytest.raises(sl.InputError, match="'Sex' restates the attribute 'gender'"):
        sl.DemographicModel().fit(RECEIPTS.assign(Sex=RECEIPTS["customer"].map(said)), KNOWN)


def test_a_department_that_follows_from_the_item_is_no_restatement():
    department = KNOWN["gender"].map({"F": "Womenswear", "M": "Menswear"})
    item = department + (np.arange(len(KNOWN)) % 9).astype(str)
    receipts = pd.DataFrame({"item": item, "department": department}).reset_index()
    assert sl.DemographicModel().fit(receipts, KNOWN).quality_["accuracy"]["gender"] == 1


def test_a_line_with_no_time_counts_for_its_item_but_for_no_hour(model):
    lines = RECEIPTS[RECEIPTS["customer"] == "c00000"]
    undated = lines.assign(time=lines["time"].where(np.arange(len(lines)) == 0))
    parts = model.explain(undated).index.to_frame().query("not name.str.startswith('(')")
    hours = parts["name"][parts["source"] == "weekday and hour"]
    assert hours.tolist() == [f"{lines['time'].iloc[0]:%A %H}:00"]
    assert {*parts["name"][parts["source"] == "item"]} == {*lines["item"]}
