"""Turns the elements' table into the request's elements, leaving out its totals and notes."""

import re
from math import isclose
from typing import Any

import numpy as np

from costline.breakdowns import money, notation
from costline.breakdowns.cells import Row
from costline.breakdowns.faults import Findings
from costline.breakdowns.finding_totals import find_totals
from costline.breakdowns.hierarchy import link
from costline.breakdowns.lines import Line, lines_of, without, without_notes
from costline.breakdowns.tables import AMOUNTS, Table
from costline.breakdowns.values import value_of
from costline.columns import folded
from costline.data.tables.layout.ragged import check_lengths
from costline.data.tables.values.cells import DATE
from costline.errors import FieldPath, Refusal

_PLAIN_FIELDS = ("probability", "times", "convert", "model", "unit", "base_year", "then_year", "basis")
_SPEND_FIELDS = ("start", "years", "profile")
_MODEL_INPUT = re.compile(r"inputs? ?[:.] ?(.+)", re.IGNORECASE)
_LAST_WORDS = ("total", "grand total")
_PROFILES = {"even": "uniform", "evenly": "uniform", "flat": "uniform", "linear": "uniform"}


class ElementReader:
    """`lines` are the elements, in the request's order, each with its fields in `stated`."""

    def __init__(self, table: Table, rows: list[Row], settings: dict[str, Any], findings: Findings) -> None:
        self._table, self._findings = table, findings
        self._inputs = {at: one[1] for at in table.unread if (one := _MODEL_INPUT.fullmatch(table.header.names[at]))}
        money.settle_quantities(table, findings)
        table.warn_of_unread(findings, but=self._inputs)
        units = rows[0] if len(rows) > 1 and money.is_row_of_units(rows[0]) else None
        self._check_cells(rows)
        every = lines_of(rows[1:] if units else rows)
        link(every)
        with_totals = without_notes(every, findings)
        self.totals = find_totals(with_totals, findings) if with_totals else []
        self.lines = without(with_totals, set(self.totals))
        if self.totals:
            named = table.grid.name_rows(sorted(line.row.index for line in self.totals), table.grid.quote_row)
            numbers = sorted(line.row.line for line in self.totals)
            findings.warn("total_row_skipped", f"Taken for a total, and not added: {named}.", rows=numbers)
        leaves = [line for line in self.lines if not line.children]
        money.money_in_headings(table, units, leaves, settings, findings)
        money.check_signs(leaves, settings.get("unit"))
        self._refuse_second_table()
        for place, line in enumerate(self.lines):
            findings.locate(("elements", place), self._state(line))
        for line in self.lines:
            self._refuse_repeated_factors(line)

    def _check_cells(self, rows: list[Row]) -> None:
        """Refuses figures that have slid into the next column, or that a merged cell gives to several rows."""
        table, grid = self._table, self._table.grid
        costed = grid.take(np.array([row.index for row in rows if any(map(row.has, AMOUNTS))], np.intp))
        try:
            if costed.height:
                check_lengths(costed, table.header, table.separator, table.options.pad_rows)
        except Refusal as refusal:
            refusal.cell = f"A{refusal.rows[0]}"
            self._findings.add(refusal)
            self._findings.stop_at_faults()
        by_line = {row.line: row for row in rows}
        for (column, _), merged in grid.changed.items():
            if column in table.headings and table.headings[column].column.field in AMOUNTS:
                for row in filter(None, map(by_line.get, merged)):
                    row.fault(
                        row.cell_at(column), "This cell is merged with the one above. Give each row its own cost."
                    )

    def _refuse_second_table(self) -> None:
        """What follows the last total or the last code, after an empty row, may be rates or last year's figures."""
        first = self.lines[0].row.index if self.lines else 0
        ends = [line.row.index for line in self.lines if line.code]
        ends += [line.row.index for line in self.totals if line.row.index > first]
        end = max(ends, default=self._table.grid.height)
        later = [line for line in self.lines if line.row.index > end]
        has_ended = bool(later) and (2 * len(later) < len(self.lines) or bool(self.totals))
        follows_total = any(one.row.index == end and folded(one.name) in _LAST_WORDS for one in self.totals)
        for line in later if has_ended and not self._table.has("parent") else ():
            is_apart = follows_total or self._table.grid.after_gap[end + 1 : line.row.index + 1].any()
            if is_apart and line.has_cost and not line.above and not line.row.has("probability"):
                said = f"'{line.name[:60]}' stands apart, below the breakdown, and may be no cost."
                line.row.fault(line.row.cell("name"), f"{said} Give it a code, or move it to another sheet.")

    def _state(self, line: Line) -> dict[FieldPath, str]:
        """Fills in its fields, and returns their cells."""
        row = line.row
        cells: dict[FieldPath, str] = {(): row.cell("name", "code")}
        if not line.name:
            row.fault(cells[()], "This element has no name.", "missing_value")
        if line.children:
            self._check_parent(line)
        else:
            cost = value_of(row, line.figures)
            line.stated["cost"] = cost.value
            cells |= {("cost", *steps): cell for steps, cell in cost.cells.items()}
            if cost.value is None and not row.has("model") and not row.is_faulty:
                message = (
                    f"'{line.name[:60]}' has no cost, and no element stands under it. Give it one, which may be 0."
                )
                row.fault(row.cell("cost", "name"), message, "missing_value")
        line.stated |= {"name": line.name, "code": line.code, "parent": line.parent, "spend": self._spend(row)}
        line.stated |= {field: row.read(field) for field in _PLAIN_FIELDS}
        line.stated = {field: value for field, value in line.stated.items() if value is not None}
        for at, name in self._inputs.items():
            if (value := row.read_at(at, "value")) is not None:
                line.stated.setdefault("inputs", {})[name], cells["inputs", name] = value, row.cell_at(at)
        if line.children:
            # A column that is filled down gives a parent the money of its parts.
            for field in ("unit", "base_year"):
                if all(child.row.written(field) == row.written(field) for child in line.children):
                    line.stated.pop(field, None)
        cells |= {(field,): row.cell(field) for field in ("code", "parent", *_PLAIN_FIELDS) if row.has(field)}
        if "spend" in line.stated:
            cells |= {("spend", field): row.cell(field, "end", "start") for field in _SPEND_FIELDS}
            cells["spend",] = row.cell("profile" if row.has("profile") else "years", "end", "start")
        return cells

    def _check_parent(self, line: Line) -> None:
        if line.row.has("model") or not isinstance(line.figures.get("cost", 0.0), float):
            cell = line.row.cell("model" if line.row.has("model") else "cost")
            line.row.fault(
                cell, f"'{line.name[:60]}' is the sum of its parts. Give this cost a row of its own under it."
            )

    def _refuse_repeated_factors(self, line: Line) -> None:
        """A parent's quantity and probability multiply its parts', but a sheet often only sums or repeats those."""
        for field in ("times", "probability") if line.children and not self._table.has("parent") else ():
            own, parts = line.stated.get(field), [child.stated.get(field) for child in line.children]
            numbers = [one for one in parts if isinstance(one, float)]
            if not isinstance(own, float) or own in (0, 1) or not numbers:
                continue
            said = (
                f"'{line.name[:60]}' has the {self._table.header.names[line.row.column(field) or 0][:60]} of its parts"
            )
            if field == "probability" and set(parts) == {own}:
                line.row.fault(
                    line.row.cell(field), f"{said}, so it would count twice. Clear it here, or clear theirs."
                )
            elif (
                field == "times" and not self._table.says_times and (set(parts) == {own} or isclose(sum(numbers), own))
            ):
                way_out = "Clear it here or, if it does multiply them all, head the column Times."
                line.row.fault(line.row.cell(field), f"{said}, so it would count twice. {way_out}")

    def _spend(self, row: Row) -> dict[str, Any] | None:
        spend = {field: value for field in _SPEND_FIELDS if (value := row.read(field)) is not None}
        if isinstance(profile := spend.get("profile"), str):
            spend["profile"] = _PROFILES.get(profile, profile)
        if notation.RANGE.fullmatch(row.written("start")) or row.parsed("start").kind == DATE:
            row.fault(row.cell("start"), f"'{row.written('start')}' is not one year. Write the first, such as 2027.")
        if (end := row.read("end")) is not None:
            start = spend.get("start")
            years = end - start + 1 if isinstance(start, int) and isinstance(end, int) else 0
            if years < 1 or spend.setdefault("years", years) != years:
                row.fault(row.cell("end"), "This is no year that follows from the row's Start and Years.")
        return spend or None
