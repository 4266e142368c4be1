"""Reports only read, so these tests share one set of models."""

import warnings

import pytest

import costline
from tests.reports.catalogue import HOSTILE, HOSTILE_EXCLUSIONS, STUDY, fit_every_kind, hostile_columns, projects


@pytest.fixture(autouse=True)
def _allow_extrapolation():
    """Many items are outside their model's range on purpose."""
    warnings.simplefilter("ignore", costline.CostlineWarning)


@pytest.fixture(scope="package")
def models():
    return fit_every_kind()


@pytest.fixture(scope="package")
def comparison():
    candidates = [{}, {"form": "power"}, {"method": "ridge"}, {"name": "no lots", "form": "unit_curve"}]
    validation = {"folds": 3, "test_fraction": 0.2}
    return costline.compare(projects(), **STUDY, candidates=candidates, challengers=True, validation=validation)


@pytest.fixture(scope="package")
def hostile():
    """A comparison whose recommended model has a penalty path, so that names reach legends too."""
    data = costline.read(hostile_columns(), name=HOSTILE[0])
    target, *predictors = (column.name for column in data.columns)
    candidates = [{"name": HOSTILE[0], "method": "ridge"}, {"name": predictors[0], "form": "unit_curve"}]
    return costline.compare(
        data, target, predictors, name=HOSTILE[0], exclude=HOSTILE_EXCLUSIONS, candidates=candidates
    )


@pytest.fixture(scope="package", params=["model", "comparison"])
def prepared(request):
    """Named plants, filtered, from a file with a title and a total. Least squares gives cost = 1.1 + 9.9 mw."""
    plants = "Alder,1,12\nBirch,2,19\nCedar,3,33\nDogwood,4,38\nElm,5,52\nFir,6,99\nGum,,40\nHolly,70,800\n"
    text = f"Plants built so far\nplant,mw,cost\n{plants}Total,91,1093\n"
    steps = [
        {"kind": "filter", "where": "cost < 500", "reason": "Small plants only"},
        {"kind": "describe", "column": "cost", "unit": "$M", "base_year": 2024},
        {"kind": "describe", "column": "mw", "unit": "MW"},
    ]
    with warnings.catch_warnings(action="ignore", category=costline.CostlineWarning):
        data = costline.read(text.encode(), name="plants").prepare(steps)
    exclude = [{"label": "Fir", "reason": "Turnkey"}]
    if request.param == "model":
        return costline.fit(data, "cost", ["mw"], exclude=exclude)
    return costline.compare(data, "cost", ["mw"], exclude=exclude, candidates=[{"method": "ols"}])
