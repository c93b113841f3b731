"""A table reads back the same in every form, however it was saved."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from exports import left_out, read_text, save, save_book
from shopperlens import InputError, read_receipts
from shopperlens.data.reading.formats import columnar, packed
from shopperlens.data.reading.formats import text as text_format
from shopperlens.data.reading.lines import store
from shopperlens.data.receipts import load_receipts, scan_receipts
from shopperlens.data.tables.counts import Lines

ITEMS = ["<b>tea</b>", "=1+1", "$5 deal$", "우유", 'a 12" pizza', "jam, red", "a;b", "Café"]
CLEAN = "Card,SKU,Date,Quantity\n007,tea,2024-02-03,1\n7,jam,2024-02-21,2\nNA,milk,2024-03-01,3\n"
HEADER, *LINES = CLEAN.splitlines(keepends=True)


def random_receipts(seed, size=120):
    rng = np.random.default_rng(seed)
    seconds = pd.to_timedelta(rng.integers(0, 300 * 86_400, size), unit="s")
    return pd.DataFrame(
        {
            "customer": rng.choice(["007", "7", "NA", "9007199254740993", "a b"], size),
            "item": rng.choice(ITEMS, size),
            "time": (pd.Timestamp("2024-01-01") + seconds).astype("datetime64[us]"),
            "quantity": rng.integers(1, 9, size).astype(float),
            "amount": rng.integers(0, 200_000, size) / 100,
        }
    )


def plain(frame):
    return frame.astype({"customer": "str", "item": "str"}).reset_index(drop=True)


def write_folder(table, path):
    path.mkdir()
    table[:50].to_csv(path / "a.csv", index=False)
    table[50:90][table.columns[::-1]].to_parquet(path / "b.parquet")
    table[90:].rename(columns=str.upper).to_csv(path / "c.tsv.gz", sep="\t", index=False)


def write_book(table, path):
    table.to_excel(path, index=False, startrow=2, startcol=1)


FORMS = {
    "a.csv": lambda table, path: table.to_csv(path, index=False),
    "index.csv": lambda table, path: table.to_csv(path, lineterminator="\r\n", quoting=1),
    "de.csv": lambda table, path: table.to_csv(
        path, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S", encoding="utf-8-sig"
    ),
    "us.txt": lambda table, path: table.to_csv(
        path, sep="\t", date_format="%m/%d/%Y %I:%M:%S %p", encoding="utf-16", index=False
    ),
    "a.psv.zip": lambda table, path: table.to_csv(path, sep="|", index=False),
    "it's [1].parquet": lambda table, path: table.to_parquet(path),
    "a.xlsx": write_book,
    "folder": write_folder,
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_back_the_same(tmp_path, name, seed):
    table = random_receipts(seed)
    if name == "a.xlsx":  # openpyxl would write this item as a formula
        table["item"] = table["item"].replace("=1+1", "1+1")
    FORMS[name](table, tmp_path / name)
    pd.testing.assert_frame_equal(plain(read_receipts(tmp_path / name)), table)


def messy_receipts(seed):
    rng, table = np.random.default_rng(seed), random_receipts(seed, 300)
    table.loc[rng.choice(300, 20), "customer"] = ""
    table.loc[rng.choice(300, 20), "quantity"] = -1
    table.loc[rng.choice(300, 5), "item"] = "CAFÉ"
    table.loc[7, "time"] = pd.Timestamp("2004-01-01")
    return table


@pytest.mark.parametrize("seed", range(3))
def test_shuffling_lines_changes_nothing(tmp_path, seed):
    found = []
    for table in (messy_receipts(seed), messy_receipts(seed).sample(frac=1, random_state=seed)):
        frame, account = read_text(tmp_path, table.to_csv(index=False, date_format="%d/%m/%Y %X"))
        found.append((frame.sort_values("time").reset_index(drop=True), left_out(account)))
    pd.testing.assert_frame_equal(found[0][0], found[1][0])
    assert found[0][1] == found[1][1]


@pytest.mark.parametrize("name", ["a.csv", "it's [1].parquet"])
def test_streaming_in_small_batches_gives_the_same(tmp_path, monkeypatch, name):
    FORMS[name](messy_receipts(0), tmp_path / name)
    whole, account = load_receipts(tmp_path / name)
    monkeypatch.setattr(text_format, "BLOCK", 700)
    monkeypatch.setattr(columnar, "BATCH", 16)
    monkeypatch.setattr(store, "HELD_WHILE_STREAMING", 2000)
    relation, streamed = scan_receipts(tmp_path / name)
    pd.testing.assert_frame_equal(plain(relation.df()), plain(whole))
    pd.testing.assert_frame_equal(read_receipts(tmp_path / name), whole)
    assert streamed == account
    assert (Lines(relation).count("item").matrix != Lines(whole).count("item").matrix).nnz == 0


def test_duckdb_fetches_nothing_and_shows_no_bar(tmp_path):
    relation, _ = scan_receipts(save(tmp_path, CLEAN))
    names = ("autoinstall_known_extensions", "autoload_known_extensions", "enable_progress_bar")
    settings = relation.select(", ".join(f"current_setting('{name}')" for name in names))
    assert settings.fetchall()[0] == (False, False, False)


UNTIDY = {
    "title": "Sales report\nCustomer:,All\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "group names": "Who,What,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "totals": CLEAN + "Total,,,6\n,Grand total,,6\n3 rows exported\n",
    "joined": HEADER + LINES[0] + "\ufeff" + HEADER.upper() + "".join(LINES[1:]),
    "old mac": "Sales\r" + CLEAN.replace("\n", "\r"),
    "padded": CLEAN.replace(",", " , ").replace("tea", '"tea"'),
    "trailing separators": HEADER + "".join(LINES).replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": CLEAN.replace(",", "    ").replace("Card", "Card number"),
    "text guards": CLEAN.replace("007", '="007"').replace("\n7,", "\n'7,"),
    "end of file mark": CLEAN + "\x1a",
}


@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_file_reads_as_the_clean_one(tmp_path, name):
    pd.testing.assert_frame_equal(
        read_text(tmp_path, UNTIDY[name])[0], read_text(tmp_path, CLEAN)[0]
    )


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd")]
)
def test_compression_is_known_by_content(tmp_path, pack):
    (tmp_path / "sales").write_bytes(pack(CLEAN.encode()))
    assert read_receipts(tmp_path / "sales")["customer"].tolist() == ["007", "7", "NA"]


@pytest.mark.parametrize(
    ("encoding", "items"),
    [
        ("utf-8", ["£", "é"]),
        ("utf-16", ["tea", "우유"]),
        ("utf-16-le", ["tea", "Café"]),
        ("cp1252", ["Müsli", "Käse", "Brötchen"]),
        ("cp1252", ["Jamón", "piña"]),
        ("cp1252", ["Kid\u2019s tea", "5 € Gutschein"]),
        ("cp1250", ["masło", "żurek"]),
        ("cp932", ["牛乳", "お茶", "パン"]),
        ("gbk", ["牛奶", "面包", "绿茶", "鸡蛋", "苹果"]),
        ("cp949", ["우유", "빵", "녹차"]),
    ],
)
def test_encodings(tmp_path, encoding, items):
    text = "Card,SKU\n" + "1,milk\n" * 50 + "".join(f"2,{item}\n" for item in items)
    assert read_receipts(save(tmp_path, text, encoding=encoding))["item"].tolist()[50:] == items


def test_a_given_encoding_wins_and_a_wrong_one_is_refused(tmp_path):
    path = save(tmp_path, "Card,SKU\n1,Café\n", encoding="cp850")
    assert read_receipts(path, encoding="cp850")["item"][0] == "Café"
    for wrong in ("utf-8", "klingon"):
        with pytest.raises(InputError, match="--encoding"):
            read_receipts(path, encoding=wrong)


@pytest.mark.parametrize(
    "text",
    [
        "Customer ID Item      Date\n----------- --------- ----------------\n"
        "1           green tea 2024-02-03 09:15\n            jam       2024-02-04 09:15\n"
        "22          jam       2024-02-05 09:15\n",
        "card       sku             date\n   1 green tea 2024-02-03 09:15\n"
        "  22       jam 2024-02-05 09:15\n",
    ],
)
def test_a_printed_table_with_spaces_in_its_cells(tmp_path, text):
    assert read_text(tmp_path, text)[0].astype(str).to_numpy().tolist() == [
        ["1", "green tea", "2024-02-03 09:15:00"],
        ["22", "jam", "2024-02-05 09:15:00"],
    ]


def test_a_merged_cell_speaks_for_all_its_rows(tmp_path):
    table = pd.DataFrame({"Card": [1, 1, 2], "SKU": ["tea", "jam", "tea"], "Qty": 1})
    table.set_index(["Card", "SKU"]).to_excel(tmp_path / "a.xlsx", merge_cells=True)
    assert read_receipts(tmp_path / "a.xlsx")["customer"].tolist() == ["1", "1", "2"]


def test_a_line_that_does_not_fit_is_named(tmp_path):
    _, account = read_text(tmp_path, "Sales\n" + CLEAN + "8,jam, red,2024-03-02,1\n9,tea,2024-03-1")
    assert account.left_out["with cells that do not fit the header"].rows == ["6", "7"]


def test_stray_quotes_swallow_no_lines(tmp_path):
    receipts, _ = read_text(
        tmp_path, 'Card,SKU,Qty\n1,"Big tea,1\n2,jam,1\n3,pizza 12",1\n4,"a\nb",1\n'
    )
    assert receipts["item"].tolist() == ['"Big tea', "jam", 'pizza 12"', "a b"]


def test_joined_files_with_other_columns_are_refused(tmp_path):
    with pytest.raises(InputError, match="row 5: another header"):
        read_text(tmp_path, CLEAN + "SKU,Card,Date,Quantity\ntea,8,2024-03-02,1\n")


def test_sheets(tmp_path):
    rows = [["Card", "SKU"], [17850, "tea"]]
    path = save_book(tmp_path / "a.xlsx", Notes=[["Read me"]], Sales=rows)
    assert read_receipts(path)["customer"].tolist() == ["17850"]
    path = save_book(path, Y2023=rows, Y2024=rows)
    with pytest.raises(InputError, match=r"Y2023.*Y2024.*--sheet"):
        read_receipts(path)
    assert [len(read_receipts(path, sheet=sheet)) for sheet in ("y2024", 0, "*")] == [1, 1, 2]


def test_globs_archives_and_strangers(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in ("a.csv", "b.csv", "__MACOSX/._a.csv"):
            archive.writestr(name, CLEAN)
    assert len(read_receipts(tmp_path / "*.zip")) == 6
    save(tmp_path, "Card,Gender\n7,F\n", "members.csv")
    with pytest.raises(InputError, match=r"members\.csv has the columns"):
        read_receipts(tmp_path)


def test_a_file_downloaded_twice_is_refused(tmp_path):
    for name in ("sales.csv", "sales (1).csv"):
        random_receipts(0).to_csv(tmp_path / name)
    with pytest.raises(InputError, match="count twice"):
        read_receipts(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (HEADER.encode(), "nothing is below the header"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cannot be read"),
        (b"PAR1 and no more", "cannot be read"),
        (b"PK\3\4 and no more", "cannot be read"),
        (b"<html><table>", "HTML"),
        (bytes(range(256)) * 4, ""),
    ],
)
def test_what_is_no_table_gives_a_message(tmp_path, content, message):
    (tmp_path / "sales.csv").write_bytes(content)
    with pytest.raises(InputError, match=rf"sales\.csv.*{message}"):
        read_receipts(tmp_path / "sales.csv")


def test_too_much_for_memory_names_the_way_out(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="scan_receipts"):
        read_text(tmp_path, CLEAN)


@pytest.mark.parametrize("names", [("a.csv", "b.csv"), ("b.csv", "a.csv")])
def test_a_status_column_counts_in_whichever_file_has_it(tmp_path, names):
    save(tmp_path, "Card,SKU\n1,tea\n", names[0])
    save(tmp_path, "Card,SKU,Status\n2,jam,paid\n3,jam,cancelled\n", names[1])
    assert sorted(load_receipts(tmp_path)[0]["customer"]) == ["1", "2"]


@pytest.mark.parametrize("read", [read_receipts, scan_receipts])
@pytest.mark.parametrize("name", ["sales.csv.gz", "sales.csv.xz", "sales.zip"])
def test_a_file_that_expands_beyond_the_limit_is_refused(tmp_path, monkeypatch, read, name):
    monkeypatch.setattr(packed, "ANY_EXPANSION_UP_TO", 1 << 20)
    pd.DataFrame({"Card": "a", "SKU": "tea" * 20}, range(100_000)).to_csv(
        tmp_path / name, index=False
    )
    with pytest.raises(InputError, match="over 100 times its size"):
        read(tmp_path / name)


def test_the_limit_on_memory_counts_expanded_bytes(tmp_path, monkeypatch):
    random_receipts(0, 5000).to_csv(path := tmp_path / "sales.csv.gz", index=False)
    monkeypatch.setattr(store, "MAX_BYTES", 2 * path.stat().st_size)
    with pytest.raises(InputError, match="when expanded"):
        read_receipts(path)


def test_an_endless_line_is_refused_but_old_mac_endings_are_lines(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="a line of over 1 MB"):
        read_text(tmp_path, "Card,SKU\n1," + "x" * (2 << 20))
    monkeypatch.setattr(text_format, "BLOCK", 1 << 16)
    for ending in ("\r", "\r\n"):
        text = f"Card,SKU{ending}" + f"1,green tea{ending}" * 200_000 + f"2,{ending}"
        account = read_text(tmp_path, text)[1]
        assert (account.lines_used, account.left_out["with no item"].rows) == (200_000, ["200002"])
