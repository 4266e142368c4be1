"""Requests to the API and the web pages, and the cases that the survey and the budgets share."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple, get_args
from urllib.parse import urlencode

import httpx
import polars as pl

import costline
from benchmarks import data
from benchmarks.servers import JSON, REQUEST_SECONDS, RequestFailed, to_json
from benchmarks.service import Costline, predictions_path
from benchmarks.subject import Request, Subject
from costline.specs.methods import MethodName
from tests.server.web.plain import Plain

# The other is for lots alone.
TABLE_METHODS = [name for name in get_args(MethodName) if name != "anchored"]
NONLINEAR_METHODS = ("nls", "mupe", "zmpe")
BINARY = "application/octet-stream"
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Call:
    path: str
    body: bytes | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    # False where a second time would find the work already done.
    repeatable: bool = True

    def send(self, service: Costline) -> bytes:
        return service.request("GET" if self.body is None else "POST", self.path, self.body, self.headers)


class Form(Call):
    """It is done once the page that it leads to has come, after any job."""

    def send(self, service: Costline) -> bytes:
        browser = _browser(service.url, service.headers["Authorization"])
        # With the last form's cookie, the same form again would be a double click, and do no work.
        browser.cookies.clear()
        reply = browser.post(self.path, content=self.body, headers=self.headers)
        while reply.is_success and reply.url.path.startswith("/app/jobs/"):
            time.sleep(POLL_SECONDS)
            reply = browser.get(reply.url)
        if not reply.is_success:
            faults = re.findall(r'class="fault".*?>(.*?)<', reply.text)
            raise RequestFailed(f"{reply.status_code} from {self.path}: {' '.join(faults)}")
        return reply.content


@cache
def _browser(url: str, authorization: str) -> httpx.Client:
    headers = {"Authorization": authorization, "Sec-Fetch-Site": "same-origin", "Accept": "text/html"}
    return httpx.Client(base_url=url, headers=headers, follow_redirects=True, timeout=REQUEST_SECONDS, trust_env=False)


# From what is worked on, to a request or to a function that does the work in Python.
Case = Callable[[Any], Call | Callable[[], object]]


class Feature(NamedTuple):
    """A case for each interface that has it."""

    python: Case | None = None
    api: Case | None = None
    web: Case | None = None


def get(path: str, accept: str = "*/*") -> Case:
    """The path names the subject's attributes, as in `/v1/models/{0.model_id}`."""
    return lambda subject: Call(path.format(subject), headers={"Accept": accept})


def post(path: str, request: Request) -> Call:
    return Call(path, to_json(request), {"Content-Type": JSON})


def post_file(path: str, file: bytes, content_type: str = BINARY, accept: str = JSON) -> Call:
    return Call(path, file, {"Content-Type": content_type, "Accept": accept})


def form(path: str, fields: Mapping[str, Any] | list[tuple[str, str]]) -> Form:
    return Form(path, urlencode(fields, doseq=True).encode(), {"Content-Type": "application/x-www-form-urlencoded"})


def dropped_file(path: str, file: bytes) -> Form:
    return Form(path, data.as_multipart(file), {"Content-Type": data.MULTIPART})


def pressed(service: Costline, page: str, button: str, **changes: str) -> Form:
    """The page's form as it stands, but for its token against double clicks."""
    browser = _browser(service.url, service.headers["Authorization"])
    _, address, fields = Plain(browser, page).request_of(button)
    return form(address, [*(pair for pair in fields if pair[0] not in ("once", *changes)), *changes.items()])


class Format(NamedTuple):
    content_type: str
    encode: Callable[[pl.DataFrame], bytes]


FORMATS = {
    "CSV": Format(data.CSV, data.as_csv),
    "UTF-16 text": Format(BINARY, lambda table: data.as_csv(table, "\t").decode().encode("utf-16")),
    "JSON rows": Format(JSON, data.as_json_rows),
    "JSON columns": Format(JSON, data.as_json_columns),
    "Parquet": Format(data.PARQUET, data.as_parquet),
}


def upload(format_name: str) -> Case:
    content_type, encode = FORMATS[format_name]
    return lambda subject: post_file("/v1/datasets", encode(subject.table), content_type)


def reading(suffix: str, encode: Callable[[Subject], bytes]) -> Feature:
    return Feature(
        lambda subject: partial(costline.read, subject.file(f"table.{suffix}", encode(subject))),
        lambda subject: post_file("/v1/datasets", encode(subject)),
        lambda subject: dropped_file("/app/upload", encode(subject)),
    )


def predict_file(format_name: str, accept: str = JSON) -> Case:
    content_type, encode = FORMATS[format_name]
    return lambda subject: post_file(predictions_path(subject.model_id), encode(subject.items), content_type, accept)


def predict_columns(**options: Any) -> Case:
    return lambda subject: post(
        predictions_path(subject.model_id), {"columns": subject.items.to_dict(as_series=False), **options}
    )


def one_number(subject: Subject) -> Call:
    subject.service.approve("cost", subject.model_id)
    return Call(f"{predictions_path('cost@approved')}/p80?{urlencode(subject.item)}")


def on_next_year(part: str) -> Case:
    return lambda subject: post(f"/v1/models/{subject.model_id}/{part}", {"dataset_id": subject.next_year.dataset_id})


def fit(**request: Any) -> Case:
    return lambda subject: post("/v1/models", subject.study | request)


def fitting(**request: Any) -> Feature:
    return Feature(lambda subject: partial(costline.fit, subject.frame, **subject.question | request), fit(**request))


def fit_by(method: str) -> Case:
    """The method on the kind of model that it is for."""
    if method == "logistic":
        return fit(target="overrun", method=method)
    if method == "bayes":
        return fit(method={"name": method, "priors": [{"kind": "level", "mean": 1400, "cv": 0.2}]})
    return fit(method=method, form="power" if method in NONLINEAR_METHODS else "linear")


def compare(**request: Any) -> Case:
    return lambda subject: post("/v1/comparisons", subject.study | request)


def page_of_model(subject: Subject) -> Call:
    return Call(f"/app/models/{subject.model_id}?{urlencode(subject.item)}")
