"""A data set's splits, and the runs that the notebooks make on them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.model import Model
from shopperlens.study.comparing import splits
from shopperlens.study.comparing.experiments import Grid, evaluate, tune, tuned
from shopperlens.study.datasets.entries import load_tables, test_customers
from shopperlens.study.stages.study import Study

MIN_LABELLED = 150  # so that a tenth of the labels is still something to learn from
PAPER, TUNED = "paper", "tuned"
SETTINGS = {
    "New user": (splits.NEW_USER, 1.0, PAPER),
    "Partial label, 50%": (splits.PARTIAL, 0.5, PAPER),
    "New user, tuned": (splits.NEW_USER, 1.0, TUNED),
}


@dataclass
class Protocol:
    """`settings` is the `splits` section of `params.yaml`; `test` a fixed test set, if any."""

    receipts: pd.DataFrame
    demographics: pd.DataFrame
    settings: dict[str, Any]
    seed: int
    device: str = "auto"
    test: pd.Index | None = None

    @cached_property
    def baskets(self) -> Baskets:
        """The labelled customers' counts."""
        return Baskets(self.receipts, self.demographics.index)

    @cached_property
    def labels(self) -> pd.DataFrame:
        """The customers who have both receipts and a label."""
        return self.demographics.reindex(self.baskets.customers).dropna(how="all")

    @cached_property
    def new_user(self) -> list[splits.Split]:
        """The splits in which whole customers are held out."""
        count, repeats = self.settings["folds"], self.settings["repeats"]
        if self.test is None:
            return splits.folds(self.labels, count, repeats, self.seed)
        return splits.fixed(self.labels, self.test, count)

    @cached_property
    def partial(self) -> list[splits.Split]:
        """The splits in which single labels are held out."""
        return splits.masks(
            self.labels, self.settings["observed"], self.settings["masks"], self.seed
        )

    @property
    def note(self) -> str:
        """The protocol in a sentence, for the caption of every table."""
        count, repeats, labelled = (
            self.settings["folds"],
            self.settings["repeats"],
            len(self.labels),
        )
        if self.test is not None:
            known = len(self.new_user[0].known)
            sizes = f"{known - round(known / 9):,} / {round(known / 9):,} / {labelled - known:,}"
            return f"The paper's split of {sizes} customers, under {count} seeds."
        return (
            f"On {labelled:,} labelled customers, not the paper's split of 56,028; new users are "
            f"cross-validated ({count} folds, {repeats} times over)."
        )

    def baseline(self, model: Model, grid: Grid) -> pd.DataFrame:
        """A tuned model on both tasks. One tuning, on labels never scored, serves all masks."""
        trial = splits.inner(splits.reserve(self.labels, self.seed), 0, validation=0.5)
        (best,) = tune([model], grid, self.baskets, [trial])
        partial = evaluate(best, self.baskets, self.partial)
        runs = pd.concat([self.tuned(model, grid), _named(partial, model, TUNED)])
        return runs.reset_index(drop=True)

    def neural(self, model: Model, grid: Grid, observed: list[float] | None = None) -> pd.DataFrame:
        """A model as it is set on both tasks, and tuned on the new-user task."""
        partial = [split for split in self.partial if observed is None or split.share in observed]
        runs = evaluate(model, self.baskets, self.new_user + partial)
        return pd.concat([_named(runs, model, PAPER), self.tuned(model, grid)], ignore_index=True)

    def tuned(self, model: Model, *grids: Grid) -> pd.DataFrame:
        """A model tuned and scored on the new-user task."""
        models = tuned(model, list(grids), self.baskets, self.new_user)
        return _named(evaluate(models, self.baskets, self.new_user), model, TUNED)

    def compare(
        self, models: Mapping[str, Model], shares: list[float] | None = None
    ) -> pd.DataFrame:
        """Named models, as they are set, on the new-user task with these shares of its labels."""
        thin = splits.thinned(self.new_user, shares or [1.0])
        runs = [_named(evaluate(m, self.baskets, thin), name, PAPER) for name, m in models.items()]
        return pd.concat(runs, ignore_index=True)

    def build(self, kind: type[Model], **settings: Any) -> Model:
        """A model with this study's seed and device, where it takes them."""
        model, shared = kind(**settings), {"seed": self.seed, "device": self.device}
        return model.set_params(**{k: v for k, v in shared.items() if k in model.get_params()})

    def for_papers(self, item: str) -> "Protocol":
        """The same splits, with one column as the items, as the paper's models take them."""
        kept = [name for name in ("customer", "quantity", "amount") if name in self.receipts]
        return replace(self, receipts=self.receipts[kept].assign(item=self.receipts[item]))


def open_protocol(study: Study, all_columns: bool = False) -> Protocol:
    """The protocol of a notebook's data set. The notebook ends here if it cannot have one."""
    receipts, demographics = load_tables(study.entry, study.project)
    study.require("item" in receipts, "the receipts have no item column.")
    labelled = pd.DataFrame() if demographics is None else demographics.dropna(how="all")
    study.require(
        len(labelled) >= MIN_LABELLED,
        f"it needs the demographics of {MIN_LABELLED} customers or more.",
    )
    test = test_customers(study.entry, labelled.index)
    protocol = Protocol(
        receipts, labelled, study.settings("splits"), study.seed, study.device, test
    )
    return protocol if all_columns else protocol.for_papers(study.entry.get("paper_item", "item"))


def runs_in(runs: pd.DataFrame, setting: str) -> pd.DataFrame:
    """The runs of one of `SETTINGS`. A model that has no paper's settings is always tuned."""
    task, share, kind = SETTINGS[setting]
    always_tuned = runs.groupby("model")["setting"].transform("nunique") == 1
    wanted = (runs["setting"] == kind) | always_tuned
    return runs[wanted & (runs["task"] == task) & (runs["share"] == share)]


def _named(runs: pd.DataFrame, model: Model | str, setting: str) -> pd.DataFrame:
    name = model if isinstance(model, str) else type(model).__name__
    return pd.concat([pd.DataFrame({"model": name, "setting": setting}, runs.index), runs], axis=1)
