"""Columns that mark a line as no sale, or as a return."""

import re
from typing import NamedTuple

import numpy as np

from shopperlens.data.reading.values.cells import Column

_RETURNED = r"refund(ed)?|return(ed)?|retoure?|remboursée?"
_SOLD = r"(sale|sold|purchase|order|invoice|payment|charge|verkauf|kauf|vente|achat|venta|compra)s?"
_CANCELLED = (
    r"cancell?ed|cancell?ation|void(ed)?|storn(o|iert)|annulée?|cancelad[oa]|anulad[oa]|annullato"
    r"|geannuleerd"
)
_UNPAID = r"failed|declined|expired|unavailable|draft|checkout-draft|trash"
_BROWSING = r"(page_?)?view|pv|fav|click|(add_?to_?|remove_?from_?)?cart"
_NO = r"|\D?0([.,]0+)?( ?\D)?|n|no|nein|non|f|false|none|null|n/?a|nan|nat|-|not .*|0000-00-00.*"


class Marks(NamedTuple):
    """What one column says of each line."""

    unpaid: np.ndarray  # no money moved
    undone: np.ndarray  # the sale was cancelled or refunded
    returned: np.ndarray  # the line itself is a return


def judge(role: str, column: Column) -> Marks:
    """A `kind` of line can say that it is a return, and a `status` that its sale was undone."""
    mark, _, name = role.partition(":")
    none = np.zeros(len(column.codes), bool)
    if mark == "cancelled":
        return Marks(none, ~column.matches(_NO), none)
    unpaid = none if name == "type" else _says(column, _UNPAID)  # a `Type` of beer is `Draft`
    if re.search("event|behavio", name):
        unpaid = unpaid | column.matches(_BROWSING)
    cancelled, returned = _says(column, _CANCELLED), _says(column, _RETURNED)
    if mark == "kind":
        return Marks(unpaid, cancelled, returned)
    return Marks(unpaid, cancelled | returned, none)


def may_be_tickets(column: Column, first_cells: list[str]) -> np.ndarray:
    """Mark each `Return` in a `Type` that names no sale: it may be a product, as `Single` is."""
    if column.matches(_SOLD).any() or any(re.fullmatch(_SOLD, c.lower()) for c in first_cells):
        return np.zeros(len(column.codes), bool)
    return column.matches("return|retour")


def _says(column: Column, words: str) -> np.ndarray:
    """Also within a status such as `Shipped - Returned to seller`."""
    return column.matches(rf"(.* - |wc-|order[_ ]|fully[_ ])?({words})( (by|to) .*| - .*)?")
