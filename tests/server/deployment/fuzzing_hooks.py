"""Schemathesis hooks that swap generated ids and column names for real ones, so that requests reach a fit."""

import gc
import json
import os
from collections import defaultdict
from itertools import cycle

import requests
import schemathesis

IDS = json.loads(os.environ["REAL_IDS"])
COLUMNS = ["weight", "power", "band"]
OTHER_NAMES = {"target": "cost", "model": IDS["model_id"], "revision_of": IDS["estimate_id"]}

# Schemathesis keeps much of what it generates, and at Python's default the collector would walk it again and again.
gc.set_threshold(200_000)
# For each request, `requests` would search the environment for a proxy, and the home folder for a password.
requests.sessions.get_environ_proxies = lambda *_, **__: {}
requests.sessions.get_netrc_auth = lambda _: None

_already_read, _every_other = set(), cycle([True, False])
# The ids of what the run has stored, by path, such as /v1/models.
_stored = defaultdict(list)


def _named(value, key=None):
    if isinstance(value, dict):
        return {key: _named(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_named(item, key) for item in value]
    if not isinstance(value, str) or value in COLUMNS:
        return value
    if key in ("predictors", "column", "interaction", "term", "weights", "group_by", "first_unit", "last_unit"):
        return COLUMNS[len(value) % len(COLUMNS)]
    return (IDS | OTHER_NAMES).get(key, value)


def _path_parameters(case):
    generated, real = case.path_parameters, _named(case.path_parameters)
    if case.method == "DELETE":
        if (spare := _stored[case.path.rpartition("/")[0]]) and next(_every_other):
            return dict.fromkeys(generated, spare.pop())
        # These must last the run.
        return dict.fromkeys(generated, "absent") if any(id in IDS.values() for id in generated.values()) else generated
    if case.method == "GET":
        # The very same request would only draw the same report again, so it keeps its generated ids.
        request = repr((case.path, real, case.query, case.headers))
        if request in _already_read:
            return generated
        _already_read.add(request)
    return real


@schemathesis.hook
def before_call(context, case, kwargs):
    case.path_parameters = _path_parameters(case)
    if isinstance(case.body, dict):
        case.body = _named(case.body)
        if case.media_type == "application/json" and case.meta.phase.data.parameter_location != "query":
            # The query's options are for files. Beside JSON they are refused, before the body is looked at.
            case.query = {}
        if case.body.get("predictors") == []:
            case.body["predictors"] = COLUMNS
        if case.body.get("challengers") is True and not case.body.get("validation"):
            # By default, both kinds of forest would be grown for each of a dozen rows.
            case.body["validation"] = {"folds": 2}
        if case.path.endswith("/predictions") and case.body.get("rows") is not None:
            case.body.pop("columns", None)
            if isinstance(case.body["rows"], list):
                case.body["rows"] = [
                    {"weight": 50, "power": 60, **row} if isinstance(row, dict) else row for row in case.body["rows"]
                ]


@schemathesis.hook
def after_call(context, case, response):
    # A library version is left out, since it holds the model in IDS.
    if response.status_code == 201 and "@" not in (location := response.headers.get("location", ["@"])[0]):
        path, _, id = location.rpartition("/")
        _stored[path].append(id)
