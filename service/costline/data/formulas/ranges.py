"""Recognises a range that was typed where a formula goes. As arithmetic, 40/50/80 is 0.01 and 50 +- 10 is 40."""

import re
from math import isnan, log10
from typing import NamedTuple

from costline.data.tables.values.numerals import parse_numeral

_NUMBER = r"\s*+([$€£]?[0-9.][0-9.,]{0,30}+%?)\s*+"
_GIVE_OR_TAKE = re.compile(rf"{_NUMBER}(?:\+/?-|±){_NUMBER}")
_THREE_POINTS = re.compile(rf"{_NUMBER}[-–/]{_NUMBER}[-–/]{_NUMBER}")
# With spaces around it, a hyphen is a minus sign.
_TWO_ENDS = re.compile(rf"{_NUMBER}(?:(?<!\s)-(?!\s)|–|to){_NUMBER}")
_DATE = re.compile(r"\s*(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/]\d\d?[-/](19|20)\d\d)\s*")
# Three numbers this close are a range in any order, since nobody divides 80 by 50 and then by 40.
_CLOSE = 3


class Range(NamedTuple):
    low: float
    mode: float | None
    high: float


def range_in(text: str) -> Range | None:
    """None for any real formula, such as 120/12/4 or 20-5."""
    found = _GIVE_OR_TAKE.fullmatch(text) or _THREE_POINTS.fullmatch(text) or _TWO_ENDS.fullmatch(text)
    numerals = [parse_numeral(one) for one in found.groups()] if found and not _DATE.fullmatch(text) else []
    numbers = [one[1] if isnan(one[0]) else one[0] for one in numerals if one]
    if not found or len(numbers) < len(found.groups()):
        return None
    if found.re is _GIVE_OR_TAKE:
        centre, spread = numbers
        spread *= centre if "%" in found[2] and "%" not in found[1] else 1
        return Range(centre - spread, centre, centre + spread)
    if found.re is _TWO_ENDS:
        return Range(numbers[0], None, numbers[1]) if numbers[0] < numbers[1] else None
    low, mode, high = ascending = sorted(numbers)
    # 185/1000/1000 brings dollars to millions.
    changes_scale = mode == high >= 1000 and log10(high) % 3 == 0
    return Range(low, mode, high) if (numbers == ascending and not changes_scale) or high <= _CLOSE * low else None
