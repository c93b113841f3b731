"""Which column plays which role, from the names that tills and web shops give them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from shopperlens.common.errors import InputError
from shopperlens.data.tables import Table

_ID = "(id|no|nr|num|number|nummer|numero|n|code|codigo|codice|cod|key|ref|identifiant)"
_WHO = (
    "(customers?|cust|client|cliente|member|membership|household|hshd|shopper|buyer|kunden?|klant"
    "|kund|klienta?|socio|mitglieds?)"
)
_CARD = (
    "((loyalty|member|club|customer)?card|loyalty|kundenkarte|karten?|carte(de)?(fidelite)?|tarjeta"
    "|tessera)"
)
_WHAT = (
    "(item|lineitem|product|prod|article|artikel|produkt|produit|producto|produto|prodotto|articulo"
    "|articolo|variant|stock)"
)
_NAME = "(name|title|desc|description|bezeichnung|naam|nom|nombre|nome|libelle|descripcion)"
_SALE = (
    "(order|invoice|transactions?|trans|txn|tx|receipt|purchase|orderpurchase|sales?|basket|ticket"
    "|bill|bestell|bestellung|rechnungs?|beleg|bon|kauf|verkaufs?|commande|facture|achat|vente"
    "|pedido|factura|compra|venta|venda|ordine|scontrino)"
)
_DATE = (
    "(date|datetime|dateandtime|timestamp|dt|dat|datum|datumzeit|zeitstempel|dateheure|fecha"
    "|fechahora|data|dataora|dato)"
)
_OF = "(de|del|du|do|da|di|d|of|dela)?"


def _either(a: str, b: str) -> str:
    return f"{a}{b}|{b}{_OF}{a}"


# For each role, patterns from the surest to the least sure. Two columns that tie are a doubt.
ROLES = {
    "customer": (
        "customeruniqueid",
        f"{_either(_WHO, _ID)}|(顧客|会員|客户|会员|고객|회원)(id|番号|コード|编号|卡?号|번호)",
        f"{_CARD}{_ID}?|{_either(_CARD, _ID)}|{_WHO}|顧客|客户|고객|клиент",
        f"user{_ID}?|customeruser",
        f"({_WHO}|billing|contact)?(email|mail|courriel|correo(electronico)?)(address|adresse"
        f"|billing)?",
        _either(_WHO, _NAME),
    ),
    "item": (
        f"{_WHAT}?sku{_ID}?|{_either(_WHAT, _ID)}|(商品|상품)(id|コード|番号|编号|编码|코드)",
        f"(upc|ean|ean13|gtin|plu|barcode|asin){_ID}?",
    ),
    "description": (
        f"{_WHAT}(purchased)?|{_WHAT}(name|title|naam)|(nom|nombre|nome){_OF}{_WHAT}|商品(名|名称)?"
        f"|상품명?|товар",
        f"{_either(_WHAT, _NAME)}|description|bezeichnung|beschreibung|designation|libelle"
        f"|descripcion|descrizione|descricao|omschrijving",
    ),
    "time": (
        f"{_either(_SALE, _DATE)}|{_DATE}|(購入|注文|取引)?(日付|日時)|購入日|(交易|订单|购买)?日期"
        f"|(구매|거래|주문)?(날짜|일시|일자)|дата",
        "(created|ordered|purchased|sold|placed)(at|on)|created|datecreated|createddate|eventtime",
        "(paid|processed)at|(paid|payment|business|posting)date|datepaid",
    ),
    "clock": (
        f"{_SALE}?(time|timeofday)|timeof{_SALE}|uhrzeit|zeit|heure|hora|ora|tijd|時刻|时间|시간",
    ),
    "quantity": (
        f"({_WHAT}|{_SALE})?(quantity|qty|units)(sold|ordered|purchased|bought)?|menge|anzahl"
        f"|stuck(zahl)?|quantite|qte|cantidad|unidades|quantita|quantidade|qtd|aantal|antal|ilosc"
        f"|数量|수량|количество",
        "(number|num|no)of(items|units|cds)",
    ),
    "amount": (
        "line(item)?(total|amount|value)|(item|row)total|extendedprice|netsales|salesvalue"
        "|positionsbetrag",
        "((sales?|net|purchase|transaction|tran|dollar)?(amount|amt|value)|sales|revenue|spend)(usd"
        "|eur|gbp)?|betrag|umsatz|montant|importe|importo|valor|bedrag|belopp|金額|金额|금액|сумма",
        "total(amount|price|sales?|value|spent|cost|ttc)?|gesamt(preis|betrag)?|summe|totale"
        "|totaal",
        "grosssales|ordertotal(amount)?|grandtotal|orderamount|subtotal",
    ),
    "price": (
        "unitprice|priceperunit|priceeach|lineitemprice|itemcost|einzelpreis|stuckpreis"
        "|prixunitaire|pre(ci|z?z|c)ounitario|stukprijs|単価|单价|단가",
        "(item|product|sales?|selling)?price|preis|prix|precio|prezzo|preco|prijs|pris|cena|цена",
    ),
    "order": (f"{_either(_SALE, _ID)}|(注文|订单|주문)(番号|号|번호)", _SALE),
    "status": (
        f"({_SALE}|financial|payment)?(status|state|statut|estado|stato)|({_SALE}|event)type|type",
    ),
    "cancelled": ("(is)?(cancell?ed|void|voided|refunded|returned|storno|storniert)(at|on|date)?",),
}  # fmt: skip
MAIN = ("customer", "item", "time", "quantity", "amount")
DATE_LIKE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ](\d{4}|\d\d)\b"
    r"|[A-Za-z]{3,9} \d\d?, \d{4}"
)
_KNOWN = re.compile("|".join(pattern for patterns in ROLES.values() for pattern in patterns))


def plain(name: str) -> str:
    """A column's name less its letter case, accents, spaces, punctuation and unit."""
    name = re.sub(r"(?<=\S)\s*[(\[].*[)\]]", "", name).replace("#", "no")
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", letters))


def header_score(row: Sequence[str], named: Iterable[str | None], also: str = "(?!)") -> int:
    """How much a row looks like a header: the names the user gave count most, then usual ones."""
    names = {plain(cell) for cell in row if len(cell) < 60} - {""}
    known = sum(bool(_KNOWN.fullmatch(name) or re.fullmatch(also, name)) for name in names)
    figures = sum(bool(re.fullmatch(r"[-\d.,/: ]+", cell)) for cell in row)
    return 10 * len(names & {plain(name) for name in named if name}) + max(0, known - figures)


def refuse(table: Table, problem: str, role: str) -> InputError:
    """The message for any doubt about columns: it lists them, and names the flag."""
    names = ", ".join(repr(name) for name in table.header if name)
    return InputError(
        f"{table.name}: {problem}. Its columns are {names}. "
        f"Name the right one with --{role}-col ({role}= in Python)."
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
    """The place of each role's column. A role named as an empty text has none."""
    roles = {role: locate(table, name, role) for role, name in named.items() if name}
    for role in MAIN:
        if named[role] is None:
            place = recognise(table, role, ROLES[role], [*roles.values()])
            if place is not None:
                roles[role] = place
    if "customer" not in roles:
        raise refuse(table, "no column looks like the customer", "customer")
    if named["item"] is None:
        if "item" in roles:  # the description stands in for a missing code
            roles.update(
                ("description", i)
                for i in candidates(table, ROLES["description"], [*roles.values()])[:1]
            )
        elif (
            place := recognise(table, "item", ROLES["description"], [*roles.values()])
        ) is not None:
            roles["item"] = place
    helpers = {"clock": named["time"] != "", "price": named["amount"] is None, "order": True}
    for role in filter(helpers.get, helpers):
        roles.update((role, i) for i in candidates(table, ROLES[role], [*roles.values()])[:1])
    if "time" not in roles and "clock" in roles:
        clock = roles.pop("clock")
        if any(
            len(cell) > 7 and not re.match(r"\d\d?:[^/]*$", cell) for cell in table.sample(clock)
        ):
            roles["time"] = clock
    _special_cases(table, roles, named)
    for place, name in enumerate(table.header):
        for role in ("status", "cancelled"):
            if place not in roles.values() and re.fullmatch(ROLES[role][0], plain(name)):
                roles[f"{role}:{plain(name)}"] = place
        dated = table.sample(place) and all(re.match(DATE_LIKE, c) for c in table.sample(place)[:5])
        if dated and named["time"] is None and "time" not in roles and place not in roles.values():
            raise refuse(
                table, f"{name!r} holds dates, perhaps not of the purchase ('' means none)", "time"
            )
    if "item" not in roles and "time" not in roles:
        raise refuse(table, "no column looks like the item or the date (--time-col)", "item")
    return roles | {f"context:{name}": locate(table, name, "context") for name in context}


def _special_cases(table: Table, roles: dict[str, int], named: Mapping[str, str | None]) -> None:
    names = [plain(name) for name in table.header]
    if "order" not in roles and "name" in names and any(n.startswith("lineitem") for n in names):
        roles["order"] = names.index("name")  # Shopify's order number
    if "price" in roles and "amount" in roles and "quantity" not in roles:
        counts = all(re.fullmatch(r"-?\d{1,3}", cell) for cell in table.sample(roles["amount"]))
        if counts and names[roles["amount"]] == "amount" and named["quantity"] is None:
            roles["quantity"] = roles.pop("amount")  # "amount" in the sense of "how many"
