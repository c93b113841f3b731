"""The leaderboard's splits, and one call that scores anyone's predictions on them."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.tables.ids import by_customer
from shopperlens.demographics.model import Model
from shopperlens.study.comparing.experiments import Grid
from shopperlens.study.comparing.protocol import TUNED, Protocol
from shopperlens.study.comparing.scoring import score_split
from shopperlens.study.datasets.entries import open_dataset
from shopperlens.study.leaderboard import board
from shopperlens.study.stages.settings import read_settings

SPLITS, SEED = {"folds": board.FOLDS, "repeats": 1}, 0
CHECKSUMS = {  # of every customer's fold and labels
    "complete_journey": "abc1a08bfe3ff20e",
    "mvp": "084d63b8eb0adf93",
    "ta_feng": "5c0b4c28ad7956a0",
}


class Benchmark:
    """One public data set, with its `receipts`, `labels` and each customer's place in `folds`."""

    def __init__(self, dataset: str, project: str | Path = ".") -> None:
        if dataset not in CHECKSUMS:
            raise InputError(f"The leaderboard has no {dataset!r}, only {list(CHECKSUMS)}.")
        self.dataset, self.project = dataset, Path(project)
        self._entry, params = read_settings(self.project, dataset, {})
        data = open_dataset(self._entry, self.project)
        self._protocol = Protocol(replace(data, test=None), SPLITS, SEED, workers=params["workers"])
        self.receipts, self.labels = data.receipts, self._protocol.labels
        parts = (pd.Series(split.number, split.scored.index) for split in self._protocol.new_user)
        self.folds = pd.concat(parts).reindex(self.labels.index).rename("fold")
        if self.checksum != CHECKSUMS[dataset]:
            raise InputError(
                f"The splits of {dataset} have the checksum {self.checksum}, and the leaderboard's "
                f"have {CHECKSUMS[dataset]}. Fetch the data again; of MVP, the test file alone."
            )

    @property
    def checksum(self) -> str:
        """Of every customer's fold and labels."""
        text = self.labels.join(self.folds).to_csv(lineterminator="\n")
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def score(self, probabilities: pd.DataFrame, name: str = "Yours") -> pd.DataFrame:
        """The leaderboard, with a row for these predictions.

        They have a row a customer, under the columns (attribute, class). Each fold's rows must come
        from a model that saw none of that fold's labels, which nothing here can check.
        """
        chances = self._checked(probabilities)
        scores = [score_split(chances, split).assign(reads="") for split in self._protocol.new_user]
        runs = self._protocol.table(scores, [name] * len(scores), TUNED)
        return self._beside_the_others(runs.assign(seconds=np.nan), name)

    def enter(
        self, model: Model, grid: Grid | None = None, all_columns: bool = False
    ) -> pd.DataFrame:
        """The leaderboard, with a row for a model that is tuned over `grid` and fitted here.

        It reads the items that the paper's models do, unless it is given `all_columns`.
        """
        protocol = self._protocol
        if not all_columns:
            protocol = protocol.for_papers(self._entry.get("paper_item", "item"))
        runs = protocol.at_its_best(model, grid or {})
        return self._beside_the_others(runs, type(model).__name__)

    def _checked(self, probabilities: pd.DataFrame) -> pd.DataFrame:
        chances = by_customer(probabilities).reindex(self.labels.index)
        wanted = [
            (name, c) for name, labels in self.labels.items() for c in labels.dropna().unique()
        ]
        if absent := [pair for pair in wanted if pair not in chances.columns]:
            raise InputError(f"The predictions lack the column {absent[0]}. Give every class one.")
        chances = chances.sort_index(axis=1)
        for name in self.labels:
            own = chances[name].to_numpy(float)
            if (
                wrong := ~((own >= 0).all(axis=1) & np.isclose(own.sum(axis=1), 1, atol=1e-3))
            ).any():
                raise InputError(
                    f"Customer {chances.index[wrong][0]!r} has no probabilities of {name!r} that "
                    "add up to 1. Predict every labelled customer."
                )
        return chances

    def _beside_the_others(self, runs: pd.DataFrame, name: str) -> pd.DataFrame:
        stored = board.stored_entries(self.project, self.dataset)
        if len(stored) and name in set(stored["model"]):
            runs = runs.assign(model=f"{name} (yours)")
        return board.ranked(pd.concat([stored, runs], ignore_index=True))
