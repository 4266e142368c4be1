"""Responses made from stored documents, which are never parsed on the way out."""

import re
from collections.abc import Sequence

import orjson
from fastapi import Response

from costline.server.api.parsing.queries import EventPaging, Paging
from costline.server.operations import catalog, events, library
from costline.server.operations.caller import Caller
from costline.server.operations.catalog import Kind, Search
from costline.server.operations.workspace import Workspace
from costline.server.schemas.problems import Problem

JSON = "application/json"
PROBLEM = "application/problem+json"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
MEDIA_TYPES = {"json": JSON, "csv": "text/csv", "xlsx": XLSX, "parquet": "application/vnd.apache.parquet"}

_MOST_DOCUMENTS = 1_000
_HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}
_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def document(content: bytes) -> Response:
    return Response(content, media_type=JSON)


def created(kind: Kind, id: str, content: bytes) -> Response:
    return Response(content, 201, {"Location": f"/v1/{kind}s/{id}"}, JSON)


def stored_page(
    workspace: Workspace, caller: Caller, kind: Kind, paging: Paging, search: Search | None = None
) -> Response:
    limit, before, usual = _wanted(paging)
    documents, following = catalog.newest(workspace, caller, kind, limit, before, search or usual)
    return _page([orjson.Fragment(text) for text in documents], following)


def library_page(workspace: Workspace, paging: Paging) -> Response:
    names, following = library.newest(workspace, *_wanted(paging))
    return _page([name.model_dump() for name in names], following)


def events_page(workspace: Workspace, paging: EventPaging) -> Response:
    found, following = events.newest(workspace, min(paging.limit, _MOST_DOCUMENTS), paging.position, paging)
    return _page([event.model_dump() for event in found], following)


def rows_page(items: Sequence[object], offset: int, total: int) -> Response:
    end = offset + len(items)
    return _page(items, end if end < total else None)


def report(kind: Kind, id: str, html: str) -> Response:
    headers = _download("inline", f"{kind}-{id}.html") | {"Content-Security-Policy": _REPORT_POLICY}
    return Response(html, headers=headers, media_type="text/html")


def workbook(kind: Kind, id: str, content: bytes) -> Response:
    return Response(content, headers=_download("attachment", f"{kind}-{id}.xlsx"), media_type=XLSX)


def priced_items(model_id: str, content: bytes) -> Response:
    return Response(content, headers=_download("attachment", f"items-{model_id}.xlsx"), media_type=XLSX)


def table_file(id: str, format: str, content: bytes) -> Response:
    return Response(content, headers=_download("attachment", f"dataset-{id}.{format}"), media_type=MEDIA_TYPES[format])


def export(reference: str, content: bytes) -> Response:
    name = re.sub(r"[^A-Za-z0-9_-]", "-", reference)
    return Response(content, headers=_download("attachment", f"{name}.json"), media_type=JSON)


def problem(error: Problem) -> Response:
    return Response(error.model_dump_json(), error.status, _HEADERS_BY_STATUS.get(error.status), PROBLEM)


def _wanted(paging: Paging) -> tuple[int, int | None, Search]:
    return min(paging.limit, _MOST_DOCUMENTS), paging.position, Search.model_validate(paging.model_dump())


def _page(items: Sequence[object], following: int | None) -> Response:
    return document(orjson.dumps({"items": items, "next": None if following is None else str(following)}))


def _download(disposition: str, file_name: str) -> dict[str, str]:
    """The file is named by its id, which Costline made, so no user's text reaches a header."""
    return {
        "Content-Disposition": f'{disposition}; filename="costline-{file_name}"',
        "Cache-Control": "no-store",
    }
