"""Routes that rename what is stored."""

from fastapi import APIRouter, Response

from costline.server.api import responses
from costline.server.api.permissions import allow
from costline.server.api.route_class import StrictRoute
from costline.server.api.service import CurrentCaller, CurrentService
from costline.server.operations import catalog, renaming
from costline.server.operations.catalog import Kind
from costline.server.schemas.common import RenameRequest
from costline.server.schemas.datasets import Dataset
from costline.server.schemas.estimates import Estimate
from costline.server.schemas.models import Comparison, Model

router = APIRouter(prefix="/v1", route_class=StrictRoute)


@router.patch("/datasets/{dataset_id}", response_model=Dataset, tags=["Datasets"])
@allow("write")
def rename_dataset(dataset_id: str, request: RenameRequest, service: CurrentService, caller: CurrentCaller) -> Response:
    """Its id and its rows stay."""
    return _renamed(service, caller, "dataset", dataset_id, request)


@router.patch("/models/{model_id}", response_model=Model, tags=["Models"])
@allow("write")
def rename_model(model_id: str, request: RenameRequest, service: CurrentService, caller: CurrentCaller) -> Response:
    """Its id, its numbers and its names in the library stay."""
    return _renamed(service, caller, "model", model_id, request)


@router.patch("/comparisons/{comparison_id}", response_model=Comparison, tags=["Comparisons"])
@allow("write")
def rename_comparison(
    comparison_id: str, request: RenameRequest, service: CurrentService, caller: CurrentCaller
) -> Response:
    """The model that it recommended keeps its own name."""
    return _renamed(service, caller, "comparison", comparison_id, request)


@router.patch("/estimates/{estimate_id}", response_model=Estimate, tags=["Estimates"])
@allow("write")
def rename_estimate(
    estimate_id: str, request: RenameRequest, service: CurrentService, caller: CurrentCaller
) -> Response:
    """Its id and its numbers stay."""
    return _renamed(service, caller, "estimate", estimate_id, request)


def _renamed(service: CurrentService, caller: CurrentCaller, kind: Kind, id: str, request: RenameRequest) -> Response:
    renaming.rename(service.workspace, kind, id, request)
    return responses.document(catalog.document(service.workspace, caller, kind, id))
