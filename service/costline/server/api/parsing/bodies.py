"""Reads a request's body, within the limits: JSON, a bare file, or a file in a form."""

import io
import re
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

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


def header(request: Request, name: bytes) -> str:
    """Several times quicker than `request.headers`."""
    for key, value in request.scope["headers"]:
        if key == name:
            return value.decode("latin-1")
    return ""


async def read_short(request: Request, settings: Settings) -> bytes:
    """A body that holds a request and no data."""
    return await _Incoming(request, settings, "max_fit_request_bytes").whole()


async def read_request(request: Request, schema: type[Schema], settings: Settings) -> Schema:
    """A body that can only be JSON is read as JSON, whatever its content type says."""
    content = await read_short(request, settings)
    if len(content) <= SMALL_BYTES:
        return validated(schema, parse_object(content, settings))
    return await run_in_threadpool(parse_request, content, schema, settings)


def parse_request(content: bytes, schema: type[Schema], settings: Settings) -> Schema:
    """A body of any size, charged to the request. For a thread, since it may wait for memory."""
    size = JsonSize.of(content)
    memory.hold(size.parsed, "reading this JSON", SEND_A_FILE)
    memory.claim(max(size.parsing, size.validating), "reading this JSON", SEND_A_FILE)
    return validated(schema, parse_object(content, settings))


async def read_data(request: Request, settings: Settings) -> Payload:
    """Rows or columns as JSON, or a file."""
    content_type = header(request, b"content-type")
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == "multipart/form-data":
        return await _read_form(request, settings)
    content = await _Incoming(request, settings, "max_body_bytes").whole()
    declared = media_type == "application/json" or media_type.endswith("+json")
    is_json = declared or (media_type in _DEFAULT_TYPES and bool(_OPENS_AN_OBJECT.match(content)))
    return Payload(content, is_json, content_type)


class _Incoming:
    """A body's chunks, up to a limit. Generators would cost a tenth of a one-row prediction."""

    def __init__(self, request: Request, settings: Settings, limit: str) -> None:
        self._receive, self._settings = request.receive, settings
        self._limit = "max_body_bytes" if getattr(settings, limit) > settings.max_body_bytes else limit
        self._size, self._more = 0, True
        settings.check(self._limit, int(header(request, b"content-length") or 0), "bytes", _WAYS_OUT[self._limit])

    async def _next(self) -> bytes:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunk, self._more = message.get("body", b""), message.get("more_body", False)
        self._size += len(chunk)
        self._settings.check(self._limit, self._size, "bytes or more", _WAYS_OUT[self._limit])
        return chunk

    async def whole(self) -> bytes:
        first = await self._next()
        if not self._more:
            return first
        # BytesIO gives up its buffer without a copy, where joining the chunks would hold the body twice.
        buffer = io.BytesIO()
        buffer.write(first)
        while self._more:
            buffer.write(await self._next())
        return buffer.getvalue()

    async def chunks(self) -> AsyncGenerator[bytes]:
        while self._more:
            yield await self._next()


async def _read_form(request: Request, settings: Settings) -> Payload:
    how = "Send one file in the field `file`, as `curl -F file=@costs.csv` does."
    chunks = _Incoming(request, settings, "max_body_bytes").chunks()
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
