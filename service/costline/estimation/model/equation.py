"""A model's estimate written out, as text or as a spreadsheet formula."""

from math import ceil, log10

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from costline.data.formulas.spelling import name_in_formula
from costline.estimation.model.fitted import FittedModel, Label
from costline.estimation.terms.notation import Notation, SheetNotation

_DIGITS = 6


def class_name(label: Label) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


def equation_text(model: FittedModel, typical: float | None = None) -> str:
    """`typical` is the target's usual size. Where terms cancel beyond it, more digits are printed."""
    name = name_in_formula(model.target)
    left = f"P({name} = {class_name(model.classes[1])})" if model.classes else name
    return f"{left} = {_estimate(model, Notation(model.terms.inputs, _digits_needed(model, typical)))}"


def excel_formula(model: FittedModel) -> str:
    cells = [f"{xl_col_to_name(place)}2" for place in model.terms.input_places]
    return "=" + _estimate(model, SheetNotation(model.terms.inputs, cells))


def _digits_needed(model: FittedModel, typical: float | None) -> int:
    if typical is None:
        return _DIGITS + 2
    ends = np.array([[known.min or 0, known.max or 0] for known in model.terms.inputs], dtype=float).reshape(-1, 2)
    reach = np.maximum(np.abs(model.terms.design(ends).x).max(axis=0), np.abs(model.center))
    # The step along the line that would move the estimate by all of its size.
    step = 1 if model.classes else 1 / model.link.relative_slope(np.array(typical))
    cancellation = model.form.magnitude(model.parameters, reach, typical) / step
    return min(17, _DIGITS + ceil(log10(cancellation / 10))) if 10 < cancellation < np.inf else _DIGITS


def _estimate(model: FittedModel, notation: Notation) -> str:
    formula = model.form.formula(model.equation, notation)
    if model.classes:
        return f"1 / (1 + {notation.call('exp', f'-({formula})')})"
    if model.bias.per_leverage:
        scores = (notation.line(column[0], column[1:], model.terms.terms) for column in model.uncertainty.root.T)
        leverage = " + ".join(f"({score})^2" for score in scores)
        return f"{formula} * {notation.call('exp', f'{notation.number(-model.bias.per_leverage)} * ({leverage})')}"
    return formula
