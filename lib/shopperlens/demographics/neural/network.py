"""The network behind JNE, SNE, SEP, ETN and ETNA, computed on the vocabulary.

An item's attention score and its vote for each class depend on the item alone. So a step makes
one thin table over the items and pools it with one sparse product, where the paper's equations
would transform a padded history for every customer. The function and its gradients are the same.
Gradients are written out, because at this size autograd's bookkeeping costs as much as the sums.

Weights have a leading replica axis:

    embedding  replicas x (1 or heads) x items x dimension         E
    transform  replicas x heads x dimension x dimension            T, transposed
    output     replicas x heads x (1 + classes) x dimension        s (with attention), then O
    bias       replicas x heads x 1 x 1                            b
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from shopperlens.demographics.neural.batches import Batch

Weights = dict[str, Tensor]
INITIAL_SPREAD = 0.5
MAX_SCORE = 60.0  # keeps exp() finite in float32 under an unbounded activation


@dataclass(frozen=True)
class Network:
    """The choices in which the paper's models, and its released code, differ."""

    separate_embeddings: bool = False  # an embedding for each attribute
    transformed: bool = False  # a linear map of the shared embedding for each attribute
    attention: bool = False  # a weighted mean of the items, not a plain one
    repeats: bool = True  # an item counts each time that it was bought, not once
    score_relu: bool = False  # ReLU, not tanh, on the attention score
    transform_relu: bool = False  # ReLU on the transformed embeddings
    pooled_tanh: bool = False  # tanh on the customer's vector

    def start(self, items: int, used: np.ndarray, dimension: int, seed: int) -> Weights:
        """One replica's first weights, on the CPU, without the replica axis.

        `used` (heads x classes) is false for padding. That starts at zero, since weight decay
        would otherwise take it through the denormal numbers, which many processors are slow at.
        """
        (heads, classes), generator = used.shape, torch.Generator().manual_seed(seed)

        def uniform(spread: float, *shape: int) -> Tensor:
            return torch.empty(shape, device="cpu").uniform_(-spread, spread, generator=generator)

        weights = {
            "embedding": uniform(
                INITIAL_SPREAD, heads if self.separate_embeddings else 1, items, dimension
            ),
            "output": uniform(dimension**-0.5, heads, self.attention + classes, dimension),
        }
        weights["output"][:, int(self.attention) :] *= torch.from_numpy(used)[..., None]
        if self.transformed:
            weights["transform"] = uniform(dimension**-0.5, heads, dimension, dimension)
        if self.attention:
            weights["bias"] = torch.zeros(heads, 1, 1, device="cpu")
        return weights

    def inputs(self, bought: sparse.csr_array) -> sparse.csr_array:
        """Each item's share of a customer's history."""
        lengths = np.diff(bought.indptr)
        values = bought.data if self.repeats else np.ones(bought.nnz)
        totals = np.repeat(bought.sum(axis=1) if self.repeats else lengths, lengths)
        shares = (values / totals).astype("float32")
        return sparse.csr_array((shares, bought.indices, bought.indptr), bought.shape)

    def forward(self, weights: Weights, batch: Batch) -> tuple[Tensor, Callable[[Tensor], Weights]]:
        """Logits (replicas x heads x classes x customers), and their gradient's way back.

        If the batch has a vocabulary of its own, the embedding's gradient is of those rows only.
        """
        if batch.items is not None:
            weights = weights | {"embedding": weights["embedding"].index_select(2, batch.items)}
        table, table_back = self.table(weights)
        if self.attention:
            pooled, pool_back = self._attend(table, weights["bias"], batch)
        else:
            pooled, pool_back = batch.pool(table), batch.spread
        if self.pooled_tanh:
            votes, customer = weights["output"][:, :, int(self.attention) :], pooled.tanh()

        def backward(slope: Tensor) -> Weights:
            if self.pooled_tanh:
                of_votes, slope = slope @ customer.mT, (votes.mT @ slope) * (1 - customer.square())
            slope = pool_back(slope)
            gradients = table_back(slope)
            if self.attention:
                gradients["bias"] = slope[:, :, :1].sum(dim=3, keepdim=True)
            if self.pooled_tanh:
                of_score = gradients["output"][:, :, : int(self.attention)]
                gradients["output"] = torch.cat([of_score, of_votes], dim=2)
            return gradients

        return votes @ customer if self.pooled_tanh else pooled, backward

    def table(self, weights: Weights) -> tuple[Tensor, Callable[[Tensor], Weights]]:
        """What each item brings to the pool (replicas x heads x rows x items), and the way back.

        The rows are the attention score, if any, and then a vote for each class. If a tanh follows
        the pool, the votes must wait, and the whole vector is pooled in their place.
        """
        embedding, readers = weights["embedding"], weights["output"]
        transform = weights.get("transform")
        replicas, heads, _, dimension = readers.shape
        if self.pooled_tanh:
            whole = torch.eye(dimension, device=readers.device).expand(replicas, heads, -1, -1)
            readers = torch.cat([readers[:, :, : int(self.attention)], whole], dim=2)
        if transform is None:
            maps = readers
        else:
            maps = transform if self.transform_relu else readers @ transform
        flat_embedding = embedding.flatten(0, 1)
        flat_maps = maps.view(len(flat_embedding), -1, dimension)
        mapped = torch.bmm(flat_maps, flat_embedding.mT).view(*maps.shape[:3], -1)

        def backward(slope: Tensor) -> Weights:
            if self.transform_relu:
                of_readers, slope = slope @ mapped.mT, (readers.mT @ slope).mul_(mapped.sign())
            slope = slope.view(*flat_maps.shape[:2], -1)
            of_maps = torch.bmm(slope, flat_embedding).view_as(maps)
            gradients = {"embedding": torch.bmm(slope.mT, flat_maps).view_as(embedding)}
            if transform is None:
                return gradients | {"output": of_maps}
            if self.transform_relu:
                return gradients | {"output": of_readers, "transform": of_maps}
            return gradients | {"output": of_maps @ transform.mT, "transform": readers.mT @ of_maps}

        return readers @ mapped.relu_() if self.transform_relu else mapped, backward

    def score(self, table: Tensor, bias: Tensor) -> Tensor:
        """Attention scores before the softmax (the paper's z): replicas x heads x 1 x items."""
        raw = table[:, :, :1] + bias
        return raw.clamp_(0, MAX_SCORE) if self.score_relu else raw.tanh_()

    def _attend(
        self, table: Tensor, bias: Tensor, batch: Batch
    ) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        """A softmax-weighted mean: the pooled weighted votes over the pooled weights."""
        score = self.score(table, bias)
        weight = score.exp()
        table[:, :, :1] = 1
        weighted = table.mul_(weight)
        sums = batch.pool(weighted)
        total = sums[:, :, :1].clamp_min(1e-30)  # rows that fill up a batch are empty
        means = sums[:, :, 1:] / total

        def backward(slope: Tensor) -> Tensor:
            of_total = (slope * means).sum(dim=2, keepdim=True).neg_()
            of_weighted = batch.spread(torch.cat([of_total, slope], dim=2).div_(total))
            of_score = (of_weighted * weighted).sum(dim=2, keepdim=True)
            bend = (score > 0) & (score < MAX_SCORE) if self.score_relu else 1 - score * score
            torch.mul(of_score, bend, out=of_weighted.mul_(weight)[:, :, :1])
            return of_weighted

        return means, backward
