"""From times that state a zone to the shop's wall clock."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError

UTC_NAMES = ("z", "utc", "gmt")
# Hours ahead of UTC, for the names that mean one thing. CST, BST and IST each mean several.
_HOURS = dict.fromkeys(UTC_NAMES, 0) | {"cet": 1, "cest": 2, "jst": 9, "kst": 9, "aest": 10}
_HOURS |= {"mez": 1, "mesz": 2}
_HOURS |= {"aedt": 11, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_A_ZONE = r"[a-z]{2,3}t|msk|wib|wita"  # other words after a time, such as `Uhr`, are not zones


def zone_named(name: str | None) -> ZoneInfo | None:
    """The shop's zone, if the user gave one."""
    try:
        return ZoneInfo(name) if name else None
    except KeyError, ValueError, OSError:
        raise InputError(
            f"{name!r} is not a time zone. Give a name such as Europe/Paris."
        ) from None


def offset_of(word: str, zone: ZoneInfo | None) -> float:
    """The seconds ahead of UTC that a word after a time stands for, or NaN."""
    if zone and word in _own_names(zone):
        return _own_names(zone)[word]
    if word in _HOURS:
        return 3600 * _HOURS[word]
    if zone and re.fullmatch(_A_ZONE, word):
        raise InputError(
            f"Times are marked {word.upper()}, which is not a name of {zone} and does not tell "
            "their zone for sure. Give the zone that they are in with --timezone (timezone= in "
            "Python), leave it out to keep their clock, or export them with offsets such as +01:00."
        )
    return np.nan


def offset_in(titles: Sequence[str], zone: ZoneInfo | None) -> float:
    """The offset that a title such as `Date (UTC+01:00)` states, or NaN."""
    for title in map(str.lower, titles):
        if stated := re.search(
            r"(?<![a-z])(?:utc|gmt)(?: ?([-+])(\d\d?):?(\d\d)?)?(?![a-z])", title
        ):
            sign, hours, minutes = stated.groups("0")
            return (-1 if sign == "-" else 1) * (3600 * int(hours) + 60 * int(minutes))
        word = re.search(r"[(\[]([a-z]{3,4})[)\]]", title)
        if word and zone and word[1] in _HOURS and word[1] not in _own_names(zone):
            return 3600 * _HOURS[word[1]]  # the zone's own name stands for its summer time too
    return np.nan


def to_wall_clock(seconds: np.ndarray, offsets: np.ndarray, zone: ZoneInfo) -> np.ndarray:
    """Convert the times that have an offset. All are in seconds, and times are since 1970."""
    zoned = ~np.isnan(offsets) & (seconds > 0) & (seconds < 2**33)  # others are strays anyway
    instants = pd.to_datetime(((seconds - offsets)[zoned] * 1e6).round().astype("int64"), unit="us")
    local = instants.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    converted = seconds.copy()
    converted[zoned] = as_seconds(local.to_numpy())
    return converted


def as_seconds(times: np.ndarray) -> np.ndarray:
    """Seconds since 1970, or NaN."""
    return (times.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


@cache
def _own_names(zone: ZoneInfo) -> dict[str, float]:
    """What a zone has called its winter and summer times in this century, with their offsets."""
    moments = (
        datetime(year, month, 15, tzinfo=zone) for year in range(2000, 2040) for month in (1, 7)
    )
    return {
        f"{moment:%Z}".lower(): pd.Timedelta(moment.utcoffset()).total_seconds()
        for moment in moments
    }
