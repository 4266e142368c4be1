"""What may be asked of a prediction."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from costline.specs.common import Request

Family = Literal["t", "log_t", "logit_normal"]
Combination = Literal["sum", "product"]
# An input as a request gives it.
Cell = bool | float | str | None
FieldName = Literal[
    "estimate", "median", "lower", "upper", "mean_lower", "mean_upper", "extrapolation", "percentiles", "family",
    "location", "scale", "df", "class", "lot_total", "typical_estimate", "combine", "contributions", "row",
    "problem",
]  # fmt: skip


# The chance that an interval holds, unless another is asked for, and the chance of passing either end.
LEVEL = 0.8
TAIL = (1 - LEVEL) / 2

SHARES_AS_PERCENTILES = "Percentiles run from 0 to 100: write 80% as 80"


def are_shares(percentiles: Sequence[float]) -> bool:
    return bool(percentiles) and max(percentiles) <= 1


class PredictionOptions(Request):
    """In the JSON body, or in the query when the body is a file."""

    level: Annotated[float, Field(gt=0, lt=1)] = Field(LEVEL, description="The chance that an interval holds.")
    percentiles: Annotated[tuple[Annotated[float, Field(gt=0, lt=100)], ...], Field(max_length=99)] = Field(
        (), description="Adds these percentiles of each item's cost, from 0 to 100"
    )
    distribution: bool = Field(
        False, description="Adds `family`, `location`, `scale` and `df`, to draw from in a risk tool"
    )
    explain: bool = Field(False, description="Adds how each input moves the estimate from the typical item's")
    total: bool = Field(False, description="Adds the sum of all the rows, with its interval. Only in a JSON answer")
    correlation: Annotated[float, Field(ge=-1, le=1)] = Field(
        0, description="Between the rows' own errors in `total`. Separate projects have none"
    )
    fields: Annotated[tuple[FieldName, ...], Field(min_length=1, max_length=99)] | None = Field(
        None,
        description="Each row has only these, and what `percentiles`, `distribution` and `explain` add. "
        "A file's answer keeps `row`. The warnings are the same",
    )
    echo: bool = Field(
        False,
        description="Puts the caller's own columns beside the answers. One that is named like a field of the answer "
        "gets ` (yours)` after its name",
    )
    on_fault: Literal["refuse", "skip"] = Field(
        "refuse",
        description="With `skip`, a bad row gets nulls and a `problem`, and the others are answered. Not with `total`",
    )

    @field_validator("percentiles")
    @classmethod
    def _are_no_shares(cls, percentiles: tuple[float, ...]) -> tuple[float, ...]:
        if are_shares(percentiles):
            raise ValueError(SHARES_AS_PERCENTILES)
        return percentiles


class AnalogyRequest(Request):
    inputs: dict[str, Any]
    count: Annotated[int, Field(strict=True, ge=1, le=100)] = 5
