"""Fits a comparison's tied candidates again, since only the recommended one is kept."""

from costline.documents.comparisons import ComparisonDocument
from costline.errors import Refusal
from costline.estimation.fit import Fit
from costline.estimation.model.fitted import References
from costline.limits import Limits
from costline.modelling.fitting import fit_model, models_cited, priors_of
from costline.progress import step


def tied_fits(comparison: ComparisonDocument, recommended: Fit, cited: References, limits: Limits) -> dict[str, Fit]:
    """By name. One is left out if it no longer gives the equation that was ranked, as after a change of defaults."""
    table, tied, fits = recommended.past_projects("it has no candidates."), comparison.tied, {}
    for place, entry in enumerate(tied):
        if not set(models_cited(priors_of([entry.spec.method]))) <= set(cited):
            continue
        try:
            with step(place, len(tied)):
                fit = fit_model(table, entry.spec, cited, limits)
        except Refusal as refusal:
            if refusal.code in ("too_large", "busy"):
                raise
            continue
        if fit.document.equation == entry.equation:
            fits[entry.name] = fit
    return fits
