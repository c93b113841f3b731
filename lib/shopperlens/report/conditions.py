"""Conditions such as `age=19-34,35-44`, and each customer's chance of meeting them all."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.tables.classes import on_terms
from shopperlens.data.tables.spellings import fold
from shopperlens.data.tables.titles import kind_of
from shopperlens.report.models import Models
from shopperlens.rhythms.forecast.stages import STAGES

Conditions = dict[str, list[str]]  # for an attribute, `segment` or `stage`: the values that meet it
MAX_LINKED = 6  # attributes whose links are allowed for; the work doubles with each
_ROUNDS = 10  # of proportional fitting, after which the margins are right to three decimals


def parse(texts: Sequence[str], models: Models) -> Conditions:
    """Check conditions against what the models know, in any letter case."""
    choices = {own.title: [*map(str, own.classes)] for own in models.columns_of.values()}
    if models.segments is not None:
        choices["segment"] = models.segments.names
    if models.forecast is not None:
        choices["stage"] = STAGES
    names, conditions = {fold(name): name for name in choices}, Conditions()
    for text in texts:
        name, _, values = text.partition("=")
        if fold(name) not in names or not values.strip():
            raise InputError(
                f"The condition {text!r} is not NAME=VALUE, with one of the names {list(choices)}."
            )
        if (name := names[fold(name)]) in conditions:
            raise InputError(f"{name!r} has two conditions. Join its values with commas in one.")
        conditions[name] = _values(name, values.split(","), choices[name])
    return conditions


def _values(name: str, pieces: list[str], choices: list[str]) -> list[str]:
    """The choices that the pieces spell. A choice may hold commas, so the longest one wins."""
    found: list[str] = []
    while pieces:
        starts = pd.Series([",".join(pieces[:end]).strip() for end in range(len(pieces), 0, -1)])
        spelled = on_terms(starts.rename(name), choices)
        if not spelled.isin(choices).any():
            raise InputError(f"{name!r} has no value {pieces[0].strip()!r}, only {choices}.")
        longest = spelled.isin(choices).idxmax()
        found.append(spelled[longest])
        pieces = pieces[len(pieces) - longest :]
    return [*dict.fromkeys(found)]


def chance_of_all(table: pd.DataFrame, conditions: Conditions, models: Models) -> pd.Series:
    """From the customers' table. Only usual demographics are taken as inferred."""
    columns = {own.title: (name, own) for name, own in models.columns_of.items()}
    certain, chances, declared = np.ones(len(table)), [], []
    for title, values in conditions.items():
        if title not in columns:
            certain *= table[title].isin(values).to_numpy()
            continue
        name, own = columns[title]
        chance = table[[own.chance_of(value) for value in values]].sum(axis=1).clip(upper=1)
        declared.append(table[own.source].eq("declared").to_numpy())
        chances.append((chance if kind_of(name) else chance.where(declared[-1], 0)).to_numpy())
    if 1 < len(chances) <= MAX_LINKED:
        certain *= _together(np.column_stack(chances), np.all(declared, axis=0))
    else:
        certain *= np.prod(chances, axis=0)
    return pd.Series(certain, table.index, name="match chance")


def _together(chances: np.ndarray, declared: np.ndarray) -> np.ndarray:
    """The chance of meeting every condition, from each one's (customers x conditions).

    The product would miss that married customers more often have children. So a customer's table of
    outcomes starts as that of the customers who `declared` them all, and is scaled to their own
    chances by iterative proportional fitting.
    """
    outcomes = np.array([*product([False, True], repeat=chances.shape[1])])
    met = chances[declared] > 0.5
    counts = np.array([(met == outcome).all(axis=1).sum() for outcome in outcomes])
    cells = np.tile(counts + 1.0, (len(chances), 1))
    for _ in range(_ROUNDS):
        for chance, meets in zip(chances.T, outcomes.T, strict=True):
            for side, share in ((meets, chance), (~meets, 1 - chance)):
                cells[:, side] *= (share / cells[:, side].sum(axis=1).clip(1e-12))[:, None]
    return cells[:, -1]
