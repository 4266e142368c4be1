"""Each prior against the posterior, on the coefficient or estimate that it is about."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from costline.columns import Names
from costline.documents.details import Evidence
from costline.estimation.fit import Fit, evidence_in
from costline.estimation.links import IDENTITY, Link
from costline.estimation.prediction.inputs import one_row
from costline.estimation.results.coefficients import coefficient_table
from costline.estimation.terms.design import Design
from costline.reports.html.charts.canvas import BLUE, GREY, ORANGE, Canvas, Chart
from costline.reports.wording import clipped
from costline.specs.priors import AnalogyPrior, ModelPrior, Prior

_MOST_CHARTS = 6
_DEVIATIONS = np.linspace(-3.5, 3.5, 71)
# A mean and a standard deviation, on the line's scale.
_Belief = tuple[float, float | None]


@dataclass(frozen=True)
class _Update:
    quantity: str
    link: Link
    prior: _Belief
    before: _Belief | None
    posterior: _Belief


def prior_charts(fit: Fit) -> Iterator[Chart]:
    entries = evidence_in(fit.document)
    charts = (
        _chart(update, f"Prior {number} has {entry.weight:.0%} of the weight.")
        for number, (prior, entry) in enumerate(entries, start=1)
        for update in _updates(fit, prior, entry)
    )
    return islice(charts, _MOST_CHARTS)


def _updates(fit: Fit, prior: Prior, entry: Evidence) -> Iterator[_Update]:
    model = fit.model
    posteriors = {row.term: (row.estimate, row.std_error) for row in fit.document.coefficients}
    if isinstance(prior, ModelPrior):
        for row in coefficient_table(fit.references[prior.model], tests=False):
            if row.std_error and (found := Names(posteriors).matches(row.term)):
                belief: _Belief = row.estimate, row.std_error / prior.weight**0.5
                yield _Update(f"Coefficient of {row.term}", IDENTITY, belief, None, posteriors[found[0]])
        return
    assert entry.mean is not None and entry.data_mean is not None
    belief, before = (entry.mean, entry.sd), (entry.data_mean, entry.data_sd)
    if entry.term:
        yield _Update(f"Coefficient of {entry.term}", IDENTITY, belief, before, posteriors[entry.term])
        return
    where, design = "the centre of the data", Design(model.center[None])
    if isinstance(prior, AnalogyPrior) and prior.informs == "all":
        where, design = "the analogy", model.terms.design(one_row(model.terms, prior.inputs))
    posterior = float(model.line(design)[0]), model.uncertainty.unit * float(model.line_variance(design)[0]) ** 0.5
    yield _Update(f"{clipped(model.target, 20)} at {where}", model.link, belief, before, posterior)


def _chart(update: _Update, caption: str) -> Chart:
    canvas, drawn = Canvas(update.quantity, "", left=0.2), []
    curves = (update.prior, "Prior", ORANGE), (update.before, "Before", GREY), (update.posterior, "Posterior", BLUE)
    for normal, key, colour in curves:
        if normal and normal[1]:
            x, height = normal[0] + normal[1] * _DEVIATIONS, np.exp(-(_DEVIATIONS**2) / 2) / normal[1]
            drawn.append(update.link.from_line(x))
            canvas.axes.fill_between(drawn[-1], height, color=colour, alpha=0.12, linewidth=0)
            canvas.line(drawn[-1], height, key, colour)
    if update.link.multiplies:
        canvas.log_if_wide("x", *drawn, span=10)
    canvas.axes.set_yticks([])
    canvas.axes.set_ylim(bottom=0)
    canvas.axes.spines["left"].set_visible(False)
    return canvas.chart("Prior against posterior", f"{caption} A narrower curve is a surer one.")
