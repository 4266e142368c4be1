"""Puts a model's sheets, and a comparison's ranking, into one xlsx file."""

import numpy as np

from costline.documents.comparisons import ComparisonDocument
from costline.estimation.fit import Fit
from costline.reports import comparison_listings, listings, model_listings, projects, source_listings
from costline.reports.excel.calculator import write_calculator
from costline.reports.excel.data_sheet import write_data
from costline.reports.excel.input_formulas import InputFormulas
from costline.reports.excel.item_list import ItemList
from costline.reports.excel.sheets import LONGEST_TEXT, Book, Sheet
from costline.reports.explanation import explanation
from costline.reports.hand_equation import HandEquation, hand_equation
from costline.reports.item import Item
from costline.reports.listings import Listing
from costline.reports.reproduction import calls, is_reproducible
from costline.reports.titles import in_plain_words
from costline.reports.wording import Share, clipped

_MOST_LEFT_OUT = 5_000
# The inputs must stay in sight under the equation.
_LONGEST_ON_FRONT = 1_000


@np.errstate(all="ignore")
def workbook(comparison: ComparisonDocument | None, fit: Fit, item: Item | None = None) -> bytes:
    """It opens on the `item`, or else on the typical one."""
    book, equation = Book(), hand_equation(fit)
    front = Sheet(book, "Estimate", 36, 28, 40, 26, 24)
    front.add(clipped(fit.document.name, 100), style="title")
    write_equation(front, equation, _LONGEST_ON_FRONT, "Its tables are on the Equation sheet.")
    items = Sheet(book, "Items", 28, 16) if fit.model.terms.inputs else None
    _write_in_full(Sheet(book, "Equation", 30, 20), equation, fit)
    if comparison:
        _write_ranking(Sheet(book, "Ranking", 26, 28, 17), in_plain_words(comparison), fit)
    Sheet(book, "Coefficients", 40, 16).listing(model_listings.coefficients(fit))
    _write_statistics(Sheet(book, "Statistics", 34, 16), fit)
    if fit.table:
        write_data(Sheet(book, "Data", 8, 26, 19), fit)
    _write_sources(Sheet(book, "Sources", 26, 50, 30, 40, 12), fit)
    steps, input_formulas = Sheet(book, "Workings", 40, 22), InputFormulas(book, fit.model)
    workings = write_calculator(book, fit, input_formulas, front, steps, item)
    if items:
        ItemList(items, fit, input_formulas, workings).write()
    return book.content()


def write_equation(sheet: Sheet, equation: HandEquation, longest: int, where_tables_are: str) -> None:
    for title, value in equation.curve.rows:
        sheet.put(sheet.add(title), 1, value, "share" if isinstance(value, Share) else "result")
    lines = ("".join(piece.typed for piece in line) for line in equation.shortened(longest))
    sheet.paragraph("\nwhere ".join(lines), last=4, style="equation")
    sheet.add(f"{equation.caption} {where_tables_are}" if equation.tables else equation.caption, style="note")
    sheet.skip()


def _write_in_full(sheet: Sheet, equation: HandEquation, fit: Fit) -> None:
    sheet.add("The equation", style="title")
    write_equation(sheet, equation, LONGEST_TEXT // 2, "Its tables are below.")
    for listing in explanation(fit), model_listings.inputs(fit), *equation.tables:
        sheet.listing(listing)


def _write_statistics(sheet: Sheet, fit: Fit) -> None:
    sheet.listing(listings.warnings(fit.document.warnings))
    sheet.listing(model_listings.accuracy(fit.document.metrics))
    sheet.listing(model_listings.statistics(fit))
    sheet.listing(model_listings.evidence(fit))


def _write_sources(sheet: Sheet, fit: Fit) -> None:
    for listing in (
        source_listings.provenance(fit.document, fit.dataset),
        source_listings.preparation(fit),
        source_listings.skipped_lines(fit.history),
        source_listings.data_warnings(fit),
        projects.reasons_left_out(fit.document.rows),
        projects.left_out(fit, _MOST_LEFT_OUT),
    ):
        sheet.listing(listing)
    if not is_reproducible(fit):
        return
    what = "requests" if fit.document.citation else "calls"
    sheet.add(f"To reproduce it: the {what} are folded away under this line", style="note")
    for call in calls(fit.lineage):
        row = sheet.add(call.title, call.body, style="paragraph")
        sheet.native.set_row(row, options={"level": 1, "hidden": True})


def _write_ranking(sheet: Sheet, comparison: ComparisonDocument, recommended: Fit) -> None:
    sheet.add("Recommendation", style="title")
    sheet.paragraph(comparison.recommendation.reason, last=6)
    sheet.paragraph(comparison_listings.OPTIMISM, last=6)
    sheet.skip()
    for listing in (
        comparison_listings.ranking(comparison),
        comparison_listings.challengers(comparison),
        comparison_listings.failures(comparison),
        listings.warnings(comparison.warnings + recommended.document.warnings),
        Listing("Equations", (), [[entry.name, entry.equation] for entry in comparison.ranking]),
        source_listings.provenance(comparison, recommended.dataset),
    ):
        sheet.listing(listing)
