"""The section of a refit's report that sets it beside the model before."""

import numpy as np
from markupsafe import Markup

from costline.documents.changes import ModelChanges, TypicalChange
from costline.errors import listing
from costline.reports.html.charts.changes import change_charts
from costline.reports.html.templating import TEMPLATES
from costline.reports.listings import METRIC_TITLES, Listing, score
from costline.reports.wording import AsGiven, Share, Value, clipped, figure

_HEADLINE_METRICS = ("rmse", "mape", "r2", "log_loss", "auc")


@np.errstate(all="ignore")
def changes_section(changes: ModelChanges) -> Markup:
    rows = changes.rows
    summary = f"Rows: {rows.added:,} added, {rows.removed:,} removed, {rows.changed:,} changed"
    html = TEMPLATES.get_template("changes.html").render(
        changes=changes,
        summary=f"{summary} and {rows.unchanged:,} the same. {_about_the_item(changes.typical)}",
        charts=list(change_charts(changes)),
        coefficients=_coefficients(changes),
        accuracy=_accuracy(changes),
    )
    return Markup(html)


def _about_the_item(typical: TypicalChange) -> str:
    if typical.before is None or typical.after is None:
        return "The two models cannot both estimate the typical item."
    values = [
        f"{clipped(name, 60)} = {clipped(value, 60) if isinstance(value, str) else figure(value and AsGiven(value))}"
        for name, value in typical.inputs.items()
    ]
    item = f"the typical item, with {listing(values)}" if values else "any item"
    share = "" if typical.change is None else f", a change of {figure(Share(typical.change))}"
    return f"For {item}, the estimate goes from {figure(typical.before)} to {figure(typical.after)}{share}."


def _coefficients(changes: ModelChanges) -> Listing:
    rows: list[list[Value]] = []
    for one in changes.coefficients:
        remark = "new" if one.before is None else "gone" if one.after is None else "not comparable"
        figures = [one.before, one.before_std_error, one.after, one.after_std_error]
        rows.append([one.term, *figures, "" if one.comparable else remark])
    note = "A term is not comparable once its money, its reference level or its spline's knots have changed."
    remarks = {row[-1] for row in rows}
    if remarks == {""}:
        rows = [[*row[:-1], None] for row in rows]
    headings = ["Term", "Before", "Std. error", "After", "Std. error", ""]
    return Listing(
        "Coefficients, before and after", headings, rows, note if "not comparable" in remarks else ""
    ).without_empty_columns()


def _accuracy(changes: ModelChanges) -> Listing:
    """Cross-validated where both models were, since training scores flatter."""
    both = changes.metrics.before, changes.metrics.after
    is_validated = all(metrics.cv for metrics in both)
    rows = [
        [METRIC_TITLES[key], *(score(one.cv if is_validated else one.train, key) for one in both)]
        for key in _HEADLINE_METRICS
    ]
    headings = ["Cross-validated" if is_validated else "On training rows", "Before", "After"]
    scored = [row for row in rows if row[1:] != [None, None]]
    return Listing("Accuracy, before and after", headings, scored, "Each model is scored on its own rows.")
