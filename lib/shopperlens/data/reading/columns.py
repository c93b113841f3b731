"""Which column plays which role."""

import re
from collections.abc import Iterable, Mapping, Sequence

from shopperlens.common.errors import InputError
from shopperlens.data.reading.formats.files import Table
from shopperlens.data.reading.names import DATE_LIKE, USUAL_NAMES, plain
from shopperlens.data.tables.counts import ROLES


def refuse(table: Table, problem: str, role: str) -> InputError:
    """The message for any doubt about columns: it lists them, and names the flag."""
    names = ", ".join(repr(name) for name in table.header if name)
    none = "" if role in ("customer", "context") else ", or give '' if there is none"
    return InputError(
        f"{table.name}: {problem}. Its columns are {names}. "
        f"Name the right one with --{role}-col ({role}= in Python){none}."
    )


def locate(table: Table, name: str, role: str) -> int:
    """The place of the column that the user named, in any letter case."""
    for same in (str.strip, str.casefold, plain):
        places = [i for i, cell in enumerate(table.header) if same(cell) == same(name) != ""]
        if len({tuple(table.sample(place)) for place in places}) > 1:
            raise refuse(table, f"several columns are called {name!r}, so rename one", role)
        if places:
            return places[0]
    raise refuse(table, f"there is no column {name!r}", role)


def is_yes_or_no(cells: Iterable[str]) -> bool:
    answers = {cell.casefold() for cell in cells} - {""}
    return bool(answers) and answers <= {"yes", "no", "y", "n", "true", "false", "ja", "nein"}


def candidates(table: Table, patterns: Sequence[str], taken: Iterable[int] = ()) -> list[int]:
    """The columns that fit the surest pattern that any fits. Empty ones are a last resort."""
    names = {i: plain(name) for i, name in enumerate(table.header) if i not in taken}
    names = {i: name for i, name in names.items() if not is_yes_or_no(table.sample(i))}
    tiers = [[i for i, name in names.items() if re.fullmatch(p, name)] for p in patterns]
    filled = [[place for place in tier if table.sample(place)] for tier in tiers]
    return next(filter(None, filled + tiers), [])


def recognise(
    table: Table, role: str, patterns: Sequence[str], taken: Iterable[int] = ()
) -> int | None:
    """The place of the one column that is usual for a role, if there is one."""
    places = candidates(table, patterns, taken)
    if len({tuple(table.sample(place)) for place in places}) > 1:
        names = " or ".join(repr(table.header[place]) for place in places)
        raise refuse(table, f"the {role} could be {names}", role)
    return places[0] if places else None


def assign(table: Table, named: Mapping[str, str | None], context: Sequence[str]) -> dict[str, int]:
    """The place of each role's column. A role named as an empty text has none.

    Besides the main roles there are helpers: a `description` for lines with no item code, a
    `clock` beside the date, a `price` for one, the `order`, and columns that mark cancellations.
    """
    roles = {role: locate(table, name, role) for role, name in named.items() if name}
    usual = {role: USUAL_NAMES[role] for role in ROLES} | {
        "item": USUAL_NAMES["item"] + USUAL_NAMES["description"]
    }
    for role in (role for role in ROLES if named[role] is None):
        if (place := recognise(table, role, usual[role], [*roles.values()])) is not None:
            roles[role] = place
    coarse = candidates(table, USUAL_NAMES["category"], [*roles.values()])
    if coarse and named["item"] is None:
        roles.setdefault("item", coarse[0])
    if "customer" not in roles:
        if any(re.match(DATE_LIKE, name) for name in table.header):
            raise InputError(f"{table.name} has no header. Add a first row that names the columns.")
        raise refuse(table, "no column looks like the customer", "customer")
    helpers = {
        "description": named["item"] is None,
        "clock": named["time"] != "",
        "price": named["amount"] is None,
        "order": True,
    }
    for role in filter(helpers.get, helpers):
        if places := candidates(table, USUAL_NAMES[role], [*roles.values()]):
            roles[role] = places[0]
    _second_thoughts(table, roles, named)
    for place in sorted({*range(len(table.header))} - {*roles.values()}):
        name, sample = table.header[place], table.sample(place)[:5]
        dated = sample and all(re.match(DATE_LIKE, cell) for cell in sample)
        if dated and named["time"] is None and "time" not in roles:
            raise refuse(table, f"{name!r} holds dates, but perhaps not of the purchase", "time")
    if "item" not in roles and "time" not in roles:
        raise refuse(table, "no column looks like the item or the date (--time-col)", "item")
    kept = {f"context:{name}": locate(table, name, "context") for name in context}
    if roles["customer"] in kept.values():
        raise refuse(table, "the customer cannot be context too, as reports show that", "context")
    return roles | cancellations(table, roles.values()) | kept


def cancellations(table: Table, taken: Iterable[int]) -> dict[str, int]:
    """The columns that may mark a line as no sale. Each file of an export has its own."""
    spare = sorted({*range(len(table.header))} - {*taken})
    return {
        f"{role}:{plain(table.header[place])}": place
        for place in spare
        for role in ("status", "cancelled")
        if re.fullmatch(USUAL_NAMES[role][0], plain(table.header[place]))
    }


def _second_thoughts(table: Table, roles: dict[str, int], named: Mapping[str, str | None]) -> None:
    """Names whose meaning depends on the other columns."""
    names = [plain(name) for name in table.header]
    if "clock" in roles and "time" not in roles:
        clock = roles.pop("clock")
        if any(re.search(rf"{DATE_LIKE}|\d{{4}}.{{4}}", cell) for cell in table.sample(clock)):
            roles["time"] = clock
    if "order" not in roles and "name" in names and any(n.startswith("lineitem") for n in names):
        roles["order"] = names.index("name")  # Shopify's order number
    if named["amount"] is None and {"amount", "price", "quantity"} <= {*roles}:
        both = f"{names[roles['amount']]} {names[roles['price']]}"
        if re.match("order|grand|total lineitem", both):  # the whole order's, and not the line's
            del roles["amount"]
    guessed = named["quantity"] is None and named["amount"] is None and "quantity" not in roles
    if guessed and {"price", "amount"} <= {*roles} and names[roles["amount"]] == "amount":
        counts, prices = table.sample(roles["amount"]), table.sample(roles["price"])
        if "1" in counts and counts != prices and all(re.fullmatch(r"-?\d+", n) for n in counts):
            roles["quantity"] = roles.pop("amount")  # "amount" in the sense of "how many"
