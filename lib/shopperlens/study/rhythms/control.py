"""What the paper's method finds where nobody has a habit."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from shopperlens.rhythms.factorisation.sweep import Sweep
from shopperlens.rhythms.tensor import WeeklyTensor


def shuffled_within_days(tensor: WeeklyTensor, seed: int = 0) -> WeeklyTensor:
    """Each day keeps its baskets, which go to customers drawn at random."""
    rng, by_day = np.random.default_rng(seed), tensor.matrix.tocsc()
    buyers = [rng.choice(by_day.shape[0], count, replace=False) for count in np.diff(by_day.indptr)]
    matrix = sparse.csc_array((by_day.data, np.concatenate(buyers), by_day.indptr), by_day.shape)
    return replace(tensor, matrix=matrix.tocsr())


def components(sweep: Sweep, rank: int) -> pd.DataFrame:
    """A row for each component of the best run: its busiest day, and how much of it is one week."""
    rhythms = sweep.best(rank)
    best = sweep.table.query(f"rank == {rank}").sort_values("error").iloc[0]
    found = {
        "busiest day": rhythms.weekdays.idxmax(),
        "share on that day": rhythms.weekdays.max(),
        "share in its busiest week": rhythms.weeks.max(),
        "core consistency": best["core_consistency"],
    }
    return pd.DataFrame(found).reset_index(names="component")
