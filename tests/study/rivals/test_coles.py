import pytest

from planted_shoppers import shoppers
from shopperlens.study.comparing import intervals
from shopperlens.study.comparing.protocol import Protocol
from shopperlens.study.datasets.entries import Dataset
from shopperlens.study.rivals import coles


@pytest.mark.filterwarnings("ignore")
def test_its_embeddings_hold_planted_attributes():
    pytest.importorskip("ptls", reason="needs `python run.py rivals`")
    protocol = Protocol(Dataset(*shoppers(300, strength=1.5)), {"folds": 3, "repeats": 1}, 0)
    embeddings = coles.embed(protocol.baskets, steps=40, width=32, longest=20, seed=0)
    runs = protocol.at_its_best(coles.CoLES(embeddings=embeddings), {"C": [3, 30]})
    assert intervals.interval(runs, "HL")["high"] < 0.45  # guessing gets 0.56 wrong
