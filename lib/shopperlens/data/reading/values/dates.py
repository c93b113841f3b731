"""One date or time of day, as people write it."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SECONDS_A_DAY = 86_400
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first", "ydm": "year, day, month"}
NUMERIC = r"^\D*(\d{1,2})([-/ ])(\d{1,2})[-/ ](\d{4}|\d{2})(?:\D|$)"  # needs an order
_MONTHS = (  # English, German, French, Spanish, Italian, Portuguese, Dutch, Nordic
    "jan|ene|gen", "f[eé][bv]", "m[aä]r|mrz|mrt|maa", "a[pvb]r", "ma[yigj]|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|ao[uû]|ago", "se[pt]", "o[ckut]t", "nov", "d[eéi][cz]|des",
)  # fmt: skip
_AFTER_HOUR = re.compile(
    r"([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.? ?m\.?)? ?([a-z]{1,4})? ?"
    r"(?:([-+])(\d\d?):?(\d\d)?)?(?: ?[(\[].*| [a-z]{3,4})?"
)
_RESPELLINGS = (  # rarer ways to write the time of day, each to `date hour:minute`
    (r"^((?:19|20)\d{6})[t _]?(\d\d)(\d\d)(\d\d)?", r"\1 \2:\3:\4"),
    (r"(\d{4}):(\d\d:)", r"\1 \2"),
    (r"(\d{1,2}) ?[h時时시] ?(\d\d)(?:[分분] ?(\d\d)[秒초]|[分분])?", r"\1:\2:\3"),
    (r"(?<=\d)[ t_]+(\d{1,2})[.-](\d\d)(?:[.-](\d\d))?$", r" \1:\2:\3"),
    (r"(?<=\d) (\d\d)\.(\d\d)\.(\d\d(?:\.\d+)?(?: ?[ap]m)?)$", r" \1:\2:\3"),
    (r"(?<=\d) (\d{1,2}) ?([ap]\.?m\.?)$", r" \1:00 \2"),
    (r":(?!\d)", ""),
    (r"^(\d\d?:[\d:]+(?: ?[ap]m)?),? (.*\d.*)", r"\2 \1"),
    (r"^(.*) (\d\d?:[\d:]+(?: [a-z]+| [-+]\d{4})?) (\d{4})$", r"\1 \3 \2"),
)
_EPOCH = date(1970, 1, 1)


class AfterHour(NamedTuple):
    """What follows the hour, as in `15:30 pm +01:00`."""

    seconds: float
    half: float = np.nan  # 0 for am, 12 for pm
    offset: float = np.nan  # from UTC, if it is given in figures
    word: str = ""  # which may name a zone


class UpToHour(NamedTuple):
    """A date, with its hour if it has one, as in `3 Feb 2024 09`."""

    day: float  # in seconds since 1970
    hour: float = 0
    form: str = ""


def respell(text: str) -> str:
    """The text with its time of day written `hour:minute`, and after its date."""
    text = unicodedata.normalize("NFKC", text).lower()
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text


@lru_cache(maxsize=1 << 16)
def after_hour(text: str) -> AfterHour:
    """Read what follows a time's first colon. NaN seconds mean that it is no time."""
    if not text:
        return AfterHour(0)
    if not (parts := _AFTER_HOUR.fullmatch(text.lower().removesuffix(":"))):
        return AfterHour(np.nan)
    minute, second, half, word, sign, hours, minutes = parts.groups("")
    seconds = int(minute) * 60 + float(second.replace(",", ".") or 0)
    offset = int(sign + "1") * (int(hours) * 3600 + int(minutes or 0) * 60) if sign else np.nan
    return AfterHour(seconds, {"a": 0, "p": 12}.get(half, np.nan), offset, "" if sign else word)


@lru_cache(maxsize=1 << 16)
def up_to_hour(text: str, timed: bool, order: str) -> UpToHour:
    """Read what comes before that colon; or a bare date, unless it is `timed`."""
    text, hour = text.lower(), 0
    if timed:
        if not (parts := re.fullmatch(r"(.*\D)([01]?\d|2[0-4])", text)):
            return UpToHour(np.nan)
        text, hour = parts[1].rstrip("t ,"), int(parts[2])
        if re.search("오전|午前|上午", text):
            hour %= 12
        elif re.search("오후|午後|下午", text):
            hour = hour % 12 + 12
    try:
        day, form = day_of(text, order)
    except ValueError, OverflowError:
        return UpToHour(np.nan)
    return UpToHour((day - _EPOCH).days * SECONDS_A_DAY, hour, form)


def hours_of_24(hours: Any, half: Any) -> Any:
    """Hours since midnight, given any `half` of `AfterHour`."""
    return np.where(np.isnan(half), hours, hours % 12 + half)


def day_of(text: str, order: str) -> tuple[date, str]:
    """A date in lower case, and its form. pandas would swap a day and a month to make them fit."""
    fields: Any = re.findall(r"\d+", text)
    if re.match(r"\d{4}-?w\d", text):
        year, week, weekday = map(int, re.findall(r"^\d{4}|(?<=w)\d\d|\d", text))
        return date.fromisocalendar(year, week, weekday), "ISO weeks"
    if (month := _month_named(text)) and len(fields) == 2:
        year_first = len(fields[0]) == 4 or (order[:1] == "y" and len(fields[1]) < 4)
        return _date([*fields, month], "ydm" if year_first else "dym"), "month names"
    if re.fullmatch(r"\d{6,8}(\.0)?", text) and (order or len(fields[0]) == 8):
        digits, order = with_lost_zero(fields[0]), order or "ymd"
        widths = {"y": len(digits) - 4, "m": 2, "d": 2}
        fields = re.findall("".join(f"(.{{{widths[part]}}})" for part in order), digits)[0]
    elif fields and len(fields[0]) == 4:
        order = order if order[:1] == "y" else "ymd"
    elif not order and "." in text:
        order = "dmy"
    return _date(fields, order), ORDERS.get(order, "")


def with_lost_zero(digits: str) -> str:
    """Fields of two digits, from which a spreadsheet may have dropped the first zero."""
    return digits.zfill(len(digits) + len(digits) % 2)


def _month_named(text: str) -> int | None:
    """The last month that is named: a weekday such as `mardi` comes before it."""
    for word in reversed(re.findall(r"[^\W\d]{3,}", text)):
        for month, start in enumerate(_MONTHS, 1):
            if re.match(start, word):
                return month
    return None


def _date(fields: list[Any], order: str) -> date:
    named = dict(zip(order, fields, strict=True))
    if not named or len(named["y"]) not in (2, 4):
        raise ValueError(fields)
    year = int(named["y"])
    if len(named["y"]) == 2:
        year += 2000 if year < 70 else 1900
    return date(year, int(named["m"]), int(named["d"]))


def proven_orders(texts: pa.StringArray) -> dict[str, str]:
    """The orders of day and month that some value proves, each with one such value.

    Two-digit years may also stand first, which shows as a first field that varies least.
    """
    days = pc.list_element(pc.split_pattern(texts, ":", max_splits=1), 0).unique().to_pylist()
    found = [match for text in days if (match := re.match(NUMERIC, text))]
    proofs = {
        "dmy" if int(match[1]) > 12 else "mdy": match[0].strip()
        for match in reversed(found)
        if min(int(match[1]), int(match[3])) <= 12 < max(int(match[1]), int(match[3])) <= 31
    }
    short = [match for match in found if len(match[4]) == 2]
    if "dmy" in proofs and len({match[1] for match in short}) < len({match[4] for match in short}):
        proofs["ymd"] = short[0][0].strip()
    return proofs
