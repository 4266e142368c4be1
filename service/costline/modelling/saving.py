"""The one versioned JSON file in which models, library names and estimates travel, and its reader and writer."""

import hashlib
from codecs import BOM_UTF8
from typing import Any

import orjson
from pydantic import Field, ValidationError

from costline.documents.origin import Origin
from costline.errors import Refusal, within
from costline.estimation.fit import Fit
from costline.limits import Limits
from costline.messages import option
from costline.modelling.saved_checks import check_model, require, unreadable
from costline.modelling.saved_estimates import SavedEstimate
from costline.modelling.saved_models import Identifier, SavedModel, saved_model, without_projects
from costline.progress import checkpoint, stoppable
from costline.specs.common import Count, Name, Request
from costline.version import __version__

_FORMAT, _VERSION = "costline", 1
_DISCLOSE = option("disclose", "disclose=true")


class SavedVersion(Request):
    """A version of a name in the sender's library."""

    name: Identifier
    version: Count
    # Its place among the file's models.
    model: int = Field(strict=True, ge=0)
    # The same for every version of this name, and for no other installation's name.
    series: Identifier


class Contents(Request):
    software_version: Name = __version__
    sent_by: Name | None = None
    models: list[SavedModel]
    library: list[SavedVersion] = Field(default_factory=list)
    estimate: SavedEstimate | None = None


class ReadFile(Contents):
    sha256: str

    def origin(self, identifier: str | None, created_at: str, **more: Any) -> Origin:
        sender = {"sha256": self.sha256, "software_version": self.software_version, "sent_by": self.sent_by}
        return Origin.model_validate(sender | {"id": identifier, "created_at": created_at} | more)

    def fits(self) -> list[Fit]:
        filed = {one.model: f"{one.name}@{one.version}" for one in self.library}
        return [
            one.as_fit(
                self.origin(one.identifier, one.document.created_at, library=filed.get(place), discloses=one.discloses)
            )
            for place, one in enumerate(self.models)
        ]


def write(contents: Contents, *, disclose: bool) -> bytes:
    """Every file is written here, so none gives a project away unasked."""
    for saved in () if disclose else contents.models:
        if saved.discloses:
            cause = f"'{saved.document.name[:100]}' would give a project away. {' '.join(saved.discloses)} "
            way_out = "Change the model or, if the receiver may know this, set " + _DISCLOSE + "."
            raise Refusal("invalid_request", cause + way_out, path=("disclose",))
    checkpoint()
    content = {"format": _FORMAT, "version": _VERSION, **orjson.loads(contents.model_dump_json())}
    return orjson.dumps(content | {"sha256": _checksum(content)})


def read(text: bytes, limits: Limits) -> ReadFile:
    """Trusts nothing, since whoever edits a file can also give it a new checksum."""
    check_size(len(text), limits)
    content = _intact(text)
    checkpoint()
    try:
        file = ReadFile.model_validate(content)
    except ValidationError as error:
        field = ".".join(map(str, error.errors(include_input=False)[0]["loc"]))
        raise unreadable(f"The file is damaged at {field[:200]!r}") from None
    except (AttributeError, KeyError, OverflowError, TypeError):
        # A model's own validators are made for what Costline stored, and pydantic passes these on.
        raise unreadable("A model in the file is damaged") from None
    limits.check("max_elements", max(len(file.models), len(file.library)), "models", "Raise the limit.")
    _check_links(file)
    for place, saved in enumerate(stoppable(file.models)):
        with within(place=f"Model {place + 1} of the file"):
            check_model(saved.fitted, saved.document, limits)
    return file


def check_size(nbytes: int, limits: Limits) -> None:
    limits.check("max_body_bytes", nbytes, "bytes", "Check that this is the file that was exported.")


def model_to_json(fit: Fit, *, disclose: bool) -> bytes:
    return write(Contents(models=[saved_model(fit, disclose=disclose)]), disclose=disclose)


def as_saved(fit: Fit) -> Fit:
    """With no more of its past projects than a saved file has."""
    document = without_projects(fit, fit.model).model_copy(update={"origin": fit.document.origin})
    return Fit(fit.model, [document], document.warnings)


def _intact(text: bytes) -> dict[str, Any]:
    try:
        content = orjson.loads(text.removeprefix(BOM_UTF8))
    except orjson.JSONDecodeError:
        raise unreadable("The file is not whole JSON: it may have been cut short") from None
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise unreadable("The file is not a saved model, library name or estimate")
    if isinstance(version := content.get("version"), int) and version > _VERSION:
        raise Refusal(
            "unreadable_file", f"The file is in a later format than Costline {__version__} reads. Upgrade it."
        )
    require(version == _VERSION, "The file has no version")
    # Postgres can store no NUL. An escaped backslash before the same letters is harmless.
    require(b"\\u0000" not in text.replace(b"\\\\", b""), "The file holds a NUL character")
    stated = content.pop("sha256", None)
    try:
        require(stated == _checksum(content), "The file has been changed since it was saved")
    except orjson.JSONEncodeError:
        raise unreadable("The file is nested too deeply") from None
    del content["format"], content["version"]
    return content | {"sha256": stated}


def _check_links(file: Contents) -> None:
    require(file.models or file.estimate, "The file holds nothing")
    series, versions = (
        {(one.name, one.series) for one in file.library},
        [(one.name, one.version) for one in file.library],
    )
    # Otherwise each version would need a name of its own, found by trying all those before it.
    require(len(series) == len(dict(series)) and versions == sorted(versions), "The file's versions are out of order")
    used = [one.model for one in file.library]
    if estimate := file.estimate:
        named = {one.model for one in estimate.request.elements if one.model is not None}
        require(named == estimate.models.keys(), "The estimate's elements and its models do not agree")
        require(bool(estimate.index) == bool(estimate.request.index), "The estimate and its index do not agree")
        used += estimate.models.values()
    require(all(place < len(file.models) for place in used), "The file refers to a model that it does not hold")


def _checksum(content: dict[str, Any]) -> str:
    """Catches damage and edits by hand, whatever the spacing. It is no signature."""
    return hashlib.sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()
