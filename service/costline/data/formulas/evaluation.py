"""Works a formula out for every row at once."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import reduce
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from costline.columns import Column
from costline.data.export import holds_codes
from costline.data.formulas import advice, decimals, logic
from costline.data.formulas.comparing import COMPARISONS, Comparer
from costline.data.formulas.operands import (
    Floats,
    Operand,
    on_shared_labels,
    shared_unit_columns,
    unless_missing,
    wrong_type,
)
from costline.data.formulas.parsing import Formula, Operation, at_position
from costline.data.tables import Table
from costline.data.tables.values.dates import decimal_year, to_days
from costline.errors import Refusal
from costline.progress import checkpoint, stoppable

_ARITHMETIC: dict[str, Callable[..., Floats]] = {
    "+": decimals.add,
    "-": lambda left, right: decimals.add(left, -right),
    "*": np.multiply,
    "/": np.divide,
    # numpy takes anything to the power 0, and 1 to any power, to be 1, even what is missing.
    "^": lambda base, exponent: unless_missing(base**exponent, base, exponent),
    "ln": np.log,
    "log10": np.log10,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "round": decimals.rounded,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}
_KEEP_THE_UNIT = ("+", "-", "abs", "round", "min", "max")
# In a week, a month and a year.
_DAYS = ((7, 7), (30, 31), (360, 366))


class Scope(Protocol):
    """What a formula's names stand for: a table's columns, or arrays of trials."""

    @property
    def row_count(self) -> int: ...

    def column(self, name: str, as_category: bool = False) -> Column: ...


@dataclass(frozen=True)
class Evaluation:
    """`operand` has a value for every row."""

    operand: Operand
    # The rows that are missing because some arithmetic had no finite answer.
    not_finite: NDArray[np.bool_]
    # The name and the label of each `country[AE]` that is in no row.
    absent_levels: list[tuple[str, str]]


@np.errstate(all="ignore")
def evaluate(formula: Formula, scope: Scope, *, as_test: bool = False) -> Evaluation:
    """With `as_test`, the formula must give yes or no."""
    evaluator, stack = _Evaluator(scope), list[Operand]()
    for operation in formula.operations:
        checkpoint()
        first = len(stack) - operation.operands
        try:
            stack[first:] = [evaluator.step(operation, stack[first:])]
        except Refusal as refusal:
            raise at_position(operation.position, refusal) from None
    evaluator.check_levels()
    last = Operand("boolean", stack[0].truths) if as_test else stack[0]
    values = np.broadcast_to(last.values, scope.row_count).copy()
    operand = Operand(last.type, values, last.labels, last.name, unit_columns=last.unit_columns)
    return Evaluation(operand, evaluator.not_finite & np.isnan(values), list(evaluator.absent_levels))


class _Evaluator:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._comparer = Comparer(
            lambda name: scope.column(name, as_category=True),
            lambda name: isinstance(scope, Table) and holds_codes(scope.whole(name)),
        )
        self._names_with_a_level: set[str] = set()
        self.absent_levels: dict[tuple[str, str], Refusal] = {}
        self.not_finite = np.zeros(scope.row_count, dtype=bool)

    def step(self, operation: Operation, operands: list[Operand]) -> Operand:
        word = operation.word
        match operation.kind:
            case "number":
                return Operand("number", np.array(float(word)), literal=word, unit_columns=frozenset())
            case "date":
                return Operand("date", np.array(decimal_year(date.fromisoformat(word))), literal=word)
            case "truth":
                return Operand("boolean", np.array(float(word == "true")), literal=word)
            case "text":
                return _text(word)
            case "name":
                return self._column(word)
            case "level":
                return Operand("boolean", self._level(operation))
            case "among":
                tests = (self._comparer.compare("=", operands[0], one) for one in stoppable(operands[1:]))
                found = reduce(logic.either, tests)
                return Operand("boolean", found if word == "in" else 1 - found)
            case "prefix" if word != "not":
                return self._arithmetic(word, [Operand("number", np.array(0.0), unit_columns=frozenset()), *operands])
        return self._apply(word, operands)

    def check_levels(self) -> None:
        """An equation may name levels that these rows lack. But if a column has none of them, that is an error."""
        for (name, _), refusal in self.absent_levels.items():
            if name not in self._names_with_a_level:
                raise refusal

    def _column(self, name: str) -> Operand:
        try:
            column = self._scope.column(name)
        except Refusal as refusal:
            refusal.message += advice.for_unknown_name(name)
            raise
        return Operand(column.type, column.values, column.labels, column.name, unit_columns=frozenset([column.name]))

    def _level(self, operation: Operation) -> Floats:
        column = self._column(operation.word)
        name = column.name or ""
        try:
            found = self._comparer.compare("=", column, _text(operation.level))
        except Refusal as refusal:
            if refusal.code != "unknown_category":
                raise
            self.absent_levels[name, operation.level] = at_position(operation.position, refusal)
            return self._comparer.no_level(column)
        self._names_with_a_level.add(name)
        return found

    def _apply(self, word: str, operands: list[Operand]) -> Operand:
        first = operands[0]
        if word in COMPARISONS:
            return Operand("boolean", self._comparer.compare(word, *operands))
        match word:
            case "not":
                return Operand("boolean", 1 - first.truths)
            case "and" | "or":
                join = logic.both if word == "and" else logic.either
                return Operand("boolean", reduce(join, (one.truths for one in operands)))
            case "missing" if first.is_text_literal:
                raise wrong_type(f"{first.in_words}, which is never missing. {advice.NAMES_IN_BRACKETS}")
            case "missing":
                return Operand("boolean", np.asarray(np.isnan(first.values), dtype=np.float64))
            case "year":
                return _year(first)
            case "month":
                return _month(first)
            case "/" if first.is_duration and _counts_days(operands[1]):
                raise wrong_type("One date less another is in years, not days. Multiply it by 12 for months.")
            case "if":
                return _choice(first.truths, *operands[1:])
        return self._arithmetic(word, operands)

    def _arithmetic(self, word: str, operands: list[Operand]) -> Operand:
        values = np.asarray(_ARITHMETIC[word](*(one.numbers for one in operands)))
        if not (finite := np.isfinite(values)).all():
            # At once, or 1 / (1 / 0) would come out as 0.
            values = np.where(finite, values, np.nan)
            self.not_finite |= reduce(np.logical_and, (~np.isnan(one.values) for one in operands), ~finite)
        are_dates = word in ("min", "max") and all(one.type == "date" for one in operands)
        unit_columns = shared_unit_columns(operands) if word in _KEEP_THE_UNIT else None
        is_duration = word == "-" and all(one.type == "date" for one in operands)
        return Operand("date" if are_dates else "number", values, unit_columns=unit_columns, is_duration=is_duration)


def _text(text: str) -> Operand:
    return Operand("category", np.array(0.0), (text,), literal=text)


def _year(day: Operand) -> Operand:
    if not day.may_be_years:
        raise wrong_type(f"{day.in_words}, and `year` needs dates or decimal years.")
    return Operand("number", np.floor(day.values))


def _month(day: Operand) -> Operand:
    if day.type != "date":
        raise wrong_type(f"{day.in_words}, and `month` needs dates.")
    months = to_days(np.atleast_1d(day.values)).astype("datetime64[M]").astype(np.int64) % 12 + 1
    return Operand("number", unless_missing(months, day.values))


def _counts_days(divisor: Operand) -> bool:
    is_constant = divisor.type == "number" and divisor.literal is not None
    return is_constant and any(least <= divisor.values <= most for least, most in _DAYS)


def _choice(test: Floats, yes: Operand, no: Operand) -> Operand:
    """Only the chosen side can make a row missing."""
    types = {yes.type, no.type}
    if len(types) > 1 and types != {"number", "boolean"}:
        blank = " For an empty cell, write 0/0." if "" in (yes.literal, no.literal) else ""
        raise wrong_type(f"Both answers of `if` must be of one type. {yes.in_words}. {no.in_words}.{blank}")
    labels, answers = on_shared_labels(yes, no) if types == {"category"} else ((), [yes.values, no.values])
    values = unless_missing(np.where(test == 1, answers[0], answers[1]), test)
    return Operand(
        yes.type if len(types) == 1 else "number", values, labels, unit_columns=shared_unit_columns([yes, no])
    )
