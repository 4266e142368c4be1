"""What the editor needs to know about an estimate that is still being written."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from costline.columns import folded
from costline.estimation.terms.design import Input
from costline.limits import Limits
from costline.server.operations.workspace import Workspace
from costline.simulation.model_inputs import literal
from costline.simulation.size import check_parts
from costline.simulation.units import is_currency, scale_between
from costline.simulation.values import ValueParser
from costline.specs.estimates import Element, Value
from costline.specs.outline import Outline


def check_draft(workspace: Workspace, inputs: Mapping[str, Value], elements: Sequence[Element]) -> None:
    check_parts(inputs, elements, workspace.settings)


def literal_test(inputs: Iterable[str], outline: Outline, limits: Limits) -> Callable[[str, Input], bool]:
    """A test of whether a model's input is typed as a label, a date or a yes or no, and not as a formula."""
    # A draft may be waiting for a repeated name to be changed.
    distinct = {folded(name): name for name in inputs if not outline.named(name)}
    parser = ValueParser(list(distinct.values()), outline, limits)
    return lambda stated, known: literal(stated, known, parser) is not None


def needed_converting(of_model: str | None, of_estimate: str | None) -> bool:
    """Whether a model in the first unit needs a `convert` in an estimate that is in the second."""
    if of_model is None:
        return False
    return scale_between(of_model, of_estimate) != 1 if of_estimate else not is_currency(of_model)
