"""One evaluator and one tuner for every model."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from shopperlens.common.device import resolve_device
from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.metrics import probability_scores
from shopperlens.demographics.model import Model, fit_together
from shopperlens.study.comparing.scoring import score_split
from shopperlens.study.comparing.splits import Split
from shopperlens.study.stages.parallel import run_jobs

# Fits in one job, which neural models train as one batch of replicas. On a CPU, larger batches
# gain little and leave workers idle. Neither number may follow the count of workers, since a
# batch's members decide its rounding.
CPU_BATCH, GPU_BATCH = 5, 30
MIN_JOBS = 8  # about as many as a few fits are dealt into, so that no worker stands idle

Grid = dict[str, list[Any]]


class Trial(NamedTuple):
    """A model to fit to a split's known labels."""

    model: Model
    split: Split


def trials_of(model: Model, splits: Sequence[Split]) -> list[Trial]:
    """One model on each of the splits."""
    return [Trial(model, split) for split in splits]


@dataclass(frozen=True)
class Evaluator:
    """Fits trials to one set of counted receipts, in up to `workers` processes."""

    baskets: Baskets
    workers: int = 1

    def examine[Finding](
        self, trials: Sequence[Trial], look: Callable[[Model, Split, Baskets], Finding]
    ) -> list[Finding]:
        """What `look` finds in each trial's fitted model. Models stay in their processes."""
        on_gpu = any(_on_gpu(trial.model) for trial in trials)
        jobs, names = [], {}
        for kind, group in groupby(trials, key=lambda trial: type(trial.model)):
            alike = list(group)
            names[kind] = kind.__name__.strip("_")
            size = GPU_BATCH if on_gpu else min(CPU_BATCH, len(alike) // MIN_JOBS + 1)
            for start in range(0, len(alike), size):
                jobs.append(partial(_fit_batch, alike[start : start + size], self.baskets, look))
        title = f"{len(trials)} fits of {', '.join(names.values())}"
        return list(chain.from_iterable(run_jobs(jobs, 1 if on_gpu else self.workers, title)))

    def evaluate(self, trials: Sequence[Trial]) -> list[pd.DataFrame]:
        """For each trial, `score_split`, with the columns that it `reads` and its `seconds`."""
        return self.examine(trials, _score)

    def tune(self, trials: Sequence[Trial], grid: Grid) -> list[Model]:
        """Each trial's model, at the settings with the lowest log loss on its split."""
        settings = list(ParameterGrid(grid))
        tries = [
            Trial(clone(model).set_params(**setting), split)
            for setting in settings
            for model, split in trials
        ]
        losses = self.examine(tries, _log_loss) if len(settings) > 1 else np.zeros(len(tries))
        best = np.reshape(losses, (len(settings), len(trials))).argmin(axis=0)
        return [tries[setting * len(trials) + place].model for place, setting in enumerate(best)]


def _on_gpu(model: Model) -> bool:
    return resolve_device(model.get_params().get("device", "cpu")).type == "cuda"


def _fit_batch[Finding](
    trials: list[Trial], baskets: Baskets, look: Callable[[Model, Split, Baskets], Finding]
) -> list[Finding]:
    """Fit copies of the trials' models, each with a seed of its own, and look at them."""
    models, splits = [clone(trial.model) for trial in trials], [trial.split for trial in trials]
    for model, split in zip(models, splits, strict=True):
        if "seed" in model.get_params():
            model.seed += split.number
    # The paper's models keep every item. These fits are never saved, so none can name its buyer.
    start = time.process_time()
    fit_together(models, baskets, [split.known for split in splits], min_buyers=1)
    for model in models:
        vars(model)["seconds_"] = (time.process_time() - start) / len(models)
    return [look(model, split, baskets) for model, split in zip(models, splits, strict=True)]


def _score(model: Model, split: Split, baskets: Baskets) -> pd.DataFrame:
    scores = score_split(model.predict_proba(baskets.only(split.scored.index)), split)
    return scores.assign(reads=", ".join(model.reads_), seconds=vars(model)["seconds_"])


def _log_loss(model: Model, split: Split, baskets: Baskets) -> float:
    chances = model.predict_proba(baskets.only(split.scored.index))
    return probability_scores(split.scored, chances)["log loss"]
