"""The names that tills and web shops give their columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_ID = "(id|no|nr|nbr|num|number|nummer|numero|n|code|codigo|codice|cod|key|ref|identifiant)"
_WHO = (
    "(customers?|cust|client|cliente|member|membership|household|hshd|shopper|buyer|kunden?|klant"
    "|kund|klienta?|socio|mitglieds?)"
)
_CARD = (
    "((loyalty|lylty|member|club|customer)?card|loyalty|kundenkarte|karten?|carte(de)?(fidelite)?"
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
        f"(upc|ean|ean13|gtin|plu|barcode|asin){_ID}?",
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
        "line(item)?(total|amount|value)|(item|row)total|extendedprice|netsales|salesvalue"
        "|positionsbetrag",
        "((sales?|net|purchase|transaction|tran|dollar)?(amount|amt|value)|sales|revenue|spend)(usd"
        "|eur|gbp)?|betrag|umsatz|montant|importe|importo|valor|bedrag|belopp|金額|金额|금액|сумма",
        "tot(al)?(amount|amt|price|sales?|value|spent|revenue|ttc)?|gesamt(preis|betrag)?"
        "|summe"
        "|totale"
        "|totaal",
        "totalcost|grosssales|ordertotal(amount)?|grandtotal|orderamount|subtotal",
    ),
    "price": (
        "unitprice|priceperunit|priceeach|lineitemprice|itemcost|einzelpreis|stuckpreis"
        "|prixunitaire|pre(ci|z?z|c)ounitario|stukprijs|単価|单价|단가",
        "(item|product|sales?|selling)?price|preis|prix|precio|prezzo|preco|prijs|pris|cena|цена",
    ),
    "order": (f"{_either(_SALE, _ID)}|(注文|订单|주문)(番号|号|번호)", f"(?!purchase$){_SALE}"),
    "status": (
        f"({_SALE}|financial|payment|return)?(status|state|statut|estado|stato)|({_SALE}|event)type|type"
        "|event|behaviou?r(type)?",
    ),
    "cancelled": ("(is)?(cancell?ed|void|voided|refunded|returned|storno|storniert)(at|on|date)?",),
}
DATE_LIKE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ](\d{4}|\d\d)\b"
    r"|[A-Za-z]{3,9} \d\d?, \d{4}"
)
_KNOWN = re.compile("|".join(pattern for patterns in USUAL_NAMES.values() for pattern in patterns))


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
