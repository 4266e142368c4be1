"""How a table came to be: what was read, and each step since."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from graphlib import TopologicalSorter
from itertools import takewhile
from typing import Any

from costline.clock import now
from costline.columns import folded
from costline.data.preparation.common import LoadTable, StepContext
from costline.data.preparation.steps import prepare
from costline.data.tables import Table
from costline.data.warnings import lost_rows_first
from costline.documents.common import Notice
from costline.documents.datasets import DatasetDocument, Effect
from costline.limits import Limits
from costline.specs.preparation import AppendStep, LookupStep, Step, dataset_named


@dataclass(frozen=True, eq=False)
class History:
    document: DatasetDocument
    parent: "History | None" = None
    # The datasets that its steps append, look up or use as an index, by what the steps call them.
    named: Mapping[str, "History"] = field(default_factory=dict)
    # Its rows, where no store holds them. Repeating a correction needs those that it was made on.
    table: Table | None = field(default=None, repr=False)

    def held_table(self) -> Table:
        assert self.table
        return self.table

    @property
    def derivations(self) -> list["History"]:
        """The datasets that were made from its upload on the way to it, ending with itself."""
        line = [self]
        while parent := line[-1].parent:
            line.append(parent)
        return line[-2::-1]

    @property
    def upload(self) -> "History":
        return next((first.parent for first in self.derivations if first.parent), self)

    @property
    def before_preparing(self) -> "History":
        """Its upload, with the rows that were added before any other step."""
        only_add = takewhile(lambda one: all(step.kind == "append" for step in one.document.steps), self.derivations)
        return [self.upload, *only_add][-1]

    def is_same_as(self, other: "History") -> bool:
        citation = self.document.citation
        return self is other or (citation is not None and citation == other.document.citation)

    @property
    def added_warnings(self) -> list[Notice]:
        """Those of the files whose rows or columns its own steps brought in."""
        steps = (step for step in self.document.steps if isinstance(step, AppendStep | LookupStep))
        others = dict.fromkeys(self.named[step.dataset] for step in steps)
        return [one for other in others for one in (other.document.warnings if other.parent else _own_warnings(other))]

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

    def loader(made: History) -> LoadTable:
        return lambda reference: made.named[reference].table or find_table(reference)

    taken = [(step, loader(made)) for made in parent.derivations for step in made.document.steps]
    table, effects = prepare(table, steps, StepContext(limits, parent.document.reading, find_table, taken))
    named = {other: find_history(other) for other in filter(None, map(dataset_named, steps))}
    return table, derived(table, parent, name, steps, effects, named)


def derived(
    table: Table,
    parent: History,
    name: str,
    steps: list[Step],
    effects: list[Effect],
    named: Mapping[str, History],
    warnings: Sequence[Notice] = (),
) -> History:
    """The record of steps that have been taken. `warnings` are about them all, and are kept with the first."""
    source = parent.document
    document = document_of(
        table, name=name, sha256=source.sha256, reading=source.reading, warnings=[], steps=steps, effects=effects
    )
    for effect in document.effects[:1]:
        effect.warnings[:0] = warnings
    history = History(document, parent, named, table if parent.table else None)
    document.warnings = lost_rows_first([*_inherited_warnings(history), *(() if effects else warnings)])
    return history


def _inherited_warnings(history: History) -> Iterator[Notice]:
    """An index reads years such as `2023 estimate` that its upload could not, so those are not missing."""
    line = history.oldest_first()
    indices = ((one, step.index) for one in line for step in one.document.steps if step.kind == "inflation")
    years = {(one.named[index.dataset].upload, folded(index.year)) for one, index in indices if index.year}
    for one in line:
        for warning in _own_warnings(one):
            if warning.code != "unreadable_cell" or (one, folded(warning.column or "")) not in years:
                yield warning


def _own_warnings(history: History) -> Iterator[Notice]:
    """This dataset's own warnings. Each says where it arose, since its rows are those of that file or step."""
    dataset = history.document
    places = [(f"In step {number} of", effect.warnings) for number, effect in enumerate(dataset.effects, start=1)]
    for place, warnings in places if history.parent else [("In reading", dataset.warnings)]:
        for warning in warnings:
            yield warning.extended(before=f"{place} '{dataset.name}': ").model_copy(update={"rows": ()})
