"""A job that failed or was cancelled: its request, to fill its form in again, and the reason to show there."""

from typing import TypeVar

from costline.errors import Refusal
from costline.server.operations import jobs
from costline.server.operations.workspace import Workspace
from costline.server.web.html_form import HtmlForm, steps_in

Asked = TypeVar("Asked")


def request_of_job(workspace: Workspace, job_id: str, schema: type[Asked]) -> Asked:
    request = jobs.request_of(workspace, job_id)
    if not isinstance(request, schema):
        raise Refusal("not_found", "That work was asked for on another page.")
    return request


def failure_of(workspace: Workspace, job_id: str) -> Refusal:
    job = jobs.status(workspace, job_id)
    if job.status == "cancelled":
        return Refusal("invalid_request", "The work was cancelled, and nothing was stored.")
    if job.error is None:
        return Refusal("invalid_request", "This has been asked for already.")
    return Refusal("invalid_request", job.error.text, path=steps_in(job.error.field or ""))


def with_failure_shown(workspace: Workspace, job_id: str, form: HtmlForm) -> HtmlForm:
    form.refuse(failure_of(workspace, job_id))
    return form
