"""One training loop for all the neural models, with splits and seeds as replicas.

Each replica has its own customers, batches, optimiser state and stopping epoch, so it ends as it
would have alone. The host reads from the device once an epoch, to decide on stopping.
"""

import math
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from shopperlens.demographics.labels import Heads, spans
from shopperlens.demographics.metrics import METRICS, losses, scores_of_codes
from shopperlens.demographics.neural.batches import NARROW, Batch, make_batches
from shopperlens.demographics.neural.network import Network, Weights

# Embedding values that train at once: what stays in a CPU's cache, or a small part of a GPU.
CPU_ROOM, GPU_ROOM = 1_200_000, 100_000_000


@dataclass(frozen=True)
class Recipe:
    """What replicas must share to train together."""

    network: Network
    dimension: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    max_epochs: int
    patience: int | None
    stop_on: str


@dataclass
class Replica:
    """One fit: its customers' inputs and labels going in, its best epoch's weights coming out."""

    seed: int
    inputs: sparse.csr_array
    codes: np.ndarray
    validation_inputs: sparse.csr_array
    validation_codes: np.ndarray
    weights: Weights = field(default_factory=dict)
    epoch: int = 0
    merit: tuple[float, ...] = (-np.inf,)
    lowest_loss: float = np.inf
    improved: int = 0  # the last epoch at which the merit or the loss did


class Lesson(NamedTuple):
    """One step's customers and their labels."""

    batch: Batch
    allowed: Tensor  # replicas x heads x classes x customers: see `Heads.allowed`
    share: Tensor  # each customer's weight in their replica's loss


class Adam:
    """`torch.optim.Adam(fused=True)` without its cost a call, for weights with a replica axis."""

    def __init__(self, weights: Weights, recipe: Recipe) -> None:
        self.weights, self.recipe = weights, recipe
        self.means = {name: torch.zeros_like(values) for name, values in weights.items()}
        self.squares = {name: torch.zeros_like(values) for name, values in weights.items()}
        self.steps = weights["embedding"].new_zeros(())

    def step(self, gradients: Weights) -> None:
        """Move the weights in place."""
        self.steps.add_(1)
        torch._fused_adam_(
            list(self.weights.values()),
            [gradients[name] for name in self.weights],
            list(self.means.values()),
            list(self.squares.values()),
            [],
            [self.steps] * len(self.weights),
            lr=self.recipe.learning_rate,
            beta1=0.9,
            beta2=0.999,
            weight_decay=self.recipe.weight_decay,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )

    def keep_only(self, replicas: list[int]) -> None:
        """Drop the other replicas, from the weights too."""
        for state in (self.weights, self.means, self.squares):
            for name, values in state.items():
                state[name] = values[replicas]


def train(replicas: list[Replica], recipe: Recipe, heads: Heads, device: torch.device) -> None:
    """Train replicas over one vocabulary, in teams that take as many steps an epoch."""

    def steps(replica: Replica) -> int:
        return math.ceil(len(replica.codes) / recipe.batch_size)

    network = recipe.network
    whole_vectors = network.separate_embeddings or network.activated
    copies = len(heads.padding) if whole_vectors else 1  # of the items' vectors: one for each head
    values = replicas[0].inputs.shape[1] * recipe.dimension * copies
    size = max(1, (CPU_ROOM if device.type == "cpu" else GPU_ROOM) // values)
    for _, alike in groupby(sorted(replicas, key=steps), key=steps):
        waiting = list(alike)
        for start in range(0, len(waiting), size):
            _train_team(waiting[start : start + size], recipe, heads, device)


def probabilities(network: Network, weights: Weights, batch: Batch, heads: Heads) -> np.ndarray:
    """replicas x customers x classes."""
    logits = network.forward(weights, batch)[0].permute(0, 3, 1, 2).double()
    joint = (logits + torch.from_numpy(heads.padding).to(logits.device)).softmax(dim=3)
    return heads.marginals(joint.cpu().numpy())


def _train_team(team: list[Replica], recipe: Recipe, heads: Heads, device: torch.device) -> None:
    weights = _start(team, recipe, heads, device)
    optimiser = Adam(weights, recipe)
    padding = torch.from_numpy(heads.padding).to(device)[:, :, None]
    lessons: list[Lesson] = []

    for epoch in range(1, recipe.max_epochs + 1):
        if not lessons:  # at the start, and whenever a replica has left
            lessons = _lessons(team, recipe, heads, device)
            exam = _exam(team, device)
            blank = torch.zeros_like(weights["embedding"])
        for step in np.random.default_rng(epoch).permutation(len(lessons)):
            batch, allowed, share = lessons[step]
            logits, backward = recipe.network.forward(weights, batch)
            # The log loss's slope: a class's chance, less its chance given the labels. Unknown
            # labels allow every class, so the two terms cancel and teach nothing.
            slope = (logits + padding).softmax(dim=2).sub_((logits + allowed).softmax(dim=2))
            gradients = backward(slope.mul_(share))
            if batch.items is not None:  # Adam and weight decay still move every item
                of_items = gradients["embedding"]
                gradients["embedding"] = blank.zero_().index_copy_(2, batch.items, of_items)
            optimiser.step(gradients)
        if recipe.patience is None:
            continue
        _review(team, weights, exam, epoch, recipe, heads)
        going = [k for k, replica in enumerate(team) if epoch - replica.improved < recipe.patience]
        if not going:
            break
        if len(going) < len(team):
            team, lessons = [team[k] for k in going], []
            optimiser.keep_only(going)
    if recipe.patience is None:
        for place, replica in enumerate(team):
            _keep(replica, weights, place, recipe.max_epochs)


def _start(team: list[Replica], recipe: Recipe, heads: Heads, device: torch.device) -> Weights:
    """First weights. Items that only other replicas have seen start at zero and stay there."""
    starts, items = [], team[0].inputs.shape[1]
    for replica in team:
        seen = torch.from_numpy(np.flatnonzero(replica.inputs.sum(axis=0)))
        start = recipe.network.start(len(seen), heads.padding == 0, recipe.dimension, replica.seed)
        own = start["embedding"]
        if len(seen) < items:
            blank = own.new_zeros(len(own), items, recipe.dimension)
            start["embedding"] = blank.index_copy_(1, seen, own)
        starts.append(start)
    return {name: torch.stack([start[name] for start in starts]).to(device) for name in starts[0]}


def _lessons(
    team: list[Replica], recipe: Recipe, heads: Heads, device: torch.device
) -> list[Lesson]:
    """A lesson for each step of an epoch."""
    size, narrow = recipe.batch_size, 1.0 if recipe.network.activated else NARROW
    batches = make_batches([replica.inputs for replica in team], size, device, narrow)
    codes: np.ndarray = np.full((len(team), len(batches) * size, len(heads.sizes)), -1)
    for padded, replica in zip(codes, team, strict=True):
        padded[: len(replica.codes)] = replica.codes
    # steps x replicas x customers x attributes
    codes = codes.reshape(len(team), len(batches), size, -1).swapaxes(0, 1)
    allowed = torch.from_numpy(heads.allowed(codes)).permute(0, 1, 3, 4, 2).contiguous()
    customers = (codes >= 0).any(axis=3).sum(axis=2)  # less those that fill up the last batch
    shares = torch.from_numpy(1 / customers).float()[..., None, None, None]
    return list(map(Lesson, batches, allowed.to(device), shares.to(device), strict=False))


def _exam(team: list[Replica], device: torch.device) -> Batch:
    """All the validation customers, as one batch."""
    most = max(1, *(len(replica.validation_codes) for replica in team))
    return make_batches([replica.validation_inputs for replica in team], most, device)[0]


def _review(
    team: list[Replica], weights: Weights, exam: Batch, epoch: int, recipe: Recipe, heads: Heads
) -> None:
    """Keep the weights of each replica that has just done its best on its validation labels."""
    for place, chances in enumerate(probabilities(recipe.network, weights, exam, heads)):
        replica = team[place]
        codes = replica.validation_codes
        parts = [chances[: len(codes), span] for span in spans(heads.sizes)]
        loss = 0.0
        for part, labels in zip(parts, codes.T, strict=True):
            loss += losses(part[labels >= 0], labels[labels >= 0]).sum()
        merit: tuple[float, ...] = (-loss,)
        if recipe.stop_on == "wF1":  # the loss breaks ties, as while all get the commonest class
            guessed = np.stack([part.argmax(axis=1) for part in parts], axis=1)
            weighted_f1 = scores_of_codes(codes, guessed)[METRICS.index("wF1")]
            merit = (round(weighted_f1, 9), -loss)
        if merit > replica.merit or loss < replica.lowest_loss:  # F1 may lag behind for long
            replica.improved, replica.lowest_loss = epoch, min(loss, replica.lowest_loss)
        if merit > replica.merit:
            replica.merit = merit
            _keep(replica, weights, place, epoch)


def _keep(replica: Replica, weights: Weights, place: int, epoch: int) -> None:
    replica.weights = {name: values[place].clone() for name, values in weights.items()}
    replica.epoch = epoch
