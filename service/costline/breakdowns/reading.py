"""From a file's bytes to an estimate's request."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from costline.breakdowns import further_sheets, layout
from costline.breakdowns.cells import Row
from costline.breakdowns.elements import ElementReader
from costline.breakdowns.faults import Findings
from costline.breakdowns.formulas import PointValues, check_references
from costline.breakdowns.lines import Line
from costline.breakdowns.sums import Sums
from costline.breakdowns.tables import tables_in
from costline.breakdowns.totals import check_totals
from costline.documents.estimates import FileOrigin
from costline.errors import Refusal
from costline.limits import Limits
from costline.progress import report_size
from costline.specs.estimates import Element, EstimateSpec
from costline.specs.reading import ReadOptions

# Totals, headings and notes may be as many as the elements.
_ROWS_FOR_AN_ELEMENT = 2


class BreakdownFile(NamedTuple):
    request: EstimateSpec
    origin: FileOrigin
    # What the file calls the estimate that it was made from.
    revision_of: str | None


@np.errstate(all="ignore")
def read_breakdown(
    content: bytes, fields: Mapping[str, Any], options: ReadOptions, limits: Limits, default_name: str | None = None
) -> BreakdownFile:
    """`fields` are the request's own, which replace the file's. A part of the index is such as "index.raw"."""
    findings, long_texts, characters = Findings(), dict[str, str](), 0
    tables = tables_in(content, options, limits, findings)
    if (height := tables[layout.ELEMENTS.name].grid.height) > _ROWS_FOR_AN_ELEMENT * limits.max_elements:
        limits.check("max_elements", height, "elements", "Merge the smallest.")

    def rows_of(sheet: layout.Layout) -> list[Row]:
        nonlocal characters
        if not (table := tables.get(sheet.name)):
            return []
        size = table.size(long_texts)
        characters += size.characters
        way_out = "Give a formula that repeats a name, as an input."
        limits.check("max_breakdown_characters", characters, "characters in the breakdown's cells", way_out)
        report_size(size)
        if sheet not in (layout.ELEMENTS, layout.ROWS):
            table.warn_of_unread(findings)
        return [Row(table, row, findings, long_texts) for row in range(table.grid.height)]

    long_texts |= further_sheets.long_texts_in(rows_of(layout.LONG_TEXTS))
    settings = further_sheets.settings_in(rows_of(layout.SETTINGS), findings) | dict(fields)
    for field in fields:
        findings.origin.cells.pop(field, None)
    revision_of = settings.pop("revision_of", None)
    reader = ElementReader(tables[layout.ELEMENTS.name], rows_of(layout.ELEMENTS), settings, findings)
    if not reader.lines:
        findings.stop_at_faults()
        raise Refusal("unreadable_file", "The breakdown has no elements under its headings.")
    models = further_sheets.ModelInputs(reader.lines, findings)
    models.add_shared(rows_of(layout.MODEL_INPUTS))
    models.add_rows(rows_of(layout.ROWS))
    inputs = further_sheets.inputs_in(rows_of(layout.INPUTS), findings)
    correlations = further_sheets.correlations_in(rows_of(layout.CORRELATIONS), findings)
    name = None if layout.SETTINGS.name in tables else default_name
    given = {"name": name, "inputs": inputs, "correlations": correlations} | _with_index(settings)

    check_references(reader.lines, inputs, limits, findings)
    elements = [_element(line, place, findings) for place, line in enumerate(reader.lines)]
    request = findings.validated(EstimateSpec, given | {"elements": elements})
    points = PointValues(None if findings.has_faults else request, reader.lines, limits)
    check_totals(Sums(reader.lines, points), reader.totals, findings)
    findings.stop_at_faults()
    assert request is not None
    return BreakdownFile(request, findings.origin, revision_of)


def _element(line: Line, place: int, findings: Findings) -> Element:
    """One at fault has a stand-in, so that the rest of the request is still checked."""
    stated = (
        {"name": "?", "cost": 0} | line.stated if line.row.is_faulty and "model" not in line.stated else line.stated
    )
    element = findings.validated(Element, stated | {"name": line.name or "?"}, "elements", place)
    line.row.is_faulty |= element is None
    return element or Element(name="?")


def _with_index(settings: dict[str, Any]) -> dict[str, Any]:
    """An `index` that is given whole replaces the file's."""
    index = {field.removeprefix("index."): value for field, value in settings.items() if field.startswith("index.")}
    return {"index": index or None} | {field: value for field, value in settings.items() if "." not in field}
