"""The interface that every model shares."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from shopperlens.common import archive
from shopperlens.common.errors import InputError
from shopperlens.common.threads import one_thread
from shopperlens.data.tables.classes import aged_for, are_new_bands, on_terms, with_bands
from shopperlens.data.tables.codes import rows_of, within
from shopperlens.data.tables.counts import Receipts
from shopperlens.data.tables.ids import (
    by_customer,
    refuse_mismatch,
    refuse_other_names,
    refuse_strangers,
)
from shopperlens.demographics.baskets import Baskets, everyone, uncounted
from shopperlens.demographics.labels import (
    Attribute,
    Labels,
    class_numbers,
    encode_labels,
    spans,
)
from shopperlens.demographics.views import MIN_BUYERS

MINORITY = 0.1  # of the declared values: more, and the attribute is probably coded anew


class Model(BaseEstimator):
    """Learns attributes from receipts.

    A subclass is a dataclass of its settings with two methods: `_learn`, which returns what it
    learned as JSON values, arrays and frames, and `_probabilities`, which applies it.
    """

    min_members: ClassVar[int] = 1  # a smaller class is skipped
    attributes_: list[Attribute]
    base_rates_: np.ndarray
    items_: pd.Index
    skipped_: dict[str, str]
    learned_: dict[str, Any]

    def fit(self, receipts: Receipts, demographics: pd.DataFrame) -> Self:
        """Learn from the customers who have both purchases and a known attribute."""
        demographics = with_bands(aged_for(by_customer(demographics), uncounted(receipts)))
        labelled = demographics.index[demographics.notna().any(axis=1)]
        baskets = Baskets.of(receipts, among=labelled)
        if not within(labelled, baskets.customers).all():
            refuse_mismatch(everyone(receipts), demographics.index)
        fit_together([self], baskets, [demographics])
        return self

    def predict_proba(self, receipts: Receipts, known: pd.DataFrame | None = None) -> pd.DataFrame:
        """Class probabilities, a row a customer, under the columns (attribute, class).

        A value declared in `known` gets probability 1. A customer who bought nothing that the
        model has seen gets the base rates; `coverage` flags them.
        """
        self._require_fit()
        baskets = Baskets.of(receipts)
        declared = self._declared(known, baskets)
        codes = np.stack([class_numbers(declared[a.name], a.classes) for a in self.attributes_], 1)
        values = self._probabilities(baskets, codes)
        for span, column, name in zip(self._spans, codes.T, declared, strict=True):
            given = declared[name].notna().to_numpy()
            values[given, span] = column[given, None] == np.arange(span.stop - span.start)
        return pd.DataFrame(values, baskets.customers, self.classes_)

    def predict(
        self, receipts: Receipts, known: pd.DataFrame | None = None, confidence: float = 0.0
    ) -> pd.DataFrame:
        """The likeliest class of each attribute; missing (unknown) if it is below `confidence`.

        A value declared in `known` stands, in the model's own spelling or band.
        """
        if not 0 <= confidence <= 1:
            raise InputError(f"confidence is {confidence}. Give a probability from 0 to 1.")
        self._require_fit()
        baskets = Baskets.of(receipts)
        declared = self._declared(known, baskets)
        return self.decide(self.predict_proba(baskets, declared), declared, confidence)

    def decide(
        self,
        probabilities: pd.DataFrame,
        declared: pd.DataFrame | None = None,
        confidence: float = 0,
    ) -> pd.DataFrame:
        """`predict`, from probabilities that are already at hand."""
        declared = self._nothing_declared(probabilities.index) if declared is None else declared
        answers = {}
        for attribute, span in zip(self.attributes_, self._spans, strict=True):
            chances, given = probabilities.to_numpy()[:, span], declared[attribute.name]
            codes = np.where(chances.max(axis=1) >= confidence, chances.argmax(axis=1), -1)
            new = given[class_numbers(given, attribute.classes) < 0].dropna().unique().tolist()
            classes = [*attribute.classes, *new]
            codes = np.where(given.notna(), class_numbers(given, classes), codes)
            ordered = attribute.ordered and not new
            answers[attribute.name] = pd.Categorical.from_codes(codes, classes, ordered)
        return pd.DataFrame(answers, probabilities.index)

    def coverage(self, receipts: Receipts) -> pd.DataFrame:
        """Each customer's `lines`, those of `unseen` items, and whether they get `base_rates`."""
        self._require_fit()
        baskets = Baskets.of(receipts)
        lines = baskets.counts("item").matrix.sum(axis=1)
        seen = baskets.counts("item", self.items_).matrix.sum(axis=1)
        counts = pd.DataFrame({"lines": lines, "unseen": lines - seen}, baskets.customers)
        return counts.astype("int64").assign(base_rates=~self._recognised(baskets))

    @property
    def reads_(self) -> list[str]:
        """What the model takes from receipts."""
        return [*getattr(self, "columns", ["item"])]

    @property
    def classes_(self) -> pd.MultiIndex:
        """The columns of `predict_proba`."""
        pairs = [(a.name, label) for a in self.attributes_ for label in a.classes]
        # Levels in order of appearance keep the index sorted, which pandas needs for look-ups.
        attributes, classes = np.array(pairs, object).T
        if {bool} < {type(label) for label in classes if label in (0, 1)}:  # False would pass for 0
            classes = np.array([str(c) if isinstance(c, bool) else c for c in classes], object)
        codes, levels = zip(pd.factorize(attributes), pd.factorize(classes), strict=True)
        return pd.MultiIndex(levels, codes, names=["attribute", "class"])

    def save(self, path: str | Path) -> None:
        """Write the model to one file, which `shopperlens.load` opens."""
        self._require_fit()
        state = {
            "settings": self.get_params(),
            "attributes": [asdict(attribute) for attribute in self.attributes_],
            "base_rates": self.base_rates_,
            "items": self.items_.tolist(),
            "skipped": self.skipped_,
            "learned": self.learned_,
        }
        archive.save(path, type(self).__name__, state)

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        """Rebuild what `save` wrote."""
        model = cls(**state["settings"])
        model.attributes_ = [Attribute(**attribute) for attribute in state["attributes"]]
        model.base_rates_, model.items_ = state["base_rates"], pd.Index(state["items"])
        model.skipped_, model.learned_ = state["skipped"], state["learned"]
        return model

    @classmethod
    def _learn_together(
        cls, models: Sequence[Self], baskets: Baskets, labels: list[Labels]
    ) -> list[dict[str, Any]]:
        pairs = zip(models, labels, strict=True)
        return [model._learn(baskets.only(known.customers), known) for model, known in pairs]

    def _learn(self, baskets: Baskets, labels: Labels) -> dict[str, Any]:
        raise NotImplementedError

    def _probabilities(self, baskets: Baskets, declared: np.ndarray) -> np.ndarray:
        """customers x classes, from the items alone unless a subclass uses more."""
        bought = baskets.counts("item", self.items_).matrix
        seen = np.diff(bought.indptr) > 0
        values = np.tile(self.base_rates_, (len(seen), 1))
        if seen.any():
            values[seen] = self._apply(bought[seen])
        return values

    def _apply(self, bought: Any) -> np.ndarray:
        raise NotImplementedError

    def _recognised(self, baskets: Baskets) -> np.ndarray:
        return np.diff(baskets.counts("item", self.items_).matrix.indptr) > 0

    @property
    def _spans(self) -> list[slice]:
        return spans([len(attribute.classes) for attribute in self.attributes_])

    def _nothing_declared(self, customers: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(np.nan, customers, [attribute.name for attribute in self.attributes_])

    def _declared(self, known: pd.DataFrame | None, baskets: Baskets) -> pd.DataFrame:
        """`known` for these customers, under the model's own attributes and classes."""
        declared = self._nothing_declared(baskets.customers)
        if known is None:
            return declared
        known = by_customer(known).rename(columns=str)
        refuse_other_names(known, [*declared, *self.skipped_])
        refuse_strangers(baskets.customers, known.index)
        known = rows_of(known, declared.index).reindex(columns=declared.columns)
        known = aged_for(known, uncounted(baskets))
        for attribute in self.attributes_:
            declared[attribute.name] = on_terms(known[attribute.name], attribute.classes)
            self._refuse_other_classes(declared[attribute.name].dropna(), attribute)
        return declared

    def _refuse_other_classes(self, values: pd.Series, attribute: Attribute) -> None:
        """Values outside the classes are missing from an audience's shares, so few may pass: a lone
        one among others, as in a fit, or a minority in a band that the fit had nobody in."""
        strange = values[class_numbers(values, attribute.classes) < 0].astype("str")
        strange = strange[~(f"{attribute.name}: " + strange).isin(list(self.skipped_))]
        new = are_new_bands(strange, attribute.classes)
        strange = strange[~new] if new.sum() <= MINORITY * len(values) else strange
        if len(strange) > 1 or len(strange) == len(values) == 1:
            raise InputError(
                f"{attribute.name!r} is declared as {strange.unique()[:5].tolist()}, and the "
                f"model's classes are {attribute.classes}. Write those values as one of its "
                "classes, leave them blank, or fit again."
            )

    def _require_fit(self) -> None:
        if not hasattr(self, "learned_"):
            raise NotFittedError(f"Call fit before using this {type(self).__name__}.")


@one_thread()
def fit_together(
    models: Sequence[Model],
    receipts: Receipts,
    demographics: Sequence[pd.DataFrame],
    min_buyers: int = MIN_BUYERS,
) -> None:
    """Fit each model, all of one class, to its own labels. Neural models train as one batch.

    A model keeps only items with `min_buyers`, since one buyer's item may name them.
    """
    baskets = Baskets.of(receipts)
    bought = baskets.counts("item")
    shoppers = bought.customers[np.diff(bought.matrix.indptr) > 0]
    labels = [encode_labels(d, shoppers, models[0].min_members) for d in demographics]
    ever_bought = bought.matrix.sign()
    drafts = [type(model)(**model.get_params()) for model in models]  # a failure changes nothing
    for draft, known in zip(drafts, labels, strict=True):
        draft.attributes_, draft.skipped_ = known.attributes, known.skipped
        draft.base_rates_ = known.base_rates
        buyers = within(bought.customers, known.customers) @ ever_bought
        draft.items_ = bought.keys[buyers >= min_buyers]
    learned = drafts[0]._learn_together(drafts, baskets, labels)
    for model, draft, state in zip(models, drafts, learned, strict=True):
        draft.learned_ = state
        model.__dict__ = {**vars(model), **vars(draft)}  # a pipeline keeps marks of its own there
