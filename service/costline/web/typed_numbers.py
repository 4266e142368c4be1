"""Numbers as people type them. Each reader raises `ValueError` with the way out."""

from math import isnan

from costline.tables.values.numerals import parse_numeral


def is_numeral(text: str) -> bool:
    return parse_numeral(text) is not None


def number(text: str) -> float:
    """The pages write a decimal point, so `1,200` is twelve hundred. `1,5` has only the other reading."""
    numeral = parse_numeral(text)
    if numeral is None:
        raise ValueError("Type a number, such as 1,200 or 0.85.")
    with_point, with_comma, _, unit = numeral
    # In a model whose costs are in millions, $5M is 5 and not 5,000,000.
    if unit not in ("", "%"):
        raise ValueError("Type the number alone, in the unit of the figures beside it.")
    return with_comma if isnan(with_point) else with_point


def whole(text: str) -> int:
    value = number(text)
    if not value.is_integer():
        raise ValueError("Type a whole number.")
    return int(value)


def share(text: str) -> float:
    value = number(text)
    if abs(value) > 1 and "%" not in text:
        raise ValueError(f"Type {value:g}% if that is what you mean, or a fraction such as 0.3.")
    return value


def percentile(text: str) -> float:
    """`80`, `80%` and `P80` are all 80."""
    return number(text.lstrip("Pp").rstrip("% "))


def measure(text: str, greatest: float | None) -> float:
    """A model's input. Past projects may give 80% as 0.8 or as 80, and only their `greatest` tells which."""
    if "%" in text and (greatest is None or greatest > 1):
        raise ValueError("Leave out the % sign, and type the number as the past projects have it.")
    return number(text)
