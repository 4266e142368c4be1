"""Reads a request for one number. A spreadsheet's cell shows no warning, so anything ambiguous is refused."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from costline.errors import Refusal, listing
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.one_item import input_types, item_in_query
from costline.server.api.middleware.access import TOKEN_IN_QUERY
from costline.specs.checking import validated
from costline.specs.predictions import PredictionOptions

_NAMED_FIELDS = ("estimate", "median", "lower", "upper", "mean_lower", "mean_upper", "lot_total", "extrapolation")
FIELDS = f"One of {listing(_NAMED_FIELDS)}, or a percentile such as p80"

_PERCENTILE = re.compile(r"p([0-9]{1,2}(?:\.[0-9]{1,9})?)")
_PLAIN_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class Question:
    field: str
    inputs: dict[str, str | float]
    options: PredictionOptions

    @classmethod
    def read(cls, model: FittedModel, field: str, query: Iterable[tuple[str, str]]) -> Self:
        percentile = _PERCENTILE.fullmatch(field)
        if not (percentile or field in _NAMED_FIELDS):
            raise Refusal("invalid_request", f"There is no field {field[:100]!r}. {FIELDS} is wanted.")
        types = input_types(model)
        inputs: dict[str, str | float] = {}
        options: dict[str, Any] = {"percentiles": [percentile[1]] if percentile else []}
        for name, text in item_in_query(model, query, ("level", TOKEN_IN_QUERY)).items():
            if name in types:
                inputs[name] = _number(name, text) if types[name] == "number" else text
            elif name != TOKEN_IN_QUERY:
                options[name] = text
        return cls(field, inputs, validated(PredictionOptions, options))

    def number_in(self, prediction: Mapping[str, Any]) -> str:
        (value,) = prediction["percentiles"].values() if self.options.percentiles else [prediction.get(self.field)]
        if value is None:
            raise Refusal(
                "invalid_request",
                f"This model gives no `{self.field}`: bounds and percentiles need its scatter, bounds on the mean its "
                "standard errors, and `lot_total` a learning curve. Ask for `estimate`.",
            )
        return repr(int(value) if isinstance(value, bool) else value)


def _number(name: str, text: str) -> float:
    """A spreadsheet writes a number in its user's way, and nothing here says whether 1,234 is above a thousand."""
    if not _PLAIN_NUMBER.fullmatch(text.strip()):
        raise Refusal(
            "ambiguous_number" if _PLAIN_NUMBER.fullmatch(text.replace(",", "")) else "missing_value",
            f"'{name}' is {text[:100]!r}. Give a plain number, with a point and no separators, such as 1234.5.",
        )
    return float(text)
