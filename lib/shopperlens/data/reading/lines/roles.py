"""Which column of the receipts plays which role.

A role goes to the column that the user names; else to the one that had it in the shop's earlier
files; else to a known platform's; else to one with a usual name.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from shopperlens.common.errors import InputError
from shopperlens.data.reading import platforms
from shopperlens.data.reading.columns import (
    ColumnDoubt,
    all_match,
    candidates,
    differ,
    first_of,
    locate,
    recognise,
)
from shopperlens.data.reading.formats.table import Table
from shopperlens.data.reading.names import DATE_LIKE, USUAL_NAMES, fits
from shopperlens.data.reading.record import NAMED_ROLES, Options
from shopperlens.data.tables.counts import ROLES
from shopperlens.data.tables.titles import names_birth, plain

Roles = dict[str, int]  # each role's place in the header
MARKS = ("status", "kind", "cancelled")  # a table may have several columns of each
CONTEXT = "context:"
DESCRIPTION = " description"  # a context column that only the report asks for; no title starts so
BARE_TYPE = "kind:type"  # a column that may describe the line, or the product
_A_DATE = rf"({DATE_LIKE}).*|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"
_NOT_OF_THE_SALE = r".*(join|since|sign(ed)?up|regist|enrol|expir|bestbefore|useby|valid).*"
_SALUTATION = r"(?i)(mrs?|ms|miss|mx|dr|herr|frau|mme|m|sra?)\.?"
_MOST_ORDERS = 0.75  # the others may have lost a line, or be two baskets of one day


def assign(table: Table, options: Options, earlier: Mapping[str, str]) -> Roles:
    """The place of each role's column. Context and marks are keyed as `kind:title`."""
    said = {role: getattr(options, role) for role in NAMED_ROLES if role != "status"}
    roles = {role: locate(table, title, role) for role, title in said.items() if title}
    context = {CONTEXT + title: locate(table, title, "context") for title in options.context}
    settled = {role for role, title in said.items() if title is not None} | _needless(options)
    reserved = [*roles.values(), *context.values()]  # a named column has that role alone

    platform = platforms.platform_of(table.header, platforms.RECEIPTS)
    described = platform.columns if platform else {}
    for role, place in _known_places(table, earlier, described).items():
        if role not in settled and place not in reserved:
            roles[role] = place
    settled |= {*roles} | {role for role, titles in described.items() if not titles}

    helpers = [] if platform else ["description", "clock", "price", "discount", "refund", "order"]
    wanted = [role for role in [*helpers, *ROLES] if role not in settled]
    _guess(table, roles, wanted, reserved)
    if "customer" not in roles and "customer" in wanted:  # to say that it cannot be context
        _guess(table, roles, ["customer"], [])
    if "time" not in roles and options.time is None:
        _find_dates(table, roles, options, reserved)
    if "item" not in roles and options.item is None:
        _find_stand_in(table, roles)
    if not {"quantity", "amount"} & settled:
        _tell_amount_from_quantity(table, roles)

    _refuse_incomplete(table, roles, context)
    return roles | marks(table, options, [*roles.values(), *reserved]) | context


def marks(table: Table, options: Options, taken: Iterable[int]) -> Roles:
    """The columns that may mark a line as no sale. Each file of an export has its own."""
    if options.status == "":
        return {}
    if options.status:
        mark = "kind" if fits(plain(options.status), USUAL_NAMES["kind"]) else "status"
        return {f"{mark}:named": locate(table, options.status, "status")}
    return {
        f"{mark}:{name}": place
        for place, name in enumerate(map(plain, table.header))
        for mark in MARKS
        if place not in taken and fits(name, USUAL_NAMES[mark])
    }


def description(table: Table, roles: Roles) -> Roles:
    """The column that says in words what each item is, if the item has another."""
    taken = [roles[role] for role in ROLES if role in roles]
    found = [roles["description"]] if "description" in roles else []
    found += candidates(table, USUAL_NAMES["description"], taken)
    found = [place for place in found if place not in taken]
    return {CONTEXT + DESCRIPTION: found[0]} if found and "item" in roles else {}


def day_numbers(table: Table, taken: Iterable[int]) -> int | None:
    """The place of a column that numbers the days, as dunnhumby's `DAY` does."""
    places = candidates(table, [r"day(no|num|number|index|id)?"], taken)
    return next((i for i in places if all(map(str.isdecimal, table.sample(i)))), None)


def _known_places(
    table: Table, earlier: Mapping[str, str], described: Mapping[str, Sequence[str]]
) -> Roles:
    """The platform's roles that the table has, overruled by those of the shop's earlier files."""
    of_platform = {
        role: first_of(table, titles, filled=role == "item") for role, titles in described.items()
    }
    as_before = {role: first_of(table, [title]) for role, title in earlier.items()}
    found = [*of_platform.items(), *as_before.items()]
    return {role: place for role, place in found if place is not None}


def _needless(options: Options) -> set[str]:
    """The roles that must not be guessed, given those that the user named."""
    needless = set() if options.item is None else {"description", "basket"}
    if options.time == "":
        needless.add("clock")
    if options.price:
        needless.add("amount")
    if options.amount is not None:  # it is taken as what was paid
        needless |= {"price", "discount", "refund", "order refund"}
    if options.amount is not None or options.discount is not None:
        needless |= {"order discount", "order subtotal", "order total"}
    return needless


def _guess(table: Table, roles: Roles, wanted: list[str], reserved: list[int]) -> None:
    """Give the wanted roles to columns with usual names. A tie over a main role is a doubt."""

    def taken() -> list[int]:
        return [*roles.values(), *reserved]

    def add_main(role: str, patterns: Sequence[str], barred: Iterable[int] = ()) -> None:
        if role in wanted:
            place = recognise(table, role, patterns, [*taken(), *barred])
            if place is not None:
                roles[role] = place

    def add_helper(role: str) -> None:
        places = candidates(table, USUAL_NAMES[role], taken()) if role in wanted else []
        if role == "order":  # an empty one would part an order's lines
            places = [place for place in places if table.sample(place)]
        if role == "discount":  # and not its code, such as SAVE10
            places = [place for place in places if not all_match(table, place, r"[A-Za-z]{4}.*")]
        if places:
            roles[role] = places[0]

    for role in ("customer", "time", "quantity", "amount"):
        add_main(role, USUAL_NAMES[role])
    add_helper("order")
    positions = _positions(table, roles)
    add_main("item", USUAL_NAMES["item"] + USUAL_NAMES["description"], positions)
    reserved = reserved + positions
    for role in ("description", "clock", "price", "discount", "refund"):
        add_helper(role)


def _positions(table: Table, roles: Roles) -> list[int]:
    """The columns that give a line's position in its order, and so are never the item."""
    return [place for place in range(len(table.header)) if _counts_lines(table, place, roles)]


def _counts_lines(table: Table, place: int, roles: Roles) -> bool:
    """Whether a column counts 1, 2, 3 (or from 0, or in tens) within most orders."""
    keys = [roles[role] for role in ("order", "customer", "time") if role in roles]
    keys = keys[:1] if "order" in roles else keys
    orders: dict[tuple[str, ...], list[int]] = defaultdict(list)
    order: tuple[str, ...] = ()
    for row in table.rows:
        number = row[place].removesuffix(".0")
        if number and not number.isdecimal():
            return False
        if any(stated := tuple(row[key] for key in keys)):  # or it continues the order above
            order = stated
        if number:
            orders[order].append(int(number))
    counted = [sorted(numbers) for numbers in orders.values()]
    for start, step in ((1, 1), (0, 1), (10, 10)):
        exact = sum(found == [start + step * k for k in range(len(found))] for found in counted)
        if exact > 1 and exact >= _MOST_ORDERS * len(counted):
            return True
    return False


def _find_dates(table: Table, roles: Roles, options: Options, reserved: list[int]) -> None:
    """With no usual name for the date, its column is known by its values."""
    if "clock" in roles:
        cells = table.sample(roles["clock"])
        if any(re.search(rf"{DATE_LIKE}|\d{{4}}.{{4}}", cell) for cell in cells):
            roles["time"] = roles.pop("clock")
            return
    taken = [*roles.values(), *reserved]
    dated = [
        place
        for place, title in enumerate(table.header)
        if place not in taken
        and not (names_birth(title) or re.fullmatch(_NOT_OF_THE_SALE, plain(title)))
        and all_match(table, place, _A_DATE)
    ]
    if differ(table, dated):
        titles = " and ".join(repr(table.header[place]) for place in dated)
        raise ColumnDoubt(table, f"{titles} hold dates, and either may be the purchase's", "time")
    if dated:
        roles["time"] = dated[0]
    elif options.day_one and (numbered := day_numbers(table, taken)) is not None:
        roles["time"] = numbered
    else:
        roles.pop("clock", None)


def _find_stand_in(table: Table, roles: Roles) -> None:
    """With no other item, a context column or the finest category stands in."""
    patterns = (
        *USUAL_NAMES["item"],
        *USUAL_NAMES["description"],
        "title",
        *USUAL_NAMES["category"],
    )
    of_people = [i for i in range(len(table.header)) if all_match(table, i, _SALUTATION)]
    if places := candidates(
        table, patterns, [*roles.values(), *_positions(table, roles), *of_people]
    ):
        roles["item"] = places[0]


def _tell_amount_from_quantity(table: Table, roles: Roles) -> None:
    """Names whose meaning depends on the other columns."""
    if not {"amount", "price"} <= {*roles}:
        return
    name, cells = plain(table.header[roles["amount"]]), table.sample(roles["amount"])
    if "quantity" in roles:
        if name.startswith(("order", "grand")):  # the whole order's, and not the line's
            del roles["amount"]
        return
    counts = "1" in cells and all(re.fullmatch(r"-?\d+", cell) for cell in cells)
    if name == "amount" and counts and cells != table.sample(roles["price"]):
        roles["quantity"] = roles.pop("amount")  # "amount" in the sense of "how many"


def _refuse_incomplete(table: Table, roles: Roles, context: Roles) -> None:
    if "customer" not in roles:
        if any(re.match(DATE_LIKE, title) for title in table.header):
            raise InputError(f"{table.name} has no header. Add a first row that names the columns.")
        raise ColumnDoubt(table, "no column looks like the customer", "customer")
    if "item" not in roles and "time" not in roles:
        raise ColumnDoubt(table, "no column looks like the item or the date (--time-col)", "item")
    if roles["customer"] in context.values():
        raise ColumnDoubt(
            table, "the customer cannot be context too, as reports show that", "context"
        )
