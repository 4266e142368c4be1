"""What a file keeps of an estimate: its request, and the years of the index that it reads, but no figures."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from pydantic import Field

from costline.data.preparation.indices import IndexSeries, read_index
from costline.data.tables import Table
from costline.documents.estimates import METHOD, Costing, EstimateDocument, EstimateWarning
from costline.errors import Refusal
from costline.modelling.saved_models import Identifier
from costline.specs.common import Name, Number, Positive, Request
from costline.specs.estimates import EstimateSpec
from costline.specs.preparation import PriceIndex

INDEX = "index"
# Far above what another machine's arithmetic changes.
_SAME_BUDGET = 1e-6


class IndexYear(Request):
    year: int = Field(strict=True, ge=1, le=3000)
    raw: Positive | None = None
    weighted: Positive | None = None


class SavedEstimate(Request):
    identifier: Identifier | None = Field(None, alias="id")
    created_at: Name
    request: EstimateSpec
    # The place among the file's models of each that the elements name.
    models: dict[str, Annotated[int, Field(strict=True, ge=0)]]
    index: list[IndexYear] = Field(max_length=3000)
    # The sender's budget, which the receiver's should equal.
    funded: Number

    @property
    def index_rows(self) -> list[dict[str, float]]:
        return [one.model_dump(exclude_none=True) for one in self.index]

    def if_it_differs(self, costing: Costing) -> list[EstimateWarning]:
        if abs(costing.total.funded - self.funded) <= _SAME_BUDGET * abs(self.funded):
            return []
        message = (
            f"The file says that the sender's budget was {self.funded:,.8g}, and its request gives "
            f"{costing.total.funded:,.8g} here. Another release made it, or the file or its models were changed."
        )
        return [EstimateWarning(code="value_changed", message=message)]


def saved_estimate(
    document: EstimateDocument, places: dict[str, int], base_years: Iterable[int | None], index: Table | None, id: str
) -> SavedEstimate:
    """`base_years` are those of its models."""
    if document.method != METHOD:
        raise Refusal(
            "invalid_request",
            "An earlier release worked this estimate out, by other rules, so the receiver would get another budget. "
            "Run it again, and export that.",
        )
    request, rows = document.spec, list[IndexYear]()
    if request.index and index:
        stated = [document.base_year, *base_years, *(one.base_year for one in request.elements)]
        needed = sorted({*filter(None, stated), *(one.year for one in document.years)})
        series = read_index(index, request.index)
        raw, weighted = _levels(series.raw, needed), _levels(series.weighted, [one.year for one in document.years])
        rows = [IndexYear(year=year, raw=raw.get(year), weighted=weighted.get(year)) for year in needed]
        # Growth from an earlier year than the sender's last would replace levels that the sender knows.
        ends = [(series.raw, raw), *([(series.weighted, weighted)] if series.weighted and weighted else [])]
        is_to_the_end = all(max(levels, default=0) >= whole.years[-1] for whole, levels in ends)
        own = PriceIndex(
            dataset_id=INDEX,
            year="year",
            raw="raw",
            weighted="weighted" if weighted else None,
            future_rate=series.raw.future_rate if is_to_the_end else None,
        )
        request = request.model_copy(update={"index": own})
    return SavedEstimate(
        id=id, created_at=document.created_at, request=request, models=places, index=rows, funded=document.total.funded
    )


def _levels(series: IndexSeries | None, years: list[int]) -> dict[int, float]:
    if series is None:
        return {}
    wanted = np.array(years, dtype=float)
    held = wanted[~series.lacks(wanted)]
    return dict(zip(held.astype(int).tolist(), series.at(held).tolist(), strict=True))
