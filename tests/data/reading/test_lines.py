"""Amounts, returns, and guesses that must yield to what the user said."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

import shopperlens as sl
from exports import CASES, left_out, read_text, save
from shopperlens.data.receipts import load_receipts, scan_receipts
from shopperlens.data.tables.counts import Lines


def column(folder, text, name, **options):
    return read_text(folder, text, **options)[0][name].tolist()


@pytest.mark.parametrize("title", ["Item No", "Product ID", "SKU"])
@pytest.mark.parametrize("places", ["1 2 1", "0 1 0", "10 20 10"])
def test_a_line_s_position_is_never_the_item(tmp_path, title, places):
    a, b, c = places.split()
    text = f"Order,Card,{title},Product\n7,x,{a},tea\n7,x,{b},jam\n8,y,{c},oil\n"
    assert column(tmp_path, text, "item") == ["tea", "jam", "oil"]
    assert column(tmp_path, text, "item", item=title) == [a, b, c]


def test_a_flag_names_a_unit_price(tmp_path):
    text = "Card,SKU,Qty,Each,Total\na,x,3,2,99\n"
    assert column(tmp_path, text, "amount", price="Each") == [6]


@pytest.mark.parametrize(
    "titles",
    [
        "Unit Price;Line Total", "Einzelpreis;Gesamtbetrag", "Prix unitaire;Montant total",
        "Precio unitario;Importe total", "Prezzo unitario;Totale riga",
        "Preço unitário;Valor total", "Lines/Unit Price;Lines/Subtotal",
        "Prix unitaire;Prix total TTC", "Unit Price;Net Total", "Unit Price;Amount Paid",
        "Unit Price;Total incl. tax", "Lignes de commande/Prix unitaire;Lignes de commande/Total",
        "Stukprijs;Totaalprijs", "単価;小計", "单价;总价", "단가;합계", "Цена;Стоимость",
    ],
)  # fmt: skip
def test_a_line_s_total_outranks_its_price(tmp_path, titles):
    assert column(tmp_path, f"Card;SKU;Qty;{titles}\na;x;3;2;5\n", "amount") == [5]


def test_the_account_says_when_there_is_no_amount(tmp_path):
    assert "No amount column" in str(read_text(tmp_path, "Card,SKU,Qty\na,x,1\n")[1])


def test_a_discount_is_taken_off_a_price_or_asked_about(tmp_path):
    text = "Card,SKU,Qty,Unit Price,{}\na,x,2,10,5\n"
    assert column(tmp_path, text.format("Discount Amount"), "amount") == [15]
    assert column(tmp_path, text.format("Discount %"), "amount") == [19]
    with pytest.raises(sl.InputError, match=r"money or a percentage.*--discount-col"):
        read_text(tmp_path, text.format("Discount"))
    assert column(tmp_path, text.format("Discount"), "amount", discount="Discount") == [15]
    assert column(tmp_path, text.format("Discount"), "amount", discount="") == [20]
    assert column(tmp_path, "Card,SKU,Sales,Discount\na,x,8,0.2\n", "amount") == [8]
    assert column(tmp_path, text.format("Discount").replace(",5", ",SAVE10"), "amount") == [20]
    gross = "Card,SKU,Qty,Unit Price,Subtotal,Discount (EUR)\na,x,2,5,{},1\n"
    assert [column(tmp_path, gross.format(total), "amount") for total in (10, 9)] == [[9], [9]]


def test_an_order_s_later_lines_belong_to_it_and_every_row_is_counted(tmp_path):
    text = (
        "Order Reference,Customer,Order Date,Total,Lines/Product,Lines/Quantity,Lines/Unit Price\n"
        "S1,a,2024-02-03,7,tea,1,3\n,,,,jam,2,2\n,,,,,,\nS2,b,2024-02-04,3,tea,1,3\n"
    )
    receipts, account = read_text(tmp_path, text)
    assert receipts[["customer", "item", "amount"]].to_numpy().tolist() == [
        ["a", "tea", 3], ["a", "jam", 4], ["b", "tea", 3],
    ]  # fmt: skip
    _, account = read_text(tmp_path, text.replace("Lines/", "Zeug/"))
    assert (account.lines_read, left_out(account)) == (3, {"with no customer": 1})


def test_a_hyphen_in_a_word_is_no_minus(tmp_path):
    text = "Card,SKU,Qty\na,x,2 six-packs\na,y,3 T-shirts\na,z,6-pack\na,w,1 - red\n"
    assert column(tmp_path, text, "quantity") == [2, 3, 6, 1]


def test_a_named_column_has_that_role_alone(tmp_path):
    text = "Card,SKU,Type,Status\na,ale,Draft,paid\na,Total,Bottle,cancelled\n"
    assert column(tmp_path, text, "item", context=["Type", "Status"]) == ["ale", "Total"]
    assert column(tmp_path, text, "item", status="") == ["ale", "Total"]
    assert column(tmp_path, text, "item") == ["ale"]


def test_a_row_called_total_goes_only_if_it_sums_others(tmp_path):
    text = "Card,Item,Amount\na,tea,2\na,jam,3\na,Total,5\nb,IPA,4\nb,Total,4\n"
    assert column(tmp_path, text, "amount") == [2, 3, 4, 4]


@pytest.mark.parametrize(
    ("guess", "line"),
    [
        ("guests", "guest,tea,2024-02-03,1"),
        ("strays", "a,tea,1999-02-03,1"),
        ("totals", "Total,tea,2024-02-03,1"),
        ("spellings", "a,TEA,2024-02-03,1"),
        ("reversals", "a,tea,2024-02-03,-1"),
    ],
)
def test_every_guess_can_be_turned_off(tmp_path, guess, line):
    text = "Card,SKU,Date,Amount\n" + "a,tea,2024-02-03,1\n" * 5 + line + "\n"

    def last(**options):
        customer, item, time, amount = read_text(tmp_path, text, **options)[0].iloc[-1]
        return f"{customer},{item},{time:%Y-%m-%d},{amount:g}"

    assert last() != line
    assert last(keep=guess) == line


def test_the_user_says_what_an_amount_is_of(tmp_path):
    text = "Order,Card,SKU,Total\n1,a,x,10\n1,a,y,10\n2,b,x,6\n2,b,z,6\n"
    assert column(tmp_path, text, "amount", amounts="line") == [10, 10, 6, 6]
    assert column(tmp_path, text.replace("Total", "Amount"), "amount", amounts="order") == [
        5,
        5,
        3,
        3,
    ]


RETURNS = """\
Card,SKU,Date,Qty,Unit Price
a,kite,2024-02-03 09:15,80995,2
a,tea,2024-02-03 09:15,2,3
a,KITE,2024-02-03 09:27,-80995,2
a,tea,2024-02-10 10:00,-1,3
"""


def test_a_reversal_removes_both_lines_and_a_later_return_lowers_spend(tmp_path):
    receipts, account = read_text(tmp_path, RETURNS)
    assert left_out(account) == {"bought and reversed on the same day": 2}
    lines = Lines(receipts)
    assert lines.count(lines.day).keys.tolist() == [pd.Timestamp("2024-02-03")]
    assert lines.count(lines.day, "spend").matrix.toarray().tolist() == [[6, -3]]


@pytest.mark.parametrize("seed", range(3))
def test_reversals_in_any_order_and_file_match_a_slow_count(tmp_path, seed):
    rng = np.random.default_rng(seed)
    draws = {"Card": list("abc"), "SKU": ["x", "y"], "Date": ["2024-02-03", "2024-02-04"]}
    table = pd.DataFrame({name: rng.choice(values, 90) for name, values in draws.items()})
    table["Amount"] = rng.choice([2, 3, -2], 90, p=[0.4, 0.35, 0.25])
    for start in (0, 30, 60):
        table[start : start + 30].to_csv(tmp_path / f"{start}.csv", index=False)
    net = np.sign(table["Amount"]).groupby([*map(table.get, draws), table["Amount"].abs()]).sum()
    for receipts in (sl.read_receipts(tmp_path), scan_receipts(tmp_path)[0].df()):
        assert len(receipts) == net.abs().sum()
        assert receipts["amount"].sum() == table["Amount"].sum()


def test_a_refund_is_taken_off_once(tmp_path):
    text = "Order,Card,Date,Amount,Status\n1,a,2024-02-03,9,paid\n2,a,2024-02-03,5,{}\n"
    text += "2,a,2024-02-05,-5,refunded\n"
    assert [sum(column(tmp_path, text.format(s), "amount")) for s in ("paid", "refunded")] == [9, 9]


@pytest.mark.parametrize(
    ("title", "of_sale", "of_return"),
    [("Status", "Refunded", "Refunded"), ("Returned", "yes", "no"), ("Type", "Sale", "Void")],
)
def test_a_sale_and_its_undoing_cancel_however_they_are_marked(tmp_path, title, of_sale, of_return):
    text = f"Card,Date,SKU,Qty,Amount,{title}\na,2024-03-01,jam,1,2,\n"
    text += f"a,2024-03-01,tea,9,20,{of_sale}\na,2024-03-01,tea,-9,-20,{of_return}\n"
    assert column(tmp_path, text, "amount") == [2]


def test_positions_with_a_gap_are_still_positions(tmp_path):
    lines = [f"{k // 3},c,{k % 3 + 1}.0,tea {k}\n" for k in range(30) if k != 4]
    assert (
        column(tmp_path, "Order,Card,Item No,Description\n" + "".join(lines), "item")[0] == "tea 0"
    )


def test_spending_written_as_negative():
    with pytest.raises(sl.InputError, match=r"most lines are negative.*--amounts negative"):
        sl.read_receipts(CASES / "spending_is_negative.csv")
    receipts = sl.read_receipts(CASES / "spending_is_negative.csv", amounts="negative")
    assert receipts["amount"].tolist() == [22.5, -500, 41.1, 13.2, 4.2, 9]


@pytest.mark.parametrize("options", [{}, {"amount": "amount"}])
def test_two_columns_of_one_name(options):
    with pytest.raises(sl.InputError, match=r"called 'amount'\. Rename one\.$"):
        sl.read_receipts(CASES / "two_amounts.csv", **options)


@pytest.mark.parametrize("huge", ["1e999", "9" * 400])
def test_an_infinite_amount_is_missing_and_counted(tmp_path, huge):
    receipts, account = read_text(tmp_path, f"Card,SKU,Amount\na,x,2\na,y,{huge}\n")
    assert receipts["amount"].isna().tolist() == [False, True]
    assert "no number, kept without it: 1" in str(account)


@pytest.mark.parametrize("read_csv", [pd.read_csv, pl.read_csv, pl.scan_csv])
def test_a_frame_is_cleaned_as_a_file_is(tmp_path, read_csv):
    sales = save(tmp_path, RETURNS + "guest,tea,2024-02-03 09:15,1,3\n")
    assert_frame_equal(sl.read_receipts(read_csv(sales)), sl.read_receipts(sales))
    members = save(tmp_path, "Card,Name,Sex,Age\n7,Ann,F,31\n8,Bo,m,\n9,Cy,M,70\n", "members.csv")
    assert_frame_equal(sl.read_demographics(read_csv(members)), sl.read_demographics(members))


def test_clean_receipts_read_as_themselves(tmp_path):
    receipts = read_text(tmp_path, RETURNS)[0]
    assert_frame_equal(sl.read_receipts(receipts), receipts)


def test_a_later_file_is_read_like_the_first(tmp_path):
    first = "Card;SKU;Date;Qty;Price\na;x;21/02/2024;1;2,50\na;x;22/02/2024;3;7,50\n"
    record = read_text(tmp_path, first)[1].reading
    later = save(tmp_path, "CARD;Customer ID;SKU;DATE;QTY;PRICE\na;9;y;03/04/2024;2;1.250\n")
    line = load_receipts(later, like=record)[0].iloc[0]
    assert line.tolist() == ["a", "y", pd.Timestamp("2024-04-03"), 2, 1250]
    with pytest.raises(sl.InputError):
        load_receipts(later)


def test_a_return_ticket_is_never_taken_for_a_refund(tmp_path):
    text = "Card,SKU,Type,Amount\na,York,Single,9\na,York,Single,9\nb,Hull,Return,15\n"
    with pytest.raises(sl.InputError, match=r"row 4.*refund or a kind of ticket.*--status-col"):
        column(tmp_path, text, "amount")
    assert column(tmp_path, text, "amount", status="") == [9, 9, 15]
    assert column(tmp_path, text, "amount", status="Type") == [9, 9, -15]
    assert column(tmp_path, text.replace("Single", "Sale"), "amount") == [9, 9, -15]
