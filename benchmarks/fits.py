"""Fitting ETNA and the recommended model, beside their peers."""

import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegressionCV

import shopperlens as sl
from benchmarks import generated
from benchmarks.timing import timed
from shopperlens.data import complete_journey
from shopperlens.demographics import views
from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.labels import encode_labels
from shopperlens.demographics.metrics import probability_scores
from shopperlens.demographics.model import fit_together
from shopperlens.study.comparing import splits
from shopperlens.study.datasets import mvp

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import padded  # the tests' oracle is the peer

PADDED = "padded PyTorch"


def etna(work: str, receipts: pd.DataFrame, cases: list[splits.Split], epochs: int) -> dict:
    """Both sides start from counted receipts, and take the same steps from the same weights."""
    baskets = Baskets(receipts[["customer", "item"]])
    models = [sl.ETNA(max_epochs=epochs, patience=None, seed=k) for k in range(len(cases))]

    def loss() -> float:
        chances = (
            m.predict_proba(baskets.only(c.scored.index))
            for m, c in zip(models, cases, strict=True)
        )
        return np.mean(
            [
                probability_scores(c.scored, p)["log loss"]
                for c, p in zip(cases, chances, strict=True)
            ]
        )

    ours_s, _ = timed(lambda: fit_together(models, baskets, [case.known for case in cases]))
    ours, peer_s = loss(), 0.0
    for model, case in zip(models, cases, strict=True):
        labels = encode_labels(case.known, baskets.customers, 1)
        bought = baskets.only(labels.customers).counts("item", model.items_).matrix
        train = partial(padded.train, model, bought, labels.codes, labels.sizes)
        seconds, model.learned_["weights"] = timed(train, runs=1)
        peer_s += seconds
    work += f", {epochs} epochs"
    return {
        "work": work,
        "peer": PADDED,
        "ours_s": ours_s,
        "peer_s": peer_s,
        "ours_quality": ours,
        "peer_quality": loss(),
    }


def recommended(work: str, receipts: pd.DataFrame, case: splits.Split) -> dict:
    """Both sides start from the receipts, and read the same columns."""
    receipts = receipts.drop(columns=["time", "amount", "quantity"], errors="ignore")

    def logistic() -> pd.DataFrame:
        baskets, features = Baskets(receipts, case.known.index.union(case.scored.index)), []
        known = baskets.customers.isin(case.known.index)
        for column in ["item", *baskets.lines.context]:
            counts = baskets.counts(column).matrix
            rarity = views.rarity(counts[known])
            features.append(views.weigh(counts[:, rarity > 0], "tf-idf", rarity[rarity > 0]))
        table, found = sparse.hstack(features, format="csr"), {}
        for name, labels in case.known.reindex(baskets.customers).items():
            rows = labels.notna().to_numpy()
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                fit = LogisticRegressionCV(
                    alphas=np.logspace(1.5, -1, 6), scoring="neg_log_loss", max_iter=500
                )
                fit.fit(table[rows], labels[rows].astype(str))
            found[name] = pd.DataFrame(fit.predict_proba(table), baskets.customers, fit.classes_)
        return pd.concat(found, axis=1)

    ours_s, model = timed(lambda: sl.DemographicModel().fit(receipts, case.known))
    peer_s, theirs = timed(logistic)
    ours, peer = (
        probability_scores(case.scored, p)["log loss"]
        for p in (model.predict_proba(receipts), theirs)
    )
    return {
        "work": work,
        "peer": "LogisticRegressionCV",
        "ours_s": ours_s,
        "peer_s": peer_s,
        "ours_quality": ours,
        "peer_quality": peer,
    }


def run() -> Iterator[dict]:
    """A row a comparison. Quality is the log loss on held-out labels."""
    if Path("data/mvp").exists():
        receipts, labels, _ = mvp.tables(Path("data/mvp"))
        first = splits.folds(labels, 5, 1, 0)[:1]
        etna("warming up", receipts, first, 1)
        yield etna("ETNA, MVP", receipts, first, 20)
        yield recommended("DemographicModel, MVP", receipts, first[0])
    receipts = complete_journey.receipts()
    first = splits.folds(complete_journey.demographics(), 5, 1, 0)[:1]
    types = receipts.assign(item=receipts["type"])
    yield etna("ETNA, Journey's product types", types, first, 30)
    yield etna("ETNA, Journey's products", receipts, first, 15)
    yield recommended("DemographicModel, Journey", receipts, first[0])
    receipts, labels = generated.shoppers(30_000, 25_000, lines=30)
    yield recommended(
        "DemographicModel, 30,000 generated customers",
        receipts,
        splits.folds(labels, 5, 1, 0)[0],
    )
