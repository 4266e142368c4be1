"""The tables of one model: its inputs, coefficients, accuracy, statistics and priors."""

from costline.documents.models import Metrics
from costline.errors import listing
from costline.estimation.fit import Fit, evidence_in
from costline.estimation.terms.design import Input
from costline.reports.listings import METRIC_TITLES, PINBALL, Listing, score, typed
from costline.reports.wording import Share, Value, clipped, input_text, money_text

_SETS = {"train": "Training", "cv": "Cross-validated", "test": "Test"}
_COUNTED_AS = {"boolean": "1 for yes, 0 for no", "date": "decimal years: 2 July 2024 is 2024.5"}
_COEFFICIENTS = {
    "term": "Term",
    "estimate": "Estimate",
    "std_error": "Std. error",
    "lower": "Lower 95%",
    "upper": "Upper 95%",
    "statistic": "Statistic",
    "p_value": "p-value",
    "vif": "VIF",
    "odds_ratio": "Odds ratio",
}
_STATISTICS = {
    "sigma": "Standard error of the fit",
    "df": "Degrees of freedom",
    "r2": "R²",
    "adj_r2": "Adjusted R²",
    "f": "F",
    "f_p_value": "p-value of F",
    "deviance": "Deviance",
    "aic": "AIC",
    "bic": "BIC",
    "press": "PRESS",
    "spe": "Standard percent error",
    "grsq": "Generalised R²",
}


def coefficients(fit: Fit) -> Listing:
    model, table = fit.model, fit.document.coefficients
    notes = [model.link.note] if model.link.note else []
    if model.bias.factor != 1:
        notes.append("The equation also includes the bias factor, which turns a median into a mean.")
    if any(factor.center for term in model.terms.terms for factor in term.factors):
        notes.append("The equation measures some inputs from a centre, and this table multiplies that out.")
    if model.terms.levels_about_average:
        notes.append("A shrunk category has a coefficient for every level, measured from their average.")
    if model.is_held.any():
        notes.append("A coefficient that is fixed, or has ended on its bound, has no standard error.")
    if not model.uncertainty.formal:
        notes.append("Theory gives this method no standard errors or p-values, so none are shown.")
    rows = [[typed(key, getattr(row, key)) for key in _COEFFICIENTS] for row in table]
    return Listing("Coefficients", list(_COEFFICIENTS.values()), rows, " ".join(notes)).without_empty_columns()


def accuracy(metrics: Metrics) -> Listing:
    rows = [
        [name, *(score(scores, metric) for metric in METRIC_TITLES)]
        for key, name in _SETS.items()
        if (scores := getattr(metrics, key))
    ]
    note = "Training scores flatter a model. " + (
        "Cross-validated and test scores are measured on rows that the fit did not see."
        if metrics.cv or metrics.test
        else "This one has not been scored on rows that it did not see."
    )
    if any(score(scores, "pinball") is not None for scores in (metrics.train, metrics.cv)):
        note += f" MAPE is the average miss, and PRED(25) the share of estimates within 25%. {PINBALL}"
    return Listing("Accuracy", ["Scored on", *METRIC_TITLES.values()], rows, note).without_empty_columns()


def statistics(fit: Fit) -> Listing:
    document, model = fit.document, fit.model
    figures = [(key, name, getattr(document.statistics, key)) for key, name in _STATISTICS.items()]
    titled = ((key, field.title) for key, field in type(document.details).model_fields.items() if field.title)
    figures += [(key, title, getattr(document.details, key)) for key, title in titled]
    # The report leads with the T1 of the equation, which has the bias factor in it.
    renamed = {"first_unit_cost": "Median T1, before the bias factor"} if model.bias.factor != 1 else {}
    rows = [[renamed.get(key, name), typed(key, value)] for key, name, value in figures if value is not None]
    return Listing("Statistics", (), rows, _scale_of_statistics(fit))


def _scale_of_statistics(fit: Fit) -> str:
    """A published equation has no R², and may have no standard error."""
    document, model = fit.document, fit.model
    space = model.loss.space(model.link, document.target)
    if not space or document.statistics.sigma is None:
        return ""
    if document.statistics.r2 is None:
        return f"The standard error here is of {space}."
    return f"The standard error and R² here are of {space}, where the model was fitted."


def valid_range(known: Input) -> str:
    if known.type == "category":
        seen = [clipped(level, 45) for code, level in enumerate(known.levels) if code not in known.unseen]
        return listing(seen) + ("; any other gets their average" if known.pooled else "")
    if known.min is None or known.max is None:
        return "not stated"
    return f"{input_text(known, known.min)} {'or' if known.type == 'boolean' else 'to'} {input_text(known, known.max)}"


def inputs(fit: Fit) -> Listing:
    valid = fit.model.valid_inputs[fit.model.terms.has_single_units :]
    units = [money_text(fit.money_of(known.name)) or _COUNTED_AS.get(known.type, "") for known in valid]
    rows = [
        [known.name, unit if any(units) else None, valid_range(known)] for known, unit in zip(valid, units, strict=True)
    ]
    note = "Outside these ranges an estimate is an extrapolation, and its interval does not cover that risk."
    if fit.model.region and len(rows) > 1:
        note += " So is an estimate for a combination unlike any in the data."
    return Listing("Inputs", ["Input", "Given in", "Valid for"], rows, note).without_empty_columns()


def evidence(fit: Fit) -> Listing:
    rows: list[list[Value]] = []
    for prior, entry in evidence_in(fit.document):
        about = entry.term or entry.model or "the level"
        if prior.kind == "analogy":
            about = "its own estimate" if prior.informs == "all" else "the level that it implies"
        rows.append([prior.kind, about, entry.mean, entry.sd, entry.data_mean, entry.data_sd, Share(entry.weight)])
    note = "The weight is the prior's share in the answer."
    if scale := fit.model.link.scale_name:
        note += f" Means and standard deviations are on the {scale} scale."
    headings = ["Prior", "About", "Its mean", "Its sd", "Mean before", "Sd before", "Weight"]
    return Listing("Priors", headings, rows, note).without_empty_columns()
