"""The equation that a report leads with. With its tables and a calculator, it gives the model's estimates."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from costline.data.formulas.spelling import name_in_formula
from costline.estimation.arrays import scattered
from costline.estimation.fit import Fit
from costline.estimation.model.fitted import FittedModel
from costline.estimation.terms.columns_read import input_values
from costline.reports.hand_notation import HandNotation, Lookup, Piece, combinations
from costline.reports.listings import Listing
from costline.reports.wording import Share, Value, clipped, estimated, money_text, with_money

_FEWEST_DIGITS, _PUBLISHED_DIGITS, _ALL_DIGITS = 5, 8, 17
# The share by which rounding the coefficients may move a past project's estimate.
_ROUNDING_ALLOWED = 5e-4
_ROWS_TRIED = 200


@dataclass(frozen=True)
class HandEquation:
    """The first of the `lines` gives the estimate, and the others define its symbols. Numbers have `digits`."""

    lines: list[list[Piece]]
    # What the estimate is, and what it is in.
    caption: str
    tables: list[Listing]
    digits: int
    # For a learning curve, T1 and the slopes.
    curve: Listing

    @property
    def length(self) -> int:
        return sum(len(piece.text) for line in self.lines for piece in line)

    def shortened(self, most: int) -> list[list[Piece]]:
        """The lines, as far as they fit in this many characters."""
        lines: list[list[Piece]] = []
        for line in self.lines:
            lines.append([])
            for piece in line:
                most -= len(piece.text)
                if most < 0:
                    lines[-1].append(Piece("…"))
                    return lines
                lines[-1].append(piece)
        return lines


def hand_equation(fit: Fit) -> HandEquation:
    model, digits = fit.model, _digits(fit)
    # A line that is squared, or turned into a probability, reads better on a line of its own.
    line = _unused("L", model) if model.link.needs_variance or model.classes else ""
    notation = HandNotation(model.terms.inputs, digits, line)
    estimate = model.form.formula(model.equation, notation)
    if model.classes:
        estimate = f"1 / (1 + exp(-{estimate}))"
    if model.bias.per_leverage:
        leverage = _unused("H", model)
        estimate += f" * exp({notation.number(-model.bias.per_leverage)} * {leverage})"
        scores = [notation.term_by_term(own[0], own[1:], model.terms.terms) for own in model.uncertainty.root.T]
        notation.definitions.append(f"{leverage} = ({')^2 + ('.join(scores)})^2")
    left = notation.mark(estimated(model) if model.classes else name_in_formula(model.target))
    lines = [notation.pieces(text) for text in (f"{left} = {estimate}", *notation.definitions)]
    return HandEquation(lines, _caption(model), _tables(fit, notation.lookups), digits, _curve(model))


def _caption(model: FittedModel) -> str:
    if model.classes:
        return "The equation gives a probability."
    unit = money_text(model.money)
    what = "the lot's average cost for a unit" if model.terms.has_lots else clipped(model.target, 200)
    return f"The equation gives {what}, in {unit or 'the units of the data'}."


def _unused(symbol: str, model: FittedModel) -> str:
    taken = {model.target, *(known.name for known in model.terms.inputs)}
    while symbol in taken:
        symbol += "′"
    return symbol


def _digits(fit: Fit) -> int:
    """How many digits to print: more where large terms cancel, as with a calendar year."""
    model = fit.model
    if fit.table is None:
        return _PUBLISHED_DIGITS
    rows = fit.train[scattered(len(fit.train), _ROWS_TRIED)]
    design = model.terms.design(input_values(fit.table, model.terms.inputs, rows))
    sizes, gradient = np.abs(model.estimate(design)), np.abs(model.form.gradient(model.parameters, design))
    # A relative tolerance means nothing for an estimate near zero.
    share_per_step = model.link.relative_slope(np.maximum(sizes, np.median(sizes) / 10))
    for digits in range(_FEWEST_DIGITS, _ALL_DIGITS):
        lost = np.abs([float(f"{value:.{digits}g}") - value for value in model.parameters.tolist()])
        if not ((lost[0] + gradient @ lost[1:]) * share_per_step > _ROUNDING_ALLOWED).any():
            return digits
    return _ALL_DIGITS


def _curve(model: FittedModel) -> Listing:
    read_off = model.form.details(model.equation)
    rows: list[list[Value]] = []
    if model.terms.has_lots:
        first_unit = read_off["first_unit_cost"] * model.bias.factor
        rows.append([with_money("T1", model.money), first_unit])
        if anchor := model.anchor:
            later = f"T1 for the units after {anchor.last_unit:,.0f}"
            rows.append([with_money(later, model.money), first_unit * anchor.step.factor])
        slopes = {"Learning slope": read_off["learning_slope"], "Rate slope": read_off["rate_slope"]}
        rows += [[title, Share(slope)] for title, slope in slopes.items() if slope is not None]
    return Listing("The curve", (), rows)


def _tables(fit: Fit, lookups: Sequence[Lookup]) -> list[Listing]:
    by_categories = defaultdict(list)
    for lookup in lookups:
        by_categories[lookup.categories].append(lookup)
    return [_table(fit, categories, own) for categories, own in by_categories.items()]


def _table(fit: Fit, categories: tuple[int, ...], lookups: Sequence[Lookup]) -> Listing:
    inputs = [fit.model.terms.inputs[index] for index in categories]
    cells = combinations(fit.model.terms.inputs, categories)
    counts: list[int | None] = [None] * len(cells)
    if fit.table:
        codes = input_values(fit.table, inputs, fit.train).astype(np.intp)
        places = np.ravel_multi_index(tuple(codes), [len(known.levels) for known in inputs])
        counts = np.bincount(places, minlength=len(cells)).tolist()
    rows: list[list[Value]] = [
        [*(known.levels[code] for known, code in zip(inputs, cell, strict=True)), *values, count]
        for cell, count, *values in zip(cells, counts, *(one.values.tolist() for one in lookups), strict=True)
    ]
    if inputs[0].pooled:
        rows.append(["any other", *(float(one.otherwise) for one in lookups), 0])
    symbols = [one.symbol for one in lookups]
    headings = [*(known.name for known in inputs), *symbols, "Projects"]
    return Listing(", ".join(symbols), headings, rows).without_empty_columns()
