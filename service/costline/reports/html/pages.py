"""Renders a model's report, or a comparison's, as one HTML document."""

from typing import Any

import numpy as np
from markupsafe import Markup

from costline.reports.explanation import explanation
from costline.reports.hand_equation import hand_equation
from costline.reports.html.charts.line import line_charts, s_curve
from costline.reports.html.charts.method import method_charts
from costline.reports.html.charts.prior import prior_charts
from costline.reports.html.charts.ranking import ranking_chart
from costline.reports.html.charts.residual import influential_rows, residual_charts
from costline.reports.html.examined import Examined
from costline.reports.html.templating import TEMPLATES
from costline.reports.subject import Item, Subject
from costline.reports.titles import in_plain_words
from costline.reports.wording import item_text
from costline.schemas.results import Comparison


@np.errstate(all="ignore")
def model_page(subject: Subject, item: Item | None = None, changes: Markup | None = None) -> str:
    return TEMPLATES.get_template("model.html").render(_about(subject, item), changes=changes)


@np.errstate(all="ignore")
def comparison_page(comparison: Comparison, recommended: Subject, item: Item | None = None) -> str:
    template, comparison = TEMPLATES.get_template("comparison.html"), in_plain_words(comparison)
    return template.render(_about(recommended, item), comparison=comparison, ranking_chart=ranking_chart(comparison))


def _about(subject: Subject, item: Item | None) -> dict[str, Any]:
    seen = Examined.of(subject)
    perfect = bool(seen and seen.is_perfect)
    lines = list(line_charts(subject, seen))
    return {
        "subject": subject,
        "document": subject.document,
        "equation": hand_equation(subject),
        "explanation": explanation(subject),
        "item": item,
        "seen": seen,
        "perfect": perfect,
        "typical": item_text(subject.model, subject.typical) if np.isfinite(subject.typical).all() else "",
        "line_charts": lines,
        "s_curve": [] if perfect else list(s_curve(subject, item, wide=bool(item) or len(lines) != 3)),
        "residual_charts": list(residual_charts(subject, seen)) if seen else [],
        "influential_rows": influential_rows(subject, seen) if seen else None,
        "method_charts": [*method_charts(subject, seen), *prior_charts(subject)],
    }
