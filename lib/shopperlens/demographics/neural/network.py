"""The network behind JNE, SNE, SEP, ETN and ETNA, computed without padded histories.

The paper's equations transform every purchase of every customer. The same function and gradients
come far cheaper by one sparse product, in one of these ways:

- A plain mean commutes with the linear maps, so the embeddings are pooled first (`_averaged`).
- An item's vote for each class, and its attention score, depend on the item alone. They make one
  thin table over the items, which is then pooled (`_voted`, `_attended`).
- The released code's activations need every item's whole vector (`_activated`).

All but the last have their gradients written out, because at their size autograd's bookkeeping
costs as much as the sums. There, `of_x` is the loss's gradient with respect to `x`.

Weights have a leading replica axis:

    embedding  replicas x (1 or heads) x items x dimension         E
    transform  replicas x heads x dimension x dimension            T, transposed
    output     replicas x heads x (1 + classes) x dimension        s (with attention), then O
    bias       replicas x heads x 1 x 1                            b
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from shopperlens.demographics.neural.batches import Batch

Weights = dict[str, Tensor]
Backward = Callable[[Tensor], Weights]  # from the gradient of the logits to those of the weights
INITIAL_SPREAD = 0.5  # the paper gives none; wide enough for items to differ from the first step
TINY = 1e-30  # stands for the total weight of an empty row, which fills up a batch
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
    pooled_sigmoid: bool = False  # or a sigmoid

    @property
    def score_rows(self) -> int:
        """The rows of the output layer that come before the classes': attention's one, or none."""
        return 1 if self.attention else 0

    @property
    def activated(self) -> bool:
        """Whether a step needs every item's whole vector for each head."""
        return self.transform_relu or self.pooled_tanh or self.pooled_sigmoid

    def start(self, items: int, used: np.ndarray, dimension: int, seed: int) -> Weights:
        """One replica's first weights, on the CPU, without the replica axis.

        `used` (heads x classes) is false for padding. That starts at zero, since weight decay
        would otherwise take it through the denormal numbers, which many processors are slow at.
        """
        heads, classes = used.shape
        embeddings = heads if self.separate_embeddings else 1
        generator = torch.Generator().manual_seed(seed)

        def uniform(spread: float, *shape: int) -> Tensor:
            return torch.empty(shape, device="cpu").uniform_(-spread, spread, generator=generator)

        weights = {
            "embedding": uniform(INITIAL_SPREAD, embeddings, items, dimension),
            "output": uniform(dimension**-0.5, heads, self.score_rows + classes, dimension),
        }
        weights["output"][:, self.score_rows :] *= torch.from_numpy(used)[..., None]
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

    def forward(self, weights: Weights, batch: Batch) -> tuple[Tensor, Backward]:
        """Logits (replicas x heads x classes x customers), and their gradient's way back.

        If the batch has a vocabulary of its own, the embedding's gradient is of those rows only.
        """
        if batch.items is not None:
            weights = weights | {"embedding": weights["embedding"].index_select(2, batch.items)}
        if self.separate_embeddings:
            return self._voted(weights, batch)
        if self.activated:
            return self._activated(weights, batch)
        return self._attended(weights, batch) if self.attention else self._averaged(weights, batch)

    def scores(self, weights: Weights) -> Tensor:
        """Attention scores before the softmax (the paper's z): replicas x heads x 1 x items."""
        return self._bounded(weights["output"][:, :, :1] @ self._vectors(weights) + weights["bias"])

    def _averaged(self, weights: Weights, batch: Batch) -> tuple[Tensor, Backward]:
        """logits = O T mean(E)."""
        means = batch.pool(weights["embedding"].mT)
        maps = _folded(weights)

        def backward(of_logits: Tensor) -> Weights:
            of_means = (maps.mT @ of_logits).sum(dim=1, keepdim=True)
            of_embedding = batch.spread(of_means).mT
            return {"embedding": of_embedding, **_unfolded(of_logits @ means.mT, weights)}

        return maps @ means, backward

    def _voted(self, weights: Weights, batch: Batch) -> tuple[Tensor, Backward]:
        """logits = mean(O E), which is thinner than the heads' embeddings together."""
        embedding, output = weights["embedding"], weights["output"]

        def backward(of_logits: Tensor) -> Weights:
            of_votes = batch.spread(of_logits).contiguous()
            return {"embedding": of_votes.mT @ output, "output": of_votes @ embedding}

        return batch.pool(output @ embedding.mT), backward

    def _attended(self, weights: Weights, batch: Batch) -> tuple[Tensor, Backward]:
        """logits = sum(weight * votes) / sum(weight); votes = O T E, and weight = exp(score)."""
        embedding, maps = weights["embedding"][:, 0], _folded(weights)
        flat_maps = maps.flatten(1, 2)  # all heads in one product
        table = torch.bmm(flat_maps, embedding.mT).unflatten(1, maps.shape[1:3])
        score = self._bounded(table[:, :, :1] + weights["bias"])
        weight = score.exp()
        table[:, :, :1] = 1  # so that one product pools the weights and the weighted votes
        weighted = table.mul_(weight)
        sums = batch.pool(weighted).contiguous()
        total = sums[:, :, :1].clamp_min(TINY)
        logits = sums[:, :, 1:] / total

        def backward(of_logits: Tensor) -> Weights:
            of_total = (of_logits * logits).sum(dim=2, keepdim=True).neg_()
            of_sums = torch.cat([of_total, of_logits], dim=2).div_(total)
            of_weighted = batch.spread(of_sums).contiguous()
            of_score = (of_weighted * weighted).sum(dim=2, keepdim=True)
            bend = (score > 0) & (score < MAX_SCORE) if self.score_relu else 1 - score * score
            of_table = of_weighted.mul_(weight)
            of_raw_score = torch.mul(of_score, bend, out=of_table[:, :, :1])
            of_table = of_table.flatten(1, 2)
            return {
                "embedding": torch.bmm(of_table.mT, flat_maps)[:, None],
                "bias": of_raw_score.sum(dim=3, keepdim=True),
                **_unfolded(torch.bmm(of_table, embedding).view_as(maps), weights),
            }

        return logits, backward

    def _activated(self, weights: Weights, batch: Batch) -> tuple[Tensor, Backward]:
        """`_attended` or `_averaged` with a ReLU after T, a tanh or sigmoid before O, or both."""
        weights = {name: values.detach().requires_grad_() for name, values in weights.items()}
        output, squashed = weights["output"], self.pooled_tanh or self.pooled_sigmoid
        # Without its ReLU, T is still linear, so it can wait until after the pool.
        vectors = self._vectors(weights) if self.transform_relu else weights["embedding"].mT
        if not self.attention:
            means = _Pool.apply(vectors if squashed else _by_head(output, vectors), batch)
        else:
            if self.transform_relu:
                table = _by_head(output, vectors)
            else:
                table = _folded(weights)[:, :, :1] @ vectors
            weight = self._bounded(table[:, :, :1] + weights["bias"]).exp()
            values = vectors if squashed else table[:, :, 1:]
            means = _Pool.apply(values * weight, batch) / _Pool.apply(weight, batch).clamp_min(TINY)
        if not self.transform_relu:
            means = weights["transform"] @ means
        logits = means
        if squashed:
            customers = means.tanh() if self.pooled_tanh else means.sigmoid()
            logits = output[:, :, self.score_rows :] @ customers

        def backward(of_logits: Tensor) -> Weights:
            gradients = torch.autograd.grad(logits, list(weights.values()), of_logits)
            return {name: of.contiguous() for name, of in zip(weights, gradients, strict=True)}

        return logits.detach(), backward

    def _vectors(self, weights: Weights) -> Tensor:
        """Each item's vector for each head: replicas x heads x dimension x items."""
        transform, embedding = weights["transform"], weights["embedding"][:, 0]
        vectors = torch.bmm(embedding, transform.flatten(1, 2).mT)  # laid out as `pool` reads it
        vectors = vectors.relu_() if self.transform_relu else vectors
        return vectors.mT.unflatten(1, transform.shape[1:3])

    def _bounded(self, raw_score: Tensor) -> Tensor:
        return raw_score.clamp(0, MAX_SCORE) if self.score_relu else raw_score.tanh()


def _by_head(maps: Tensor, vectors: Tensor) -> Tensor:
    """`maps @ vectors` as one block-diagonal product, which spares the vectors two copies."""
    blocks = torch.stack([torch.block_diag(*heads) for heads in maps])
    return torch.bmm(vectors.flatten(1, 2).mT, blocks.mT).mT.unflatten(1, maps.shape[1:3])


def _folded(weights: Weights) -> Tensor:
    """The output layer and the transform, if there is one, as a single thin map."""
    return weights["output"] @ weights["transform"] if "transform" in weights else weights["output"]


def _unfolded(of_maps: Tensor, weights: Weights) -> Weights:
    """The way back from `_folded`."""
    if "transform" not in weights:
        return {"output": of_maps}
    output, transform = weights["output"], weights["transform"]
    return {"output": of_maps @ transform.mT, "transform": output.mT @ of_maps}


class _Pool(torch.autograd.Function):
    """`Batch.pool`, for autograd."""

    @staticmethod
    def forward(context: Any, table: Tensor, batch: Batch) -> Tensor:
        context.batch = batch
        return batch.pool(table)

    @staticmethod
    def backward(context: Any, of_pooled: Tensor) -> tuple[Tensor, None]:
        return context.batch.spread(of_pooled), None
