"""What a table's headings and signs say of its money, and the columns that would count a quantity twice."""

import re
from collections import Counter
from typing import Any

import numpy as np

from costline.breakdowns.cells import FISCAL_YEAR, Row, year_in
from costline.breakdowns.faults import Findings
from costline.breakdowns.layout import UNIT_COSTS, WHOLE_COSTS
from costline.breakdowns.lines import Line
from costline.breakdowns.tables import AMOUNTS, Table
from costline.breakdowns.values import END_AT
from costline.data.tables.values.cells import NUMBER, TEXT
from costline.data.tables.values.numerals import CURRENCY, SCALED, parse_numeral
from costline.simulation.units import scale_between

_SIGN = re.compile(rf"(?<![A-Za-z])(?:{CURRENCY})")
_IS_A_UNIT = re.compile(
    rf"{_SIGN.pattern}|(?i:\b([kmb]|bn|000s?|thousands?|millions?|billions?|hours|hrs|dollars|euros)\b)"
)
_THEN_YEAR = re.compile(r"\b(ty|then[- ]year)(?![a-z])", re.IGNORECASE)


def settle_quantities(table: Table, findings: Findings) -> None:
    """Leaves unread a Quantity that the cost already includes, and a Unit that is the quantity's, such as m2."""
    if table.says_times or not (table.has("times") and table.has("cost") and table.values):
        return
    cost, quantity = table.columns["cost"][0], table.columns["times"][0]
    units = [table.grid.text(at, row) for at in table.columns["unit"] for row in range(table.grid.height)]
    if not table.has("convert") and not any(map(_SIGN.search, units)):
        table.leave_unread("unit")
    cells = table.values.cells
    rows = np.isfinite(cells[[cost, quantity]]).all(axis=0) & (cells[quantity] != 1)

    def is_rate(column: int) -> bool:
        known = rows & np.isfinite(cells[column])
        agrees = np.isclose(cells[column] * cells[quantity], cells[cost], rtol=0.005)[known]
        return bool(2 * agrees.sum() > known.sum())

    if table.headings[cost].words in WHOLE_COSTS.split(",") or any(map(is_rate, table.unread)):
        table.leave_unread("times")
    elif table.headings[quantity].words in ("quantity", "qty") and rows.any():
        costs, quantities = (table.header.names[at][:100] for at in (cost, quantity))
        if table.headings[cost].words not in UNIT_COSTS.split(","):
            message = (
                f"'{costs}' may be for one item, or for the whole of '{quantities}'. If it is for one, head the "
                f"column '{quantities}' Times instead. If it is for all of them, remove that column."
            )
            findings.fault(table.heading_cell(quantity), message)


def is_row_of_units(row: Row) -> bool:
    """Under the headings, such as $M beneath each cost."""
    said = [field for field in AMOUNTS if row.has(field)]
    are_units = all(row.parsed(one).kind == TEXT and _IS_A_UNIT.search(row.written(one)) for one in said)
    return bool(said) and are_units and not (row.has("name") or row.has("code"))


def money_in_headings(
    table: Table, units: Row | None, leaves: list[Line], settings: dict[str, Any], findings: Findings
) -> None:
    """Gives `settings` the unit and base year in such as "Cost (FY24 $M)", or refuses those that contradict them."""
    for at, heading in table.headings.items():
        remark, cell = heading.remark or (units.raw(at).strip("()[] ") if units else ""), table.heading_cell(at)
        if heading.column.field not in AMOUNTS or END_AT.fullmatch(remark):
            continue
        if "%" in remark:
            findings.fault(cell, "This column holds percentages. Give amounts, in the same money as the costs.")
        elif _THEN_YEAR.search(remark) and not table.has("then_year"):
            findings.fault(cell, "Costs are taken as constant money. Mark those that are not in a column Then-year.")
        if year := FISCAL_YEAR.search(re.sub(r"\d{4}", lambda digits: f"by{digits[0]}", remark, count=1)):
            base_year = year_in(year[0])
            if settings.setdefault("base_year", base_year) != base_year and not all(map(_has_own_year, leaves)):
                said = (
                    f"This column is in the money of {base_year}, and the estimate in that of {settings['base_year']}."
                )
                findings.fault(cell, f"{said} Give each cost its year, in a column Base year.", "mismatched_money")
        unit = " ".join(re.sub(r"\d{4}", "", FISCAL_YEAR.sub("", remark)).split()).strip(",") if year else remark
        if _IS_A_UNIT.search(unit) and not _are_the_same(unit, str(settings.setdefault("unit", unit))):
            message = f"This column is in {unit}, and the estimate in {settings['unit']}. Make them agree."
            findings.fault(cell, message, "mismatched_money")


def _has_own_year(line: Line) -> bool:
    """A formula and a model have their own money."""
    is_typed = any(isinstance(line.figures.get(field), float) for field in AMOUNTS)
    return not is_typed or line.row.has("base_year") or bool(line.row.read("then_year"))


def _are_the_same(one: str, other: str) -> bool:
    """Within one file, $ is whichever dollar the estimate names."""
    dollars = (re.sub(r"(?:US|CA|AU|NZ)D|\$", " USD ", unit).strip() for unit in (one, other))
    return scale_between(one, other) == 1 or (("$" in one or "$" in other) and scale_between(*dollars) == 1)


def check_signs(leaves: list[Line], unit: str | None) -> None:
    """A cell's own currency, multiple or measure must not differ from the others' unseen."""
    amounts = [
        (line, field, line.row.parsed(field))
        for line in leaves
        for field in AMOUNTS
        if field in line.figures and line.row.parsed(field).kind == NUMBER
    ]
    signs = Counter(cell.currency for line, _, cell in amounts if cell.currency and not _has_own_money(line))
    named = (sign := _SIGN.search(unit or "")) and parse_numeral(f"{sign[0]} 1")
    usual = named[2] if named else max(signs, key=signs.__getitem__, default="")
    has_bare = any(not (cell.currency or cell.unit) and line.figures[field] for line, field, cell in amounts)
    for line, field, cell in amounts:
        row, said = line.row, f"'{cell.text}'"
        if cell.unit == "%":
            row.fault(row.cell(field), f"{said} is no cost. For a share of another element, write such as 0.1 * [1.2].")
        elif cell.unit == SCALED and (has_bare or (unit and not _SIGN.fullmatch(unit)) or _has_own_money(line)):
            row.fault(row.cell(field), f"{said} has a multiple of its own. Write it as a plain number of the unit.")
        elif _has_own_money(line):
            continue
        elif cell.unit not in ("", SCALED) or (
            cell.currency not in ("", usual) and not _is_dollar(cell.currency, usual)
        ):
            message = f"{said} is not in the money of the rest. Give its row a Unit, and its rate as Convert."
            row.fault(row.cell(field), message, "mismatched_money")


def _is_dollar(sign: str, usual: str) -> bool:
    return sign == "$" and usual in ("CAD", "AUD", "NZD", "SGD", "HKD")


def _has_own_money(line: Line) -> bool:
    return line.row.has("unit") or any(one.row.has("convert") for one in (line, *line.ancestors))
