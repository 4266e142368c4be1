"""The `created_by` of a stored document. It follows the id, so it is read and set without parsing the rest."""

import re

import orjson

_AUTHOR = re.compile(rb'\{"id":"[\w-]+","created_by":(null|"(?:[^"\\]|\\.)*")')


def signed(document: bytes, name: str | None) -> bytes:
    """With this author, in place of any that it claims."""
    found, author = _AUTHOR.match(document), orjson.dumps(name)
    if found is None or found[1] == author:
        return document
    return b"".join([document[: found.start(1)], author, memoryview(document)[found.end() :]])


def with_author_field(document: bytes) -> bytes:
    """What 0.2.0 and earlier stored has no such field, and is read with a null one."""
    return document if _AUTHOR.match(document) else b"".join([memoryview(document)[:-1], b',"created_by":null}'])
