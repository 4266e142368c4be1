"""The requests that the survey and the budgets time, each built off the clock."""

import itertools
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args
from urllib.parse import urlencode

import polars as pl

from benchmarks import data
from benchmarks.measure import timed
from benchmarks.servers import JSON, to_json
from benchmarks.service import Costline, predictions_path
from benchmarks.subject import Subject
from costline.specs.methods import MethodName

METHODS = get_args(MethodName)
NONLINEAR_METHODS = ("nls", "mupe", "zmpe")
ESTIMATED_MODELS = (
    {"form": "linear"},
    {"form": "power"},
    {"form": "power", "method": "mupe"},
    {"form": "square_root", "method": "shrinkage"},
)
# With more, their coefficients would pass the default limit on uncertainties.
MOST_MODELS = 500
# No further round starts once a call has had this long.
PATIENCE_SECONDS = 3


@dataclass(frozen=True)
class Call:
    path: str
    body: bytes | None = None
    headers: Mapping[str, str] = field(default_factory=dict)

    def send(self, service: Costline) -> bytes:
        return service.request("GET" if self.body is None else "POST", self.path, self.body, self.headers)


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int
    reply_bytes: int


def cost_of(call: Call, service: Costline, rounds: int) -> Cost:
    """The median time, and the server's peak memory during the first round."""
    service.reset_peak_memory()
    first, reply = timed(call.send, service)
    peak, times = service.peak_memory(), [first]
    while len(times) < rounds and sum(times) < PATIENCE_SECONDS:
        times.append(timed(call.send, service).seconds)
    return Cost(statistics.median(times), peak, len(reply))


Case = Callable[[Subject], Call]


class Format(NamedTuple):
    content_type: str
    encode: Callable[[Subject], bytes]


BINARY = "application/octet-stream"
FORMATS = {
    "csv": Format(data.CSV, lambda subject: data.as_csv(subject.table)),
    "tsv": Format(BINARY, lambda subject: data.as_csv(subject.table, "\t")),
    "utf-16 csv": Format(BINARY, lambda subject: data.as_csv(subject.table).decode().encode("utf-16")),
    "multipart csv": Format(data.MULTIPART, lambda subject: data.as_multipart(data.as_csv(subject.table))),
    "json rows": Format(JSON, lambda subject: data.as_json_rows(subject.table)),
    "json columns": Format(JSON, lambda subject: data.as_json_columns(subject.table)),
    "parquet": Format(data.PARQUET, lambda subject: data.as_parquet(subject.table)),
    "xlsx": Format(BINARY, lambda subject: subject.xlsx),
    "xls": Format(BINARY, lambda subject: data.converted(subject.xlsx, "xls")),
    "ods": Format(BINARY, lambda subject: data.converted(subject.xlsx, "ods")),
}


def _post(path: str, request: dict[str, Any]) -> Call:
    return Call(path, to_json(request), {"Content-Type": JSON})


def upload(format_name: str) -> Case:
    content_type, encode = FORMATS[format_name]
    return lambda subject: Call("/v1/datasets", encode(subject), {"Content-Type": content_type})


def predict(format_name: str, accept: str = JSON) -> Case:
    content_type, encode = FORMATS[format_name]
    headers = {"Content-Type": content_type, "Accept": accept}
    return lambda subject: Call(predictions_path(subject.model_id), encode(subject), headers)


def predict_columns(by_alias: bool = False, **options: Any) -> Case:
    def call(subject: Subject) -> Call:
        model = subject.model_id
        if by_alias:
            version = subject.service.post("/v1/library/cost/versions", {"model_id": model})["version"]
            alias = f"v{version}"
            subject.service.request("PUT", f"/v1/library/cost/aliases/{alias}", to_json({"version": version}))
            model = f"cost@{alias}"
        columns = subject.table.select(subject.predictors).to_dict(as_series=False)
        return _post(predictions_path(model), {"columns": columns, **options})

    return call


def one_number(subject: Subject) -> Call:
    return Call(f"{predictions_path(subject.model_id)}/p80?{urlencode(subject.item)}")


def analogies(subject: Subject) -> Call:
    return _post(f"/v1/models/{subject.model_id}/analogies", {"inputs": subject.item})


def on_other_data(part: str) -> Case:
    return lambda subject: _post(f"/v1/models/{subject.model_id}/{part}", {"dataset_id": subject.other_dataset_id})


def fit(**request: Any) -> Case:
    return lambda subject: _post("/v1/models", subject.study | request)


def fit_by(method: str) -> Case:
    """The method on the kind of model that it is for."""
    if method == "logistic":
        # A handful of rows is often separable, which only a penalised fit survives.
        return lambda subject: fit(
            target="overrun", method={"name": method, "l2": 0.01 if subject.table.height < 100 else 0}
        )(subject)
    if method == "bayes":
        return fit(method={"name": method, "priors": [{"kind": "level", "mean": 1400, "cv": 0.2}]})
    return fit(method=method, form="power" if method in NONLINEAR_METHODS else "linear")


def fit_rated(subject: Subject) -> Call:
    rating = {"column": "kind", "order": subject.table["kind"].unique().sort().to_list()}
    return fit(form="power", predictors=[rating, "x2", "x3"])(subject)


def fit_curve(form: str, method: str) -> Case:
    lots = {"first_unit": "first", "last_unit": "last", "rate": True}
    request = {"target": data.TARGET, "predictors": [], "lots": lots, "form": form, "method": method}
    return lambda subject: _post("/v1/models", {"dataset_id": subject.lots_dataset_id, **request})


def compare(**request: Any) -> Case:
    return lambda subject: _post("/v1/comparisons", subject.study | request)


def of_dataset(part: str) -> Case:
    return lambda subject: Call(f"/v1/datasets/{subject.study['dataset_id']}/{part}?target={subject.target}")


def derive(subject: Subject) -> Call:
    """A filter that keeps nearly every row, a formula, and inflation from each row's year."""
    years = range(data.FIRST_YEAR, data.LAST_YEAR + 1)
    prices = pl.DataFrame({"year": years, "level": [1.03 ** (year - data.FIRST_YEAR) for year in years]})
    index = {"dataset_id": subject.service.upload(data.as_parquet(prices)), "year": "year", "raw": "level"}
    dated = subject.table.with_columns(year=data.FIRST_YEAR + pl.int_range(subject.table.height) % len(years))
    steps = [
        {"kind": "filter", "where": f"year > {data.FIRST_YEAR} and x1 > 0"},
        {"kind": "formula", "column": "density", "formula": "x1 / x2 ^ 0.7"},
        {"kind": "inflation", "column": subject.target, "year": "year", "base_year": data.LAST_YEAR, "index": index},
    ]
    return _post(f"/v1/datasets/{subject.service.upload(data.as_parquet(dated))}/derivations", {"steps": steps})


def estimate(elements: int, trials: int = 10_000) -> Case:
    """Each element has its own model, up to `MOST_MODELS`. Every predictor is an uncertain input that they share."""

    def call(subject: Subject) -> Call:
        kinds = itertools.islice(itertools.cycle(ESTIMATED_MODELS), min(elements, MOST_MODELS))
        models = [subject.service.fit(**subject.study, **kind)["id"] for kind in kinds]
        middles = subject.table.select(subject.predictors).median().row(0, named=True)
        inputs = {
            name: {"distribution": "triangular", "low": 0.8 * middle, "mode": middle, "high": 1.5 * middle}
            for name, middle in middles.items()
        }
        by_name = {name: name for name in inputs}
        parts = [
            {"name": f"e{number}", "model": model, "inputs": by_name}
            for number, model in zip(range(elements), itertools.cycle(models))
        ]
        return _post("/v1/estimates", {"inputs": inputs, "elements": parts, "trials": trials})

    return call


def of_model(part: str) -> Case:
    return lambda subject: Call(f"/v1/models/{subject.model_id}/{part}")


def of_comparison(part: str) -> Case:
    return lambda subject: Call(f"/v1/comparisons/{subject.comparison_id}/{part}")


def page_of_dataset(part: str = "") -> Case:
    return lambda subject: Call(f"/app/datasets/{subject.study['dataset_id']}{part or f'?target={subject.target}'}")


def page_of_model(subject: Subject) -> Call:
    return Call(f"/app/models/{subject.model_id}?{urlencode(subject.item)}")
