"""Reads a request's body, within the limits: JSON, a bare file, or a file in a form."""

import io
import re
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from costline.api.strict_json import parse_object
from costline.api.validation import Schema, validated
from costline.errors import Refusal
from costline.settings import Settings

# Up to here, the work on a body takes less time than handing it to a thread.
SMALL_BYTES = 8192

# What curl, fetch and scripts send when told nothing.
_DEFAULT_TYPES = ("", "application/x-www-form-urlencoded", "text/plain")
_OPENS_AN_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*["}]')
_WAYS_OUT = {
    "max_body_bytes": "Send fewer rows or columns, or use Parquet, which is smaller.",
    "max_fit_request_bytes": "Upload the data to /v1/datasets, and send its id here.",
}


@dataclass
class Body:
    content: bytes
    is_json: bool
    file_name: str | None = None
    form_fields: list[tuple[str, str]] = field(default_factory=list)


async def read_request(request: Request, schema: type[Schema], settings: Settings) -> Schema:
    """A body that can only be JSON is read as JSON, whatever its content type says."""
    content = await _read(request, settings, "max_fit_request_bytes")

    def parse() -> Schema:
        return validated(schema, parse_object(content, settings))

    return parse() if len(content) <= SMALL_BYTES else await run_in_threadpool(parse)


async def read_data(request: Request, settings: Settings) -> Body:
    """Rows or columns as JSON, or a file."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "multipart/form-data":
        return await _read_form(request, settings)
    content = await _read(request, settings, "max_body_bytes")
    declared = media_type == "application/json" or media_type.endswith("+json")
    return Body(content, declared or (media_type in _DEFAULT_TYPES and bool(_OPENS_AN_OBJECT.match(content))))


async def _read(request: Request, settings: Settings, limit: str) -> bytes:
    # BytesIO gives up its buffer without a copy, where joining the chunks would hold the body twice.
    buffer = io.BytesIO()
    async for chunk in _chunks(request, settings, limit):
        buffer.write(chunk)
    return buffer.getvalue()


async def _chunks(request: Request, settings: Settings, limit: str) -> AsyncGenerator[bytes]:
    if getattr(settings, limit) > settings.max_body_bytes:
        limit = "max_body_bytes"
    settings.check(limit, int(request.headers.get("content-length", 0)), "bytes", _WAYS_OUT[limit])
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        settings.check(limit, size, "bytes or more", _WAYS_OUT[limit])
        yield chunk


async def _read_form(request: Request, settings: Settings) -> Body:
    how = "Send one file in the field `file`, as `curl -F file=@costs.csv` does."
    parser = MultiPartParser(request.headers, _chunks(request, settings, "max_body_bytes"), max_files=1, max_fields=100)
    # Proprietary data stays out of temporary files.
    parser.spool_max_size = settings.max_body_bytes
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise Refusal(
            "invalid_request", f"The multipart form cannot be read: {str(error).rstrip('.')}. {how}"
        ) from None
    try:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise Refusal("invalid_request", f"The multipart form holds no file named `file`. {how}")
        fields = [(name, value) for name, value in form.multi_items() if isinstance(value, str) and value]
        return Body(await file.read(), False, file.filename, fields)
    finally:
        await form.close()
