"""Tells when two units differ only in scale, as USD K and USD M do."""

import re
from typing import NamedTuple

from costline.columns import folded
from costline.data.tables.values.numerals import CURRENCY, POWERS

_POWERS = POWERS | {"mio": 6, "mil": 6, "mln": 6, "000": 3, "000000": 6}
# A bare $ or ¥ may be any of several currencies, so each is the same only as itself.
_CODES = {"us$": "usd", "€": "eur", "euro": "eur", "euros": "eur", "£": "gbp", "₹": "inr"}
_CURRENCY = re.compile(rf"{CURRENCY}|dollars?|euros?|pounds?|yen", re.IGNORECASE)
_SCALE = "|".join(sorted(_POWERS, key=len, reverse=True))
# As in $M and kEUR.
_JOINED = re.compile(rf"({_SCALE})?({CURRENCY})((?:{_SCALE})s?)?", re.IGNORECASE)


class _Unit(NamedTuple):
    words: tuple[str, ...]
    power: int


def scale_between(own: str, other: str) -> float | None:
    """What one of `own` is worth in `other`. None unless they differ in nothing but scale."""
    one, two = _parsed(own), _parsed(other)
    return 10.0 ** (one.power - two.power) if one.words == two.words else None


def without_scale(unit: str) -> tuple[str, ...]:
    return _parsed(unit).words


def is_currency(unit: str) -> bool:
    return any(map(_CURRENCY.fullmatch, without_scale(unit)))


def _parsed(unit: str) -> _Unit:
    words: list[str] = []
    for word in re.findall(r"[^\s,()'’_-]+", folded(unit)):
        words += filter(None, joined.groups()) if (joined := _JOINED.fullmatch(word)) else [word]
    scales = [word for word in words if word.removesuffix("s") in _POWERS]
    rest = tuple(_CODES.get(word, word) for word in words if word not in (*scales, "of", "in"))
    # Alone, m may be metres.
    if not rest:
        return _Unit(tuple(words), 0)
    return _Unit(rest, sum(_POWERS[word.removesuffix("s")] for word in scales))
