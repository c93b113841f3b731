from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import shopperlens as sl
from planted_shoppers import hide, shoppers
from shopperlens.demographics.contenders.sequential import GRU
from shopperlens.study.comparing import experiments, intervals, splits
from shopperlens.study.comparing.protocol import Protocol
from shopperlens.study.datasets.entries import Dataset
from shopperlens.study.etna import attention, released
from shopperlens.study.recommended import diagnostics

RECEIPTS, TRUTH = shoppers(240)
TRUTH = hide(TRUTH, 0.05)
SETTINGS = {"folds": 3, "repeats": 1, "observed": [0.5], "masks": 2}
PROTOCOL = Protocol(Dataset(RECEIPTS, TRUTH), SETTINGS, seed=0)
ETNA = sl.ETNA(dimension=8, learning_rate=0.03, patience=2, stop_on="wF1")
RUNS = {
    "ETNA": lambda protocol: protocol.neural(ETNA, {"weight_decay": [1e-5, 1e-2]}),
    "Logistic": lambda protocol: protocol.baseline(sl.Logistic(), {"C": [0.3, 0.5, 1, 2, 4]}),
    "GRU": lambda protocol: protocol.baseline(GRU(width=4, max_epochs=2), {"dropout": [0, 0.5]}),
    "recommended": lambda protocol: protocol.baseline(sl.DemographicModel(), {}),
}


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.parametrize("task", ["new_user", "partial"])
def test_changing_the_scored_labels_changes_no_prediction(name, task, monkeypatch):
    """The whole run is repeated, tuning and stopping included, on altered labels."""
    scored = getattr(PROTOCOL, task)[0].scored
    altered = TRUTH.copy()
    for column, values in scored.items():
        known = values.dropna()
        altered.loc[known.index, column] = np.roll(known.to_numpy(), 1)
    assert not altered.equals(TRUTH)
    seen = []

    def record(chances, split):
        if split.scored.notna().equals(scored.notna()):
            seen.append(chances)
        return real(chances, split)

    real = experiments.score_split
    monkeypatch.setattr(experiments, "score_split", record)
    for labels in (TRUTH, altered):
        RUNS[name](replace(PROTOCOL, data=Dataset(RECEIPTS, labels)))
    assert seen
    for before, after in zip(seen[: len(seen) // 2], seen[len(seen) // 2 :], strict=True):
        pd.testing.assert_frame_equal(before, after, atol=1e-4)


def test_no_split_knows_a_label_that_it_scores():
    for split in PROTOCOL.new_user + PROTOCOL.partial:
        known, scored = (part.reindex(TRUTH.index).notna() for part in (split.known, split.scored))
        assert not (known & scored).any(axis=None)
    reserved = splits.reserve(PROTOCOL.labels, 0).index
    assert not any(split.scored.index.isin(reserved).any() for split in PROTOCOL.partial)


def test_the_papers_split_has_the_papers_sizes():
    users = pd.DataFrame({"gender": "F"}, pd.Index([f"{k:05}" for k in range(56_028)]))
    protocol = Protocol(
        Dataset(users.assign(customer=users.index, item="x"), users, test=users.index[:5603]),
        SETTINGS,
        0,
    )
    assert "44,822 / 5,603 / 5,603" in protocol.note
    known = protocol.new_user[0].known
    assert [len(part) for part in sl.ETNA()._split(type("Labels", (), {"codes": known}))] == [
        44_822,
        5_603,
    ]


def test_a_fixed_test_set_still_has_a_sampling_interval():
    protocol = replace(PROTOCOL, data=Dataset(RECEIPTS, TRUTH, test=TRUTH.index[:100]))
    ends = intervals.interval(protocol.compare({"POP": sl.POP()}), "HL")
    assert 0.02 < ends["high"] - ends["mean"] < 0.12


def test_picking_the_epoch_on_the_test_set_flatters():
    model = replace(ETNA, patience=8, max_epochs=8)
    gain = released.peek(model, PROTOCOL)["wF1"] - PROTOCOL.compare({"honest": model})["wF1"]
    gain = gain[:: splits.BLOCKS + 1]
    assert gain.min() >= -1e-9
    assert gain.mean() > 0


def test_rare_items_stay_out_of_the_heat_map():
    receipts = pd.concat([RECEIPTS, RECEIPTS[::700].assign(item="rare")])
    weights = attention.weights_by_seed(
        ETNA, replace(PROTOCOL, data=Dataset(receipts, TRUTH)), 2, min_share=0.1
    )
    assert "rare" not in set(weights["item"])
    twins = weights.assign(
        weight=weights.groupby(["attribute", "item"])["weight"].transform("first")
    )
    assert attention.agreement(twins, 5)[
        ["rank correlation", "top items shared"]
    ].to_numpy() == pytest.approx(1)


def test_calibration_error_and_lift_by_hand():
    held_out = pd.DataFrame(
        {"attribute": "a", "class": "x", "lines": 1, "chosen": True}
        | {"probability": [0.95] * 10 + [0.55] * 10, "actual": [True] * 14 + [False] * 6}
    )
    assert diagnostics.calibration_error(diagnostics.reliability(held_out))["a"] == pytest.approx(
        (0.05 + 0.15) / 2
    )
    assert diagnostics.lift(held_out).set_index("decile")["rate"][
        [1, 10]
    ].tolist() == pytest.approx([1 / 0.7, 0])


def test_one_worker_and_two_give_the_same_bytes():
    models = {"ETNA": ETNA, "SVD": sl.SVD(), "Recommended": sl.DemographicModel()}
    alone, shared = (replace(PROTOCOL, workers=n).compare(models, [0.5, 1.0]) for n in (1, 2))
    assert alone["block"].eq(0).sum() == 18
    assert alone.drop(columns="seconds").to_csv() == shared.drop(columns="seconds").to_csv()


def test_models_are_summarised_apart_when_the_index_repeats():
    def runs(model, scores):
        return pd.DataFrame(
            {"model": model, "HL": scores * 3, "split": [0, 1] * 3, "block": [0, 0, 1, 1, 2, 2]}
        )

    both = pd.concat([runs("low", [0.1, 0.2]), runs("high", [0.7, 0.8])])
    means = intervals.summarise(both, "HL", ["model"])["mean"]
    assert means.to_dict() == pytest.approx({"low": 0.15, "high": 0.75})
