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
    def both_ways(
        cls, matrix: sparse.csr_array, device: torch.device
    ) -> tuple["SparseMatrix", "SparseMatrix"]:
        """The matrix and its transpose, in float32."""
        forward, backward = (
            cls(
                torch.from_numpy(form.indptr[:-1]).to(device, torch.int32),
                torch.from_numpy(form.indices).to(device, torch.int32),
                torch.from_numpy(form.data).to(device, torch.float32),
            )
            for form in (matrix, matrix.tocsc())
        )
        return forward, backward

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        return torch.embedding_bag(
            dense, self.columns, self.offsets, per_sample_weights=self.values
        )[0]
