"""Reads an estimate's request from a breakdown's file."""

from costline.breakdowns.reading import read_breakdown
from costline.documents.estimates import EstimateWarning
from costline.server.operations.workspace import Workspace
from costline.server.schemas.estimates import BreakdownOptions, EstimateFromFile


def request_in(
    workspace: Workspace, content: bytes, file_name: str | None, options: BreakdownOptions
) -> EstimateFromFile:
    fields, default_name = options.fields_of_estimate(), (file_name or "")[:200] or None
    request, origin, revision_of = read_breakdown(content, fields, options, workspace.settings, default_name)
    if revision_of and "revision_of" not in fields and not workspace.store.holds("estimate", revision_of):
        message = "The estimate that this workbook was made from is not stored here, so this is no revision of it."
        origin.warnings.append(EstimateWarning(code="original_not_found", message=message))
        revision_of = None
    return EstimateFromFile.model_construct(
        request.model_fields_set, **dict(request), revision_of=revision_of, origin=origin
    )
