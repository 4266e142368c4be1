"""Pieces that every spec shares."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

# Strict, so that `true` is never taken for 1.
Number = Annotated[float, Field(strict=True, ge=-1e100, le=1e100)]
Positive = Annotated[float, Field(strict=True, ge=1e-100, le=1e100)]
NonNegative = Annotated[float, Field(strict=True, ge=0, le=1e100)]
Fraction = Annotated[float, Field(strict=True, gt=0, lt=1)]
Count = Annotated[int, Field(strict=True, ge=1, le=2**31)]
Name = Annotated[str, Field(max_length=500)]
Unit = Annotated[str, Field(min_length=1, max_length=50)]
Year = Annotated[int, Field(strict=True, ge=1000, le=3000)]


# What the caller calls a dataset or a model that is supplied beside the spec.
Reference = Annotated[str, Field(max_length=100)]


def if_given(description: str) -> Any:
    """An optional field that is written out only where it has a value."""
    return Field(None, description=description, exclude_if=lambda value: value is None)


class Request(BaseModel):
    """A mistyped option must not be ignored, so unknown fields are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, serialize_by_alias=True)
