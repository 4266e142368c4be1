"""Rerunning an estimate, and setting it beside another."""

from fastapi import APIRouter, Response

from costline.errors import Refusal
from costline.server.api.permissions import allow
from costline.server.operations import estimate_reports, estimates, revisions
from costline.server.web.choices import estimate_choices
from costline.server.web.page_context import CurrentPage
from costline.server.web.routes.drafts import copy_page
from costline.server.web.submit import run_or_queue

router = APIRouter(prefix="/estimates")


@router.post("/{estimate_id}/reruns")
@allow("write")
async def rerun_estimate(estimate_id: str, page: CurrentPage) -> Response:
    """A request that no longer holds, as when the new model needs another input, opens in the editor."""
    form = await page.posted()
    try:
        return await run_or_queue(page, form, await page.work(lambda: revisions.rerun_of(page.workspace, estimate_id)))
    except Refusal as refusal:
        if refusal.code == "busy":
            raise
        fault = refusal
    return await page.work(lambda: copy_page(page, estimate_id, fault))


@router.get("/{estimate_id}/changes")
@allow("write")
async def read_changes(estimate_id: str, page: CurrentPage) -> Response:
    def work() -> Response:
        form, workspace, changes = page.asked(), page.workspace, None
        later = estimates.load(workspace, estimate_id)
        if earlier_id := form.text("from") or later.revision_of:
            form.fill("from", earlier_id)
            with form.catching_faults():
                changes = estimate_reports.changes(later, revisions.changes(workspace, later, earlier_id))
        others = [choice for choice in estimate_choices(workspace, earlier_id) if choice[0] != estimate_id]
        return page.show("estimate_changes", form, document=later, others=others, changes=changes)

    return await page.work(work)
