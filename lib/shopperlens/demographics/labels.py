"""Demographics as class numbers, and the combinations that classes form."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError
from shopperlens.data.tables.classes import MAX_CLASSES, classes_of, refuse_ids
from shopperlens.data.tables.codes import rows_of
from shopperlens.data.tables.ids import by_customer


@dataclass(frozen=True)
class Attribute:
    """Something to predict, such as age, with its classes."""

    name: str
    classes: list[Any]
    ordered: bool


@dataclass(frozen=True)
class Labels:
    """The customers with at least one known label, sorted, and what could not be used."""

    customers: pd.Index
    attributes: list[Attribute]
    codes: np.ndarray  # customers x attributes, -1 where unknown
    skipped: dict[str, str]

    @property
    def sizes(self) -> list[int]:
        """The number of classes of each attribute."""
        return [len(attribute.classes) for attribute in self.attributes]

    @property
    def base_rates(self) -> np.ndarray:
        """Each class's share of its attribute's known labels, attribute after attribute."""
        counts = [np.bincount(column[column >= 0]) for column in self.codes.T]
        return np.concatenate([count / count.sum() for count in counts])


def encode_labels(demographics: pd.DataFrame, shoppers: pd.Index, min_members: int) -> Labels:
    """Number the classes of those customers who are among `shoppers`."""
    everyone = by_customer(demographics)
    frame = rows_of(everyone, shoppers)
    if frame.isna().all(axis=None):
        raise InputError("No customer has both a purchase and a known attribute. Add labels.")
    attributes, columns, skipped = [], [], {}
    for name, values in frame.items():
        found = pd.Categorical(values)
        twin = class_numbers(found.categories, found.categories.tolist())  # such as 1 and "1"
        found = pd.Categorical.from_codes(np.append(twin, -1)[found.codes], dtype=found.dtype)
        found = found.remove_unused_categories()
        if len(found.categories) > MAX_CLASSES:
            raise InputError(
                f"{name!r} has {len(found.categories):,} classes; the limit is {MAX_CLASSES}. "
                "Group them into bands, or leave the column out."
            )
        members = found.value_counts()
        rare = members.index[members < min_members].tolist()
        found = found.remove_categories(rare)
        if len(found.categories) < 2:
            skipped[str(name)] = f"it has fewer than two classes of {min_members} or more members"
            continue
        skipped |= {f"{name}: {label}": "the class has a single member" for label in rare}
        refuse_ids(str(name), [c for c in found.categories if isinstance(c, str)], shoppers)
        absent = set(everyone[name].dropna().unique()) - set(values.dropna().unique())
        for label in sorted(absent, key=str):
            skipped[f"{name}: {label}"] = "none of its members bought anything"
        ordered = found.ordered or values.dtype.kind in "iuf"
        attributes.append(Attribute(str(name), classes_of(found), bool(ordered)))
        columns.append(found.codes.astype("int64"))
    if not attributes:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in skipped.items())
        raise InputError(f"No attribute can be learned ({reasons}). Add labelled customers.")
    codes = np.stack(columns, axis=1)
    labelled = (codes >= 0).any(axis=1)
    return Labels(shoppers[labelled], attributes, codes[labelled], skipped)


def class_numbers(values: pd.Series | pd.Index, classes: list[Any]) -> np.ndarray:
    """Each value's place among `classes`, compared as text; -1 if missing or another class."""
    codes, distinct = pd.factorize(values)
    places = {_label_text(label): place for place, label in enumerate(classes)}
    return np.array([*(places.get(_label_text(v), -1) for v in distinct.tolist()), -1])[codes]


def _label_text(label: Any) -> str:
    """`1.0` is `1`. So is `True`, as it is to pandas, and the readers' `true`."""
    text = f"{label:.0f}" if isinstance(label, float) and label.is_integer() else str(label)
    return {"True": "1", "true": "1", "False": "0", "false": "0"}.get(text, text)


def spans(sizes: list[int]) -> list[slice]:
    """Where each attribute's classes lie among all classes."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


@dataclass(frozen=True)
class Heads:
    """Attributes in groups, each with one softmax over the combinations of its classes.

    Neighbours share a head while their combinations number at most `limit`, so a limit of 1
    gives each attribute its own. Smaller heads are padded to the width of the largest.
    """

    sizes: list[int]
    limit: int

    @cached_property
    def members(self) -> np.ndarray:
        """heads x width x classes: 1 where a combination holds a class."""
        groups: list[list[range]] = [[]]
        for span in spans(self.sizes):
            classes = range(span.start, span.stop)
            if groups[-1] and prod(map(len, groups[-1])) * len(classes) > self.limit:
                groups.append([])
            groups[-1].append(classes)
        combinations = [np.array(list(product(*group))) for group in groups]
        members = np.zeros((len(groups), max(map(len, combinations)), sum(self.sizes)), "float32")
        for head, held in zip(members, combinations, strict=True):
            np.put_along_axis(head[: len(held)], held, 1, axis=1)
        return members

    @cached_property
    def padding(self) -> np.ndarray:
        """heads x width: 0 for a combination, minus infinity for padding."""
        return np.where(self.members.any(axis=2), np.float32(0), -np.inf)

    def allowed(self, codes: np.ndarray) -> np.ndarray:
        """... x heads x width: 0 for combinations that agree with the known labels, else -inf.

        The likelihood of partial labels is the total probability of these combinations.
        """
        own_number = np.concatenate([np.arange(size) for size in self.sizes])  # of each class
        label = np.repeat(codes, self.sizes, axis=-1)  # of each class's attribute
        ruled_out = (label >= 0) & (label != own_number)
        clashes = np.tensordot(ruled_out.astype("float32"), self.members, axes=(-1, -1))
        return np.where(clashes > 0, -np.inf, self.padding)

    def marginals(self, joint: np.ndarray) -> np.ndarray:
        """From probabilities of combinations (... x heads x width) to those of classes."""
        return np.tensordot(joint, self.members, axes=2)
