import re
from datetime import date, datetime, time

import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from exports import CASES, left_out, read_text, save, save_book
from shopperlens import InputError, read_receipts
from shopperlens.data.receipts import check_receipts


def times(folder, *cells, **options):
    text = "Card|Date\n" + "".join(f"a|{cell}\n" for cell in cells)
    return read_text(folder, text, **options)[0]["time"].dt.strftime("%Y-%m-%d %H:%M").tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "20240203",
        "20240203.0",
        "3 Feb 2024",
        "03-FEB-24",
        "03Feb2024",
        "February 3rd, 2024",
        "Sat, 3 Feb 2024",
        "03.02.2024",
        "3.2.24",
        "2024/2/3",
        "2024. 2. 3.",
        "2024年2月3日",
        "3 février 2024",
        "3 de febrero de 2024",
        "45325",
        "2024-Feb-03",
    ],
)
def test_ways_to_write_a_day(tmp_path, cell):
    assert times(tmp_path, cell) == ["2024-02-03 00:00"]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-02-03T21:15",
        "2024-02-03 21:15:00.123456789",
        "2024-02-03 9:15 PM",
        "Feb 3, 2024 at 9:15pm",
        "2024-02-03 21:15:00 -0500",
        "2024-02-03 21:15:00 UTC",
        "20240203211500",
        "20240203T211500Z",
        "202402032115",
        "03.02.2024 21.15",
        "3 févr. 2024 21h15",
        "21:15 03.02.2024",
        "Sat Feb 3 21:15:00 2024",
        "03FEB2024:21:15:00",
        "2024. 2. 3. 오후 9:15:00",
        "2024年2月3日 21時15分",
        "45325.885417",
        "1706994900",
        "1706994900000",
        "Sat Feb 03 2024 21:15:00 GMT+0100 (Central European Time)",
        "03.02.2024 21:15 Uhr",
    ],
)
def test_ways_to_write_a_time(tmp_path, cell):
    in_utc = re.search(r"UTC|Z$|^\d{10}$|^\d{13}$", cell)
    assert times(tmp_path, cell, timezone="UTC" if in_utc else None) == ["2024-02-03 21:15"]


def test_noon_and_midnight(tmp_path):
    found = times(tmp_path, "2024-02-03 12:05 AM", "2024-02-03 12:05 PM")
    assert found == ["2024-02-03 00:05", "2024-02-03 12:05"]


@pytest.mark.parametrize("clock", ["21:15", "9:15:00 PM", "2115", "211500", "0.885417", "21.15"])
def test_a_time_column_joins_the_date(tmp_path, clock):
    receipts, account = read_text(tmp_path, f"Card,Date,Time\na,2024-02-03,{clock}\n")
    assert receipts["time"].tolist() == [pd.Timestamp("2024-02-03 21:15")]
    assert account.columns["time"] == "Date + Time"


def test_spreadsheet_cells(tmp_path):
    rows = [
        ["Card", "Date", "Time"],
        [1, date(2024, 2, 3), time(9, 15)],
        [2, datetime(2024, 2, 4, 8)],
    ]
    receipts = read_receipts(save_book(tmp_path / "sales.xlsx", Sales=rows))
    assert receipts["time"].tolist() == [datetime(2024, 2, 3, 9, 15), datetime(2024, 2, 4, 8)]


def test_one_date_settles_the_order_for_all(tmp_path):
    assert times(tmp_path, "03/02/2024", "21/02/2024")[0] == "2024-02-03 00:00"
    assert times(tmp_path, "03/02/2024", "02/21/2024")[0] == "2024-03-02 00:00"
    assert times(tmp_path, "02/02/2024") == ["2024-02-02 00:00"]


def test_another_file_settles_the_order(tmp_path):
    save(tmp_path, "Card,Date\na,03/02/2024\n", "1.csv")
    save(tmp_path, "Card,Date\na,21/02/2024\n", "2.csv")
    assert read_receipts(tmp_path)["time"].dt.month.tolist() == [2, 2]


@pytest.mark.parametrize(
    "cells",
    [
        ["03/02/2024", "10/02/2024"],
        ["21/02/2024", "02/22/2024"],
        ["24/02/03", "24/02/21"],
        ["02.03.2024", "02.21.2024"],
    ],
)
def test_an_unclear_order_names_the_option(tmp_path, cells):
    with pytest.raises(InputError, match=r"sales\.csv.*--date-format"):
        times(tmp_path, *cells)


@pytest.mark.parametrize(
    ("cell", "form"),
    [
        ("03/02/2024 09:15", "%d/%m/%Y"),
        ("2/3/2024 09:15", "%m/%d/%Y %H:%M"),
        ("24/02/03 09:15", "%y/%m/%d"),
        ("03022024 09:15", "%d%m%Y"),
        ("03/02/2024 09:15", "dd/mm/yyyy"),
    ],
)
def test_a_format_settles_it(tmp_path, cell, form):
    assert times(tmp_path, cell, date_format=form) == ["2024-02-03 09:15"]


def test_a_format_that_the_dates_contradict_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 3: '21/02/2024' is day first"):
        times(tmp_path, "03/02/2024", "21/02/2024", date_format="%m/%d/%Y")


def test_dates_that_a_spreadsheet_half_converted_are_refused(tmp_path):
    with pytest.raises(InputError, match="swapping their day and month"):
        times(tmp_path, "2024-01-02", "2024-05-02", "2024-11-02", "21/02/2024")


def test_zones(tmp_path):
    assert times(tmp_path, "2024-03-02T23:30Z", timezone="Asia/Tokyo") == ["2024-03-03 08:30"]
    assert times(tmp_path, "2018-11-04T15:00Z", timezone="America/Sao_Paulo") == [
        "2018-11-04 13:00"
    ]
    assert times(tmp_path, "2024-03-02 23:30", timezone="Asia/Tokyo") == ["2024-03-02 23:30"]
    found = times(tmp_path, "2024-03-30T23:30+01:00", "2024-04-01T00:30+02:00")
    assert found == ["2024-03-30 23:30", "2024-04-01 00:30"]
    with pytest.raises(InputError, match="not a time zone"):
        times(tmp_path, "2024-03-02", timezone="Tokyo")


def test_zoned_parquet(tmp_path):
    path = tmp_path / "sales.parquet"
    pd.DataFrame({"card": [1], "time": pd.to_datetime(["2024-03-02T23:30Z"])}).to_parquet(path)
    assert read_receipts(path, timezone="Asia/Tokyo")["time"][0] == pd.Timestamp("2024-03-03 08:30")


@pytest.mark.parametrize(
    "stray", ["1900-01-01", "1970-01-01", "2004-05-05", "2042-05-05", "9999-12-31"]
)
def test_a_stray_date_is_named_and_set_aside(tmp_path, stray):
    text = f"Card,Date\na,2024-01-01\na,{stray}\nb,2024-12-30\nb,2024-12-30\n"
    _, account = read_text(tmp_path, text)
    assert (account.first_date, account.last_date) == ("2024-01-01", "2024-12-30")
    assert account.left_out[f"dated far from the rest, such as {stray}"].rows == ["3"]


def test_an_impossible_date_is_counted(tmp_path):
    _, account = read_text(tmp_path, "Card,Date\na,30/01/2024\na,31/02/2024\nb,01/03/2024\n")
    assert left_out(account) == {"with no readable date": 1}


def test_a_column_of_no_dates_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no readable date in 'Date'.*rows 2, 3.*--date-format"):
        times(tmp_path, "week 1", "week 2")


def test_a_title_can_say_that_times_are_utc(tmp_path):
    receipts = read_receipts(CASES / "utc_in_header.csv", timezone="Asia/Tokyo")
    assert f"{receipts['time'][0]:%A %H:%M}" == "Sunday 08:30"
    text = "Card,Date,Time (UTC)\na,2024-03-02,23:30\n"
    assert read_text(tmp_path, text, timezone="Asia/Tokyo")[0]["time"][0] == datetime(
        2024, 3, 3, 8, 30
    )
    for text in (
        "Card,Date (UTC+01:00)\na,2024-03-03 00:30",
        "Card,Date,Time Zone\na,2024-03-02 23:30,UTC",
    ):
        assert read_text(tmp_path, text, timezone="Asia/Tokyo")[0]["time"][0].hour == 8
    with pytest.raises(InputError, match=r"in UTC.*--timezone"):
        read_receipts(CASES / "utc_in_header.csv")


@pytest.mark.parametrize("cell", ["2024-03-07T02:30Z", "2024-03-07 02:30 UTC", "1709778600"])
def test_times_in_utc_need_the_shop_s_zone(tmp_path, cell):
    with pytest.raises(InputError, match=r"in UTC.*--timezone"):
        times(tmp_path, cell)
    assert times(tmp_path, cell, timezone="America/New_York") == ["2024-03-06 21:30"]


@pytest.mark.parametrize(
    ("name", "zone"),
    [
        ("CST", "America/Chicago"),
        ("CST", "Asia/Shanghai"),
        ("BST", "Europe/London"),
        ("IST", "Asia/Kolkata"),
    ],
)
def test_a_zone_s_short_name_is_converted_only_if_it_is_the_shop_s(tmp_path, name, zone):
    month = "07" if name == "BST" else "01"
    cell = f"2024-{month}-10 23:30 {name}"
    assert times(tmp_path, cell, timezone=zone) == [f"2024-{month}-10 23:30"]
    assert "converted to" in read_text(tmp_path, f"Card,Date\na,{cell}\n", timezone=zone)[1].dates
    with pytest.raises(InputError, match=f"marked {name}.*--timezone"):
        times(tmp_path, cell, timezone="Europe/Paris")


@pytest.mark.parametrize(
    ("cell", "form", "expected"),
    [
        ("41524", "%m%d%y", "2024-04-15 00:00"),
        ("11524", "%m%d%y", "2024-01-15 00:00"),
        ("1502241530", "%d%m%y%H%M", "2024-02-15 15:30"),
        ("2024-03-02", "%Y-%d-%m", "2024-02-03 00:00"),
    ],
)
def test_a_format_outranks_every_guess(tmp_path, cell, form, expected):
    assert times(tmp_path, cell, date_format=form) == [expected]


@pytest.mark.parametrize("form", [None, "%m/%d/%Y"])
def test_a_half_converted_workbook_is_refused_with_a_format_too(form):
    with pytest.raises(InputError, match="swapping their day and month"):
        read_receipts(CASES / "half_converted_dates.xlsx", date_format=form)


def test_day_numbers_of_the_1904_system(tmp_path):
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904
    for row in (["Card", "Date"], [1, 45325 - 1462]):
        book.active.append(row)
    book.save(tmp_path / "mac.xlsx")
    assert read_receipts(tmp_path / "mac.xlsx")["time"][0] == datetime(2024, 2, 3)


def test_numbered_days_need_the_date_of_day_one():
    path = CASES / "day_numbers.csv"
    assert "'DAY' numbers the days, give the date of day 1 with --day-one" in str(
        check_receipts(path)
    )
    with pytest.raises(InputError, match="--day-one"):
        read_receipts(path, time="DAY")
    found = read_receipts(path, day_one="2021-01-01")["time"]
    assert found[1:].tolist() == [
        datetime(2021, 1, 1, 16, 31),
        datetime(2021, 1, 9, 9, 15),
        datetime(2022, 2, 4, 20, 5),
    ]


def test_the_only_column_of_dates_is_the_date_unless_it_is_the_customer_s(tmp_path):
    text = "Card,SKU,Birthday,Wann\na,x,1990-01-01,2024-02-03\n"
    assert read_text(tmp_path, text)[0]["time"][0] == datetime(2024, 2, 3)


def test_each_file_may_prove_its_own_order(tmp_path):
    save(tmp_path, "Card,Date\na,03/02/2024\na,21/02/2024\n", "1.csv")
    save(tmp_path, "Card,Date\na,03/02/2024\na,03/21/2024\n", "2.csv")
    assert read_receipts(tmp_path)["time"].dt.month.tolist() == [2, 2, 3, 3]
