"""The workbook's first sheet: inputs in, and the estimate with its intervals out."""

from dataclasses import dataclass

import numpy as np

from costline.estimation.arrays import Floats
from costline.estimation.error_models.error_model import SheetFormulas, SheetSpread
from costline.estimation.error_models.spread import Spread, quantile
from costline.estimation.fit import Fit
from costline.estimation.model.equation import class_name
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.forecast import REGION_SLACK, Forecast
from costline.estimation.terms.notation import exact
from costline.reports.excel.anchor_formulas import path_variance
from costline.reports.excel.entries import Entries
from costline.reports.excel.input_formulas import InputFormulas
from costline.reports.excel.sheets import Book, Formula, Sheet, cell_text
from costline.reports.excel.workings import Workings, quantile_formula
from costline.reports.item import Item
from costline.reports.wording import estimated_in_money
from costline.specs.predictions import TAIL

UNSOUND, _BAD_LEVEL, OVERFLOW = "Check the inputs", "Check the level", "Too large to compute"
_INSIDE, _UNSTATED = "no", "unknown: no range is stated"
_OUTSIDE, _UNUSUAL = "yes: outside a valid range", "yes: an unusual combination"
NEGATIVE = "Below zero. If this is a cost, the equation does not hold here."


def write_calculator(
    book: Book, fit: Fit, input_formulas: InputFormulas, front: Sheet, sheet: Sheet, item: Item | None
) -> Workings:
    model = fit.model
    front.add("Type in the yellow cells.", style="note")
    sheet.add("Workings: every step from the inputs to the estimate", style="title")
    entries = Entries(input_formulas, fit, front, sheet, item)
    values = entries.values if entries.write() else np.full_like(entries.values, np.nan)
    workings = Workings(book, sheet, model, model.terms.design(values))
    workings.write(entries.cells)
    if anchor := model.anchor:
        saved = anchor.variance(workings.design, model.relative_weights(entries.saved_weight))
        formula = path_variance(model, anchor, entries.cells)
        workings.step("The lot's own variance, in units of sigma²", "path_variance", formula, saved)
    front.skip()
    front.headings("Result", "Value", "", "", "", figures=[1])
    results = _Results(model, front, workings, fit.forecast(values, entries.saved_weight))
    results.estimate()
    if model.terms.has_lots:
        size = f"({entries.cells[1]}-{entries.cells[0]}+1)"
        results.show(
            "Total for the lot", "lot_total", f"mean_estimate*{size}", results.mean * (values[1] - values[0] + 1)
        )
    results.intervals()
    results.extrapolation()
    return workings


@dataclass(frozen=True)
class _Results:
    """`saved` is the forecast for the inputs as saved, if they are complete."""

    model: FittedModel
    front: Sheet
    workings: Workings
    saved: Forecast | None

    @property
    def mean(self) -> Floats:
        return self.saved.estimate if self.saved else np.array([np.nan])

    def show(self, title: str, name: str, formula: str, value: Floats | str, note: Formula | str = "") -> None:
        saved = value if isinstance(value, str) else value.item() if np.isfinite(value).all() else OVERFLOW
        row = self.front.add(title, style="paragraph")
        self.front.put(
            row,
            1,
            Formula(f'IF(problems=0,IFERROR({formula},"{OVERFLOW}"),"{UNSOUND}")', saved if self.saved else UNSOUND),
            "result" if name == "estimate" else "amount",
        )
        self.front.put(row, 2, note, "alert" if isinstance(note, Formula) else "note")
        self.front.define(name, row, 1)

    def estimate(self) -> None:
        model, workings, line = self.model, self.workings, "fitted_line"
        if model.floor is not None:
            workings.constant("The least that the line is taken to be", "line_floor", model.floor)
            line = "MAX(fitted_line,line_floor)"
        mean = model.link.written_mean(line, model.bias.scatter, exact)
        if model.bias.factor != 1:
            workings.constant("Bias factor", "bias_factor", model.bias.factor)
            mean += "*bias_factor"
        if model.bias.per_leverage:
            mean += f"*EXP(-{exact(model.bias.per_leverage)}*line_variance)"
        workings.step("The estimate", "mean_estimate", mean, self.mean)
        negative = Formula(f'IF(N(estimate)<0,"{NEGATIVE}","")', NEGATIVE if self.mean[0] < 0 else "")
        self.show(f"Estimate of {estimated_in_money(model)}", "estimate", "mean_estimate", self.mean, negative)
        if model.classes:
            no, yes = (cell_text(class_name(one)) for one in model.classes)
            for title, name, text in ("The class modelled", "positive_class", yes), ("The other", "other_class", no):
                workings.sheet.define(name, workings.sheet.add(title, text), 1)
            likelier = "IF(mean_estimate>=0.5,positive_class,other_class)"
            self.show("Likelier class", "likelier_class", likelier, yes if self.mean[0] >= 0.5 else no)

    def intervals(self) -> None:
        model, saved = self.model, self.saved
        median = saved.median if saved else self.mean
        if not model.has_interval:
            self.show("Median", "item_median", self.model.link.sheet_from_line("fitted_line"), median)
            self.front.add("Interval", "None: the equation came without sigma and n")
            return
        self._multiplier()
        formulas = model.errors.sheet_formulas(model.link)
        item, line = (saved.item, saved.line) if saved else (None, None)
        if model.classes:
            self._interval("item", "Probability", formulas, formulas.item, item)
            return
        self.workings.constant("Sigma", "sigma", model.uncertainty.sigma or 0)
        for name, (title, value) in formulas.constants.items():
            self.workings.constant(title, name, value)
        self._interval("item", "A new item", formulas, formulas.item, item)
        if model.has_line_interval:
            self._interval("line", "The line", formulas, formulas.line, line)
        self.show(
            "Median", "item_median", formulas.in_target_units("item_location"), median, "Half of items exceed it."
        )
        # 80% lies below the top of the middle 60%.
        p80 = formulas.in_target_units(f"item_location+{quantile_formula('0.6', model.uncertainty.df)}*item_scale")
        self.show("P80", "item_p80", p80, item.at(0.8) if item else self.mean, "One item in five exceeds it.")

    def _multiplier(self) -> None:
        df = self.model.uncertainty.df
        if df is not None:
            self.workings.constant("Degrees of freedom", "freedom", df)
        formula = quantile_formula("interval_level", df)
        saved = -quantile(TAIL, df) + 0 * self.mean
        self.workings.step("Quantile for the level", "multiplier", f'IF(level_problem="",{formula},"")', saved)

    def _interval(self, name: str, title: str, formulas: SheetFormulas, own: SheetSpread, saved: Spread | None) -> None:
        location, scale = own
        self.workings.step(f"{title}: location", f"{name}_location", location, saved.location if saved else np.nan)
        self.workings.step(f"{title}: scale", f"{name}_scale", scale, saved.scale if saved else np.nan)
        ends = saved.between(TAIL) if saved else (self.mean, self.mean)
        in_target_units = (name == "line" and formulas.line_in_target_units) or formulas.in_target_units
        for side, sign, value in zip(("lower", "upper"), "-+", ends, strict=True):
            end = in_target_units(f"{name}_location{sign}multiplier*{name}_scale")
            self.show(f"{title}: {side} bound", f"{name}_{side}", f'IF(level_problem="",{end},"{_BAD_LEVEL}")', value)

    def extrapolation(self) -> None:
        model, saved = self.model, self.saved
        otherwise = _INSIDE
        if any(known.min is None and known.type != "category" for known in model.terms.inputs):
            otherwise = _UNSTATED
        inside = f'"{otherwise}"'
        if model.region:
            self.workings.constant("Largest leverage in the data", "leverage_limit", model.region.limit)
            inside = f'IF(leverage>leverage_limit*{exact(REGION_SLACK)},"{_UNUSUAL}",{inside})'
        if model.floor is not None:
            inside = f'IF(fitted_line<line_floor,"{_UNUSUAL}",{inside})'
        value = otherwise
        if saved and saved.extrapolation[0]:
            value = _OUTSIDE if saved.out_of_range.any() else _UNUSUAL
        risk = "The interval does not cover the risk of extrapolating."
        note = Formula(f'IF(LEFT(extrapolation,3)="yes","{risk}","")', risk if value.startswith("yes") else "")
        verdict = self.workings.formulas["extrapolation"] = f'IF(outside_ranges>0,"{_OUTSIDE}",{inside})'
        self.show("Extrapolation", "extrapolation", verdict, value, note)
