"""Non-negative PARAFAC of a sparse tensor, many runs at once.

x[customer, weekday, week] ~ sum over components of loadings * weekdays * weeks (A, B and C in
the literature). A factor is held as (runs, rank, length). An iteration reads the data twice,
once for the loadings and once for both profiles, and gets the error from Gram matrices.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from shopperlens.common.products import SparseMatrix
from shopperlens.rhythms.factorisation.nnls import hals

Solver = Callable[[Tensor, Tensor, Tensor], Tensor]
MAX_ITERATIONS = 500  # a run that needs more is reported as not converged
CHECK_EVERY = 4  # iterations between looks at convergence, the only waits on the device
TOLERANCE = 5e-7  # of the relative error, between looks
SMALL_ERROR = 0.1  # below this, float32 cannot see changes of `TOLERANCE`
MAX_LOADINGS = 2**26  # of a batch of runs, which bounds the memory
# A CPU solves for one block of customers at a time, with only as many loadings as its cache holds.
CPU_BLOCK, CPU_ROOM = 10_000, 2**21


class Block(NamedTuple):
    """Some customers' rows of the data, for products on either side."""

    customers: slice
    by_customer: SparseMatrix
    by_day: SparseMatrix


class Cells:
    """A customers x days matrix on a device, scaled to unit norm, in blocks of customers."""

    def __init__(
        self, matrix: sparse.csr_array, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> None:
        self.matrix, self.device, self.dtype = matrix, device, dtype
        unit = matrix / matrix.max()
        unit /= np.linalg.norm(unit.data)
        self.squares = self.put(unit.power(2).sum(axis=1))
        customers = matrix.shape[0]
        size = CPU_BLOCK if device.type == "cpu" else customers
        self.blocks = [
            self._block(unit, slice(start, start + size)) for start in range(0, customers, size)
        ]

    def put(self, array: np.ndarray) -> Tensor:
        """An array on this device, at this precision."""
        dtype = self.dtype if array.dtype.kind == "f" else torch.int32
        return torch.as_tensor(array, dtype=dtype, device=self.device)

    def runs_at_once(self, rank: int) -> int:
        """How many runs of that rank make a batch."""
        customers, days = self.matrix.shape
        components = MAX_LOADINGS // max(customers, days)
        if self.device.type == "cpu":
            components = min(components, CPU_ROOM // max(min(customers, CPU_BLOCK), days))
        return max(1, components // rank)

    def _block(self, unit: sparse.csr_array, customers: slice) -> Block:
        by_customer, by_day = (
            SparseMatrix(self.put(side.indptr[:-1]), self.put(side.indices), self.put(side.data))
            for side in (unit[customers], unit[customers].tocsc())
        )
        return Block(customers, by_customer, by_day)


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


@dataclass
class Descent:
    """Runs in progress, along the first axis of every field.

    Each step is pushed on in its own direction while that helps (Ang and Gillis, 2019).
    """

    places: Tensor  # each run's number among those that started
    weights: Tensor  # runs x 1 x customers, or runs x 1 x 0 if all count once
    total: Tensor  # the weighted sum of squares of the data
    loadings: Tensor
    weekdays: Tensor
    weeks: Tensor
    next_weekdays: Tensor  # the profiles pushed on, from which the next step starts
    next_weeks: Tensor
    push: Tensor  # how far, as a share of the last step
    error: Tensor
    checked: Tensor  # the error at the last look

    @classmethod
    def start(cls, cells: Cells, weekdays: Tensor, weeks: Tensor, weights: Tensor) -> Descent:
        """Runs that start from these profiles."""
        runs, rank, _ = weeks.shape
        weekdays, weeks = normalize(weekdays, dim=2), normalize(weeks, dim=2)
        no_error = weeks.new_zeros(runs, dtype=torch.float64)
        return cls(
            places=torch.arange(runs, device=weeks.device),
            weights=weights,
            total=(weights @ cells.squares)[:, 0] if weights.numel() else weeks.new_ones(runs),
            loadings=weeks.new_zeros(runs, rank, len(cells.squares)),
            weekdays=weekdays,
            weeks=weeks,
            next_weekdays=weekdays,
            next_weeks=weeks,
            push=weeks.new_full((runs, 1, 1), 0.5),
            error=no_error,
            checked=no_error,
        )

    def only(self, runs: Tensor) -> Descent:
        """Those of the runs, by position."""
        return Descent(*(getattr(self, field.name).index_select(0, runs) for field in fields(self)))

    def step(self, cells: Cells, solve: Solver) -> tuple[Tensor, Tensor]:
        """Solve for each factor in turn, and give the `moment` and `gram` of `Runs`.

        A factor's Gram matrix is the elementwise product of the other two factors' own. Nothing
        here waits for the device.
        """
        weekdays, weeks = self.next_weekdays, self.next_weeks
        week_gram = weeks @ weeks.mT
        gram = weekdays @ weekdays.mT * week_gram
        moment, loading_gram = self._solve_loadings(cells, solve, gram)

        target = (moment * weeks[..., None]).sum(2)
        weekdays = solve(loading_gram * week_gram, target, weekdays.clone())

        gram = loading_gram * (weekdays @ weekdays.mT)
        target = (moment * weekdays[:, :, None]).sum(3)
        weeks = solve(gram, target, weeks.clone())

        # |data - fit|² = |data|² - sum of weeks * (2 target - gram weeks)
        explained = weeks * torch.baddbmm(target, gram, weeks, beta=2, alpha=-1)
        unexplained = 1 - explained.sum((1, 2), dtype=torch.float64) / self.total
        self._advance(weekdays, weeks, unexplained.clamp_min(0).sqrt())
        return moment, loading_gram

    def _solve_loadings(self, cells: Cells, solve: Solver, gram: Tensor) -> tuple[Tensor, Tensor]:
        """Solve in place, a block at a time, and add up the `moment` and `gram` of `Runs`."""
        runs, rank, weeks = self.weeks.shape
        calendars = self.next_weeks[..., None] * self.next_weekdays[:, :, None]
        calendars = _as_columns(calendars.flatten(2))
        moment, loading_gram = torch.zeros_like(calendars), torch.zeros_like(gram)
        for customers, by_customer, by_day in cells.blocks:
            target = _as_factor(by_customer @ calendars, rank)
            loadings = solve(gram, target, self.loadings[..., customers])
            weighted = loadings * self.weights[..., customers] if self.weights.numel() else loadings
            loading_gram.baddbmm_(weighted, loadings.mT)
            moment += by_day @ _as_columns(weighted)
        return _as_factor(moment, rank).view(runs, rank, weeks, -1), loading_gram

    def _advance(self, weekdays: Tensor, weeks: Tensor, error: Tensor) -> None:
        """The push grows slowly while the error falls. If it rises, the push rests and shrinks."""
        better = (error <= self.error)[:, None, None]
        push = self.push * better
        self.next_weekdays = weekdays.lerp(self.weekdays, -push).clamp_min_(0)
        self.next_weeks = weeks.lerp(self.weeks, -push).clamp_min_(0)
        self.push = torch.where(better, (self.push * 1.1).clamp_max(1), self.push / 1.5)
        self.weekdays, self.weeks, self.error = weekdays, weeks, error


def _as_columns(factor: Tensor) -> Tensor:
    """A column for each run and component, as a sparse product reads them."""
    return factor.permute(2, 0, 1).contiguous().flatten(1)


def _as_factor(columns: Tensor, rank: int) -> Tensor:
    """The way back from `_as_columns`."""
    return columns.T.contiguous().view(-1, rank, len(columns))


def _finish(going: Descent, cells: Cells, solve: Solver, max_iterations: int) -> list[Tensor]:
    """Step until every run has converged, dropping each as it does. Gives the fields of `Runs`."""
    done, places = [], []
    for iteration in range(1, max_iterations + 1):
        moment, gram = going.step(cells, solve)
        if iteration % CHECK_EVERY and iteration < max_iterations:
            continue
        converged = (going.error - going.checked).abs() < TOLERANCE
        going.checked = going.error
        leaving = converged | (iteration == max_iterations)
        if leaving.any():
            result = going.weekdays, going.weeks, moment, gram, going.error, converged
            done.append([field[leaving] for field in result])
            places.append(going.places[leaving])
            if leaving.all():
                break
            going = going.only((~leaving).nonzero().squeeze(1))
    order = torch.cat(places).argsort()
    return [torch.cat(parts)[order] for parts in zip(*done, strict=True)]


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
    batches = []
    for part in np.array_split(np.arange(runs), math.ceil(runs / cells.runs_at_once(rank))):
        starts = cells.put(weekdays[part]), cells.put(weeks[part]), cells.put(times[part])
        batches.append(_finish(Descent.start(cells, *starts), cells, solve, max_iterations))
    *numbers, converged = (torch.cat(field).cpu() for field in zip(*batches, strict=True))
    found = Runs._make([*(field.double().numpy() for field in numbers), converged.numpy()])
    if cells.dtype == torch.float32 and found.error.min() < SMALL_ERROR:
        exact = Cells(cells.matrix, cells.device, torch.float64)
        return factorise(exact, found.weekdays, found.weeks, solve, max_iterations, weights)
    return found
