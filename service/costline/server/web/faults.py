"""A schema's faults, each as a sentence that can stand beside its field."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from costline.errors import FieldPath
from costline.server.web.option_labels import with_labels
from costline.specs.checking import Predicate, faults_in

FILL_IN = "Fill this in."
_VAST = 1e50

# By pydantic's type of error, where the API's words would not suit a form.
_SENTENCES = {
    "missing": FILL_IN,
    **dict.fromkeys(("literal_error", "union_tag_invalid", "union_tag_not_found"), "Choose one of these."),
    "extra_forbidden": "This does not go with what you chose. Leave it blank.",
    "greater_than_equal": "This should be at least {ge:,.12g}.",
    "less_than_equal": "This should be at most {le:,.12g}.",
}


def sentences_for(error: ValidationError, schema: type[BaseModel], body: Any) -> Iterator[tuple[FieldPath, str]]:
    for (path, predicate), fault in zip(faults_in(error, schema, body), error.errors(), strict=False):
        yield path, _sentence(predicate, fault.get("ctx", {}))


def _sentence(predicate: Predicate, context: Mapping[str, Any]) -> str:
    # These bounds only keep the arithmetic finite.
    if 0 < context.get("ge", 0) < 1 / _VAST:
        return "This should be more than 0."
    if max(context.get("le", 0), -context.get("ge", 0)) > _VAST:
        return "This number is too large."
    if predicate.type in _SENTENCES:
        return _SENTENCES[predicate.type].format(**context)
    said = with_labels(predicate.reason or "This " + predicate).rstrip(".")
    return f"{said[0].upper()}{said[1:]}."
