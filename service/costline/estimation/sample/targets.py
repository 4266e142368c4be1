"""Reads the target: as a quantity, or as which of two classes."""

import numpy as np

from costline.columns import Column, folded
from costline.errors import Refusal, quoted
from costline.estimation.arrays import Floats, Ints
from costline.estimation.faults import form_code, invalid, method_code
from costline.estimation.model.equation import class_name
from costline.estimation.model.fitted import Label
from costline.estimation.sample.checks import LARGEST, Fault, refuse_rows
from costline.estimation.sample.levels import find_level
from costline.messages import option

_POSITIVE_WORDS = ("true", "yes", "y")
_FEWEST_POSITIVE = 4


def quantities(target: Column, rows: Ints, must_be_positive: str | None, or_zero: bool = False) -> Floats:
    """The target in these rows. `must_be_positive` is the reason, if it must be. `or_zero` lets zeros through."""
    if target.type == "category":
        raise invalid(
            f"The target '{target.name}' holds text, such as {quoted(target.labels[:3])}. Choose a column of "
            "numbers or, for a yes/no outcome, the " + method_code("logistic") + " method."
        )
    values = target.values[rows]
    faults = [Fault("invalid_request", np.abs(values) > LARGEST, f"'{target.name}' is beyond {LARGEST:g} in ")]
    if must_be_positive:
        way_out = "Correct them or leave them out, or fit a " + form_code("linear") + " " + method_code("ols") + "."
        after = ", and " + must_be_positive + ". " + way_out
        wrong, what = (values < 0, "negative") if or_zero else (values <= 0, "zero or negative")
        faults.append(Fault("non_positive_value", wrong, f"'{target.name}' is {what} in ", after))
    refuse_rows(faults, rows + 1)
    return values


def has_costs_among_zeros(target: Column, rows: Ints) -> bool:
    """Whether enough of these rows are positive to measure their scatter, whatever the others are."""
    return int(np.count_nonzero(target.values[rows] > 0)) >= _FEWEST_POSITIVE


def is_yes_or_no(target: Column, rows: Ints) -> bool:
    values = target.values[rows]
    return target.type in ("boolean", "category") or bool(((values == 0) | (values == 1)).all())


def two_classes(target: Column, rows: Ints, positive: Label | None) -> tuple[Label, Label]:
    """The negative class, then the positive one, whose probability is modelled."""
    codes = np.unique(target.values[rows]).tolist()
    classes = [_label(target, code) for code in codes[:20]]
    names = list(map(class_name, classes))
    if len(codes) != 2:
        raise Refusal(
            "constant_term" if len(codes) == 1 else "invalid_request",
            f"Logistic regression needs two classes, and '{target.name}' has {len(codes):,}: {quoted(names, 6)}.",
            path=("target",),
        )
    if positive is None:
        said = [index for index, name in enumerate(names) if folded(name) in _POSITIVE_WORDS]
        # Between 1 and 2, nothing says that 1 is the event.
        chosen = 1 if names[1] == "1" else said[0] if len(said) == 1 else None
    else:
        chosen = find_level(names, positive)
    if chosen is None:
        raise Refusal(
            "invalid_request" if positive is None else "unknown_category",
            f"'{target.name}' has the classes {quoted(names)}. Name the one to model in "
            + option("positive", "method.positive")
            + ".",
            path=("method", "positive"),
        )
    return classes[1 - chosen], classes[chosen]


def outcomes(target: Column, rows: Ints, classes: tuple[Label, Label]) -> Floats:
    code = target.labels.index(str(classes[1])) if target.type == "category" else float(classes[1])
    return (target.values[rows] == code).astype(float)


def row_weights(weights: Column, rows: Ints, binary: bool) -> Floats:
    """Weights are relative. A sigma absorbs their units, and a yes/no outcome has none, so its weights average 1."""
    values = weights.values[rows]
    return values / values.mean() if binary and rows.size else values


def _label(target: Column, code: float) -> Label:
    if target.type == "category":
        return target.labels[int(code)]
    return bool(code) if target.type == "boolean" else int(code) if code % 1 == 0 and abs(code) < 2**53 else code
