"""Every rank by every restart, in one object."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit
lazy from matplotlib.axes import Axes

from shopperlens.common.device import resolve_device
from shopperlens.common.display import as_html
from shopperlens.common.errors import InputError
from shopperlens.common.threads import one_thread
from shopperlens.rhythms.components import Rhythms
from shopperlens.rhythms.factorisation.diagnostics import core_consistency
from shopperlens.rhythms.factorisation.nnls import MAX_PIVOT_RANK, SOLVERS
from shopperlens.rhythms.factorisation.parafac import (
    MAX_ITERATIONS,
    Cells,
    Runs,
    factorise,
    random_starts,
)
from shopperlens.rhythms.tensor import WeeklyTensor, as_tensor
lazy from shopperlens.rhythms import plots_rank

PAPER_THRESHOLD = 85  # of mean core consistency, as Matsui et al. set it
_RANKS_AT_ONCE = 2


@dataclass(frozen=True, repr=False)
class Sweep:
    """The runs of `rank_sweep`."""

    tensor: WeeklyTensor
    runs: dict[int, Runs]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a run: rank, restart, error (relative), core_consistency, converged."""
        tables = [
            pd.DataFrame(
                {
                    "rank": rank,
                    "restart": np.arange(len(runs.error)),
                    "error": runs.error,
                    "core_consistency": core_consistency(runs),
                    "converged": runs.converged,
                }
            )
            for rank, runs in self.runs.items()
        ]
        return pd.concat(tables, ignore_index=True)

    def best(self, rank: int) -> Rhythms:
        """The run of that rank with the lowest error."""
        if rank not in self.runs:
            raise InputError(f"The sweep has ranks {list(self.runs)}. Sweep rank {rank} too.")
        runs = self.runs[rank]
        return Rhythms.from_profiles(self.tensor, *runs.profiles(runs.best))

    def plot(self) -> Axes:
        """Draw core consistency by rank."""
        return plots_rank.core_consistency(self.table)

    def _repr_html_(self) -> str:
        return as_html(by_rank(self.table))


@one_thread()
def rank_sweep(
    tensor: Any,
    ranks: Iterable[int] = range(1, 7),
    restarts: int = 20,
    seed: int = 0,
    solver: str = "hals",
    device: str = "auto",
    max_iterations: int = MAX_ITERATIONS,
) -> Sweep:
    """Fit non-negative PARAFAC at each rank from random starts.

    `tensor` is a `WeeklyTensor`, or an array of customers x weekdays x weeks. `solver` is `hals`
    or, as in Matsui et al., `bpp`: alternating least squares by block principal pivoting.

    >>> tensor = np.einsum("i,j,k", [1, 2, 3], [0, 0, 0, 0, 0, 1, 0], [1, 1])
    >>> rank_sweep(tensor, ranks=[1]).best(1).customers["Saturday"].round(6).tolist()
    [2.0, 4.0, 6.0]
    """
    tensor, ranks = as_tensor(tensor), as_ranks(ranks)
    if not ranks or not all(
        isinstance(count, Integral) and count > 0 for count in (*ranks, restarts, max_iterations)
    ):
        raise InputError("ranks, restarts and max_iterations must be whole numbers from 1.")
    if solver not in SOLVERS:
        raise InputError(f"solver is {solver!r}. Use {' or '.join(SOLVERS)}.")
    if solver == "bpp" and ranks[-1] > MAX_PIVOT_RANK:
        raise InputError(f"Pivoting goes up to rank {MAX_PIVOT_RANK}. Use solver='hals'.")
    cells = Cells(tensor.matrix, resolve_device(device))

    def fit(rank: int) -> Runs:
        starts = random_starts(tensor.shape, rank, restarts, seed)
        return factorise(cells, *starts, SOLVERS[solver], max_iterations)

    with ThreadPoolExecutor(_RANKS_AT_ONCE) as pool:  # the slowest first, so that both end together
        fits = {rank: pool.submit(fit, rank) for rank in reversed(ranks)}
        return Sweep(tensor, {rank: fits[rank].result() for rank in ranks})


def as_ranks(ranks: Iterable[int]) -> list[int]:
    """The distinct ranks, in order."""
    if not isinstance(ranks, Iterable):
        raise InputError(
            f"ranks is a list of ranks to fit. Use [{ranks}] or range(1, {ranks} + 1)."
        )
    return sorted(set(ranks))


def by_rank(table: pd.DataFrame) -> pd.DataFrame:
    """A row a rank of `Sweep.table`, with the mean core consistency and its 95% t interval."""
    runs = table.groupby("rank")
    consistency = runs["core_consistency"]
    mean, margin = consistency.mean(), stdtrit(runs.size() - 1, 0.975) * consistency.sem()
    return pd.DataFrame(
        {
            "best error": runs["error"].min(),
            "mean core consistency": mean,
            "low": mean - margin,
            "high": mean + margin,
            "converged": runs["converged"].sum(),
        }
    )


def paper_rank(table: pd.DataFrame) -> int:
    """Matsui et al.'s rule: the last rank up to which mean core consistency stays above 85."""
    mean = table.groupby("rank")["core_consistency"].mean()
    return int(max(mean.index[mean.cummin() > PAPER_THRESHOLD], default=1))
