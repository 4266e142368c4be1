"""A refit, with the answers to what the new data leaves in doubt."""

from typing import Any

from costline.server.operations.models import RefitOutlook
from costline.server.schemas.models import RefitRequest
from costline.server.web.html_form import HtmlForm, without_blanks
from costline.server.web.reading.rows import Projects, exclusions_in, show_exclusions


def data_in(form: HtmlForm) -> dict[str, Any]:
    return without_blanks(
        dataset_id=form.text("dataset_id"), prepare=form.is_ticked("prepare") if form.text("prepare") else None
    )


def drop_answers_about_other_data(form: HtmlForm) -> None:
    """Row 12 of one dataset is not row 12 of another."""
    if form.text("answered") not in (None, _chosen(form)):
        for name in ("left_out", "alone", "forget_tests", "exclude"):
            form.clear(name)
    form.fill("answered", _chosen(form))


def _chosen(form: HtmlForm) -> str:
    return f"{form.text('dataset_id')} {form.is_ticked('prepare')}"


def suggest_projects(form: HtmlForm, outlook: RefitOutlook) -> None:
    projects = Projects(outlook.table)
    for one in outlook.left_out:
        if one.now and not form.has_any(f"left_out.{one.row}"):
            form.fill(f"left_out.{one.row}.label", projects.reference(one.now))


def refit_in(form: HtmlForm, outlook: RefitOutlook) -> RefitRequest:
    if outlook.lacks_the_old_projects and not form.is_ticked("alone"):
        form.add_fault("alone", "Add these rows to the model’s data, or tick this to do without the old projects.")
        form.stop_at_faults()
    if outlook.lost_test_rows and not form.is_ticked("forget_tests"):
        form.add_fault("forget_tests", "Tick this, or choose data that has them.")
    exclude, forgotten = exclusions_in(form, outlook.table), list(outlook.lost_test_rows)
    projects = Projects(outlook.table)
    for one in outlook.left_out:
        fate = form.text(f"left_out.{one.row}.fate")
        if fate is None and (one.has_changed or not one.is_certain):
            form.add_fault(f"left_out.{one.row}.fate", "Say what becomes of it.")
        elif fate == "out":
            exclude.append(projects.named_in(form, f"left_out.{one.row}.label") | {"reason": one.reason})
        forgotten += [one.row] if fate in ("out", "forget") else []
    return form.validated(RefitRequest, data_in(form) | without_blanks(exclude=exclude, forget_rows=forgotten))


def form_filled_from(request: RefitRequest) -> HtmlForm:
    form = HtmlForm.filled_from(request)
    show_exclusions(form, request.exclude)
    for row in request.forget_rows:
        form.fill(f"left_out.{row}.fate", "forget")
    return form
