"""Puts an estimate's tables and charts, and all that it was made from, into one xlsx file."""

from collections.abc import Sequence
from functools import cache
from math import floor, log10
from typing import Any

import numpy as np

from costline.progress import stoppable
from costline.reports import model_listings, source_listings
from costline.reports.estimate import answer, basis, excel_charts, results
from costline.reports.estimate.excel_charts import Block
from costline.reports.estimate.project import CostedProject
from costline.reports.estimate.request_sheets import DEEPEST_INDENT, RequestSheets
from costline.reports.excel.sheets import LONGEST_TEXT, Book, Sheet
from costline.reports.excel.workbook import write_equation
from costline.reports.hand_equation import hand_equation
from costline.reports.listings import Listing
from costline.reports.wording import Share, Value, clipped

MOST_ROWS = 100
_NOT_LIVE = (
    "These figures are the results of a simulation, and do not recalculate. To change the estimate, edit the "
    "sheets from Elements on, which have gold tabs, and send this workbook back to Costline."
)
# Excel's limit.
_DEEPEST_OUTLINE = 7
_ROWS_OF_A_CHART = 20


@np.errstate(all="ignore")
def estimate_workbook(project: CostedProject) -> bytes:
    return _Writer(project).content()


def _number_format(in_the_report: str) -> str:
    """Shows an amount as the report does. Only the display is rounded."""
    decimals = len(in_the_report.partition(".")[2])
    return "0.000E+00" if "e" in in_the_report else f"#,##0.{'0' * decimals}".rstrip(".")


class _Writer:
    def __init__(self, project: CostedProject) -> None:
        self._project, self._document, self._book = project, project.document, Book()
        # A number that is too wide for its column shows as ####.
        self._amount_width = 13 if project.size < 1e7 else 22
        self._format = cache(self._new_format)

    def content(self) -> bytes:
        front = Sheet(self._book, "Summary", 44, self._amount_width, 10)
        self._write_answer(front)
        self._write_breakdown()
        if not self._project.is_certain:
            front.native.insert_chart(front.row, 0, self._write_curve())
        if self._document.drivers:
            self._write_drivers()
        if self._document.years:
            self._write_years()
        self._write_basis()
        if self._project.models:
            self._write_models()
        sheet = Sheet(self._book, "Assumptions", 30, 60, 12)
        for write in basis.simulation, basis.shared_inputs, basis.correlations:
            sheet.listing(write(self._project))
        RequestSheets(self._book, self._project).write()
        return self._book.content()

    def _new_format(self, style: str, bold: bool, indent: int, amount: str) -> Any:
        looks: dict[str, dict[str, str | int]] = {
            "share": {"num_format": "0.0%"},
            "amount": {"num_format": amount},
            "label": {"align": "left", "indent": min(1 + indent, DEEPEST_INDENT)},
        }
        return self._book.native.add_format({"bold": bold, **looks[style]})

    def _add(self, sheet: Sheet, cells: Sequence[Value], bold: bool = False, indent: int = 0) -> None:
        for column, cell in enumerate(cells):
            style = "share" if isinstance(cell, Share) else "amount" if isinstance(cell, float) else "label"
            amount = _number_format(self._project.amount(cell)) if isinstance(cell, float) else ""
            sheet.put_as(sheet.row, column, cell, self._format(style, bold, indent, amount))
        sheet.add()

    def _begin(self, sheet: Sheet, listing: Listing) -> int:
        """Write all but its rows, and return the row of its headings."""
        sheet.add(listing.title, style="title")
        if listing.note:
            sheet.paragraph(listing.note, last=max(2, len(listing.headings) - 1))
        return sheet.headings(*listing.headings, figures=range(1, len(listing.headings)))

    def _write_answer(self, sheet: Sheet) -> None:
        project, figures = self._project, answer.figures(self._project)
        sheet.add(clipped(self._document.name, 100), style="title")
        said = answer.verdict(project), answer.about_the_point(project), *answer.further_findings(project)
        sheet.paragraph("\n".join(said), last=6, style="equation")
        sheet.paragraph(f"{answer.money_note(project)} {_NOT_LIVE}", last=6)
        sheet.skip()
        sheet.add(figures.title, style="title")
        for number, row in enumerate(figures.rows):
            self._add(sheet, row, bold=number == 0)
        sheet.skip()
        sheet.listing(answer.warnings(project))
        sheet.native.set_portrait()

    def _write_breakdown(self) -> None:
        project, sheet = self._project, Sheet(self._book, "Breakdown", 44, self._amount_width)
        listing = results.breakdown(project, project.lines, results.percentile_keys(project))
        sheet.native.freeze_panes(self._begin(sheet, listing) + 1, 1)
        sheet.native.outline_settings(symbols_below=False)
        for line, row in zip(project.lines, listing.rows, strict=False):
            sheet.native.set_row(sheet.row, options={"level": min(line.depth, _DEEPEST_OUTLINE)})
            self._add(sheet, row, bold=bool(line.children), indent=line.depth)
        self._add(sheet, listing.rows[-1], bold=True)

    def _write_curve(self) -> Any:
        total, sheet = self._document.total, Sheet(self._book, "Curve", 24, 24, 20)
        listing = results.curve(self._project)
        marks = Block("Curve", self._begin(sheet, Listing("Marked on the S-curve", listing.headings, [])), 2)
        self._add(sheet, [Share(total.point_percentile / 100), total.point, "Point estimate"])
        self._add(sheet, [Share(self._document.spec.fund_at / 100), total.funded, self._project.budget_title])
        sheet.skip()
        curve = Block("Curve", self._begin(sheet, listing), len(listing.rows))
        for row in listing.rows:
            self._add(sheet, row)
        sheet.native.set_portrait()
        sheet.native.fit_to_pages(1, 1)
        # Left to itself, an axis starts at zero and squeezes the curve into a corner.
        least = min(total.curve[0], total.point, total.funded)
        step = 10.0 ** floor(log10(total.sd))
        return excel_charts.s_curve(self._book, curve, marks, step * floor(least / step))

    def _write_drivers(self) -> None:
        sheet, listing = Sheet(self._book, "Drivers", 56, 24, 24), results.drivers(self._project)
        sheet.row = _ROWS_OF_A_CHART
        title: list[str | int] = ["Drivers", sheet.row, 0]
        drawn = Block("Drivers", self._begin(sheet, listing), min(len(listing.rows), results.MOST_BARS))
        for row in listing.rows:
            self._add(sheet, row)
        sheet.native.insert_chart(0, 0, excel_charts.tornado(self._book, drawn, title))
        sheet.native.set_portrait()

    def _write_years(self) -> None:
        sheet, listing = Sheet(self._book, "Years", 30, 36, 36), results.years(self._project)
        sheet.row = _ROWS_OF_A_CHART
        drawn = Block("Years", self._begin(sheet, listing), len(self._document.years))
        for number, row in enumerate(listing.rows):
            self._add(sheet, row, bold=number >= drawn.count)
        sheet.native.insert_chart(0, 0, excel_charts.yearly_profile(self._book, drawn, len(listing.headings) > 2))
        sheet.native.set_portrait()

    def _write_basis(self) -> None:
        bases = basis.of_elements(self._project, self._project.lines, MOST_ROWS)
        rows = [[None if at else one.title, *row] for one in stoppable(bases) for at, row in enumerate(one.rows)]
        listing = Listing("The basis of each element", ["Element", "Item", "As stated"], rows)
        Sheet(self._book, "Basis", 34, 18, 100).listing(listing)

    def _write_models(self) -> None:
        sheet = Sheet(self._book, "Models", 26, 44, 30, 16, 12)
        for key, model in stoppable(self._project.models.items()):
            equation = hand_equation(model)
            sheet.listing(basis.of_model(self._project, key))
            write_equation(sheet, equation, LONGEST_TEXT // 2, "Its tables are below.")
            for listing in *equation.tables, model_listings.inputs(model), source_listings.preparation(model):
                sheet.listing(listing)
        sheet.add(basis.models_left_out(self._project), style="note")
