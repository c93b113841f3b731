"""Sparse batches of customers, for several replicas at once."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from shopperlens.common.products import SparseMatrix

# Gathering a batch's own items pays when they are under this share of a vocabulary of some size.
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


def make_batches(bought: list[sparse.csr_array], size: int, device: torch.device) -> list[Batch]:
    """Cut each replica's customers, in order, into batches; empty rows fill up the last."""
    replicas, items = len(bought), bought[0].shape[1]
    steps = -(-max(1, *(matrix.shape[0] for matrix in bought)) // size)
    stacked = sparse.vstack([*bought, sparse.csr_array((1, items), dtype="float32")], format="csr")
    rows = np.full((replicas, steps * size), stacked.shape[0] - 1)
    starts = np.cumsum([0, *(matrix.shape[0] for matrix in bought)])
    for replica, matrix in enumerate(bought):
        rows[replica, : matrix.shape[0]] = np.arange(starts[replica], starts[replica + 1])
    lined_up = stacked[rows.reshape(replicas, steps, size).swapaxes(0, 1).ravel()]

    batches, height = [], replicas * size
    for step in range(steps):
        edges = lined_up.indptr[step * height : (step + 1) * height + 1]
        cells = slice(edges[0], edges[-1])
        columns, own, width = lined_up.indices[cells], None, items
        bought_here = np.bincount(columns, minlength=items) > 0
        if items > SMALL and 0 < bought_here.mean() < NARROW:
            own = torch.from_numpy(np.flatnonzero(bought_here)).to(device)
            columns, width = (bought_here.cumsum() - 1)[columns], len(own)
        columns = columns + np.repeat(np.arange(replicas) * width, np.diff(edges[::size]))
        block = sparse.csr_array(
            (lined_up.data[cells], columns, edges - edges[0]), (height, replicas * width)
        )
        batches.append(Batch(*SparseMatrix.both_ways(block, device), own))
    return batches


def _along_last(matrix: SparseMatrix, table: torch.Tensor) -> torch.Tensor:
    replicas, heads, rows, length = table.shape
    flat = table.permute(0, 3, 1, 2).contiguous().view(replicas * length, heads * rows)
    return (matrix @ flat).view(replicas, -1, heads, rows).permute(0, 2, 3, 1).contiguous()
