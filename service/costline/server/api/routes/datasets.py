"""Routes for datasets."""

from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from costline.data.tables.write import WrittenFormat
from costline.server.api import responses
from costline.server.api.docs import examples, openapi
from costline.server.api.parsing.accept import preferred
from costline.server.api.parsing.bodies import Payload, parse_request, read_data
from costline.server.api.parsing.queries import Cascade, NameQuery, PagingQuery, options
from costline.server.api.permissions import allow
from costline.server.api.route_class import StrictRoute
from costline.server.api.service import CurrentCaller, CurrentService, Service
from costline.server.operations import catalog, datasets
from costline.server.operations.rows import page_of_rows, whole_table
from costline.server.operations.workspace import new_id
from costline.server.schemas.common import Page
from costline.server.schemas.datasets import Dataset, DatasetRequest
from costline.specs.preparation import DerivationRequest
from costline.specs.reading import UploadOptions

router = APIRouter(prefix="/v1/datasets", tags=["Datasets"], route_class=StrictRoute)

_OUTPUTS: tuple[Literal["json"] | WrittenFormat, ...] = ("json", "csv", "xlsx", "parquet")


@router.post(
    "",
    status_code=201,
    response_model=Dataset,
    openapi_extra=openapi.json_or_file_body(DatasetRequest, examples.DATASETS, UploadOptions, examples.DATASET_CSV),
)
@allow("write")
async def upload_dataset(request: Request, service: CurrentService) -> Response:
    """Store JSON rows or columns, or a CSV, TSV, xlsx, xls, ods or Parquet file."""
    body = await read_data(request, service.settings)
    chosen = options(UploadOptions, body.options(request.query_params.multi_items()))
    id = new_id()
    return responses.created("dataset", id, await service.files.run(lambda: _create(service, id, body, chosen)))


def _create(service: Service, id: str, body: Payload, chosen: UploadOptions) -> bytes:
    if not body.is_json:
        name = chosen.name or (body.file_name or "")[:200]
        return datasets.create_from_file(service.workspace, id, name, body.content, chosen, chosen.label)
    chosen.refuse_those_for_files("The body is JSON")
    data = parse_request(body.content, DatasetRequest, service.settings)
    return datasets.create_from_json(service.workspace, id, chosen.name, body.content, data, chosen, chosen.label)


@router.post("/{dataset_id}/derivations", status_code=201, response_model=Dataset)
@allow("write")
async def derive_dataset(dataset_id: str, spec: DerivationRequest, service: CurrentService) -> Response:
    """Store a new dataset, made from this one by filters, formulas, inflation and other steps."""
    id = new_id()
    document = await service.files.run(lambda: datasets.derive_dataset(service.workspace, dataset_id, spec, id))
    return responses.created("dataset", id, document)


@router.get("", response_model=Page[Dataset])
@allow("write")
def list_datasets(paging: NameQuery, service: CurrentService, caller: CurrentCaller) -> Response:
    """Newest first."""
    return responses.stored_page(service.workspace, caller, "dataset", paging)


@router.get("/{dataset_id}", response_model=Dataset)
@allow("write")
def read_dataset(dataset_id: str, service: CurrentService, caller: CurrentCaller) -> Response:
    return responses.document(catalog.document(service.workspace, caller, "dataset", dataset_id))


@router.get(
    "/{dataset_id}/rows",
    response_model=Page[dict[str, Any]],
    responses={200: {"content": {responses.MEDIA_TYPES[format]: {} for format in _OUTPUTS[1:]}}},
)
@allow("write")
async def list_rows(dataset_id: str, paging: PagingQuery, request: Request, service: CurrentService) -> Response:
    """A page of rows, each keyed by column name. Or the whole table, if `Accept` asks for CSV, xlsx or Parquet."""
    format = preferred(request.headers.get("accept", ""), _OUTPUTS)
    if format != "json":
        content = await service.files.run(lambda: whole_table(service.workspace, dataset_id, format))
        return responses.table_file(dataset_id, format, content)
    offset = paging.position or 0

    def page() -> Response:
        rows, total = page_of_rows(service.workspace, dataset_id, offset, paging.limit)
        return responses.rows_page(rows, offset, total)

    return await service.files.run(page)


@router.delete("/{dataset_id}", status_code=204, response_class=Response)
@allow("write")
def delete_dataset(dataset_id: str, service: CurrentService, cascade: Cascade = False) -> None:
    """Refused while a derived dataset, a model or a comparison rests on it."""
    catalog.delete(service.workspace, "dataset", dataset_id, cascade=cascade)
