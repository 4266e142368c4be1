"""Every page but the first is under /app, where it mirrors the API's path under /v1."""

from fastapi import APIRouter

from costline.server.web.routes import (
    breakdowns,
    comparisons,
    datasets,
    deleting,
    drafts,
    equations,
    estimates,
    events,
    fitting,
    home,
    jobs,
    library,
    models,
    preparing,
    pricing,
    priors,
    refreshing,
    renaming,
    revisions,
    sharing,
    signing_in,
    uploads,
)

router = APIRouter()
router.include_router(home.router)
for _module in (
    signing_in,
    uploads,
    datasets,
    preparing,
    fitting,
    comparisons,
    equations,
    models,
    pricing,
    refreshing,
    priors,
    library,
    drafts,
    breakdowns,
    estimates,
    revisions,
    jobs,
    events,
    sharing,
    renaming,
    deleting,
):
    router.include_router(_module.router, prefix="/app")
