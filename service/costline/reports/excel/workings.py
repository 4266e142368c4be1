"""The line and its variance as formulas, a term to a cell, so that no model outgrows a formula's length."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from costline.estimation.arrays import Floats
from costline.estimation.forms.form import SheetCells, SheetLine
from costline.estimation.model.fitted import FittedModel
from costline.estimation.sample.levels import UNKNOWN_LEVEL
from costline.estimation.terms.design import Design
from costline.estimation.terms.notation import SheetNotation, exact
from costline.reports.excel.anchor_formulas import LATER_UNITS, later_share
from costline.reports.excel.sheets import Book, Formula, Sheet

COVARIANCE, REGION = "Covariance", "Region"
_COEFFICIENT, _VALUE, _GRADIENT = 1, 2, 3


def if_inputs_valid(text: str, value: float | str | bool | None) -> Formula:
    """A formula that stays empty until the inputs are valid. Its saved `value` is None or NaN if they are not."""
    return Formula(f'IF(problems=0,{text},"")', "" if value is None or value != value else value)


class _WorkingsNotation(SheetNotation):
    """Reads cells that already hold decimal years and category numbers, so no user's text enters a formula."""

    def read(self, index: int) -> str:
        return self._cells[index]

    def steps(self, index: int) -> str:
        return self.read(index)

    def indicator(self, index: int, level: int) -> str:
        return f"IF({self.read(index)}={level},1,0)"


def line_formulas(model: FittedModel, inputs: Sequence[str], table: SheetCells) -> tuple[SheetLine, list[str]]:
    """The line, and the value that each parameter multiplies. `inputs` are the cells that hold an item's numbers."""
    notation = _WorkingsNotation(model.terms.inputs, inputs)
    formulas = model.form.sheet_line(model.equation, notation, table)
    return formulas, ["1", *formulas.own_values, *(notation.term(term) for term in model.terms.terms)]


def new_level_variance(model: FittedModel, inputs: Sequence[str]) -> str:
    """Terms to append to the variance's formula: one for each pooled category, where its level is new."""
    added, pairs = model.uncertainty.new_levels, zip(inputs, model.terms.inputs, strict=True)
    return "".join(f"+IF({cell}={UNKNOWN_LEVEL:g},{exact(added[one.name])},0)" for cell, one in pairs if one.pooled)


def region_vector(model: FittedModel, values: Sequence[str]) -> list[str]:
    """The vector whose leverage is tested for extrapolation, as formulas over the terms' `values`."""
    vector = [values[0], *values[1 + len(model.form.own_parameters) :]]
    for term, ceiling in model.form.ceilings(model.terms).items():
        vector[1 + term] = f"MIN({vector[1 + term]},{exact(ceiling)})"
    return vector


def quantile_formula(level: str, df: float | None) -> str:
    """The upper end of the central interval of this `level`. Degrees of freedom are read from `freedom`."""
    if df is None:
        return f"-NORMSINV((1-{level})/2)"
    if df % 1 == 0:
        return f"TINV(1-{level},freedom)"
    # TINV drops the fraction of a penalised fit's degrees of freedom. The beta distribution keeps it.
    return f"SQRT(freedom*BETAINV({level},0.5,freedom/2)/BETAINV(1-{level},freedom/2,0.5))"


@dataclass(frozen=True)
class Workings:
    """Defines the names `fitted_line`, `line_variance` and, for a model with a region, `leverage`."""

    book: Book
    sheet: Sheet
    model: FittedModel
    # The item as saved. It is all NaN when an input is left blank.
    design: Design
    # What the list of items repeats for each of its rows: the steps by name, the cell of each parameter, and the
    # range of each matrix by its sheet's title.
    formulas: dict[str, str] = field(default_factory=dict)
    coefficients: list[str] = field(default_factory=list)
    matrices: dict[str, str] = field(default_factory=dict)

    @property
    def region_has_own_matrix(self) -> bool:
        model, region = self.model, self.model.region
        is_the_variances = region and np.array_equal(region.root, model.uncertainty.root)
        return bool(region and (model.form.ceilings(model.terms) or not is_the_variances))

    def step(self, label: str, name: str, formula: str, value: float | Floats) -> None:
        self.formulas[name] = formula
        self.sheet.define(name, self.sheet.add(label, if_inputs_valid(formula, np.asarray(value).item())), 1)

    def constant(self, label: str, name: str, value: float) -> None:
        self.sheet.define(name, self.sheet.add(label, value), 1)

    def write(self, inputs: Sequence[str]) -> None:
        sheet, model, design = self.sheet, self.model, self.design
        names = model.parameter_names
        sheet.skip()
        first = sheet.headings("Term", "Coefficient", "Value", "Slope of the line", figures=[1, 2, 3]) + 1

        def cells_in(column: int) -> list[str]:
            return [sheet.address(first + index, column) for index in range(len(names))]

        self.coefficients.extend(cells_in(_COEFFICIENT))
        formulas, values = line_formulas(model, inputs, SheetCells(self.coefficients, cells_in(_VALUE)))
        gradient = np.append(1.0, model.form.gradient(model.parameters, design))
        # The line is straight in each of the form's own parameters, so there the value is the slope.
        leading = 1 + len(formulas.own_values)
        saved = np.append(gradient[:leading], design.x)

        sheet.add("intercept", model.parameters[0], 1, 1)
        for index, name in enumerate(names[1:], start=1):
            own = (
                if_inputs_valid(values[index], saved[index]),
                if_inputs_valid(formulas.gradient[index], gradient[index]),
            )
            sheet.add(name, model.parameters[index], *own)
        sheet.skip()
        sheet.headings("Step", "Value", figures=[1])
        self.step("The line", "fitted_line", formulas.line, model.line(design))
        labels, vector = names, cells_in(_GRADIENT)
        if anchor := model.anchor:
            share = anchor.later_share(design)
            self.step("Share of the lot that is yet to be built", "later_share", later_share(anchor, inputs), share)
            labels, vector, gradient = [*names, LATER_UNITS], [*vector, "later_share"], np.append(gradient, share)
        variance = self._squared_length(COVARIANCE, labels, vector, gradient, model.line_root)
        with_new_levels = variance[0] + new_level_variance(model, inputs)
        self.step("Its variance, in units of sigma²", "line_variance", with_new_levels, variance[1])
        if region := model.region:
            leverage = "line_variance", variance[1]
            if self.region_has_own_matrix:
                of_terms = np.append(1.0, design.x)
                for term, ceiling in model.form.ceilings(model.terms).items():
                    of_terms[1 + term] = np.minimum(of_terms[1 + term], ceiling)
                vector = region_vector(model, cells_in(_VALUE))
                leverage = self._squared_length(
                    REGION, ["intercept", *model.terms.names], vector, of_terms, region.root
                )
            self.step("Leverage", "leverage", *leverage)

    def _squared_length(
        self, title: str, names: Sequence[str], vector: Sequence[str], saved: Floats, root: Floats
    ) -> tuple[str, float]:
        """|vector @ root|², with the matrix on a sheet of its own. Gives the formula and its value."""
        blank = 0 * self.model.line(self.design).item()
        if not root.size:
            return "0", blank
        sheet = Sheet(self.book, title, 34, 14)
        sheet.add(f"{title}: the item's vector, and a root of the matrix", style="title")
        scores, top, bottom = saved @ root + blank, 3, 2 + len(root)
        own = sheet.address(top, 1, (bottom, 1))
        self.matrices[title] = sheet.address(top, 2, (bottom, 1 + len(scores)))
        products = (
            if_inputs_valid(f"SUMPRODUCT({own},{sheet.address(top, column, (bottom, column))})", score)
            for column, score in enumerate(scores.tolist(), start=2)
        )
        sheet.add("Vector times each column", None, *products)
        sheet.headings("Term", "Vector", "Root", figures=[1, 2])
        for name, source, value, entries in zip(names, vector, (saved + blank).tolist(), root, strict=True):
            row = sheet.add(name, if_inputs_valid(source, value))
            for column in np.flatnonzero(entries).tolist():
                sheet.put(row, 2 + column, entries[column])
        return f"SUMSQ({sheet.address(1, 2, (1, 1 + len(scores)))})", float(scores @ scores)
