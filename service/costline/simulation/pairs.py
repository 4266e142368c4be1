"""Finds the sources that a request's correlations speak of."""

from costline.errors import Refusal, within
from costline.messages import option
from costline.progress import stoppable
from costline.simulation.breakdown import Breakdown, ParsedElement
from costline.simulation.correlation import Copula
from costline.simulation.values import RandomValue, names_read
from costline.specs.estimates import EstimateRequest


def copula_of(request: EstimateRequest, breakdown: Breakdown) -> Copula:
    parts = dict(zip(breakdown.tree.names, breakdown.parts, strict=True))
    of_elements = {name: source for name, part in parts.items() if (source := _own_uncertainty(part)) is not None}
    of_inputs = {name: value.source for name, value in breakdown.inputs.items() if isinstance(value, RandomValue)}
    sources = of_elements | of_inputs
    pairs: dict[tuple[int, int], float] = {}
    for place, pair in enumerate(stoppable(request.correlations)):
        with within("correlations", place):
            names = [_uncertain(name, breakdown, sources) for name in pair.between]
            said = f"The correlation between '{names[0]}' and '{names[1]}'"
            if names[0] == names[1] or (names[0] in of_inputs) != (names[1] in of_inputs):
                raise Refusal("invalid_correlation", f"{said} must name two elements, or two inputs.")
            first, second = sorted(sources[name] for name in names)
            if pairs.setdefault((first, second), pair.value) != pair.value:
                raise Refusal("invalid_correlation", f"{said} is given twice, with different values.")
    factors = _those_that_read_elements(breakdown)
    members = [source for name, source in of_elements.items() if name not in factors]
    return Copula(request.correlation, members, pairs, [source.name for source in breakdown.sources])


def _own_uncertainty(part: ParsedElement) -> int | None:
    states_no_error = part.modelled and not part.modelled.named.forecaster.model.has_interval
    return None if states_no_error else part.own_source


def _uncertain(name: str, breakdown: Breakdown, sources: dict[str, int]) -> str:
    if not breakdown.parser.knows(name):
        raise Refusal("invalid_correlation", f"A correlation names '{name}', which is no input or element.")
    if (found := breakdown.parser.meaning(name)) not in sources:
        raise Refusal(
            "invalid_correlation",
            f"'{found}' has no uncertainty of its own to correlate. Name an element that has a model or whose "
            + option("cost")
            + " is a distribution, or an input that is one.",
        )
    return found


def _those_that_read_elements(breakdown: Breakdown) -> set[str]:
    """A factor already moves with its base. To correlate the two as well would raise its mean."""
    found: set[str] = set()
    for kind, name in breakdown.steps:
        if kind == "input":
            reads = names_read(breakdown.inputs[name])
        else:
            part = breakdown.parts[breakdown.tree.place[name]]
            reads = part.reads if kind == "cost" else names_read(part.times)
        if any(one in found or one not in breakdown.inputs for one in reads):
            found.add(name)
    return found
