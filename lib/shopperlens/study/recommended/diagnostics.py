"""Where a model's held-out probabilities are right and wrong."""

import numpy as np
import pandas as pd
from scipy import stats

from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.labels import class_numbers
from shopperlens.demographics.model import Model
from shopperlens.study.comparing.experiments import trials_of
from shopperlens.study.comparing.protocol import Protocol
from shopperlens.study.comparing.splits import Split


def outcomes(model: Model, protocol: Protocol) -> pd.DataFrame:
    """A row a held-out customer, attribute and class, with each customer scored once."""
    folds = protocol.settings["folds"] if protocol.data.test is None else 1
    trials = trials_of(model, protocol.new_user[:folds])
    return pd.concat(protocol.evaluator.examine(trials, _outcomes), ignore_index=True)


def _outcomes(model: Model, split: Split, everyone: Baskets) -> pd.DataFrame:
    baskets = everyone.only(split.scored.index)
    probabilities, lines = model.predict_proba(baskets), model.coverage(baskets)["lines"]
    found = []
    for attribute in model.attributes_:
        truth = split.scored[attribute.name].dropna()
        chances = probabilities[attribute.name].loc[truth.index]
        actual, chosen = class_numbers(truth, attribute.classes), chances.to_numpy().argmax(axis=1)
        for place, label in enumerate(attribute.classes):
            columns = {
                "attribute": attribute.name,
                "class": str(label),
                "lines": lines[truth.index],
                "probability": chances[label],
                "actual": actual == place,
                "chosen": chosen == place,
            }
            found.append(pd.DataFrame(columns))
    return pd.concat(found)


def reliability(held_out: pd.DataFrame) -> pd.DataFrame:
    """Top labels in ten equal bins of confidence, and how often each bin is right."""
    top = held_out[held_out["chosen"]]
    top = top.assign(bin=(top["probability"] * 10).astype(int).clip(upper=9))
    return _rates(top, ["attribute", "bin"]).sort_values("bin", kind="stable")


def calibration_error(bins: pd.DataFrame) -> pd.Series:
    """Each attribute's expected calibration error, from `reliability`."""
    missed = (bins["rate"] - bins["probability"]).abs() * bins["customers"]
    totals = bins.assign(missed=missed).groupby("attribute")[["missed", "customers"]].sum()
    return (totals["missed"] / totals["customers"]).rename("calibration error")


def lift(held_out: pd.DataFrame) -> pd.DataFrame:
    """How much commoner a class is in each tenth of customers, from likeliest to least likely."""
    groups = held_out.groupby(["attribute", "class"], sort=False)
    place = groups["probability"].rank(method="first", ascending=False, pct=True)
    deciles = _rates(
        held_out.assign(decile=np.ceil(place * 10).astype(int)), ["attribute", "class", "decile"]
    )
    base = deciles.join(groups["actual"].mean(), on=["attribute", "class"])["actual"]
    return deciles.assign(**{end: deciles[end] / base for end in ("rate", "low", "high")})


def by_class(held_out: pd.DataFrame) -> pd.DataFrame:
    """Each class's true share, its share by two ways of counting, and its precision and recall."""
    both = held_out.assign(hit=held_out["actual"] & held_out["chosen"])
    means = both.groupby(["attribute", "class"], sort=False)[
        ["actual", "probability", "chosen", "hit"]
    ].mean()
    return pd.DataFrame(
        {
            "true share": means["actual"],
            "by probabilities": means["probability"],
            "by top labels": means["chosen"],
            "precision": means["hit"] / means["chosen"],
            "recall": means["hit"] / means["actual"],
        }
    ).reset_index()


def by_history(held_out: pd.DataFrame) -> pd.DataFrame:
    """Accuracy in each fifth of customers by length of history, and the commonest class's there."""
    fifth = pd.qcut(held_out["lines"], 5, labels=False, duplicates="drop").fillna(0)
    rows, by = held_out.assign(fifth=fifth), ["attribute", "fifth"]
    base = rows.groupby([*by, "class"])["actual"].mean().groupby(by).max().rename("base")
    return _rates(rows[rows["chosen"]], by).join(base, on=by).sort_values("fifth", kind="stable")


def _rates(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The `rate` of `actual` in each group, with its 95% Jeffreys interval."""
    table = rows.groupby(by, sort=False).agg(
        customers=("actual", "size"),
        lines=("lines", "median"),
        probability=("probability", "mean"),
        rate=("actual", "mean"),
    )
    hits = table["rate"] * table["customers"]
    low, high = stats.beta.interval(0.95, hits + 0.5, table["customers"] - hits + 0.5)
    return table.assign(
        low=np.minimum(low, table["rate"]), high=np.maximum(high, table["rate"])
    ).reset_index()
