"""Spells an equation as a person writes it: raised exponents, and each category looked up in a table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod

import numpy as np

from costline.data.formulas.spelling import name_in_formula
from costline.estimation.arrays import Floats
from costline.estimation.terms.design import Factor, Input, Term
from costline.estimation.terms.notation import SAFE_EXPONENT, LevelStep, Notation
from costline.reports.wording import clipped

_LONGEST_NAME = 200
# Crossed ratings can have far more combinations than terms. Past this, the terms are the shorter way to say it.
_MOST_COMBINATIONS = 2_000
# A user's text is held as a numbered placeholder until the end, so it is never parsed as arithmetic.
_MARK = r"«\d+»"
_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?"
_EXPONENT = rf"\^(?:\([^()]*\)|{_MARK}|{_NUMBER})"
_MARKS_AND_EXPONENTS = re.compile(f"({_MARK}|{_EXPONENT})")
# As an exponent, a divisor or a base, 8e-07 must stay in one piece. Those are matched first, and left alone.
_POWERS_OF_TEN = re.compile(rf"{_EXPONENT}|/ {_NUMBER}|{_NUMBER}\^(?=«)|([\d.]+)e([-+]\d+)")
_NO_BREAK = "\u00a0"
_RESPELLINGS = (
    (rf"(?<!\w)\(({_MARK}\^{_NUMBER})\)(?!\^)", r"\1"),
    (r"ln\(\(([^()]*)\)\)", r"ln(\1)"),
    (rf"sqrt\(({_MARK})\)(?!\^)", r"√\1"),
    (r"sqrt\(\(([^()]*)\)\)(?!\^)", r"√(\1)"),
    # Spaces that do not break keep a shifted input whole, and start each new line with its operator.
    (rf"\(({_MARK}) ([-+]) ({_NUMBER})\)", f"(\\1{_NO_BREAK}\\2{_NO_BREAK}\\3)"),
    (r" ([-+*/]) ", f" \\1{_NO_BREAK}"),
    (r"\*", "×"),
)
# What a term reads: its categories, and its numeric factors.
_Reads = tuple[tuple[int, ...], tuple[Factor, ...]]


@dataclass(frozen=True)
class Piece:
    """A run of an equation that is set in one style."""

    text: str
    is_name: bool = False
    is_raised: bool = False

    @property
    def typed(self) -> str:
        """For a cell, which has no raised text."""
        text = self.text if self.is_name else self.text.replace(_NO_BREAK, " ")
        if not self.is_raised:
            return text
        return f"^{text}" if self.is_name or re.fullmatch(_NUMBER, text) else f"^({text})"


@dataclass(frozen=True)
class Lookup:
    """What a symbol of the equation stands for: a value at each of the `combinations` of some categories."""

    symbol: str
    categories: tuple[int, ...]
    values: Floats
    # For a level that the categories do not list.
    otherwise: float


def combinations(inputs: Sequence[Input], categories: Sequence[int]) -> list[tuple[int, ...]]:
    return list(product(*(range(len(inputs[index].levels)) for index in categories)))


@dataclass(frozen=True)
class _Effect:
    """What some categories add to the line, for each unit of the numeric factors that they multiply."""

    categories: tuple[int, ...]
    numeric: Term
    values: Floats


class HandNotation(Notation):
    """Collects the `lookups` and `definitions` that its text refers to. A `line_symbol` stands in for the line."""

    def __init__(self, inputs: Sequence[Input], digits: int, line_symbol: str = "") -> None:
        super().__init__(inputs, digits)
        self._line_symbol = line_symbol
        self.definitions: list[str] = []
        self._names: list[str] = []
        self.lookups: list[Lookup] = []

    def mark(self, name: str) -> str:
        self._names.append(clipped(name, _LONGEST_NAME))
        return f"«{len(self._names) - 1}»"

    def pieces(self, text: str) -> list[Piece]:
        text = _POWERS_OF_TEN.sub(lambda found: f"{found[1]} * 10^({int(found[2])})" if found[1] else found[0], text)
        for pattern, spelling in _RESPELLINGS:
            text = re.sub(pattern, spelling, text)
        return [self._piece(part) for part in _MARKS_AND_EXPONENTS.split(text) if part]

    def _piece(self, part: str) -> Piece:
        is_raised = part.startswith("^")
        text = part[1:].removeprefix("(").removesuffix(")") if is_raised else part
        if re.fullmatch(_MARK, text):
            return Piece(self._names[int(text[1:-1])], is_name=True, is_raised=is_raised)
        return Piece(text.replace("-", "−"), is_raised=is_raised)

    def number(self, value: float) -> str:
        text = super().number(value)
        if abs(value) >= 1e9:
            return np.format_float_scientific(float(text), trim="-")
        return f"{float(text):,}".removesuffix(".0") if abs(value) >= 1e4 else text

    def read(self, index: int) -> str:
        return self.mark(name_in_formula(self.inputs[index].name))

    def indicator(self, index: int, level: int) -> str:
        return self.mark(f"If({self.inputs[index].name} is {self.inputs[index].levels[level]})")

    def sum_over_lot(self, exponent: str, step: LevelStep | None = None) -> str:
        self.definitions.append(f"Σ adds over the units u from {self.read(0)} to {self.read(1)}")
        if step is None:
            return f"Σ(u^{exponent})"
        self.definitions.append(f"k is {self.number(step.factor)} for a unit after {step.last_unit:,.0f}, and else 1")
        return f"Σ(k * u^{exponent})"

    def line(self, constant: float, slopes: Floats, terms: Sequence[Term]) -> str:
        slopes, effects = self._without_categories(slopes, terms)
        parts = [self._added(effect) for effect in effects]
        if constant or slopes.any() or not parts:
            parts.insert(0, super().line(constant, slopes, terms))
        if not self._line_symbol:
            return " + ".join(parts)
        self.definitions.append(f"{self._line_symbol} = {' + '.join(parts)}")
        return self._line_symbol

    def term_by_term(self, constant: float, slopes: Floats, terms: Sequence[Term]) -> str:
        """A line that needs no table."""
        return super().line(constant, slopes, terms)

    def multipliers(self, slopes: Floats, terms: Sequence[Term]) -> list[str]:
        slopes, effects = self._without_categories(slopes, terms)
        return [*super().multipliers(slopes, terms), *map(self._multiplied, effects)]

    def _added(self, effect: _Effect) -> str:
        if effect.numeric.factors:
            return f"{self._looked_up('Slope', effect, effect.values, 0)} * {self.term(effect.numeric)}"
        return self._looked_up("Amount", effect, effect.values, 0)

    def _multiplied(self, effect: _Effect) -> str:
        if effect.numeric.factors or np.abs(effect.values).max() >= SAFE_EXPONENT:
            return self.call("exp", self._added(effect))
        return self._looked_up("Factor", effect, np.exp(effect.values), 1)

    def _looked_up(self, word: str, effect: _Effect, values: Floats, otherwise: float) -> str:
        names = ", ".join(clipped(self.inputs[index].name, 60) for index in effect.categories)
        earlier = sum(one.symbol.startswith(word) and one.symbol.endswith(f"({names})") for one in self.lookups)
        symbol = f"{word}{earlier + 1 if earlier else ''}({names})"
        self.lookups.append(Lookup(symbol, effect.categories, values, otherwise))
        return self.mark(symbol)

    def _without_categories(self, slopes: Floats, terms: Sequence[Term]) -> tuple[Floats, list[_Effect]]:
        """Gathers the categories' terms into effects. Returns those, and the slopes with zero in their places."""
        slopes, effects = slopes.copy(), []
        for (categories, numeric), places in self._grouped(slopes, terms).items():
            levels = np.array(combinations(self.inputs, categories), dtype=float).T
            values = np.zeros(levels.shape[1])
            for place in places:
                own = (factor for factor in terms[place].factors if factor.input in categories)
                parts = [replace(factor, input=categories.index(factor.input)).evaluate(levels) for factor in own]
                values += slopes[place] * np.prod(parts, axis=0)
            effects.append(_Effect(categories, replace(terms[places[0]], factors=numeric), values))
            slopes[places] = 0
        return slopes, effects

    def _grouped(self, slopes: Floats, terms: Sequence[Term]) -> dict[_Reads, list[int]]:
        """The places of the terms that one table can stand for."""
        groups = defaultdict(list)
        for place in np.flatnonzero(slopes).tolist():
            factors = terms[place].factors
            categories = tuple(sorted({one.input for one in factors if self.inputs[one.input].type == "category"}))
            sizes = [len(self.inputs[index].levels) for index in categories]
            if len(sizes) == 1 or (sizes and prod(sizes) <= _MOST_COMBINATIONS):
                groups[categories, tuple(one for one in factors if one.input not in categories)].append(place)
        return groups
