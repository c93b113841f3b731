"""Dates and times as people write them, to the shop's wall-clock time."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shopperlens.common.errors import InputError
from shopperlens.data.reading.values.cells import Column, flags

SECONDS_A_DAY = 86_400
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first", "ydm": "year, day, month"}
NUMERIC = r"^\D*(\d{1,2})([-/ ])(\d{1,2})[-/ ](\d{4}|\d{2})(?:\D|$)"  # needs an order
_MONTHS = (  # English, German, French, Spanish, Italian, Portuguese, Dutch, Nordic
    "jan|ene|gen", "f[eé][bv]", "m[aä]r|mrz|mrt|maa", "a[pvb]r", "ma[yigj]|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|ao[uû]|ago", "se[pt]", "o[ckut]t", "nov", "d[eéi][cz]|des",
)  # fmt: skip
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "jst": 9, "kst": 9, "est": -5, "edt": -4}
_ZONES |= {"cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "aest": 10, "aedt": 11}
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


class Calendar:
    """Reads a column's batches one way, and remembers how.

    `find_order` is asked, once, if dates such as 03/02/2024 turn up and no format was given.
    """

    def __init__(
        self, date_format: str | None, timezone: str | None, find_order: Callable[[], str]
    ) -> None:
        self.format, self.find_order, self.order = date_format, find_order, ""
        self.forms: set[str] = set()
        if date_format:
            letters = re.findall(
                "%-?([dembBYy])" if "%" in date_format else "[dmyDMY]", date_format
            )
            order = "".join(letters).lower().replace("b", "m").replace("e", "d")
            self.order = "".join(dict.fromkeys(order))
            if self.order not in ORDERS:
                raise InputError(
                    f"The date format {date_format!r} must give the day, the month and the year, "
                    "as in '%d/%m/%Y'."
                )
        try:
            self.zone = ZoneInfo(timezone) if timezone else None
        except (KeyError, ValueError, OSError):
            raise InputError(
                f"{timezone!r} is not a time zone. Give a name such as Europe/Paris."
            ) from None

    def read(self, cells: pa.ChunkedArray) -> np.ndarray:
        """Each line's wall-clock time in seconds since 1970, or NaN."""
        if pa.types.is_temporal(cells.type) and not pa.types.is_time(cells.type):
            self.forms.add("date cells")
            if zone := getattr(cells.type, "tz", None):
                self.forms.add("UTC" if zone == "UTC" else "zoned")
                times = cells.to_pandas().dt.tz_convert(self.zone or zone).dt.tz_localize(None)
                return _seconds(times.to_numpy())
            return _seconds(cells.to_numpy())
        if pa.types.is_dictionary(cells.type) and cells.num_chunks == 1 and self.order != "ydm":
            with suppress(pa.ArrowException):  # plain ISO text, which Arrow reads by itself
                coded = cells.chunk(0)
                seconds = _seconds(
                    flags(coded.dictionary.cast(pa.string()).cast(pa.timestamp("us")))
                )
                seconds = seconds[coded.indices.to_numpy()]
                self.forms.add("year first")
                return seconds
        column = Column.of(cells)
        seconds = self._parse(column.values)
        missed = np.flatnonzero(np.isnan(seconds))
        texts = column.values.take(missed).to_pylist()
        seconds[missed] = self._parse(pa.array(map(_respell, texts), pa.string()))
        if self.format and "%z" not in self.format.lower() and np.isnan(seconds).any():
            with suppress(ValueError, re.error):
                exact = pd.to_datetime(texts, format=self.format, errors="coerce").to_numpy()
                seconds[missed] = np.where(
                    np.isnan(seconds[missed]), _seconds(exact), seconds[missed]
                )
        return seconds[column.codes]

    def _parse(self, texts: pa.StringArray) -> np.ndarray:
        if not len(texts):
            return np.empty(0)
        if not self.order and pc.match_substring_regex(texts, NUMERIC).true_count:
            self.order = self.find_order()
        # Cut at the first colon: each half has few distinct values, however many the whole has.
        halves = pc.split_pattern(pc.binary_join_element_wise(texts, "", ":"), ":", max_splits=1)
        heads, tails = (pc.list_element(halves, i).dictionary_encode() for i in (0, 1))
        codes = tails.indices.to_numpy()
        clock = np.array([_after_hour(text) for text in tails.dictionary.to_pylist()])
        rest, noon, offset = clock[codes].T
        timed = flags(pc.not_equal(tails.dictionary, ""))[codes]
        pairs, places = np.unique(heads.indices.to_numpy() * 2 + timed, return_inverse=True)
        names = heads.dictionary.to_pylist()
        read = [_up_to_hour(names[pair // 2], pair % 2, self.order) for pair in pairs.tolist()]
        self.forms.update(form for *_, form in read if form)
        day, hour, utc = np.array([row[:3] for row in read])[places].T
        seconds = day + 3600 * np.where(np.isnan(noon), hour, hour % 12 + noon) + rest
        return self._local(seconds, np.where(utc, 0, offset))

    def _local(self, seconds: np.ndarray, offset: np.ndarray) -> np.ndarray:
        zoned = ~np.isnan(offset) & (seconds > 0) & (seconds < 2**33)
        if zoned.any():
            self.forms.add("zoned" if offset[zoned].any() else "UTC")
        if self.zone and zoned.any():
            instants = pd.to_datetime((seconds - offset)[zoned], unit="s", utc=True)
            seconds[zoned] = _seconds(instants.tz_convert(self.zone).tz_localize(None).to_numpy())
        return seconds

    def describe(self) -> str:
        """How the dates were read, in words."""
        how = ", ".join(sorted(self.forms - {"UTC", "zoned"})) or f"as {self.format}"
        if self.forms & {"UTC", "zoned"} and self.zone:
            return f"{how}; converted to {self.zone}"
        if "UTC" in self.forms and "zoned" not in self.forms:
            return f"{how}; left in UTC, so give --timezone if the shop is elsewhere"
        return f"{how}; taken as the shop's own clock" + ", since they name no zone" * bool(
            self.zone
        )


def time_of_day(cells: pa.ChunkedArray) -> np.ndarray:
    """Seconds since midnight, or NaN, from a column of `9:15 PM`, `0915` or fractions of a day."""
    column = Column.of(cells)
    texts = column.values.to_pylist()
    width = max((len(text) for text in texts if text.isdigit()), default=0)
    return np.array([_clock(text, width + width % 2) for text in texts])[column.codes]


@lru_cache(maxsize=1 << 17)
def _clock(text: str, width: int) -> float:
    if re.fullmatch(r"0[.,]\d{3,}|0[.,]\d|0[.,][6-9]\d", text):
        return round(float(text.replace(",", ".")) * SECONDS_A_DAY)
    if text.isdigit():
        text = ":".join([*re.findall("..", text.zfill(width)), "00"][:3])
    head, _, tail = _respell(f"2000-01-01 {re.sub(r'^.{6,}[ T](?=..?:)', '', text)}").partition(":")
    (rest, noon, _), hour = _after_hour(tail), _up_to_hour(head, True, "")[1]
    return 3600 * (hour if np.isnan(noon) else hour % 12 + noon) + rest if tail else np.nan


def _seconds(times: np.ndarray) -> np.ndarray:
    return (times.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _respell(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower()
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text


@lru_cache(maxsize=1 << 16)
def _after_hour(text: str) -> tuple[float, float, float]:
    """From `15:30 pm +01:00`: seconds past the hour, 0 or 12 for am or pm, and the UTC offset."""
    if not text:
        return 0, np.nan, np.nan
    if not (parts := _AFTER_HOUR.fullmatch(text.lower().removesuffix(":"))):
        return np.nan, np.nan, np.nan
    minute, second, half, zone, sign, hours, minutes = parts.groups("")
    offset = _ZONES.get(zone, np.nan) * 3600
    if sign:
        offset = int(sign + "1") * (int(hours) * 3600 + int(minutes or 0) * 60)
    rest = int(minute) * 60 + float(second.replace(",", ".") or 0)
    return rest, {"a": 0, "p": 12}.get(half, np.nan), offset


@lru_cache(maxsize=1 << 16)
def _up_to_hour(text: str, timed: bool, order: str) -> tuple[float, float, bool, str]:
    """From `3 Feb 2024 09`: the day in seconds, the hour, whether it is UTC, and the form."""
    text, hour, unread = text.lower(), 0, (np.nan, np.nan, False, "")
    if timed:
        parts = re.fullmatch(r"(.*\D)([01]?\d|2[0-4])", text)
        if not parts:
            return unread
        text, hour = parts[1].rstrip("t ,"), int(parts[2])
        if re.search("오전|午前|上午|오후|午後|下午", text):
            hour = hour % 12 + 12 * bool(re.search("오후|午後|下午", text))
    elif serial := re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text):
        days = float(serial[0].replace(",", ".")) - 25_569
        return round(days * SECONDS_A_DAY), 0, False, "spreadsheet day numbers"
    elif re.fullmatch(r"(1[0-8]\d{8}|[6-9]\d{8})(\d{3}){0,3}(\.\d+)?", text):
        scale = 1000 ** ((len(text.partition(".")[0]) - 9) // 3)
        return float(text) / scale, 0, True, "Unix time"
    try:
        day, form = _day(text, order)
    except (ValueError, OverflowError):
        return unread
    return (day - date(1970, 1, 1)).days * SECONDS_A_DAY, hour, False, form


def _day(text: str, order: str) -> tuple[date, str]:
    fields: Any = re.findall(r"\d+", text)
    if re.match(r"\d{4}-?w\d", text):
        year, week, weekday = map(int, re.findall(r"^\d{4}|(?<=w)\d\d|\d", text))
        return date.fromisocalendar(year, week, weekday), "ISO weeks"
    months = [
        month
        for word in re.findall(r"[^\W\d]{3,}", text)
        for month, start in enumerate(_MONTHS, 1)
        if re.match(start, word)
    ]
    if months and len(fields) == 2:  # the last name: a weekday such as `mardi` comes before it
        year_first = len(fields[0]) == 4 or (order[:1] == "y" and len(fields[1]) < 4)
        fields, order, form = [*fields, months[-1]], "ydm" if year_first else "dym", "month names"
    else:
        if re.fullmatch(r"\d{6,8}(\.0)?", text) and (order or len(fields[0]) == 8):
            digits, order = fields[0].zfill(len(fields[0]) + len(fields[0]) % 2), order or "ymd"
            sizes = (f"(.{{{len(digits) - 4}}})" if part == "y" else "(..)" for part in order)
            fields = re.findall("".join(sizes), digits)[0]
        elif fields and len(fields[0]) == 4:
            order = order if order[:1] == "y" else "ymd"
        elif not order and "." in text:
            order = "dmy"
        form = ORDERS.get(order, "")
    named = dict(zip(order, fields, strict=True))
    if not named or len(named["y"]) not in (2, 4):
        raise ValueError(text)
    year = int(named["y"])
    year += 0 if len(named["y"]) == 4 else 2000 if year < 70 else 1900
    return date(year, int(named["m"]), int(named["d"])), form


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
