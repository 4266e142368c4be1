"""Reads an exported file, works its estimate out again, and stores it all or nothing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256

import orjson

from costline.clock import now
from costline.data.history import document_of
from costline.data.tables import Table, read_rows
from costline.data.tables.stored import to_bytes
from costline.documents.estimates import Costing
from costline.errors import within
from costline.estimation.fit import Fit
from costline.estimation.prediction.forecast import NamedModel
from costline.modelling import saving
from costline.modelling.saved_estimates import SavedEstimate
from costline.modelling.saved_models import SavedModel
from costline.progress import stoppable
from costline.server.operations.estimates import unique_names
from costline.server.operations.stored_models import model_record
from costline.server.operations.workspace import Workspace, id_made_from
from costline.server.resources import needs
from costline.server.schemas.datasets import Dataset
from costline.server.schemas.estimates import Estimate
from costline.server.schemas.imports import Imported, ImportedResource, ImportedVersion
from costline.server.storage.imports import IncomingVersion, IndexRecord
from costline.server.storage.records import EstimateRecord, ModelRecord
from costline.simulation.estimate import check_request, cost_of
from costline.specs.reading import ReadOptions
from costline.version import __version__


def import_file(workspace: Workspace, content: bytes) -> Imported:
    needs.claim_import(content)
    file = saving.read(content, workspace.settings)
    fits, ids = file.fits(), [_id_of(one) for one in stoppable(file.models)]
    records = {id: _record(fit, id) for id, fit in zip(ids, stoppable(fits), strict=True)}
    versions = [IncomingVersion(one.name, one.version, one.series, ids[one.model]) for one in file.library]
    index, make_estimate, estimates = None, None, {}
    if saved := file.estimate:
        with within(place="The file's estimate"):
            table, index = _index(workspace, saved) if saved.index else (None, None)
            costing = _costing(workspace, file, saved, fits, ids, table)
        id = id_made_from(f"imported {ids} {versions} {saved.model_dump_json()}")
        origin = file.origin(saved.identifier, saved.created_at)
        document = Estimate(id=id, created_at=now(), software_version=__version__, origin=origin, **vars(costing))
        make_estimate = partial(_estimate_record, document, {key: ids[at] for key, at in saved.models.items()}, index)
        estimates = {id: document.name}
    filed, new = workspace.imports.add(list(records.values()), versions, index, make_estimate)
    workspace.forget_aliases()
    names = {id: fit.document.name for id, fit in zip(ids, fits, strict=True)}
    return Imported(
        models=[ImportedResource(id=id, name=name, new=id in new) for id, name in names.items()],
        library=filed,
        estimates=[ImportedResource(id=id, name=name, new=id in new) for id, name in estimates.items()],
    )


def _id_of(saved: SavedModel) -> str:
    """From its content, so that a model is stored once, and no file can claim the id of another."""
    return id_made_from(f"imported {saved.model_dump_json()}")


def _record(fit: Fit, id: str) -> ModelRecord:
    return model_record(replace(fit, lineage=[fit.document.model_copy(update={"created_at": now()})]), id, None)


def _index(workspace: Workspace, saved: SavedEstimate) -> tuple[Table, IndexRecord]:
    upload = read_rows(list(saved.index_rows), workspace.settings, ReadOptions())
    digest = sha256(orjson.dumps(saved.index_rows)).hexdigest()
    id, name = id_made_from(f"imported index {digest}"), "Price index of an imported estimate"
    document = document_of(upload.table, name=name, sha256=digest, reading=upload.reading, warnings=upload.warnings)
    dataset = Dataset(**vars(document), id=id)
    return upload.table, IndexRecord(id, dataset.model_dump_json().encode(), to_bytes(upload.table))


def _costing(
    workspace: Workspace,
    file: saving.Contents,
    saved: SavedEstimate,
    fits: Sequence[Fit],
    ids: Sequence[str],
    index: Table | None,
) -> Costing:
    """Worked out under the sender's names for the models, since a model's random draws are seeded by its name."""
    check_request(saved.request, workspace.settings)
    filed = {one.model: one.name for one in file.library}
    names = unique_names({ids[place]: filed.get(place, fit.document.name) for place, fit in enumerate(fits)})
    models = {key: NamedModel(ids[at], names[ids[at]], fits[at].forecaster) for key, at in saved.models.items()}
    needs.claim_estimate(saved.request, {key: one.forecaster.model for key, one in models.items()}, workspace.settings)
    costing = cost_of(saved.request, models, index, workspace.settings)
    costing.warnings += saved.if_it_differs(costing)
    return costing


def _estimate_record(
    document: Estimate, model_ids: dict[str, str], index: IndexRecord | None, filed: list[ImportedVersion]
) -> EstimateRecord:
    """Its request names what is stored here: a version in place of each alias, since none is set."""
    versions = {(one.sent_as.partition("@")[0], one.model_id): f"{one.name}@{one.version}" for one in filed}
    local = {key: versions.get((key.partition("@")[0], id), id) for key, id in model_ids.items()}
    spec = document.spec
    elements = [
        one if one.model is None else one.model_copy(update={"model": local[one.model]}) for one in spec.elements
    ]
    own_index = spec.index.model_copy(update={"dataset": index.id}) if spec.index and index else None
    changed = {
        "spec": spec.model_copy(update={"elements": elements, "index": own_index}),
        "versions": {id: version for (_, id), version in versions.items()},
    }
    return EstimateRecord(
        document.id,
        Estimate.__pydantic_serializer__.to_json(document.model_copy(update=changed)),
        {local[key]: id for key, id in model_ids.items()},
        index.id if index else None,
    )
