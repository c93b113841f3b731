"""Where the authors' released code departs from their paper."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from shopperlens.data.tables.codes import within
from shopperlens.demographics.labels import Labels
from shopperlens.demographics.neural.models import ETNA
from shopperlens.study.comparing.experiments import Trial
from shopperlens.study.comparing.protocol import PAPER, Protocol

RELEASED_ETN = "ETN, as released"
ETN_OPTIONS = {"transform_relu": True, "pooled_sigmoid": True}
AS_PUBLISHED = "as published"
VARIANTS: dict[str, dict[str, Any]] = {
    AS_PUBLISHED: {},
    "repeats kept": {"repeats": True},
    "ReLU on the score": {"score_relu": True},
    "ReLU after the map": {"transform_relu": True},
    "tanh after pooling": {"pooled_tanh": True},
}
VARIANTS["all four, as released"] = {k: v for one in VARIANTS.values() for k, v in one.items()}


@dataclass(kw_only=True, repr=False, eq=False)
class _Peeking(ETNA):
    """Trains on the customers that ETNA would, but picks its epoch on `test`. Never a result."""

    test: list[str] = field(default_factory=list)

    def _split(self, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
        tested = within(labels.customers, pd.Index(self.test))
        training, _ = super()._split(replace(labels, codes=labels.codes[~tested]))
        return np.flatnonzero(~tested)[training], np.flatnonzero(tested)


def compare(model: ETNA, protocol: Protocol) -> pd.DataFrame:
    """New-user scores of each variant."""
    return protocol.compare({name: replace(model, **options) for name, options in VARIANTS.items()})


def peek(model: ETNA, protocol: Protocol) -> pd.DataFrame:
    """New-user scores under a deliberate leak, which is there to be measured."""
    trials = [
        Trial(
            _Peeking(**model.get_params(), test=split.scored.index.tolist()),
            replace(split, known=protocol.labels),
        )
        for split in protocol.new_user
    ]
    return protocol.runs(trials, PAPER, "epoch picked on the test set")
