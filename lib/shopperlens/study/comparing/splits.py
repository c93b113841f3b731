"""Which labels a model may learn from, and which it is scored on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shopperlens.data.tables.counts import within

NEW_USER, PARTIAL = "new user", "partial label"
BLOCKS = 10  # of a fixed test set: enough for a variance, and each still large enough to score
RESERVED = 0.2  # of customers, whose labels tune the partial-label task and are never scored in it
# Second words of the seeds, so that no two kinds of split draw the same numbers.
_RESERVING, _VALIDATING, _THINNING, _MASKING = 1, 2, 3, 4


@dataclass(frozen=True)
class Split:
    """`known` and `scored` share no label.

    `overlap` is the number of scored labels for each known one where the splits of a study reuse
    the same customers, and 0 where they are one fixed split under several seeds.
    """

    task: str
    share: float  # of labels observed (partial label), or of training customers used (new user)
    number: int
    overlap: float
    known: pd.DataFrame
    scored: pd.DataFrame

    @property
    def about(self) -> dict[str, object]:
        """The columns that tell this split from the others in a table of runs."""
        return {
            "task": self.task,
            "share": self.share,
            "split": self.number,
            "overlap": self.overlap,
        }

    def blocks(self, customers: pd.DataFrame) -> list[pd.DataFrame]:
        """The rows whole and then, on a fixed split, in disjoint blocks.

        Seeds alone cannot show how much the choice of test customers matters; blocks can.
        """
        count = 0 if self.overlap else min(BLOCKS, len(customers))
        return [customers, *(customers[k::count] for k in range(count))]


def folds(demographics: pd.DataFrame, count: int, repeats: int, seed: int) -> list[Split]:
    """The new-user task by repeated cross-validation."""
    splits: list[Split] = []
    for repeat in range(repeats):
        fold = np.random.default_rng(seed + 1000 * repeat).permutation(len(demographics)) % count
        for k in range(count):
            known, scored = demographics[fold != k], demographics[fold == k]
            splits.append(Split(NEW_USER, 1.0, len(splits), 1 / (count - 1), known, scored))
    return splits


def fixed(demographics: pd.DataFrame, test: pd.Index, seeds: int) -> list[Split]:
    """The new-user task on a given test set."""
    tested = within(demographics.index, test)
    known, scored = demographics[~tested], demographics[tested]
    return [Split(NEW_USER, 1.0, number, 0.0, known, scored) for number in range(seeds)]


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
            splits.append(Split(PARTIAL, share, number, (1 - share) / share, known, scored))
    return splits


def inner(known: pd.DataFrame, number: int, validation: float) -> Split:
    """A validation split, for tuning, inside the labels that may be learned from."""
    held = np.random.default_rng([number, _VALIDATING]).permutation(len(known)) < validation * len(
        known
    )
    return Split(NEW_USER, 1.0, number, 0.0, known[~held], known[held])


def thinned(splits: list[Split], shares: list[float]) -> list[Split]:
    """The same splits with fewer training customers; a smaller set lies inside a larger."""
    thin = []
    for share in shares:
        for split in splits:
            order = np.random.default_rng([split.number, _THINNING]).permutation(len(split.known))
            thin.append(replace(split, share=share, known=split.known[order < share * len(order)]))
    return thin
