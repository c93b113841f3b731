import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.spatial.distance import cdist

import shopperlens as sl
from planted_rhythms import planted_factors, planted_tensor, receipts_of
from shopperlens.rhythms.names import name_segments
from shopperlens.rhythms.segmentation.clustering import k_medoids
from shopperlens.rhythms.weekend import against_weekend_share
from shopperlens.study.rhythms import paper_clusters as paper


def test_segments_find_the_planted_rhythms_and_not_volume(shop, rhythms, segments):
    assert segments.names == rhythms.names
    members = segments.assign(shop)
    planted = planted_factors(3, 400, 20, rate=1.5, spread=0.8)[0][
        members.index.str[1:].astype(int)
    ]
    marked = planted.max(axis=1) > 0.7 * planted.sum(axis=1)
    assert (members["segment"].cat.codes == planted.argmax(axis=1))[marked].mean() > 0.95
    assert segments.stability > 0.8
    assert segments.evidence["volume_explained"][0] < 0.05
    np.testing.assert_allclose(members[rhythms.names].sum(axis=1), 1)


def test_sizes_and_spend_add_up(shop, rhythms):
    receipts = shop.assign(amount=np.where(shop["time"].dt.day_of_week == 5, 9.0, 1.0))
    found = sl.segment(rhythms, receipts, k=3)
    members = found.assign(receipts)["segment"]
    spend = receipts["amount"].groupby(receipts["customer"].map(members)).sum()
    np.testing.assert_allclose(found.table["share of spend"], spend / spend.sum())
    assert found.table["customers"].tolist() == members.value_counts(sort=False).tolist()
    assert found.weekdays["Sunday"].idxmax() == "Sunday"


def test_two_visits_do_not_make_a_pure_saturday_shopper(segments):
    saturdays = pd.date_range("2025-01-04", periods=50, freq="7D")
    receipts = pd.DataFrame(
        {
            "customer": ["loyal"] * 50 + ["rare"] * 200 + ["returner"],
            "time": [*saturdays, *saturdays[:2].repeat(100), saturdays[0]],
            "quantity": [1] * 250 + [-1],
        }
    )
    members = segments.assign(receipts)
    assert members["visits"].tolist() == [50, 2, 0]
    assert members["Saturday"]["loyal"] > 0.9
    assert members["Saturday"]["rare"] < 0.65
    np.testing.assert_allclose(members.iloc[2, 2:].astype(float), segments.typical)


def test_saved_segments_assign_alike_and_hold_no_id(shop, segments, tmp_path):
    segments.save(tmp_path / "segments.zip")
    loaded = sl.load(tmp_path / "segments.zip")
    assert_frame_equal(loaded.assign(shop), segments.assign(shop), check_exact=True)
    assert_frame_equal(loaded.table, segments.table)
    assert b"c000001" not in (tmp_path / "segments.zip").read_bytes()


@pytest.mark.parametrize(("rank", "customers", "most"), [(1, 12, 1), (3, 12, 2), (2, 3, 1)])
def test_one_rhythm_or_few_customers_give_few_segments(rank, customers, most):
    receipts = receipts_of(planted_tensor(rank, customers, 8, rate=5)).drop(columns="amount")
    found = sl.segment(sl.rank_sweep(sl.weekly_tensor(receipts), [rank], 2).best(rank), receipts)
    assert len(found.names) == most
    assert found.table["customers"].sum() == customers
    assert "share of spend" not in found.table
    assert against_weekend_share(found, receipts).empty


def test_segments_tell_saturday_from_sunday_where_the_weekend_share_cannot(segments):
    loyal = receipts_of(planted_tensor(3, 300, 20, basket=None, rate=5, spread=0, mixing=0.01))
    table = against_weekend_share(segments, loyal).set_index("share of visits")
    row = table.loc["Sunday less Saturday"]
    assert row["weekend bands"] < 0.1 < 0.5 < row["segments"]


def test_segment_names_are_distinct():
    shares = [[0.9, 0.1], [0.7, 0.3], [0.52, 0.48], [0.1, 0.9]]
    names = name_segments(pd.DataFrame(shares, columns=["Friday", "Sunday"]), np.array([0.5, 0.5]))
    assert names == ["Friday (90%)", "Friday (70%)", "Mixed", "Sunday"]


@pytest.mark.parametrize("seed", range(4))
def test_medoids_are_the_best_of_all_choices(seed):
    points = np.random.default_rng(seed).random((14, 2))
    distances = cdist(points, points)
    least = min(distances[list(rows)].min(axis=0).sum() for rows in combinations(range(14), 3))
    assert distances[k_medoids(points, 3, seed)].min(axis=0).sum() == pytest.approx(least)


def test_too_few_distinct_points_are_refused():
    with pytest.raises(sl.InputError, match="2 distinct points"):
        k_medoids(np.array([[0.0], [0], [0], [1], [1]]), 3)


def test_many_points_are_sampled_and_named_by_their_place_in_the_full_table():
    points = np.random.default_rng(0).normal(np.repeat([0, 10], 50_000)[:, None], 1, (100_000, 2))
    tracemalloc.start()
    rows = k_medoids(points, 2, starts=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(points[rows], [[0, 0], [10, 10]], atol=0.3)
    assert peak < 200 * 2**20


def test_the_papers_clusters_and_elbow_find_three_blobs():
    centres = np.repeat([[1, 1], [20, 1], [1, 40]], 30, axis=0)
    loadings = pd.DataFrame(np.random.default_rng(0).normal(centres, 0.5))
    comparison = paper.compare_methods(loadings, range(2, 7))
    assert paper.elbow(comparison) == 3
    assert (comparison.query("k == 3")["silhouette"] > 0.9).all()
    assert paper.clusters(loadings, 3).tolist() == [f"Cluster {n // 30 + 1}" for n in range(90)]


def test_representatives_are_a_tenth_and_ties_go_to_the_heavier():
    loadings = pd.DataFrame({"a": [1, 9, 5] + [1] * 17, "b": [0, 0, 0, *range(1, 18)]})
    chosen = paper.representatives(loadings)
    assert [np.flatnonzero(chosen[name]).tolist() for name in "ab"] == [[1, 2], [18, 19]]
    assert paper.overlap(chosen).to_numpy().tolist() == [[1, 0], [0, 1]]


def test_a_return_lowers_its_segment_s_spend(shop, rhythms):
    sales = shop.assign(amount=1.0)
    segments = sl.segment(rhythms, sales)
    first = (
        sales["customer"].astype(str).map(segments.assign(sales)["segment"]) == segments.names[0]
    )
    returned = sales[first].assign(amount=-0.5)
    share = sl.segment(rhythms, pd.concat([sales, returned])).table["share of spend"].iloc[0]
    assert share == pytest.approx(0.5 * first.sum() / (len(sales) - 0.5 * first.sum()))
