"""The cells of the first sheet that an analyst types in, each with its checks beside it."""

from math import isnan

import numpy as np

from costline.data.tables.values.dates import to_days, to_years
from costline.estimation.fit import Fit
from costline.estimation.terms.design import Input
from costline.reports.excel.input_formulas import BLANK, OUTSIDE, Fault, InputFormulas, first_fault
from costline.reports.excel.sheets import Formula, Sheet
from costline.reports.item import Item
from costline.reports.model_listings import valid_range
from costline.reports.wording import Value, day, input_text, with_money
from costline.specs.predictions import LEVEL

# The date formula takes a number up to 3000 for a year. As an Excel date, 3000 is a day in 1908.
_FIRST_YEAR_AS_DATE = 1909
_ENTRY, _PROBLEM, _FLAG = 1, 3, 4


class Entries:
    """Defines the names `interval_level`, `level_problem`, `item_weight`, `problems` and `outside_ranges`."""

    def __init__(
        self, input_formulas: InputFormulas, fit: Fit, front: Sheet, workings: Sheet, item: Item | None
    ) -> None:
        self._input_formulas, self._fit, self._front, self._workings = input_formulas, fit, front, workings
        # The inputs as saved.
        self.values = item.values if item else fit.typical
        self._model, self._item, self._saved = fit.model, item, self.values[:, 0].tolist()
        self._inputs, self._unlisted = input_formulas.inputs, item.unlisted_levels if item else {}
        # For each input: where it is typed, and where its number is.
        self._typed: list[str] = []
        self.cells: list[str] = []
        self._saved_problems = self._saved_outside = 0
        self.saved_weight = np.ones(1)

    def write(self) -> bool:
        """Returns whether the inputs, as saved, pass their checks."""
        front, workings = self._front, self._workings
        first = front.headings("Input", "Value", "Valid for", "Problem", "Range", figures=[_ENTRY])
        self._typed = [front.address(first + 1 + place, _ENTRY) for place in self._model.terms.input_places]
        workings.headings("Input", "As the model reads it", figures=[1])
        for index in range(len(self._inputs)):
            if index == 1 and self._model.terms.has_single_units:
                self.cells.append(self.cells[0])
            else:
                self._input(index)
        self._weight()
        problems, flags = (front.address(first, column, (front.row - 1, column)) for column in (_PROBLEM, _FLAG))
        workings.skip()
        for label, name, cells, count in (
            ("Inputs with a problem", "problems", problems, self._saved_problems),
            ("Inputs outside their ranges", "outside_ranges", flags, self._saved_outside),
        ):
            # The heading is counted and taken off, so that the range is never empty.
            workings.define(name, workings.add(label, Formula(f"SUMPRODUCT(--(LEN({cells})>0))-1", count)), 1)
        if self._model.has_interval:
            self._level()
        return not self._saved_problems

    def _input(self, index: int) -> None:
        front, input_formulas, known, value = (
            self._front,
            self._input_formulas,
            self._inputs[index],
            self._saved[index],
        )
        valid = with_money(valid_range(known), self._fit.money_of(known.name))
        row = front.add(known.name, None, valid, style="paragraph")
        input_formulas.prepare(front, index, range(row, row + 1), _ENTRY)
        front.put(row, _ENTRY, self._as_typed(known, value), input_formulas.style(index))
        formula, problem = input_formulas.of(index, self._typed), BLANK if isnan(value) else ""
        self._check(row, formula.faults, problem)
        sound = f'{front.address(row, _PROBLEM)}=""'
        read = Formula(f'IF({sound},{formula.value},"")', "" if problem else value)
        cell = self._workings.address(self._workings.add(known.name, read), 1)
        self.cells.append(cell)
        out_of_range = known.min is not None and known.max is not None and not known.min <= value <= known.max
        outside = not problem and (out_of_range or value in known.unseen or known.name in self._unlisted)
        self._saved_outside += outside
        flag = Formula(f'IF({sound},{input_formulas.outside(index, cell)},"")', OUTSIDE if outside else "")
        front.put(row, _FLAG, flag, "alert")

    def _check(self, row: int, faults: list[Fault], saved: str = "") -> None:
        self._front.put(row, _PROBLEM, Formula(first_fault(faults), saved), "alert")
        self._saved_problems += bool(saved)

    def _weight(self) -> None:
        weighting, front, input_formulas = self._model.weighting, self._front, self._input_formulas
        formula, value = "1", 1.0
        if input_formulas.weight_input is not None:
            formula, value = self.cells[input_formulas.weight_input], self._saved[input_formulas.weight_input]
        elif weighting and input_formulas.weight_to_type:
            row = front.add(weighting.column, None, "The item's weight. Blank means the mean.", style="paragraph")
            given = self._item.weights.item() if self._item and self._item.weights is not None else None
            front.put(row, _ENTRY, given, "number entry")
            weight = input_formulas.weight(front.address(row, _ENTRY))
            self._check(row, weight.faults)
            formula, value = weight.value, given or weighting.mean
        self.saved_weight[0] = value
        self._workings.define("item_weight", self._workings.add("Weight of the item", Formula(formula, value)), 1)

    def _level(self) -> None:
        front = self._front
        row = front.add("Interval level", None, "above 0% and below 100%", style="paragraph")
        front.put(row, _ENTRY, LEVEL, "share entry")
        front.define("interval_level", row, _ENTRY)
        front.define("level_problem", row, _PROBLEM)
        self._check(row, [("OR(N(interval_level)<=0,N(interval_level)>=1)", "Enter a level such as 80%")])

    def _as_typed(self, known: Input, value: float) -> Value:
        if isnan(value):
            return None
        if known.type == "boolean":
            return "yes" if value else "no"
        if known.type == "category":
            return self._unlisted.get(known.name) or input_text(known, value)
        if known.type != "date" or value < _FIRST_YEAR_AS_DATE:
            return value
        # An item's decimal year may fall between two days.
        return value if self._item and abs(to_years(to_days(np.array([value]))).item() - value) > 1e-9 else day(value)
