"""The requests that reproduce a model or a comparison."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from costline.schemas.results import Comparison, Model


@dataclass(frozen=True)
class Call:
    """`stored_at` is the resource whose `spec` holds the body."""

    path: str
    body: str
    stored_at: str


def calls(documents: Sequence[Model | Comparison]) -> list[Call]:
    return [_call(document) for document in documents]


def printed(body: Mapping[str, object]) -> str:
    """One field to a line is short enough to print, and still JSON."""
    fields = (f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in body.items())
    return "{\n" + ",\n".join(fields) + "\n}"


def _call(document: Model | Comparison) -> Call:
    body = printed(document.spec.model_dump(mode="json", exclude_unset=True))
    if isinstance(document, Comparison):
        return Call("/v1/comparisons", body, f"/v1/comparisons/{document.id}")
    ending = f"/{document.parent_id}/updates" if document.parent_id else "" if document.dataset_id else "/from-equation"
    return Call(f"/v1/models{ending}", body, f"/v1/models/{document.id}")
