"""What is stored. A `document` is the resource's JSON, kept and returned byte for byte."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class ModelRecord:
    id: str
    dataset_id: str | None
    document: bytes
    # Versioned JSON that predicts without the training data.
    fitted: bytes
    # A parent, and any model that served as a prior.
    refers_to: tuple[str, ...] = ()
    # The document with no project's name in its warnings, if they have any. `Store.model` does not load it.
    unnamed_document: bytes | None = None
    # JSON that says which parts of a fit's spec were requested. `Store.asked` loads it, and `Store.model` does not.
    asked: bytes | None = None


@dataclass(frozen=True)
class ComparisonRecord:
    id: str
    dataset_id: str
    document: bytes
    recommended: ModelRecord


@dataclass(frozen=True)
class EstimateRecord:
    id: str
    document: bytes
    # By what the request calls them.
    model_ids: Mapping[str, str]
    # The dataset that is its price index.
    index_id: str | None
    revision_of: str | None = None
