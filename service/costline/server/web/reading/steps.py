"""One step that prepares a dataset."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from costline.columns import Column
from costline.data.formulas.spelling import name_in_formula, text_in_formula
from costline.data.tables import Table
from costline.server.web.html_form import HtmlForm, field_text, path, without_blanks
from costline.server.web.reading.correction import correction_in
from costline.server.web.reading.price_index import index_in
from costline.server.web.typed_numbers import measure, whole
from costline.specs.preparation import DerivationRequest

STEP = "steps.0"
Fields = dict[str, Any]


def derivation_in(form: HtmlForm, kind: str, table: Table) -> DerivationRequest:
    if kind == "like":
        form.require("like")
        return form.validated(DerivationRequest, without_blanks(name=form.text("name"), like=form.text("like")))
    step = without_blanks(kind=kind, **_READERS[kind](form, table), reason=form.text(f"{STEP}.reason"))
    return form.validated(DerivationRequest, without_blanks(name=form.text("name"), steps=[step]))


def _texts(form: HtmlForm, *names: str) -> Fields:
    return {name: form.text(f"{STEP}.{name}") for name in names}


def _filter(form: HtmlForm, table: Table) -> Fields:
    tests = [test for name in table.names for test in _tests_of(form, table.column(name))]
    if written := form.text(f"{STEP}.where"):
        tests.append(f"({written})" if tests else written)
    if not tests:
        form.add_fault(f"{STEP}.where", "Narrow at least one column above, or write a formula here.")
    return {"where": " and ".join(tests)}


def _tests_of(form: HtmlForm, column: Column) -> Iterator[str]:
    name = name_in_formula(column.name)
    typed = (line.strip() for line in (form.text(path("only", column.name)) or "").splitlines())
    if labels := [*form.all(path("keep", column.name)), *filter(None, typed)]:
        yield f"{name} in ({', '.join(map(text_in_formula, labels))})"
    for field, sign in (("from", ">="), ("to", "<=")):
        if column.type == "date" and (day := form.text(path(field, column.name))):
            yield f"{name} {sign} {text_in_formula(day)}"
        elif (value := _measure_in(form, path(field, column.name), column)) is not None:
            yield f"{name} {sign} {field_text(value)}"


def _measure_in(form: HtmlForm, name: str, column: Column) -> float | None:
    return form.read(name, lambda text: measure(text, float(np.fmax.reduce(column.values))))


def typed_cells(form: HtmlForm, table: Table) -> dict[str, str]:
    """The cells that were typed for a project that is to be added."""
    cells = {name: text for name in table.names if (text := form.text(path("cells", name)))}
    if bool(cells) == bool(form.text(f"{STEP}.dataset_id")):
        said = (
            "Choose data or type a project, and not both." if cells else "Choose data, drop a file or type a project."
        )
        form.add_fault(f"{STEP}.dataset_id", said)
    form.stop_at_faults()
    return cells


def _inflation(form: HtmlForm, _table: Table) -> Fields:
    # Either a column's name or a year.
    year = form.text(f"{STEP}.year")
    return _texts(form, "column", "into") | {
        "year": int(year) if year and year.isascii() and year.isdigit() and len(year) == 4 else year,
        "base_year": form.read(f"{STEP}.base_year", whole),
        "index": index_in(form, f"{STEP}.index"),
    }


def _description(form: HtmlForm, _table: Table) -> Fields:
    if not form.text(f"{STEP}.base_year"):
        form.require(f"{STEP}.unit")
    return _texts(form, "column", "unit") | {"base_year": form.read(f"{STEP}.base_year", whole)}


_READERS: dict[str, Callable[[HtmlForm, Table], Fields]] = {
    "filter": _filter,
    "inflation": _inflation,
    "formula": lambda form, _: _texts(form, "column", "formula"),
    "correct": correction_in,
    "describe": _description,
    "label": lambda form, _: _texts(form, "column"),
    "lots": lambda form, _: _texts(form, "quantity", "total") | {"after": form.read(f"{STEP}.after", whole)},
    "append": lambda form, _: _texts(form, "dataset_id", "on_repeat"),
    "lookup": lambda form, _: _texts(form, "dataset_id") | {one: form.all(f"{STEP}.{one}") for one in ("on", "take")},
}
