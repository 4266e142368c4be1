"""How a dataset came to be, from the first reading on, in an analyst's words."""

from calendar import month_name
from collections.abc import Mapping
from typing import assert_never

from costline.data.history import History
from costline.documents.datasets import DatasetDocument, Effect
from costline.errors import quoted
from costline.reports.listings import Listing
from costline.reports.people import by_author
from costline.reports.wording import Value
from costline.specs import preparation
from costline.specs.preparation import InflationStep, Step

_NOTE = "A row's number counts the rows as they stood at that step."


def lineage(history: History) -> Listing:
    """Each dataset appears once, before any that was made from it."""
    rows = [row for one in history.oldest_first() for row in _rows_for(one)]
    headings = ["Dataset", "Step", "Reason", "Rows"]
    return Listing("How the data was prepared", headings, rows, _NOTE if history.parent else "").without_empty_columns()


def _rows_for(history: History) -> list[list[Value]]:
    dataset = history.document
    if history.parent is None:
        sheet = f", sheet '{dataset.reading.sheet}'" if dataset.reading.sheet else ""
        return [[dataset.name, f"{_origin(dataset)}{sheet}.", None, f"{dataset.row_count:,} read"]]
    rows: list[list[Value]] = []
    for step, effect in zip(dataset.steps, dataset.effects, strict=True):
        start = "" if rows else f"Started{by_author(dataset)} from '{history.parent.document.name}'. "
        told = f"{start}{_action(step, history.named)}. {effect.note}".strip()
        rows.append([dataset.name, told, step.reason, _change_in_rows(effect)])
    return rows


def _origin(dataset: DatasetDocument) -> str:
    kind = dataset.reading.format
    if dataset.citation:
        return f"Uploaded{by_author(dataset)} as {kind}"
    return "Given as a table in Python" if kind in ("frame", "json") else f"Read from a file ({kind})"


def _action(step: Step, named: Mapping[str, History]) -> str:
    match step:
        case preparation.FilterStep():
            return f"Kept the rows where {step.where}"
        case preparation.FormulaStep():
            return f"Worked out '{step.column}' as {step.formula}"
        case preparation.InflationStep():
            return _inflation(step, named[step.index.dataset].document.name)
        case preparation.AppendStep():
            return f"Added the rows of '{named[step.dataset].document.name}'"
        case preparation.CorrectStep():
            return f"Corrected {quoted(list(step.values))}"
        case preparation.DescribeStep():
            return f"Described '{step.column}'"
        case preparation.LabelStep():
            return f"Named the rows by '{step.column}'"
        case preparation.LookupStep():
            return f"Looked up {quoted(step.take)} in '{named[step.dataset].document.name}', by {quoted(step.on)}"
        case preparation.LotsStep():
            average = f", and divided '{step.total}' by it" if step.total else ""
            return f"Numbered each lot's units by '{step.quantity}', from unit {step.after + 1:,}{average}"
    assert_never(step)


def _inflation(step: InflationStep, index_name: str) -> str:
    index = step.index
    year = step.year if isinstance(step.year, int) else f"each row's '{step.year}'"
    money = "budget (then-year) money" if index.weighted else "the money"
    into = f", as '{step.into}'" if step.into else ""
    columns = f"'{index.raw}'" if index.rates is None else f"the yearly rates '{index.rates}'"
    columns += f" and the weighted '{index.weighted}'" if index.weighted else ""
    fiscal = f", in years that start in {month_name[index.fiscal_start]}" if index.fiscal_start else ""
    future = "" if index.future_rate is None else f", with {100 * index.future_rate:g}% a year past its end"
    converted = f"Converted '{step.column}' from {money} of {year} to that of {step.base_year}{into}"
    return f"{converted}, by {columns} in '{index_name}'{fiscal}{future}"


def _change_in_rows(effect: Effect) -> str:
    before, after = effect.rows_before, effect.rows_after
    if after == before:
        return f"All {after:,}"
    return f"{after:,} of {before:,} kept" if after < before else f"{after - before:,} added, making {after:,}"
