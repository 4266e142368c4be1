"""Reads the sheets beside the elements: settings, inputs, models' inputs and rows, and correlations."""

from typing import Any

from costline.breakdowns import notation
from costline.breakdowns.cells import Row
from costline.breakdowns.faults import Findings
from costline.breakdowns.layout import SETTING_ROWS
from costline.breakdowns.lines import Line
from costline.breakdowns.values import figures_in, value_of
from costline.columns import did_you_mean, folded
from costline.errors import FieldPath, quoted
from costline.specs.outline import Outline


def long_texts_in(rows: list[Row]) -> dict[str, str]:
    pieces: dict[str, list[str]] = {}
    for row in rows:
        pieces.setdefault(row.written("name"), []).append(row.read("text") or "")
    return {name: "".join(texts) for name, texts in pieces.items() if notation.LONG_TEXT.fullmatch(name)}


def settings_in(rows: list[Row], findings: Findings) -> dict[str, Any]:
    """By the fields of `SETTING_ROWS`."""
    settings: dict[str, Any] = {}
    for row in (row for row in rows if row.has("value")):
        name = row.read("setting") or ""
        if not (heading := SETTING_ROWS.recognise(name)):
            hint = did_you_mean(name, (one.heading for one in SETTING_ROWS.columns))
            row.fault(row.cell("setting"), f"'{name[:60]}' is no setting.{hint}")
        elif (field := heading.column.field) in settings:
            row.fault(row.cell("setting"), f"'{name}' is given twice. Keep one.")
        elif (value := row.read("value", heading.column.kind)) is not None:
            settings[field] = [] if field == "percentiles" and value == notation.NO_PERCENTILES else value
            findings.locate((field,), {(): row.cell("value")})
    return settings


def inputs_in(rows: list[Row], findings: Findings) -> dict[str, Any]:
    inputs: dict[str, Any] = {}
    for row in rows:
        _add_value(row, inputs, ("inputs",), findings)
    return inputs


def _add_value(row: Row, inputs: dict[str, Any], path: FieldPath, findings: Findings) -> None:
    name, stated = row.read("name"), value_of(row, figures_in(row))
    if name is None or name in inputs:
        row.fault(row.cell("name"), "This input has no name." if name is None else f"'{name[:60]}' is given twice.")
        return
    if stated.value is None and not row.is_faulty:
        row.fault(row.cell("cost"), f"'{name[:60]}' has no value.", "missing_value")
    # One at fault still has its name, so that the formulas that read it are not refused as well.
    inputs[name] = 1.0 if stated.value is None else stated.value
    findings.locate((*path, name), stated.cells)


def correlations_in(rows: list[Row], findings: Findings) -> list[dict[str, Any]]:
    pairs: list[dict[str, Any]] = []
    for row in rows:
        stated = {field: row.read(field) for field in ("one", "other", "value")}
        if blank := [field for field, value in stated.items() if value is None]:
            row.fault(row.cell(blank[0]), "A correlation needs two names or codes, and a value.", "missing_value")
            continue
        findings.locate(("correlations", len(pairs)), {(): row.cell("one"), ("value",): row.cell("value")})
        pairs.append({"between": [stated["one"], stated["other"]], "value": stated["value"]})
    return pairs


class ModelInputs:
    """Gives elements what their models read."""

    def __init__(self, lines: list[Line], findings: Findings) -> None:
        self._lines, self._findings, self._outline = lines, findings, Outline(lines)
        self._by_label = {folded(label): place for place, label in enumerate(self._outline.labels)}

    def add_shared(self, rows: list[Row]) -> None:
        for row in rows:
            if (place := self._place(row)) is not None:
                inputs = self._lines[place].stated.setdefault("inputs", {})
                _add_value(row, inputs, ("elements", place, "inputs"), self._findings)

    def add_rows(self, rows: list[Row]) -> None:
        if not rows:
            return
        table, names = rows[0].table, dict[str, int]()
        for at in table.unread:
            written = table.header.cells[at]
            name = written if (exact := notation.unquoted(written)) is None else exact
            if not written or names.setdefault(name, at) != at:
                self._findings.fault(table.heading_cell(at), "Give this column the name of an input that no other has.")
        for row in rows:
            if (place := self._place(row)) is not None:
                items = self._lines[place].stated.setdefault("rows", [])
                item = {name: value for name, at in names.items() if (value := row.read_at(at, "value")) is not None}
                cells: dict[FieldPath, str] = {(name,): row.cell_at(names[name]) for name in item}
                self._findings.locate(("elements", place, "rows", len(items)), cells | {(): row.cell("element")})
                items.append(item)

    def _place(self, row: Row) -> int | None:
        reference = row.read("element") or ""
        labelled = self._by_label.get(folded(reference))
        found = self._outline.matches(reference) if labelled is None else [labelled]
        if len(found) == 1 and self._lines[found[0]].row.has("model"):
            return found[0]
        labels = quoted([self._outline.labels[one] for one in found])
        fault = (
            f"could mean {labels}. Give its code" if len(found) > 1 else "has no model" if found else "is no element"
        )
        row.fault(row.cell("element"), f"'{reference[:60]}' {fault}.")
        return None
