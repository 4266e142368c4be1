"""What one cell's text can mean, before its column is known."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from math import nan
from typing import NamedTuple
from unicodedata import is_normalized, normalize

import polars as pl
from python_calamine import CellError

from costline.data.tables.values.dates import DATE_START, parse_date
from costline.data.tables.values.numerals import CURRENCY, DASHES, parse_numeral
from costline.progress import checkpoint, stoppable

# Plain integers, since they fill arrays. A placeholder, such as n/a, is missing among values but a label among text.
BLANK, NUMBER, DATE, BOOLEAN, DASH, PLACEHOLDER, ERROR, TEXT = KINDS = range(8)

_BOOLEANS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_PLACEHOLDERS = re.compile(
    r"n[./]?a\.?|n[./]?d\.?|nan|nat|null|none|nil|<na>|\\n|tb[acdr]|unk(nown)?|missing|pending|no data"
    r"|not (available|applicable|known|reported)|[+-]?(inf|infinity|∞)|[?.…*]+"
)
_ERROR = re.compile(r"#(N/A|NV|[A-Z/0_]+[!?]|GETTING_DATA|#+)|Err:\d{3}")
_DASH = re.compile(rf"({CURRENCY})? ?[{DASHES}]{{1,3}} ?({CURRENCY})?")
_RULE = re.compile(r":?[-=_]{3,}:?")
_DIGIT = re.compile(r"[0-9]")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff]")
_FROM_FULL_WIDTH = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0xFFE5: 0xA5}
_FULL_WIDTH = "！-～￥"
_ZERO_FRACTION = re.compile(r"(-?[0-9]+)\.0+")
_LONGEST_VALUE = 400

_WORDS = r"^\p{L}( ?[^\p{C}\p{Z}])*$"
_MAY_BE_VALUE = (
    rf"^({CURRENCY}|Err:|PT)[^A-Za-z]|[{_FULL_WIDTH}]"
    rf"|(?i)^{DATE_START}|^({'|'.join(_BOOLEANS)}|{_PLACEHOLDERS.pattern})$"
)
# Outside these alphabets a letter may fold to something other than its lower case, as ß does to ss.
_NEEDS_MORE_THAN_LOWER_CASE = rf"[\p{{Cased}}--[A-Za-zÀ-Þà-ňŊ-žЀ-џ]]|[{_FULL_WIDTH}]|\.0*$"


class Cell(NamedTuple):
    """`first` is its value with a decimal point or the day first, and `second` with a comma or the month first."""

    kind: int
    text: str
    first: float = nan
    second: float = nan
    currency: str = ""
    unit: str = ""
    is_accounting_dash: bool = False


def parse_cell(raw: str) -> Cell:
    text = tidy(unescaped(raw))
    if not text or _RULE.fullmatch(text):
        return Cell(BLANK, "")
    if len(text) > _LONGEST_VALUE:
        return Cell(TEXT, text)
    plain = _from_full_width(text)
    if _DIGIT.search(plain):
        # Exports write '007 or ="007" to keep a spreadsheet from changing the digits.
        if numeral := parse_numeral(plain.lstrip("'=").strip('"') if plain[0] in "'=" else plain):
            return Cell(NUMBER, text, *numeral)
        if readings := parse_date(plain):
            return Cell(DATE, text, *readings)
    else:
        word = plain.lower()
        if word in _BOOLEANS:
            return Cell(BOOLEAN, text, _BOOLEANS[word], _BOOLEANS[word])
        if _PLACEHOLDERS.fullmatch(word):
            return Cell(PLACEHOLDER, text)
        # An accounting format writes zero as a dash after the currency, or padded to the decimals' width.
        if dash := _DASH.fullmatch(plain):
            return Cell(DASH, text, is_accounting_dash=any(dash.groups()) or raw.endswith("  "))
    return Cell(ERROR if _ERROR.fullmatch(plain) else TEXT, text)


def are_plain_names(texts: pl.Series) -> pl.Series:
    """True only for a text that is tidy and is no value, so that it needs no parsing."""
    return texts.str.contains(_WORDS) & ~texts.str.contains(_MAY_BE_VALUE) & (texts.str.normalize("NFC") == texts)


def unescaped(text: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def without_invisibles(text: str) -> str:
    """Without characters that no one can see, and that a database may refuse."""
    return text if text.isprintable() else _INVISIBLE.sub("", text)


def _from_full_width(text: str) -> str:
    return text if text.isascii() else text.translate(_FROM_FULL_WIDTH)


def tidy(text: str) -> str:
    return " ".join(normalize("NFC", without_invisibles(text)).split())


def all_tidied(texts: list[str]) -> list[str]:
    """Most lists are tidy already, which is quick to see."""
    joined = " ".join(["", *texts, ""])
    is_tidy = joined.isprintable() and "  " not in joined and is_normalized("NFC", joined)
    return texts if is_tidy else list(map(tidy, stoppable(texts)))


def label_of(text: str) -> str:
    """A tidy text as a category. An error is no label."""
    return "" if text.startswith(("#", "Err:")) and _ERROR.fullmatch(text) else text


def label_key(label: str) -> str:
    """The same for all spellings of one label. 1.0 is 1, but 1.10 is not 1.1."""
    whole = label[-1:] == "0" and _ZERO_FRACTION.fullmatch(label)
    return whole[1] if whole else _from_full_width(label).casefold().removesuffix(".")


def label_keys(labels: Sequence[str]) -> pl.Series:
    """The `label_key` of each, which for most is only a matter of case."""
    checkpoint()
    texts = pl.Series(labels, dtype=pl.String)
    others = texts.str.contains(_NEEDS_MORE_THAN_LOWER_CASE).arg_true()
    return texts.str.to_lowercase().scatter(others, list(map(label_key, stoppable(texts.gather(others).to_list()))))


def number_text(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")


def text_of(value: object) -> str:
    """A typed cell from JSON or a workbook, as it would be written."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return number_text(float(value))
    if isinstance(value, date):
        return (value.date() if isinstance(value, datetime) else value).isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, CellError):
        return value.value
    return "" if value is None else str(value)
