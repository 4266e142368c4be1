"""Finds an estimate's models and index, works out its cost, and stores that or only shows it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from costline import progress
from costline.breakdowns.faults import naming_cells
from costline.clock import now
from costline.data.tables.table import Table
from costline.documents.estimates import FileOrigin
from costline.errors import Refusal, within
from costline.estimation.prediction.forecast import NamedModel
from costline.server.operations import public_index
from costline.server.operations.caller import Caller
from costline.server.operations.predictions.serving import size_in_memory
from costline.server.operations.workspace import Workspace
from costline.server.resources import memory, needs
from costline.server.schemas.estimates import Estimate, EstimateFromFile, EstimatePreview, EstimateRequest
from costline.server.schemas.jobs import PinnedEstimate
from costline.server.storage.records import EstimateRecord
from costline.simulation.estimate import check_request, cost_of
from costline.specs.estimates import EstimateSpec
from costline.version import __version__

# By id, the models that one request has loaded.
Served = dict[str, NamedModel]


def load(workspace: Workspace, estimate_id: str) -> Estimate:
    stored = workspace.store.document("estimate", estimate_id)
    needs.hold_estimate(stored)
    return Estimate.model_validate_json(stored)


def pin(workspace: Workspace, request: EstimateSpec) -> PinnedEstimate:
    """Each reference is read once, so an alias that moves meanwhile cannot mean two models."""
    origin = request.origin if isinstance(request, EstimateFromFile) else None
    with naming_cells(origin):
        return _pinned(workspace, request, origin)


def _pinned(workspace: Workspace, request: EstimateSpec, origin: FileOrigin | None) -> PinnedEstimate:
    revision_of = None
    if isinstance(request, EstimateRequest):
        revision_of, request = request.revision_of, request.project()
    check_request(request, workspace.settings)
    model_ids: dict[str, str] = {}
    versions: dict[str, str] = {}
    for reference in progress.stoppable(dict.fromkeys(one.model for one in request.elements if one.model is not None)):
        with _not_found_names_element(request, reference):
            model_ids[reference], version = workspace.library.resolve(reference)
        if version:
            versions.setdefault(model_ids[reference], version)
    versions |= workspace.library.last_filed_as(set(model_ids.values()) - versions.keys())
    return PinnedEstimate(
        request=request, model_ids=model_ids, versions=versions, revision_of=revision_of, origin=origin
    )


def require_sources(workspace: Workspace, pinned: PinnedEstimate) -> None:
    for reference, model_id in pinned.model_ids.items():
        with _not_found_names_element(pinned.request, reference):
            workspace.store.require("model", model_id)
    if pinned.request.index:
        workspace.store.require("dataset", pinned.request.index.dataset)
    _require_revised(workspace, pinned)


def _require_revised(workspace: Workspace, pinned: PinnedEstimate) -> None:
    if pinned.revision_of is not None:
        with within("revision_of", place="The estimate that this one revises"):
            workspace.store.require("estimate", pinned.revision_of)


def preview(workspace: Workspace, caller: Caller, request: EstimateSpec) -> bytes:
    # Any column can be named as an index, and then-year money gives away its values.
    if request.index and request.index.dataset != public_index.ID and not caller.may_see_data:
        raise Refusal(
            "forbidden",
            f"An `estimate` key may read no dataset as its `index` but the US price indices, {public_index.ID}. "
            "Name those, or use a `write` key.",
            path=("index", "dataset_id"),
        )
    return EstimatePreview.__pydantic_serializer__.to_json(_simulate(workspace, pin(workspace, request)))


def create_estimate(workspace: Workspace, pinned: PinnedEstimate, id: str) -> bytes:
    _require_revised(workspace, pinned)
    estimate = Estimate(id=id, created_at=now(), software_version=__version__, **vars(_simulate(workspace, pinned)))
    document, index = Estimate.__pydantic_serializer__.to_json(estimate), pinned.request.index
    # A caller who has hung up would never learn the id.
    progress.checkpoint()
    record = EstimateRecord(id, document, pinned.model_ids, index.dataset if index else None, pinned.revision_of)
    return workspace.store.add_estimate(record)


def _simulate(workspace: Workspace, pinned: PinnedEstimate) -> EstimatePreview:
    request = pinned.request
    with naming_cells(pinned.origin):
        models = element_models(workspace, pinned, {})
        index = _index_table(workspace, request.index.dataset) if request.index else None
        needs.claim_estimate(request, {name: one.forecaster.model for name, one in models.items()}, workspace.settings)
        costing = cost_of(request, models, index, workspace.settings)
    costing.warnings[:0] = pinned.origin.warnings if pinned.origin else []
    return EstimatePreview(versions=pinned.versions, revision_of=pinned.revision_of, **vars(costing))


def _index_table(workspace: Workspace, id: str) -> Table:
    return public_index.table(workspace.settings) if id == public_index.ID else workspace.table(id)


def element_models(workspace: Workspace, pinned: PinnedEstimate, served: Served) -> dict[str, NamedModel]:
    """By reference. Those that it loads are added to `served`."""
    for reference, id in pinned.model_ids.items():
        if id not in served:
            with _not_found_names_element(pinned.request, reference):
                served[id] = workspace.served.ready(id) or workspace.served.load(id)
            # The cache may drop the model while this request still uses it.
            memory.hold(
                size_in_memory(served[id].forecaster.model), "this estimate's models", "Use fewer or smaller models."
            )
    names = unique_names({id: pinned.versions.get(id, served[id].name) for id in pinned.model_ids.values()})
    return {reference: served[id]._replace(name=names[id]) for reference, id in pinned.model_ids.items()}


def unique_names(names: dict[str, str]) -> dict[str, str]:
    """By id. Unnamed models often share a default name, so those get the start of their id too."""
    uses = Counter(names.values())
    return {id: name if uses[name] == 1 else f"{name} ({id[:8]})" for id, name in names.items()}


@contextmanager
def _not_found_names_element(request: EstimateSpec, reference: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code != "not_found":
            raise
        place, name = next((at, one.name) for at, one in enumerate(request.elements) if one.model == reference)
        hint = (
            "" if "@" in reference else " A name in the library needs an alias or a version, as in airframe@approved."
        )
        message = f"The model of '{name}' was not found. {refusal.detail}{hint}"
        raise Refusal("not_found", message, path=("elements", place, "model")) from None
