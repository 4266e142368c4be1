"""Dates as people write them, and as decimal years."""

import re
from calendar import isleap
from datetime import date
from math import nan

import numpy as np
import polars as pl
from numpy.typing import NDArray

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3], name[:4])
}
_DAY_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_NAME_PREFIXES = (*_DAY_NAMES, *(name[:3] for name in _MONTH_NAMES.split()))
_WEEKDAY = rf"(?:(?:{'|'.join(_DAY_NAMES)})[a-z]*\.?,? )?"
_TIME = r"(?:(?:t|,? )\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_NAME = r"(?P<month>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_SPELLINGS = [
    re.compile(_WEEKDAY + spelling + _TIME, re.ASCII)
    for spelling in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?|[a-z]{3})(?P=gap)(?P<day>\d\d?)",
        rf"(?P<day>\d\d?)(?P<either>[-/])(?P<month>\d\d?)(?P=either){_YEAR}",
        r"(?P<day>\d\d?)(?P<either>\.) ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        # Without its zeros, 1.2.10 is more often a WBS code.
        r"(?P<day>\d\d)(?P<either>\.)(?P<month>\d\d)\.(?P<year>\d\d)",
        rf"{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
        rf"{_NAME},?[-/ ](?P<year>\d{{4}})",
        r"(?P<month>[a-z]{3})-(?P<year>\d\d)",
        r"(?P<year>\d{4})[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>\d{4})",
    )
]
# Every date starts like this, in lower case.
DATE_START = rf"{_WEEKDAY}(?:(?:{'|'.join(_MONTHS)})[-/ .,]+)?[0-9]"
_FISCAL_YEAR = re.compile(r"\d\d(\d\d)[-/](\d\d)")
_YEAR_LABEL = re.compile(r"[fc]y[-_ ]?['’]?([0-9]{4}|[0-9]{2})|([0-9]{4})(?:\.0+)?", re.IGNORECASE)
_THREE_PAIRS = re.compile(r"(\d\d)[-/.](\d\d)[-/.](\d\d)")
# 01.02.03 may be a WBS element.
LIKE_CODE = re.compile(r"\d\d\.\d\d\.\d\d")
FIRST_YEAR, LAST_YEAR = 1600, 2400
_CENTURY_PIVOT = 50


def parse_date(text: str) -> tuple[float, float] | None:
    """Decimal years with the day first and with the month first; NaN where no such date exists."""
    text = text.lower()
    if not (text[0].isdigit() or text.startswith(_NAME_PREFIXES)):
        return None
    found = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if not found:
        return None
    parts = found.groupdict()
    year, day = _full_year(parts["year"]), int(parts.get("day", 1))
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.get(parts["month"], 0)
    day_first = _year_if_valid(year, month, day)
    month_first = _year_if_valid(year, day, month) if "either" in parts else day_first
    return None if day_first != day_first and month_first != month_first else (day_first, month_first)


def parse_iso_dates(texts: pl.Series) -> NDArray[np.float64]:
    """As `parse_date` reads each text such as 2024-01-31, and NaN for any other."""
    years = np.full(len(texts), nan)
    is_iso = texts.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")
    years[is_iso.to_numpy()] = to_years(texts.filter(is_iso).str.to_date("%Y-%m-%d", strict=False).to_numpy())
    return np.where((years >= FIRST_YEAR) & (years < LAST_YEAR + 1), years, nan)


def parse_year(text: str) -> float:
    """2019, FY19 or CY 2019. NaN for anything else, even 2018-19, which countries name by different ends."""
    found = _YEAR_LABEL.fullmatch(text)
    return _full_year(found[1] or found[2]) if found else nan


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) > 2 else year + (2000 if year < _CENTURY_PIVOT else 1900)


def is_fiscal_year(text: str) -> bool:
    """2010-11 may be a span of two years, and not November."""
    found = _FISCAL_YEAR.fullmatch(text)
    return found is not None and int(found[1]) + 1 == int(found[2])


def may_start_with_year(texts: list[str]) -> bool:
    """In 24-01-31 and 24-02-01, the first pair varies as years do, and the last as days do."""
    found = [one for one in map(_THREE_PAIRS.fullmatch, texts) if one]
    if not found or len(found) < len(texts):
        return False
    first, middle, last = np.array([one.groups() for one in found], dtype=int).T
    return bool(middle.max() <= 12 and 0 < last.min() <= last.max() <= 31 and np.ptp(last) > np.ptp(first) + 10)


def _year_if_valid(year: int, month: int, day: int) -> float:
    if not FIRST_YEAR <= year <= LAST_YEAR:
        return nan
    try:
        return decimal_year(date(year, month, day))
    except ValueError:
        return nan


def decimal_year(day: date) -> float:
    return day.year + (day - date(day.year, 1, 1)).days / (365 + isleap(day.year))


def to_days(years: NDArray[np.float64]) -> NDArray[np.datetime64]:
    known = np.nan_to_num(years, nan=1970)
    start, length = _year_spans((np.floor(known) - 1970).astype(np.int64).astype("datetime64[Y]"))
    days = start + np.rint(known % 1 * length).astype("timedelta64[D]")
    return np.where(np.isnan(years), np.datetime64("NaT", "D"), days)


def to_years(days: NDArray[np.datetime64]) -> NDArray[np.float64]:
    years = days.astype("datetime64[Y]")
    start, length = _year_spans(years)
    return years.astype(np.float64) + 1970 + (days - start) / np.timedelta64(1, "D") / length


def _year_spans(years: NDArray[np.datetime64]) -> tuple[NDArray[np.datetime64], NDArray[np.float64]]:
    start = years.astype("datetime64[D]")
    end = (years + np.timedelta64(1, "Y")).astype("datetime64[D]")
    return start, (end - start) / np.timedelta64(1, "D")
