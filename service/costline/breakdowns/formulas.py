"""Checks each of a file's formulas by itself, and works out those that a subtotal includes."""

from collections.abc import Iterator
from math import nan
from typing import Any

from costline.breakdowns.faults import Findings
from costline.breakdowns.lines import Line
from costline.columns import folded
from costline.errors import FieldPath, Refusal
from costline.limits import Limits
from costline.progress import stoppable
from costline.simulation.breakdown import Breakdown
from costline.simulation.evaluation import Evaluation, evaluate
from costline.simulation.sources import Source, Trials
from costline.simulation.values import ValueParser
from costline.specs.estimates import EstimateSpec
from costline.specs.outline import Outline


def check_references(lines: list[Line], inputs: dict[str, Any], limits: Limits, findings: Findings) -> None:
    """The simulation would stop at the first repeated name or faulty formula."""
    outline, first = Outline(lines), dict[str, Line]()
    for line, label in zip(lines, outline.labels, strict=True):
        if (earlier := first.setdefault(folded(label), line)) is not line and not line.row.is_faulty:
            message = f"'{label[:60]}' is also the name in row {earlier.row.line}. Give each a code, or its own name."
            line.row.fault(line.row.cell("name"), message)
    formulas = list(_formulas(lines, inputs))
    length = sum(map(len, {text for _, text in formulas}))
    limits.check("max_total_formula_length", length, "characters in the estimate's formulas", "Use fewer.")
    try:
        parser = ValueParser(list(inputs), outline, limits)
    except Refusal as refusal:
        return findings.add(refusal)
    for path, text in stoppable(formulas):
        try:
            parser.value(text, Source("", None, ()))
        except Refusal as refusal:
            if refusal.code == "busy":
                raise
            findings.add(refusal.within(*path, place=f"'{text[:60]}' is no number, so it is read as a formula"))
            if isinstance(place := path[1], int):
                lines[place].row.is_faulty = True


def _formulas(lines: list[Line], inputs: dict[str, Any]) -> Iterator[tuple[FieldPath, str]]:
    values: dict[FieldPath, Any] = {("inputs", name): value for name, value in inputs.items()}
    for place, line in enumerate(lines):
        values |= {("elements", place, field): line.stated.get(field) for field in ("cost", "times", "convert")}
        values["elements", place, "spend", "start"] = line.stated.get("spend", {}).get("start")
    return ((path, value) for path, value in values.items() if isinstance(value, str))


class PointValues:
    """An element's cost or factor, with every other cost at its figure in one column. NaN where it is not known."""

    def __init__(self, request: EstimateSpec | None, lines: list[Line], limits: Limits) -> None:
        self._request, self._lines, self._limits = request, lines, limits
        self._places = {line: place for place, line in enumerate(lines)}
        self._played: dict[str, tuple[Breakdown, Evaluation] | None] = {}

    def __call__(self, line: Line, field: str, column: str) -> float:
        if column not in self._played:
            self._played[column] = self._play(column)
        if not (played := self._played[column]) or (place := self._places.get(line)) is None:
            return nan
        value = getattr(played[0].parts[place], field)
        return played[1].amount(value, place) if value else nan

    def _play(self, column: str) -> tuple[Breakdown, Evaluation] | None:
        if not self._request or any(one.model is not None for one in self._request.elements):
            return None
        elements = [
            one.model_copy(update={"cost": figure})
            if isinstance(figure := line.figures.get(column), float) and not line.children
            else one
            for one, line in zip(self._request.elements, self._lines, strict=True)
        ]
        try:
            breakdown = Breakdown(self._request.model_copy(update={"elements": elements}), {}, self._limits)
            return breakdown, evaluate(breakdown, Trials())
        except Refusal:
            # The simulation will say why.
            return None
