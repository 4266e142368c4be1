"""What an estimate's inputs, costs and multipliers can be: a constant, a distribution or a formula."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from costline.columns import Column, ColumnType, Names, did_you_mean, folded
from costline.data.formulas.advice import for_unknown_name
from costline.data.formulas.evaluation import evaluate
from costline.data.formulas.parsing import Formula, parse
from costline.data.tables import column_from_cells
from costline.errors import Refusal, quoted
from costline.estimation.arrays import Floats
from costline.limits import Limits
from costline.simulation.distributions import Quantity, quantity
from costline.simulation.sources import Source, Sources, Trials
from costline.specs.estimates import Distribution
from costline.specs.outline import Outline

# As arithmetic, 2024-01-31 would be the year 1992.
_DATE = re.compile(r"\s*(\d{4}([-/])\d\d?\2\d\d?|\d\d?([-/])\d\d?\3\d{4})\s*")

# Gives an input's or an element's value in the trials at hand. One that is the same in all of them may have one entry.
Read = Callable[[str], Column]


@dataclass(frozen=True)
class Constant:
    column: Column

    def at(self, trials: Trials, read: Read) -> Column:
        return self.column


@dataclass(frozen=True)
class RandomValue:
    """A distribution. `draw` replaces its row of scores by its values before anything reads it."""

    quantity: Quantity
    source: int

    def at(self, trials: Trials, read: Read) -> Column:
        if trials.scores is None:
            return Column("", "number", np.array([self.quantity.centre]))
        return Column("", "number", trials.scores[self.source])


@dataclass(frozen=True)
class FormulaValue:
    formula: Formula
    # The input or element that each name in it means.
    meanings: dict[str, str]

    def at(self, trials: Trials, read: Read) -> Column:
        first, *rest = self.formula.operations
        if first.kind == "name" and not rest:
            # The usual formula only names an input, whose values have been checked.
            column = read(self.meanings[first.word])
            return Column("", column.type, column.values.copy(), column.labels)
        result = evaluate(self.formula, _Operands({word: read(name) for word, name in self.meanings.items()})).operand
        if np.isnan(result.values).any():
            when = "" if trials.scores is None else " in some trials. Narrow the distributions that it reads"
            raise Refusal("invalid_formula", f"The formula has no finite answer, as when it divides by zero{when}.")
        return Column("", result.type, result.values, result.labels)


Value = Constant | RandomValue | FormulaValue


@dataclass(frozen=True)
class _Operands:
    columns: dict[str, Column]

    @property
    def row_count(self) -> int:
        return max((len(column.values) for column in self.columns.values()), default=1)

    def column(self, name: str, as_category: bool = False) -> Column:
        column = self.columns[name]
        if as_category and column.type != "category":
            raise Refusal("invalid_formula", f"'{name}' is no text, so compare it with a number.")
        return column


class ValueParser:
    """Parses a request's numbers, formulas and distributions, and collects the sources of uncertainty."""

    def __init__(self, inputs: list[str], outline: Outline, limits: Limits) -> None:
        self._names, self._limits = inputs + outline.labels, limits
        self._inputs, self._outline = Names(inputs), outline
        self.sources = Sources(limits)
        self._calculated: dict[str, FormulaValue] = {}
        seen = set()
        for name in inputs:
            if (elements := outline.named(name)) or folded(name) in seen:
                path = ("elements", elements[-1], "name") if elements else ("inputs", name)
                message = f"Give each input and element a name of its own: '{folded(name)}'."
                raise Refusal("invalid_request", message, path=path)
            seen.add(folded(name))

    def is_input(self, name: str) -> bool:
        return bool(self._inputs.matches(name))

    def is_name(self, word: str) -> bool:
        return self.is_input(word) or bool(self._outline.named(word))

    def knows(self, reference: str) -> bool:
        """Whether it is a name or a code."""
        return self.is_input(reference) or bool(self._outline.matches(reference))

    def meaning(self, name: str) -> str:
        found = [*self._inputs.matches(name), *(self._outline.labels[one] for one in self._outline.matches(name))]
        if len(found) == 1:
            return found[0]
        if found:
            way_out = "Refer to it by a code or a name that nothing else has."
            raise Refusal("invalid_request", f"'{name}' could mean {quoted(found)}. {way_out}")
        close = did_you_mean(name, self._names)
        hint = close or for_unknown_name(name) or " Text goes in single quotes."
        raise Refusal("unknown_column", f"No input or element is named '{name[:200]}'.{hint}")

    def value(self, stated: bool | float | str | Distribution, source: Source) -> Value:
        if isinstance(stated, bool | float | int):
            return Constant(Column("", "boolean" if isinstance(stated, bool) else "number", np.array([float(stated)])))
        if not isinstance(stated, str):
            drawn = quantity(stated)
            return RandomValue(drawn, self.sources.add(source, drawn))
        if _DATE.fullmatch(stated):
            if day := parse_constant(stated, "date"):
                return day
            raise Refusal("invalid_formula", f"'{stated}' is no date, or reads two ways. Write it as 2024-01-31.")
        if stated not in self._calculated:
            self._calculated[stated] = self._formula(stated)
        return self._calculated[stated]

    def formula_of(self, stated: str) -> FormulaValue | None:
        """None unless that text has been parsed as a formula."""
        return self._calculated.get(stated)

    def _formula(self, stated: str) -> FormulaValue:
        formula = parse(stated, self._limits)
        numbers = [one.word for one in formula.operations if one.kind == "number"]
        # In 1.1 * Design it is a factor, but 1.1 + 1.2 may well mean two elements.
        may_be_codes = [] if formula.names else [word for word in numbers if len(word) > 2 and not word.endswith(".0")]
        if both := [*filter(self.is_name, numbers), *filter(self._outline.coded, may_be_codes)]:
            number = both[0] + ("0" if "." in both[0] else ".0")
            detail = (
                f"{both[0]} is a number and also a name. Write [{both[0]}] for the name, or {number} for the number."
            )
            raise Refusal("invalid_formula", detail)
        return FormulaValue(formula, {word: self.meaning(word) for word in formula.names})


def parse_constant(cell: bool | float | str, column_type: ColumnType) -> Constant | None:
    """Parses a cell by the rules that a prediction uses. None if it is not of that type."""
    try:
        column = column_from_cells("", [cell], column_type)
    except Refusal:
        return None
    return None if np.isnan(column.values).any() else Constant(column)


def names_read(*values: Value | None) -> list[str]:
    return [name for value in values if isinstance(value, FormulaValue) for name in value.meanings.values()]


def bits_of(bits: int) -> Iterator[int]:
    """The places in a set that is held as an integer's bits, ascending."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def amounts(column: Column) -> Floats:
    if column.type in ("category", "date"):
        raise Refusal("invalid_formula", "This gives text or a date, where an amount is needed.")
    return column.values
