"""Reruns a stored estimate, and finds what changed between two."""

from collections.abc import Collection
from functools import cache

from costline.errors import Refusal
from costline.server.operations import estimates
from costline.server.operations.workspace import Workspace
from costline.server.resources import needs
from costline.server.schemas.estimates import Estimate, StoredEstimateChanges
from costline.server.schemas.jobs import PinnedEstimate
from costline.server.storage.revisions import MovedAlias as MovedAlias
from costline.simulation.changes import Worked, changes_between
from costline.simulation.trials import Project


def rerun_of(workspace: Workspace, estimate_id: str) -> PinnedEstimate:
    """Its request, with each alias read afresh."""
    pinned = estimates.pin(workspace, estimates.load(workspace, estimate_id).spec)
    return pinned.model_copy(update={"revision_of": estimate_id})


def moved_aliases(workspace: Workspace, estimate_ids: Collection[str]) -> dict[str, list[MovedAlias]]:
    return workspace.revisions.moved_aliases(estimate_ids)


def revised(workspace: Workspace, estimate_ids: Collection[str]) -> set[str]:
    return workspace.revisions.revised(estimate_ids)


def changes(workspace: Workspace, later: Estimate, earlier_id: str | None = None) -> StoredEstimateChanges:
    """From the estimate that it revises, unless another is named."""
    if (earlier_id := earlier_id or later.revision_of) is None:
        raise Refusal("invalid_request", "This estimate revises no other. Name the earlier one with `?from`.")
    earlier, table = estimates.load(workspace, earlier_id), cache(workspace.table)
    served: estimates.Served = {}

    def worked(estimate: Estimate) -> Worked:
        request = estimate.spec
        pinned = PinnedEstimate(request=request, model_ids=estimate.model_ids, versions=estimate.versions)
        models = estimates.element_models(workspace, pinned, served)
        return Worked(estimate, Project(request, models, table(request.index.dataset) if request.index else None))

    old, new = worked(earlier), worked(later)
    needs.claim_changes(old.project, new.project, workspace.settings)
    found = changes_between(old, new, workspace.settings)
    return StoredEstimateChanges(estimate_id=later.id, from_id=earlier.id, **vars(found))
