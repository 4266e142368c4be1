"""Routes that explore a dataset, and explain an estimate."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse

from costline.documents.exploration import Drivers
from costline.server.api import responses
from costline.server.api.permissions import allow
from costline.server.api.route_class import StrictRoute
from costline.server.api.service import CurrentService
from costline.server.operations import exploration, models
from costline.server.schemas.models import Analogies
from costline.specs.predictions import AnalogyRequest

router = APIRouter(prefix="/v1", tags=["Exploration"], route_class=StrictRoute)

_TARGET = Query(max_length=2_000, description="The column to be estimated")


@router.get("/datasets/{dataset_id}/drivers", response_model=Drivers)
@allow("write")
async def rank_drivers(dataset_id: str, target: Annotated[str, _TARGET], service: CurrentService) -> Response:
    """Each other column as the target's only driver, best first on held-out error."""
    ranking = await service.files.run(lambda: exploration.drivers(service.workspace, dataset_id, target))
    return responses.document(ranking.model_dump_json().encode())


@router.get("/datasets/{dataset_id}/report", response_class=HTMLResponse)
@allow("write", signed_in=True)
async def dataset_report(
    dataset_id: str, service: CurrentService, target: Annotated[str | None, _TARGET] = None
) -> Response:
    """One self-contained HTML document. With a `target`, it leads with that column's drivers."""
    page = await service.files.run(lambda: exploration.dataset_report(service.workspace, dataset_id, target))
    return responses.report("dataset", dataset_id, page)


@router.post("/models/{model_id}/analogies", response_model=Analogies)
@allow("write")
async def find_analogies(model_id: str, asked: AnalogyRequest, service: CurrentService) -> Response:
    """The past projects nearest to a new one, each with its cost moved to the new inputs."""
    nearest = await service.files.run(lambda: models.nearest_projects(service.workspace, model_id, asked))
    return responses.document(nearest.model_dump_json().encode())
