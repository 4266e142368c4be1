"""Renames a dataset, a model, a comparison or an estimate."""

from costline.server.operations.workspace import Workspace
from costline.server.schemas.common import RenameRequest
from costline.server.storage import renaming
from costline.server.storage.store import Kind


def rename(workspace: Workspace, kind: Kind, id: str, request: RenameRequest) -> None:
    workspace.store.claim_rewriting(kind, id)
    renaming.rename(workspace.database, kind, id, request.name)
    workspace.served.discard([id])
