"""Numbers as people type them. Each reader raises a `ValueError` that says what to type instead."""

import re
from collections.abc import Callable
from decimal import Decimal
from math import isnan

from costline.data.tables.values.numerals import parse_numeral

_MOST_DIGITS = 20
# Beyond this, 0.5 is more likely half a percent than half.
_FASTEST_GROWTH = 0.1
_STEEPEST_SLOPE = 0.5


def is_numeral(text: str) -> bool:
    return parse_numeral(text) is not None


def ratio(text: str) -> float:
    """The pages write a decimal point, so `1,200` is twelve hundred. `1,5` has only the other reading."""
    numeral = parse_numeral(text)
    if numeral is None:
        raise ValueError("Type a number, such as 1,200 or 0.85.")
    with_point, with_comma, currency, unit = numeral
    # Nothing here converts: where costs are in $M, neither $5,000,000 nor €5 is the number that it shows.
    if currency or unit not in ("", "%"):
        raise ValueError("Type the number alone, with no currency or unit, in the unit of the figures beside it.")
    return with_comma if isnan(with_point) else with_point


def number(text: str) -> float:
    """An amount. Whoever types 10% for one means a tenth of something else, and not 0.1."""
    value = ratio(text)
    if "%" in text:
        raise ValueError("Type the amount itself, and not a percentage.")
    return value


def whole(text: str) -> int:
    # A seed has more digits than a float holds.
    if text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS:
        return int(text)
    value = number(text)
    if not value.is_integer():
        raise ValueError("Type a whole number.")
    return int(value)


def share(text: str) -> float:
    value = ratio(text)
    if abs(value) > 1 and "%" not in text:
        raise ValueError(f"Type {value:g}% if that is what you mean, or a fraction such as 0.3.")
    return value


def yearly_rate(text: str) -> float:
    value = ratio(text)
    if abs(value) > _FASTEST_GROWTH and "%" not in text:
        raise ValueError(f"Type it with the sign: {value:g}%, if that is what you mean.")
    return value


def slope(text: str) -> float:
    """A learning slope. Some books give its complement or its exponent, which would pass for a very steep one."""
    value = share(text)
    if value < _STEEPEST_SLOPE:
        raise ValueError("Type the slope: 85% if each doubling of the units takes 15% off the cost.")
    return value


def as_percentage(fraction: float) -> str:
    """Such as `12.5%`, with every digit, so that `ratio` reads back the same number."""
    return f"{Decimal(repr(fraction)).scaleb(2).normalize():f}%"


def percentile(text: str) -> float:
    """`80`, `80%` and `P80` are all 80."""
    return number(text.lstrip("Pp").rstrip("% "))


def measure(text: str, greatest: float | None) -> float:
    """A model's input. Past projects may give 80% as 0.8 or as 80, and only their `greatest` tells which."""
    value = ratio(text)
    if "%" in text and (greatest is None or greatest > 1):
        raise ValueError("Leave out the % sign, and type the number as the past projects have it.")
    return value


def listed(text: str, reader: Callable[[str], float]) -> list[float]:
    """Separated by commas or spaces. Only between semicolons is a comma a decimal mark."""
    items = re.split(";" if ";" in text else r"[,\s]", re.sub(r"\s%", "%", " ".join(text.split())))
    return [reader(item.strip()) for item in items if item.strip()]
