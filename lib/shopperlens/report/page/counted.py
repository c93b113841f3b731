"""The account of lines, without the file names and row numbers that `check` prints."""

from shopperlens.report.page.sections import Card, Section
from shopperlens.report.page.shop import Shop


def section(shop: Shop) -> Section:
    account, on_members = shop.data.account, shop.data.members.notes_on_columns
    counts = {"Lines read": account.lines_read, "Lines used": account.lines_used}
    counts |= {f"Left out: lines {why}": tally.lines for why, tally in account.left_out.items()}
    cards = [Card("Receipts", facts={name: f"{count:,}" for name, count in counts.items()})]
    if on_members:
        cards.append(Card("Members' list", " ".join(on_members)))
    used = "All" if not account.lines_left_out else f"{account.lines_used:,} of the"
    finding = f"{used} {account.lines_read:,} receipt lines were used."
    text = ["A line is one row of a receipt."]
    text += [f"Dates were read as: {account.dates}."] if account.dates else []
    if tills := len(shop.tills):
        finding += (
            f" {'One card has' if tills == 1 else f'{tills} cards have'} far more lines than any "
            "household, as a till card or staff card does."
        )
        text.append(
            "A till card counts as anonymous. It is in no other figure, model or list, and its "
            "stage in customers.csv is “till card”."
        )
    return Section("What was counted", finding, text, cards)
