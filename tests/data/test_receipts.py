"""Columns, orders and lines, as tills and web shops export them."""

import pandas as pd
import pytest

from exports import left_out, read_text, save
from shopperlens import InputError, read_receipts
from shopperlens.data.reading.formats import text as text_format

SHOPIFY = """\
Name,Email,Financial Status,Paid at,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Billing Name,Billing City,Cancelled at,Id
#1,Ann@x.com,paid,2024-02-04 10:00:00 +0100,11.00,2024-02-03 09:15:00 +0100,2,Tea,4.00,T1,Ann,Bonn,,51
#1,,,,,,1,Jam,3.00,,,,,
#2,bob@x.com,paid,,7.00,2024-02-05 09:15:00 +0100,1,Tea,4.00,T1,Bob,Ulm,2024-02-06 09:00:00 +0100,52
#2,,,,,,1,Jam,3.00,,,,,
#3,,paid,,4.00,2024-02-05 09:20:00 +0100,1,Tea,4.00,T1,,,,53
#4,ann@x.com,refunded,,7.00,2024-02-07 09:15:00 +0100,1,Tea,4.00,T1,Ann,Bonn,,54
#4,,,,,,1,Jam,3.00,,,,,
"""  # noqa: E501


@pytest.mark.parametrize("block", [60, 1 << 20])
def test_shopify(tmp_path, monkeypatch, block):
    monkeypatch.setattr(text_format, "BLOCK", block)
    receipts, account = read_text(tmp_path, SHOPIFY, context=["Billing City"])
    when = pd.Timestamp("2024-02-03 09:15")
    assert receipts.to_numpy().tolist() == [
        ["ann@x.com", "T1", when, 2, 8, "Bonn"],
        ["ann@x.com", "Jam", when, 1, 3, "Bonn"],
    ]
    assert left_out(account) == {
        "with no customer": 1,
        "cancelled or not a sale, by 'Financial Status'": 2,
        "cancelled or not a sale, by 'Cancelled at'": 2,
    }


EXPORTS = {
    "Square": (
        "Date,Time,Time Zone,Category,Item,Qty,SKU,Gross Sales,Net Sales,Transaction ID,Event Type,"
        "Customer ID,Customer Name,Card Brand\n"
        "2024-02-03,09:15:00,Paris,Hot,tea,2.0,,$6.00,$5.00,x1,Payment,c1,Ann,Visa\n"
    ),
    "WooCommerce": (
        "Order Number,Order Status,Order Date,Customer User ID,Email (Billing),Order Total Amount,"
        "SKU,Item Name,Quantity (- Refund),Item Cost\n"
        "11,Completed,2024-02-03 09:15,c1,a@x.com,9.90,tea,Green tea,2,2.5\n"
        "12,Cancelled,2024-02-03 09:15,c1,a@x.com,9.90,tea,Green tea,2,2.5\n"
        "13,Completed,2024-02-03 09:15,0,b@x.com,9.90,tea,Green tea,2,2.5\n"
    ),
    "Online Retail II": (
        "Invoice,StockCode,Description,Quantity,InvoiceDate,Price,Customer ID,Country\n"
        "1,tea,GREEN TEA,2,2024-02-03 09:15:00,2.5,c1,France\n"
        "C2,tea,GREEN TEA,-2,2024-02-05 09:15:00,2.5,c1,France\n"
    ),
    "Superstore": (
        "Row ID,Order ID,Order Date,Ship Date,Customer ID,Customer Name,State,Product ID,"
        "Product Name,Sales,Quantity\n1,A,2024-02-03 09:15,2024-02-09,c1,Ann,Ohio,tea,Green,5,2\n"
    ),
    "Ta-Feng": (
        "TRANSACTION_DT,CUSTOMER_ID,AGE_GROUP,PRODUCT_SUBCLASS,PRODUCT_ID,AMOUNT,ASSET,SALES_PRICE\n"
        "2024-02-03 09:15,c1,45-49,11,tea,2,4,5\n2024-02-04,c2,45-49,11,tea,1,2,2.5\n"
    ),
    "web events": (
        "event_time,event_type,product_id,quantity,price,user_id\n"
        "2024-02-03 09:14:00 UTC,view,tea,1,2.5,c1\n2024-02-03 09:15:00 UTC,purchase,tea,2,2.5,c1\n"
    ),
    "German": "Kunden-Nr.;Artikel;Datum;Uhrzeit;Menge;Einzelpreis\nc1;tea;3.2.2024;9:15;2;2,50\n",
    "French": "N° client;Désignation;Date d'achat;Heure;Qté;Montant\nc1;tea;2024-02-03;9h15;2;5\n",
    "Spanish": "ID de cliente,Producto,Fecha,Hora,Cantidad,Importe (€)\nc1,tea,3.2.24,9:15,2,5\n",
    "Japanese": "会員番号,商品名,購入日時,数量,金額\nc1,tea,2024/2/3 9:15,2,5\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_usual_exports_need_no_options(tmp_path, name):
    receipts, _ = read_text(
        tmp_path, EXPORTS[name], timezone="UTC" if "UTC" in EXPORTS[name] else None
    )
    assert receipts.iloc[0].to_dict() == {
        "customer": "c1",
        "item": "tea",
        "time": pd.Timestamp("2024-02-03 09:15"),
        "quantity": 2,
        "amount": 5,
    }
    assert len(receipts) == (2 if name in ("Ta-Feng", "Online Retail II") else 1)


def test_item_or_time_may_be_absent(tmp_path):
    text = "household_key,DAY,PRODUCT_ID,TRANS_TIME\n1,1,tea,1631\n"
    assert list(read_text(tmp_path, text)[0]) == ["customer", "item"]
    assert list(read_text(tmp_path, "Card,Date,Store\n1,2024-02-03,A\n")[0]) == ["customer", "time"]
    assert list(read_text(tmp_path, "Card,SKU,Date\n1,a,x\n", time="")[0]) == ["customer", "item"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Who,SKU\n1,a\n", {}, "'Who', 'SKU'.*--customer-col"),
        ("Customer ID,Member no,SKU\n1,2,a\n", {}, "'Customer ID' or 'Member no'.*--customer-col"),
        ("Card,SKU,Sent,Due\n1,a,2024-02-03,2024-02-05\n", {}, "'Sent' and 'Due' hold.*--time-col"),
        ("Card,SKU\n1,a\n", {"context": ["Shop"]}, "no column 'Shop'.*--context-col"),
        ("1808,21-07-2015,tea\n", {}, "no header"),
        ("Card,SKU\n1,a\n", {"context": ["Card"]}, "cannot be context"),
        ("Card,Thing\n1,a\n", {}, "--item-col"),
    ],
)
def test_doubt_lists_the_columns_and_the_flag(tmp_path, text, options, message):
    with pytest.raises(InputError, match=rf"sales\.csv.*{message}"):
        read_text(tmp_path, text, **options)


def test_named_columns_may_be_called_anything(tmp_path):
    text = 'Export\n"a""; DROP",(b),c*,d\n1,tea,Hot,x\n'
    receipts, _ = read_text(tmp_path, text, customer='a"; DROP', item="(B)", context="c*")
    assert receipts.to_dict("records") == [{"customer": "1", "item": "tea", "c*": "Hot"}]


@pytest.mark.parametrize(
    "text",
    [
        "Order,Card,Date,SKU\n1,a,2024-02-03,x\n1,,2024-02-03,y\n2,b,2024-02-03,x\n2,,2024-02-03,z\n",
        "Order,Card,Date,SKU\n1,a,2024-02-03,x\n,,,y\n2,b,2024-02-04,x\n,,,z\n,,,Total\n",
        "Card,Date,SKU\na,2024-02-03,x\n,,y\nb,2024-02-03,x\n,,z\n",
        "Card,Date,SKU\na,2024-02-03,x\n,2024-02-03,y\nb,2024-02-04,x\n,2024-02-04,z\n",
        "Order,Card,SKU\n1,,y\n2,b,x\n1,a,x\n2,,z\n",
    ],
)
def test_a_customer_given_once_an_order_is_carried(tmp_path, text):
    receipts, _ = read_text(tmp_path, text)
    assert sorted(zip(receipts["customer"], receipts["item"], strict=True)) == [
        ("a", "x"), ("a", "y"), ("b", "x"), ("b", "z"),
    ]  # fmt: skip


def test_carrying_with_nothing_to_go_by_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"row 3.*first line only"):
        read_text(tmp_path, "Card,SKU\na,x\n,y\nb,x\n,z\n")


@pytest.mark.parametrize(
    "text",
    [
        "Receipt,Card,Date,SKU\n1,a,2024-02-03,x\n2,b,2024-02-03,x\n1,,2024-02-04,y\n",
        "Transaction,Card,Date,SKU\nSale,a,2024-02-03,x\nSale,b,2024-02-03,x\nSale,,2024-02-03,y\n",
        "Card,Date,SKU\na,2024-02-03,x\nb,2024-02-04,x\n,2024-02-04,y\n",
    ],
)
def test_a_guest_never_gets_a_neighbours_card(tmp_path, text):
    assert left_out(read_text(tmp_path, text)[1]) == {"with no customer": 1}


def test_an_order_total_on_every_line_counts_once(tmp_path):
    text = "Order,Card,SKU,Total\n1,a,x,10\n1,a,y,10\n2,b,x,6\n2,b,z,6\n3,b,x,4\n"
    assert read_text(tmp_path, text)[0]["amount"].tolist() == [5, 5, 3, 3, 4]


def test_a_bare_price_is_for_one_or_for_the_line_as_the_data_shows(tmp_path):
    text = "Card,SKU,Qty,Price\na,x,1,2\na,x,3,{}\n"
    for price in (2, 6):
        assert read_text(tmp_path, text.format(price))[0]["amount"].tolist() == [2, 6]


def test_returns_are_negative_and_repeated_lines_kept(tmp_path):
    text = (
        "Card,Date,Qty,Amount\n"
        + "a,2024-02-03,2,4\n" * 2
        + "a,2024-02-05,-2,-4\na,2024-02-05,1,-4\n"
    )
    receipts, account = read_text(tmp_path, text)
    assert receipts["quantity"].tolist() == [2, 2, -2, -1]
    assert receipts["amount"].tolist() == [4, 4, -4, -4]
    assert "are no purchases: 2 of the lines used" in str(account)


def test_a_column_of_refunds_marks_only_those_made(tmp_path):
    text = "Card,SKU,Type,Refunded\na,x,cart,$0.00\na,y,toy,$1.00\na,z,Refund,\n"
    assert read_text(tmp_path, text)[0]["item"].tolist() == ["x"]


def test_spellings_of_an_item_take_the_commonest(tmp_path):
    receipts, account = read_text(tmp_path, "Card,SKU\nAb,Café\nab,CAFÉ \nab,Cafe\u0301\n")
    assert receipts["item"].tolist() == ["Café"] * 3
    assert (account.customers, account.items) == (2, 1)


def test_the_account_adds_up_and_names_nobody(tmp_path):
    text = "Card,SKU,Qty\nann-1,x,1\n\nbob-2,x,-1\n,x,1\ncat-3,x,1\ndan-4,x,a,b\nann-1,y,1\n"
    _, account = read_text(tmp_path, text, exclude=["cat-3"])
    assert (account.lines_read, account.lines_used, account.customers) == (6, 2, 1)
    saved = repr(account)
    assert not any(name in saved + str(account) for name in ("ann-1", "bob-2", "cat-3", "dan-4"))


def test_the_frame_can_be_changed(tmp_path):
    receipts = read_receipts(save(tmp_path, "Card,Date,Qty\na,2024-02-03,1\n"))
    receipts.loc[0, "quantity"] = 5
    assert receipts["quantity"].tolist() == [5]


def test_quotes_escaped_by_a_backslash(tmp_path):
    cells = [r'"12\" pizza"', r'"the \"big\", one"', r'"C:\"', '"7"" record"']
    text = "customer,item,date\n" + "".join(f'"1",{cell},"2024-02-03"\n' for cell in cells)
    items = ['12" pizza', 'the "big", one', "C:\\", '7" record']
    assert read_text(tmp_path, text)[0]["item"].tolist() == items


@pytest.mark.parametrize(
    ("columns", "item"),
    [("Note,Product Category", "b"), ("Category,Sub-Category", "b"), ("Item,Category", "a")],
)
def test_the_finest_category_stands_in_for_a_missing_item(tmp_path, columns, item):
    assert read_text(tmp_path, f"Customer,{columns}\n1,a,b\n")[0]["item"].tolist() == [item]


def test_views_and_carts_in_an_event_log_are_no_purchases(tmp_path):
    text = "userid,event,itemid,shop_date\n1,view,a,20240203\n1,addtocart,b,20240203\n"
    receipts, _ = read_text(tmp_path, text + "1,transaction,c,20240203\n")
    assert receipts.to_numpy().tolist() == [["1", "c", pd.Timestamp("2024-02-03")]]


@pytest.mark.parametrize(
    ("status", "sold"),
    [
        ("Cancelled by customer", False),
        ("Shipped - Returned to Seller", False),
        ("Fully refunded", False),
        ("Not Returned", True),
        ("partially_refunded", True),
        ("Return rejected", True),
    ],
)
def test_a_status_of_several_words(tmp_path, status, sold):
    receipts, _ = read_text(tmp_path, f"Customer,Item,Return Status\n1,tea,\n1,jam,{status}\n")
    assert receipts["item"].tolist() == ["tea", "jam"][: 1 + sold]


def test_a_databases_null_is_no_item(tmp_path):
    receipts, account = read_text(tmp_path, "Customer,SKU,Item\n1,T1,tea\n1,NULL,jam\n1,\\N,NULL\n")
    assert receipts["item"].tolist() == ["T1", "jam"]
    assert left_out(account) == {"with no item": 1}


def test_revenue_is_the_amount_rather_than_cost(tmp_path):
    receipts, _ = read_text(tmp_path, "Customer,Item,Total Cost,Total Revenue\n1,tea,6,9\n")
    assert receipts["amount"].tolist() == [9]


@pytest.mark.parametrize(
    "text", ["2024-W05-6T21:15", "2024W056 21:15", "03-FEB-24 09.15.00.000000 PM"]
)
def test_iso_weeks_and_oracles_timestamps(tmp_path, text):
    receipts, _ = read_text(tmp_path, f"Customer,Date\n1,{text}\n")
    assert receipts["time"].tolist() == [pd.Timestamp("2024-02-03 21:15")]
