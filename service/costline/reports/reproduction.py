"""The requests or Python calls that reproduce a model or a comparison."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from costline.documents.comparisons import ComparisonDocument
from costline.documents.models import ModelDocument
from costline.estimation.fit import Fit
from costline.specs.fitting import ComparisonSpec, EquationRequest, FitSpec
from costline.specs.priors import UpdateRequest

_IN_PYTHON = {
    FitSpec: "costline.fit(data, **options)",
    ComparisonSpec: "costline.compare(data, **options)",
    EquationRequest: "costline.from_equation(**options)",
    UpdateRequest: "model.update(**options)",
}


@dataclass(frozen=True)
class Call:
    title: str
    body: str
    # For what is stored: the request whose answer holds the body as its `spec`.
    read_by: str | None


def is_reproducible(fit: Fit) -> bool:
    """A saved file leaves out exclusions and priors, so a call printed from it could give another model."""
    first = fit.lineage[0]
    return fit.table is not None or (isinstance(first.spec, EquationRequest) and not first.origin)


def calls(documents: Sequence[ModelDocument | ComparisonDocument]) -> list[Call]:
    return [_call(document) for document in documents]


def printed(body: Mapping[str, object]) -> str:
    """One field to a line is short enough to print, and still JSON."""
    fields = (f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in body.items())
    return "{\n" + ",\n".join(fields) + "\n}"


def _call(document: ModelDocument | ComparisonDocument) -> Call:
    if cited := document.citation:
        return Call(cited.made_by, printed(document.spec.model_dump(mode="json", exclude_unset=True)), cited.read_by)
    options = document.spec.model_dump(mode="json", by_alias=False, exclude_none=True)
    return Call(_IN_PYTHON[type(document.spec)], printed(options), None)
