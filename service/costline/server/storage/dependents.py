"""Finds and deletes everything that depends on a stored resource."""

import sqlalchemy as sa

from costline.server.storage import library
from costline.server.storage.schema import (
    comparisons,
    dataset_references,
    datasets,
    estimate_models,
    estimates,
    model_references,
    models,
)

# The id of a library version is its `name@2`.
KindsAndIds = list[tuple[str, str]]


class Dependents:
    def __init__(self, kind: str, id: str) -> None:
        self._resource = (kind, id)
        self._datasets = _dependent_datasets(kind, id)
        self._models = _dependent_models(kind, id, self._datasets)
        self._comparison_filter = comparisons.c.model_id.in_(self._models)
        using_models = sa.select(estimate_models.c.estimate_id).where(estimate_models.c.model_id.in_(self._models))
        self._estimate_filters = (estimates.c.id.in_(using_models), estimates.c.dataset_id.in_(self._datasets))

    def listed(self, connection: sa.Connection) -> KindsAndIds:
        """Library versions come first, so that a shortened list still shows what other tools may be calling."""
        queries = [sa.select(estimates.c.id).where(condition) for condition in self._estimate_filters]
        estimate_ids = {id for query in queries for id in connection.scalars(query)}
        by_kind = {
            "library version": library.versions_of(connection, self._models),
            "estimate": sorted(estimate_ids),
            "dataset": connection.scalars(self._datasets).all(),
            "model": connection.scalars(self._models).all(),
            "comparison": connection.scalars(sa.select(comparisons.c.id).where(self._comparison_filter)).all(),
        }
        return [(kind, id) for kind, ids in by_kind.items() for id in ids if (kind, id) != self._resource]

    def aliases(self, connection: sa.Connection) -> list[str]:
        """Those that would go, as `name@alias`."""
        return library.aliases_of(connection, self._models)

    def delete(self, connection: sa.Connection) -> None:
        for condition in self._estimate_filters:
            connection.execute(estimates.delete().where(condition))
        library.delete_versions_of(connection, self._models)
        connection.execute(comparisons.delete().where(self._comparison_filter))
        connection.execute(models.delete().where(models.c.id.in_(self._models)))
        connection.execute(datasets.delete().where(datasets.c.id.in_(self._datasets)))


def _dependent_datasets(kind: str, id: str) -> sa.Select[str]:
    """The dataset itself, and every dataset derived from it, directly or not."""
    itself = datasets.c.id == id if kind == "dataset" else sa.false()
    found = sa.select(datasets.c.id).where(itself).cte("derived", recursive=True, nesting=True)
    links = dataset_references.c
    return sa.select(found.union(sa.select(links.dataset_id).join(found, links.refers_to == found.c.id)).c.id)


def _dependent_models(kind: str, id: str, derived: sa.Select[str]) -> sa.Select[str]:
    """The model itself or those of the `derived` datasets, and every model that refers to them, directly or not."""
    direct = {"dataset": models.c.dataset_id.in_(derived), "model": models.c.id == id}
    found = sa.select(models.c.id).where(direct.get(kind, sa.false())).cte("found", recursive=True, nesting=True)
    found = found.union(sa.select(model_references.c.model_id).join(found, model_references.c.refers_to == found.c.id))
    return sa.select(found.c.id)
