"""Non-negative PARAFAC of a sparse tensor, many runs at once.

x[customer, weekday, week] ~ sum over components of loadings * weekdays * weeks (A, B and C in
the literature). A factor is held as (runs, rank, length). An iteration reads the data twice,
once for the loadings and once for both profiles, and gets the error from Gram matrices.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from shopperlens.common.products import SparseMatrix
from shopperlens.rhythms.factorisation.nnls import hals

Solver = Callable[[Tensor, Tensor, Tensor], Tensor]
MAX_ITERATIONS = 500
CHECK_EVERY = 4  # iterations between looks at convergence, the only waits on the device
TOLERANCE = 5e-7  # of the relative error, between looks
_BATCH_CELLS = 2**22  # loadings held at once


class Cells:
    """A customers x days matrix on a device, scaled to unit norm, for products on either side."""

    def __init__(
        self, matrix: sparse.csr_array, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> None:
        self.matrix, self.device, self.dtype = matrix, device, dtype
        unit = matrix / matrix.max()
        unit /= np.linalg.norm(unit.data)
        self.squares = self.put(unit.power(2).sum(axis=1))
        self._by_customer, self._by_day = (
            SparseMatrix(self.put(side.indptr[:-1]), self.put(side.indices), self.put(side.data))
            for side in (unit.tocsr(), unit.tocsc())
        )

    def put(self, array: np.ndarray) -> Tensor:
        """An array on this device, at this precision."""
        dtype = self.dtype if array.dtype.kind == "f" else torch.int32
        return torch.as_tensor(array, dtype=dtype, device=self.device)

    def over_days(self, weekdays: Tensor, weeks: Tensor) -> Tensor:
        """Each customer's product with each component's calendar: runs x rank x customers."""
        return self._times(self._by_customer, (weeks[..., None] * weekdays[:, :, None]).flatten(2))

    def over_customers(self, loadings: Tensor) -> Tensor:
        """Each day's product with each component's loadings: runs x rank x days."""
        return self._times(self._by_day, loadings).contiguous()

    @staticmethod
    def _times(side: SparseMatrix, factor: Tensor) -> Tensor:
        product = side @ factor.permute(2, 0, 1).contiguous().flatten(1)
        return product.T.unflatten(0, factor.shape[:2])


class Runs(NamedTuple):
    """Finished runs of one rank, as float64 arrays with the runs first.

    Loadings are not kept: `moment` and `gram` are all that a diagnostic needs of them.
    """

    weekdays: np.ndarray
    weeks: np.ndarray
    moment: np.ndarray  # the unit tensor times the loadings: runs x rank x weeks x weekdays
    gram: np.ndarray  # of the loadings
    error: np.ndarray  # relative
    converged: np.ndarray

    @property
    def best(self) -> int:
        return int(self.error.argmin())

    def profiles(self, runs: int | list[int]) -> tuple[np.ndarray, np.ndarray]:
        return self.weekdays[runs], self.weeks[runs]


class Batch:
    """Runs in progress. Each step is pushed on in its own direction while that helps (Ang and
    Gillis, 2019). Nothing in `step` waits for the device."""

    def __init__(self, cells: Cells, weekdays: Tensor, weeks: Tensor, weights: Tensor) -> None:
        runs, rank, _ = weeks.shape
        self.weekdays = self.next_weekdays = normalize(weekdays, dim=2)
        self.weeks = self.next_weeks = normalize(weeks, dim=2)
        self.weights = weights  # runs x 1 x customers, or runs x 1 x 0 if all count once
        self.loadings = weeks.new_zeros(runs, rank, len(cells.squares))
        self.push = weeks.new_full((runs, 1, 1), 0.5)
        self.total = (weights @ cells.squares)[:, 0] if weights.numel() else weeks.new_ones(runs)
        self.error = self.checked = weeks.new_zeros(runs, dtype=torch.float64)
        self.places = torch.arange(runs, device=weeks.device)

    def step(self, cells: Cells, solve: Solver) -> None:
        """Solve for the loadings, then the weekday profiles, then the week profiles."""
        weekdays, weeks, loadings = self.next_weekdays, self.next_weeks, self.loadings
        week_gram = weeks @ weeks.mT
        solve(weekdays @ weekdays.mT * week_gram, cells.over_days(weekdays, weeks), loadings)
        weighted = loadings * self.weights if self.weights.numel() else loadings
        self.gram = weighted @ loadings.mT
        self.moment = cells.over_customers(weighted).unflatten(2, (weeks.shape[2], -1))
        target = (self.moment * weeks[..., None]).sum(2)
        weekdays = solve(self.gram * week_gram, target, weekdays.clone())
        gram = self.gram * (weekdays @ weekdays.mT)
        target = (self.moment * weekdays[:, :, None]).sum(3)
        weeks = solve(gram, target, weeks.clone())

        explained = weeks * torch.baddbmm(target, gram, weeks, beta=2, alpha=-1)
        error = (1 - explained.sum((1, 2), dtype=torch.float64) / self.total).clamp_min(0).sqrt()
        better = (error <= self.error)[:, None, None]
        push = self.push * better
        self.next_weekdays = weekdays.lerp(self.weekdays, -push).clamp_min_(0)
        self.next_weeks = weeks.lerp(self.weeks, -push).clamp_min_(0)
        self.push = torch.where(better, (self.push * 1.1).clamp_max(0.9), self.push / 1.5)
        self.weekdays, self.weeks, self.error = weekdays, weeks, error

    def finish(self, cells: Cells, solve: Solver, max_iterations: int) -> list[Tensor]:
        """Step until every run has converged, dropping each as it does. Gives `Runs`' fields."""
        done = []
        for iteration in range(1, max_iterations + 1):
            self.step(cells, solve)
            if iteration % CHECK_EVERY and iteration < max_iterations:
                continue
            converged = (self.error - self.checked).abs() < TOLERANCE
            self.checked = self.error
            leaving = converged | (iteration == max_iterations)
            if leaving.any():
                result = self.weekdays, self.weeks, self.moment, self.gram, self.error, converged
                done.append([value[leaving] for value in (*result, self.places)])
                staying = (~leaving).nonzero().squeeze(1)
                if not len(staying):
                    break
                vars(self).update({k: v.index_select(0, staying) for k, v in vars(self).items()})
        *fields, places = map(torch.cat, zip(*done, strict=True))
        return [field[places.argsort()] for field in fields]


def random_starts(
    shape: tuple[int, int, int], rank: int, restarts: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Uniform weekday and week profiles. A restart's start depends on its seed and rank alone."""
    draws = np.random.default_rng([seed, rank]).random((restarts, rank, shape[1] + shape[2]))
    return draws[..., : shape[1]], draws[..., shape[1] :]


@torch.inference_mode()
def factorise(
    cells: Cells,
    weekdays: np.ndarray,
    weeks: np.ndarray,
    solve: Solver = hals,
    max_iterations: int = MAX_ITERATIONS,
    weights: np.ndarray | None = None,
) -> Runs:
    """Fit from the given starts. `weights` (runs x customers) count customers more than once."""
    runs, rank, _ = weeks.shape
    times = np.empty((runs, 1, 0)) if weights is None else weights[:, None].astype(float)
    size = max(1, _BATCH_CELLS // (rank * max(cells.matrix.shape)))
    batches = [
        Batch(cells, *(cells.put(given[part]) for given in (weekdays, weeks, times))).finish(
            cells, solve, max_iterations
        )
        for part in np.array_split(np.arange(runs), -(-runs // size))
    ]
    *numbers, converged = (torch.cat(field).cpu() for field in zip(*batches, strict=True))
    found = Runs._make([*(field.double().numpy() for field in numbers), converged.numpy()])
    if cells.dtype == torch.float32 and found.error.min() < 0.1:  # too small for float32 to see
        exact = Cells(cells.matrix, cells.device, torch.float64)
        return factorise(exact, found.weekdays, found.weeks, solve, max_iterations, weights)
    return found


@torch.inference_mode()
def settle(
    matrix: sparse.csr_array, weekdays: np.ndarray, weeks: np.ndarray, steps: int = 300
) -> tuple[np.ndarray, np.ndarray]:
    """Take one run's profiles on in float64.

    A fit stops once its error is flat, while its shares still differ by tenths of a point between
    processors: enough to change a printed figure or a customer's segment.
    """
    cells = Cells(matrix, torch.device("cpu"), torch.float64)
    run = Batch(cells, *map(cells.put, [weekdays[None], weeks[None], np.empty((1, 1, 0))]))
    for _ in range(steps):
        run.step(cells, hals)
    return run.weekdays[0].numpy(), run.weeks[0].numpy()
