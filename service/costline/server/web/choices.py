"""Stored datasets, models and estimates, as paged lists and as the options of a drop-down."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import orjson

from costline.server.api.parsing.queries import NameSearch, options
from costline.server.operations import catalog, examples, library
from costline.server.operations.caller import Caller
from costline.server.operations.catalog import Kind, Search
from costline.server.operations.workspace import Workspace
from costline.server.web.html_form import HtmlForm

Document = dict[str, Any]
# A value, and the words that stand for it.
Choices = list[tuple[str, str]]

PAGE_LENGTH = 50
_EVERYTHING = Search()
_MOST_CHOICES = 200
# No list shows a project's name, so every role gets the same.
_ANYONE = Caller(None)


@dataclass(frozen=True)
class Listed:
    items: list[Any]
    # The cursor of the next page.
    following: int | None


def wanted_page(form: HtmlForm) -> tuple[int, int | None, Search]:
    asked = options(NameSearch, [(name, text) for name in ("name", "cursor") if (text := form.text(name))])
    return PAGE_LENGTH, asked.position, Search(name=asked.name)


def newest(
    workspace: Workspace, kind: Kind, limit: int, before: int | None = None, search: Search = _EVERYTHING
) -> Listed:
    documents, following = catalog.newest(workspace, _ANYONE, kind, limit, before, search)
    return Listed(list(map(orjson.loads, documents)), following)


def dataset_choices(workspace: Workspace, chosen: str | None) -> Choices:
    return _choices(workspace, "dataset", chosen, _EVERYTHING)


def estimate_choices(workspace: Workspace, chosen: str | None) -> Choices:
    return _choices(workspace, "estimate", chosen, _EVERYTHING)


def index_choices(workspace: Workspace, chosen: str | None) -> Choices:
    """The shipped indices are on offer before they are stored."""
    others = [choice for choice in dataset_choices(workspace, chosen) if choice[0] != examples.PRICES.id]
    return [(examples.PRICES.id, examples.PRICES.name), *others]


def model_choices(workspace: Workspace, chosen: str | None, name: str | None = None) -> Choices:
    """The library's names first. `name` narrows both lists."""
    search = Search(name=name)
    filed, _ = library.newest(workspace, _MOST_CHOICES, None, search)
    references = [f"{one.name}@{alias}" for one in filed for alias in one.aliases or ["latest"]]
    is_filed = bool(chosen and "@" in chosen)
    first = dict.fromkeys([*([chosen] if chosen and is_filed else []), *references])
    in_library = [(one, "{} ({}, in the library)".format(*one.split("@", 1))) for one in first]
    return in_library + _choices(workspace, "model", None if is_filed else chosen, search)


def _choices(workspace: Workspace, kind: Kind, chosen: str | None, search: Search) -> Choices:
    """The newest, and the `chosen` one however old. Those of one name are told apart by when they were made."""
    found: dict[str, Document] = {one["id"]: one for one in newest(workspace, kind, _MOST_CHOICES, None, search).items}
    if chosen and chosen not in found and catalog.exists(workspace, kind, chosen):
        found[chosen] = orjson.loads(catalog.document(workspace, _ANYONE, kind, chosen))
    uses = Counter(one["name"] for one in found.values())
    return [
        (id, one["name"] if uses[one["name"]] == 1 else f"{one['name']} ({one['created_at'][:19].replace('T', ' ')})")
        for id, one in found.items()
    ]
