"""Gathers what an export of a model, a library name or an estimate holds."""

from collections.abc import Iterable
from functools import cache
from typing import Literal

from costline.modelling import saving
from costline.modelling.saved_estimates import saved_estimate
from costline.modelling.saved_models import SavedModel, saved_model
from costline.modelling.saving import Contents, SavedVersion
from costline.progress import stoppable
from costline.server.operations import estimates
from costline.server.operations.caller import Caller
from costline.server.operations.stored_models import load_whole
from costline.server.operations.workspace import Workspace
from costline.server.resources import needs

Exportable = Literal["models", "library", "estimates"]


def export(workspace: Workspace, caller: Caller, collection: Exportable, reference: str, *, disclose: bool) -> bytes:
    return saving.write(contents(workspace, caller, collection, reference, disclose=disclose), disclose=disclose)


def contents(
    workspace: Workspace, caller: Caller, collection: Exportable, reference: str, *, disclose: bool
) -> Contents:
    """Nothing is refused for giving a project away until it is written, so a page can say what would."""
    if collection == "estimates":
        return _of_estimate(workspace, caller, reference, disclose)
    is_a_name = collection == "library"
    model_id, version = workspace.library.resolve(
        f"{reference}@latest" if is_a_name and "@" not in reference else reference
    )
    library = [_saved_version(workspace, version, 0)] if is_a_name and version else []
    return Contents(sent_by=caller.name, models=_saved_models(workspace, [model_id], disclose), library=library)


def _saved_models(workspace: Workspace, ids: Iterable[str], disclose: bool) -> list[SavedModel]:
    # Models often share a dataset, which must be charged only once.
    table, saved = cache(workspace.table), []
    for id in stoppable(list(ids)):
        fit = load_whole(workspace, id, table)
        needs.claim_saving(fit)
        saved.append(saved_model(fit, disclose=disclose, id=id))
    return saved


def _saved_version(workspace: Workspace, version: str, place: int) -> SavedVersion:
    name, _, number = version.partition("@")
    return SavedVersion(name=name, version=int(number), model=place, series=workspace.imports.series_of(name))


def _of_estimate(workspace: Workspace, caller: Caller, estimate_id: str, disclose: bool) -> Contents:
    document = estimates.load(workspace, estimate_id)
    used = document.model_ids
    place_of = {id: place for place, id in enumerate(dict.fromkeys(used.values()))}
    models = _saved_models(workspace, place_of, disclose)
    # A model's random draws are seeded by the library name that the elements give it, so that name goes with it.
    named = dict.fromkeys((reference.partition("@")[0], id) for reference, id in used.items() if "@" in reference)
    numbers = {(name, id): workspace.library.number_of(name, id) for name, id in named}
    library = [
        _saved_version(workspace, f"{name}@{number}", place_of[id]) for (name, id), number in numbers.items() if number
    ]
    index = workspace.table(document.spec.index.dataset) if document.spec.index else None
    places = {reference: place_of[id] for reference, id in used.items()}
    return Contents(
        sent_by=caller.name,
        models=models,
        library=sorted(library, key=lambda one: (one.name, one.version)),
        estimate=saved_estimate(document, places, (one.document.base_year for one in models), index, estimate_id),
    )
