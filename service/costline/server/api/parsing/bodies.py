"""Reads a request's body, within the limits: JSON, a bare file, or a file in a form."""

import io
import re
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from costline.errors import Refusal
from costline.server.api.parsing.strict_json import parse_object
from costline.server.resources import memory
from costline.server.resources.json_size import JsonSize
from costline.server.settings import Settings
from costline.specs.checking import Schema, validated

# Up to here, the work on a body takes less time than handing it to a thread.
SMALL_BYTES = 8192

# What curl, fetch and scripts send when told nothing.
_DEFAULT_TYPES = ("", "application/x-www-form-urlencoded", "text/plain")
_OPENS_AN_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*["}]')
_CHARSET = re.compile(r';\s*charset="?([\w.:-]+)', re.IGNORECASE)
_WAYS_OUT = {
    "max_body_bytes": "Send fewer rows or columns, or use Parquet, which is smaller.",
    "max_fit_request_bytes": "Upload the data to /v1/datasets, and send its id here.",
}
SEND_A_FILE = "Send data as CSV or Parquet, which take much less than JSON, or send less at a time."
_MOST_BYTES_IN_AN_OPTION = 4096


@dataclass
class Payload:
    content: bytes
    is_json: bool
    content_type: str
    file_name: str | None = None
    form_fields: list[tuple[str, str]] = field(default_factory=list)

    def options(self, query: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        """A declared charset is the file's encoding, unless the caller names one."""
        given = [*query, *self.form_fields]
        charset = not self.is_json and "encoding" not in dict(given) and _CHARSET.search(self.content_type)
        return [*given, ("encoding", charset[1])] if charset else given


async def read_short(request: Request, settings: Settings) -> bytes:
    """A body that holds a request and no data."""
    return await _whole(request, settings, "max_fit_request_bytes")


async def read_request(request: Request, schema: type[Schema], settings: Settings) -> Schema:
    """A body that can only be JSON is read as JSON, whatever its content type says."""
    return await request_in(await read_short(request, settings), schema, settings)


async def request_in(content: bytes, schema: type[Schema], settings: Settings) -> Schema:
    if len(content) <= SMALL_BYTES:
        return validated(schema, parse_object(content, settings))
    return await run_in_threadpool(parse_request, content, schema, settings)


def parse_request(content: bytes, schema: type[Schema], settings: Settings) -> Schema:
    """A body of any size, charged to the request. For a thread, since it may wait for memory."""
    size = JsonSize.of(content)
    memory.hold(size.parsed, "reading this JSON", SEND_A_FILE)
    memory.claim(max(size.parsing, size.validating), "reading this JSON", SEND_A_FILE)
    return validated(schema, parse_object(content, settings))


async def read_data(request: Request, settings: Settings, limit: str = "max_body_bytes") -> Payload:
    """Rows or columns as JSON, or a file."""
    content_type = request.headers.get("content-type", "")
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == "multipart/form-data":
        return await _read_form(request, settings, limit)
    content = await _whole(request, settings, limit)
    declared = media_type == "application/json" or media_type.endswith("+json")
    is_json = declared or (media_type in _DEFAULT_TYPES and bool(_OPENS_AN_OBJECT.match(content)))
    return Payload(content, is_json, content_type)


async def _chunks(request: Request, settings: Settings, limit: str) -> AsyncGenerator[bytes]:
    """The body as it arrives, refused once it passes the named limit."""
    if getattr(settings, limit) > settings.max_body_bytes:
        limit = "max_body_bytes"
    settings.check(limit, int(request.headers.get("content-length") or 0), "bytes", _WAYS_OUT[limit])
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        settings.check(limit, size, "bytes or more", _WAYS_OUT[limit])
        yield chunk


async def _whole(request: Request, settings: Settings, limit: str) -> bytes:
    # BytesIO gives up its buffer without a copy, where joining the chunks would hold the body twice.
    buffer = io.BytesIO()
    async for chunk in _chunks(request, settings, limit):
        buffer.write(chunk)
    return buffer.getvalue()


async def _read_form(request: Request, settings: Settings, limit: str) -> Payload:
    how = "Send one file in the field `file`, as `curl -F file=@costs.csv` does."
    chunks = _chunks(request, settings, limit)
    parser = MultiPartParser(
        request.headers, chunks, max_files=1, max_fields=100, max_part_size=_MOST_BYTES_IN_AN_OPTION
    )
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
        return Payload(await run_in_threadpool(_copied, file), False, file.content_type or "", file.filename, fields)
    finally:
        await form.close()


def _copied(file: UploadFile) -> bytes:
    memory.claim(file.size or 0, "taking the file from its form", "Send the file as the whole body.")
    return file.file.read()
