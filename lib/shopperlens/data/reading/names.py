"""The names that tills and web shops give their columns."""

import re
from collections.abc import Iterable, Sequence

from shopperlens.data.tables.titles import plain

LONGEST_TITLE = 60  # characters; a longer cell is prose

_ID = "(id|no|nr|nbr|num|number|nummer|numero|n|code|codigo|codice|cod|cd|key|ref|identifiant)"
_WHO = (
    "(customers?|cust|client|cliente|member|membership|household|hshd|shopper|buyer|kunden?|klant"
    "|kund|klienta?|socio|mitglieds?)"
)
_CARD = (
    "((loyalty|lylty|member|club|customer)?card|loyalty(account)?|kundenkarte|karten?|carte(de)?(fidelite)?"
    "|tarjeta"
    "|tessera)"
)
_WHAT = (
    "(item|lineitem|product|prod|article|artikel|produkt|produit|producto|produto|prodotto|articulo"
    "|articolo|variant|stock)"
)
_NAME = "(name|title|desc|description|bezeichnung|naam|nom|nombre|nome|libelle|descripcion)"
_SALE = (
    "(order|invoice|transactions?|trans?|txn|tx|receipt|purchase|orderpurchase|sales?|basket|ticket"
    "|bill|bestell|bestellung|rechnungs?|beleg|bon|kauf|verkaufs?|commande|facture|achat|vente"
    "|pedido|factura|compra|venta|venda|ordine|scontrino)"
)
_DATE = (
    "(date|datetime|dateandtime|timestamp|dt|dat|datum|datumzeit|zeitstempel|dateheure|fecha"
    "|fechahora|data|dataora|dato)"
)
_CATEGORY = "(category|kategorie|categorie|categoria|warengruppe)"
_TOTAL = "(total|totale|totaal|gesamt|summe)"
_MONEY = (
    "(amount|amt|price|value|preis|betrag|prix|montant|precio|importe|prezzo|importo|preco|valor"
    "|prijs|bedrag|pris|belopp)"
)
_LINE = "(line|lineitem|item|row|positions?|zeilen?|ligne|linea|riga|linha|regel)"
_CONTAINER = (  # such as `Order Lines/`, before the titles of an order's lines
    r"(?i)^(\w+[ _]?)?(lines?|items?|lignes?|positionen|zeilen|l[ií]neas|righe|linhas|regels)"
    r"( [\w ']+)? ?[/.:] ?"
)
_TAXED = "(ttc|ht|net|netto|brutto|paid|(in|ex)cl?(uding)?(tax|vat))?"
_OF = "(de|del|du|do|da|di|d|of|dela)?"


def _either(a: str, b: str) -> str:
    return f"{a}{b}|{b}{_OF}{a}"


# For each role, patterns from the surest to the least sure. Two columns that tie are a doubt.
USUAL_NAMES = {
    "customer": (
        "customeruniqueid",
        f"{_either(_WHO, _ID)}|(顧客|会員|客户|会员|고객|회원)(id|番号|コード|编号|卡?号|번호)",
        f"{_CARD}{_ID}?|{_either(_CARD, _ID)}|{_WHO}|顧客|客户|고객|клиент",
        f"(customer)?user{_ID}?",
        f"({_WHO}|billing|contact)?(email|mail|courriel|correo(electronico)?)(address|adresse"
        f"|billing)?",
        _either(_WHO, _NAME),
    ),
    "item": (
        f"{_WHAT}?sku{_ID}?|{_either(_WHAT, _ID)}|(商品|상품)(id|コード|番号|编号|编码|코드)",
        f"(upc|ean|ean13|gtin|plu|barcode|asin|isbn|asinisbn){_ID}?",
    ),
    "description": (
        f"{_WHAT}(purchased)?|{_WHAT}(name|title|naam)|(nom|nombre|nome){_OF}{_WHAT}|商品(名|名称)?"
        f"|상품명?|товар",
        f"{_either(_WHAT, _NAME)}|description|bezeichnung|beschreibung|designation|libelle"
        f"|descripcion|descrizione|descricao|omschrijving",
    ),
    "category": (
        f"{_WHAT}?sub{_CATEGORY}({_NAME}|{_ID})?",
        f"{_WHAT}?{_CATEGORY}({_NAME}|{_ID})?|{_WHAT}(type|line|group)",
    ),
    "time": (
        f"{_either(_SALE, _DATE)}|{_DATE}|(購入|注文|取引)?(日付|日時)|購入日|(交易|订单|购买)?日期"
        f"|(구매|거래|주문)?(날짜|일시|일자)|дата",
        "(created|ordered|purchased|sold|placed)(at|on)|created|tdat|datecreated|createddate"
        "|eventtime",
        "(paid|processed)at|(paid|payment|business|posting|shop|shopping|visit)date|datepaid",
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
        f"{_either(_LINE, _TOTAL)}|line(item)?(amount|value|subtotal)|ext(ended)?(price|amount)"
        "|netsales|salesvalue|positionsbetrag",
        "((sales?|net|purchase|transaction|tran|dollar)?(amount|amt|value)|sales|revenue|spend)(usd"
        "|eur|gbp)?|betrag|umsatz|montant|importe|importo|valor|bedrag|belopp|kwota|wartosc"
        "|montant(ttc|ht)|(売上|販売|購入|销售|消费|판매|구매)?(金額|金额|금액)|销售额|сумма|стоимость",
        f"(net|ext|extended)?({_TOTAL}{_LINE}?({_MONEY}|sales?|spent|revenue)?|{_MONEY}{_TOTAL})"
        f"{_TAXED}|(amount|wartosc|kwota){_TAXED}|tot(sales?|amt)?"
        "|summa|suma|totalt|[合小]計(金額)?|[合小]计(金额)?|总(价|额|金额)|합계(금액)?|총(액|금액)|итого",
        "totalcost|grosssales|ordertotal(amount)?|grandtotal|orderamount|subtotal|soustotal",
    ),
    "price": (
        "(purchase|sales?|selling|item|net)?(unitprice|priceper(unit|item))|priceeach|lineitemprice|itemcost|einzelpreis|stuckpreis"
        "|prixunitaire|pre(ci|z?z|c)ounitario|stukprijs|単価|单价|단가",
        "(item|product|sales?|selling)?price|preis|prix|precio|prezzo|preco|prijs|pris|cena|цена",
    ),
    "discount": (
        f"{_LINE}?(discounts?|rabatt|remise|descuento|sconto|desconto|korting|値引き?|割引|折扣|할인)"
        f"({_MONEY}|percent|percentage|pct|rate)?",
    ),
    "refund": ("amountrefunded|refund(ed)?amount",),
    "order": (
        f"{_either(_SALE, _ID)}|orderreference|(注文|订单|주문)(番号|号|번호)",
        f"(?!purchase$){_SALE}",
    ),
    "status": (f"({_SALE}|financial|payment|return)?(status|state|statut|estado|stato)",),
    "kind": (f"({_SALE}|event)?type|event|behaviou?r(type)?",),  # of line, such as a return
    "cancelled": ("(is)?(cancell?ed|void|voided|refunded|returned|storno|storniert)(at|on|date)?",),
}
DATE_LIKE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ](\d{4}|\d\d)\b"
    r"|[A-Za-z]{3,9} \d\d?, \d{4}"
)
_A_VALUE = re.compile(r"^[^(\[]*(\d{3}|\d\W\d)|^\d")  # spares most rows the slower search
_KNOWN = re.compile("|".join(pattern for patterns in USUAL_NAMES.values() for pattern in patterns))


def usual_form(title: str) -> str:
    """A title as the patterns know it: plain, and without a prefix such as `Order Lines/`."""
    name = plain(title)
    if _KNOWN.fullmatch(name) or not re.match(_CONTAINER, title):
        return name
    inner = plain(re.sub(_CONTAINER, "", title))
    return f"line{inner}" if _KNOWN.fullmatch(f"line{inner}") else inner


def roles_named(row: Sequence[str]) -> set[str]:
    """The roles for which a row has a usual name."""
    titles = [cell for cell in row if len(cell) < LONGEST_TITLE and not _A_VALUE.search(cell)]
    names = set(filter(_KNOWN.fullmatch, map(usual_form, titles)))
    return {role for role, tiers in USUAL_NAMES.items() for name in names if fits(name, tiers)}


def fits(name: str, patterns: Iterable[str]) -> bool:
    """Whether a plain name is one of those that the patterns give."""
    return any(re.fullmatch(pattern, name) for pattern in patterns)


def header_score(row: Sequence[str], named: Iterable[str | None], known: int | None = None) -> int:
    """How much a row looks like a header: the titles that the user gave count most, then how many
    things it names (`known`; by default, roles). Figures count against it."""
    given = {plain(title) for title in named if title} - {""}
    found = given & {*map(plain, row)} if given else given
    figures = sum(bool(re.fullmatch(r"[-\d.,/: ]+", cell)) for cell in row)
    known = len(roles_named(row)) if known is None else known
    return 10 * len(found) + max(0, known - figures)
