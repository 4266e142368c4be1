"""Renders a model's report, or a comparison's, as one HTML document."""

from typing import Any

import numpy as np

from costline.documents.changes import ModelChanges
from costline.documents.comparisons import ComparisonDocument
from costline.estimation.fit import Fit
from costline.reports.explanation import explanation
from costline.reports.hand_equation import hand_equation
from costline.reports.html.changes import changes_section
from costline.reports.html.charts.line import line_charts, s_curve
from costline.reports.html.charts.method import method_charts
from costline.reports.html.charts.prior import prior_charts
from costline.reports.html.charts.ranking import ranking_chart
from costline.reports.html.charts.residual import influential_rows, residual_charts
from costline.reports.html.examined import Examined
from costline.reports.html.templating import TEMPLATES
from costline.reports.item import Item
from costline.reports.tied_estimates import ComparedItem
from costline.reports.titles import in_plain_words
from costline.reports.wording import item_text


@np.errstate(all="ignore")
def model_page(fit: Fit, item: Item | None = None, changes: ModelChanges | None = None) -> str:
    return TEMPLATES.get_template("model.html").render(
        _about(fit, item), changes=changes_section(changes) if changes else None
    )


@np.errstate(all="ignore")
def comparison_page(comparison: ComparisonDocument, recommended: Fit, asked: ComparedItem | None = None) -> str:
    template, comparison = TEMPLATES.get_template("comparison.html"), in_plain_words(comparison)
    item, estimates = asked or (None, None)
    return template.render(
        _about(recommended, item),
        comparison=comparison,
        ranking_chart=ranking_chart(comparison),
        tied_estimates=estimates,
    )


def _about(fit: Fit, item: Item | None) -> dict[str, Any]:
    seen = Examined.of(fit)
    perfect = bool(seen and seen.is_perfect)
    lines = list(line_charts(fit, seen))
    return {
        "fit": fit,
        "document": fit.document,
        "equation": hand_equation(fit),
        "explanation": explanation(fit),
        "item": item,
        "seen": seen,
        "perfect": perfect,
        "typical": item_text(fit.model, fit.typical) if np.isfinite(fit.typical).all() else "",
        "line_charts": lines,
        "s_curve": [] if perfect else list(s_curve(fit, item, wide=bool(item) or len(lines) != 3)),
        "residual_charts": list(residual_charts(fit, seen)) if seen else [],
        "influential_rows": influential_rows(fit, seen) if seen else None,
        "method_charts": [*method_charts(fit, seen), *prior_charts(fit)],
    }
