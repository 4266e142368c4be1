"""Bringing a project's breakdown as a spreadsheet."""

from fastapi import APIRouter, Response

from costline.errors import Refusal
from costline.server.api.parsing.bodies import read_data
from costline.server.api.permissions import allow
from costline.server.operations import breakdowns, estimates, examples
from costline.server.schemas.estimates import BreakdownOptions
from costline.server.schemas.jobs import PinnedEstimate
from costline.server.web.html_form import HtmlForm, without_blanks
from costline.server.web.option_labels import with_labels
from costline.server.web.page_context import CurrentPage
from costline.server.web.submit import run_or_queue
from costline.server.web.typed_numbers import percentile, whole

router = APIRouter(prefix="/breakdown")

_READERS = {"base_year": whole, "fund_at": percentile, "header_row": whole, "last_row": whole}
_TEXTS = ("name", "unit", "sheet", "decimal", "separator", "encoding")


@router.get("")
@allow("write")
def breakdown_page(page: CurrentPage) -> Response:
    return page.show("breakdown", page.asked(), faults=[])


@router.get("/example.csv")
@allow("write")
def download_example() -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{examples.BREAKDOWN}"'}
    return Response(examples.breakdown(), headers=headers, media_type="text/csv")


@router.post("")
@allow("write")
async def upload_breakdown(page: CurrentPage) -> Response:
    body = await read_data(page.request, page.service.settings, "max_fit_request_bytes")
    # Blank fields are listed too, since a refusal goes beside the field at fault.
    form = HtmlForm([*body.form_fields, *((name, "") for name in (*_READERS, *_TEXTS))])
    faults: list[tuple[str | None, str]] = []

    def pinned() -> PinnedEstimate:
        typed = {name: form.read(name, reader) for name, reader in _READERS.items()}
        stated = without_blanks(
            **typed, **{name: form.text(name) for name in _TEXTS}, pad_rows=form.is_ticked("pad_rows")
        )
        request = breakdowns.request_in(
            page.workspace, body.content, body.file_name, form.validated(BreakdownOptions, stated)
        )
        return estimates.pin(page.workspace, request)

    def refuse(refusal: Refusal) -> None:
        faults.extend((one.cell, with_labels(one.detail)) for one in refusal.faults)
        if not faults:
            form.refuse(refusal, otherwise="file")

    if not body.file_name:
        form.add_fault("file", "Choose a file.")
    with form.catching_faults(refuse=refuse):
        return await run_or_queue(page, form, await page.work(pinned))
    return page.show("breakdown", form, faults=faults, file_name=body.file_name)
