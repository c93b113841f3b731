"""Ridge regressions for every fold, target and strength from one run of conjugate gradients.

The systems (K + strength I) a = y differ only by a multiple of the identity, so they share their
search directions (multi-shift CG). K = X X' is never formed.
"""

from functools import reduce

import numpy as np
import torch
from scipy import sparse

from shopperlens.common.products import SparseMatrix

STRENGTHS = (0.3, 1.2, 5.0, 20.0, 80.0)  # for rows at a mean squared distance of 1 from their mean
TOLERANCE = 0.02  # of the relative residual, at the second strength
# Stopping sooner is only a little more regularisation. Large shops would take twice as many
# iterations, and gain about a thousandth in log loss at most.
MAX_ITERATIONS = 32
CHECK_EVERY = 4  # iterations between looks at the residual, the only waits on the device
TARGETS_AT_ONCE = 8  # bounds the memory: five folds by five strengths of each are held at once
BLOCK = 10_000  # customers, whose part of a product then stays in the processor's cache


class Kernel:
    """K, as something to multiply by. X is the `views` side by side, each times its scale."""

    def __init__(
        self, views: list[sparse.csr_array], scales: list[float], device: torch.device
    ) -> None:
        self.device, self.by_customer, self.by_key = device, [], []
        for start in range(0, views[0].shape[0], BLOCK):
            parts = [v[start : start + BLOCK] * s for v, s in zip(views, scales, strict=True)]
            block = sparse.hstack(parts, format="csr")
            self.by_customer.append(SparseMatrix.of(block, device))
            self.by_key.append(SparseMatrix.of(block.T.tocsr(), device))

    def __matmul__(self, dense: torch.Tensor) -> torch.Tensor:
        parts = (block @ part for block, part in zip(self.by_key, dense.split(BLOCK), strict=True))
        sums = reduce(torch.Tensor.add_, parts)
        return torch.cat([block @ sums for block in self.by_customer])


def cross_fit(
    kernel: Kernel, targets: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Out-of-fold scores, and the mean of the folds' dual weights.

    `targets` is customers x targets, NaN where unknown; both results add an axis of strengths.
    Scores have mean zero over the customers that were fitted. A refit to everyone would give
    larger scores than those that the later steps are calibrated on.
    """
    device = kernel.device
    fold = torch.from_numpy(folds).to(device)
    fits = int(folds.max()) + 1
    kept = fold[:, None] != torch.arange(fits, device=device)
    rows = torch.arange(len(folds), device=device)
    scores, duals = [], []
    for part in torch.from_numpy(targets).to(device, torch.float32).split(TARGETS_AT_ONCE, dim=1):
        # A system is one fold's fit to one target; `used` marks the customers that it learns from.
        used = (kept[:, :, None] & part.isfinite()[:, None]).flatten(1).float()
        share = used / used.sum(dim=0).clamp_min(1)
        solved = _solve(kernel, part.nan_to_num().repeat(1, fits), used, share)
        fitted = torch.stack([kernel @ dual for dual in solved])
        fitted -= (fitted * share).sum(dim=1, keepdim=True)
        scores.append(fitted.unflatten(2, (fits, -1))[:, rows, fold])
        duals.append(solved.unflatten(2, (fits, -1)).mean(dim=2))
    return _joined(scores), _joined(duals)


def _joined(parts: list[torch.Tensor]) -> np.ndarray:
    """From parts of strengths x customers x targets to one customers x targets x strengths."""
    return torch.cat(parts, dim=2).permute(1, 2, 0).cpu().numpy()


def _solve(
    kernel: Kernel, targets: torch.Tensor, used: torch.Tensor, share: torch.Tensor
) -> torch.Tensor:
    """strengths x customers x systems. Centring on the rows in use stands for an intercept.

    Plain conjugate gradients solve the weakest system, with `step` for their alpha and `turn` for
    their beta. A system that is stronger by `shift` has the same residual, times a `scale` that
    changes at each iteration by the factor

        fall = 1 / (1 + shift step + (1 - last fall) step turn / last step),

    so its own alpha is `step fall`, and its beta `turn fall²`.
    """

    def centre(values: torch.Tensor) -> torch.Tensor:
        return values.sub_((values * share).sum(dim=0)).mul_(used)

    shifts = torch.tensor(STRENGTHS, device=targets.device)[:, None, None] - STRENGTHS[0]
    residual = centre(targets)
    directions = residual.repeat(len(STRENGTHS), 1, 1)
    solutions = torch.zeros_like(directions)
    size = residual.square().sum(dim=0)
    goal = TOLERANCE**2 * size
    scale = fall = torch.ones_like(shifts * size)
    step, turn = torch.ones_like(size), torch.zeros_like(size)
    for iteration in range(1, MAX_ITERATIONS + 1):
        image = centre(kernel @ directions[0])
        image.add_(directions[0], alpha=STRENGTHS[0])
        last_step = step
        going = size > 1e-4 * goal  # past this, a step would follow rounding error
        step = torch.where(going, size / (directions[0] * image).sum(dim=0), 0)
        fall = 1 / (1 + shifts * step + step * turn / last_step.clamp_min(1e-30) * (1 - fall))
        scale = scale * fall
        scale = scale * (scale > 1e-6)  # a solved system stands still, clear of denormal numbers
        solutions.addcmul_(directions, step * fall)
        residual.addcmul_(image, step, value=-1)
        last_size, size = size, residual.square().sum(dim=0)
        turn = torch.where(going, size / last_size, 0)
        directions.mul_(turn * fall**2 * (scale > 0)).addcmul_(residual, scale)
        if iteration % CHECK_EVERY == 0 and (size * scale[1] ** 2 <= goal).all():
            break
    return solutions
