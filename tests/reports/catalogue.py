"""One model of every kind, and items to estimate with each."""

from datetime import date, timedelta

import numpy as np

import costline
from tests.support.calls import ok

LOTS = {"first_unit": "first", "last_unit": "last"}
HOSTILE = [
    "<script>alert(1)</script>",
    '=HYPERLINK("x")&"</c>',
    "$\\frac{a}$ {{ 7*7 }}",
    "费用 تكلفة стоимость",
    "<r><t>rich</t></r>",
    "bell\x07 \u202eback",
]


def projects(rows=48):
    random = np.random.default_rng(1)
    mass, power = np.exp(random.uniform(1, 4, (2, rows)))
    site, crewed = random.choice(["air", "land", "sea"], rows), random.random(rows) < 0.5
    days, sizes = random.integers(0, 5000, rows), random.integers(1, 60, rows)
    last = np.cumsum(sizes)
    cost = 20 + 3 * mass**0.8 * power**0.3 * np.where(site == "sea", 1.4, 1) * (1 + 0.2 * crewed)
    columns = {
        "y": cost * random.lognormal(0, 0.12, rows),
        "mass": mass,
        "power": power,
        "twin": mass * random.lognormal(0, 0.05, rows),
        "site": site,
        "crewed": crewed,
        "block": random.integers(1, 4, rows),
        "trust": random.uniform(0.5, 3, rows),
        "late": np.log(mass) + random.normal(0, 1, rows) > 2.5,
        "first": last - sizes + 1,
        "last": last,
        "unit cost": 900 * (last - sizes / 2) ** -0.2 * random.lognormal(0, 0.05, rows),
        "exact": 3 + 2 * mass,
        "steep": np.abs(4 * mass - 8) * random.lognormal(0, 0.1, rows),
    }
    columns["sparse"] = columns["y"] * (np.arange(rows) % 4 > 0)
    started = [str(date(2005, 1, 1) + timedelta(int(count))) for count in days]
    return {name: values.tolist() for name, values in columns.items()} | {"started": started}


_DRIVERS = ["mass", "power"]
STUDY = {"target": "y", "predictors": _DRIVERS}
_CURVE = {"target": "unit cost", "predictors": [], "lots": LOTS}
PRIORS = [
    {"kind": "coefficient", "term": "mass", "mean": 0.7, "sd": 0.05},
    {"kind": "level", "mean": 80, "cv": 0.1},
    {"kind": "analogy", "inputs": {"mass": 30, "power": 9}, "actual": 120, "cv": 0.2},
    {"kind": "analogy", "inputs": {"mass": 50, "power": 20}, "actual": 210, "cv": 0.1, "informs": "all"},
]
FITS = {
    "linear": {},
    "one predictor": {"predictors": ["mass"], "validation": {"test_fraction": 0.2}},
    "no predictors": {"predictors": []},
    "factor": {"predictors": ["mass"], "intercept": False},
    "categories only": {"predictors": ["site", {"column": "block", "categorical": True, "reference": 2}]},
    "dates and booleans": {"predictors": ["started", "crewed", "mass"], "form": "power"},
    "transforms": {
        "predictors": [
            {"column": "mass", "transform": "sqrt"},
            {"column": "power", "transform": "inverse"},
            {"column": "twin", "transform": "log"},
        ]
    },
    "curves": {"predictors": [{"column": "started", "polynomial": 3}, {"column": "mass", "spline": 4}]},
    "interactions": {"predictors": ["mass", "site", {"interaction": ["mass", "site"]}, {"interaction": _DRIVERS}]},
    "weights": {"weights": "trust", "form": "power"},
    "weight as a predictor": {"weights": "trust", "predictors": ["mass", "trust"]},
    "perfect": {"target": "exact", "predictors": ["mass"]},
    "collinear": {"predictors": ["mass", "twin"]},
    "smearing": {"form": "exponential", "bias_correction": "smearing"},
    "goldberger": {"form": "power", "predictors": ["mass", "site"], "bias_correction": "goldberger"},
    "ridge": {"method": "ridge", "form": "power"},
    "lasso": {"method": "lasso", "predictors": [*_DRIVERS, "twin", "site", "block"]},
    "all shrunk to zero": {"method": {"name": "lasso", "l1": 1e6}, "intercept": False},
    "elastic net": {"method": "elastic_net"},
    "descent": {"method": "gradient_descent"},
    "stepwise": {"method": {"name": "stepwise", "criterion": "cv"}, "predictors": [*_DRIVERS, "block", "crewed"]},
    "subsets": {"method": {"name": "best_subsets", "criterion": "cv"}, "predictors": [*_DRIVERS, "block"]},
    "pcr": {"method": "pcr", "predictors": [*_DRIVERS, "twin"]},
    "pls": {"method": "pls", "form": "power"},
    "bayes": {"method": {"name": "bayes", "priors": PRIORS}, "form": "power"},
    "logistic": {"target": "late", "method": "logistic", "predictors": ["mass", "site"], "weights": "trust"},
    "shrinkage by size": {"method": "shrinkage", "interval": "by_size", "predictors": [*_DRIVERS, "site"]},
    "square root": {"form": "square_root", "method": "shrinkage", "weights": "trust"},
    "fourth root": {"form": "fourth_root", "predictors": ["mass", {"column": "power", "shift": 2, "transform": "log"}]},
    "pooled": {"form": "power", "predictors": ["mass", {"column": "site", "pool": True}]},
    "constrained rating": {
        "form": "power",
        "predictors": [
            {"column": "mass", "fixed": 0.6},
            {"column": "power", "bounds": [0.5, None]},
            {"column": "block", "order": [0, 1, 2, 3]},
        ],
    },
    "linear floor": {"target": "steep", "predictors": ["mass"], "method": "shrinkage", "interval": "by_size"},
    "zero costs": {"target": "sparse", "form": "power", "method": "mupe", "interval": "by_size"},
    "zero costs in a root": {"target": "sparse", "form": "square_root", "weights": "trust"},
    "root floor": {"target": "steep", "predictors": ["mass"], "form": "square_root"},
    "crossed categories": {
        "form": "power",
        "method": "shrinkage",
        "predictors": [
            *("mass", "site", {"column": "block", "order": [1, 2, 3]}),
            *({"interaction": ["site", "block"]}, {"interaction": ["mass", "site"]}),
        ],
    },
    "power nls": {"form": "power", "method": "nls"},
    "power zmpe": {"form": "power", "method": "zmpe", "weights": "trust"},
    "linear mupe": {"target": "steep", "predictors": ["mass"], "method": "mupe"},
    "triad": {"form": "triad", "predictors": [*_DRIVERS, "crewed"]},
    "triad nls": {"form": "triad", "method": "nls"},
    "unit curve": {**_CURVE, "form": "unit_curve"},
    "unit curve with rate": {**_CURVE, "form": "unit_curve", "lots": LOTS | {"rate": True}, "method": "mupe"},
    "cumulative curve": {**_CURVE, "form": "cumulative_curve", "predictors": ["mass"]},
    "weighted curve with rate": {**_CURVE, "form": "unit_curve", "lots": LOTS | {"rate": True}, "weights": "trust"},
    "curve of single units": {**_CURVE, "form": "unit_curve", "lots": LOTS | {"last_unit": "first"}},
    "textbook curve": {**_CURVE, "form": "cumulative_curve", "method": "ols"},
}
_TERM = {"column": "mass", "estimate": 0.42}
EQUATIONS = {
    "published bare": {"intercept": {"estimate": 8.33}, "terms": [_TERM]},
    "published": {
        "form": "power",
        "intercept": {"estimate": 4, "std_error": 0.1},
        "terms": [_TERM | {"center": 19.4, "std_error": 0.05, "range": [5, 60]}],
        "sigma": 0.3,
        "n": 14,
    },
    "published percentage": {"form": "power", "multiplier": {"estimate": 36.5}, "terms": [_TERM], "cv": 0.3},
    "published curve": {
        "form": "cumulative_curve",
        "intercept": {"estimate": 6},
        "lots": LOTS,
        "learning": {"estimate": -0.15},
    },
    "published log of zero": {"form": "power", "intercept": {"estimate": 1}, "terms": [_TERM | {"range": [-1, 1]}]},
}
KINDS = [*FITS, *EQUATIONS, "updated twice", "published and updated", "400 terms"]

_ITEM = {"site": "sea", "crewed": True, "block": 3, "started": "2012-02-29", "trust": 2.5}
# With their interval levels. The second is outside every range, and the third pairs values that never met.
ITEMS = [
    (_ITEM | {"mass": 21.5, "power": 12, "twin": 22, "first": 1, "last": 40}, 0.95),
    (
        {"site": " AIR ", "crewed": False, "block": 1, "started": "2031-07-04", "trust": 0.2}
        | {"mass": 0.5, "power": 300, "twin": 0.4, "first": 4000, "last": 4800},
        0.5,
    ),
    (_ITEM | {"mass": 45, "power": 4, "twin": 5, "trust": 0.004, "first": 700, "last": 700}, 0.999),
]
_WIDE = [f"x{number}" for number in range(400)]
for number, (item, _) in enumerate(ITEMS):
    item.update(dict.fromkeys(_WIDE, 0.1 + number))
# What only one kind of model can be asked: that kind, and how the item differs from the first of ITEMS.
_UNITS_BUILT = projects()["last"][-1]
RARE_ITEMS = {
    "under a line's floor": ("linear floor", {"mass": 0.5}),
    "under a root's floor": ("root floor", {"mass": 0.01}),
    "larger than any estimate seen": ("shrinkage by size", {"mass": 900}),
    "a pooled level never seen": ("pooled", {"site": "orbit"}),
    "a rating that no row had": ("constrained rating", {"block": 0}),
    "negative, within the shift": ("fourth root", {"power": -1.5}),
    "the next lot": ("unit curve", {"first": _UNITS_BUILT + 1, "last": _UNITS_BUILT + 30}),
    "the next lot, at a rate": ("unit curve with rate", {"first": _UNITS_BUILT + 1, "last": _UNITS_BUILT + 30}),
    "a lot that is partly built": ("weighted curve with rate", {"first": _UNITS_BUILT - 9, "last": _UNITS_BUILT + 90}),
    "a later unit": ("curve of single units", {"first": _UNITS_BUILT + 50}),
    "a far later lot": ("cumulative curve", {"first": 3 * _UNITS_BUILT + 1, "last": 3 * _UNITS_BUILT + 30}),
}


def items_for(kind):
    """Every item that this kind of model can estimate."""
    return [item for item, _ in ITEMS] + [ITEMS[0][0] | rare for own, rare in RARE_ITEMS.values() if own == kind]


def fit_every_kind():
    """Each kind's model, by the names in KINDS."""
    data = costline.read(projects())
    models = {kind: costline.fit(data, **STUDY | options) for kind, options in FITS.items()}
    models |= {kind: costline.from_equation("y", **equation) for kind, equation in EQUATIONS.items()}
    similar = {"kind": "model", "model": costline.fit(projects(30), **STUDY | FITS["weights"]), "weight": 0.5}
    models["updated twice"] = models["weights"].update(PRIORS[:1]).update([similar, PRIORS[2]])
    models["published and updated"] = models["published"].update(PRIORS[1:2])
    x = np.random.default_rng(2).normal(size=(401, 30))
    x[0] += 50 + x[1:4].sum(axis=0)
    wide = dict(zip(["y", *_WIDE], x, strict=True))
    models["400 terms"] = costline.fit(wide, "y", _WIDE, method={"name": "ridge", "l2": 5})
    return models


def hostile_columns():
    """Every name and category is text that some format would like to run or to read as markup."""
    random = np.random.default_rng(3)
    return {name: random.uniform(1, 9, 36).tolist() for name in HOSTILE[:-1]} | {HOSTILE[-1]: HOSTILE * 6}


HOSTILE_EXCLUSIONS = [{"row": row, "reason": reason} for row, reason in enumerate(HOSTILE, start=1)]


def hostile_study(client):
    dataset = ok(client.post("/v1/datasets", json={"name": HOSTILE[0], "columns": hostile_columns()}), 201)
    target, *predictors = (column["name"] for column in dataset["columns"])
    return {
        "dataset_id": dataset["id"],
        "name": HOSTILE[0],
        "target": target,
        "predictors": predictors,
        "exclude": HOSTILE_EXCLUSIONS,
    }
