"""What every model promises."""

import io
import zipfile
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import shopperlens as sl
from planted_shoppers import hide, shoppers

RECEIPTS, TRUTH = shoppers(260, strength=1.2)
KNOWN = hide(TRUTH[:200], 0.15)
QUICK = {"learning_rate": 0.02, "max_epochs": 15, "dimension": 16}
MODELS = {kind.__name__: kind(**QUICK) for kind in (sl.JNE, sl.SNE, sl.SEP, sl.ETN, sl.ETNA)}
MODELS |= {kind.__name__: kind() for kind in (sl.POP, sl.SVD, sl.Logistic, sl.DemographicModel)}
MODELS["Boosting"] = sl.Boosting(learning_rate=0.5)
MODELS |= {
    kind.__name__: kind(learning_rate=0.02, max_epochs=8) for kind in (sl.GRU, sl.Transformer)
}
ON_DEVICES = [name for name, model in MODELS.items() if hasattr(model, "device")]
every_model = pytest.mark.parametrize("name", MODELS)


@cache
def fitted(name):
    return clone(MODELS[name]).fit(RECEIPTS, KNOWN)


def same(first, second, atol=1e-6):
    pd.testing.assert_frame_equal(first, second, atol=atol, rtol=0)


@every_model
def test_it_gives_every_customer_probabilities_and_learns(name):
    chances, guesses = fitted(name).predict_proba(RECEIPTS), fitted(name).predict(RECEIPTS)
    assert chances.index.tolist() == TRUTH.index.tolist()
    assert chances["age"].columns.tolist() == ["young", "middle", "old"]
    np.testing.assert_allclose(chances.T.groupby(level=0).sum(), 1)
    assert guesses["age"].cat.ordered
    assert (guesses["gender"] == chances["gender"].idxmax(axis=1)).all()
    assert (sl.scores(TRUTH[200:][["gender"]], guesses)["HL"] < 0.15) == (name != "POP")


@every_model
def test_order_of_lines_and_of_labels_changes_nothing(name):
    shuffled = RECEIPTS.sample(frac=1, random_state=0)
    again = clone(MODELS[name]).fit(shuffled, KNOWN[::-1])
    same(again.predict_proba(shuffled), fitted(name).predict_proba(RECEIPTS))


@every_model
def test_a_customer_scores_the_same_alone(name):
    alone = fitted(name).predict_proba(RECEIPTS[RECEIPTS["customer"] == "c00007"])
    same(alone, fitted(name).predict_proba(RECEIPTS).loc[["c00007"]])
    assert fitted(name).predict(RECEIPTS[:0]).shape == (0, 3)


@every_model
def test_unseen_items_are_ignored_and_counted(name):
    model = clone(MODELS[name]).fit(RECEIPTS[["customer", "item"]], KNOWN)
    asked = pd.DataFrame({"customer": list("aabc"), "item": ["item 3", "kelp", "kelp", "item 3"]})
    chances = model.predict_proba(asked)
    np.testing.assert_allclose(chances.loc["a"], chances.loc["c"], atol=1e-6)
    assert chances.loc["b", "gender"].to_dict() == pytest.approx(
        KNOWN["gender"].value_counts(normalize=True).to_dict()
    )
    assert model.coverage(asked).to_dict("list") == {
        "lines": [2, 1, 1],
        "unseen": [1, 1, 0],
        "base_rates": [False, True, False],
    }


@every_model
def test_declared_values_stand(name):
    declared = pd.DataFrame({"gender": ["M", "X", None]}, TRUTH.index[:3])
    guesses = fitted(name).predict(RECEIPTS, known=declared, confidence=1)
    assert guesses["gender"][:2].tolist() == ["M", "X"]
    assert guesses["pet"].isna().all()
    assert fitted(name).predict_proba(RECEIPTS, known=declared).iloc[0]["gender"].tolist() == [0, 1]


@every_model
def test_it_saves_and_loads_without_pickle(name, tmp_path):
    fitted(name).save(tmp_path / "model")
    loaded = sl.load(tmp_path / "model")
    assert type(loaded) is type(MODELS[name])
    same(loaded.predict_proba(RECEIPTS), fitted(name).predict_proba(RECEIPTS), atol=0)
    with zipfile.ZipFile(tmp_path / "model") as archive:
        for member in archive.namelist():
            assert b"c00007" not in archive.read(member)
            assert (
                member.endswith((".json", ".parquet"))
                or np.load(io.BytesIO(archive.read(member))).dtype.kind == "f"
            )


@every_model
def test_a_clone_is_unfitted_and_says_so(name, tmp_path):
    fresh = clone(fitted(name))
    assert fresh.get_params() == MODELS[name].get_params()
    for use in (lambda: fresh.predict(RECEIPTS), lambda: fresh.save(tmp_path / "model")):
        with pytest.raises(NotFittedError, match="Call fit"):
            use()


@every_model
def test_twelve_customers_and_an_attribute_of_one_class(name):
    model = clone(MODELS[name]).fit(RECEIPTS, TRUTH[:12].assign(country="NZ"))
    assert "fewer than two classes" in model.skipped_["country"]
    assert np.isfinite(model.predict_proba(RECEIPTS)).all(axis=None)


@every_model
def test_many_attributes_of_any_type(name):
    rng = np.random.default_rng(0)
    labels = pd.DataFrame(
        {f"a{k}": rng.integers(2 + k % 4, size=80) for k in range(7)}, TRUTH.index[:80]
    )
    labels = labels.assign(flag=labels["a0"] > 0, band=pd.cut(rng.random(80), 3))
    guesses = clone(MODELS[name]).fit(RECEIPTS, hide(labels, 0.3)).predict(RECEIPTS)
    assert guesses.shape == (260, 9)
    assert sl.scores(labels, guesses)["HL"] < 0.7


@pytest.mark.parametrize("name", ["ETNA", "Logistic", "DemographicModel"])
def test_duckdb_gives_what_pandas_does(name):
    relation = duckdb.connect().from_df(RECEIPTS)
    same(
        clone(MODELS[name]).fit(relation, KNOWN).predict_proba(relation),
        fitted(name).predict_proba(RECEIPTS),
    )


@pytest.mark.parametrize("name", ON_DEVICES)
def test_no_tensor_is_made_on_the_default_device(name):
    with torch.device("meta"):
        chances = (
            clone(MODELS[name])
            .set_params(device="cpu")
            .fit(RECEIPTS, KNOWN)
            .predict_proba(RECEIPTS)
        )
    same(chances, fitted(name).predict_proba(RECEIPTS), atol=0.02)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", ON_DEVICES)
def test_cuda_agrees_with_the_cpu(name):
    models = [clone(MODELS[name]).set_params(device=device) for device in ("cpu", "cuda")]
    same(*(model.fit(RECEIPTS, KNOWN).predict_proba(RECEIPTS) for model in models), atol=0.02)


@pytest.mark.parametrize("name", ON_DEVICES)
def test_cuda_without_a_gpu_is_an_error(name, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(sl.InputError, match="no GPU"):
        clone(MODELS[name]).set_params(device="cuda").fit(RECEIPTS, KNOWN)


@pytest.mark.parametrize(
    ("receipts", "labels", "message"),
    [
        (RECEIPTS, KNOWN.rename(index=str.upper), "c00000.*C00000"),
        (RECEIPTS.drop(columns="item"), KNOWN, "no 'item' column"),
        (RECEIPTS, pd.concat([TRUTH, TRUTH[:1].assign(pet="fish")]), "'c00000' disagree on 'pet'"),
        (RECEIPTS, TRUTH.assign(name=TRUTH.index), "'name' has 260 classes"),
        ("sales.csv", KNOWN, "read_receipts"),
    ],
)
def test_bad_input_is_named_and_leaves_the_fit_alone(receipts, labels, message):
    model = sl.POP().fit(RECEIPTS, KNOWN)
    with pytest.raises(sl.InputError, match=message):
        model.fit(receipts, labels)
    same(model.predict_proba(RECEIPTS), fitted("POP").predict_proba(RECEIPTS))


def test_ids_that_match_only_in_part_are_refused():
    padded = RECEIPTS.assign(customer=RECEIPTS["customer"].str[-3:])
    with pytest.raises(sl.InputError, match=r"leading zeros.*'000'.*'0'"):
        sl.POP().fit(padded, TRUTH.rename(index=lambda name: int(name[1:])))


def test_declared_attributes_under_other_names_are_refused():
    with pytest.raises(sl.InputError, match=r"'GENDER'.*'gender'"):
        fitted("POP").predict(RECEIPTS, known=KNOWN.rename(columns=str.upper))


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a GPU that cannot be used")
def test_auto_falls_back_on_a_card_that_pytorch_cannot_use(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    same(
        sl.DemographicModel().fit(RECEIPTS, KNOWN).predict_proba(RECEIPTS),
        fitted("DemographicModel").predict_proba(RECEIPTS),
    )


def test_a_misspelt_weighting_is_refused():
    with pytest.raises(sl.InputError, match=r"'tfidf'. Use 'tf-idf'"):
        sl.Logistic(weighting="tfidf").fit(RECEIPTS, KNOWN)


def test_a_class_written_two_ways_is_one():
    known = pd.DataFrame({"kids": [1, "1", 1.0, "many"]}, TRUTH.index[:4])
    assert sl.POP().fit(RECEIPTS, known).base_rates_.tolist() == [0.75, 0.25]
