"""Keeps projects' names out of the model document that an `estimate` key reads."""

from collections.abc import Collection

from costline.columns import RowNames, folded
from costline.server.schemas.models import Model, ModelRequest
from costline.specs.fitting import DEFAULT_REASON, Exclusion


def unnamed(document: Model, names: RowNames | None, withheld: Collection[str] = ()) -> Model:
    """The same document, without its exclusions' labels, or any reason that mentions a project or is `withheld`."""
    if not (document.rows and document.rows.left_out):
        return document
    known = {folded(name) for name in names or () if name}
    reasons = {one.reason: one.reason for one in document.rows.left_out}
    stated = document.spec.exclude if isinstance(document.spec, ModelRequest) else []
    for reason in [*reasons, *(exclusion.reason for exclusion in stated)]:
        reasons[reason] = DEFAULT_REASON if reason in withheld or _mentions(folded(reason), known) else reason
    left_out = [
        one.model_copy(update={"reason": reasons[one.reason], "labels": None}) for one in document.rows.left_out
    ]
    exclude = [Exclusion(row=exclusion.row, reason=reasons[exclusion.reason]) for exclusion in stated]
    spec = document.spec.model_copy(update={"exclude": exclude}) if stated else document.spec
    return document.model_copy(update={"rows": document.rows.model_copy(update={"left_out": left_out}), "spec": spec})


def withheld_reasons(document: Model, unnamed_document: Model) -> set[str]:
    """They stay withheld in a model that inherits them, whose own data may lack the names that they mention."""
    return _reasons(document) - _reasons(unnamed_document)


def _reasons(document: Model) -> set[str]:
    stated = document.spec.exclude if isinstance(document.spec, ModelRequest) else []
    return {one.reason for one in stated} | {one.reason for one in (document.rows.left_out if document.rows else ())}


def _mentions(text: str, names: set[str]) -> bool:
    """Whether a name stands in the text as whole words. There may be far more names than places in the text."""
    edges = [at for at in range(len(text) + 1) if not (0 < at < len(text) and text[at - 1 : at + 1].isalnum())]
    longest = max(map(len, names), default=0)
    return any(
        text[start:end] in names
        for place, start in enumerate(edges)
        for end in edges[place + 1 : place + 1 + longest]
        if end - start <= longest
    )
