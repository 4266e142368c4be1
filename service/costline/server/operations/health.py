"""Whether the service can do its work."""

from costline.server.operations.workspace import Workspace


def require_ready(workspace: Workspace) -> None:
    workspace.database.ping()
