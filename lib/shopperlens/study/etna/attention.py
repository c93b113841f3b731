"""What ETNA attends to, and whether that explains its predictions."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from shopperlens.demographics.labels import class_numbers
from shopperlens.demographics.metrics import losses
from shopperlens.demographics.neural.models import ETNA
from shopperlens.study.comparing.experiments import fitted
from shopperlens.study.comparing.protocol import Protocol

REMOVALS = ["most attended", "random", "least attended"]


def weights_by_seed(model: ETNA, protocol: Protocol, seeds: int, min_share: float) -> pd.DataFrame:
    """A row a seed, attribute and item: its attention `weight`, where a typical item has 1.

    All seeds learn from the same customers. Items that fewer than `min_share` of them bought are
    left out: their scores rest on a few labels, and would crowd out the rest.
    """
    first = protocol.new_user[0]
    bought = protocol.baskets.only(first.known.index).counts("item")
    buyers = pd.Series((bought.matrix > 0).sum(axis=0), bought.keys)
    common = buyers.index[buyers >= max(5, min_share * len(first.known))]
    found = []
    for split, fit in fitted(
        model, protocol.baskets, [replace(first, number=k) for k in range(seeds)]
    ):
        assert isinstance(fit, ETNA)
        weights = np.exp(fit.attention_scores().reindex(common.rename("item")).dropna())
        weights = (weights / weights.mean()).melt(
            var_name="attribute", value_name="weight", ignore_index=False
        )
        found.append(weights.reset_index().assign(seed=split.number))
    return pd.concat(found, ignore_index=True)


def top_items(weights: pd.DataFrame, count: int) -> dict[str, pd.DataFrame]:
    """For each attribute, its top items' mean weights under every attribute."""
    mean = weights.pivot_table("weight", "item", "attribute", sort=False).round(6)
    return {name: mean.nlargest(count, name) for name in mean}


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
    rows = []
    for split, fit in fitted(model, protocol.baskets, protocol.new_user):
        assert isinstance(fit, ETNA)
        about = {"task": split.task, "share": 1.0, "split": split.number, "overlap": split.overlap}
        for name, scores in fit.attention_scores().items():
            baskets = protocol.baskets.only(split.scored[name].dropna().index)
            bought, before = baskets.counts("item", fit.items_), fit.predict_proba(baskets)[name]
            truth = class_numbers(split.scored[name].dropna(), before.columns.tolist())
            cells = bought.matrix.tocoo()
            held = np.diff(bought.matrix.indptr)[cells.row]
            score = scores.to_numpy()[cells.col]
            noise = np.random.default_rng(split.number).random(len(score))
            for way, order in zip(REMOVALS, (-score, noise, score), strict=True):
                place = pd.Series(order).groupby(cells.row).rank(method="first").to_numpy()
                left = bought.matrix.copy()
                left.data[place <= np.minimum(np.ceil(share * held), held - 1)] = 0
                left.eliminate_zeros()
                after = fit.predict_proba(baskets.with_items(replace(bought, matrix=left)))[name]
                effect = pd.DataFrame(
                    {
                        "rise in log loss": losses(after.to_numpy(), truth)
                        - losses(before.to_numpy(), truth),
                        "predictions changed": after.idxmax(axis=1) != before.idxmax(axis=1),
                    }
                )
                rows += [
                    about | {"block": block, "attribute": name, "removed": way, **part.mean()}
                    for block, part in enumerate(split.blocks(effect))
                ]
    return pd.DataFrame(rows)
