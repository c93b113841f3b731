"""ETNA and its relatives (Kim et al., 2019), side by side.

Defaults are the paper's settings but for `stop_on`: it stops on `wF1`, which is noisier.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from shopperlens.common.device import resolve_device
from shopperlens.common.errors import InputError
from shopperlens.data.tables.codes import within
from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.labels import Heads, Labels
from shopperlens.demographics.model import Model
from shopperlens.demographics.neural.batches import make_batches
from shopperlens.demographics.neural.network import Network, Weights
from shopperlens.demographics.neural.training import Recipe, Replica, probabilities, train

SCORED_AT_ONCE = 50_000  # customers, which bounds the memory


@dataclass(kw_only=True, repr=False, eq=False)
class Neural(Model):
    """Item embeddings, pooled over a history, under a softmax for each attribute.

    Training holds out `validation` of the labelled customers, keeps the epoch that is best there
    by `stop_on` (`wF1` or `log loss`), and ends when neither that nor the loss has improved for
    `patience` epochs. With `patience=None` it runs exactly `max_epochs` on every labelled customer.
    """

    dimension: int = 100
    batch_size: int = 64
    learning_rate: float = 1e-3
    weight_decay: float = 1e-5
    max_epochs: int = 200
    patience: int | None = 10
    stop_on: str = "log loss"
    validation: float = 1 / 9  # the paper's 8:1:1
    repeats: bool = True
    seed: int = 0
    device: str = "auto"

    combinations: ClassVar[int] = 1  # see `Heads`

    @property
    def epoch_(self) -> int:
        """The epoch whose weights were kept."""
        self._require_fit()
        return self.learned_["epoch"]

    @property
    def _network(self) -> Network:
        return Network(repeats=self.repeats)

    @classmethod
    def _learn_together(
        cls, models: Sequence[Self], baskets: Baskets, labels: list[Labels]
    ) -> list[dict[str, Any]]:
        bought = baskets.counts("item")
        places = [within(bought.keys, model.items_) for model in models]
        vocabulary = np.any(places, axis=0)
        if not vocabulary.any():
            raise InputError("No item has two labelled buyers. Use a coarser column as the item.")
        bought = bought.select(keys=bought.keys[vocabulary])
        replicas, teams = [], defaultdict(list)
        for model, known, own in zip(models, labels, places, strict=True):
            counts = _only_items(bought.select(known.customers).matrix, own[vocabulary])
            replicas.append(model._replica(counts, known))
            teams[model._recipe(), tuple(known.sizes), model.device].append(replicas[-1])
        for (recipe, sizes, device), team in teams.items():
            train(team, recipe, Heads(list(sizes), cls.combinations), resolve_device(device))

        learned = []
        for model, replica in zip(models, replicas, strict=True):
            seen = replica.inputs.sum(axis=0) > 0  # not the items of validation customers alone
            weights = {name: values.cpu().numpy() for name, values in replica.weights.items()}
            weights["embedding"] = weights["embedding"].compress(seen, axis=1)
            model.items_ = bought.keys[seen]
            learned.append({"weights": weights, "epoch": replica.epoch})
        return learned

    def _recipe(self) -> Recipe:
        if self.stop_on not in ("wF1", "log loss"):
            raise InputError(f"stop_on is {self.stop_on!r}. Use 'wF1' or 'log loss'.")
        for name in ("dimension", "batch_size", "learning_rate", "max_epochs", "patience"):
            if getattr(self, name) is not None and not getattr(self, name) > 0:
                raise InputError(f"{name} is {getattr(self, name)}. It must be above zero.")
        return Recipe(
            network=self._network,
            dimension=self.dimension,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            max_epochs=self.max_epochs,
            patience=self.patience,
            stop_on=self.stop_on,
        )

    def _replica(self, bought: sparse.csr_array, labels: Labels) -> Replica:
        training, validation = self._split(labels)
        inputs, held = self._network.inputs(bought[training]), bought[validation]
        held = self._network.inputs(_only_items(held, inputs.sum(axis=0) > 0))
        return Replica(self.seed, inputs, labels.codes[training], held, labels.codes[validation])

    def _split(self, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
        """The rows to train on, shuffled, and the rows to stop on."""
        if not 0 < self.validation < 1:
            raise InputError(f"validation is {self.validation}. Give a share between 0 and 1.")
        order = np.random.default_rng(self.seed).permutation(len(labels.codes))
        held = min(max(1, round(len(order) * self.validation)), len(order) - 1)
        held = 0 if self.patience is None else held
        return order[held:], order[:held]

    def _apply(self, bought: sparse.csr_array) -> np.ndarray:
        heads = Heads([len(a.classes) for a in self.attributes_], self.combinations)
        inputs, weights = self._network.inputs(bought), self._weights()
        batches = make_batches([inputs], min(inputs.shape[0], SCORED_AT_ONCE), torch.device("cpu"))
        parts = [probabilities(self._network, weights, batch, heads)[0] for batch in batches]
        return np.concatenate(parts)[: inputs.shape[0]]

    def _weights(self) -> Weights:
        """On the CPU, so that a model fitted on a GPU opens anywhere."""
        return {name: torch.from_numpy(w)[None] for name, w in self.learned_["weights"].items()}


def _only_items(bought: sparse.csr_array, marked: np.ndarray) -> sparse.csr_array:
    """The counts with every other item's column emptied."""
    kept = bought.copy()
    kept.data[~marked[kept.indices]] = 0
    kept.eliminate_zeros()
    return kept


class JNE(Neural):
    """Joint neural embedding: one mean of item embeddings serves every attribute."""


class SNE(Neural):
    """Structured neural embedding: JNE under one softmax over combinations of classes.

    Each combination has its own output vector; were it the sum of its classes' vectors, the
    softmax would factorise into JNE's. Missing labels are summed out. Attributes with more than
    64 combinations between them are split into groups.
    """

    combinations = 64


class SEP(Neural):
    """Separate embeddings: JNE with nothing shared between attributes."""

    @property
    def _network(self) -> Network:
        return Network(repeats=self.repeats, separate_embeddings=True)


@dataclass(kw_only=True, repr=False, eq=False)
class ETN(Neural):
    """Embedding transformation network: a linear map of the shared embedding for each attribute.

    The authors' released ETN is not linear: it is `ETN(transform_relu=True, pooled_sigmoid=True)`.
    """

    transform_relu: bool = False
    pooled_sigmoid: bool = False

    @property
    def _network(self) -> Network:
        return Network(
            repeats=self.repeats,
            transformed=True,
            transform_relu=self.transform_relu,
            pooled_sigmoid=self.pooled_sigmoid,
        )


@dataclass(kw_only=True, repr=False, eq=False)
class ETNA(Neural):
    """ETN with attention over a customer's distinct items, for each attribute.

    The authors' released code differs from their paper in four ways, which are the four options
    here: `ETNA(repeats=True, score_relu=True, transform_relu=True, pooled_tanh=True)`.
    """

    repeats: bool = False
    score_relu: bool = False
    transform_relu: bool = False
    pooled_tanh: bool = False

    @property
    def _network(self) -> Network:
        return Network(
            repeats=self.repeats,
            transformed=True,
            attention=True,
            score_relu=self.score_relu,
            transform_relu=self.transform_relu,
            pooled_tanh=self.pooled_tanh,
        )

    def attention_scores(self) -> pd.DataFrame:
        """Each item's score for each attribute. A history's weights are their softmax."""
        self._require_fit()
        score = self._network.scores(self._weights())[0, :, 0]  # attributes x items
        names = [attribute.name for attribute in self.attributes_]
        return pd.DataFrame(score.T.double().numpy(), self.items_.rename("item"), names)
