"""Turns a Python caller's arguments into the specs that a JSON request would give."""

import warnings
from collections.abc import Iterable, Mapping
from itertools import chain, count
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
from pydantic import BaseModel

from costline.data.frames import as_cell, is_frame, is_pandas
from costline.documents.common import Notice
from costline.errors import CostlineWarning, Refusal, quoted
from costline.specs.checking import Schema, validated

FilePath = str | PathLike[str]
Content = TypeVar("Content", str, bytes)


class Supplied:
    """The datasets and models that a call refers to. A spec names each, where the HTTP API would give an id."""

    def __init__(self, *named: Mapping[str, Any] | None) -> None:
        self._objects = {name: one for some in named for name, one in (some or {}).items()}

    def spec(self, schema: type[Schema], given: Mapping[str, Any]) -> Schema:
        return validated(schema, self.as_json(given), by_name=True)

    def find(self, name: str) -> Any:
        if name not in self._objects:
            known = f" Those given are {quoted(list(self._objects))}." if self._objects else ""
            raise Refusal(
                "not_found", f"Nothing called '{name}' was given. Put the model, the data or its Path there.{known}"
            )
        return self._objects[name]

    def as_json(self, value: Any, key: str = "") -> Any:
        if isinstance(value, BaseModel):
            value = value.model_dump(exclude_unset=True)
        if key in ("dataset", "model") and (
            hasattr(value, "document") or is_frame(value) or isinstance(value, PathLike)
        ):
            return self._name_for(value, key)
        if isinstance(value, Mapping) or (is_pandas(value, "Series") and key == "inputs"):
            return {str(name): self.as_json(part, name) for name, part in value.items()}
        if is_frame(value):
            return self.as_json(
                value.to_dict("records") if is_pandas(value, "DataFrame") else pl.DataFrame(value).to_dicts()
            )
        if isinstance(value, Iterable) and not isinstance(value, str):
            return [self.as_json(part) for part in value]
        # As None, it would mean the option's default.
        return value if isinstance(value, float | np.floating) and value != value else as_cell(value)

    def _name_for(self, value: Any, kind: str) -> str:
        if known := next((name for name, one in self._objects.items() if one is value), None):
            return known
        name = kind if is_frame(value) or isinstance(value, PathLike) else value.document.name[:80]
        name = next(one for one in chain([name], (f"{name} ({n})" for n in count(2))) if one not in self._objects)
        self._objects[name] = value
        return name


def warn(notices: Iterable[Notice]) -> None:
    """For a public function to call, so that each points at its caller's line."""
    for notice in notices:
        warnings.warn(CostlineWarning(notice.text.in_python(), notice.code), stacklevel=3)


def written(content: Content, path: FilePath | None) -> Content | None:
    """Writes the file or, without a path, returns its content."""
    if path is None:
        return content
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return None
