"""Turns the predictors of a request into terms, freezing their levels, knots and ranges."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count, product
from math import floor, log10, prod

import numpy as np

from costline.columns import Column, ColumnSource, folded
from costline.errors import Refusal, quoted, within
from costline.estimation.arrays import Ints
from costline.estimation.faults import invalid, moved_to
from costline.estimation.sample.checks import Fault, refuse_rows
from costline.estimation.sample.levels import UNKNOWN_LEVEL, find_level, level_codes, level_text
from costline.estimation.terms.columns_read import as_inputs, by_name, cells_in, columns_of, parts_of
from costline.estimation.terms.constraints import FIXED_AND_BOUNDS, constrained, with_slope
from costline.estimation.terms.design import Factor, Group, Input, Term, Terms
from costline.estimation.terms.notation import exact
from costline.estimation.terms.years import holds_years
from costline.limits import Limits
from costline.messages import option
from costline.specs.fitting import ColumnPredictor, InteractionPredictor, Lots, Predictor, Transform

UNIT_TERM, LOT_SIZE_TERM = "log(unit)", "log(lot size)"
UNIT_FIELDS = option("first_unit", "first_unit") + " and " + option("last_unit", "last_unit")
# Raw powers of x cancel by this much before a polynomial is written about the middle of its data.
_CANCELLATION = 1e3
_KNOTS_TO_COME = (0.0, 0.0, 0.0)

Named = tuple[str, Factor]


def transformed_name(name: str, transform: str) -> str:
    return name if transform == "none" else f"{transform}({name})"


def lot_terms(lots: Lots) -> list[Term]:
    unit, size = Term(UNIT_TERM, 0, (Factor(0, "unit"),)), Term(LOT_SIZE_TERM, 1, (Factor(0, "lot_size"),))
    unit, size = with_slope(unit, lots.learning_slope), with_slope(size, lots.rate_slope)
    return [unit, size] if lots.has_rate else [unit]


@dataclass(frozen=True)
class Coding:
    """What the form and the method ask of the terms."""

    # For a numeric predictor that names none.
    transform: Transform
    intercept: bool
    # Whether a polynomial far from zero may be written about the middle of its data.
    centred: bool
    # Whether each level has a term, measured from their average.
    about_average: bool
    # The names of the parameters that are no term's.
    reserved: tuple[str, ...]


class Binder:
    """Builds the terms of one list of predictors from the training rows."""

    def __init__(self, source: ColumnSource, rows: Ints, limits: Limits, coding: Coding) -> None:
        self._source, self._rows, self._limits, self._coding = source, rows, limits, coding
        self._inputs: list[Input] = []
        # By the name that a predictor uses.
        self._positions: dict[str, int] = {}
        self._columns: dict[str, Column] = {}
        # By input: the options of its own predictor, which a part of an interaction takes when named by itself.
        self._mains: dict[int, ColumnPredictor] = {}
        # With no intercept, the first category keeps all of its levels to stand in for one.
        self._has_baseline = coding.intercept

    def bind(self, predictors: Sequence[Predictor], lots: Lots | None) -> Terms:
        with within("predictors"):
            self._check_size(len(predictors))
        self._columns = columns_of(self._source, predictors, lots)
        distinct = {column.name: column for column in self._columns.values()}
        self._inputs = as_inputs(list(distinct.values()), self._rows)
        if lots and self._columns[lots.first_unit].name == self._columns[lots.last_unit].name:
            self._inputs.insert(0, self._inputs[0])
        places = {known.name: place for place, known in enumerate(self._inputs)}
        self._positions = {name: places[column.name] for name, column in self._columns.items()}
        terms = self._lots(lots) if lots else []
        groups = [Group(term.name) for term in terms]
        parts = [parts_of(predictor) for predictor in predictors]
        columns = [frozenset(map(self._input, own)) for own in parts]
        mains = {self._input(own[0]): place for place, own in reversed(list(enumerate(parts))) if len(own) == 1}
        self._mains = {index: parts[place][0] for index, place in mains.items()}
        for place in [*mains.values(), *(place for place, own in enumerate(parts) if len(own) > 1)]:
            for part in parts[place]:
                if part.order or part.pool:
                    with _within_predictor(place, parts[place]):
                        self._note_kind_of_category(part)
        uses, offset = Counter(columns), len(groups)
        for place, (predictor, own, read) in enumerate(zip(predictors, parts, columns, strict=True)):
            name = ":".join(self._columns[part.column].name for part in own)
            stated = predictor if isinstance(predictor, InteractionPredictor) else own[0]
            about_average = self._inputs[self._input(own[0])].pooled
            about_average |= self._coding.about_average and not stated.has_constraint
            made: list[tuple[str, tuple[Factor, ...]]]
            with _within_predictor(place, own):
                if len(own) == 1:
                    made = [(term, (factor,)) for term, factor in self._main_effect(own[0], about_average)]
                else:
                    made = self._interaction(own, set(uses), about_average)
            contained = tuple(offset + index for index, other in enumerate(columns) if other < read) if own[1:] else ()
            with within("predictors", place):
                terms += constrained([Term(term, len(groups), factors) for term, factors in made], stated, name)
                self._check_size(len(terms))
            groups.append(Group(made[0][0] if uses[read] > 1 and made else name, contained, about_average))
        named = _with_unique_names(terms, self._inputs, self._coding.reserved, offset)
        return Terms(tuple(self._inputs), named, tuple(groups))

    def _check_size(self, count: int) -> None:
        way_out = "Use fewer predictors, or categories with fewer levels."
        self._limits.check("max_terms", count, "terms", way_out)
        self._limits.check("max_cells", count * len(self._rows), "cells in the design", way_out)

    def _lots(self, lots: Lots) -> list[Term]:
        if any(known.type != "number" for known in self._inputs[:2]):
            field = "last_unit" if self._inputs[0].type == "number" else "first_unit"
            raise invalid(UNIT_FIELDS + " must name columns of numbers.", "lots", field)
        return lot_terms(lots)

    def _input(self, part: ColumnPredictor) -> int:
        return self._positions[part.column]

    def _note_kind_of_category(self, part: ColumnPredictor) -> None:
        index, column = self._input(part), self._columns[part.column]
        known = self._inputs[index]
        if known.type != "category":
            raise invalid(
                f"'{known.name}' takes an order or a pool only as a category.", "order" if part.order else "pool"
            )
        if self._mains.get(index, part).order != part.order and part.order:
            raise invalid(f"Give the order of '{known.name}' once, on its own predictor.", "order")
        if part.pool:
            self._inputs[index] = replace(known, pooled=True)
        if part.order:
            self._mains.setdefault(index, part)
            self._inputs[index] = _rating(column, part.order, self._rows)

    def _is_nominal(self, index: int) -> bool:
        """A category whose levels have no order."""
        return self._inputs[index].type == "category" and not (index in self._mains and self._mains[index].order)

    def _main_effect(self, part: ColumnPredictor, about_average: bool) -> list[Named]:
        if self._is_nominal(self._input(part)):
            every = about_average or not self._has_baseline
            self._has_baseline |= not about_average
            return self._levels(part, every)
        name, factor = self._numeric(part)
        if part.polynomial and part.spline:
            raise invalid(f"'{part.column}' can be a polynomial or a spline, not both.", "spline")
        degree = part.polynomial or part.spline or 1
        if degree == 1:
            return [(name, factor)]
        with within("polynomial" if part.polynomial else "spline"):
            self._limits.check("max_polynomial_degree", degree, "as a curve's degree", "Use a lower one.")
        if part.spline:
            bend = replace(factor, knots=_KNOTS_TO_COME)
            return [(name, factor), *((f"spline({name}, {index})", bend) for index in range(1, degree))]
        center = self._center(factor, degree)
        return [
            (name if power == 1 else f"{name}^{power}", replace(factor, center=center, power=power))
            for power in range(1, degree + 1)
        ]

    def _numeric(self, part: ColumnPredictor) -> Named:
        index = self._input(part)
        if part.reference is not None:
            raise invalid(f"'{part.column}' has a reference level but is not categorical.", "reference")
        name, transform = self._inputs[index].name, part.transform or self._default_transform(part)
        if self._inputs[index].type == "category" and (transform != "none" or part.shift or part.spline):
            raise invalid(f"'{name}' is a rating, so it takes no transform, shift or spline.")
        if part.shift:
            name = f"{name} {'+' if part.shift > 0 else '-'} {exact(abs(part.shift))}"
        return transformed_name(name, transform), Factor(index, transform, shift=part.shift or 0.0)

    def _default_transform(self, part: ColumnPredictor) -> Transform:
        known = self._inputs[self._input(part)]
        if known.type != "number":
            return "none"
        # A shift makes an age of a year.
        if not part.shift and holds_years(self._columns[part.column], known.min or 0, known.max or 0):
            return "none"
        if not part.shift and known.min in (0, 1) and known.max in (0, 1):
            cells = cells_in(self._columns[part.column], self._rows)
            return "none" if ((cells == 0) | (cells == 1)).all() else self._coding.transform
        return self._coding.transform

    def _center(self, factor: Factor, degree: int) -> float:
        known = self._inputs[factor.input]
        if known.type == "category":
            return 0.0
        low, high = sorted(replace(factor, input=0).base(np.array([[known.min, known.max]])).tolist())
        middle, reach = (low + high) / 2, (high - low) / 2
        cancels = 0 < reach < np.inf and abs(middle) / reach + 1 > _CANCELLATION ** (1 / degree)
        if not (cancels and self._coding.centred):
            return 0.0
        return round(middle, 1 - floor(log10(reach)))

    def _levels(self, part: ColumnPredictor, every: bool) -> list[Named]:
        index = self._input(part)
        name, levels = self._inputs[index].name, self._inputs[index].levels
        if (
            part.transform not in (None, "none")
            or part.polynomial
            or part.spline
            or part.shift
            or part.categorical is False
        ):
            raise Refusal(
                "invalid_request",
                f"'{name}' is read as categories, so it takes no transform, shift, polynomial or spline. "
                "If it should hold numbers, correct its cells and upload it again.",
            )
        reference = 0 if part.reference is None else find_level(levels, part.reference)
        if reference is None:
            raise Refusal(
                "unknown_category",
                f"The reference '{part.reference}' is not a level of '{name}' in the rows fitted. "
                f"Use one of {quoted(levels, 50)}.",
                path=("reference",),
            )
        self._check_size(len(levels) - 1)
        # A lone level stays as a term, so that it is refused or set aside as a constant.
        kept = [code for code in range(len(levels)) if every or code != reference or len(levels) == 1]
        return [(f"{name}[{levels[code]}]", Factor(index, level=code)) for code in kept]

    def _interaction(
        self, parts: list[ColumnPredictor], listed: set[frozenset[int]], about_average: bool
    ) -> list[tuple[str, tuple[Factor, ...]]]:
        """As in R, a category drops its reference level only where the model has the product without that category."""
        read = frozenset(self._input(part) for part in parts)
        nominal = frozenset(filter(self._is_nominal, read))
        choices, keeps_every_level, reference_cell = [], True, []
        for part in parts:
            index = self._input(part)
            if part.polynomial or part.spline or part.has_constraint or self._inputs[index].pooled:
                raise Refusal(
                    "invalid_request",
                    "An interaction's parts cannot be polynomials, splines or pooled, and "
                    + FIXED_AND_BOUNDS
                    + " go on the interaction itself.",
                )
            own = self._mains.get(index, part) if part == by_name(part.column) else part
            if index not in nominal:
                choices.append([self._numeric(own)])
                reference_cell += choices[-1]
                continue
            every = about_average or read - {index} not in listed
            keeps_every_level &= every
            choices.append(self._levels(own, every))
            reference_cell += set(choices[-1]) - set(self._levels(own, every=False))
        self._check_size(prod(len(choice) for choice in choices))
        cells = list(product(*choices))
        if nominal and keeps_every_level and not about_average:
            # The cells add up to the product of the other parts, or to the intercept. Where that is there, one goes.
            if read - nominal in listed or (read == nominal and self._has_baseline):
                cells = [cell for cell in cells if list(cell) != reference_cell]
            self._has_baseline |= read == nominal
        return [(":".join(name for name, _ in cell), tuple(factor for _, factor in cell)) for cell in cells]


@contextmanager
def _within_predictor(place: int, parts: Sequence[ColumnPredictor]) -> Iterator[None]:
    """As `within`. An interaction's part may borrow another predictor's options, so no option of it is named."""
    try:
        yield
    except Refusal as refusal:
        raise moved_to(refusal, "predictors", place, *(("interaction",) if parts[1:] else refusal.path)) from None


def _rating(column: Column, order: Sequence[float | bool | str], rows: Ints) -> Input:
    levels = tuple(map(level_text, order))
    if len(set(map(folded, levels))) < len(levels):
        raise invalid(f"The order of '{column.name}' lists a level twice.", "order")
    rating = Input(column.name, "category", levels=levels)
    codes = level_codes(column, rating)[0][rows]
    if (unlisted := codes == UNKNOWN_LEVEL).any():
        labels = [column.labels[int(code)] for code in np.unique(column.values[rows][unlisted])]
        before, after = f"'{column.name}' is {quoted(labels)} in ", ", which its order does not list. Add that to it."
        with within("order"):
            refuse_rows([Fault("unknown_category", unlisted, before, after)], rows + 1)
    return replace(rating, unseen=tuple(np.setdiff1d(np.arange(len(levels)), codes).tolist()))


def _with_unique_names(
    terms: list[Term], inputs: Sequence[Input], reserved: Sequence[str], lot_terms: int
) -> tuple[Term, ...]:
    """A column may be called `log(cap)` or `intercept`. It is then bracketed, and other duplicates are numbered."""
    uses = Counter([*reserved, *(term.name for term in terms)])
    if len(uses) == len(reserved) + len(terms):
        return tuple(terms)
    listed = Counter((term.name, term.factors[0].input, len(term.factors)) for term in terms)
    if twice := [name for (name, *_), times in listed.items() if times > 1]:
        path = ("predictors", max(term.predictor for term in terms if term.name == twice[0]) - lot_terms)
        raise Refusal("collinear_terms", f"{quoted(twice)} is among the predictors twice. List it once.", path=path)
    named: dict[str, Term] = {}
    for term in terms:
        is_a_column = term.name == inputs[term.factors[0].input].name
        stem = f"[{term.name}]" if is_a_column and uses[term.name] > 1 else term.name
        choices = chain([stem], (f"{stem} ({number})" for number in count(2)))
        name = next(name for name in choices if name not in named)
        named[name] = term if name == term.name else replace(term, name=name)
    return tuple(named.values())
