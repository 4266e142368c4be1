"""Decodes the body of a posted form, within the request's memory limit."""

import re
from urllib.parse import unquote_to_bytes

from costline.errors import Refusal
from costline.server.resources import memory
from costline.server.web.html_form import HtmlForm

_MOST_FIELDS = 100_000
# The memory that parsing takes: for each byte of the body, and for each step of a field's name.
_TEXT_BYTES, _STEP_BYTES = 10, 400
_MOST_STEPS_IN_A_NAME = 11
# About 10,000 bytes, ending before a % so that no escape is cut in two.
_PIECE = re.compile(rb".{1,10000}[^%]*", re.DOTALL)


def parse_form(content: bytes) -> HtmlForm:
    refuse_nul(content)
    count = content.count(b"&") + 1
    if count > _MOST_FIELDS or not _is_utf8(content):
        raise Refusal("invalid_request", "The form cannot be read. Reload the page, and send it again.")
    steps = min(count + content.count(b".") + content.count(b"%2"), count * _MOST_STEPS_IN_A_NAME)
    memory.hold(_TEXT_BYTES * len(content) + _STEP_BYTES * steps, "reading this form", "Send less at a time.")
    fields = (field.partition(b"=") for field in content.split(b"&") if field)
    return HtmlForm((_unquoted(name), _unquoted(value)) for name, _, value in fields)


def _is_utf8(content: bytes) -> bool:
    return content.isascii() or content.decode(errors="ignore").encode() == content


def _unquoted(text: bytes) -> str:
    """A piece at a time, since urllib takes 200 bytes for each escape that it is given at once."""
    return b"".join(map(unquote_to_bytes, _PIECE.findall(text.replace(b"+", b" ")))).decode(errors="replace")


def refuse_nul(encoded: bytes) -> None:
    """Postgres can neither store nor search for one."""
    if b"%00" in encoded or b"\0" in encoded:
        raise Refusal("invalid_request", "A field holds a NUL character. Type its text again, and do not paste it.")
