"""Renders an estimate's report as one HTML document."""

import json

import numpy as np
from markupsafe import Markup

from costline.reports.estimate import answer, basis, charts, results
from costline.reports.estimate.project import CostedProject
from costline.reports.hand_equation import hand_equation
from costline.reports.html.templating import TEMPLATES
from costline.reports.listings import Listing
from costline.reports.wording import Share, Value, figure

_MOST_ELEMENTS, _MOST_ROWS, _MOST_PERCENTILES = 300, 12, 5
_DIGITS_ACROSS = 75


@np.errstate(all="ignore")
def estimate_page(project: CostedProject, changes: Markup | None = None) -> str:
    """A revision opens with its `changes`."""
    lines = project.leading_lines(_MOST_ELEMENTS)
    return TEMPLATES.get_template("estimate.html").render(
        estimate=project,
        changes=changes,
        results=results_section(project),
        basis=basis,
        lines=lines,
        bases=basis.of_elements(project, lines, _MOST_ROWS),
        equations={key: hand_equation(model) for key, model in project.models.items()},
        request=json.dumps(
            project.document.spec.model_dump(mode="json", by_alias=bool(project.document.citation), exclude_none=True),
            ensure_ascii=False,
        ),
    )


@np.errstate(all="ignore")
def results_section(project: CostedProject) -> Markup:
    document, lines = project.document, project.leading_lines(_MOST_ELEMENTS)
    asked = results.percentile_keys(project)
    shown = [asked[round(at)] for at in np.linspace(0, len(asked) - 1, min(len(asked), _MOST_PERCENTILES))]
    breakdown = _with_amounts_as_text(project, results.breakdown(project, lines, shown))
    html = TEMPLATES.get_template("estimate_results.html").render(
        estimate=project,
        answer=answer,
        lines=lines,
        breakdown=breakdown,
        tables=_to_fit_a_page(breakdown),
        percentiles_left_out=len(asked) - len(shown),
        years=_with_amounts_as_text(project, results.years(project)),
        s_curve=None if project.is_certain else charts.s_curve(project),
        tornado=charts.tornado(project) if document.drivers else None,
        yearly_profile=charts.yearly_profile(project) if document.years else None,
    )
    return Markup(html)


def _to_fit_a_page(breakdown: Listing) -> list[Listing]:
    """Long amounts take two tables: the range of each element, and then its part of the budget."""
    headings, rows = breakdown.headings, breakdown.rows
    columns = list(zip(*rows, strict=True))[1:]
    if sum(max(len(figure(cell)) for cell in column) for column in columns) <= _DIGITS_ACROSS:
        return [breakdown]
    mean = headings.index("Mean")
    return [
        Listing(breakdown.title, [headings[0], *headings[part]], [[row[0], *row[part]] for row in rows])
        for part in (slice(1, mean), slice(mean, None))
    ]


def _with_amounts_as_text(project: CostedProject, listing: Listing) -> Listing:
    def spelled(cell: Value) -> Value:
        return project.amount(cell) if isinstance(cell, float) and not isinstance(cell, Share) else cell

    return Listing(listing.title, listing.headings, [list(map(spelled, row)) for row in listing.rows], listing.note)
