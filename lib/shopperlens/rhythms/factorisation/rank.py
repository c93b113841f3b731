"""How many rhythms the data supports."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from shopperlens.common.device import resolve_device
from shopperlens.common.display import as_html
from shopperlens.common.threads import one_thread
from shopperlens.rhythms.components import Rhythms
from shopperlens.rhythms.factorisation.diagnostics import core_consistency
from shopperlens.rhythms.factorisation.parafac import Cells, Runs, factorise
from shopperlens.rhythms.factorisation.sweep import as_ranks, rank_sweep
from shopperlens.rhythms.habits import evidence, mixture
from shopperlens.rhythms.tensor import WeeklyTensor, as_tensor
from shopperlens.rhythms.visits import NO_HOUR, Visits
lazy from shopperlens.rhythms import plots_rank

MIN_SHARE = 0.08  # of the gain, that one more rhythm must add
_STARTS = 3
_REFIT_ITERATIONS = 30  # a refit starts from the best run, so it has little way to go


@dataclass(frozen=True, repr=False, eq=False)
class RankChoice:
    """The chosen rank, the evidence for it (a row a rank) and its fit to every customer."""

    rank: int
    table: pd.DataFrame
    rhythms: Rhythms
    sampled: int  # customers behind the evidence

    def plot(self) -> Axes:
        """Draw the evidence for each rank."""
        return plots_rank.evidence(self.table, self.rank)

    def _repr_html_(self) -> str:
        return as_html(repr(self), self.table.set_index("rank"))

    def __repr__(self) -> str:
        if self.rank == 1:
            return "RankChoice(1: no rhythm beyond one common pattern)"
        return f"RankChoice({self.rank}: {', '.join(self.rhythms.names)})"


@one_thread()
def choose_rank(
    tensor: Any,
    ranks: Iterable[int] = range(1, 8),
    restarts: int = 20,
    seed: int = 0,
    device: str = "auto",
    bootstraps: int = 100,
    sample: int = evidence.MAX_CUSTOMERS,
) -> RankChoice:
    """Choose the number of rhythms. 1 means that there is none beyond one common pattern.

    A rhythm is a pattern of weekdays that recurs, and foretells customers' other visits: see
    `habits.evidence`. Customers may mix rhythms. Only the days on which they came count, so no
    rhythm is spent on a holiday or a large basket. At most `sample` returning customers are read.

    The table also has the paper's measures of the least-squares fit, from `restarts` and
    `bootstraps` on `device`. They do not vote.
    """
    tensor, rng = as_tensor(tensor), np.random.default_rng(seed)
    ranks = as_ranks([1, *as_ranks(ranks)])
    paper = _least_squares(tensor, ranks, restarts, seed, device, bootstraps, sample)

    visits, cells = _visits(tensor), mixture.Cells(tensor.shape[1], timed=False)
    returning = visits.returning().sample(sample, evidence.MAX_VISITS, rng)
    weighed = evidence.weigh(returning, cells, mixture.in_quarters, ranks, MIN_SHARE, rng)
    rank = evidence.chosen_size(weighed)
    if rank == 1:
        totals = tensor.totals.to_numpy()
        profiles = totals.sum(axis=0)[None], totals.sum(axis=1)[None]
    else:
        grower = mixture.Grower(cells.count(returning), cells, mixture.in_quarters)
        found = grower.best(rank, _STARTS, rng)
        profiles = found.patterns, _week_profiles(found, cells, visits, tensor)
    table = paper.join(weighed).reset_index(names="rank")
    rhythms = Rhythms.from_profiles(tensor, *profiles)
    return RankChoice(rank, table, rhythms, len(returning.customers))


def _visits(tensor: WeeklyTensor) -> Visits:
    came = (tensor.matrix > 0).sorted_indices()
    who = np.repeat(np.arange(came.shape[0]), np.diff(came.indptr))
    return Visits(tensor.customers, who, came.indices, np.full(len(who), NO_HOUR), tensor.shape[1])


def _week_profiles(
    found: mixture.Mixture, cells: mixture.Cells, visits: Visits, tensor: WeeklyTensor
) -> np.ndarray:
    """Rhythms x weeks. Each purchase is credited to the rhythms that make its day likely."""
    batches = visits.batches()
    mix = np.concatenate([found.explain(cells.count(some))[0] @ found.blends for some in batches])
    bought = tensor.matrix.tocoo()
    week, weekday = np.divmod(bought.col, tensor.shape[1])
    per_chance = bought.data / (mix @ found.patterns)[bought.row, weekday]
    credits = (
        per_chance * own[bought.row] * days[weekday]
        for own, days in zip(mix.T, found.patterns, strict=True)
    )
    return np.array([np.bincount(week, credit, tensor.shape[2]) for credit in credits])


def _least_squares(
    tensor: WeeklyTensor,
    ranks: list[int],
    restarts: int,
    seed: int,
    device: str,
    bootstraps: int,
    sample: int,
) -> pd.DataFrame:
    """A row a rank, on the best run of the paper's factorisation."""
    rng = np.random.default_rng(seed)
    buyers = np.sort(rng.permutation(np.flatnonzero(tensor.matrix.sum(axis=1)))[:sample])
    part = replace(tensor, matrix=tensor.matrix[buyers], customers=tensor.customers[buyers])
    sweep = rank_sweep(part, ranks, restarts, seed, device=device)
    cells = Cells(part.matrix, resolve_device(device))
    rows = [_describe_best(runs, cells, bootstraps, rng) for runs in sweep.runs.values()]
    return pd.DataFrame(rows, ranks)


def _describe_best(
    runs: Runs, cells: Cells, bootstraps: int, rng: np.random.Generator
) -> dict[str, float]:
    """Its error and core consistency, with a 95% interval from refits to resampled customers."""
    customers = cells.matrix.shape[0]
    weights = rng.multinomial(customers, np.full(customers, 1 / customers), max(bootstraps, 1))
    starts = runs.profiles([runs.best] * len(weights))
    refits = factorise(cells, *starts, max_iterations=_REFIT_ITERATIONS, weights=weights)
    low, high = np.quantile(core_consistency(refits), [0.025, 0.975])
    return {
        "error": runs.error[runs.best],
        "core_consistency": core_consistency(runs)[runs.best],
        "core_low": low,
        "core_high": high,
    }
