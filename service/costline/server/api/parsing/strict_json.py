"""Parses JSON, and refuses a repeated key, NaN, NUL or deep nesting."""

import codecs
import json
from collections import Counter
from typing import Any

import orjson

from costline.errors import Refusal
from costline.progress import checkpoint
from costline.server.resources import memory
from costline.server.resources.json_size import JsonSize
from costline.server.settings import Settings

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'{}[]:"'))
_GZIP = b"\x1f\x8b"
_CONTAINERS = {dict, list}
_ONE_KIND_OF_BRACKET = bytes.maketrans(b"{}", b"[]")
# The memory that `json.loads` takes for each key while it looks for repeats.
_PAIR_BYTES = 100
_KEEP_ONE = "A key appears twice in one object. Keep one."


def parse_object(content: bytes, settings: Settings) -> dict[str, Any]:
    """Whoever calls this on a large body charges the request for it first, as `parse_request` does."""
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        value = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        if content.startswith(_GZIP):
            raise Refusal("unreadable_file", "The body is compressed with gzip. Send it uncompressed.") from None
        raise _too_deep(settings) if "depth" in error.msg else _malformed(error) from None
    if not isinstance(value, dict):
        raise Refusal("invalid_request", 'The body must be a JSON object, as in {"name": "value"}.')
    checkpoint()
    structure = _structure(content)
    if len(structure) > 2 * settings.max_json_depth and _is_deeper(structure, settings.max_json_depth):
        raise _too_deep(settings)
    if _count_keys(value, structure.count(b"{")) != structure.count(b":"):
        # orjson keeps the last of a repeated key and says nothing, so a slower parser has to name it.
        memory.claim(
            JsonSize.of(content).parsed + structure.count(b":") * _PAIR_BYTES, "checking the JSON's keys", _KEEP_ONE
        )
        json.loads(content, object_pairs_hook=_refuse_repeats)
    return value


def _structure(content: bytes) -> bytes:
    """The brackets and colons of valid JSON, without those inside its strings."""
    if b"\\" in content:
        content = content.replace(b"\\\\", b"")
        if b"\\u0000" in content:
            raise Refusal("invalid_request", "The JSON holds a NUL character (\\u0000) in its text. Remove it.")
        content = content.replace(b'\\"', b"")
    marks = content.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    return b"".join(marks.split(b'"')[::2])


def _is_deeper(structure: bytes, depth: int) -> bool:
    brackets = structure.translate(_ONE_KIND_OF_BRACKET, b":")
    # Each pass takes away the innermost level.
    while brackets and depth:
        brackets, depth = brackets.replace(b"[]", b""), depth - 1
    return bool(brackets)


def _count_keys(value: dict[str, Any], objects: int) -> int:
    """Breadth first, stopping at the last of the `objects` so that long arrays of cells go unvisited."""
    keys = 0
    queue: list[Any] = [value]
    for item in queue:
        if type(item) is dict:
            keys, objects = keys + len(item), objects - 1
            item = item.values()
        if not objects:
            break
        if not _CONTAINERS.isdisjoint(map(type, item)):
            queue += [inner for inner in item if type(inner) in _CONTAINERS]
    return keys


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    checkpoint()
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise Refusal(
                "invalid_request",
                f"The key {key[:100]!r} appears {count} times in one JSON object. Keep one.",
            )


def _malformed(error: orjson.JSONDecodeError) -> Refusal:
    return Refusal(
        "invalid_request",
        f"The body is not valid JSON: {error.msg}, at line {error.lineno}, column {error.colno}. "
        "Send UTF-8 with text in double quotes and finite numbers: for NaN or Infinity, write null.",
    )


def _too_deep(settings: Settings) -> Refusal:
    return Refusal(
        "too_large",
        f"The JSON's nesting is past the limit of {settings.max_json_depth} levels (COSTLINE_MAX_JSON_DEPTH). "
        "Send flat rows or columns.",
    )
