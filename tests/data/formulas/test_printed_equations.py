"""The right side of a printed equation is a formula that gives the model's estimates."""

import numpy as np
import pytest

from costline.data.formulas.evaluation import evaluate
from costline.data.formulas.parsing import parse
from costline.data.tables import read_columns
from costline.limits import Limits
from tests.estimation.catalogue import CASES
from tests.estimation.driver import NO_FOLDS, close, listed, read
from tests.estimation.samples import projects

# A learning curve is a sum over a lot's units. Tuning changes only the numbers in an equation.
WRITTEN_OUT = [case for case in CASES if "lots" not in case.options and not case.tuned]


def check(model, columns):
    right = model["equation"].partition(") = " if model["equation"].startswith("P(") else " = ")[2]
    found = evaluate(parse(right, Limits()), read_columns(listed(columns), Limits()).table).operand.values
    estimates = model.estimates(columns)
    # The text is rounded for reading.
    close(found, estimates, 1e-4, 1e-5 * np.abs(estimates).mean())


@pytest.mark.parametrize("case", WRITTEN_OUT, ids=lambda case: case.name)
def test_every_method_and_form(case):
    check(case.model, case.columns(seed=1))


@pytest.mark.parametrize("form", ["linear", "power", "exponential", "square_root"])
def test_odd_names_and_every_type(form):
    data = projects(48)
    columns = {
        "Mass [kg]": data["mass"],
        "in": data["power"],
        'Owner\'s "type"': np.resize(["a", "it's [x]", '5" gun]', "1.0 b"], 48),
        "wbs": np.resize(["1.1", "1.10", "1.2"], 48),
        "TRUE": data["new"] == 1,
        "start": [f"{2000 + row % 23}-{1 + row % 11:02}-17" for row in range(48)],
        "grade": np.resize([1, 2, 4, 4, 2], 48),
        "y": data["y"],
    }
    predictors = [*list(columns)[:3], {"column": "wbs", "categorical": True}, "TRUE", "start"]
    rating = {"column": "grade", "order": [1, 2, 3, 4]}
    check(read(columns).fit([*predictors, rating], form=form, validation=NO_FOLDS), columns)
