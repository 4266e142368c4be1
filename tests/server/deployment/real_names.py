"""A schemathesis hook that swaps generated ids and column names for real ones, so that requests reach a fit."""

import gc
import json
import os

import schemathesis

IDS = json.loads(os.environ["REAL_IDS"])
COLUMNS = ["weight", "power", "band"]

# Schemathesis keeps much of what it generates, and at Python's default the collector would walk it again and again.
gc.set_threshold(200_000)


def _named(value, key=None):
    if isinstance(value, dict):
        return {key: _named(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_named(item, key) for item in value]
    if not isinstance(value, str) or value in COLUMNS:
        return value
    if key in ("predictors", "column", "interaction", "term", "weights", "group_by", "first_unit", "last_unit"):
        return COLUMNS[len(value) % len(COLUMNS)]
    return {**IDS, "target": "cost", "model": IDS["model_id"]}.get(key, value)


@schemathesis.hook
def before_call(context, case, kwargs):
    if case.method.upper() != "DELETE":
        case.path_parameters = _named(case.path_parameters)
    elif any(id in IDS.values() for id in case.path_parameters.values()):
        # These must last the run.
        case.path_parameters = dict.fromkeys(case.path_parameters, "absent")
    if isinstance(case.body, dict):
        case.body = _named(case.body)
        if case.body.get("predictors") == []:
            case.body["predictors"] = COLUMNS
        if case.path.endswith("/predictions") and case.body.get("rows") is not None:
            case.body.pop("columns", None)
            if isinstance(case.body["rows"], list):
                case.body["rows"] = [
                    {"weight": 50, "power": 60, **row} if isinstance(row, dict) else row for row in case.body["rows"]
                ]
