"""The list of project estimates, and one with its results."""

from fastapi import APIRouter, Response

from costline.web.choices import newest, wanted_page
from costline.web.visit import Visit
from costline.workflows import estimate_reports

router = APIRouter(prefix="/estimates")


@router.get("")
def list_estimates(visit: Visit) -> Response:
    form = visit.asked()
    return visit.show("estimates", form, listed=newest(visit.workspace, "estimate", *wanted_page(form)))


@router.get("/{estimate_id}")
async def read_estimate(estimate_id: str, visit: Visit) -> Response:
    def work() -> Response:
        subject = estimate_reports.subject_of_estimate(visit.workspace, estimate_id)
        return visit.show(
            "estimate", estimate=subject, document=subject.document, results=estimate_reports.results(subject)
        )

    return await visit.work(work)
