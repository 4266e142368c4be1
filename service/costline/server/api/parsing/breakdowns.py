"""Reads an estimate's request: JSON, or a breakdown's file with the estimate's own fields in the query."""

import re

from fastapi import Request

from costline.errors import Refusal
from costline.server.api.parsing.bodies import read_data, request_in
from costline.server.api.parsing.queries import options
from costline.server.api.service import Service
from costline.server.operations import breakdowns
from costline.server.schemas.estimates import BreakdownOptions, EstimateRequest

# No table starts so, whatever the content type says.
_NO_TABLE = re.compile(rb"(\xef\xbb\xbf)?\s*([{\[]|\Z)")


async def read_estimate_request(request: Request, service: Service) -> EstimateRequest:
    body = await read_data(request, service.settings, "max_fit_request_bytes")
    if body.is_json or (body.file_name is None and _NO_TABLE.match(body.content)):
        if request.query_params and body.content:
            message = "The body is JSON, so the estimate's fields go in it. The query is for a breakdown's file."
            raise Refusal("invalid_request", message)
        return await request_in(body.content, EstimateRequest, service.settings)
    chosen = options(BreakdownOptions, body.options(request.query_params.multi_items()))
    return await service.files.run(
        lambda: breakdowns.request_in(service.workspace, body.content, body.file_name, chosen)
    )
