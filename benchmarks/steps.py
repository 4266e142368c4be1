"""The steps that prepare data, through each interface."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import polars as pl

import costline
from benchmarks import calls, data
from benchmarks.calls import Call, Feature
from benchmarks.subject import Request, Subject

# How an interface names another table: by its id, or as the data itself.
Refer = Callable[[pl.DataFrame], Request]
Step = Callable[[Subject, Refer], Request]


def recent(_subject: Subject, _refer: Refer) -> Request:
    return {"kind": "filter", "where": f"year > {data.FIRST_YEAR} and x1 > 0"}


def density(_subject: Subject, _refer: Refer) -> Request:
    return {"kind": "formula", "column": "density", "formula": "x1 / x2 ^ 0.7"}


def excel_formula(_subject: Subject, _refer: Refer) -> Request:
    formula = "=IF(AND(month(start) > 9, OR(x3 >= 20, NOT(currency = 'USD'))), round(y * 115%, 1), round(y, -1))"
    return {"kind": "formula", "column": "loaded", "formula": formula}


def inflation(subject: Subject, refer: Refer) -> Request:
    index = {**refer(data.yearly_prices()), "year": "year", "raw": "level"}
    return {"kind": "inflation", "column": subject.target, "year": "year", "base_year": data.LAST_YEAR, "index": index}


def fiscal_inflation(subject: Subject, refer: Refer) -> Request:
    index = {**refer(data.monthly_prices()), "year": "month", "raw": "level", "fiscal_start": 10}
    return {"kind": "inflation", "column": subject.target, "year": "start", "base_year": data.LAST_YEAR, "index": index}


def rate_lookup(_subject: Subject, refer: Refer) -> Request:
    return {"kind": "lookup", **refer(data.exchange_rates()), "on": ["currency", "year"], "take": ["usd_rate"]}


def name_lookup(subject: Subject, refer: Refer) -> Request:
    """In a table that is as long, and in another order."""
    other = subject.table.select("project", outturn=pl.col(subject.target) * 1.1).sample(
        fraction=1, shuffle=True, seed=0
    )
    return {"kind": "lookup", **refer(other), "on": ["project"], "take": ["outturn"]}


def append(subject: Subject, refer: Refer) -> Request:
    return {"kind": "append", **refer(subject.next_year.table), "on_repeat": "replace"}


def lots(_subject: Subject, _refer: Refer) -> Request:
    return {"kind": "lots", "quantity": "quantity", "total": "lot_cost"}


USUAL = (recent, density, inflation)


def _held(subject: Subject, steps: tuple[Step, ...]) -> list[Request]:
    return [step(subject, lambda table: {"dataset": costline.read(table)}) for step in steps]


def _stored(subject: Subject, steps: tuple[Step, ...]) -> list[Request]:
    return [
        step(subject, lambda table: {"dataset_id": subject.service.upload(data.as_parquet(table))}) for step in steps
    ]


def _fields(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """A form's field is named by its path in the request."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _fields(f"{name}.{key}", part)
    else:
        yield name, value


def preparing(*steps: Step) -> Feature:
    """The pages take one step at a time."""

    def on_its_page(subject: Subject) -> Call:
        (step,) = _stored(subject, steps)
        return calls.form(f"/app/datasets/{subject.dataset_id}/steps/{step['kind']}", dict(_fields("steps.0", step)))

    return Feature(
        lambda subject: partial(subject.dataset.prepare, _held(subject, steps)),
        lambda subject: calls.post(
            f"/v1/datasets/{subject.dataset_id}/derivations", {"steps": _stored(subject, steps)}
        ),
        on_its_page if len(steps) == 1 else None,
    )


def _like_last_year(subject: Subject) -> Request:
    return {
        "like": subject.service.post(
            f"/v1/datasets/{subject.dataset_id}/derivations", {"steps": _stored(subject, USUAL)}
        )["id"]
    }


REPEATING = Feature(
    lambda subject: partial(subject.next_year.dataset.prepare, like=subject.dataset.prepare(_held(subject, USUAL))),
    lambda subject: calls.post(f"/v1/datasets/{subject.next_year.dataset_id}/derivations", _like_last_year(subject)),
    lambda subject: calls.form(f"/app/datasets/{subject.next_year.dataset_id}/steps/like", _like_last_year(subject)),
)
