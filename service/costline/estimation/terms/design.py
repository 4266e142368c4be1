"""The terms of a model, which turn a row's inputs into the columns of a design matrix."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from costline.columns import ColumnType
from costline.estimation.arrays import ROWS_WORTH_A_THREAD, Floats, Ints, Mask, by_items
from costline.estimation.numerics import double_double
from costline.estimation.terms.transforms import TRANSFORMS, Domain
from costline.specs.fitting import Transform
from costline.threads import in_threads

# `unit` and `lot_size` read two inputs: a lot's first unit, and its last, which is the next input.
Operation = Transform | Literal["unit", "lot_size"]


@dataclass(frozen=True)
class Input:
    """A column that the model reads. A category's values are indexes into `levels`."""

    name: str
    type: ColumnType
    min: float | None = None
    max: float | None = None
    levels: tuple[str, ...] = ()
    # A pooled category takes labels that are not among its levels.
    pooled: bool = False
    # A rating's levels stand in the order that was given. These are the ones that no row had.
    unseen: tuple[int, ...] = ()


@dataclass(frozen=True)
class Factor:
    """A level's indicator, a spline's bend, or (transform(input + shift) - center)^power.

    A rating is a category without a `level`: its index counts the steps.
    """

    input: int
    transform: Operation = "none"
    level: int | None = None
    center: float = 0.0
    power: int = 1
    # The knot where a natural spline's bend starts, and the spline's last two knots.
    knots: tuple[float, ...] = ()
    shift: float = 0.0

    @property
    def is_logged(self) -> bool:
        return self.transform in ("log", "unit", "lot_size")

    @property
    def domain(self) -> Domain | None:
        """What the shifted input must not be. A lot's units have checks of their own."""
        return None if self.transform == "unit" or self.transform == "lot_size" else TRANSFORMS[self.transform].domain

    def base(self, values: Floats) -> Floats:
        x = values[self.input]
        if self.level is not None:
            return (x == self.level).astype(float)
        match self.transform:
            case "lot_size":
                return np.log(values[self.input + 1] - x + 1)
            case "unit":
                # A rough midpoint, for starting values and leverage. The curve itself is exact.
                return 2 * np.log((np.sqrt(x - 0.5) + np.sqrt(values[self.input + 1] + 0.5)) / 2)
        return TRANSFORMS[self.transform].apply(x + self.shift if self.shift else x)

    def cubics(self) -> list[tuple[float, float]]:
        """A bend as (weight, knot) pairs of weight * max(x - knot, 0)^3: straight past the last knot."""
        start, inner, last = self.knots
        if not start < inner < last:
            return []
        unit, gap = (last - start) ** -2, last - inner
        return [(unit, start), (-unit * (last - start) / gap, inner), (unit * (inner - start) / gap, last)]

    def evaluate(self, values: Floats) -> Floats:
        x = self.base(values)
        if not self.knots:
            return x if (self.center, self.power) == (0, 1) else (x - self.center) ** self.power
        bend, highest = 0 * x, x.max(initial=-np.inf)
        for weight, knot in self.cubics():
            if not highest <= knot:
                past = np.maximum(x - knot, 0.0)
                bend += weight * past * past * past
        return bend


@dataclass(frozen=True)
class Term:
    name: str
    predictor: int
    factors: tuple[Factor, ...]
    # What the analyst says that its coefficient is, or lies between.
    fixed: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def is_bounded(self) -> bool:
        return self.low is not None or self.high is not None

    @property
    def is_simple(self) -> bool:
        """An input, or its log, and nothing more."""
        first = self.factors[0]
        untouched = first.level is None and not (first.center or first.shift or first.knots) and first.power == 1
        return untouched and len(self.factors) == 1 and first.transform in ("none", "log")

    @property
    def reads_lots(self) -> bool:
        return self.factors[0].transform in ("unit", "lot_size")

    @property
    def is_indicator(self) -> bool:
        return self.factors[0].level is not None and all(factor.level is not None for factor in self.factors)

    def write(self, values: Floats, column: Floats) -> None:
        """Fill its column of a design."""
        column[:] = self.factors[0].evaluate(values)
        for factor in self.factors[1:]:
            column *= factor.evaluate(values)


@dataclass(frozen=True)
class Group:
    """One predictor. Its terms enter and leave a model together, and only beside its `parts`."""

    name: str
    parts: tuple[int, ...] = ()
    # A category that is shrunk has a term for each level, measured from their average and not from a reference.
    about_average: bool = False


class Design(NamedTuple):
    """`x` is rows by terms. `lots` holds each row's first and last unit, for a learning curve."""

    x: Floats
    lots: Floats | None = None


class _Plan(NamedTuple):
    """How a design is made. Simple terms are made all at once, and the `others` one by one."""

    # Each term's input. None where the terms are the inputs as they stand.
    sources: Ints | None
    # A column that marks the simple terms to be logged, if there are any.
    logged: Mask | None
    others: list[int]


@dataclass(frozen=True)
class Terms:
    """Methods take `values`: an array of inputs by rows."""

    inputs: tuple[Input, ...]
    terms: tuple[Term, ...]
    predictors: tuple[Group, ...]

    @cached_property
    def names(self) -> list[str]:
        return [term.name for term in self.terms]

    def column_of(self, term: Term) -> str:
        """The first input that the term reads."""
        return self.inputs[term.factors[0].input].name

    @cached_property
    def owners(self) -> Ints:
        """Each term's predictor."""
        return np.array([term.predictor for term in self.terms], dtype=np.intp)

    @cached_property
    def has_lots(self) -> bool:
        """A learning curve's first two inputs are its units, and its first term is theirs."""
        return bool(self.terms) and self.terms[0].factors[0].transform == "unit"

    @cached_property
    def has_single_units(self) -> bool:
        """Whether one column is both the first and the last unit. It is then two inputs of one name."""
        return self.has_lots and self.inputs[0].name == self.inputs[1].name

    @property
    def distinct_inputs(self) -> tuple[Input, ...]:
        """The inputs as a caller gives them."""
        return self.inputs[self.has_single_units :]

    @property
    def input_places(self) -> list[int]:
        """Each input's place among the distinct ones."""
        return [max(0, index - self.has_single_units) for index in range(len(self.inputs))]

    @cached_property
    def has_splines(self) -> bool:
        return any(term.factors[0].knots for term in self.terms)

    @cached_property
    def is_fixed(self) -> Mask:
        return np.array([term.fixed is not None for term in self.terms], dtype=bool)

    @property
    def fixed_values(self) -> Floats:
        return np.array([term.fixed for term in self.terms if term.fixed is not None], dtype=float)

    @cached_property
    def has_bounds(self) -> bool:
        return any(term.is_bounded for term in self.terms)

    def bounds(self, parameters: int) -> tuple[Floats, Floats]:
        """The least and the most for each of this many parameters, of which the terms' come last."""
        ends = [*[(None, None)] * (parameters - len(self.terms)), *((term.low, term.high) for term in self.terms)]
        low, high = np.array(ends, dtype=float).reshape(-1, 2).T
        return np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)

    @cached_property
    def pooled(self) -> Mask:
        return np.array([self.inputs[term.factors[0].input].pooled for term in self.terms], dtype=bool)

    @cached_property
    def levels_about_average(self) -> dict[int, Ints]:
        """The terms of each such category, by its predictor."""
        return self._indicators(about_average=True)

    @cached_property
    def levels_about_reference(self) -> dict[int, Ints]:
        return self._indicators(about_average=False)

    def _indicators(self, about_average: bool) -> dict[int, Ints]:
        owners = dict.fromkeys(term.predictor for term in self.terms if term.is_indicator and term.fixed is None)
        own = (owner for owner in owners if self.predictors[owner].about_average == about_average)
        return {owner: np.flatnonzero(self.owners == owner) for owner in own}

    @cached_property
    def _plan(self) -> _Plan:
        sources = [term.factors[0].input for term in self.terms]
        others = [index for index, term in enumerate(self.terms) if not term.is_simple]
        logged = np.array([term.is_simple and term.factors[0].is_logged for term in self.terms], dtype=bool)
        unchanged = not others and not logged.any() and sources == list(range(len(self.inputs)))
        return _Plan(
            sources=None if unchanged else np.array(sources, dtype=np.intp),
            logged=logged[:, None] if logged.any() else None,
            others=others,
        )

    @cached_property
    def are_the_inputs(self) -> bool:
        return self._plan.sources is None

    def design(self, values: Floats) -> Design:
        sources, logged, others = self._plan
        x = values
        if sources is not None and values.shape[1] > ROWS_WORTH_A_THREAD:
            x = np.empty((len(sources), values.shape[1]))
            in_threads(lambda index: self.terms[index].write(values, x[index]), range(len(x)))
        elif sources is not None:
            x = values.take(sources, axis=0)
            if logged is not None:
                np.log(x, out=x, where=logged)
            for index in others:
                self.terms[index].write(values, x[index])
        return Design(x.T, values[:2] if self.has_lots else None)

    def rounding(self, values: Floats, x: Floats) -> Floats:
        """The rounding error in each entry of `x`, from its powers and products, for iterative refinement."""
        lost = np.zeros_like(x)
        for index in self._plan.others:
            factors = self.terms[index].factors
            if factors[0].knots:
                continue
            product = (np.ones(len(x)), np.zeros(len(x)))
            for factor in factors:
                shifted = double_double.exact_sum(factor.base(values), -factor.center)
                for _ in range(factor.power):
                    product = double_double.multiply(product, shifted)
            lost[:, index] = (product[0] - x[:, index]) + product[1]
        return lost

    def with_knots_from(self, values: Floats) -> Self:
        """Knots stand at evenly spaced quantiles, the outer two at the ends of the data.

        Where one value is so common that knots would coincide, the quantiles are those of the distinct values.
        """
        terms = list(self.terms)
        bends: dict[int, list[int]] = {}
        for index, term in enumerate(terms):
            if term.factors[0].knots:
                bends.setdefault(term.predictor, []).append(index)

        def place_knots(indexes: list[int]) -> None:
            factor = terms[indexes[0]].factors[0]
            x = np.sort(factor.base(values))
            knots = _even_quantiles(x, len(indexes) + 2)
            if len(set(knots)) < len(knots):
                knots = _even_quantiles(np.unique(x), len(knots))
            for index, start in zip(indexes, knots, strict=False):
                terms[index] = replace(terms[index], factors=(replace(factor, knots=(start, *knots[-2:])),))

        by_items(place_knots, list(bends.values()), values.shape[1])
        return replace(self, terms=tuple(terms))

    def keeping(self, kept: Iterable[int]) -> Self:
        """Only these terms, over the same inputs."""
        return replace(self, terms=tuple(self.terms[index] for index in kept))

    def without_unused_inputs(self) -> tuple[Self, list[int]]:
        """Also gives the old positions of the inputs that stay."""
        used = {factor.input for term in self.terms for factor in term.factors}
        kept = sorted(used | {1} if any(term.reads_lots for term in self.terms) else used)
        if len(kept) == len(self.inputs):
            return self, kept
        position = {old: new for new, old in enumerate(kept)}
        terms = tuple(
            replace(term, factors=tuple(replace(f, input=position[f.input]) for f in term.factors))
            for term in self.terms
        )
        return replace(self, inputs=tuple(self.inputs[index] for index in kept), terms=terms), kept


def _even_quantiles(ordered: Floats, count: int) -> list[float]:
    """As `np.quantile` gives them, whose partition takes three times as long as a sort."""
    places = np.linspace(0, len(ordered) - 1, count)
    below, above = ordered[np.floor(places).astype(np.intp)], ordered[np.ceil(places).astype(np.intp)]
    return list(map(float, below + (above - below) * (places % 1)))
