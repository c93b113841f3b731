"""A fast product of a sparse matrix and a thin dense one, on any device."""

from dataclasses import dataclass

import torch
from scipy import sparse


@dataclass(frozen=True)
class SparseMatrix:
    """Compressed rows, multiplied by `embedding_bag`, which beats torch's own sparse product."""

    offsets: torch.Tensor
    columns: torch.Tensor
    values: torch.Tensor

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> SparseMatrix:
        """The matrix in float32."""
        return cls(
            torch.from_numpy(matrix.indptr[:-1]).to(device, torch.int32),
            torch.from_numpy(matrix.indices).to(device, torch.int32),
            torch.from_numpy(matrix.data).to(device, torch.float32),
        )

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        return torch.embedding_bag(
            dense, self.columns, self.offsets, per_sample_weights=self.values
        )[0]
