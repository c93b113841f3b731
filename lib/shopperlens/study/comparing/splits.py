"""Which labels a model may learn from, and which it is scored on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shopperlens.data.tables.codes import within

NEW_USER, PARTIAL = "new user", "partial label"
BLOCKS = 15  # of customers, for the jackknife: more narrow an interval little, and each is stored
RESERVED = 0.2  # of customers, whose labels tune the partial-label task and are never scored in it
# Second words of the seeds, so that no two kinds of split draw the same numbers.
_RESERVING, _VALIDATING, _THINNING, _MASKING = 1, 2, 3, 4


@dataclass(frozen=True)
class Split:
    """`known` and `scored` share no label."""

    task: str
    share: float  # of labels observed (partial label), or of training customers used (new user)
    number: int
    known: pd.DataFrame
    scored: pd.DataFrame

    @property
    def about(self) -> dict[str, object]:
        """The columns that tell this split from the others in a table of runs."""
        return {"task": self.task, "share": self.share, "split": self.number}


def jackknife(customers: pd.Index) -> list[np.ndarray]:
    """Marks for all the customers, and then for all but each block of them in turn.

    A customer's block follows from their ID, so it is the same in every split and for every model.
    """
    block = 1 + pd.util.hash_array(customers.to_numpy(object)) % BLOCKS
    return [block != left_out for left_out in range(BLOCKS + 1)]


def folds(demographics: pd.DataFrame, count: int, repeats: int, seed: int) -> list[Split]:
    """The new-user task by repeated cross-validation."""
    splits: list[Split] = []
    for repeat in range(repeats):
        fold = np.random.default_rng(seed + 1000 * repeat).permutation(len(demographics)) % count
        for k in range(count):
            known, scored = demographics[fold != k], demographics[fold == k]
            splits.append(Split(NEW_USER, 1.0, len(splits), known, scored))
    return splits


def fixed(demographics: pd.DataFrame, test: pd.Index, seeds: int) -> list[Split]:
    """The new-user task on a given test set."""
    tested = within(demographics.index, test)
    known, scored = demographics[~tested], demographics[tested]
    return [Split(NEW_USER, 1.0, number, known, scored) for number in range(seeds)]


def reserve(demographics: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The customers that `masks` never scores."""
    order = np.random.default_rng([seed, _RESERVING]).permutation(len(demographics))
    return demographics[order < RESERVED * len(order)]


def masks(demographics: pd.DataFrame, shares: list[float], count: int, seed: int) -> list[Split]:
    """The partial-label task: each label is observed with the given chance, or else scored.

    A mask's labels at one share are among its labels at any higher share.
    """
    open_to_scoring = demographics.drop(reserve(demographics, seed).index)
    splits = []
    for share in shares:
        for number in range(count):
            draw = np.random.default_rng([seed, _MASKING, number]).random(demographics.shape)
            observed = pd.DataFrame(draw < share, demographics.index, demographics.columns)
            known = demographics.where(observed).dropna(how="all")
            scored = open_to_scoring.where(~observed).dropna(how="all")
            splits.append(Split(PARTIAL, share, number, known, scored))
    return splits


def inner(known: pd.DataFrame, number: int, validation: float) -> Split:
    """A validation split, for tuning, inside the labels that may be learned from."""
    held = np.random.default_rng([number, _VALIDATING]).permutation(len(known)) < validation * len(
        known
    )
    return Split(NEW_USER, 1.0, number, known[~held], known[held])


def thinned(splits: list[Split], shares: list[float]) -> list[Split]:
    """The same splits with fewer training customers; a smaller set lies inside a larger."""
    thin = []
    for share in shares:
        for split in splits:
            order = np.random.default_rng([split.number, _THINNING]).permutation(len(split.known))
            thin.append(replace(split, share=share, known=split.known[order < share * len(order)]))
    return thin
