"""Which fields each row of an answer has, and whether the answer is of a size that may be given."""

from costline.errors import Refusal
from costline.estimation.faults import invalid
from costline.estimation.model.fitted import FittedModel
from costline.limits import Limits
from costline.messages import option
from costline.specs.predictions import PredictionOptions

ORDINARY = ("estimate", "median", "lower", "upper", "mean_lower", "mean_upper", "extrapolation")
DISTRIBUTION = ("family", "location", "scale", "df")
EXPLANATION = ("typical_estimate", "combine", "contributions")

_SKIP = option("on_fault", '"on_fault": "skip"', "skip")
_NEEDS = {
    "percentiles": "the option " + option("percentiles") + ", such as 50 and 80. Add that",
    **dict.fromkeys(DISTRIBUTION, "the option " + option("distribution") + ". Set that to true"),
    **dict.fromkeys(EXPLANATION, "the option " + option("explain") + ". Set that to true"),
    "class": "a logistic model. Use one",
    "lot_total": "a learning curve. Use one",
    "row": "a file to answer. Send one",
    "problem": "the option " + _SKIP + ". Add that",
}
_NO_EXPLAIN = "Send rows in batches, or do without " + option("explain", "explain") + "."
_FEWER_PERCENTILES = "Send rows in batches, or ask for fewer " + option("percentiles", "percentiles") + "."


def wanted_fields(model: FittedModel, options: PredictionOptions, of_a_file: bool) -> tuple[str, ...]:
    """In order, but for `row`, which every answer to a file has: without it, a skipped row would shift the rest."""
    percentiles = ("percentiles",) if options.percentiles else ()
    distribution = DISTRIBUTION if options.distribution else ()
    explanation = EXPLANATION if options.explain else ()
    classes = ("class",) if model.classes else ()
    lots = ("lot_total",) if model.terms.has_lots else ()
    problem = ("problem",) if options.on_fault == "skip" else ()
    if problem and options.total:
        message = "A " + option("total", "total") + " would lack the bad rows, so it cannot go with " + _SKIP
        raise invalid(message + ". Leave one of them out.", "on_fault")
    offered = ORDINARY + percentiles + distribution + classes + lots + explanation + problem
    if options.fields is None:
        return offered
    named: tuple[str, ...] = options.fields
    wanted = tuple(name for name in dict.fromkeys(named) if not (name == "row" and of_a_file))
    for name in wanted:
        if name not in offered:
            message = f"The field '{name}' needs " + _NEEDS[name] + ", or take it out of " + option("fields") + "."
            raise invalid(message, "fields", named.index(name))
    # No option is ignored: it adds all its fields, unless `fields` chooses among them.
    for added in (percentiles, distribution, explanation, problem):
        if set(added).isdisjoint(wanted):
            wanted += added
    return wanted


def cells_in_a_row(model: FittedModel, options: PredictionOptions, fields: tuple[str, ...]) -> int:
    nested = {"percentiles": len(options.percentiles), "contributions": len(model.terms.inputs) - model.terms.has_lots}
    return sum(nested.get(name, 1) for name in fields)


def check_echo(count: int, width: int, limits: Limits) -> None:
    """`width` counts the caller's columns and the answer's."""
    way_out = "Send fewer rows or columns, or do without " + option("echo", "echo") + "."
    limits.check("max_answer_cells", count * width, "cells in the answer", way_out)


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
    limits.check(
        "max_answer_cells", cells, "cells in the answer", _NO_EXPLAIN if options.explain else _FEWER_PERCENTILES
    )
