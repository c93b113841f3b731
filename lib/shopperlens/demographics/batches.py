"""Sparse batches of customers, for several replicas at once."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from shopperlens.common.products import SparseMatrix


@dataclass(frozen=True)
class Batch:
    """One block-diagonal matrix, (replicas x customers) by (replicas x items), both ways round."""

    by_customer: SparseMatrix
    by_item: SparseMatrix

    def pool(self, table: torch.Tensor) -> torch.Tensor:
        """Sum each customer's items: replicas x heads x rows x (items -> customers)."""
        return _along_last(self.by_customer, table)

    def spread(self, pooled: torch.Tensor) -> torch.Tensor:
        """The transpose of `pool`."""
        return _along_last(self.by_item, pooled)


def make_batches(bought: list[sparse.csr_array], size: int, device: torch.device) -> list[Batch]:
    """Cut each replica's customers, in order, into batches; empty rows fill up the last."""
    replicas, items = len(bought), bought[0].shape[1]
    steps = -(-max(matrix.shape[0] for matrix in bought) // size)
    stacked = sparse.vstack([*bought, sparse.csr_array((1, items), dtype="float32")], format="csr")
    rows = np.full((replicas, steps * size), stacked.shape[0] - 1)
    starts = np.cumsum([0, *(matrix.shape[0] for matrix in bought)])
    for replica, matrix in enumerate(bought):
        rows[replica, : matrix.shape[0]] = np.arange(starts[replica], starts[replica + 1])
    lined_up = stacked[rows.reshape(replicas, steps, size).swapaxes(0, 1).ravel()]
    shift = np.tile(np.arange(replicas, dtype="int32") * items, steps)
    columns = lined_up.indices + np.repeat(shift, np.diff(lined_up.indptr[::size]))

    batches, height = [], replicas * size
    for step in range(steps):
        edges = lined_up.indptr[step * height : (step + 1) * height + 1]
        cells = slice(edges[0], edges[-1])
        block = sparse.csr_array(
            (lined_up.data[cells], columns[cells], edges - edges[0]), (height, replicas * items)
        )
        batches.append(Batch(*SparseMatrix.both_ways(block, device)))
    return batches


def _along_last(matrix: SparseMatrix, table: torch.Tensor) -> torch.Tensor:
    replicas, heads, rows, length = table.shape
    flat = table.permute(0, 3, 1, 2).contiguous().view(replicas * length, heads * rows)
    return (matrix @ flat).view(replicas, -1, heads, rows).permute(0, 2, 3, 1).contiguous()
