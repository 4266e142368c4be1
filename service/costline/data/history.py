"""How a table came to be: what was read, and each step since."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from graphlib import TopologicalSorter
from typing import Any

from costline.clock import now
from costline.data.preparation.common import StepContext
from costline.data.preparation.steps import prepare
from costline.data.tables import Table
from costline.data.warnings import lost_rows_first
from costline.documents.common import Notice
from costline.documents.datasets import DatasetDocument
from costline.limits import Limits
from costline.specs.preparation import Step, dataset_named


@dataclass(frozen=True, eq=False)
class History:
    document: DatasetDocument
    parent: "History | None" = None
    # The datasets that its steps append or use as an index, by what the steps call them.
    named: Mapping[str, "History"] = field(default_factory=dict)

    @property
    def sources(self) -> list["History"]:
        return list(filter(None, [self.parent, *self.named.values()]))

    def with_ancestors(self) -> list["History"]:
        """Itself, and then every dataset that it was made from, nearest first."""
        found, seen = [self], {self}
        for one in found:
            found += (source for source in dict.fromkeys(one.sources) if source not in seen)
            seen.update(one.sources)
        return found

    def oldest_first(self) -> list["History"]:
        """Its ancestors and itself, each after the datasets that it was made from."""
        ancestors = self.with_ancestors()[1:]
        return list(TopologicalSorter({one: one.sources for one in (*ancestors, self)}).static_order())


def document_of(table: Table, **fields: Any) -> DatasetDocument:
    """A dataset's document. `fields` give what the table does not hold, such as its name."""
    fields["warnings"] = lost_rows_first(fields["warnings"])
    made = datetime.fromisoformat(now())
    return DatasetDocument(
        created_at=made, row_count=table.row_count, label=table.label, columns=table.summaries(), **fields
    )


def derive(
    table: Table,
    parent: History,
    name: str,
    steps: list[Step],
    find_table: Callable[[str], Table],
    find_history: Callable[[str], History],
    limits: Limits,
) -> tuple[Table, History]:
    """The two finders give the other datasets that the steps name."""
    reading = parent.document.reading
    table, effects = prepare(table, steps, StepContext(limits, reading, find_table))
    document = document_of(
        table, name=name, sha256=parent.document.sha256, reading=reading, warnings=[], steps=steps, effects=effects
    )
    history = History(
        document, parent, {other: find_history(other) for other in filter(None, map(dataset_named, steps))}
    )
    document.warnings = lost_rows_first(
        warning for one in history.oldest_first() for warning in _own_warnings(one.document)
    )
    return table, history


def _own_warnings(dataset: DatasetDocument) -> Iterator[Notice]:
    """This dataset's own warnings. Each says where it arose, since its rows are those of that file or step."""
    places = [(f"In step {number} of", effect.warnings) for number, effect in enumerate(dataset.effects, start=1)]
    for place, warnings in places or [("In reading", dataset.warnings)]:
        for warning in warnings:
            yield warning.extended(before=f"{place} '{dataset.name}': ").model_copy(update={"rows": ()})
