"""A model meets later labels and items on its own terms."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import shopperlens as sl
from planted_shoppers import shoppers

RECEIPTS, TRUTH = shoppers(330, strength=1.2)
MEMBERS = TRUTH[["gender"]].assign(
    income=20_000 + 9_000.0 * TRUTH["age"].cat.codes + np.arange(330) * 50
)


@pytest.fixture(scope="module")
def model():
    return sl.DemographicModel().fit(RECEIPTS, MEMBERS[:250])


def test_a_grown_list_falls_into_the_model_s_bands(model, tmp_path):
    model.save(tmp_path / "model")
    later = sl.read_demographics(MEMBERS.reset_index())
    assert later["income"].dtype == float
    shares = sl.load(tmp_path / "model").audience(RECEIPTS, later).loc["income", "share"]
    edges = [float(name.split("-")[0].strip("+").replace(",", "")) for name in shares.index[1:]]
    recount = np.bincount(np.searchsorted(edges, MEMBERS["income"], side="right")) / 330
    assert len(shares) == 4
    assert shares.tolist() == pytest.approx(recount)
    assert sl.scores(later, model.predict(RECEIPTS, later))["HL"] == 0


@pytest.mark.parametrize(
    "values", [np.arange(-20, 30) / 8, np.arange(50) * 1e9, np.arange(-40, 10.0)]
)
def test_any_numbers_fall_into_their_own_bands(values):
    known = pd.DataFrame({"x": values}, TRUTH.index[:50])
    model = sl.POP().fit(RECEIPTS, known)
    placed = model.predict(RECEIPTS, known)["x"][:50]
    assert placed.value_counts(normalize=True, sort=False).tolist() == model.base_rates_.tolist()


def test_another_spelling_of_a_class_is_that_class(model):
    spelled = MEMBERS.assign(gender=MEMBERS["gender"].map({"F": "Female", "M": "MALE"}))
    assert_frame_equal(
        model.predict_proba(RECEIPTS, spelled), model.predict_proba(RECEIPTS, MEMBERS)
    )


def test_a_class_that_the_model_cannot_place_is_named(model):
    with pytest.raises(sl.InputError, match=r"'gender' is declared as \['2'\].*\['F', 'M'\]"):
        model.audience(RECEIPTS, MEMBERS.assign(gender=MEMBERS["gender"].replace("M", "2")))


def test_a_class_whose_members_had_not_yet_bought_is_no_fault():
    known = TRUTH[["gender"]].copy()
    known.iloc[-3:] = "X"
    model = sl.POP().fit(RECEIPTS[RECEIPTS["customer"] < "c00300"], known)
    assert model.predict(RECEIPTS, known)["gender"][-3:].tolist() == ["X"] * 3


@pytest.mark.parametrize("kind", [sl.DemographicModel, sl.Logistic, sl.JNE])
def test_another_spelling_of_an_item_is_that_item(kind):
    fitted = kind().fit(RECEIPTS, MEMBERS)
    loud = RECEIPTS.copy()
    shouted = np.arange(len(loud)) % 4 > 0
    loud.loc[shouted, ["item", "aisle"]] = loud.loc[shouted, ["item", "aisle"]].map(str.upper)
    assert_frame_equal(fitted.predict_proba(loud), fitted.predict_proba(RECEIPTS))


def test_declared_values_that_would_go_unused_are_refused(model):
    with pytest.raises(sl.InputError, match=r"No customer with declared values.*'xc00000'"):
        model.predict(RECEIPTS, MEMBERS.rename(index="x{}".format))
    with pytest.raises(sl.InputError, match="'Income'"):
        model.predict(RECEIPTS, MEMBERS.rename(columns={"income": "Income"}))


def test_a_known_till_is_not_enough_but_a_known_aisle_is():
    tills = RECEIPTS.assign(till=np.random.default_rng(0).choice(list("1234"), len(RECEIPTS)))
    model, recoded = sl.DemographicModel().fit(tills, MEMBERS), tills.assign(item="new")
    assert not model.coverage(recoded)["base_rates"].any()
    assert model.coverage(recoded.assign(aisle="new"))["base_rates"].all()


@pytest.mark.parametrize("kind", [sl.DemographicModel, sl.POP, sl.SVD, sl.Boosting, sl.ETNA])
def test_one_buyer_s_item_is_not_stored(kind, tmp_path):
    engraved = RECEIPTS[:3].assign(item="Engraving: Jane Smith", aisle="For Jane Smith")
    columns = {"columns": ("item", "aisle")} if kind in (sl.SVD, sl.Boosting) else {}
    kind(**columns).fit(pd.concat([RECEIPTS, engraved]), TRUTH[:80]).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as saved:
        for name in saved.namelist():
            held = (
                pd.read_parquet(saved.open(name)).to_csv().encode()
                if "parquet" in name
                else saved.read(name)
            )
            assert b"Jane" not in held


def test_age_is_taken_on_the_receipts_last_day():
    receipts = RECEIPTS.assign(time=RECEIPTS["time"] - pd.DateOffset(years=5))  # to 10 March 2019
    born = np.resize(["2000-05-01", "1994-03-11", "1994-03-10"], 330)
    members = sl.read_demographics(pd.DataFrame({"Card": TRUTH.index, "Date of birth": born}))
    model = sl.POP().fit(receipts, members)
    assert model.predict(receipts, members)["Age"][:3].tolist() == ["Under 25", "Under 25", "25-34"]


def test_a_few_may_grow_into_a_band_that_the_fit_had_nobody_in():
    known = pd.DataFrame({"age": np.resize(["25-34", "35-44"], 330)}, TRUTH.index)
    model = sl.POP().fit(RECEIPTS, known)
    known.iloc[:9] = "45-54"
    assert model.predict(RECEIPTS, known)["age"].iloc[0] == "45-54"
    known.iloc[:9] = "30-39"
    with pytest.raises(sl.InputError, match="30-39"):
        model.predict(RECEIPTS, known)


def test_an_audience_by_income_is_by_its_bands(model):
    assert model.audience(RECEIPTS, by=MEMBERS["income"]).index.unique("group").size == 4


def test_false_does_not_pass_for_zero():
    known = pd.DataFrame({"married": TRUTH["gender"] == "F", "children": TRUTH["age"].cat.codes})
    chances = sl.POP().fit(RECEIPTS, known).predict_proba(RECEIPTS)
    assert [str(label) for _, label in chances] == ["False", "True", "0", "1", "2"]
