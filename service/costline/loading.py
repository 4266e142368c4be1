"""Reads an estimate that a service exported."""

from costline.arguments import FilePath
from costline.errors import Refusal
from costline.fitting import read_saved
from costline.limits import DEFAULT_LIMITS, Limits
from costline.model import Model
from costline.project import Estimate, estimate


def load_estimate(path: FilePath, *, limits: Limits = DEFAULT_LIMITS) -> Estimate:
    """Work out an exported estimate again, from the request, the models and the index in its file.

    Parameters
    ----------
    path : path
    limits : Limits, optional

    Returns
    -------
    Estimate
        With a warning, if its budget is not the sender's.

    Raises
    ------
    Refusal
        If the file was cut short or edited, is in a later format, or holds no estimate.
    """
    file = read_saved(path, limits)
    if not (saved := file.estimate):
        raise Refusal("invalid_request", "The file holds no estimate. Read its model with `costline.load`.")
    models, index = [Model(fit, limits) for fit in file.fits()], saved.request.index
    made = estimate(
        saved.request.model_dump(mode="json"),
        {reference: models[place] for reference, place in saved.models.items()},
        datasets={index.dataset: saved.index_rows} if index else None,
        limits=limits,
    )
    made.document.warnings += saved.if_it_differs(made.document)
    made.document.origin = file.origin(saved.identifier, saved.created_at)
    return made
