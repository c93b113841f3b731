"""CoLES (Babaev et al., 2022), with pytorch-lifestream's encoder and loss.

It learns without labels to tell which slices of histories are one customer's. A logistic regression
on its embeddings then predicts the attributes.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax
from tqdm import trange
lazy from ptls.data_load.padded_batch import PaddedBatch
lazy from ptls.frames.coles.losses import ContrastiveLoss
lazy from ptls.frames.coles.sampling_strategies import HardNegativePairSelector
lazy from ptls.nn import RnnSeqEncoder, TrxEncoder

from shopperlens.common.threads import one_thread
from shopperlens.demographics.baselines.linear import Logistic
from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.labels import Labels
from shopperlens.demographics.neural.histories import HOURS_A_WEEK, Histories, Padded

CUSTOMERS, SLICES = 64, 4  # in a step, and of each customer
MARGIN, NEGATIVES = 0.5, 5  # the package's own defaults


@one_thread()
def embed(baskets: Baskets, steps: int, width: int, longest: int, seed: int) -> pd.DataFrame:
    """Customers x `width`, after that many steps on slices of up to `longest` purchases.

    No label is read, so one training on all the customers serves every fold.
    """
    items, rng = baskets.counts("item").keys, np.random.default_rng(seed)
    histories = Histories.of(baskets, items)
    torch.manual_seed(seed)
    fields = {"item": {"in": len(items) + 1, "out": 32}, "hours": {"in": HOURS_A_WEEK, "out": 4}}
    encoder = RnnSeqEncoder(TrxEncoder(fields, embeddings_noise=0.003), hidden_size=width)
    loss = ContrastiveLoss(MARGIN, HardNegativePairSelector(NEGATIVES))
    optimiser = torch.optim.Adam(encoder.parameters(), 3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)

    def encode(batch: Padded) -> torch.Tensor:
        payload = {"item": batch.items, "hours": batch.hours, "event_time": -batch.days}
        return torch.nn.functional.normalize(encoder(PaddedBatch(payload, batch.mask.sum(dim=1))))

    several = np.flatnonzero(histories.lengths >= 4)
    for _ in trange(steps, desc="CoLES", leave=False):
        who = rng.choice(several, min(CUSTOMERS, len(several)), replace=False).repeat(SLICES)
        most = histories.lengths[who].clip(max=longest)
        lengths = rng.integers(most // 4, most + 1)
        ends = histories.ends[who] - rng.integers(histories.lengths[who] - lengths + 1)
        optimiser.zero_grad()
        loss(encode(histories.slices(ends, lengths)), torch.from_numpy(who)).backward()
        optimiser.step()
        schedule.step()

    encoder.eval()
    values = np.zeros((len(baskets.customers), width))
    with torch.no_grad():
        for rows in histories.batches(np.arange(len(values)), 256):
            values[rows] = _over_windows(encode, histories, rows, longest)
    return pd.DataFrame(values, baskets.customers)


def _over_windows(
    encode: Callable[[Padded], torch.Tensor], histories: Histories, rows: np.ndarray, longest: int
) -> np.ndarray:
    """The mean embedding of each whole history, taken in windows as long as those it trained on."""
    total = np.zeros((len(rows), 1))
    for skipped in range(0, histories.lengths[rows].max(), longest):
        left = (histories.lengths[rows] - skipped).clip(0, longest)
        ends = histories.ends[rows] - np.where(left > 0, skipped, 0)
        total = total + encode(histories.slices(ends, left.clip(1))).numpy() * left[:, None]
    return total / histories.lengths[rows, None]


@dataclass(kw_only=True, repr=False, eq=False)
class CoLES(Logistic):
    """The regression on what `embed` gave."""

    embeddings: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def reads_(self) -> list[str]:
        """What the embeddings took from receipts."""
        return ["item", "order and any times"]

    def _learn(self, baskets: Baskets, labels: Labels) -> dict[str, Any]:
        features = self.embeddings.loc[labels.customers].to_numpy()
        fits = [self._regress(features[codes >= 0], codes[codes >= 0]) for codes in labels.codes.T]
        return {"slopes": np.vstack([s for s, _ in fits]), "bias": np.hstack([b for _, b in fits])}

    def _probabilities(self, baskets: Baskets, declared: np.ndarray) -> np.ndarray:
        features = self.embeddings.loc[baskets.customers].to_numpy()
        logits = features @ self.learned_["slopes"].T + self.learned_["bias"]
        return np.hstack([softmax(logits[:, span], axis=1) for span in self._spans])
