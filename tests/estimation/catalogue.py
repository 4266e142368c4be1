"""Every method in every form that it takes, with data that suit it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tests.estimation.driver import NO_FOLDS, read
from tests.estimation.samples import lots, outcomes, production, projects

PLAIN = ["mass", "power", "new", "site"]
CURVED = [
    {"column": "mass", "spline": 3},
    {"column": "power", "polynomial": 2},
    {"column": "speed", "transform": "inverse"},
    "new",
    {"interaction": ["speed", "new"]},
]
POOLED = ["mass", {"column": "site", "pool": True}, {"column": "programme", "pool": True}]
KNOWN = [
    {"column": "mass", "fixed": 0.55},
    {"column": "power", "bounds": [0.5, None]},
    {"column": "speed", "bounds": [-1, 1]},
    {"column": "site", "order": ["air", "land", "orbit", "sea"]},
]

_BELIEFS = [{"kind": "level", "mean": 110, "cv": 0.1}, {"kind": "coefficient", "term": "new", "mean": 0.2, "sd": 5}]
_UNTUNED = {
    "ols": "ols",
    "given ridge": {"name": "ridge", "l2": 0.2},
    "given lasso": {"name": "lasso", "l1": 0.05},
    "given elastic net": {"name": "elastic_net", "l1": 0.05, "l2": 0.1},
    "gradient descent": "gradient_descent",
    "stepwise": "stepwise",
    "best subsets": "best_subsets",
    "given pcr": {"name": "pcr", "components": 2},
    "given pls": {"name": "pls", "components": 2},
    "shrinkage": "shrinkage",
    "bayes": {"name": "bayes", "priors": _BELIEFS},
}
_TUNED = {name: name for name in ("ridge", "lasso", "elastic_net", "pcr", "pls")} | {
    f"{name} by cv": {"name": name, "criterion": "cv"} for name in ("stepwise", "best_subsets")
}
_IN_TARGET_UNITS = {name: name for name in ("nls", "mupe", "zmpe")}


_DATASETS = {}


def read_once(columns):
    """Most cases have the same data."""
    key = tuple((name, cells.tobytes()) for name, cells in columns.items())
    if key not in _DATASETS:
        _DATASETS[key] = read(columns)
    return _DATASETS[key]


@dataclass(frozen=True)
class Case:
    name: str
    predictors: list
    options: dict
    tuned: bool = False

    @property
    def is_logistic(self):
        return "logistic" in self.name

    def columns(self, seed=0):
        """Seed 0 is for fitting, and any other for new rows."""
        if "lots" in self.options:
            made = production(self.options["form"], rate_slope=0.95)
            return made | {"first": made["first"] + 40 * seed, "last": made["last"] + 45 * seed, **_lot_extras()}
        columns = outcomes(80, seed) if self.is_logistic else projects(32, seed, noise=0.08)
        if self.options.get("form") == "triad":
            columns["y"] = 40 + columns["y"] ** 2 / 100
        return columns

    @property
    def dataset(self):
        return read_once(self.columns())

    @cached_property
    def model(self):
        """Fitted once for all the tests that need no cross-validation."""
        return self.fit(validation=NO_FOLDS)

    def fit(self, **options):
        return self.dataset.fit(self.predictors, **self.options | options)


def _lot_extras():
    return {"programme": np.resize(["p", "q", "r", "s"], 10), "w": np.linspace(1, 3, 10)}


def _cases():
    for name, method in (_UNTUNED | _TUNED | _IN_TARGET_UNITS).items():
        for form in ("linear", "power"):
            yield Case(f"{form} {name}", PLAIN, {"form": form, "method": method}, name in _TUNED)
    # The exponential form shares the power form's code, so it takes the remaining options as well.
    for name, method in (_UNTUNED | _IN_TARGET_UNITS).items():
        options = {"form": "exponential", "method": method, "weights": "w"}
        yield Case(f"weighted exponential {name} with curves", CURVED, options)
    for name, method in _UNTUNED.items():
        for form in ("square_root", "fourth_root"):
            yield Case(f"{form} {name}", PLAIN, {"form": form, "method": method, "weights": "w"})
    for form in ("linear", "power"):
        yield Case(f"{form} by size", PLAIN, {"form": form, "method": "shrinkage", "interval": "by_size"})
    for name in ("ols", "shrinkage"):
        yield Case(f"pooled {name}", POOLED, {"form": "power", "method": name})
    for name in ("ols", "shrinkage", "given ridge", "mupe"):
        yield Case(f"constrained {name}", KNOWN, {"form": "power", "method": (_UNTUNED | _IN_TARGET_UNITS)[name]})
    for correction in ("smearing", "goldberger"):
        yield Case(f"power with {correction}", PLAIN, {"form": "power", "bias_correction": correction, "weights": "w"})
    for name in ("ols", "given ridge", "given lasso", "stepwise", "mupe"):
        options = {"method": (_UNTUNED | _IN_TARGET_UNITS)[name], "intercept": False}
        yield Case(f"factor {name}", ["mass", "power", "new"], options)
    for name in _IN_TARGET_UNITS:
        yield Case(f"triad {name}", ["mass", "power", "site"], {"form": "triad", "method": name})
    for name in ("ols", *_IN_TARGET_UNITS):
        for form in ("unit_curve", "cumulative_curve"):
            yield Case(f"{form} {name}", [], {"form": form, "method": name, "lots": lots(name in ("ols", "nls"))})
    for form in ("unit_curve", "cumulative_curve"):
        yield Case(f"{form} anchored", [], {"form": form, "method": "anchored", "lots": lots(form == "unit_curve")})
    yield Case("logistic", PLAIN, {"method": "logistic"})
    yield Case("penalised logistic with curves", CURVED, {"method": {"name": "logistic", "l2": 0.05}})


CASES = list(_cases())
