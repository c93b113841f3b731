import numpy as np
import pandas as pd
import pytest
from scipy import stats

import shopperlens as sl
from shopperlens.rhythms.association import chi_squared, holm


def people(table):
    cells = np.repeat(np.argwhere(np.ones_like(table)), np.ravel(table), axis=0)
    return pd.Series(cells[:, 0]), pd.DataFrame({"age": cells[:, 1]})


@pytest.mark.parametrize("table", [[[30, 10], [20, 25]], [[30, 10, 9], [20, 25, 14], [8, 9, 30]]])
def test_the_statistics_agree_with_scipy(table):
    row = sl.association(*people(table)).table.iloc[0]
    theirs = stats.chi2_contingency(table, correction=False)
    assert (row["chi2"], row["p"], row["dof"]) == pytest.approx(theirs[:3])
    assert row["cramers_v"] == pytest.approx(stats.contingency.association(table))


def test_a_two_by_two_tables_residuals_are_the_root_of_chi2():
    found = sl.association(*people([[30, 10], [20, 25]]))
    root = np.sqrt(found.table["chi2"][0])
    np.testing.assert_allclose(found.residuals("age"), [[root, -root], [-root, root]])


def test_low_counts_are_permuted_and_agree_with_the_exact_test():
    row = sl.association(*people([[3, 1], [1, 3]])).table.iloc[0]
    assert row["method"] == "permutation"
    assert row["p"] == pytest.approx(34 / 70, abs=0.02)


def test_empty_categories_are_left_out():
    groups, known = people([[30, 10], [20, 25]])
    known["with empty"] = pd.Categorical(known["age"], [0, 1, 2])
    known["one left"] = pd.Categorical(["x"] * len(known), ["x", "y"])
    known["unknown"] = None
    table = sl.association(groups, known, volume=groups).table
    assert table["method"].tolist() == ["chi-squared"] * 2 + ["not testable"] * 2
    assert table["p"][0] == table["p"][1]
    assert table["p_holm"][0] == pytest.approx(2 * table["p"][0])


@pytest.mark.parametrize("rare", [0.25, 0.03])
def test_shuffled_labels_are_rejected_at_the_stated_level(rare):
    rng = np.random.default_rng(0)
    groups = np.eye(3, dtype=int)[rng.choice(3, 200, p=[0.5, 0.3, 0.2])]
    labels = np.eye(3, dtype=int)[rng.choice(3, 200, p=[0.6, 0.4 - rare, rare])]
    overall, family = [], []
    for _ in range(1000):
        table = groups.T @ rng.permutation(labels)
        parts = table, table[[0, 1]], table[[0, 2]], table[[1, 2]]
        p = np.array([chi_squared(part, rng, 199)["p"] for part in parts])
        overall.append(p[0] <= 0.05)
        family.append((holm(p[1:]) <= 0.05).any())
    assert 0.03 <= np.mean(overall) <= 0.07
    assert np.mean(family) <= 0.07


def test_volume_explains_away_only_what_it_causes():
    rng = np.random.default_rng(0)
    volume = pd.Series(rng.normal(size=1500))
    groups = volume + rng.normal(size=1500) > 0
    known = (
        pd.DataFrame({"by volume": volume, "by group": groups}) + rng.normal(size=(1500, 2)) > 0.5
    )
    table = sl.association(groups, known, volume, permutations=999).table
    assert (table["p_holm"] < 1e-6).all()
    assert table["p_given_volume_holm"][1] < 0.01 < table["p_given_volume"][0]


def test_rows_are_matched_by_id_in_any_order():
    groups, known = people([[3, 1, 4], [1, 5, 2]])
    shuffled = known.rename(index=str).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(*(sl.association(groups, k).table for k in (known, shuffled)))


def test_a_customer_column_is_the_key_and_a_repeated_row_counts_once():
    groups, known = people([[30, 10], [20, 25]])
    listed = known.rename_axis("customer").reset_index().sample(frac=1, random_state=0)
    found = sl.association(groups, pd.concat([listed, listed], ignore_index=True))
    assert list(found.counts) == ["age"]
    assert found.counts["age"].to_numpy().tolist() == [[30, 10], [20, 25]]


def test_one_group_is_not_testable():
    found = sl.association(*people([[5, 7]]))
    assert found.table["method"].tolist() == ["not testable"]
    assert found.pairs.empty


def test_bad_input_names_the_cause():
    groups, known = people([[600, 600], [5, 5]])
    with pytest.raises(sl.InputError, match="same IDs"):
        sl.association(groups, known.rename(index="x{}".format))
    with pytest.raises(sl.InputError, match="'0' disagree on 'age'"):
        sl.association(groups, pd.concat([known, 1 - known]))
    with pytest.raises(sl.InputError, match="`volume` has none"):
        sl.association(groups, known, volume=groups.rename(index="x{}".format))
    with pytest.raises(sl.InputError, match="Band it"):
        sl.association(groups, known.assign(age=known.index))
