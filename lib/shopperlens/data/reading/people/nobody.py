"""What stands in a column of customers and is no customer."""

import pandas as pd

GUEST = (
    r"(guest|anonymous|anon|walk[- ]?in|cash|unknown|default|no|non)([- _]?(customer|member|user))"
    r"|guest( checkout)?|anonymous|walk[- ]?in|cash( sale)?|unknown|none|null|nan|#?n/a|<na>|\\n|-+"
    r"|-1|\?|#(ref!|value!)|\(blank\)"
    r"|gast|laufkund(e|schaft)|invité|anonyme?|invitado|anónimo|ospite|비회원|非会員|散客"
)
TOTAL = (
    r"((grand|sub|overall|report|daily)[- ]?)?"
    r"(totals?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?)( général| general)?:?"
    r"|合計|合计|总计|総計|小計|합계|총계|итого"
)
LOST_DIGITS_REMEDY = (
    "Export the file again with that column as text, and do not save it from a spreadsheet."
)
FAR_MORE, FEW_LINES = 3, 5  # times the busiest real customer's lines; and too few to judge by


def placeholders(lines: pd.Series) -> list[str]:
    """The IDs such as 0, 99999 and NA that stand for nobody, from each ID's number of lines.

    They do if they have far more lines than any other. So does 0 when IDs do not count up from it.
    """
    doubtful = lines.index.str.fullmatch("0+|9{3,}|NA")
    if not doubtful.any() or doubtful.all():
        return []
    others = lines[~doubtful]
    from_zero = others.index.str.fullmatch("0*[1-9]").any()
    return [
        name
        for name, count in lines[doubtful].items()
        if count > max(FAR_MORE * others.max(), FEW_LINES) or (name[0] == "0" and not from_zero)
    ]
