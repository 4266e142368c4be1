"""Uploads, and datasets as they are stored."""

from typing import Any, Self

from pydantic import Field, model_validator

from costline.documents.common import Citation
from costline.documents.datasets import DatasetDocument
from costline.server.schemas.common import Stored
from costline.specs.common import Name, Request
from costline.specs.preparation import dataset_named


class DatasetRequest(Request):
    """One of `rows` and `columns`."""

    name: Name | None = None
    label: Name | None = Field(None, description="The column that names the rows")
    rows: list[dict[str, Any]] | None = None
    columns: dict[str, list[Any]] | None = None

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.rows is None) == (self.columns is None):
            raise ValueError("Give exactly one of 'rows' and 'columns'")
        return self


class Dataset(DatasetDocument, Stored):
    parent_id: str | None = Field(None, description="The dataset that it was derived from")

    @property
    def citation(self) -> Citation:
        return Citation(self.id, f"GET /v1/datasets/{self.id}/rows", author=self.created_by)

    @property
    def rests_on(self) -> list[str]:
        """The ids of its parent, and of the datasets that its steps append, look up or use as an index."""
        return list(dict.fromkeys(filter(None, [self.parent_id, *map(dataset_named, self.steps)])))
