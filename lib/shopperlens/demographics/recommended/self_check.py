"""What the recommended model verifies about its inputs and about itself."""

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from shopperlens.common.errors import InputError
from shopperlens.data.tables.codes import within
from shopperlens.data.tables.counts import Lines, Receipts
from shopperlens.demographics.baskets import Baskets, everyone
from shopperlens.demographics.labels import Labels, spans
from shopperlens.demographics.metrics import auc, losses
from shopperlens.demographics.views import rarity, weigh

LEARNED_AT = 2.58  # standard errors of gain: one attribute in 200 would pass by chance
MIN_GAIN = 1e-3  # of the base rate's loss: a gain may be sure, and still of no use
FEW = 30  # customers: fewer give no usable standard error
RESTATES_AT = 0.85  # share of the commonest class's errors that a column removes
UNLIKE_AT = 0.6  # AUC of telling labelled customers from the rest
COMPARED = 1000  # customers a side, which puts that AUC within 0.03


def refuse_restatement(column: str, baskets: Baskets, labels: Labels) -> None:
    """Refuse a column that holds one or two values a customer and all but gives an attribute."""
    counts = baskets.counts(column)
    if counts.matrix.nnz > 2 * len(labels.customers):
        return
    rows, values = counts.matrix.nonzero()
    for attribute, codes in zip(labels.attributes, labels.codes.T, strict=True):
        known = codes[rows] >= 0
        pairs = pd.DataFrame({"value": values[known], "class": codes[rows][known]})
        if _restates(pairs) and not _describes_items(column, baskets):
            raise InputError(
                f"The context column {column!r} restates the attribute {attribute.name!r}, so a "
                "model would only copy it. Leave that column out of the context."
            )


def _restates(pairs: pd.DataFrame) -> bool:
    """Whether values give classes or classes values, if need be without the least telling value,
    which may be the column's way of writing "unknown"."""
    if pairs.empty:
        return False
    tally = pairs.value_counts().groupby(level="value")
    least_telling = (tally.sum() - tally.max()).idxmax()
    stated = pairs[pairs["value"] != least_telling]
    return _either_foretells(pairs) or (len(stated) >= FEW and _either_foretells(stated))


def _either_foretells(pairs: pd.DataFrame) -> bool:
    best = max(_foretells(pairs, "value", "class"), _foretells(pairs, "class", "value"))
    return best > RESTATES_AT


def _describes_items(column: str, baskets: Baskets) -> bool:
    """Whether the column follows from the item, as a department does, and not from the buyer."""
    bought = baskets.counts("item")
    shared = bought.keys[rarity(bought.matrix) > 0]
    by_item = Lines(baskets.lines.frame.with_columns(customer=nw.col("item"))).count(column)
    pairs = by_item.select(shared).matrix.nnz
    return 0 < pairs <= 1.05 * len(shared)  # one item in 20 may have changed its department


def _foretells(pairs: pd.DataFrame, given: str, sought: str) -> float:
    """Goodman and Kruskal's lambda: 1 - errors in guessing `sought` from `given` / errors without.

    Each group's first member is spent on learning its answer. Too few pairs or errors give 0.
    """
    pairs = pairs[pairs.duplicated(given, keep=False)]
    if len(pairs) < FEW / 3:
        return 0.0
    commonest = pairs.value_counts().groupby(level=given).max()
    errors = len(pairs) - pairs[sought].value_counts().max()
    judged = (len(pairs) - len(commonest)) / len(pairs)
    errors_left = len(pairs) - commonest.sum()
    return 1 - errors_left / (errors * judged) if errors >= 5 else 0.0


def quality(probabilities: np.ndarray, labels: Labels) -> pd.DataFrame:
    """Out-of-sample scores of each attribute beside its base rate's, with a verdict."""
    rows = {}
    for attribute, span, codes in zip(
        labels.attributes, spans(labels.sizes), labels.codes.T, strict=True
    ):
        chances, codes = probabilities[codes >= 0, span], codes[codes >= 0]
        rates = labels.base_rates[span]
        loss, base_loss = losses(chances, codes), -np.log(rates[codes])
        gain = base_loss - loss
        margin = LEARNED_AT * gain.std(ddof=1) / np.sqrt(len(gain))
        learned = bool(gain.mean() > max(margin, MIN_GAIN * base_loss.mean()))
        if learned:
            verdict = "can be predicted better than its base rate"
        elif len(codes) < FEW:
            verdict = "has too few labels to be predicted"
        else:
            verdict = "cannot be predicted from these receipts: nothing was learned"
        rows[attribute.name] = {
            "labels": len(codes),
            "accuracy": (chances.argmax(axis=1) == codes).mean(),
            "base accuracy": rates.max(),
            "log loss": loss.mean(),
            "base log loss": base_loss.mean(),
            "AUC": auc(chances, codes),
            "learned": learned,
            "verdict": verdict,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("attribute")


def compare_with_rest(receipts: Receipts, labelled: pd.Index, seed: int) -> dict[str, float]:
    """How well volume, and the mix of items, tell labelled customers from the others."""
    customers, rng = everyone(receipts), np.random.default_rng(seed)
    has_label = within(customers, labelled)
    sides = [customers[has_label], customers[~has_label]]
    if min(map(len, sides)) < FEW:
        return {}
    sides = [side[rng.permutation(len(side))[:COMPARED]] for side in sides]
    sample = sides[0].append(sides[1])
    bought = Baskets.of(receipts, among=sample).only(sample).counts("item").matrix
    side = np.repeat([0, 1], [len(side) for side in sides])
    lines = bought.sum(axis=1)

    by_volume = _separation(lines, side)
    separation = max(by_volume, 1 - by_volume, _separation_by_mix(bought, side))
    noise = np.sqrt((len(side) + 1) / (12 * len(sides[0]) * len(sides[1])))  # an AUC's, by chance
    return {
        "AUC": separation,
        "unlike": bool(separation > max(UNLIKE_AT, 0.5 + 3 * noise)),
        "labelled median lines": float(np.median(lines[side == 0])),
        "other median lines": float(np.median(lines[side == 1])),
    }


def _separation_by_mix(bought: sparse.csr_array, side: np.ndarray) -> float:
    """Each half of the sample is scored along the difference of the other half's two means."""
    mix, even = weigh(bought, "share", rarity(bought)), np.arange(len(side)) % 2 == 0
    found = []
    for scored in (even, ~even):
        labelled, others = (mix[~scored & (side == k)].mean(axis=0) for k in (0, 1))
        found.append(_separation(mix[scored] @ (others - labelled), side[scored]))
    return float(np.mean(found))


def _separation(values: np.ndarray, side: np.ndarray) -> float:
    return auc(np.column_stack([-values, values]), side)
