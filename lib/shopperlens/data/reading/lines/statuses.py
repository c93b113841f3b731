"""Columns that mark a line as no sale, or as a return."""

import re

import numpy as np

from shopperlens.data.reading.values.cells import Column

_RETURNED = r"refund(ed)?|return(ed)?|retoure?|remboursée?"
_CANCELLED = (
    r"cancell?ed|cancell?ation|void(ed)?|storn(o|iert)|annulée?|cancelad[oa]|anulad[oa]|annullato"
    r"|geannuleerd"
)
_UNPAID = r"failed|declined|expired|unavailable|draft|checkout-draft|trash"
_BROWSING = r"(page_?)?view|pv|fav|click|(add_?to_?|remove_?from_?)?cart"
_NO = r"|\D?0([.,]0+)?( ?\D)?|n|no|nein|non|f|false|none|null|n/?a|nan|nat|-|not .*|0000-00-00.*"


def judge(
    role: str, column: Column, negative: np.ndarray, order: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the lines that were no sale, and those that are returns.

    A `kind` of line says that it is a return. A `status` says that an order was refunded, which
    cancels its lines; but a negative line whose sale still stands is the refund itself.
    """
    mark, _, name = role.partition(":")
    if mark == "cancelled":
        return ~column.matches(_NO), np.zeros(len(negative), bool)
    undone, returned = _says(column, _CANCELLED), _says(column, _RETURNED)
    if name != "type":  # a bare `Type` may as well be of beer, whose `Draft` is sold
        undone |= _says(column, _UNPAID)
    if re.search("event|behavio", name):
        undone |= column.matches(_BROWSING)
    if mark == "kind":
        return undone, returned
    refund = returned & negative
    if order is not None:
        refund &= ~np.isin(order, order[returned & ~negative])
    return undone | (returned & ~refund), refund


def _says(column: Column, words: str) -> np.ndarray:
    """Also within a status such as `Shipped - Returned to seller`."""
    return column.matches(rf"(.* - |wc-|order[_ ]|fully[_ ])?({words})( (by|to) .*| - .*)?")
