"""The model to use: stacked ridge regressions on all that a receipt offers, nothing to tune."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from shopperlens.common.display import Shown, as_html
from shopperlens.common.errors import InputError
from shopperlens.data.tables.classes import aged_for, with_bands
from shopperlens.data.tables.codes import as_text
from shopperlens.data.tables.counts import Counts, Receipts
from shopperlens.data.tables.ids import by_customer, column_by_customer
from shopperlens.data.tables.titles import kind_of
from shopperlens.demographics.baskets import HOUR, PRICE, Baskets, uncounted
from shopperlens.demographics.labels import Labels
from shopperlens.demographics.model import Model
from shopperlens.demographics.recommended import audience, explanations, lifts, self_check
from shopperlens.demographics.recommended.blend import contrasts, targets_of
from shopperlens.demographics.recommended.head import Head
from shopperlens.demographics.recommended.scorer import Scorer, fit_scorers
from shopperlens.demographics.recommended.volume import Volume
lazy from shopperlens.demographics.recommended import plots

FOLDS = 5  # each fit sees four fifths of the labels; time grows in step with the folds


@dataclass(kw_only=True, repr=False, eq=False)
class DemographicModel(Shown, Model):
    """Calibrated probabilities from items, context columns, shopping hours and spend.

    Ridge regressions turn each source into scores (`scorer`); a small multinomial regression on
    their out-of-fold blend gives the probabilities (`head`). After a fit, `quality_` holds
    out-of-sample scores and `summary()` says them in words.
    """

    seed: int = 0
    device: str = "auto"

    min_members = 2

    def fit(self, receipts: Receipts, demographics: pd.DataFrame) -> Self:
        """Learn from the labelled customers, and compare them with the rest."""
        super().fit(receipts, demographics)
        labelled = by_customer(demographics).dropna(how="all").index
        self.learned_["rest"] = self_check.compare_with_rest(receipts, labelled, self.seed)
        return self

    @property
    def quality_(self) -> pd.DataFrame:
        """A row an attribute: out-of-sample scores, the base rate's, `learned` and `verdict`."""
        self._require_fit()
        return self.learned_["quality"].copy()

    @property
    def lifts_(self) -> pd.DataFrame:
        """For each class, out of sample, how much better than chance a list of the top tenth is."""
        self._require_fit()
        return self.learned_.get("lifts", pd.DataFrame(columns=lifts.COLUMNS)).copy()

    @property
    def reads_(self) -> list[str]:
        """What the model takes from receipts."""
        return [*self._scorers]

    @property
    def known_values_(self) -> dict[str, pd.Index]:
        """The items, and the values of each context column, that the model reads."""
        return {name: self._scorers[name].keys.index for name in ["item", *self.context_]}

    @property
    def labelled_vs_rest_(self) -> dict[str, float]:
        """Whether the labelled customers shop `unlike` the rest. Empty if too few to compare."""
        self._require_fit()
        return dict(self.learned_["rest"])

    @property
    def context_(self) -> list[str]:
        """The context columns that receipts must have to be scored."""
        self._require_fit()
        return [name for name in self.learned_["scorers"] if name not in ("item", HOUR, PRICE)]

    def summary(self) -> str:
        """What the model can and cannot tell, a sentence a line."""
        lines = [
            f"{name} {row['verdict']} (right for {row['accuracy']:.0%} of {row['labels']:,} "
            f"held-out customers; the commonest class is right for {row['base accuracy']:.0%})."
            for name, row in self.quality_.iterrows()
        ]
        lines += [f"{name} was skipped: {reason}." for name, reason in self.skipped_.items()]
        if (rest := self.labelled_vs_rest_).get("unlike"):
            lines.append(
                f"The labelled customers shop unlike the rest (told apart with AUC "
                f"{rest['AUC']:.2f}; a median of {rest['labelled median lines']:,.0f} lines "
                f"against {rest['other median lines']:,.0f}), so these scores may not hold "
                "for the rest."
            )
        return "\n".join(lines)

    def plot(self) -> Figure:
        """Draw `lifts_`."""
        return plots.lifts(self.lifts_)

    def _repr_html_(self) -> str:
        if not hasattr(self, "learned_"):
            return as_html(repr(self))
        lifts = self.lifts_.query("first == last").rename(columns={"first": "class"})
        shown = lifts.set_index(["attribute", "class"])[["share", "found", "lift", "low", "high"]]
        return as_html(*self.summary().splitlines(), "A list of the likeliest tenth:", shown)

    def audience(
        self,
        receipts: Receipts,
        known: pd.DataFrame | None = None,
        by: str | pd.Series | None = None,
    ) -> pd.DataFrame:
        """The `share` of each class, with its 95% interval (`low`, `high`).

        Give customers' whole histories. `by` names a column of them, for the customers who bought
        each of its values, or maps customers to groups. Without it, everyone is one group.
        """
        self._require_fit()
        baskets = Baskets.of(receipts)
        groups = self._groups(baskets, by)
        items = self._scorers["item"].keys
        audience.refuse_filtered(baskets.counts("item", items.index), items["buyers"].to_numpy())
        lines = baskets.counts("item").matrix.sum(axis=1)
        table = self.audience_of(self.predict_proba(baskets, known), lines, groups)
        return table.droplevel("group") if by is None else table

    def audience_of(
        self, probabilities: pd.DataFrame, lines: np.ndarray, groups: Counts
    ) -> pd.DataFrame:
        """`audience`, from each customer's probabilities, number of lines, and groups."""
        return audience.mix(probabilities, lines, groups, self.learned_["calibration"])

    def _groups(self, baskets: Baskets, by: str | pd.Series | None) -> Counts:
        if isinstance(by, str):
            if by not in ["item", *baskets.lines.context]:
                raise InputError(
                    f"`by` is {by!r}. Name 'item' or a context column: {baskets.lines.context}."
                )
            return baskets.counts(by)
        if isinstance(by, pd.Series) and kind_of(str(by.name)):  # such as incomes, or births
            by = with_bands(aged_for(by.to_frame(), uncounted(baskets)))[by.name]
        labels = pd.Series("all", baskets.customers) if by is None else by
        groups = Counts.of_labels(column_by_customer(labels, "by").reindex(baskets.customers))
        if groups.keys.empty:
            raise InputError("`by` puts none of these customers in a group. Index it by customer.")
        return groups

    def explain(self, receipts: Receipts, customer: object | None = None) -> pd.DataFrame:
        """What moved the predictions of one customer, or of all in `receipts`.

        A row is a part (customer, source, name), a column a class. A customer's parts add up to
        their score, the log-odds log(p / (1 - p)) of what `predict_proba(receipts)` gives.
        """
        self._require_fit()
        among = None if customer is None else as_text(pd.Index([customer]))
        baskets = Baskets.of(receipts, among)
        if among is not None:
            if not among.isin(baskets.customers).all():
                raise InputError(f"The receipts have no customer {among[0]!r}.")
            baskets = baskets.only(among)
        counts = self._counts(baskets)
        slopes, start = explanations.slopes(self._chances, self._inputs(counts))
        parts = explanations.parts(self._scorers, counts, slopes, start)
        unknown = baskets.customers[~self._any_known(counts)]
        parts = explanations.reset(parts, unknown, self.base_rates_)
        return parts.set_axis(self.classes_, axis=1)

    def top_items(self, count: int = 10, min_buyers: int = 10) -> pd.DataFrame:
        """For each class and source, the names whose purchase raises its log-odds most.

        `effect` is the mean over the labelled buyers, were they otherwise average customers.
        """
        self._require_fit()
        effects = explanations.effects(self._scorers, self._chances, self.learned_["labelled"])
        effects = effects[effects.index.get_level_values("buyers") >= min_buyers]
        table = effects.set_axis(self.classes_, axis=1).melt(
            value_name="effect", ignore_index=False
        )
        table = table[table["effect"] > 0].reset_index()
        table = table.sort_values("effect", ascending=False, kind="stable")
        groups = ["attribute", "class", "source"]
        strongest = table.groupby(groups, sort=False).head(count)
        order = self.classes_.get_indexer(pd.MultiIndex.from_frame(strongest[groups[:2]]))
        strongest = strongest.iloc[np.argsort(order, kind="stable")]
        return strongest[[*groups, "name", "effect", "buyers"]].reset_index(drop=True)

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        """Rebuild what `save` wrote."""
        state["learned"].setdefault("idle", [])  # format 1 took every context column to tell
        return super().restore(state)

    def _learn(self, baskets: Baskets, labels: Labels) -> dict[str, Any]:
        sources = {name: baskets.counts(name) for name in baskets.sources}
        for column in baskets.lines.context:
            self_check.refuse_restatement(column, baskets, labels)

        contrast = contrasts(labels)
        folds = np.random.default_rng(self.seed).permutation(len(labels.codes)) % FOLDS
        scorers, scores, telling = fit_scorers(
            sources, targets_of(labels, contrast), folds, self.device
        )
        bought = sources["item"].select(keys=scorers["item"].keys.index).matrix
        volume = Volume.of(bought)
        inputs = volume.temper(volume.beside(scores, bought))

        head = Head(labels.sizes, contrast)
        coefficients = head.fit(inputs, labels.codes)
        held_out = np.empty((len(folds), sum(labels.sizes)))
        for fold in range(FOLDS):
            others = head.fit(inputs[folds != fold], labels.codes[folds != fold], coefficients)
            held_out[folds == fold] = head.probabilities(others, inputs[folds == fold])
        return {
            "scorers": {source: vars(scorer) for source, scorer in scorers.items()},
            "idle": [name for name in baskets.lines.context if name not in telling],
            "volume": vars(volume),
            "contrast": contrast,
            "coefficients": coefficients,
            "quality": self_check.quality(held_out, labels),
            "calibration": audience.calibration(
                held_out, labels, sources["item"].matrix.sum(axis=1)
            ),
            "lifts": lifts.lifts(held_out, labels),
            "labelled": len(folds),
            "rest": {},
        }

    def _probabilities(self, baskets: Baskets, declared: np.ndarray) -> np.ndarray:
        counts = self._counts(baskets)
        values = self._chances(self._inputs(counts), declared)
        values[~self._any_known(counts)] = self.base_rates_
        return values

    def _recognised(self, baskets: Baskets) -> np.ndarray:
        return self._any_known(self._counts(baskets))

    @property
    def _scorers(self) -> dict[str, Scorer]:
        return {source: Scorer(**state) for source, state in self.learned_["scorers"].items()}

    def _counts(self, baskets: Baskets) -> dict[str, Counts]:
        return {name: baskets.counts(name, s.keys.index) for name, s in self._scorers.items()}

    def _inputs(self, counts: dict[str, Counts]) -> np.ndarray:
        scores = [scorer.scores(counts[name].matrix) for name, scorer in self._scorers.items()]
        return Volume(**self.learned_["volume"]).beside(np.sum(scores, 0), counts["item"].matrix)

    def _chances(self, inputs: np.ndarray, declared: np.ndarray | None = None) -> np.ndarray:
        head = Head([len(a.classes) for a in self.attributes_], self.learned_["contrast"])
        inputs = Volume(**self.learned_["volume"]).temper(inputs)
        return head.probabilities(self.learned_["coefficients"], inputs, declared)

    def _any_known(self, counts: dict[str, Counts]) -> np.ndarray:
        """Who has an item, or a telling context value, that the model knows.

        An hour, a price or a till's number is not enough to infer anything from.
        """
        not_enough = [HOUR, PRICE, *self.learned_["idle"]]
        enough = [counted for source, counted in counts.items() if source not in not_enough]
        return np.any([np.diff(counted.matrix.indptr) for counted in enough], axis=0)
