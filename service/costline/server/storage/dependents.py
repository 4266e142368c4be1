"""What rests on a stored resource, and so must go if it does."""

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

# Each one's kind and id. A version in the library has its `name@2` for an id.
KindsAndIds = list[tuple[str, str]]


class Dependents:
    def __init__(self, kind: str, id: str) -> None:
        self._itself = (kind, id)
        self._datasets = _datasets_resting_on(kind, id)
        self._models = _models_resting_on(kind, id, self._datasets)
        self._recommending = comparisons.c.model_id.in_(self._models)
        costed_with = sa.select(estimate_models.c.estimate_id).where(estimate_models.c.model_id.in_(self._models))
        self._uses = (estimates.c.id.in_(costed_with), estimates.c.dataset_id.in_(self._datasets))

    def listed(self, connection: sa.Connection) -> KindsAndIds:
        """The library comes first, so that a list is never cut short of what other tools may be calling."""
        estimate_ids = {one for use in self._uses for one in connection.scalars(sa.select(estimates.c.id).where(use))}
        by_kind = {
            "library version": library.filed_as(connection, self._models),
            "estimate": sorted(estimate_ids),
            "dataset": connection.scalars(self._datasets).all(),
            "model": connection.scalars(self._models).all(),
            "comparison": connection.scalars(sa.select(comparisons.c.id).where(self._recommending)).all(),
        }
        return [(kind, id) for kind, ids in by_kind.items() for id in ids if (kind, id) != self._itself]

    def delete(self, connection: sa.Connection) -> None:
        for use in self._uses:
            connection.execute(estimates.delete().where(use))
        library.withdraw(connection, self._models)
        connection.execute(comparisons.delete().where(self._recommending))
        connection.execute(models.delete().where(models.c.id.in_(self._models)))
        connection.execute(datasets.delete().where(datasets.c.id.in_(self._datasets)))


def _datasets_resting_on(kind: str, id: str) -> sa.Select[str]:
    """The dataset itself, and every dataset that was derived with it at any remove."""
    itself = datasets.c.id == id if kind == "dataset" else sa.false()
    found = sa.select(datasets.c.id).where(itself).cte("derived", recursive=True, nesting=True)
    links = dataset_references.c
    return sa.select(found.union(sa.select(links.dataset_id).join(found, links.refers_to == found.c.id)).c.id)


def _models_resting_on(kind: str, id: str, derived: sa.Select[str]) -> sa.Select[str]:
    """The model itself or those of the `derived` datasets, and every model that refers to those at any remove."""
    direct = {"dataset": models.c.dataset_id.in_(derived), "model": models.c.id == id}
    found = sa.select(models.c.id).where(direct.get(kind, sa.false())).cte("found", recursive=True, nesting=True)
    found = found.union(sa.select(model_references.c.model_id).join(found, model_references.c.refers_to == found.c.id))
    return sa.select(found.c.id)
