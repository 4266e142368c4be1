"""Compares numbers, dates and labels."""

from collections.abc import Callable
from datetime import date
from functools import cache

import numpy as np

from costline.columns import Column, Names, did_you_mean, folded
from costline.data.formulas import advice
from costline.data.formulas.decimals import are_equal
from costline.data.formulas.operands import Floats, Operand, on_shared_labels, unless_missing, wrong_type
from costline.data.tables.values.dates import decimal_year
from costline.errors import Refusal, quoted

COMPARISONS = {
    "=": np.equal,
    "<>": np.not_equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_LIKELY_DAYS = 28
_TRUTHS = {**dict.fromkeys(("true", "yes", "y", "1"), 1.0), **dict.fromkeys(("false", "no", "n", "0"), 0.0)}


class Comparer:
    """`as_category` gives a column of numbers as the codes that they were written as, where 1.10 is not 1.1."""

    def __init__(self, as_category: Callable[[str], Column], holds_codes: Callable[[str], bool]) -> None:
        self._as_category, self._holds_codes = cache(as_category), cache(holds_codes)
        self._finder = cache(Names)

    def compare(self, sign: str, left: Operand, right: Operand) -> Floats:
        # A literal goes on the right, and otherwise a date on the left.
        if (left.literal is not None, left.type != "date") > (right.literal is not None, right.type != "date"):
            sign, left, right = _MIRRORED.get(sign, sign), right, left
        if right.literal == "":
            raise wrong_type(f"An empty cell is not empty text. {advice.BLANKS}")
        if right.is_text_literal and left.type in ("date", "boolean"):
            right = Operand(left.type, np.array(_parse_literal(right.labels[0], left)))
        if sign not in _MIRRORED and self._is_one_of_its_codes(right, left):
            left = self._labelled(left)
        if "category" not in (left.type, right.type):
            _check_dates(sign, left, right)
            _check_duration(left, right)
            difference = np.where(are_equal(left.values, right.values), 0, left.values - right.values)
            return unless_missing(COMPARISONS[sign](difference, 0), left.values, right.values)
        if sign in _MIRRORED:
            text = left if left.type == "category" else right
            raise wrong_type(f"{text.in_words}, which has no order. Test it with = or `in`.")
        codes = self._codes(left, right)
        return unless_missing(COMPARISONS[sign](*codes), *codes)

    def _is_one_of_its_codes(self, number: Operand, column: Operand) -> bool:
        """So that `wbs = 1.10` leaves out 1.1, though `cost = 12.50` finds 12.5."""
        if column.name is None or number.literal is None or not number.type == column.type == "number":
            return False
        return self._holds_codes(column.name) and number.literal in self._as_category(column.name).labels

    def no_level(self, column: Operand) -> Floats:
        """False in every row that has a label."""
        return unless_missing(0, self._labelled(column).values)

    def _codes(self, left: Operand, right: Operand) -> tuple[Floats, Floats]:
        """Both sides as label codes, which are equal where the labels are."""
        left = self._labelled(left)
        if right.literal is not None:
            return left.values, np.array(float(self._code_of(right.literal, left)))
        _, (left_codes, right_codes) = on_shared_labels(left, self._labelled(right))
        return left_codes, right_codes

    def _labelled(self, operand: Operand) -> Operand:
        if operand.type == "category":
            return operand
        if operand.name is None:
            raise wrong_type(f"{operand.in_words}, which cannot be compared with text.")
        column = self._as_category(operand.name)
        return Operand("category", column.values, column.labels, column.name)

    def _code_of(self, label: str, among: Operand) -> int:
        finder = self._finder(among.labels)
        if found := finder.matches(label) or finder.matches(label.removesuffix(".0")):
            return among.labels.index(found[0])
        owner = "The text that it is compared with" if among.name is None else f"'{among.name}'"
        hint = did_you_mean(label, among.labels)
        known = f" Its labels are {quoted(among.labels, 30)}." if among.labels else ""
        raise Refusal("unknown_category", f"{owner} has no label '{label[:200]}'.{hint}{known}")


def _parse_literal(text: str, beside: Operand) -> float:
    """A text as the date, or the yes or no, that it is compared with."""
    if beside.type == "boolean":
        if folded(text) not in _TRUTHS:
            raise Refusal("unknown_category", f"{beside.in_words}, so compare it with true or false.")
        return _TRUTHS[folded(text)]
    try:
        return decimal_year(date.fromisoformat(text))
    except ValueError:
        raise wrong_type(f"{beside.in_words}. {advice.DATES}") from None


def _check_duration(left: Operand, right: Operand) -> None:
    """Excel counts days between dates, so a large number was more likely meant as days."""
    if left.is_duration and right.literal is not None and right.values >= _LIKELY_DAYS:
        raise wrong_type(
            "One date less another is in years. For days, multiply it by 365.25. "
            "For so many years, write year(finish) - year(start)."
        )


def _check_dates(sign: str, left: Operand, right: Operand) -> None:
    """A date is compared with a date, or with a year in a way that means one thing."""
    if (left.type == "date") == (right.type == "date"):
        return
    day, other = (left, right) if left.type == "date" else (right, left)
    if day.literal is not None:
        raise wrong_type(f"{other.in_words}, and {day.literal} is a date. Compare a year with a year.")
    if not other.may_be_years:
        raise wrong_type(f"{day.in_words}, and the other side is no date or year. {advice.DATES}")
    # `start <= 2015` reads as "in 2015 or before", but would stop at its first day.
    if sign not in ("<", ">=") and not (other.values % 1 > 0).any():
        raise wrong_type("A year is not one day. Compare year(date) with the year, or the date with '2024-12-31'.")
