"""One evaluator and one tuner for every model."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.metrics import probability_scores, scores
from shopperlens.demographics.model import Model, fit_together
from shopperlens.study.comparing.splits import Split, inner

Grid = dict[str, list[Any]]
FITS_AT_ONCE = 30
VALIDATION = 0.25  # of the known labels, when tuning


def fitted(
    models: Model | Sequence[Model], baskets: Baskets, splits: list[Split]
) -> Iterator[tuple[Split, Model]]:
    """Fit a model, or one a split, to each split's known labels, with a seed of its own."""
    models = [models] * len(splits) if isinstance(models, Model) else models
    for start in range(0, len(splits), FITS_AT_ONCE):
        some = splits[start : start + FITS_AT_ONCE]
        copies = [clone(model) for model in models[start : start + FITS_AT_ONCE]]
        for model, split in zip(copies, some, strict=True):
            if hasattr(model, "seed"):
                model.seed += split.number
        fit_together(copies, baskets, [split.known for split in some])
        yield from zip(some, copies, strict=True)


def evaluate(
    models: Model | Sequence[Model], baskets: Baskets, splits: list[Split]
) -> pd.DataFrame:
    """A row of scores a split, in `block` 0, and one for each of its blocks."""
    rows = []
    for split, model in fitted(models, baskets, splits):
        chances = model.predict_proba(baskets.only(split.scored.index))
        guesses = model.decide(chances).reindex(columns=split.scored.columns)
        about = {"task": split.task, "share": split.share, "split": split.number}
        about |= {"overlap": split.overlap, "known": len(split.known)}
        for block, truth in enumerate(split.blocks(split.scored)):
            values = {**scores(truth, guesses), **probability_scores(truth, chances)}
            rows.append(about | {"block": block} | values)
    return pd.DataFrame(rows)


def tune(models: Sequence[Model], grid: Grid, baskets: Baskets, trials: list[Split]) -> list[Model]:
    """For each model and its validation split, the settings with the lowest log loss."""
    settings, candidates, losses = list(ParameterGrid(grid)), [], []
    for setting in settings:
        candidates.append([clone(model).set_params(**setting) for model in models])
        if len(settings) == 1:
            return candidates[0]
        losses.append(
            [
                probability_scores(
                    trial.scored, fit.predict_proba(baskets.only(trial.scored.index))
                )["log loss"]
                for trial, fit in fitted(candidates[-1], baskets, trials)
            ]
        )
    return [candidates[best][k] for k, best in enumerate(np.argmin(losses, axis=0))]


def tuned(model: Model, grids: list[Grid], baskets: Baskets, splits: list[Split]) -> list[Model]:
    """A model for each split, tuned on one validation split inside its known labels.

    Cross-validation scores every customer somewhere, so no single tuning could serve all folds.
    Grids are searched one after another.
    """
    trials = [inner(split.known, split.number, VALIDATION) for split in splits]
    models = [model] * len(splits)
    for grid in grids:
        models = tune(models, grid, baskets, trials)
    return models
