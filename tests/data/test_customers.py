import pandas as pd
import pytest

from exports import CASES, left_out, read_text, save, save_book
from shopperlens import InputError, read_receipts
from shopperlens.data.customers import match_customers


def shoppers(folder, *ids, **options):
    receipts, account = read_text(
        folder, "Card,SKU\n" + "".join(f"{i},tea\n" for i in ids), **options
    )
    return receipts["customer"].tolist(), left_out(account)


def test_ids_stay_as_typed(tmp_path):
    assert shoppers(tmp_path, "007", "7", "NA", "12E34")[0] == ["007", "7", "NA", "12E34"]
    long = ["9007199254740992", "9007199254740993"]
    assert shoppers(tmp_path, *long, "") == (long, {"with no customer": 1})


def test_what_a_float_or_padding_added_is_dropped(tmp_path):
    assert shoppers(tmp_path, "17850.0", " 17850", "1.785e+04")[0] == ["17850"] * 3


def test_rounded_ids_are_never_merged(tmp_path):
    with pytest.raises(InputError, match=r"rounded.*rows 2, 3.*as text"):
        shoppers(tmp_path, "9.00719E+15", "9.00719E+15", "7")
    assert shoppers(tmp_path, "9.00719E+15", "7", "8")[0] == ["7", "8"]
    pd.DataFrame({"card": [9007199254740993, None], "sku": "a"}).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="rounded"):
        read_receipts(tmp_path / "a.parquet")


def test_placeholders_are_nobody(tmp_path):
    nobody = "of guests or a placeholder customer"
    assert shoppers(tmp_path, "Guest", "0", "NULL", "-1", "512") == (["512"], {nobody: 4})
    assert shoppers(tmp_path, "1", "2", *["99999", "NA", "0"] * 9) == (["1", "2"], {nobody: 27})
    assert shoppers(tmp_path, "0", "1", "2")[0] == ["0", "1", "2"]


@pytest.mark.parametrize(
    "text",
    [
        "007\nAnn@x.com\n17850.0",
        "\ufeffCustomer ID\r\n007\r\n\r\nann@x.com\r\n 17850\r\n",
        "007, ann@x.com, 17850",
        "007;moved\nann@x.com\n17850;by phone; twice\n",
        "Opt-outs\nNo,Card,Why\n1,007,x\n2,ann@x.com,y\n3,17850,z\n",
        "007 ann@x.com 17850\n",
    ],
)
def test_an_opt_out_list_misses_nobody(tmp_path, text):
    path = save(tmp_path, text, "out.txt")
    found = shoppers(tmp_path, "007", "7", "ann@x.com", "17850", "1", exclude=path)
    assert found == (["7", "1"], {"of customers who opted out": 3})


def test_opt_outs_in_a_workbook(tmp_path):
    path = save_book(tmp_path / "out.xlsx", A=[[7], ["x1"], [17850]], B=[["Card"], [9]])
    assert shoppers(tmp_path, "7", "x1", "17850", "9", "8", exclude=path)[0] == ["8"]


def test_a_list_may_use_the_receipts_own_column_name(tmp_path):
    path = save(tmp_path, "Who,Email\n7,ann@x.com\n", "out.csv")
    receipts, _ = read_text(tmp_path, "Who,SKU\n7,tea\n8,tea\n", customer="Who", exclude=path)
    assert receipts["customer"].tolist() == ["8"]


def test_an_opt_out_that_lost_its_zeros_still_counts(tmp_path):
    assert shoppers(tmp_path, "007", "008", exclude=[7])[0] == ["008"]


def test_a_list_that_cannot_work_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 2: the ID has lost digits"):
        shoppers(tmp_path, "7", exclude=save(tmp_path, "7\n9.00719E+15\n", "out.csv"))
    with pytest.raises(InputError, match="by e-mail"):
        shoppers(tmp_path, "7", exclude=save(tmp_path, "Address list\nann@x.com\n", "out.csv"))


def members(*ids):
    return pd.DataFrame({"rank": range(len(ids))}, index=list(ids))


def test_matching_keeps_the_receipts_ids():
    found = match_customers(["17850.0", " 12", "007", "7", "7"], members("17850", "12", "7", "9"))
    assert found["rank"].to_dict() == {" 12": 1, "17850.0": 0, "7": 2}
    assert match_customers(["12"], members(11.0, 12.0))["rank"].to_dict() == {"12": 1}


def test_few_matches_show_both_sides():
    with pytest.raises(InputError, match=r"\['C1', 'C2'\].*\['1', '2'\]"):
        match_customers(["C1", "C2"], members("1", "2"))
    with pytest.raises(InputError, match="3 differ only in leading zeros"):
        match_customers(["01", "02", "03", "10"], members("1", "2", "3", "10"))
    with pytest.raises(InputError, match="lost digits"):
        match_customers(["9.00719E+15"], members("9.00719E+15"))


CARDS = ["1", "2", "217", "305", "400"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("ID,Loyalty account\n1,217\n2,305\n", {}),
        ("Card,Ticket\n217,1\n305,400\n", {}),
        ("Date,Who\n2024-02-03,217\n2024-02-04,305\n", {}),
        ("Email,Customer ID\nann@x.com,217\nbo@x.com,305\n", {}),
        ("ID,Date\n217,2024-02-03\n305,2024-02-04\n", {}),
        ("A,B\n400,217\n2,305\n", {"exclude_col": "b"}),
    ],
)
def test_the_right_column_of_a_list_is_taken(tmp_path, text, options):
    path = save(tmp_path, text, "out.csv")
    assert shoppers(tmp_path, *CARDS, exclude=path, **options)[0] == ["1", "2", "400"]


@pytest.mark.parametrize(
    "text",
    [
        "A,B\n400,217\n2,305\n",
        "400,217\n2,305\n",
        "Customer ID,Member no\n400,217\n2,305\n",
        "ID,Name\n1,Ann\n2,Bo\n",
        "ID,Email\n1,ann@x.com\n2,bo@x.com\n",
        "Order ID\n217\n",
        "217\nann@x.com\n",
        "Card,Email\n217,\n,ann@x.com\n",
        "C217\nC305\n",
        "07700900123\n07700900456\n",
        "Ann Smith\nBo Jones\n",
        "217 (asked 3 March)\n305\n",
        "217 and 305\n400\n",
        '"217,305"\n400\n',
        "1. 217\n2. 305\n",
        "1 217\n2 305\n",
        "Row,Name\n2,Ann\n400,Bo\n",
        "Card\n1,Ann,217\n",
        "Name,Store\nAnn Lee,2\nBo Ray,400\n",
        "Ann Lee,2\nBo Ray,400\n",
        "Card,Opted out\n217,yes\n305,no\n",
    ],
)
def test_an_uncertain_list_stops_the_run(tmp_path, text):
    with pytest.raises(InputError, match=r"out\.csv"):
        shoppers(tmp_path, *CARDS, exclude=save(tmp_path, text, "out.csv"))


@pytest.mark.parametrize(
    "text",
    ["mailto:a@x.com\nB <b@x.com>", "a@x.com; z@x.com;\nb@x.com", 'Email\n"a@x.com,b@x.com"'],
)
def test_addresses_as_people_paste_them(tmp_path, text):
    path = save(tmp_path, text, "out.txt")
    assert shoppers(tmp_path, "a@x.com", "b@x.com", "c@x.com", exclude=path)[0] == ["c@x.com"]


def test_lists_of_names_and_of_a_platform_s_customers(tmp_path):
    path = save(tmp_path, "Name,Reason\nAnn Lee,moved\n", "out.csv")
    assert shoppers(tmp_path, "Ann Lee", "Bo Ray", exclude=path)[0] == ["Bo Ray"]
    receipts = read_receipts(CASES / "square_sales.csv", exclude=CASES / "square_customers.csv")
    assert set(receipts["customer"]) == {"ZX2"}


def test_a_list_of_another_of_the_receipts_ids_stops_the_run(tmp_path):
    path = save(tmp_path, "Customer ID\n7\n", "out.csv")
    with pytest.raises(InputError, match="--exclude-col"):
        read_text(tmp_path, "Card,Customer ID,SKU\n7,8,x\n8,7,x\n", customer="Card", exclude=path)


@pytest.mark.parametrize("text", ["Card\n999999999\n", "512\n513\n", "Card\n"])
def test_a_plain_list_of_which_nobody_shopped_is_said_and_passed(tmp_path, text):
    path = save(tmp_path, text, "out.csv")
    receipts, account = read_text(tmp_path, "Card,SKU\n217,tea\n", exclude=path)
    assert len(receipts) == 1
    assert "Found and left out: 0." in str(account)


PEOPLE = ("Ann Lee", "Bo Marie Müller", "Cy Lee")


@pytest.mark.parametrize("entry", ["Lee, Ann", "LEE ann", "Ann  Lee."])
def test_an_opt_out_by_name_matches_in_any_order(tmp_path, entry):
    assert shoppers(tmp_path, *PEOPLE, exclude=[entry, "Di Lee"])[0] == [*PEOPLE[1:]]
    assert shoppers(tmp_path, *PEOPLE, exclude=[entry, "Muller, Bo Marie"])[0] == ["Cy Lee"]


@pytest.mark.parametrize("entry", ["A. Lee", "Mrs Ann Lee", "Bo Müller", "Lee, Ann"])
def test_an_opt_out_that_is_part_of_a_name_stops_the_run(tmp_path, entry):
    (tmp_path / "out.csv").write_text(f"{entry}\n", "utf-8")  # the comma parts two cells
    with pytest.raises(InputError, match="longer or shorter form"):
        shoppers(tmp_path, *PEOPLE, exclude=tmp_path / "out.csv")
