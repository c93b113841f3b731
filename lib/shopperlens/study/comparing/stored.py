"""Stored tables of runs, and those that several notebooks share."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from shopperlens.demographics.model import Model
from shopperlens.demographics.neural.models import ETN, ETNA, JNE, SNE
from shopperlens.study.comparing.experiments import Grid
from shopperlens.study.comparing.named import model_named
from shopperlens.study.comparing.protocol import Protocol
from shopperlens.study.comparing.splits import NEW_USER
from shopperlens.study.stages.study import Study


def stored_runs(
    study: Study, name: str, fit: Callable[..., pd.DataFrame], *given: Any
) -> pd.DataFrame:
    """`Study.stored` for runs. Their seconds differ each time, so they are kept apart."""
    stage, table = study.placed(name)

    def without_costs() -> pd.DataFrame:
        runs = fit(*given)
        if stage == study.stage:
            study.keep(f"{stage}.{table}", costs(runs), "times")
        return runs.drop(columns=["reads", "seconds"])

    return study.stored(name, without_costs)


def costs(runs: pd.DataFrame) -> pd.DataFrame:
    """What each model `reads` in most folds of the new-user task, and its `seconds` for one."""
    whole = runs.query(f"block == 0 and share == 1 and task == '{NEW_USER}'")
    models = whole.groupby(["model", "setting"], sort=False)
    found = models.agg(reads=("reads", lambda reads: reads.mode()[0]), seconds=("seconds", "mean"))
    return found.round(2).reset_index()


def baseline_runs(study: Study, protocol: Protocol) -> pd.DataFrame:
    """Of every baseline and contender in `params.yaml`, tuned, on both tasks."""
    grids = study.settings("baselines") | study.settings("contenders")
    return stored_runs(study, "02_baselines/baseline_scores", _baselines, protocol, grids)


def neural_runs(
    study: Study, name: str, protocol: Protocol, models: Sequence[Model]
) -> pd.DataFrame:
    """Of these models as they are set, on both tasks; and tuned, on new users."""
    return stored_runs(study, name, _neural, protocol, models, study.settings("neural_grid"))


def simple_neural_runs(study: Study, protocol: Protocol) -> pd.DataFrame:
    """Notebook 02's `neural_runs`, of JNE and SNE."""
    models = [protocol.build(kind, **study.settings("neural")) for kind in (JNE, SNE)]
    return neural_runs(study, "02_baselines/neural_scores", protocol, models)


def etna_runs(study: Study, protocol: Protocol) -> pd.DataFrame:
    """Notebook 03's `neural_runs`, of ETN and ETNA."""
    models = [protocol.build(kind, **study.settings("neural")) for kind in (ETN, ETNA)]
    return neural_runs(study, "03_etna/scores", protocol, models)


def _baselines(protocol: Protocol, grids: dict[str, Grid]) -> pd.DataFrame:
    return pd.concat(
        protocol.baseline(protocol.build(model_named(name)), grid, name)
        for name, grid in grids.items()
    )


def _neural(protocol: Protocol, models: Sequence[Model], grid: Grid) -> pd.DataFrame:
    return pd.concat(protocol.neural(model, grid) for model in models)
