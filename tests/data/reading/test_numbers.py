import math

import pytest

from exports import read_text
from shopperlens import InputError
from shopperlens.data.reading.values.numbers import number


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "$1,200.50": 1200.5, "-$40.00": -40, "$-40": -40, "2,55": 2.55, "1.234,5 €": 1234.5,
        "1\u00a0234,5": 1234.5, "1'234.50": 1234.5, "(40.00)": -40, "40-": -40, "\u221240": -40,
        "1,20,000.5": 120000.5, "1.200.000": 1200000, ".5": 0.5, "2.5E+02": 250, "12,-": 12,
        "Rs. 500": 500, "Rs.500": 500, "3 pcs": 3, "0,250": 0.25, "\uff11\uff12": 12,
        "¥1,200": 1200,
    }.items(),
)  # fmt: skip
def test_ways_to_write_a_number(text, value):
    assert number(text) == value


@pytest.mark.parametrize("text", ["", "n/a", "#DIV/0!", "1.2.3", "2 x 3", "2024-02-03", "inf"])
def test_what_is_no_number(text):
    assert math.isnan(number(text))


def amounts(folder, *cells, **options):
    text = "Card;SKU;Amount\n" + "".join(f"a;tea;{cell}\n" for cell in cells)
    return read_text(folder, text, **options)[0]["amount"].tolist()


def test_other_numbers_settle_the_mark(tmp_path):
    assert amounts(tmp_path, "1.250", "2,55") == [1250, 2.55]
    assert amounts(tmp_path, "1.250", "2.55") == [1.25, 2.55]


def test_a_mark_that_nothing_settles_names_the_option(tmp_path):
    with pytest.raises(InputError, match=r"'1\.250'.*--decimal"):
        amounts(tmp_path, "1.250", "3")
    assert amounts(tmp_path, "1.250", "3", decimal=",") == [1250, 3]


def test_a_line_with_an_unreadable_number_is_kept_and_named(tmp_path):
    receipts, account = read_text(tmp_path, "Card,SKU,Amount\na,tea,2\na,jam,#REF!\n")
    assert receipts["amount"].isna().tolist() == [False, True]
    assert "no number, kept without it: 1 (row 3)" in str(account)
