"""A sheet that estimates a list of items, one to a row.

A row's workings stand in folded columns of that same row, so rows can be sorted, deleted or copied down. They are the
first sheet's own formulas, with the row's cells in place of its names.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from xlsxwriter.utility import xl_col_to_name

from costline.estimation.error_models.spread import quantile
from costline.estimation.fit import Fit
from costline.estimation.forms.form import SheetCells
from costline.reports.excel.anchor_formulas import LATER_UNITS, later_share, path_variance
from costline.reports.excel.calculator import NEGATIVE, OVERFLOW, UNSOUND
from costline.reports.excel.input_formulas import OUTSIDE, InputFormulas, first_fault
from costline.reports.excel.sheets import Formula, Sheet
from costline.reports.excel.workings import (
    COVARIANCE,
    REGION,
    Workings,
    line_formulas,
    new_level_variance,
    quantile_formula,
    region_vector,
)
from costline.reports.wording import estimated_in_money, with_money

MOST_ITEMS = 100
# A model of many terms gets fewer rows, which keeps its file small.
_MOST_CELLS, _FEWEST_ITEMS = 20_000, 5
_SHEET_COLUMNS, _SHEET_ROWS = 16_384, 1_048_576
_PERCENTILE = 0.8
_TOTAL_ROW, _PERCENTILE_ROW, _COEFFICIENT_ROW, _HEADING_ROW = 2, 3, 4, 5
# Stands for the row's number, until each row is written.
_ROW = "§"
_BAD_PERCENTILE = "Check the percentile"


@dataclass(frozen=True)
class _Column:
    """An analyst types in a column that has no `formula`."""

    heading: str
    formula: str = ""
    style: str = ""
    width: int = 16


def _cell(column: int) -> str:
    return f"${xl_col_to_name(column)}{_ROW}"


def _span(cells: Sequence[str]) -> str:
    return f"{cells[0]}:{cells[-1]}"


def _in_row(cells: str, row: int) -> str:
    """The same columns, in one fixed row."""
    return cells.replace(_ROW, f"${row + 1}")


class ItemList:
    """Columns run: the item's name and inputs, its results, then the workings. The list is saved empty."""

    def __init__(self, sheet: Sheet, fit: Fit, input_formulas: InputFormulas, workings: Workings) -> None:
        self._sheet, self._model, self._input_formulas, self._workings = sheet, fit.model, input_formulas, workings
        typed = [with_money(known.name, fit.money_of(known.name)) for known in fit.model.terms.distinct_inputs]
        typed += [input_formulas.weight_to_type] if input_formulas.weight_to_type else []
        self._entries = [_Column("Item", width=28), *map(_Column, typed)]
        self._typed = [_cell(column) for column in range(1, len(self._entries))]
        # The estimate, extrapolation and problem, with a lot's total and a percentile where they apply.
        self._first_step = len(self._entries) + 3 + self._model.terms.has_lots + self._model.has_interval
        self._steps: list[_Column] = []
        # The row's own cell for each name that the first sheet's formulas use.
        self._named: dict[str, str] = {}
        self._is_empty = self._add("Entries", f"COUNTA({_span([_cell(0), *self._typed])})") + "=0"
        self._read_inputs()
        self._work_out_the_line()
        for name in "mean_estimate", "item_location", "item_scale":
            if name in workings.formulas:
                self._named[name] = self._step(name.replace("_", " ").capitalize(), workings.formulas[name])

    def _add(self, heading: str, formula: str) -> str:
        [cell] = self._next_cells(1)
        self._steps.append(_Column(heading, formula))
        return cell

    def _next_cells(self, count: int) -> list[str]:
        """The cells that the next steps will have."""
        start = self._first_step + len(self._steps)
        return [_cell(column) for column in range(start, start + count)]

    def _step(self, heading: str, formula: str) -> str:
        """Stays empty until the row's inputs are valid."""
        return self._add(heading, f'IF({self._is_valid},{formula},"")')

    def _block(self, headings: Sequence[str], formulas: Sequence[str]) -> list[str]:
        return [self._step(*pair) for pair in zip(headings, formulas, strict=True)]

    def _read_inputs(self) -> None:
        """Each entry becomes its number or, if it has a fault, a message."""
        input_formulas, count = self._input_formulas, len(self._input_formulas.inputs)
        typed = [self._typed[place] for place in self._model.terms.input_places]
        names, own = (
            [known.name for known in input_formulas.inputs],
            [input_formulas.of(at, typed) for at in range(count)],
        )
        if input_formulas.weight_to_type:
            names, own = [*names, input_formulas.weight_to_type], [*own, input_formulas.weight(self._typed[-1])]
        self._read = [
            self._add(name, f'IF({self._is_empty},"",{first_fault(formula.faults, formula.value)})')
            for name, formula in zip(names, own, strict=True)
        ]
        self._inputs = self._read[:count]
        numbers = self._add("Sound inputs", f'IF({self._is_empty},"",COUNT({_span(self._read)}))')
        self._is_valid = f"{numbers}={len(self._read)}"
        self._flags = self._block(names[:count], [input_formulas.outside(*pair) for pair in enumerate(self._inputs)])
        self._named["outside_ranges"] = self._step("Outside ranges", f'COUNTIF({_span(self._flags)},"{OUTSIDE}")')
        weight = count if input_formulas.weight_to_type else input_formulas.weight_input
        self._named["item_weight"] = "1" if weight is None else self._read[weight]

    def _work_out_the_line(self) -> None:
        model, names = self._model, self._model.parameter_names
        self._first_value = self._first_step + len(self._steps)
        values = self._next_cells(len(names))
        table = SheetCells([_in_row(cell, _COEFFICIENT_ROW) for cell in values], values)
        formulas, of_values = line_formulas(model, self._inputs, table)
        self._block(names, of_values)
        slopes = list(formulas.gradient)
        if anchor := model.anchor:
            names, slopes = [*names, LATER_UNITS], [*slopes, later_share(anchor, self._inputs)]
            self._named["path_variance"] = self._step("Own variance", path_variance(model, anchor, self._inputs))
        gradient = self._vector([f"Slope in {name}" for name in names], slopes, values)
        self._named["fitted_line"] = self._step("The line", formulas.line)
        variance = self._squared_length(gradient, COVARIANCE) + new_level_variance(model, self._inputs)
        self._named["line_variance"] = self._named["leverage"] = self._step("Its variance", variance)
        if self._workings.region_has_own_matrix:
            vector = self._vector(["intercept", *model.terms.names], region_vector(model, values), values)
            self._named["leverage"] = self._step("Leverage", self._squared_length(vector, REGION))

    def _vector(self, headings: Sequence[str], formulas: Sequence[str], values: list[str]) -> list[str]:
        """Cells side by side that hold these formulas. Often the terms' own `values` are just that."""
        return values if list(formulas) == values else self._block(headings, formulas)

    def _squared_length(self, vector: Sequence[str], title: str) -> str:
        root = self._workings.matrices.get(title)
        # The matrix leaves its zeros blank, and MMULT takes only numbers.
        return f"SUMPRODUCT(MMULT({_span(vector)},{root}+0)^2)" if root else "0"

    def _result(self, heading: str, formula: str, style: str = "amount", width: int = 20) -> _Column:
        otherwise = f'IF({self._is_empty},"","{UNSOUND}")'
        return _Column(heading, f'IF({self._is_valid},IFERROR({formula},"{OVERFLOW}"),{otherwise})', style, width)

    def _results(self) -> list[_Column]:
        model = self._model
        results = [self._result(f"Estimate of {estimated_in_money(model)}", "mean_estimate", "result")]
        if model.has_interval:
            in_target_units = model.errors.sheet_formulas(model.link).in_target_units
            percentile = in_target_units("item_location+list_multiplier*item_scale")
            results.append(self._result("", f'IF(ISNUMBER(list_multiplier),{percentile},"{_BAD_PERCENTILE}")'))
        if model.terms.has_lots:
            results.append(self._result("Total for the lot", f"mean_estimate*({self._inputs[1]}-{self._inputs[0]}+1)"))
        results.append(self._result("Extrapolation", self._workings.formulas["extrapolation"], "text", 28))
        negative = f'IF(N({_cell(len(self._entries))})<0,"{NEGATIVE}","")'
        when_sound = f"IF(outside_ranges>0,{_first_message(self._flags)},{negative})"
        problem = f'IF({self._is_empty},"",IF({self._is_valid},{when_sound},{_first_message(self._read)}))'
        return [*results, _Column("Problem", problem, "alert", 44)]

    def write(self) -> None:
        sheet, visible = self._sheet, [*self._entries, *self._results()]
        columns = [*visible, *self._steps]
        sheet.add("A list of items", style="title")
        if len(columns) > _SHEET_COLUMNS:
            sheet.add("This model has too many terms for one row of a sheet. Use the Estimate sheet.", style="alert")
            return
        count = min(MOST_ITEMS, max(_FEWEST_ITEMS, _MOST_CELLS // len(columns)))
        rows = range(_HEADING_ROW + 1, _HEADING_ROW + 1 + count)
        sheet.add(f"Type or paste one item to a row. For more than {count}, copy a whole row down.", style="note")
        self._write_entries(rows)
        own_names = re.compile(rf"\b({'|'.join(self._named)})\b")
        for place, column in enumerate(columns):
            is_words = place == 0 or column.style in ("text", "alert")
            sheet.put(_HEADING_ROW, place, column.heading, "heading" if is_words else "figure heading")
            is_a_step = place >= self._first_step
            sheet.native.set_column(
                place, place, column.width, options={"level": 1, "hidden": True} if is_a_step else {}
            )
            formula = own_names.sub(lambda found: self._named[found[0]], column.formula)
            saved: float | str = 0 if place == self._first_step else ""
            for row in rows if formula else ():
                sheet.put(row, place, Formula(formula.replace(_ROW, str(row + 1)), saved), column.style)
        self._write_above_the_list()
        sheet.make_room(_HEADING_ROW, max(1 + len(column.heading) // column.width for column in visible))
        sheet.native.freeze_panes(rows[0], 1)
        sheet.native.print_area(0, 0, rows[-1], self._first_step - 1)
        sheet.native.repeat_rows(_HEADING_ROW)

    def _write_entries(self, rows: range) -> None:
        sheet, count = self._sheet, len(self._model.terms.distinct_inputs)
        for index, place in enumerate(self._model.terms.input_places):
            self._input_formulas.prepare(sheet, index, rows, 1 + place)
        for row in rows:
            sheet.put(row, 0, None, "name entry")
            if self._input_formulas.weight_to_type:
                sheet.put(row, 1 + count, None, "number entry")

    def _write_above_the_list(self) -> None:
        sheet, model = self._sheet, self._model
        pairs = zip(self._workings.coefficients, model.parameters.tolist(), strict=True)
        for place, (cell, value) in enumerate(pairs, start=self._first_value):
            sheet.put(_COEFFICIENT_ROW, place, Formula(cell, value))
        if not model.classes:
            self._write_total()
        if model.has_interval:
            self._write_percentile()

    def _write_total(self) -> None:
        """There is no total while any row lacks an estimate, including one typed below the rows with formulas."""
        sheet, model = self._sheet, self._model
        place = len(self._entries) + (1 + model.has_interval if model.terms.has_lots else 0)
        amounts, entries = (sheet.address(_HEADING_ROW + 1, at, (_SHEET_ROWS - 1, at)) for at in (place, 1))
        is_whole = f'AND(COUNTIF({amounts},"{UNSOUND}")=0,COUNT({amounts})=COUNTA({entries}))'
        sheet.put(_TOTAL_ROW, 0, "Total of the lots" if model.terms.has_lots else "Total of the estimates")
        sheet.put(_TOTAL_ROW, 1, Formula(f'IF({is_whole},SUM({amounts}),"Check the rows")', 0), "result")
        sheet.define("list_total", _TOTAL_ROW, 1)

    def _write_percentile(self) -> None:
        sheet, df = self._sheet, self._model.uncertainty.df
        sheet.put(_PERCENTILE_ROW, 0, "Percentile")
        sheet.put(_PERCENTILE_ROW, 1, _PERCENTILE, "share entry")
        sheet.put(_PERCENTILE_ROW, 2, "Percentiles do not add up: the total's is not their sum.", "note")
        sheet.define("list_percentile", _PERCENTILE_ROW, 1)
        distance = quantile_formula("ABS(2*list_percentile-1)", df)
        signed = f"IF(list_percentile=0.5,0,SIGN(list_percentile-0.5)*{distance})"
        multiplier = f'IF(AND(N(list_percentile)>0,N(list_percentile)<1),{signed},"")'
        steps = self._workings.sheet
        row = steps.add("Quantile for the list of items", Formula(multiplier, quantile(_PERCENTILE, df)))
        steps.define("list_multiplier", row, 1)
        heading = Formula('"P"&100*N(list_percentile)', f"P{100 * _PERCENTILE:g}")
        sheet.put(_HEADING_ROW, len(self._entries) + 1, heading, "figure heading")


def _first_message(cells: Sequence[str]) -> str:
    """The first of these cells to hold text, after the heading of its column."""
    # SUMPRODUCT only makes the spreadsheet take the range as an array.
    place = f'SUMPRODUCT(MATCH(1,ISTEXT({_span(cells)})*({_span(cells)}<>""),0))'
    return f'INDEX({_in_row(_span(cells), _HEADING_ROW)},{place})&": "&INDEX({_span(cells)},{place})'
