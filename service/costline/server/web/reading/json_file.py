"""A table in a JSON file."""

import json
import re

from costline.errors import Refusal
from costline.server.api.parsing.bodies import parse_request
from costline.server.schemas.datasets import DatasetRequest
from costline.server.settings import Settings

_OPENING = re.compile(r'\s*(?P<rows>\[\s*)?\{\s*"')
_AS_FOR_THE_API = re.compile(rb'"rows"\s*:\s*\[\s*\{|"columns"\s*:\s*\{')
_SNIFFED_BYTES = 4096


def table_in_json(content: bytes, settings: Settings) -> DatasetRequest | None:
    """A list of rows, columns by name, or either as the API takes it. None if the file is no JSON."""
    encoding = json.detect_encoding(content[:4])
    if not (opening := _OPENING.match(content[:_SNIFFED_BYTES].decode(encoding, "ignore"))):
        return None
    try:
        content = content if encoding == "utf-8" else content.decode(encoding).encode()
        if opening["rows"] or not _AS_FOR_THE_API.search(content):
            content = b'{"%b":%b}' % (b"rows" if opening["rows"] else b"columns", content)
        return parse_request(content, DatasetRequest, settings)
    except (Refusal, UnicodeError) as error:
        if isinstance(error, Refusal) and error.code in ("too_large", "busy"):
            raise
        raise Refusal(
            "unreadable_file",
            'This JSON is damaged, or holds no table. It should be a list of projects, such as [{"name": "Alder", '
            '"cost": 120}], with no name twice in a project. Or save the table as CSV.',
        ) from None
