"""The requests shown in /docs. The data is made up."""

from typing import Any

Examples = dict[str, dict[str, Any]]

_ANTENNAS: dict[str, list[Any]] = {
    "weight": [12, 18, 25, 31, 40, 47, 58, 66, 79, 90, 104, 120],
    "power": [30, 22, 55, 41, 38, 80, 62, 95, 70, 120, 88, 140],
    "band": ["X", "Ka", "X", "X", "Ka", "Ka", "X", "Ka", "X", "Ka", "X", "Ka"],
    "cost": [118, 151, 226, 232, 301, 405, 398, 540, 489, 690, 622, 861],
}
_ROWS = list(zip(*_ANTENNAS.values(), strict=True))
_STUDY = {"dataset_id": "DATASET_ID", "target": "cost", "predictors": ["weight", "power"]}

DATASET_CSV = "".join(",".join(map(str, row)) + "\n" for row in [tuple(_ANTENNAS), *_ROWS])
BREAKDOWN_CSV = """WBS,Name,Low,Most likely,High,Probability,Start,Years
1,Development,,,,,2027,3
1.1,Design,90,100,140,,,
1.2,Management,,0.1 * Design,,,,
2,Retest,,50,,30%,2029,1
"""
DATASETS: Examples = {
    "Columns": {"name": "Antennas", "columns": _ANTENNAS},
    "Rows": {"name": "Antennas", "rows": [dict(zip(_ANTENNAS, row, strict=True)) for row in _ROWS]},
}

DERIVATIONS: Examples = {
    "Comparable items, and a cost per unit": {
        "name": "Ka-band antennas",
        "steps": [
            {"kind": "filter", "where": "band = 'Ka' and weight >= 20", "reason": "Like the new antenna"},
            {"kind": "formula", "column": "cost_per_kg", "formula": "cost / weight"},
            {"kind": "describe", "column": "cost_per_kg", "unit": "$K/kg", "base_year": 2024},
        ],
    }
}

MODELS: Examples = {
    "A straight line": _STUDY,
    "A power law with a category": {
        **_STUDY,
        "name": "Antenna cost",
        "predictors": ["weight", "band"],
        "form": "power",
        "exclude": [{"row": 3, "reason": "A prototype"}],
    },
    "Ridge, tuned by cross-validation": {**_STUDY, "method": "ridge", "validation": {"folds": 4}},
}

EQUATIONS: Examples = {
    "A published line": {
        "name": "Antenna cost, from a handbook",
        "target": "cost",
        "intercept": {"estimate": 420, "std_error": 12},
        "terms": [{"column": "weight", "estimate": 6.3, "center": 57.5, "std_error": 0.4}],
        "sigma": 41,
        "n": 12,
    }
}

UPDATES: Examples = {
    "A similar item's actual cost": {
        "priors": [{"kind": "analogy", "inputs": {"weight": 70, "power": 75, "band": "X"}, "actual": 510, "cv": 0.1}]
    },
    "A belief about a typical item": {"priors": [{"kind": "level", "mean": 450, "confidence": 0.7, "within": 0.2}]},
}

COMPARISONS: Examples = {
    "Let Costline choose the candidates": _STUDY,
    "Named candidates": {**_STUDY, "candidates": [{"method": "ols"}, {"method": "lasso"}, {"form": "power"}]},
}

PREDICTION_CSV = "weight,power,band\n50,60,X\n85,100,Ka\n"
PREDICTIONS: Examples = {
    "One item": {"rows": [{"weight": 50, "power": 60, "band": "X"}], "level": 0.8, "percentiles": [50, 80]},
    "Columns": {"columns": {"weight": [50, 85], "power": [60, 100], "band": ["X", "Ka"]}},
}
ANALOGIES: Examples = {"The three nearest": {"inputs": {"weight": 50, "power": 60, "band": "X"}, "count": 3}}

VERSIONS: Examples = {"File a model": {"model_id": "MODEL_ID", "note": "Fitted to the 2024 actuals"}}
ALIASES: Examples = {"Approve a version": {"version": 1, "note": "Review board, 12 March"}}
RENAMINGS: Examples = {"Another name": {"name": "Antennas, as reviewed in March"}}
REFITS: Examples = {"The same model on other data": {"dataset_id": "DATASET_ID"}}
SCORES: Examples = {
    "New actuals": {"rows": [{"weight": 50, "power": 60, "band": "X", "cost": 371}]},
    "A dataset": {"dataset_id": "DATASET_ID"},
}

ESTIMATES: Examples = {
    "Quoted costs, a factor and a risk": {
        "name": "Ground station",
        "unit": "$K",
        "elements": [
            {"name": "Hardware", "spend": {"start": 2027, "years": 3, "profile": "rayleigh"}},
            {
                "name": "Dish",
                "parent": "Hardware",
                "cost": {"distribution": "triangular", "low": 380, "mode": 420, "high": 560},
            },
            {"name": "Receiver", "parent": "Hardware", "cost": {"distribution": "lognormal", "mean": 150, "cv": 0.25}},
            {"name": "Management", "cost": "0.15 * Hardware", "spend": {"start": 2027, "years": 4}},
            {"name": "Retest", "cost": 40, "probability": 0.3, "spend": {"start": 2030, "years": 1}},
        ],
    },
    "A model with an uncertain input": {
        "name": "Two antennas",
        "inputs": {"mass": {"distribution": "pert", "low": 45, "mode": 50, "high": 70}},
        "elements": [
            {"name": "Main", "model": "MODEL_ID", "inputs": {"weight": "mass", "power": 60, "band": "X"}},
            {"name": "Backup", "model": "MODEL_ID", "inputs": {"weight": "0.6 * mass", "power": 40, "band": "X"}},
        ],
    },
}

# By the name of the schema that a route declares as its body.
BY_SCHEMA = {
    "AliasRequest": ALIASES,
    "AnalogyRequest": ANALOGIES,
    "ComparisonRequest": COMPARISONS,
    "DerivationRequest": DERIVATIONS,
    "EquationRequest": EQUATIONS,
    "ModelRequest": MODELS,
    "RefitRequest": REFITS,
    "RenameRequest": RENAMINGS,
    "ScoreRequest": SCORES,
    "UpdateRequest": UPDATES,
    "VersionRequest": VERSIONS,
}
