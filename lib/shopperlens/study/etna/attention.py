"""What ETNA attends to, and whether that explains its predictions."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from shopperlens.common.prose import listed
from shopperlens.data.tables.counts import Counts
from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.labels import class_numbers
from shopperlens.demographics.metrics import losses
from shopperlens.demographics.neural.models import ETNA
from shopperlens.study.comparing.experiments import trials_of
from shopperlens.study.comparing.protocol import Protocol
from shopperlens.study.comparing.splits import Split, jackknife
from shopperlens.study.etna import published

MIN_BUYERS = 5  # however few the customers, a weight should rest on more than a label or two


def weights_by_seed(model: ETNA, protocol: Protocol, seeds: int, min_share: float) -> pd.DataFrame:
    """A row a seed, attribute and item: its attention `weight`, where a typical item has 1.

    All seeds learn from the same customers. Items that fewer than `min_share` of them bought are
    left out: their scores rest on a few labels, and would crowd out the rest.
    """
    first = protocol.new_user[0]
    bought = protocol.baskets.only(first.known.index).counts("item")
    buyers = pd.Series((bought.matrix > 0).sum(axis=0), bought.keys)
    common = buyers.index[buyers >= max(MIN_BUYERS, min_share * len(first.known))]
    trials = trials_of(model, [replace(first, number=seed) for seed in range(seeds)])
    found = protocol.evaluator.examine(trials, partial(_weights, items=common.rename("item")))
    return pd.concat(found, ignore_index=True)


def _weights(model: ETNA, split: Split, _: Baskets, items: pd.Index) -> pd.DataFrame:
    weights = np.exp(model.attention_scores().reindex(items).dropna())
    relative = weights / weights.mean()
    long = relative.melt(var_name="attribute", value_name="weight", ignore_index=False)
    return long.reset_index().assign(seed=split.number)


def top_items(weights: pd.DataFrame, count: int) -> dict[str, pd.DataFrame]:
    """For each attribute, its top items' mean weights under every attribute."""
    mean = weights.pivot_table("weight", "item", "attribute", sort=False).round(6)
    return {name: mean.nlargest(count, name) for name in mean}


def papers_examples(weights: pd.DataFrame, count: int) -> pd.DataFrame:
    """For each kind of company that the paper names, our best rank of one under each attribute."""
    ranks = weights.pivot_table("weight", "item", "attribute", sort=False).rank(ascending=False)
    rows = []
    for kind, (start, high_for) in published.ATTENTION_EXAMPLES.items():
        own = ranks[ranks.index.str.match(start)]
        best = own.min().round().astype("Int64")
        met = (best[high_for] <= count).fillna(False)
        rows.append(
            {
                "kind of company": kind,
                "high in the paper for": listed(high_for),
                "companies": len(own),
                **best.add_prefix("best rank: "),
                f"in our top {count} for": listed(met.index[met]),
            }
        )
    return pd.DataFrame(rows)


def agreement(weights: pd.DataFrame, count: int) -> pd.DataFrame:
    """How alike two seeds' attention is, as the mean and range over all pairs of seeds."""
    rows = {}
    for name, own in weights.groupby("attribute", sort=False):
        wide = own.pivot(index="item", columns="seed", values="weight").dropna()
        pairs = list(combinations(wide, 2))
        ranks = [wide[a].corr(wide[b], method="spearman") for a, b in pairs]
        tops = {seed: set(wide[seed].nlargest(count).index) for seed in wide}
        shown = min(count, len(wide))
        rows[name] = {
            "rank correlation": np.mean(ranks),
            "lowest pair": min(ranks),
            "highest pair": max(ranks),
            "top items shared": np.mean([len(tops[a] & tops[b]) for a, b in pairs]) / shown,
            "by chance": shown / len(wide),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("attribute")


def removals(model: ETNA, protocol: Protocol, share: float) -> pd.DataFrame:
    """Take `share` of each held-out customer's items away, chosen by attention or at random.

    A row a split, attribute and way of choosing: the rise in log loss, and the share of
    predictions that changed. A customer always keeps an item.
    """
    trials = trials_of(model, protocol.new_user)
    found = protocol.evaluator.examine(trials, partial(_removals, share=share))
    return pd.concat(found, ignore_index=True)


def _removals(model: ETNA, split: Split, everyone: Baskets, share: float) -> pd.DataFrame:
    rows = []
    for name, scores in model.attention_scores().items():
        labels = split.scored[name].dropna()
        baskets = everyone.only(labels.index)
        bought = baskets.counts("item", model.items_)
        before = model.predict_proba(baskets)[name]
        truth = class_numbers(labels, before.columns.tolist())
        attention = scores.to_numpy()[bought.matrix.indices]  # of each item in each history
        orders = {
            "most attended": -attention,
            "random": np.random.default_rng(split.number).random(len(attention)),
            "least attended": attention,
        }
        for way, order in orders.items():
            after = model.predict_proba(baskets.with_items(_without(bought, order, share)))[name]
            rise = losses(after.to_numpy(), truth) - losses(before.to_numpy(), truth)
            changed = after.idxmax(axis=1) != before.idxmax(axis=1)
            effect = pd.DataFrame({"rise in log loss": rise, "predictions changed": changed})
            for block, kept in enumerate(jackknife(labels.index)):
                about = {**split.about, "block": block, "attribute": name, "removed": way}
                rows.append({**about, **effect[kept].mean()})
    return pd.DataFrame(rows)


def _without(bought: Counts, order: np.ndarray, share: float) -> Counts:
    """Each history less the `share` of its items that come first in `order`, but never all."""
    owner = bought.matrix.tocoo().row
    held = np.diff(bought.matrix.indptr)[owner]
    place = pd.Series(order).groupby(owner).rank(method="first").to_numpy()
    left = bought.matrix.copy()
    left.data[place <= np.minimum(np.ceil(share * held), held - 1)] = 0
    left.eliminate_zeros()
    return replace(bought, matrix=left)
