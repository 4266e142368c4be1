"""Finds the uncertainties that a cost combines other than by adding. Sets of sources are the bits of an integer."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from costline.data.formulas.parsing import Operation
from costline.progress import stoppable
from costline.simulation.breakdown import Breakdown
from costline.simulation.modelled import ModelledElement
from costline.simulation.values import FormulaValue, RandomValue, Value, bits_of


class _Reach(NamedTuple):
    # The sources that a value names, and those with all that are behind the elements that it reads.
    named: int = 0
    whole: int = 0


def multiplied_with(breakdown: Breakdown, inputs: Sequence[int]) -> dict[int, int]:
    """For each of these sources, those that it is multiplied with in an element that names it."""
    return _Search(breakdown, inputs).run()


def _joined(parts: Iterable[_Reach]) -> _Reach:
    return reduce(lambda one, other: _Reach(one.named | other.named, one.whole | other.whole), parts, _Reach())


class _Search:
    def __init__(self, breakdown: Breakdown, inputs: Sequence[int]) -> None:
        self._breakdown, self._inputs = breakdown, inputs
        self._wanted = reduce(or_, (1 << source for source in inputs), 0)
        self._reach: dict[str, _Reach] = {}
        self._factors: dict[int, _Reach] = {}
        # By the wanted sources on one side of a product, all that stand on the other.
        self._products: dict[int, int] = {}

    def run(self) -> dict[int, int]:
        breakdown = self._breakdown
        for kind, name in stoppable(breakdown.steps):
            if kind == "input":
                self._reach[name] = self._of_value(breakdown.inputs[name], None)
            elif kind == "factor":
                place = breakdown.tree.place[name]
                factors = (self._of_value(value, place) for value in breakdown.parts[place].factors)
                self._factors[place] = reduce(self._product, factors, _Reach())
            else:
                place = breakdown.tree.place[name]
                cost = self._product(self._of_cost(place), self._factors.get(place, _Reach()))
                self._reach[name] = _Reach(0, cost.whole)
        partners = dict.fromkeys(self._inputs, 0)
        for sources, others in stoppable(self._products.items()):
            for source in bits_of(sources):
                partners[source] |= others
        return partners

    def _product(self, one: _Reach, other: _Reach) -> _Reach:
        for sources, others in ((one.named & self._wanted, other.whole), (other.named & self._wanted, one.whole)):
            if sources and others:
                self._products[sources] = self._products.get(sources, 0) | others
        return _joined([one, other])

    def _curved(self, parts: Iterable[_Reach]) -> _Reach:
        """Any function but a sum may multiply all its parts together."""
        joined = _joined(parts)
        return self._product(joined, joined)

    def _of_cost(self, place: int) -> _Reach:
        part, tree = self._breakdown.parts[place], self._breakdown.tree
        if part.cost:
            return self._of_value(part.cost, place)
        if part.modelled:
            return _joined(self._of_row(part.modelled, row, place) for row in stoppable(range(part.modelled.row_count)))
        return _joined(self._reach[tree.names[child]] for child in tree.children[place])

    def _of_row(self, element: ModelledElement, row: int, place: int) -> _Reach:
        inputs = self._curved(self._of_value(value, place) for value in element.values_in(row))
        error = _Reach(
            0, 1 << (element.errors.start + (row if element.has_separate_rows and element.states_error else 0))
        )
        model = element.named.forecaster.model
        adds_its_error = model.is_a_straight_line and not model.misses_by_shares and not model.weighting
        return _joined([inputs, error]) if adds_its_error or not element.states_error else self._product(inputs, error)

    def _of_value(self, value: Value, reader: int | None) -> _Reach:
        if isinstance(value, RandomValue):
            return _Reach(1 << value.source, 1 << value.source)
        if not isinstance(value, FormulaValue):
            return _Reach()
        stack: list[_Reach] = []
        for operation in stoppable(value.formula.operations):
            if operation.kind in ("name", "level"):
                stack.append(self._of_name(value.meanings[operation.word], reader))
            else:
                first = len(stack) - operation.operands
                stack[first:] = [self._of_operation(operation, stack[first:])]
        return stack[0]

    def _of_name(self, name: str, reader: int | None) -> _Reach:
        if name in self._breakdown.inputs:
            return self._reach[name]
        between = self._breakdown.factors_between(self._breakdown.tree.place[name], reader)
        return _Reach(0, _joined([self._reach[name], *(self._factors[above] for above in between)]).whole)

    def _of_operation(self, operation: Operation, operands: list[_Reach]) -> _Reach:
        match operation.word, operands:
            case "+" | "-", _:
                return _joined(operands)
            case "*", [one, other]:
                return self._product(one, other)
            case "/", [top, bottom]:
                return self._product(top, self._curved([bottom]))
            case "if", [test, *branches]:
                return self._product(self._curved([test]), _joined(branches))
        return self._curved(operands)
