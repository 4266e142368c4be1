"""What an `estimate` key may not read of a model: the names of the rows left out, the reasons, and the analogies.

A reason is free text that may name any project, and an analogy is a past project's inputs and cost. They are removed
as a document is read, so this holds for whatever an earlier release stored.
"""

import re
from typing import Any

import orjson

from costline.server.resources import memory
from costline.server.resources.json_size import JsonSize
from costline.specs.fitting import DEFAULT_REASON

_SPEAKS_OF_PROJECTS = re.compile(r'"left_out":\s*\[\s*\{|"kind":\s*"analogy"')


def redacted(document: str) -> str:
    if not _SPEAKS_OF_PROJECTS.search(document):
        return document
    content = document.encode()
    size = JsonSize.of(content)
    memory.claim(size.parsed + size.parsing, "reading this model", "Raise the budget.")
    model = orjson.loads(content)
    if model["rows"]:
        _remove_names_and_reasons(model)
    _remove_analogies(model)
    return orjson.dumps(model).decode()


def _remove_analogies(model: dict[str, Any]) -> None:
    """An update has its priors in its spec, and a Bayesian fit in its method. `evidence` has an entry for each."""
    spec = model["spec"]
    for holder, field in ((spec, "priors"), (spec.get("method") or {}, "priors"), (model["details"], "evidence")):
        if field in holder:
            holder[field] = [one for one in holder[field] if one["kind"] != "analogy"]


def _remove_names_and_reasons(model: dict[str, Any]) -> None:
    for entry in _left_out_by_the_analyst(model):
        entry["reason"] = DEFAULT_REASON
    for entry in model["rows"]["left_out"]:
        entry.pop("labels", None)
    if "exclude" in model["spec"]:
        model["spec"]["exclude"] = [{"row": one["row"], "reason": DEFAULT_REASON} for one in model["spec"]["exclude"]]


def _left_out_by_the_analyst(model: dict[str, Any]) -> list[dict[str, Any]]:
    """The other entries give Costline's own reasons, such as a blank cell."""
    entries = model["rows"]["left_out"]
    if "exclude" in model["spec"]:
        stated = {one["reason"] for one in model["spec"]["exclude"]}
        return [entry for entry in entries if entry["reason"] in stated]
    # An update has its parent's rows and warnings, but a spec of its own.
    dropped = {row for one in model["warnings"] if one["code"] == "rows_dropped" for row in one.get("rows", ())}
    return [entry for entry in entries if not dropped.issuperset(entry["rows"])]
