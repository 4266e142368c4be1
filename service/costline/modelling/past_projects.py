"""Diagnostics of a model's training rows, and the ones nearest to a new item."""

import numpy as np

from costline.documents.common import Money
from costline.documents.exploration import NearestProjects, PastProject
from costline.estimation.fit import Fit
from costline.estimation.model.analogies import analogies
from costline.estimation.prediction.answers import Fields, answer_warnings, as_given
from costline.estimation.prediction.inputs import one_row
from costline.estimation.results.observations import Observations
from costline.specs.predictions import AnalogyRequest


@np.errstate(all="ignore")
def diagnostics(fit: Fit) -> Fields:
    """How each training row was fitted, and how much it weighs on the fit."""
    table = fit.past_projects("it has no rows to diagnose.")
    seen, names = Observations.of(fit.model, table, fit.train), table.row_names
    residuals = seen.residuals(fit.document.statistics.df or 0)
    return {
        "row": seen.row_numbers,
        "label": np.array(names, dtype=object)[fit.train] if names else np.full(len(fit.train), None),
        "actual": seen.actual,
        "fitted": seen.estimate,
        "residual": seen.actual - seen.estimate,
        "leverage": residuals.leverage,
        "studentized": residuals.studentized,
        "cooks_distance": residuals.cooks_distance,
    }


@np.errstate(all="ignore")
def nearest_projects(fit: Fit, request: AnalogyRequest) -> NearestProjects:
    model, table = fit.model, fit.past_projects("it has no past projects. Fit one to your own data.")
    forecast = fit.forecaster.at(one_row(model.terms, request.inputs))
    items = [
        PastProject(
            row=one.row,
            label=one.label,
            inputs=as_given(model.terms.inputs, one.values),
            actual=model.classes[int(one.actual)] if model.classes else one.actual,
            distance=one.distance,
            adjusted=one.adjusted,
        )
        for one in analogies(model, table, fit.train, forecast.values, request.count)
    ]
    return NearestProjects(
        **vars(model.money or Money()),
        estimate=forecast.estimate.item(),
        items=items,
        warnings=answer_warnings(model, forecast),
    )
