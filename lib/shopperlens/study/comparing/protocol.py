"""A data set's splits, and the runs that the notebooks make on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from shopperlens.data.tables.codes import within
from shopperlens.data.tables.counts import ROLES
from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.model import Model
from shopperlens.demographics.neural.models import Neural
from shopperlens.study.comparing import splits
from shopperlens.study.comparing.experiments import Evaluator, Grid, Trial, trials_of
from shopperlens.study.datasets.entries import Dataset
from shopperlens.study.datasets.source import Source
from shopperlens.study.stages.markdown import escaped_list
from shopperlens.study.stages.study import Study

MIN_LABELLED = 150  # so that a tenth of the labels is still something to learn from
VALIDATION = 0.25  # of a fold's known labels: enough to choose among six settings
PAPER, TUNED = "paper", "tuned"
SETTINGS = {  # task, share of labels, and how the model was set
    "New user": (splits.NEW_USER, 1.0, PAPER),
    "Partial label, 50%": (splits.PARTIAL, 0.5, PAPER),
    "New user, tuned": (splits.NEW_USER, 1.0, TUNED),
}


@dataclass
class Protocol:
    """`settings` is the `splits` section of `params.yaml`. Only a fit opens the `data`."""

    data: Source | Dataset
    settings: dict[str, Any]
    seed: int
    device: str = "auto"
    workers: int = 1
    item: str | None = None  # the one column that serves as the items; `None` keeps them all

    @cached_property
    def receipts(self) -> pd.DataFrame:
        lines = self.data.receipts
        if self.item is None:
            return lines
        return lines[[name for name in ROLES if name in lines]].assign(item=lines[self.item])

    @cached_property
    def demographics(self) -> pd.DataFrame:
        assert self.data.demographics is not None
        return self.data.demographics.dropna(how="all")

    @cached_property
    def baskets(self) -> Baskets:
        """The labelled customers' counts, all made here so that no worker makes them again."""
        labelled = within(self.receipts["customer"], self.demographics.index)
        baskets = Baskets(self.receipts[labelled])
        for source in baskets.sources:
            baskets.counts(source)
        return baskets

    @property
    def evaluator(self) -> Evaluator:
        """What fits models to those counts."""
        return Evaluator(self.baskets, self.workers)

    @cached_property
    def labels(self) -> pd.DataFrame:
        """The customers who have both receipts and a label."""
        return self.demographics.reindex(self.baskets.customers).dropna(how="all")

    @cached_property
    def new_user(self) -> list[splits.Split]:
        """The splits in which whole customers are held out."""
        count, repeats = self.settings["folds"], self.settings["repeats"]
        if self.data.test is None:
            return splits.folds(self.labels, count, repeats, self.seed)
        return splits.fixed(self.labels, self.data.test, count)

    @cached_property
    def partial(self) -> list[splits.Split]:
        """The splits in which single labels are held out."""
        return splits.masks(
            self.labels, self.settings["observed"], self.settings["masks"], self.seed
        )

    @property
    def note(self) -> str:
        """The protocol in a sentence, for the caption of every table."""
        folds, repeats = self.settings["folds"], self.settings["repeats"]
        labelled, scored = self.data.facts["labelled"], self.data.facts["tested"]
        if not scored:
            again = f", {repeats} times over" if repeats > 1 else ""
            return (
                f"On {labelled:,} labelled customers, not the paper's split of 56,028; "
                f"new users are cross-validated ({folds} folds{again})."
            )
        known = labelled - scored
        stopping = round(known * Neural.validation)
        sizes = f"{known - stopping:,} / {stopping:,} / {scored:,}"
        return f"The paper's split of {sizes} customers, under {folds} seeds."

    def baseline(self, model: Model, grid: Grid, name: str | None = None) -> pd.DataFrame:
        """A tuned model on both tasks. One tuning, on labels never scored, serves all masks."""
        trials = self._best_by_fold(model, [grid])
        if self.partial:
            reserved = splits.inner(splits.reserve(self.labels, self.seed), 0, validation=0.5)
            (best,) = self.evaluator.tune([Trial(model, reserved)], grid)
            trials += trials_of(best, self.partial)
        return self.runs(trials, TUNED, name)

    def neural(
        self, model: Model, grid: Grid, observed: list[float] | None = None, name: str | None = None
    ) -> pd.DataFrame:
        """A model as it is set on both tasks, and tuned on the new-user task."""
        partial = [split for split in self.partial if observed is None or split.share in observed]
        as_set = self.runs(trials_of(model, self.new_user + partial), PAPER, name)
        return pd.concat([as_set, self.at_its_best(model, grid, name=name)], ignore_index=True)

    def at_its_best(self, model: Model, *grids: Grid, name: str | None = None) -> pd.DataFrame:
        """A model on the new-user task, tuned over one grid after another."""
        return self.runs(self._best_by_fold(model, grids), TUNED, name)

    def compare(
        self, models: Mapping[str, Model], shares: list[float] | None = None
    ) -> pd.DataFrame:
        """Named models, as they are set, on the new-user task with these shares of its labels."""
        thin = splits.thinned(self.new_user, shares or [1.0])
        trials = [trial for model in models.values() for trial in trials_of(model, thin)]
        return self.runs(trials, PAPER, [name for name in models for _ in thin])

    def runs(
        self, trials: list[Trial], setting: str, names: str | list[str] | None = None
    ) -> pd.DataFrame:
        """The trials' scores as one table, under their names or else their models' classes."""
        if not isinstance(names, list):
            names = [names or type(trial.model).__name__ for trial in trials]
        return self.table(self.evaluator.evaluate(trials), names, setting)

    def table(self, scores: list[pd.DataFrame], names: list[str], setting: str) -> pd.DataFrame:
        """Splits' scores as a table of runs."""
        keys = [(name, setting) for name in names]
        table = pd.concat(scores, keys=keys, names=["model", "setting"])
        item = self.item or "item"
        table["reads"] = table["reads"].str.replace(r"^item\b", lambda _: item, regex=True)
        return table.reset_index(["model", "setting"]).reset_index(drop=True)

    def _best_by_fold(self, model: Model, grids: Sequence[Grid]) -> list[Trial]:
        """Tune inside each fold's known labels.

        Cross-validation scores every customer somewhere, so no single tuning could serve all folds.
        """
        inner = [splits.inner(fold.known, fold.number, VALIDATION) for fold in self.new_user]
        models = [model] * len(inner)
        for grid in grids:
            models = self.evaluator.tune(list(map(Trial, models, inner, strict=False)), grid)
        return list(map(Trial, models, self.new_user, strict=False))

    def build(self, kind: type[Model], **settings: Any) -> Model:
        """A model with this study's seed and device, where it takes them."""
        model, shared = kind(**settings), {"seed": self.seed, "device": self.device}
        return model.set_params(**{k: v for k, v in shared.items() if k in model.get_params()})

    def for_papers(self, item: str) -> Protocol:
        """The same splits, with one column as the items, as the paper's models take them."""
        return replace(self, item=item)

    def shortened(self, fewer: dict[str, Any]) -> Protocol:
        """With fewer repeats or masks. Those that remain are the same, so scores still pair up."""
        return replace(self, settings=self.settings | fewer)


def open_protocol(study: Study, all_columns: bool = False) -> Protocol:
    """The protocol of a notebook's data set. The notebook ends here if it cannot have one."""
    study.require(study.data.facts["has items"], "the receipts have no item column.")
    study.require(
        study.data.facts["labelled"] >= MIN_LABELLED,
        f"it needs the demographics of {MIN_LABELLED} customers or more.",
    )
    item = None if all_columns else study.entry.get("paper_item", "item")
    settings = study.settings("splits")
    return Protocol(study.data, settings, study.seed, study.device, study.workers, item)


def slow_note(model: str, fewer: dict[str, Any]) -> str:
    """What a caption adds where a model is run on `shortened` splits.

    >>> slow_note("Boosting", {"repeats": 1})
    ' Boosting is slow, so it runs on fewer of the splits: repeats = 1.'
    """
    cut = escaped_list(f"{name} = {value}" for name, value in fewer.items())
    return f" {model} is slow, so it runs on fewer of the splits: {cut}." if fewer else ""


def settings_in(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`runs_in` each of the `SETTINGS` that was run."""
    found = {setting: runs_in(runs, setting) for setting in SETTINGS}
    return {setting: own for setting, own in found.items() if len(own)}


def runs_in(runs: pd.DataFrame, setting: str) -> pd.DataFrame:
    """The runs of one of `SETTINGS`. A model that has no paper's settings is always tuned."""
    task, share, kind = SETTINGS[setting]
    always_tuned = runs.groupby("model")["setting"].transform("nunique") == 1
    wanted = (runs["setting"] == kind) | always_tuned
    return runs[wanted & (runs["task"] == task) & (runs["share"] == share)]
