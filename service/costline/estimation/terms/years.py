"""Recognises a column of calendar years, which is no size: its log would give a term such as year^-66."""

import re

from costline.columns import Column

_EARLIEST, _LATEST = 1500, 2300
_WORD = re.compile(r"[A-ZÀ-Þ]+(?![a-zß-ÿ])|[A-ZÀ-Þ]?[a-zß-ÿ]+")
_YEAR = re.compile(r"\w*year(?!ly)\w*|yrs?|fy|vintage|\w*jahr|jaar|ann[ée]e|a[nñ]o|anno|år")


def holds_years(column: Column, least: float, greatest: float) -> bool:
    """Whether it is named as a year, and the rows that are fitted have four-digit years from `least` to `greatest`."""
    if column.type != "number" or not _EARLIEST <= least <= greatest <= _LATEST:
        return False
    words = [word.lower() for word in _WORD.findall(column.name)]
    # Hours a year are a rate, and may well be about 2,000.
    is_a_rate = bool({"per", "hours", "hrs"} & set(words)) or bool(re.search(r"/\s*y", column.name, re.IGNORECASE))
    return not is_a_rate and any(map(_YEAR.fullmatch, words))
