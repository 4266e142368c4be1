"""Which fields each row of an answer has, and whether the answer is of a size that may be given."""

from costline.errors import Refusal
from costline.estimation.model.fitted import FittedModel
from costline.limits import Limits
from costline.specs.predictions import PredictionOptions

ORDINARY = ("estimate", "median", "lower", "upper", "mean_lower", "mean_upper", "extrapolation")
DISTRIBUTION = ("family", "location", "scale", "df")
EXPLANATION = ("typical_estimate", "combine", "contributions")

_NEEDS = {
    "percentiles": "the option `percentiles`, such as 50 and 80. Add that",
    **dict.fromkeys(DISTRIBUTION, "the option `distribution`. Set that to true"),
    **dict.fromkeys(EXPLANATION, "the option `explain`. Set that to true"),
    "class": "a logistic model. Use one",
    "lot_total": "a learning curve. Use one",
    "row": "a file to answer. Send one",
}


def wanted_fields(model: FittedModel, options: PredictionOptions, of_a_file: bool) -> tuple[str, ...]:
    """In order, but for `row`, which every answer to a file has: without it, a skipped row would shift the rest."""
    percentiles = ("percentiles",) if options.percentiles else ()
    distribution = DISTRIBUTION if options.distribution else ()
    explanation = EXPLANATION if options.explain else ()
    classes = ("class",) if model.classes else ()
    lots = ("lot_total",) if model.terms.has_lots else ()
    offered = ORDINARY + percentiles + distribution + classes + lots + explanation
    if options.fields is None:
        return offered
    named: tuple[str, ...] = options.fields
    wanted = tuple(name for name in dict.fromkeys(named) if not (name == "row" and of_a_file))
    for name in wanted:
        if name not in offered:
            raise Refusal("invalid_request", f"The field '{name}' needs {_NEEDS[name]}, or take it out of `fields`.")
    # No option is ignored: it adds all its fields, unless `fields` chooses among them.
    for added in (percentiles, distribution, explanation):
        if set(added).isdisjoint(wanted):
            wanted += added
    return wanted


def cells_in_a_row(model: FittedModel, options: PredictionOptions, fields: tuple[str, ...]) -> int:
    nested = {"percentiles": len(options.percentiles), "contributions": len(model.terms.inputs) - model.terms.has_lots}
    return sum(nested.get(name, 1) for name in fields)


def check_size(
    model: FittedModel, count: int, options: PredictionOptions, fields: tuple[str, ...], limits: Limits
) -> None:
    if not count:
        raise Refusal("invalid_request", "There are no rows to predict. Give at least one.")
    if count == 1:
        return
    limits.check("max_prediction_rows", count, "rows to predict", "Send them in batches.")
    limits.check("max_cells", count * len(model.parameters), "cells in the design", "Send rows in batches.")
    cells = count * cells_in_a_row(model, options, fields)
    less = "do without explain" if options.explain else "ask for fewer percentiles"
    limits.check("max_answer_cells", cells, "cells in the answer", f"Send rows in batches, or {less}.")
