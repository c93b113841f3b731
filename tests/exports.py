"""Small exports written on the spot, for the readers' tests."""

from pathlib import Path

import openpyxl

from shopperlens.data.receipts import load_receipts

CASES = Path(__file__).parent / "data/cases"  # invented values, under real platforms' headers


def save(folder, text, name="sales.csv", encoding="utf-8"):
    path = folder / name
    path.write_bytes(text.encode(encoding))
    return path


def save_book(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def read_text(folder, text, **options):
    return load_receipts(save(folder, text), **options)


def left_out(account):
    return {reason: tally.lines for reason, tally in account.left_out.items()}
