"""Sparse batches of customers, for several replicas at once."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from shopperlens.common.products import SparseMatrix

# Gathering a batch's own items pays when they are under this share of a vocabulary of some size.
# Where each item costs a whole vector for each head, it pays at any share.
NARROW, SMALL = 0.5, 1000


@dataclass(frozen=True)
class Batch:
    """One block-diagonal matrix, (replicas x customers) by (replicas x items), both ways round."""

    by_customer: SparseMatrix
    by_item: SparseMatrix
    items: torch.Tensor | None  # the batch's own vocabulary, if it bought few of the items

    def pool(self, table: torch.Tensor) -> torch.Tensor:
        """Sum each customer's items: replicas x heads x rows x (items -> customers)."""
        return _along_last(self.by_customer, table)

    def spread(self, pooled: torch.Tensor) -> torch.Tensor:
        """The transpose of `pool`."""
        return _along_last(self.by_item, pooled)


def make_batches(
    bought: list[sparse.csr_array], size: int, device: torch.device, narrow: float = NARROW
) -> list[Batch]:
    """Cut each replica's customers, in order, into batches; empty rows fill up the last."""
    longest = max(1, *(matrix.shape[0] for matrix in bought))
    steps, height = math.ceil(longest / size), len(bought) * size
    lined_up = _line_up(bought, steps, size)
    batches = []
    for step in range(steps):
        rows = slice(step * height, (step + 1) * height)
        block, items = _block_diagonal(lined_up, rows, size, narrow)
        own = None if items is None else torch.from_numpy(items).to(device)
        by_customer, by_item = (SparseMatrix.of(side, device) for side in (block, block.T.tocsr()))
        batches.append(Batch(by_customer, by_item, own))
    return batches


def _line_up(bought: list[sparse.csr_array], steps: int, size: int) -> sparse.csr_array:
    """All the rows, in order of step, then replica, then customer."""
    empty = sparse.csr_array((1, bought[0].shape[1]), dtype="float32")
    stacked = sparse.vstack([*bought, empty], format="csr")
    rows, start = np.full((len(bought), steps * size), stacked.shape[0] - 1), 0
    for replica, matrix in enumerate(bought):
        customers = matrix.shape[0]
        rows[replica, :customers] = start + np.arange(customers)
        start += customers
    return stacked[rows.reshape(len(bought), steps, size).swapaxes(0, 1).ravel()]


def _block_diagonal(
    lined_up: sparse.csr_array, rows: slice, size: int, narrow: float
) -> tuple[sparse.csr_array, np.ndarray | None]:
    """One step's rows with each replica in columns of its own; and their items, if they are few."""
    edges = lined_up.indptr[rows.start : rows.stop + 1]
    cells = slice(edges[0], edges[-1])
    columns, width, items = lined_up.indices[cells], lined_up.shape[1], None
    bought_here = np.bincount(columns, minlength=width) > 0
    if width > SMALL and 0 < bought_here.mean() < narrow:
        items = np.flatnonzero(bought_here)
        columns, width = (bought_here.cumsum() - 1)[columns], len(items)
    cells_of_replica = np.diff(edges[::size])
    replicas = len(cells_of_replica)
    columns = columns + np.repeat(np.arange(replicas) * width, cells_of_replica)
    shape = (replicas * size, replicas * width)
    return sparse.csr_array((lined_up.data[cells], columns, edges - edges[0]), shape), items


def _along_last(matrix: SparseMatrix, table: torch.Tensor) -> torch.Tensor:
    replicas, heads, rows, length = table.shape
    flat = table.permute(0, 3, 1, 2).contiguous().view(replicas * length, heads * rows)
    return (matrix @ flat).view(replicas, -1, heads, rows).permute(0, 2, 3, 1)
