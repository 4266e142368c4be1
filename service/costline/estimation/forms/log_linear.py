"""The forms that multiply: a · exp(Σ b·x), and with logged predictors a · Π x^b. The intercept is ln a."""

from math import exp, log

import numpy as np

from costline.estimation.arrays import Floats
from costline.estimation.forms.form import Equation, Form
from costline.estimation.links import LOG
from costline.estimation.terms.notation import SAFE_EXPONENT, Notation
from costline.specs.fitting import FormName


def splits_safely(slopes: Floats, center: Floats) -> bool:
    """Whether exp(Σ slope * term) can be written as a product without one of its pieces overflowing."""
    return bool(np.abs(slopes) @ np.abs(center) < SAFE_EXPONENT)


class Exponential(Form):
    name: FormName = "exponential"
    link = LOG

    def formula(self, equation: Equation, notation: Notation) -> str:
        return self._product(equation, notation, [])

    def _product(self, equation: Equation, notation: Notation, first: list[str]) -> str:
        """`first` holds the multipliers of the leading terms, where those are written in a way of their own."""
        intercept = float(equation.parameters[0]) + log(equation.factor)
        slopes, terms = equation.parameters[1 + len(first) :], equation.terms.terms[len(first) :]
        if abs(intercept) < SAFE_EXPONENT and splits_safely(equation.parameters[1:], equation.center):
            return " * ".join([notation.number(exp(intercept)), *first, *notation.multipliers(slopes, terms)])
        return " * ".join([*first, notation.call("exp", notation.line(intercept, slopes, terms))])

    def multiplied(self, parameters: Floats, by: Floats) -> Floats:
        return np.column_stack([parameters[:, 0] + np.log(by), parameters[:, 1:]])


class Power(Exponential):
    name: FormName = "power"
    transform = "log"
