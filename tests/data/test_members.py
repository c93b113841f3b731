import numpy as np
import pandas as pd
import pytest

from exports import CASES, save, save_book
from shopperlens import InputError, read_demographics
from shopperlens.data.members import load_demographics
from shopperlens.data.tables.classes import with_bands


def attribute(folder, title, cells, **options):
    text = f"Card;{title}\n" + "".join(f"c{i:03};{cell}\n" for i, cell in enumerate(cells))
    return read_demographics(save(folder, text), attributes=title, **options).iloc[:, 0]


def labels(column):
    return column.astype(object).fillna("?").tolist()


def test_spellings_are_one_class_and_unknown_is_missing(tmp_path):
    found = attribute(tmp_path, "Gender", ["F", "f ", "unknown", "F", "Female", "M", "N/A", ""])
    assert labels(found) == ["F", "F", "?", "F", "F", "M", "?", "?"]
    assert not found.cat.ordered


def test_ages_become_ordered_bands_that_the_notes_state(tmp_path):
    text = "Card,Age\n" + "".join(f"c{age},{age}\n" for age in [*range(18, 78), 999])
    frame, notes = load_demographics(save(tmp_path, text))
    bands = {"Under 25": 7, "25-34": 10, "35-44": 10, "45-54": 10, "55-64": 10, "65+": 13}
    assert frame["Age"].cat.ordered
    assert list(frame["Age"].value_counts(sort=False).items()) == list(bands.items())
    assert "; ".join(bands) in notes[0]
    assert notes[1].endswith("unknown: 1.")


def test_births_become_ages(tmp_path):
    cells = ["1990-05-01", "03/02/1950", "4/5/68", "2003", "19850203", "32874", "1900-01-01"]
    found = attribute(tmp_path, "Date of birth", cells, year=2024)
    assert labels(found) == ["25-34", "65+", "55-64", "Under 25", "35-44", "25-34", "?"]


@pytest.mark.parametrize(
    "classes",
    [
        ["<18", "18-24", "25 to 34", "65+"],
        ["Under 15K", "15-24K", "100-124K", "250K+"],
        ["Less than $25,000", "$25,000 - $49,999", "$100,000 or more"],
        ["bis 900 €", "900-1.500 €", "1.500-3.000 €", "über 3.000 €"],
        ["low", "Medium", "high"],
        ["None", "1", "2", "3+"],
        ["2", "10"],
    ],
)
def test_typed_bands_are_put_in_order(tmp_path, classes):
    found = attribute(tmp_path, "Level", classes[::-1] * 2)
    assert found.cat.ordered
    assert list(found.cat.categories) == classes


def test_other_numbers_stay_numbers_but_codes_do_not(tmp_path):
    found = attribute(tmp_path, "Income", [f"${1000 * i:,}" for i in range(10, 50)])
    assert found.tolist() == [1000 * i for i in range(10, 50)]
    banded = with_bands(found.to_frame())["Income"]
    assert banded.value_counts().tolist() == [10] * 4
    assert list(banded.cat.categories)[:2] == ["Under 20,000", "20,000-29,999"]
    found = attribute(tmp_path, "Occupation", [*range(20)] * 3)
    assert (len(found.cat.categories), found.cat.ordered) == (20, False)


def test_what_identifies_people_is_no_attribute(tmp_path):
    private = {
        "First name": ["Ann", "Bob"] * 6,
        "Kontakt": [f"p{i}@x.com" for i in range(12)],
        "Reach": [f"+44 20 7946 09{i:02}" for i in range(12)],
        "Home": [f"{i} Elm Street" for i in range(12)],
        "Nimi": [f"Person {letter}" for letter in "abcdefghijkl"],
        "ZIP": ["10115", "10117"] * 6,
        "Since": ["2020-01-05", "2021-01-05"] * 6,
        "Joined": [43845, 43900] * 6,
        "Account": [700_000 + 37 * i for i in range(12)],
        "Line": range(12),
    }
    table = pd.DataFrame({"Card": range(1, 13), **private, "Children": ["yes", "no"] * 6})
    path = save(tmp_path, table.to_csv(index=False))
    frame, notes = load_demographics(path)
    assert list(frame) == ["Children"]
    assert notes[0].split("'")[1::2] == list(private)
    for title in ("Kontakt", "Reach", "Home", "Nimi"):
        with pytest.raises(InputError, match=f"'{title}' is no attribute"):
            read_demographics(path, attributes=[title])


def test_repeated_rows_fill_gaps_but_must_agree(tmp_path):
    text = "Card,Gender,Tier\n7,F,\n8,M,gold\n7.0,f,silver\n"
    assert read_demographics(save(tmp_path, text), attributes=["*", "Tier"]).loc["7"].tolist() == [
        "F",
        "silver",
    ]
    with pytest.raises(InputError, match=r"customer '8'.*'Gender': 'M' and 'F'"):
        read_demographics(save(tmp_path, text + "8,F,gold\n"))


@pytest.mark.parametrize("seed", range(2))
def test_forms_and_shuffling_change_nothing(tmp_path, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"ID": range(1, 41), "Sex": rng.choice(["F", "M", "f", None], 40)})
    table["Age"] = np.where(rng.random(40) < 0.1, np.nan, rng.integers(18, 80, 40))
    clean = read_demographics(save(tmp_path, table.to_csv(index=False)))
    table = table.sample(frac=1, random_state=seed)
    table.to_parquet(tmp_path / "m.parquet")
    table.to_excel(tmp_path / "m.xlsx", index=False, startrow=1)
    save(tmp_path, "Members\n\n" + table.to_csv(sep=";", decimal=",") + "Total;;;40\n", "m.csv")
    for name in ("m.parquet", "m.xlsx", "m.csv"):
        pd.testing.assert_frame_equal(read_demographics(tmp_path / name), clean)


def test_the_members_sheet_is_found_and_opt_outs_dropped(tmp_path):
    sales = [["Card", "SKU", "Date"], [7, "tea", "2024-02-03"]]
    path = save_book(
        tmp_path / "a.xlsx", Sales=sales, Members=[["Card", "Sex"], [7, "F"], [8, "M"]]
    )
    assert read_demographics(path, exclude=["8"])["Sex"].to_dict() == {"7": "F"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Card,Name\n7,Ann\n", "no attribute"),
        ("Card,Sex\n", "no customers"),
        ("Who,Sex\n7,F\n", "'Who', 'Sex'"),
        ("Card,Sex\n7,F\n9.00719E+15,M\n", "row 3.*lost digits"),
    ],
)
def test_messages(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_demographics(save(tmp_path, text))


SALES = """\
Date,Customer ID,Gender,Age,Store,Product ID,Product Category,Quantity,Total
2024-02-03,1,F,34,North,p1,Tea,1,4
2024-09-03,1,F,35,South,p2,Tea,1,4
2024-02-04,2,M,70,North,p1,Jam,2,8
"""


def test_the_receipts_can_be_the_members_list_too(tmp_path):
    frame, notes = load_demographics(save(tmp_path, SALES))
    assert frame.to_dict("list") == {"Gender": ["F", "M"], "Age": ["35-44", "65+"]}
    assert notes[-1].startswith("Not used: 'Date', 'Store', ")


@pytest.mark.parametrize(("other", "title"), [("M,35", "Gender"), ("F,60", "Age")])
def test_receipts_that_disagree_on_a_customer_are_refused(tmp_path, other, title):
    with pytest.raises(InputError, match=f"customer '1' has rows that disagree on '{title}'"):
        read_demographics(save(tmp_path, SALES.replace("F,35", other)))


def test_counts_under_the_name_of_a_category_keep_their_order(tmp_path):
    found = attribute(tmp_path, "Kid category", ["1", "3+", "None", "2", "1", "2"])
    assert (list(found.cat.categories), found.cat.ordered) == (["None", "1", "2", "3+"], True)


SENSITIVE = (
    "Card,Gender,Religion,Pregnant,Referred by,Account manager,Points balance,Tier\n"
    + "".join(
        f"c{k},{'FM'[k % 2]},{'AB'[k % 2]},no,c{k % 3},Ann,{7 * k},{'XYY'[k % 3]}\n"
        for k in range(30)
    )
)


def test_only_usual_demographics_are_taken_and_the_rest_are_listed(tmp_path):
    frame, notes = load_demographics(path := save(tmp_path, SENSITIVE))
    assert list(frame) == ["Gender"]
    assert "'Religion', 'Pregnant'" in notes[0]
    assert "--attribute" in notes[0]
    assert list(read_demographics(path, attributes=["tier"])) == ["Tier"]
    with pytest.raises(InputError, match="'Referred by' are customers' IDs"):
        read_demographics(path, attributes=["Referred by"])
    with pytest.raises(InputError, match="no attribute 'Teir'"):
        read_demographics(path, attributes=["Teir"])


@pytest.mark.parametrize(
    "title",
    [
        "Geschlecht", "Annual Income (k$)", "MARITAL_STATUS_CODE", "Kidhome", "Number of children",
        "HOUSEHOLD_SIZE_DESC", "Education Level", "Beruf", "LIFESTAGE", "HOMEOWNER_DESC", "職業",
        "Estado civil", "AGE_GROUP",
    ],
)  # fmt: skip
def test_usual_demographics_are_known_by_name(tmp_path, title):
    assert list(read_demographics(save(tmp_path, f"Card,{title},Usage\n7,x,1\n8,y,2\n"))) == [title]


@pytest.mark.parametrize("name", ["members_coded", "members_with_sale_columns"])
def test_codes_titles_and_sales_are_no_attributes(name):
    assert list(read_demographics(CASES / f"{name}.csv").columns.str.lower()) == ["gender"]


def test_the_age_is_the_customer_s_own(tmp_path):
    text = "Card,Age,Child Birthday,Date of Birth\n7,,2020-01-01,1980-01-01\n"
    assert read_demographics(save(tmp_path, text), year=2024).to_dict("list") == {"Age": ["35-44"]}


@pytest.mark.parametrize("cells", ["M H Mujer Hombre", "F H Femme Homme", "w m weiblich männlich"])
def test_genders_in_other_languages(tmp_path, cells):
    assert attribute(tmp_path, "Gender", cells.split()).factorize()[0].tolist() == [0, 1, 0, 1]


def test_a_frame_s_own_bands_are_classes():
    frame = pd.DataFrame({"customer": [7, 8], "age": pd.cut([20, 50], [0, 30, 60])})
    assert read_demographics(frame)["age"].tolist() == ["(0, 30]", "(30, 60]"]
