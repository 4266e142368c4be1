"""Turns the library's fits into stored records, and reads them back."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel

from costline.data.tables import Table
from costline.documents.models import ModelDocument
from costline.estimation.fit import Asked, Fit, priors_in
from costline.estimation.model.fitted import FittedModel, References
from costline.modelling.fitting import models_cited
from costline.server.operations import datasets
from costline.server.operations.workspace import Workspace
from costline.server.schemas.models import Model, ModelRequest
from costline.server.storage.records import ModelRecord
from costline.specs.fitting import FitSpec
from costline.specs.priors import ModelPrior, Prior

Part = TypeVar("Part")


def document_of(workspace: Workspace, model_id: str, *, named: bool = True) -> Model:
    return Model.model_validate_json(workspace.store.document("model", model_id, named=named))


def lineage_of(workspace: Workspace, model_id: str) -> list[Model]:
    """From the first fit or published equation, through each update, to this model."""
    lineage = [document_of(workspace, model_id)]
    while parent_id := lineage[0].parent_id:
        lineage.insert(0, document_of(workspace, parent_id))
    return lineage


def with_ids(workspace: Workspace, part: Part) -> Part:
    """A request, or any part of one, with an id in place of each `name@alias`. What has none is returned as it is."""
    changed: Any = part
    if isinstance(part, ModelPrior):
        changed = part.model_copy(update={"model": workspace.library.model_id(part.model)})
    elif isinstance(part, BaseModel):
        fields = {name: new for name, old in part if (new := with_ids(workspace, old)) is not old}
        changed = part.model_copy(update=fields) if fields else part
    elif isinstance(part, list):
        items = [with_ids(workspace, item) for item in part]
        changed = part if items == part else items
    return changed


def load_model(workspace: Workspace, model_id: str, *, named: bool = True) -> Fit:
    """The model alone, without its past projects."""
    record = workspace.store.model(model_id)
    document = Model.model_validate_json(record.document) if named else document_of(workspace, model_id, named=False)
    document = document.with_approvals(workspace.library.approvals(model_id))
    return Fit(FittedModel.model_validate_json(record.fitted), [document])


def load_with_rows(workspace: Workspace, model_id: str, find_table: Callable[[str], Table] | None = None) -> Fit:
    """`find_table` loads a dataset's rows, in place of the workspace."""
    fit = load_model(workspace, model_id)
    dataset_id = stored(fit.document).dataset_id
    return replace(fit, table=(find_table or workspace.table)(dataset_id)) if dataset_id else fit


def load_whole(workspace: Workspace, model_id: str, find_table: Callable[[str], Table] | None = None) -> Fit:
    """With the models before it, those that its priors draw on, and its data's history."""
    fit = load_with_rows(workspace, model_id, find_table)
    document = stored(fit.document)
    lineage = [*(lineage_of(workspace, document.parent_id) if document.parent_id else ()), document]
    asked = workspace.store.asked(lineage[0].id)
    return replace(
        fit,
        lineage=[*lineage],
        references=references(workspace, [prior for one in lineage for prior in priors_in(one)]),
        history=datasets.history(workspace, document.dataset_id) if document.dataset_id else None,
        asked=Asked.model_validate_json(asked) if asked else None,
    )


def stored(document: ModelDocument) -> Model:
    """The document of a model that came from the store, which has its ids."""
    assert isinstance(document, Model)
    return document


def references(workspace: Workspace, priors: Iterable[Prior]) -> References:
    return {id: load_model(workspace, id).model for id in models_cited(priors)}


def on_dataset(spec: FitSpec, dataset_id: str) -> ModelRequest:
    return ModelRequest.model_construct(**{**vars(spec), "dataset_id": dataset_id})


def model_record(fit: Fit, id: str, dataset_id: str | None, **links: str | None) -> ModelRecord:
    """`links` are its `parent_id` and `refit_of`."""
    spec, is_a_fit = fit.document.spec, isinstance(fit.document.spec, FitSpec)
    if isinstance(spec, FitSpec) and dataset_id:
        spec = on_dataset(spec, dataset_id)
    document = Model(**{**vars(fit.document), "spec": spec}, id=id, dataset_id=dataset_id, **links)
    unnamed = document.model_copy(update={"warnings": list(fit.unnamed_warnings)})
    as_json = Model.__pydantic_serializer__.to_json
    return ModelRecord(
        id,
        dataset_id,
        as_json(document),
        FittedModel.__pydantic_serializer__.to_json(fit.model),
        tuple(dict.fromkeys(filter(None, (document.parent_id, *models_cited(priors_in(document)))))),
        as_json(unnamed) if unnamed.warnings != document.warnings else None,
        fit.asked.model_dump_json().encode() if fit.asked and is_a_fit else None,
    )
