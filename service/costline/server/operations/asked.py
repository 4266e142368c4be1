"""Which parts of a stored spec its caller asked for. Costline filled in the rest, and a refit chooses those again."""

import numpy as np

from costline.data.tables import Table
from costline.estimation.fit import Asked
from costline.estimation.sample.folds import default_folds
from costline.server.operations.workspace import Workspace
from costline.server.schemas.models import Comparison, Model, ModelRequest
from costline.specs.fitting import Exclusion


def asked_for(workspace: Workspace, fit: Model, table: Table) -> Asked:
    """As recorded or, for a model stored before that was done, as its spec and its `table` show."""
    if recorded := workspace.store.asked(fit.id):
        return Asked.model_validate_json(recorded)
    spec = fit.spec
    assert isinstance(spec, ModelRequest) and fit.rows
    # A caller who asked for just what Costline would have chosen cannot be told from one who did not ask.
    usual = "loo" if spec.validation.group_by else default_folds(fit.rows.train)
    chosen = {"folds": None if spec.validation.folds == usual else spec.validation.folds}
    if comparison_id := workspace.store.recommended_by(fit.id):
        comparison = Comparison.model_validate_json(workspace.store.comparison_document(comparison_id))
        return Asked.of(comparison.spec).model_copy(update=chosen)
    count = len(spec.exclude)
    while count and _is_a_gap(spec.exclude[count - 1], table):
        count -= 1
    return Asked(exclusions=count, screens_costs=False, **chosen)


def _is_a_gap(exclusion: Exclusion, table: Table) -> bool:
    """Whether it has the very words of a comparison's own exclusion, and they are true."""
    name = exclusion.reason.removeprefix("'").removesuffix("' is missing")
    if exclusion.reason != f"'{name}' is missing" or name not in table.names or exclusion.row is None:
        return False
    return bool(np.isnan(table.column(name).values[exclusion.row - 1]))
