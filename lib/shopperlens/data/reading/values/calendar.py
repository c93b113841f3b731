"""A column of dates, with or without times of day, to the shop's wall-clock time."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shopperlens.common.errors import InputError
from shopperlens.data.reading.record import Options
from shopperlens.data.reading.values import dates, zones
from shopperlens.data.reading.values.cells import Column, flags
from shopperlens.data.reading.values.dates import SECONDS_A_DAY
from shopperlens.data.reading.values.zones import as_seconds

_SPREADSHEET_DAY = r"^[2-7]\d{4}([.,]\d+)?$"  # 1954 to 2119
_UNIX_TIME = r"^(1[0-8]\d{8}|[6-9]\d{8})(\d{3}){0,3}(\.\d+)?$"  # 1989 to 2030, to nanoseconds
DAY_NUMBER = r"^\d{1,4}(\.0)?$"


class Times(NamedTuple):
    """Seconds since 1970 or since midnight, and offsets from UTC. NaN is none."""

    seconds: np.ndarray
    offsets: Any = None  # an array, unless no line has one


class Calendar:
    """Reads one table's batches one way, and remembers how.

    `find_order` is asked, once, if dates such as 03/02/2024 turn up and no format was given.
    The columns' `titles` may state the zone of times that state none.
    """

    def __init__(
        self,
        options: Options,
        find_order: Callable[[pa.StringArray], str],
        titles: Sequence[str] = (),
        from_1904: bool = False,
    ) -> None:
        self.format, self.order = options.date_format, _order_of(options.date_format)
        self.zone, self.day_one = zones.zone_named(options.timezone), _day_one(options.day_one)
        self.find_order, self.offset = find_order, zones.offset_in(titles, self.zone)
        self.day_zero = np.datetime64("1904-01-01" if from_1904 else "1899-12-30")
        self.forms: set[str] = set()
        self.zones_met: set[str] = set()  # "UTC", and any "other"

    def read(self, cells: pa.ChunkedArray, clock: Times | None = None) -> np.ndarray:
        """Each line's wall-clock time in seconds since 1970, or NaN. `clock` adds to bare dates."""
        seconds, offsets = self._as_written(cells)
        if clock is None and offsets is None and np.isnan(self.offset):
            return seconds
        offsets = np.full(len(seconds), np.nan) if offsets is None else offsets
        timed = np.nan_to_num(seconds) % SECONDS_A_DAY != 0
        if clock is not None:
            joined = ~timed & ~np.isnan(clock.seconds)
            seconds = np.where(joined, seconds + clock.seconds, seconds)
            offsets = np.where(joined & np.isnan(offsets), clock.offsets, offsets)
            timed |= joined
        if timed.any():  # bare dates cannot be moved to another zone
            offsets = np.where(np.isnan(offsets), self.offset, offsets)
        stated = offsets[~np.isnan(offsets) & ~np.isnan(seconds)]
        if len(stated):
            self.zones_met.add("other" if stated.any() else "UTC")
        return zones.to_wall_clock(seconds, offsets, self.zone) if self.zone else seconds

    def times_of_day(self, cells: pa.ChunkedArray) -> Times:
        """Read a column of `9:15 PM`, `0915` or fractions of a day."""
        column = Column.of(cells)
        texts = column.values.to_pylist()
        width = max((len(dates.with_lost_zero(t)) for t in texts if t.isdigit()), default=0)
        stamps = pa.array([f"1970-01-01 {_clock(text, width)}" for text in texts], pa.string())
        forms = self.forms.copy()
        seconds, offsets = self._written_out(stamps)
        self.forms = forms
        return Times(seconds[column.codes], offsets[column.codes])

    def _as_written(self, cells: pa.ChunkedArray) -> Times:
        if pa.types.is_temporal(cells.type) and not pa.types.is_time(cells.type):
            self.forms.add("date cells")
            instants = as_seconds(cells.to_numpy())
            if not getattr(cells.type, "tz", None):
                return Times(instants)
            seconds = as_seconds(cells.to_pandas().dt.tz_localize(None).to_numpy())
            return Times(seconds, seconds - instants)
        if pa.types.is_dictionary(cells.type) and cells.num_chunks == 1 and self.order != "ydm":
            with suppress(pa.ArrowException):  # plain ISO text, which Arrow reads by itself
                coded = cells.chunk(0)
                stamps = coded.dictionary.cast(pa.string()).cast(pa.timestamp("us"))
                seconds = as_seconds(flags(stamps))[coded.indices.to_numpy()]
                self.forms.add("year first")
                return Times(seconds)
        column = Column.of(cells)
        seconds, offsets = self._texts(column.values)
        return Times(
            seconds[column.codes], None if np.isnan(offsets).all() else offsets[column.codes]
        )

    def _texts(self, texts: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
        """Try one way after another on the texts that are still unread.

        What the user said comes first. The whole format is slow on every minute of a year, so times
        with a colon meet it last, when its order of day and month has not been enough.
        """
        ways: list[Any] = [self._written_out, self._respelled]
        if self.day_one is not None:
            ways = [self._day_numbers, *ways]
        elif self.format:
            ways = [self._formatted_without_colon, *ways, self._formatted]
        else:
            ways = [self._spreadsheet_days, self._unix_times, *ways]
        seconds, offsets = np.full((2, len(texts)), np.nan)
        for way in ways:
            if len(unread := np.flatnonzero(np.isnan(seconds))):
                seconds[unread], offsets[unread] = way(texts.take(unread))
        return seconds, offsets

    def _day_numbers(self, texts: pa.StringArray) -> tuple[np.ndarray, float]:
        days = self._figures(texts, DAY_NUMBER, "numbered days") - 1
        return as_seconds(np.array(self.day_one)) + days * SECONDS_A_DAY, np.nan

    def _spreadsheet_days(self, texts: pa.StringArray) -> tuple[np.ndarray, float]:
        days = self._figures(texts, _SPREADSHEET_DAY, "spreadsheet day numbers")
        return as_seconds(np.array(self.day_zero)) + np.round(days * SECONDS_A_DAY), np.nan

    def _unix_times(self, texts: pa.StringArray) -> tuple[np.ndarray, float]:
        ticks = self._figures(texts, _UNIX_TIME, "Unix time")
        thousands = np.floor(np.log10(ticks / 1e8) / 3)  # in a second: none for seconds themselves
        return ticks / 1000**thousands, 0

    def _figures(self, texts: pa.StringArray, pattern: str, form: str) -> np.ndarray:
        """The texts that fit the pattern as numbers, and the others as NaN."""
        fitting = pc.match_substring_regex(texts, pattern)
        values = np.full(len(texts), np.nan)
        if fitting.true_count:
            self.forms.add(form)
            figures = pc.replace_substring(texts.filter(fitting), ",", ".")
            values[flags(fitting)] = figures.cast(pa.float64()).to_numpy()
        return values

    def _formatted_without_colon(self, texts: pa.StringArray) -> tuple[np.ndarray, float]:
        return self._formatted(pc.if_else(pc.match_substring(texts, ":"), "", texts))

    def _formatted(self, texts: pa.StringArray) -> tuple[np.ndarray, float]:
        coded, seconds = texts.dictionary_encode(), np.full(len(texts), np.nan)
        whole = [
            dates.with_lost_zero(t) if t.isdigit() else t for t in coded.dictionary.to_pylist()
        ]
        if "%z" not in str(self.format).lower():
            with suppress(ValueError, re.error):  # a format such as dd/mm/yyyy gives only the order
                times = pd.to_datetime(whole, format=self.format, errors="coerce")
                seconds = as_seconds(times.to_numpy())[coded.indices.to_numpy()]
        if not np.isnan(seconds).all():
            self.forms.add(dates.ORDERS[self.order])
        return seconds, np.nan

    def _respelled(self, texts: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
        return self._written_out(pa.array(map(dates.respell, texts.to_pylist()), pa.string()))

    def _written_out(self, texts: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
        """Cut at the first colon: each half has few distinct values, however many the whole has."""
        if not self.order and pc.match_substring_regex(texts, dates.NUMERIC).true_count:
            self.order = self.find_order(texts)
        halves = pc.split_pattern(pc.binary_join_element_wise(texts, "", ":"), ":", max_splits=1)
        colon = pc.if_else(
            pc.match_substring(texts, ":"), ":", ""
        )  # tells that an hour ends a head
        heads = pc.binary_join_element_wise(
            pc.list_element(halves, 0), colon, ""
        ).dictionary_encode()
        tails = pc.list_element(halves, 1).dictionary_encode()

        days = [
            dates.up_to_hour(head.removesuffix(":"), head.endswith(":"), self.order)
            for head in heads.dictionary.to_pylist()
        ]
        self.forms.update(day.form for day in days if day.form)
        day, hour = np.array([(d.day, d.hour) for d in days])[heads.indices.to_numpy()].T

        clocks = [dates.after_hour(tail) for tail in tails.dictionary.to_pylist()]
        offsets = [zones.offset_of(c.word, self.zone) if c.word else c.offset for c in clocks]
        codes = tails.indices.to_numpy()
        seconds, half = np.array([(c.seconds, c.half) for c in clocks])[codes].T
        return day + 3600 * dates.hours_of_24(hour, half) + seconds, np.array(offsets)[codes]


def describe(calendars: list[Calendar]) -> str:
    """How the dates of an export were read, in words."""
    forms = sorted({form for calendar in calendars for form in calendar.forms})
    how, zone = ", ".join(forms), calendars[0].zone
    if zone and any(calendar.zones_met for calendar in calendars):
        return f"{how}; converted to {zone}"
    return f"{how}; taken as the shop's own clock{', since they name no zone' if zone else ''}"


def _clock(text: str, width: int) -> str:
    """A time of day as `hour:minute`, and so on. Plain digits are padded to `width`."""
    if re.fullmatch(r"0[.,]\d{3,}|0[.,]\d|0[.,][6-9]\d", text):  # and not the time 0.45
        minutes, second = divmod(round(float(text.replace(",", ".")) * SECONDS_A_DAY), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
    if text.isdigit():
        return ":".join([*re.findall("..", text.zfill(width)), "00"][:3])
    after_any_date = re.sub(r"^.{6,}[ T](?=..?:)", "", text)
    clock = dates.respell(f"2000-01-01 {after_any_date}").removeprefix("2000-01-01").strip()
    return clock if ":" in clock else "?:"


def _order_of(date_format: str | None) -> str:
    """The order of day, month and year in `%d/%m/%Y` or `dd/mm/yyyy`, such as `dmy`."""
    if not date_format:
        return ""
    letters = re.findall("%-?([dembBYy])" if "%" in date_format else "[dmyDMY]", date_format)
    order = "".join(dict.fromkeys("".join(letters).lower().replace("b", "m").replace("e", "d")))
    if order not in dates.ORDERS:
        raise InputError(
            f"The date format {date_format!r} must give the day, the month and the year, "
            "as in dd/mm/yyyy."
        )
    return order


def _day_one(day: object) -> np.datetime64 | None:
    if day is None:
        return None
    if not re.match(r"\d{4}-\d\d-\d\d", str(day)) or pd.isna(pd.to_datetime(day, errors="coerce")):
        raise InputError(f"The date of day 1 is {day!r}. Write it as in 2024-02-03.")
    return np.datetime64(str(day)[:10])
