"""A model, a comparison or an estimate at a glance: as text for a terminal, and as HTML for a notebook."""

from collections.abc import Sequence
from textwrap import fill

from costline.documents.common import Money
from costline.documents.comparisons import ComparisonDocument
from costline.documents.estimates import Costing
from costline.estimation.fit import Fit
from costline.reports import comparison_listings, listings, model_listings
from costline.reports.listings import Listing
from costline.reports.titles import in_plain_words
from costline.reports.wording import Value, clipped, figure, money_text, with_escapes

_WIDTH, _MOST_ROWS = 100, 60


def of_model(fit: Fit) -> list[Listing]:
    document = fit.document
    return [
        Listing(document.name, (), [], clipped(document.equation, 600)),
        model_listings.coefficients(fit),
        model_listings.accuracy(document.metrics),
        model_listings.statistics(fit),
        listings.warnings(document.warnings),
    ]


def of_comparison(document: ComparisonDocument) -> list[Listing]:
    document = in_plain_words(document)
    return [
        Listing(document.name, (), [], document.recommendation.reason),
        comparison_listings.ranking(document),
        listings.warnings(document.warnings + document.recommendation.warnings),
    ]


def of_estimate(document: Costing) -> list[Listing]:
    total, money = document.total, money_text(Money(unit=document.unit, base_year=document.base_year))
    budget = f"The budget at P{document.spec.fund_at:g} is {figure(total.funded)} {money}".rstrip()
    elements: list[list[Value]] = [[one.label, one.point, one.mean, one.allocated] for one in document.elements]
    return [
        Listing(document.name, (), [], f"{budget}. The point estimate is {figure(total.point)}."),
        Listing("Elements", ["Element", "Point", "Mean", "Allocated"], elements),
        listings.warnings(document.warnings),
    ]


def as_text(sections: Sequence[Listing]) -> str:
    return "\n\n".join(map(_text, _worth_showing(sections)))


def as_html(sections: Sequence[Listing]) -> str:
    from costline.reports.html.templating import TEMPLATES

    return TEMPLATES.get_template("summary.html").render(sections=_worth_showing(sections), most=_MOST_ROWS)


def _worth_showing(sections: Sequence[Listing]) -> list[Listing]:
    """The first is a heading and a sentence."""
    return [sections[0], *(one for one in sections[1:] if one.rows)]


def _text(listing: Listing) -> str:
    cells = [[with_escapes(figure(cell)) for cell in row] for row in listing.rows[:_MOST_ROWS]]
    rows = [listing.headings, *cells] if listing.headings else cells
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [with_escapes(listing.title), "-" * len(listing.title)]
    for row in rows:
        aligned = zip(row, widths, listing.numeric, strict=True)
        line = "  ".join(text.rjust(width) if numeric else text.ljust(width) for text, width, numeric in aligned)
        lines.append(line.rstrip() if listing.headings else fill(line, _WIDTH, subsequent_indent=" " * (widths[0] + 2)))
    if len(listing.rows) > _MOST_ROWS:
        lines.append(f"and {len(listing.rows) - _MOST_ROWS:,} more")
    return "\n".join([*lines, *([fill(listing.note, _WIDTH)] if listing.note else [])])
