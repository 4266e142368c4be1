"""Reads one item's inputs from name and value pairs, such as a query string's."""

from collections.abc import Collection, Iterable

from costline.columns import ColumnType, Names
from costline.errors import Refusal, quoted
from costline.estimation.faults import invalid
from costline.estimation.model.fitted import FittedModel


def input_types(model: FittedModel) -> dict[str, ColumnType]:
    """All that a row may give: the model's inputs, and its weight."""
    types = {known.name: known.type for known in model.terms.inputs}
    if model.weighting:
        types.setdefault(model.weighting.column, "number")
    return types


def item_in_query(
    model: FittedModel, query: Iterable[tuple[str, str]], options: Collection[str] = ()
) -> dict[str, str]:
    """By the model's own spelling of each name. A stray name is refused, since it is more likely a slip than not.

    The `options` may stand beside the inputs, but an input outranks the option of the same name.
    """
    needed, names = [known.name for known in model.terms.distinct_inputs], Names(input_types(model))
    its_inputs = f"Its inputs are {quoted(needed, 30)}." if needed else "It has none, so leave the query out."
    given: dict[str, str] = {}
    for written, text in query:
        if names.matches(written):
            name = names.column(written)
        elif written in options:
            name = written
        else:
            raise Refusal(
                "unknown_column", f"The model has no input {written[:100]!r}. {its_inputs}", path=(written[:100],)
            )
        if given.setdefault(name, text) != text:
            raise invalid(f"'{name}' is given two values. Keep one.", name)
    if absent := [name for name in needed if name not in given]:
        raise Refusal(
            "missing_value", f"The query lacks {quoted(absent)}, which the model needs. {its_inputs}", path=(absent[0],)
        )
    return given
