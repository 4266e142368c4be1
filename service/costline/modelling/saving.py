"""A model as one versioned JSON file, which predicts as the model does and holds none of its past projects."""

import hashlib
from typing import Any

import orjson
from pydantic import BaseModel

from costline.documents.details import PriorDetails
from costline.documents.models import ModelDocument
from costline.errors import Refusal
from costline.estimation.fit import Fit, priors_in
from costline.estimation.model.fitted import FittedModel
from costline.specs.fitting import FitSpec
from costline.specs.priors import UpdateRequest
from costline.version import __version__

_FORMAT, _VERSION = "costline", 1


class _SavedModel(BaseModel):
    document: ModelDocument
    fitted: FittedModel


def to_json(fit: Fit) -> bytes:
    saved = _SavedModel(document=_without_projects(fit), fitted=fit.model)
    content: dict[str, Any] = {"format": _FORMAT, "version": _VERSION, "software_version": __version__}
    content["models"] = [orjson.loads(saved.model_dump_json())]
    return orjson.dumps(content | {"sha256": _checksum(content)})


def from_json(text: bytes) -> Fit:
    try:
        content = orjson.loads(text)
    except orjson.JSONDecodeError:
        raise _unreadable("The file is not whole JSON: it may have been cut short") from None
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise _unreadable("The file is not a saved model")
    if content.get("version") != _VERSION:
        raise Refusal(
            "unreadable_file", f"The file is in a later format than Costline {__version__} reads. Upgrade it."
        )
    if content.pop("sha256", None) != _checksum(content):
        raise _unreadable("The file has been changed since it was saved")
    try:
        (saved,) = map(_SavedModel.model_validate, content["models"])
    except (KeyError, TypeError, ValueError):
        raise _unreadable("The file does not hold one model") from None
    return Fit(saved.fitted, [saved.document], saved.document.warnings)


def _checksum(content: dict[str, Any]) -> str:
    """Catches damage and edits by hand, whatever the spacing. It is no signature."""
    return hashlib.sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()


def _unreadable(cause: str) -> Refusal:
    return Refusal("unreadable_file", f"{cause}. Save the model again.")


def as_saved(fit: Fit) -> Fit:
    """With no more of its past projects than a saved file has."""
    document = _without_projects(fit)
    return Fit(fit.model, [document], document.warnings)


def _without_projects(fit: Fit) -> ModelDocument:
    """Exclusions name projects, and a prior may be a project. Both have already done their work on the model."""
    document, spec = fit.document, fit.document.spec
    if isinstance(spec, FitSpec):
        method = spec.method.model_copy(update={"priors": []}) if spec.method and priors_in(document) else spec.method
        spec = spec.model_copy(update={"exclude": [], "method": method})
    elif isinstance(spec, UpdateRequest):
        spec = spec.model_copy(update={"priors": []})
    changed: dict[str, Any] = {
        "spec": spec,
        "rows": document.rows and document.rows.model_copy(update={"left_out": []}),
        "warnings": list(fit.unnamed_warnings),
    }
    if isinstance(document.details, PriorDetails):
        changed["details"] = document.details.model_copy(update={"evidence": []})
    return document.model_copy(update=changed)
