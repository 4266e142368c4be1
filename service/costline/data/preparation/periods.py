"""Years, quarters and months as costs and published indices label them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, nan

import numpy as np

from costline.data.preparation.rows import codes_of
from costline.data.tables.grid import Floats, Indexes, Mask
from costline.data.tables.table import WholeColumn
from costline.data.tables.values.dates import parse_date, parse_year, to_days
from costline.errors import Refusal
from costline.progress import stoppable

# How a year is named: 2021, CY21 or a date, FY21, or 2020-21.
PLAIN, CALENDAR, FISCAL, SPLIT = range(4)

_STATUS = r"[abefpr]|(?:est|proj|prov|prel|rev|forecast|actual|budget|plan|outturn|annual|average)[a-z]*\.?"
_FOOTNOTE = re.compile(rf"(?:(?<=\d)| )(?:{_STATUS})$| ?[(\[](?:{_STATUS}|(?:note )?\d\d?|yr\d{{4}})[)\]]$| ?[*†]+$")
_SPLIT_YEAR = re.compile(r"(fy ?\d\d|(?:fy ?)?\d{4}) ?[-–/] ?(\d\d|\d{4})")
_YEAR, _PART = r"(?P<year>fy ?\d\d|(?:fy ?)?\d{4})", r"(?P<unit>[mqhsa]|qtr ?)(?P<number>\d\d?)"
_PARTS_OF_YEARS = [
    re.compile(spelling)
    for spelling in (rf"{_YEAR}[-:/ ]?{_PART}", rf"{_PART}[-/ ]{_YEAR}", rf"(?P<number>\d)(?P<unit>[qh]) ?{_YEAR}")
]
_MONTHS_IN = {"m": 1, "q": 3, "h": 6, "s": 6, "a": 12}
_YEAR_THEN_MONTH = re.compile(r"(\d{4})[- ]([a-z]{3,9})\.?")
_NUMBERED_MONTH = re.compile(r"\d{4}[-/](0[1-9]|1[0-2])")
_FISCAL_NAME = re.compile(r"fiscal|financial|(?<![a-z])fy(?![a-z])", re.IGNORECASE)
_LONGEST_LABEL = 60

# The fields of `Periods`, for one label.
_Period = tuple[float, float, float, float]
_NO_PERIOD: _Period = (nan, nan, nan, PLAIN)


@dataclass(frozen=True)
class Periods:
    """The period that each row covers. Its year is NaN where a row has none."""

    years: Floats
    # Months since the year began, with a date's day as the fraction.
    starts: Floats
    # In months. A date does not say how long its period is, and has 0.
    lengths: Floats
    namings: Floats

    @classmethod
    def of_labels(cls, labels: Sequence[str]) -> "Periods":
        # 2010-11 is November only beside other months.
        has_months = any(_NUMBERED_MONTH.fullmatch(one) and isnan(_split_year(one)) for one in labels)
        parsed = [_parse_period(label, has_months) for label in stoppable(labels)]
        return cls(*np.array(parsed, dtype=float).reshape(-1, 4).T)

    def take(self, rows: Indexes | Mask) -> "Periods":
        return Periods(self.years[rows], self.starts[rows], self.lengths[rows], self.namings[rows])

    def any_named(self, *namings: int) -> bool:
        return bool(np.isin(self.namings[~np.isnan(self.years)], namings).any())

    def in_years_from(self, first_month: int | None) -> Floats:
        """The year that each falls in, where a year starts in that month and is named for the one in which it ends."""
        if first_month in (None, 1):
            return self.years.copy()
        is_late = (self.namings == CALENDAR) & (self.lengths < 12) & (self.starts + 1 >= first_month)
        return self.years + is_late


def periods_in(whole: WholeColumn) -> Periods:
    column, count = whole.column, len(whole.column.values)
    if column.type == "boolean":
        raise Refusal("invalid_request", f"'{column.name}' holds yes or no. Name a column of years or dates.")
    if column.type == "date":
        return Periods(
            np.floor(column.values), _months_into_year(column.values), np.zeros(count), _all(CALENDAR, count)
        )
    if column.type == "category":
        periods = Periods.of_labels([*column.labels, ""]).take(codes_of(column))
    else:
        periods = Periods(np.floor(column.values), np.zeros(count), _all(12, count), _all(PLAIN, count))
        # FY19 or 2023p among plain years was read as missing, but its spelling was kept.
        spelled = Periods.of_labels(list(whole.spellings))
        for at, rows in enumerate(whole.spellings.values()):
            if not isnan(spelled.years[at]):
                for field, values in vars(periods).items():
                    values[rows] = getattr(spelled, field)[at]
    if _FISCAL_NAME.search(column.name):
        periods.namings[periods.namings == PLAIN] = FISCAL
    return periods


def _all(value: float, count: int) -> Floats:
    return np.full(count, float(value))


def _months_into_year(dates: Floats) -> Floats:
    days = to_days(dates)
    months = days.astype("datetime64[M]")
    return np.where(np.isnan(dates), nan, months.astype(np.int64) % 12 + (days - months).astype(np.int64) / 31)


def _parse_period(label: str, has_months: bool) -> _Period:
    text = _FOOTNOTE.sub("", label.strip().lower()) if len(label) < _LONGEST_LABEL else ""
    if not text:
        return _NO_PERIOD
    if not isnan(year := parse_year(text)):
        return year, 0, 12, {"f": FISCAL, "c": CALENDAR}.get(text[0], PLAIN)
    if not isnan(year := _split_year(text)) and not (has_months and _NUMBERED_MONTH.fullmatch(text)):
        return year, 0, 12, SPLIT
    if found := next(filter(None, (spelling.fullmatch(text) for spelling in _PARTS_OF_YEARS)), None):
        year, length = parse_year(found["year"]), _MONTHS_IN[found["unit"][0]]
        start, naming = (int(found["number"]) - 1) * length, FISCAL if found["year"][0] == "f" else CALENDAR
        # The BLS numbers a year's average after its last part, as M13.
        if start == 12:
            return year, 0, 12, naming
        return (year, start, length, naming) if 0 <= start < 12 else _NO_PERIOD
    if found := _YEAR_THEN_MONTH.fullmatch(text):
        text = f"{found[2]} {found[1]}"
    # A date that can be read in two ways is left to the reader, which asks.
    dates = {date for date in parse_date(text) or () if not isnan(date)}
    if len(dates) != 1:
        return _NO_PERIOD
    return min(dates) // 1, _months_into_year(np.array([*dates])).item(), 0, CALENDAR


def _split_year(text: str) -> float:
    """2021 for 2020-21, 2020/2021 or FY20/21."""
    found = _SPLIT_YEAR.fullmatch(text)
    if not found:
        return nan
    end = parse_year(found[1]) + 1
    return end if int(found[2]) in (end, end % 100) else nan
