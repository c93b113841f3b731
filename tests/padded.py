"""The paper's equations on padded histories, with autograd: the oracle, and the peer for speed."""

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence


def histories(bought, repeats):
    """A list of item numbers for each row of a sparse matrix of counts."""
    rows = np.split(np.arange(bought.nnz), bought.indptr[1:-1])
    times = bought.data.astype(int) if repeats else np.ones(bought.nnz, int)
    return [torch.from_numpy(np.repeat(bought.indices[r], times[r])).long() for r in rows]


def logits(network, weights, batch):
    """A customers x classes tensor for each attribute. `weights` have no replica axis."""
    items = pad_sequence(batch, batch_first=True, padding_value=-1)
    present = items >= 0
    embedded = [
        torch.nn.functional.embedding(items.clamp(0), table) for table in weights["embedding"]
    ]
    found = []
    for task, output in enumerate(weights["output"]):
        vectors = embedded[task if network.separate_embeddings else 0]
        if network.transformed:
            vectors = vectors @ weights["transform"][task].T
        if network.transform_relu:
            vectors = vectors.relu()
        score = torch.zeros(items.shape)
        if network.attention:
            score = vectors @ output[0] + weights["bias"][task, 0]
            score = score.relu() if network.score_relu else score.tanh()
        alpha = score.masked_fill(~present, -torch.inf).softmax(dim=1)
        customer = (alpha[:, None] @ vectors)[:, 0]
        customer = customer.tanh() if network.pooled_tanh else customer
        customer = customer.sigmoid() if network.pooled_sigmoid else customer
        found.append(customer @ output[int(network.attention) :].T)
    return found


def loss(network, weights, batch, codes, sizes):
    """The mean over customers of their known labels' negative log likelihood."""
    tasks = zip(logits(network, weights, batch), codes.T, sizes, strict=True)
    return sum(
        torch.nn.functional.cross_entropy(z[:, :size], y, ignore_index=-1, reduction="sum")
        for z, y, size in tasks
    ) / len(batch)


def train(model, bought, codes, sizes):
    """Weights after `model.max_epochs`, from the start and the batches that `model` would use."""
    network, size = model._network, model.batch_size
    used = np.arange(max(sizes)) < np.array(sizes)[:, None]
    weights = network.start(bought.shape[1], used, model.dimension, model.seed)
    optimiser = torch.optim.Adam(
        [values.requires_grad_() for values in weights.values()],
        lr=model.learning_rate,
        weight_decay=model.weight_decay,
    )
    order = np.random.default_rng(model.seed).permutation(len(codes))
    rows, codes = histories(bought[order], network.repeats), torch.from_numpy(codes[order])
    for epoch in range(1, model.max_epochs + 1):
        for start in size * np.random.default_rng(epoch).permutation(-(-len(rows) // size)):
            optimiser.zero_grad()
            loss(
                network, weights, rows[start : start + size], codes[start : start + size], sizes
            ).backward()
            optimiser.step()
    return {name: values.detach().numpy() for name, values in weights.items()}
