"""The door for PyTorch modules. `test_contract.py` holds what every model promises."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import torch

import shopperlens as sl
from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.contenders.sequential import GRU
from shopperlens.demographics.neural.histories import Histories


def test_histories_are_ordered_padded_and_cut_to_the_last_purchases():
    times = ["2024-01-03 10:00", "2024-01-01 22:00", "2024-01-02 10:00", "2024-01-05 00:00"] * 2
    receipts = pd.DataFrame(
        {"customer": [*"aaabaaab"], "item": [*"xyzx??xx"], "time": pd.to_datetime(times)}
    ).assign(amount=[1, 1, 1, 1, 1, 1, -1, -1])
    histories = Histories.of(Baskets(receipts), pd.Index([*"XYZ"]))
    padded = histories.last(np.arange(2), 3)
    assert padded.items.tolist() == [[2, 3, 1], [1, 0, 0]]
    assert padded.mask.tolist() == [[True] * 3, [True, False, False]]
    assert padded.days[0].tolist() == [1.5, 1, 0]
    assert padded.hours.tolist() == [[22, 34, 58], [96, 0, 0]]
    assert histories.last(np.arange(1), 2).items.tolist() == [[3, 1]]


def test_it_learns_what_only_the_order_shows():
    first = np.arange(400) % 2
    items = np.array(["tea", "jam"])[np.column_stack([first, 1 - first]).ravel()]
    receipts = pd.DataFrame({"customer": np.arange(400).repeat(2), "item": items})
    truth = pd.DataFrame({"kind": np.array(["x", "y"])[first]})
    state = torch.random.get_rng_state()
    guessed = GRU(learning_rate=0.03, max_epochs=10).fit(receipts, truth[:300]).predict(receipts)
    assert sl.scores(truth[300:], guessed)["HL"] == 0
    assert torch.equal(torch.random.get_rng_state(), state)


def test_a_module_of_the_wrong_shape_gets_a_message():
    class Wrong(torch.nn.Embedding):
        def forward(self, history):
            return super().forward(history.items)

    @dataclass(kw_only=True)
    class Model(sl.SequenceModel):
        def module(self, items, classes):
            return Wrong(items, classes)

    receipts = pd.DataFrame({"customer": [*"abcd"], "item": "tea"})
    with pytest.raises(sl.InputError, match="Return logits of customers x classes"):
        Model().fit(receipts, pd.DataFrame({"kind": [*"xyxy"]}, [*"abcd"]))
